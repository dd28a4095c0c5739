"""The words of a block of rows, as the lanes of `RaggedWords`."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import likely

if not cython.compiled:
    from wordsaw.chinese.kernel.cutter import (
        CUTS_ONLY,
        SEARCH_MODE,
        STRETCH,
        Cutter,
        borrow_cutter,
        return_cutter,
    )
    from wordsaw.chinese.kernel.dictionary import Dictionary
    from wordsaw.chinese.kernel.overlaps import ROW_END, WordBounds
    from wordsaw.columns.kernel.jobs import JobRef, LaneRef, job_of, mark_end, reserve
    from wordsaw.columns.kernel.native import Bytes, Points, i64, size, store64, u32
    from wordsaw.columns.kernel.utf8 import write_utf8

WORD_BYTES = declare(cython.const[size], 0)
WORD_ENDS = declare(cython.const[size], 1)
ROW_ENDS = declare(cython.const[size], 2)


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_character(out: Bytes, point: u32) -> Bytes:
    """`write_utf8`, quickest for Chinese. It needs room for eight bytes."""
    if likely(point - 0x800 < 0xF800):
        store64(out, 0x8080E0 | point >> 12 | point << 2 & 0x3F00 | point << 16 & 0x3F0000)
        return out + 3
    return write_utf8(out, point)


@cfunc
@nogil
@exceptval(check=False)
def write_words(job: JobRef, points: Points, bounds: WordBounds, stride: size, count: size) -> cython.void:
    """Append words that may overlap."""
    lane: LaneRef = job.lanes + WORD_BYTES
    index: size
    position: size
    for index in range(count):
        start: size = bounds[index * stride]
        end: size = bounds[index * stride + 1]
        if points[start] == ROW_END and end > start:
            mark_end(job, ROW_ENDS, job.lanes[WORD_ENDS].used - 1)
            continue
        out: Bytes = cast(Bytes, reserve(job, WORD_BYTES, 4 * (end - start) + 8))
        if not out:
            return
        for position in range(start, end):
            out = write_character(out, points[position])
        lane.used = out - lane.data
        mark_end(job, WORD_ENDS, lane.used)


@cfunc
@nogil
@exceptval(check=False)
def write_stretch(job: JobRef, points: Points, cuts: Bytes, length: size) -> cython.void:
    """Append the words of accurate mode, which are the text itself with an end at each cut."""
    out: Bytes = cast(Bytes, reserve(job, WORD_BYTES, 4 * length + 8))
    if not out or not reserve(job, WORD_ENDS, length):
        return
    base: Bytes = job.lanes[WORD_BYTES].data
    ends: pointer[i64] = cast(pointer[i64], job.lanes[WORD_ENDS].data)
    count: size = job.lanes[WORD_ENDS].used
    position: size
    for position in range(length):
        if likely(points[position] != ROW_END):
            out = write_character(out, points[position])
            ends[count] = out - base
            count += cuts[position + 1]
        else:
            mark_end(job, ROW_ENDS, count - 1)
    job.lanes[WORD_BYTES].used, job.lanes[WORD_ENDS].used = out - base, count


def cut_block(dictionary: Dictionary, mode: u32, block: Any) -> None:
    job: JobRef = job_of(block)
    cutter: Cutter = borrow_cutter()
    row: size = 0
    with dictionary, nogil:
        while row < job.count and not job.fault:
            cutter.begin(address(dictionary.trie), mode if mode & SEARCH_MODE else mode | CUTS_ONLY)
            while row < job.count and cutter.length < STRETCH // 2:
                cutter.append(job.rows[row], True)
                row += 1
            while cutter.next_stretch():
                if cutter.count:
                    write_words(job, cutter.points(), cutter.bounds, cutter.stride, cutter.count)
                else:
                    write_stretch(job, cutter.lattice.points, cutter.lattice.cuts, cutter.lattice.length)
            job.fault = job.fault or cutter.scratch.fault
    if not job.fault:
        return_cutter(cutter)
