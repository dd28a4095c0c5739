"""Cuts a bundle's output into steps of bounded size. It can be far larger than the bundle itself."""

from collections.abc import Iterator
from typing import Any

from wordsaw.datasets.rows import Rows, row_count, to_arrow

#: About the most output that is made at a time.
STEP_BYTES = 4 << 20
#: A kept value that is repeated no more often than this is not worth measuring.
FEW_REPEATS = 4


def steps(sizes: Any, most: int) -> Iterator[tuple[int, int]]:
    """Ranges of rows whose `sizes` add up to at most `most`, or of one row that alone is larger."""
    ends, start = sizes.cumsum(), 0
    while start < len(sizes):
        stop = max(int(ends.searchsorted(ends[start] - sizes[start] + most, "right")), start + 1)
        yield start, stop
        start = stop


def kept_bytes(kept: Rows, sources: Any) -> Any:
    """What the kept columns add to each output row, where `sources` gives the input row of each."""
    import numpy

    repeats = numpy.bincount(sources, minlength=row_count(kept))
    sizes = numpy.zeros(len(repeats), "int64")
    often = numpy.flatnonzero(repeats > FEW_REPEATS).tolist()
    for column in map(to_arrow, kept.values()):
        sizes[often] += numpy.array([column.slice(row, 1).nbytes for row in often], "int64")
    return sizes[sources]
