"""The base of kernels that turn each text into another text."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.unicode import PyUnicode_Check, PyUnicode_DATA, PyUnicode_New
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    add32,
    differing,
    either,
    load,
    low_half,
    narrow16,
    narrow32,
    repeat16,
    repeat32,
    store,
    swap_halves,
)

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import (
        BAD_UTF8,
        JobRef,
        Text,
        job_of,
        mark_end,
        reserve,
        text_of,
    )
    from wordsaw.columns.kernel.native import Bytes, Points, size, u16, u32, u64
    from wordsaw.columns.kernel.utf8 import read_points, write_utf8

# The lanes that `Rewriting` asks for. SCRATCH is never marked as used: it is memory that goes with the block.
TEXT = declare(cython.const[size], 0)
ENDS = declare(cython.const[size], 1)
SCRATCH = declare(cython.const[size], 2)

GROWTH = declare(cython.const[size], 3)  # a result has at most this many times the characters or bytes
SLACK = declare(cython.const[size], 160)  # items past the end that a kernel may read or write
MAX_DEPTH = declare(cython.const[size], 64)  # of nested lists, as of NumPy's dimensions


@cfunc
@inline
@exceptval(check=False)
def bits_of(points: Points, count: size) -> u32:
    """All points ORed, which is as good as their maximum for choosing a width."""
    seen: Vector = repeat32(0)
    index: size
    for index in range(0, count - 7, 8):
        seen = either(seen, either(load(points + index), load(points + index + 4)))
    pair: u64 = low_half(either(seen, swap_halves(seen)))
    bits: u32 = pair | pair >> 32
    for index in range(count & -8, count):
        bits |= points[index]
    return bits


@cfunc
@inline
@exceptval(check=False)
def eight_units(points: Points) -> Vector:
    """Eight code points below U+10000 as two bytes each. The shift keeps them from being clamped."""
    shift: Vector = repeat32(0xFFFF8000)
    return differing(narrow32(add32(load(points), shift), add32(load(points + 4), shift)), repeat16(0x8000))


@cfunc
def string_of(points: Points, count: size) -> object:
    bits: u32 = bits_of(points, count)
    result: object = PyUnicode_New(count, min(bits, 0x10FFFF))
    data: Bytes = cast(Bytes, PyUnicode_DATA(result))
    index: size
    if bits < 0x100:
        for index in range(0, count - 15, 16):
            store(data + index, narrow16(eight_units(points + index), eight_units(points + index + 8)))
        for index in range(count & -16, count):
            data[index] = points[index]
    elif bits < 0x10000:
        for index in range(0, count - 7, 8):
            store(data + 2 * index, eight_units(points + index))
        for index in range(count & -8, count):
            cast(pointer[u16], data)[index] = points[index]
    else:
        memcpy(data, points, 4 * count)
    return result


@cclass
class Rewriter:
    """A subclass supplies `points`, and may supply faster ways for a `str` and for UTF-8."""

    @cfunc
    @nogil
    @exceptval(check=False)
    def points(self, source: Points, count: size, out: Points) -> size:
        """Write the result for one text and return its length."""
        memcpy(out, source, 4 * count)
        return count

    def string(self, string: object) -> Any:
        if not PyUnicode_Check(string):
            raise TypeError(f"expected a str, not {type(string).__name__}")
        return self.rewritten(string)

    @cfunc
    def rewritten(self, string: object) -> object:
        text: Text = text_of(string)
        count: size = text.length
        nearby = declare(u32[2560])
        room: size = count + GROWTH * count + SLACK
        source: Points = nearby
        if room > 2560:
            source = cast(Points, malloc(4 * room))
        if not source:
            raise MemoryError
        try:
            read_points(address(text), source, count)
            return string_of(source + count, self.points(source, count, source + count))
        finally:
            if room > 2560:
                free(source)

    def nested(self, items: Any, other: Any, place: Any = ()) -> Any:
        """The results for a list or tuple, however nested. `other(item, place)` takes what is not text."""
        if len(place) > MAX_DEPTH:
            raise ValueError(f"the lists are nested more than {MAX_DEPTH} deep. Does one contain itself?")
        results = []
        row: size = 0
        for item in items:
            if PyUnicode_Check(item):
                results.append(self.rewritten(item))
            elif isinstance(item, (list, tuple)):
                results.append(self.nested(item, other, (*place, row)))
            else:
                results.append(other(item, (*place, row)))
            row += 1  # noqa: SIM113
            if row % 1024 == 0:
                PyErr_CheckSignals()
        return tuple(results) if isinstance(items, tuple) else results

    def to_points(self, block: Any) -> None:
        """The kernel for NumPy's rows: code points in and out."""
        job: JobRef = job_of(block)
        row: size
        with nogil:
            for row in range(job.count):
                text: Text = job.rows[row]
                out: Points = cast(Points, reserve(job, TEXT, GROWTH * text.length + SLACK))
                if not out:
                    break
                job.lanes[TEXT].used += self.points(cast(Points, text.data), text.length, out)
                if not mark_end(job, ENDS, job.lanes[TEXT].used):
                    break

    def to_utf8(self, block: Any) -> None:
        """The kernel for Arrow's rows: UTF-8 in and out."""
        job: JobRef = job_of(block)
        units: size = block.units
        reserve(job, TEXT, units)  # the least that is likely, so that the lane need not creep up to it
        if units < 4096:  # the work takes no longer than to release the GIL and get it back
            self.utf8_rows(job, units)
        else:
            with nogil:
                self.utf8_rows(job, units)

    @cfunc
    @nogil
    @exceptval(check=False)
    def utf8_rows(self, job: JobRef, units: size) -> cython.void:
        row: size
        index: size
        for row in range(job.count):
            text: Text = job.rows[row]
            source: Points = cast(Points, reserve(job, SCRATCH, 4 * ((1 + GROWTH) * text.length + SLACK)))
            out: Bytes = cast(Bytes, reserve(job, TEXT, GROWTH * text.length + SLACK))
            if job.fault:
                return
            count: size = read_points(address(text), source, text.length)
            if count < 0:
                job.fault = BAD_UTF8
                return
            result: Points = source + count
            for index in range(self.points(source, count, result)):
                out = write_utf8(out, result[index])
            job.lanes[TEXT].used = out - job.lanes[TEXT].data
            if not mark_end(job, ENDS, job.lanes[TEXT].used):
                return
