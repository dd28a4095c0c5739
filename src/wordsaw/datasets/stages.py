"""The steps of a pipeline that select, order and group rows. Each turns one stream of rows into another."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeAlias

from wordsaw.datasets.rows import Rows, join_rows, row_count, slice_rows, sliceable, take_rows

#: Rows in order, some at a time. No part is empty.
Stream: TypeAlias = Iterable[Rows]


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
    """Draws at random from a buffer, a whole block at a time.

    A row enters the buffer at its place in the input and leaves after an exponential wait, so it is equally
    likely to be next whenever it entered. The order does not depend on where blocks end.
    """

    buffer_size: int
    seed: int

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        import numpy

        random = numpy.random.RandomState(numpy.random.MT19937(self.seed))  # NumPy never changes its stream
        held: list[Rows] = []
        leaving, seen, size = numpy.empty(0), 0, float(self.buffer_size)
        for fresh in at_least(stream, self.buffer_size):
            entering = numpy.maximum(numpy.arange(seen, seen := seen + row_count(fresh)) - size, 0)
            leaving = numpy.append(leaving, entering + size * random.standard_exponential(len(entering)))
            order, rows = leaving.argsort(), join_rows([*held, fresh])
            due = int((leaving < seen - size).sum())
            yield from _in_order(rows, order[:due])
            held, leaving = [take_rows(rows, order[due:])], leaving[order[due:]]
        if held:
            yield from _in_order(held[0], numpy.arange(len(leaving)))


def _in_order(rows: Rows, order: Any) -> Iterator[Rows]:
    return (take_rows(rows, order[start : start + 4096]) for start in range(0, len(order), 4096))


def at_least(stream: Stream, size: int) -> Iterator[Rows]:
    """Parts joined until they have `size` rows. The last may have fewer."""
    parts, total = [], 0
    for rows in stream:
        parts.append(rows)
        total += row_count(rows)
        if total >= size:
            yield join_rows(parts)
            parts, total = [], 0
    if parts:
        yield join_rows(parts)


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
