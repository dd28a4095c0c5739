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

#: Beyond this length, the scores of all pairs of tokens take more memory than the rest of a batch.
LONG_SEQUENCE = 512

#: The axes of each array of integers that `pack` makes.
PACKED_AXES = {
    "ids": ["tokens"],
    "types": ["tokens"],
    "positions": ["tokens"],
    "lengths": ["batch"],
    "grid": ["batch", "longest"],  # the row of each token of each sequence, padded
    "cells": ["tokens"],  # where each token lies in the flattened grid
    "wanted": ["results"],  # the rows whose results are needed
    "wanted_grid": ["batch", "most_wanted"],  # the two above, for those rows alone
    "wanted_cells": ["results"],
}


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
    rows: int | None = None
    padding: bool = True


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
            if results > limits.results or (not limits.padding and len(request.ids) < longest):
                break
            batch.append(request)
        first, left = first + len(batch), left - sum(len(request.ids) for request in batch)
        yield batch


def pack(batch: list[Request]) -> Feed:
    """The tokens of a batch as the rows of one matrix, without padding."""
    lengths = np.array([len(request.ids) for request in batch])
    counts = np.array([len(request.wanted) for request in batch])
    starts = np.cumsum(lengths) - lengths
    grid, cells = _grid(lengths)
    wanted_grid, wanted_cells = _grid(counts)
    inputs = {
        "ids": np.concatenate([request.ids for request in batch]),
        "types": np.concatenate([request.types for request in batch]),
        "positions": cells % grid.shape[1],
        "lengths": lengths,
        "grid": grid,
        "cells": cells,
        "wanted": np.concatenate([request.wanted for request in batch]) + np.repeat(starts, counts),
        "wanted_grid": wanted_grid,
        "wanted_cells": wanted_cells,
    }
    feed: Feed = {name: values.astype(np.int32, copy=False) for name, values in inputs.items()}
    return feed | {"is_long": np.array(len(batch) == 1 and lengths[0] > LONG_SEQUENCE)}


def _grid(lengths: NDArray[np.intp]) -> tuple[Integers, NDArray[np.intp]]:
    """Each sequence's rows, padded with row 0, and where those that are not padding lie."""
    real = np.arange(lengths.max()) < lengths[:, None]
    cells = np.flatnonzero(real)
    grid = np.zeros(real.shape, np.int32)
    grid[real] = np.arange(len(cells))
    return grid, cells
