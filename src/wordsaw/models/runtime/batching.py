"""Sorts sequences by length and packs them into batches."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.int32]
Floats: TypeAlias = NDArray[np.float32]
#: The arrays that a graph takes, by name.
Feed: TypeAlias = dict[str, NDArray[Any]]

#: Padded tokens in a batch. Larger batches are no faster on a CPU, and take more memory.
BATCH_TOKENS = {"cpu": 512, "cuda": 8192}
#: Below this, a batch spends more of its time on reading the weights than threads can gain by sharing.
SMALLEST_BATCH = 128
#: Tokens that are sorted together. Requests are made as they are needed, so this bounds their memory.
POOL_TOKENS = 1 << 16
#: The values that a batch gives. A single request may have more.
BATCH_VALUES = 1 << 22

#: Attention costs a padded sequence the square of its batch's longest. Past this waste, a new one is cheaper.
PADDING_WASTE = {"cpu": 8000, "cuda": 1 << 30}


class Request(NamedTuple):
    """One sequence for the model, with its special tokens, and the positions whose results are wanted."""

    ids: Integers
    types: Integers
    wanted: NDArray[np.intp]
    tag: Any  # whatever the caller needs to place the result


class BatchLimits(NamedTuple):
    """What one batch may hold, unless it is a single request."""

    tokens: int  # with the padding
    results: int
    waste: int
    rows: int | None = None


def pools(requests: Iterable[Request]) -> Iterator[list[Request]]:
    """The requests in groups, each sorted with its longest first."""
    pool: list[Request] = []
    tokens = 0
    for request in requests:
        pool.append(request)
        tokens += len(request.ids)
        if tokens >= POOL_TOKENS:
            yield sorted(pool, key=lambda request: -len(request.ids))
            pool, tokens = [], 0
    if pool:
        yield sorted(pool, key=lambda request: -len(request.ids))


def batches(pool: list[Request], limits: BatchLimits, workers: int) -> Iterator[list[Request]]:
    """A pool in batches. For several workers they shrink towards the end, so that all finish together."""
    left = sum(len(request.ids) for request in pool)
    first = 0
    while first < len(pool):
        share = left if workers > 1 else limits.tokens * 2
        tokens = min(limits.tokens, max(SMALLEST_BATCH, share // (2 * workers)))
        longest, results = len(pool[first].ids), len(pool[first].wanted)
        batch = [pool[first]]
        for request in pool[first + 1 : first + min(tokens // longest, limits.rows or tokens)]:
            results += len(request.wanted)
            if results > limits.results or longest**2 - len(request.ids) ** 2 > limits.waste:
                break
            batch.append(request)
        first, left = first + len(batch), left - sum(len(request.ids) for request in batch)
        yield batch
