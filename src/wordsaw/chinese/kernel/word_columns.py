"""The words of a block of rows, as the lanes of `RaggedWords`."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.chinese.kernel.cutter import Cutter, borrow_cutter, return_cutter
    from wordsaw.chinese.kernel.dictionary import Dictionary
    from wordsaw.chinese.kernel.overlaps import Positions
    from wordsaw.columns.kernel.jobs import JobRef, LaneRef, job_of, mark_end, reserve
    from wordsaw.columns.kernel.native import Bytes, Points, i64, size, u32
    from wordsaw.columns.kernel.utf8 import write_utf8

WORD_BYTES = declare(cython.const[size], 0)
WORD_ENDS = declare(cython.const[size], 1)
ROW_ENDS = declare(cython.const[size], 2)


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_words(job: JobRef, points: Points, bounds: Positions, stride: size, count: size) -> cython.void:
    """Append words that may overlap."""
    ends: pointer[i64] = cast(pointer[i64], reserve(job, WORD_ENDS, count))
    lane: LaneRef = job.lanes + WORD_BYTES
    index: size
    position: size
    for index in range(count if ends else 0):
        span: Positions = bounds + index * stride
        out: Bytes = cast(Bytes, reserve(job, WORD_BYTES, 4 * (span[1] - span[0])))
        if not out:
            return
        for position in range(span[0], span[1]):
            out = write_utf8(out, points[position])
        lane.used = ends[index] = out - lane.data
    job.lanes[WORD_ENDS].used += count if ends else 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_piece(job: JobRef, points: Points, cuts: Bytes, length: size) -> cython.void:
    """Append the words of accurate mode, which are the text itself with an end at each cut."""
    ends: pointer[i64] = cast(pointer[i64], reserve(job, WORD_ENDS, length))
    out: Bytes = cast(Bytes, reserve(job, WORD_BYTES, 4 * length))
    if not ends or not out:
        return
    base: Bytes = job.lanes[WORD_BYTES].data
    count: size = 0
    position: size
    for position in range(length):
        out = write_utf8(out, points[position])
        ends[count] = out - base
        count += cuts[position + 1]
    job.lanes[WORD_BYTES].used = out - base
    job.lanes[WORD_ENDS].used += count


def cut_block(dictionary: Dictionary, mode: u32, block: Any) -> None:
    job: JobRef = job_of(block)
    cutter: Cutter = borrow_cutter()
    row: size
    with dictionary, nogil:
        for row in range(job.count):
            cutter.begin(address(dictionary.trie), mode, job.rows[row])
            while cutter.next_piece():
                if cutter.stride == 1 and cutter.count > 1:
                    write_piece(job, cutter.lattice.points, cutter.lattice.cuts, cutter.lattice.length)
                else:
                    write_words(job, cutter.points(), cutter.bounds, cutter.stride, cutter.count)
            job.fault = job.fault or cutter.scratch.fault
            if job.fault or not mark_end(job, ROW_ENDS, job.lanes[WORD_ENDS].used - 1):
                break
    if not job.fault:
        return_cutter(cutter)
