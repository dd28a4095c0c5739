"""What classifying and reranking share: a row of logits for each window of a text or a pair."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from wordsaw.models.runtime.batching import Request
from wordsaw.models.tasks.framing import NO_IDS, Framer
from wordsaw.models.tasks.inputs import token_ids
from wordsaw.scanner.engine import Engine

FIRST_POSITION = np.arange(1)


def sequence_requests(
    engine: Engine,
    framer: Framer,
    rows: Mapping[Any, int],
    size: int,
    overlap: int,
    truncation: bool,
) -> Iterator[Request]:
    """`rows` has each distinct text or pair's row. A tag is that row and the window's share of its tokens."""
    sides = [token_ids(engine, texts) for texts in zip(*rows, strict=True)]
    for row, *ids in zip(rows.values(), *sides, strict=True):
        first, second = (*ids, NO_IDS)[:2]
        windows = framer.windows(*map(len, ids), size=size, overlap=overlap, whole=not truncation)
        parts = [(first[window.first], second[window.second]) for window in windows]
        total = sum(len(left) + len(right) for left, right in parts)
        for left, right in parts:
            share = (len(left) + len(right)) / total if total else 1.0
            yield framer.request(FIRST_POSITION, (row, share), left, right)


def label_names(model: str, config: Mapping[str, Any], count: int) -> Sequence[str]:
    """Those of config.json's `id2label`, which has strings for keys."""
    named = config.get("id2label") or {str(number): f"LABEL_{number}" for number in range(count)}
    if not isinstance(named, dict) or set(named) != set(map(str, range(count))):
        raise ValueError(f"{model} gives {count} labels, but id2label in its config.json is {named!r:.80}")
    return tuple(str(named[str(number)]) for number in range(count))
