"""Sorts sequences by length and packs them into batches."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ids: TypeAlias = NDArray[np.int32]

#: Padded tokens in a batch. Larger batches are no faster on a CPU, and take more memory.
BATCH_TOKENS = {"cpu": 512, "cuda": 8192}
#: Tokens that are sorted together. Requests are made as they are needed, so this bounds their memory.
POOL_TOKENS = 1 << 16
#: The logits of a batch. A single request may have more.
BATCH_LOGITS = 1 << 22


class Request(NamedTuple):
    """One sequence for the model, with its special tokens, and the positions whose logits are wanted."""

    ids: Ids
    types: Ids
    wanted: NDArray[np.intp]
    tag: Any  # whatever the caller needs to place the result


def batches(requests: Iterable[Request], tokens: int, results: int) -> Iterator[list[Request]]:
    """Batches of up to `tokens` padded tokens and `results` wanted ones, each with its longest last."""
    for pool in _pools(requests):
        batch: list[Request] = []
        wanted = 0
        for request in sorted(pool, key=lambda request: len(request.ids)):
            wanted += len(request.wanted)
            if batch and ((len(batch) + 1) * len(request.ids) > tokens or wanted > results):
                yield batch
                batch, wanted = [], len(request.wanted)
            batch.append(request)
        yield batch


def _pools(requests: Iterable[Request]) -> Iterator[list[Request]]:
    pool: list[Request] = []
    tokens = 0
    for request in requests:
        pool.append(request)
        tokens += len(request.ids)
        if tokens >= POOL_TOKENS:
            yield pool
            pool, tokens = [], 0
    if pool:
        yield pool


def pack(batch: list[Request]) -> dict[str, Ids]:
    """The ids, and the integer inputs of the graph in `encoder.py`."""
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
    return {name: values.astype(np.int32, copy=False) for name, values in inputs.items()}


def _grid(lengths: NDArray[np.intp]) -> tuple[Ids, NDArray[np.intp]]:
    """Each sequence's rows, padded with row 0, and where those that are not padding lie."""
    real = np.arange(lengths.max()) < lengths[:, None]
    cells = np.flatnonzero(real)
    grid = np.zeros(real.shape, np.int32)
    grid[real] = np.arange(len(cells))
    return grid, cells
