"""The steps of a pipeline that select, order and group rows. Each turns one stream of rows into another."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from math import inf
from typing import Any, NamedTuple, TypeAlias

from wordsaw.datasets.rows import (
    Rows,
    flat_bytes,
    join_rows,
    row_count,
    slice_rows,
    sliceable,
    spelled_bytes,
    take_rows,
)

#: Rows in order, some at a time. No part is empty.
Stream: TypeAlias = Iterable[Rows]
StreamStep: TypeAlias = Callable[[Stream], Stream]
#: About the most that a step copies, and that becomes Python objects, at a time.
PART_BYTES, SLICE_ROWS = 8 << 20, 4096
SAMPLE_ROWS, SAMPLE_BYTES = 4096, 16 << 20


@dataclass(frozen=True)
class Skip:
    rows: int

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        left = self.rows
        for rows in stream:
            if left < row_count(rows):
                yield slice_rows(rows, left) if left else rows
            left = max(left - row_count(rows), 0)


@dataclass(frozen=True)
class Take:
    rows: int

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        left = self.rows
        for rows in stream if left else ():
            yield slice_rows(rows, 0, left)
            left -= row_count(rows)
            if left <= 0:
                return


@dataclass(frozen=True)
class Shard:
    """Deals out runs of `run` rows in turn, which needs no count of the rows beforehand."""

    shards: int
    number: int
    run: int = 1

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        import numpy

        first = 0
        for rows in stream:
            turns = numpy.arange(first, first := first + row_count(rows)) // self.run % self.shards
            if len(ours := numpy.flatnonzero(turns == self.number)):
                yield take_rows(rows, ours)


@dataclass(frozen=True)
class Shuffle:
    """Draws at random from a buffer, many rows at a time.

    A row enters the buffer at its place in the input and leaves after an exponential wait, so it is equally
    likely to be next whenever it entered. The order does not depend on where blocks end.
    """

    buffer_size: int
    seed: int

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        import numpy

        random = numpy.random.RandomState(numpy.random.MT19937(self.seed))  # NumPy never changes its stream
        piles: deque[HeldRows] = deque()
        seen, fresh_rows, fresh_bytes, size = 0, 0, 0, float(self.buffer_size)
        for rows in stream:
            entering = numpy.maximum(numpy.arange(seen, seen := seen + row_count(rows)) - size, 0)
            piles.append(HeldRows(rows, entering + size * random.standard_exponential(len(entering))))
            fresh_rows, fresh_bytes = fresh_rows + len(entering), fresh_bytes + piles[-1].bytes
            # A round copies the whole buffer. Long rows make it come sooner, so that few wait beside that.
            if fresh_rows >= (size if fresh_bytes < 4 * PART_BYTES else size / 8):
                yield from _leaving_before(seen - size, piles)
                fresh_rows = fresh_bytes = 0
        yield from _leaving_before(inf, piles)


class HeldRows(NamedTuple):
    """One pile of a shuffle's buffer, which is never held or copied in one piece."""

    rows: Rows
    leaving: Any  # the time of each row

    @property
    def bytes(self) -> int:
        return sum(map(flat_bytes, self.rows.values()))

    def part(self, start: int, stop: int) -> "HeldRows":
        return HeldRows(slice_rows(self.rows, start, stop), self.leaving[start:stop])


def _sorted(piles: list[HeldRows]) -> HeldRows:
    import numpy

    leaving = numpy.concatenate([pile.leaving for pile in piles])
    order = leaving.argsort()
    return HeldRows(take_rows(join_rows([pile.rows for pile in piles]), order), leaving[order])


def _leaving_before(end: float, piles: "deque[HeldRows]") -> Iterator[Rows]:
    """Takes the rows that are due out of the piles, in order, by merging the sorted piles."""
    import numpy

    small, size, row_bytes = [], 0, 1
    for left in reversed(range(len(piles))):
        small.append(piles.popleft())
        size += small[-1].bytes
        if size >= PART_BYTES or not left:
            piles.append(_sorted(small))
            small, size, row_bytes = [], 0, max(row_bytes, size // len(piles[-1].leaving))
    times = numpy.sort(numpy.concatenate([[end], *(pile.leaving for pile in piles)]))
    step, done = max(PART_BYTES // row_bytes, 1), [0] * len(piles)
    for limit in (*times[step : times.searchsorted(end) : step], end):
        stops = [int(pile.leaving.searchsorted(limit)) for pile in piles]
        due = [
            pile.part(start, stop)
            for pile, start, stop in zip(piles, done, stops, strict=True)
            if start < stop
        ]
        yield from _in_slices(_sorted(due).rows, min(step // 8 + 1, SLICE_ROWS)) if due else ()
        done = stops
    for start in done:
        if start < len((pile := piles.popleft()).leaving):
            piles.append(pile.part(start, len(pile.leaving)))


def _in_slices(rows: Rows, size: int) -> Iterator[Rows]:
    rows = sliceable(rows)
    return (slice_rows(rows, start, start + size) for start in range(0, row_count(rows), size))


def bounded(stream: Stream) -> Iterator[Rows]:
    """Parts that can be copied in a few megabytes, though the windows of a text share it in a list."""
    for rows in stream:
        half = row_count(rows) // 2
        if half and list in map(type, rows.values()) and spelled_bytes(rows) > PART_BYTES:
            yield from bounded([slice_rows(rows, 0, half), slice_rows(rows, half)])
        else:
            yield rows


def first_parts(parts: Iterator[Rows]) -> list[Rows]:
    """The parts that decide the types of columns: enough to have SAMPLE_ROWS rows, or else SAMPLE_BYTES."""
    sample, count, size = [], 0, 0
    while count < SAMPLE_ROWS and size < SAMPLE_BYTES and (rows := next(parts, None)):
        sample.append(rows)
        count, size = count + row_count(rows), size + spelled_bytes(rows)
    return sample


def multiples_of(stream: Stream, size: int) -> Iterator[Rows]:
    """Parts whose lengths are multiples of `size`, and then what is left."""
    parts, total = [], 0
    for rows in stream:
        parts.append(rows)
        total += row_count(rows)
        if total >= size:
            rows = sliceable(join_rows(parts))
            whole, total = total - total % size, total % size
            yield slice_rows(rows, 0, whole)
            parts = [slice_rows(rows, whole)] if total else []
    if parts:
        yield sliceable(join_rows(parts))


def growing(stream: Stream) -> Iterator[Rows]:
    """Parts of 1, 2, 4 and up to 1024 rows, so that a slow function runs little ahead of its reader."""
    sizes = (1 << min(step, 10) for step in count())
    for rows in map(sliceable, stream):
        start, stop = 0, row_count(rows)
        while start < stop:
            yield slice_rows(rows, start, start := start + next(sizes))
