"""Memory for tables, and sets of characters kept in it."""

import mmap
from contextlib import suppress
from typing import Any

import cython
from cython import cast, cclass, cfunc, declare, exceptval, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, memory_of, size, u32


HUGE_PAGE = declare(cython.const[size], 2097152)
Ranges: Any = cython.struct(bounds=Points, count=size)  # first, last, first, last...


@cython.final
@cclass
class Zeros:
    """Zeroed pages, which cost nothing until they are written: a table by code point can be flat."""

    pages: Any
    data: Bytes

    def __init__(self, length: size, dense: cython.bint = False) -> None:
        """A `dense` table is read all over, so it gains from huge pages.

        A virtual machine can take 5 ms to hand one out, so a table gets them only if it fills half of one.
        """
        huge: cython.bint = dense and 2 * length >= HUGE_PAGE and hasattr(mmap, "MADV_HUGEPAGE")
        try:
            self.pages = mmap.mmap(-1, length + (2 * HUGE_PAGE if huge else 1), access=mmap.ACCESS_COPY)
        except OSError as error:
            raise MemoryError(f"no memory for a table of {length} bytes") from error
        self.data = memory_of(self.pages).data
        if huge:
            self.data += -cast(cython.size_t, self.data) % HUGE_PAGE
            with suppress(OSError):  # a kernel built without huge pages
                self.pages.madvise(mmap.MADV_HUGEPAGE)


@cfunc
def allocate(owners: Any, length: size) -> cython.p_void:
    """Zeros that live as long as the list `owners`."""
    zeros: Zeros = Zeros(length)
    owners.append(zeros)
    return zeros.data


@cfunc
def copy_integers(owners: Any, values: Any) -> Points:
    copy: Points = cast(Points, allocate(owners, 4 * len(values)))
    index: size
    for index in range(len(values)):
        copy[index] = values[index]
    return copy


@cfunc
def keep_ranges(owners: Any, bounds: Any) -> Ranges:
    ranges = declare(Ranges)
    ranges.bounds, ranges.count = copy_integers(owners, bounds), len(bounds) // 2
    return ranges


@cfunc
@nogil
@exceptval(check=False)
def is_in(ranges: pointer[Ranges], point: u32) -> cython.bint:
    low: size = 0
    high: size = ranges.count
    while low < high:
        middle: size = (low + high) // 2
        if ranges.bounds[2 * middle + 1] < point:
            low = middle + 1
        else:
            high = middle
    return low < ranges.count and ranges.bounds[2 * low] <= point
