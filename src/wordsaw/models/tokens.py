"""A task's texts as token ids, and errors that name a bad one."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import index
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordsaw.columns.ragged import view
from wordsaw.columns.texts import Texts, TextsLike, is_arrow
from wordsaw.models.batching import Ids
from wordsaw.scanner.engine import Engine, ScanOptions


class InputError(ValueError):
    """One input of a call cannot be used. `row` says which, counting from 0."""

    def __init__(self, kind: str, row: int, text: str, problem: str) -> None:
        super().__init__(kind, row, text, problem)
        self.kind, self.row, self.text, self.problem = kind, row, text, problem

    def described_as(self, place: str) -> str:
        excerpt = self.text if len(self.text) <= 60 else self.text[:57] + "..."
        return f"{place} ({excerpt!r}) {self.problem}"

    def __str__(self) -> str:
        return self.described_as(f"{self.kind} {self.row}")


class Encoded(NamedTuple):
    """One text's tokens, without the special ones round them."""

    ids: Ids
    spans: NDArray[np.int32]
    words: NDArray[np.int32]


def as_strings(texts: TextsLike) -> Sequence[str]:
    """One text, or the rows of any column of texts."""
    if isinstance(texts, str):
        return [texts]
    if isinstance(texts, (list, Iterator)):
        texts = tuple(texts)
    Texts(texts).without_nulls()
    if is_arrow(texts) and not hasattr(texts, "tolist"):
        import nanoarrow

        texts = nanoarrow.Array(texts).to_pylist()
    return list(texts.tolist() if hasattr(texts, "tolist") else texts)


def encode(engine: Engine, texts: Sequence[str]) -> list[Encoded]:
    ids, splits, spans, words, _ = engine.scan(texts, ScanOptions(spans=True, word_ids=True), threads=1)
    lanes = view(ids, "int32"), view(spans, "int32").reshape(-1, 2), view(words, "int32")
    rows = pairwise(view(splits, "int64").tolist())
    return [Encoded(*(lane[start:end] for lane in lanes)) for start, end in rows]


def checked_count(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """The option `name` as an int within its bounds."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < least or (most is not None and value > most):
        bounds = f"at least {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} must be {bounds}, not {value}")
    return index(value)


def softmax(logits: NDArray[np.float32]) -> NDArray[np.float64]:
    """Along the first axis."""
    powers: NDArray[np.float64] = np.exp(np.subtract(logits, logits.max(0), dtype=np.float64))
    powers /= powers.sum(0)
    return powers
