"""Case conversion of UTF-8 without decoding most of it.

Many rows are converted as one stretch of text. Only the characters that `case_marks` finds are looked up.
"""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.wordsaw.columns.cpu import likely, trailing_zeros, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import BAD_UTF8, JobRef, Text, reserve
    from wordsaw.columns.kernel.native import Bytes, i64, load32, size, u8, u16, u32, u64
    from wordsaw.columns.kernel.rewriting import ENDS, GROWTH, SCRATCH, SLACK, TEXT
    from wordsaw.columns.kernel.utf8 import (
        decode_head,
        decoded_point,
        decoded_width,
        is_continuation,
        write_utf8,
    )
    from wordsaw.unicode.kernel.case_marks import flip_bytes, list_mixed, mark_windows
    from wordsaw.unicode.kernel.case_tables import (
        CASED,
        CASED_LIMIT,
        FINAL_SIGMA,
        IGNORABLE,
        IRREGULAR,
        LOOK_CLOSER,
        SIGMA,
        CaseTableRef,
        LongerCase,
        head_of,
        sigma_role,
    )

STRETCH = declare(cython.const[size], 8192)  # bytes; small enough to stay in the first-level cache

# Rows end to end in scratch memory, between zeros. They are converted there, and flushed to the lane whenever
# a result changes its length: byte `i` goes to `lane + shift + i`. Until a row is settled, its entry in
# `ends` is a position in `text`; then it is a position in the lane.
Gathered: Any = cython.struct(
    text=Bytes,
    length=size,
    flushed=size,
    lane=Bytes,
    shift=size,
    ends=pointer[i64],
    rows=size,
    settled=size,
    row_start=size,
    invalid=cython.bint,
    ahead=Bytes,  # where the next stretch probably begins
)
GatheredRef: Any = cython.typedef(pointer[Gathered])


@cfunc
@inline
@nogil
@exceptval(check=False)
def flush(stretch: GatheredRef, position: size) -> cython.void:
    """Copy the text before `position` to the lane, and settle the rows that end there or sooner."""
    shift: size = stretch.shift
    text: Bytes = stretch.text
    memcpy(stretch.lane + shift + stretch.flushed, text + stretch.flushed, position - stretch.flushed)
    row: size = stretch.settled
    rows: size = stretch.rows
    start: size = stretch.row_start
    ends: pointer[i64] = stretch.ends
    torn: cython.bint = False
    while row < rows and ends[row] <= position:
        start = ends[row]
        torn |= is_continuation(text[start])
        ends[row] = start + shift
        row += 1
    stretch.settled, stretch.row_start = row, start
    stretch.invalid |= torn


@cfunc
@nogil
@exceptval(check=False)
def role_beside(text: Bytes, position: size, limit: size, step: size) -> u8:
    """The role of the nearest character that is not ignorable, from `position` up to or down to `limit`."""
    while position != limit:
        if not is_continuation(text[position]):
            role: u8 = sigma_role(decoded_point(decode_head(load32(text + position))))
            if role != IGNORABLE:
                return role
        position += step
    return IGNORABLE


@cfunc
@nogil
@exceptval(check=False)
def write_irregular(table: CaseTableRef, stretch: GatheredRef, position: size) -> cython.void:
    """Write a result that may move all that follows."""
    decoded: u32 = decode_head(load32(stretch.text + position))
    if not decoded or position < stretch.flushed:
        stretch.invalid = True
        return
    flush(stretch, position)
    point: u32 = decoded_point(decoded)
    change: u32 = table.points[min(point, CASED_LIMIT)]
    out: Bytes = stretch.lane + stretch.shift + position
    part: size
    if change < IRREGULAR:
        out = write_utf8(out, point ^ change)
    elif (
        point == SIGMA
        and role_beside(stretch.text, position - 1, stretch.row_start - 1, -1) == CASED
        and role_beside(stretch.text, position + 1, stretch.ends[stretch.settled], 1) != CASED
    ):
        out = write_utf8(out, FINAL_SIGMA)
    else:
        expansion: pointer[LongerCase] = table.expansions + (change ^ IRREGULAR)
        for part in range(expansion.count):
            out = write_utf8(out, expansion.points[part])
    stretch.flushed = position + decoded_width(decoded)
    stretch.shift = out - stretch.lane - stretch.flushed


@cfunc
@inline
@nogil
@exceptval(check=False)
def convert_closely(table: CaseTableRef, stretch: GatheredRef, at: Bytes) -> cython.void:
    head: u32 = load32(at)
    decoded: u32 = decode_head(head)
    change: u32 = table.utf8[min(decoded_point(decoded), CASED_LIMIT)]
    if unlikely(change == IRREGULAR):
        write_irregular(table, stretch, at - stretch.text)
    elif change:
        head ^= change
        memcpy(at, address(head), 3)
        if decoded_width(decoded) == 4:
            at[3] = head >> 24


@cfunc
@inline
@nogil
@exceptval(check=False)
def convert_heads(table: CaseTableRef, window: Bytes, candidates: u64) -> u64:
    """Convert what its first two bytes settle. Return a bit for each other candidate."""
    left: u64 = 0
    pair: u16 = 0
    while candidates:
        place: size = cast(u32, trailing_zeros(candidates))
        candidates &= candidates - 1
        at: Bytes = window + place
        memcpy(address(pair), at, 2)
        change: u16 = head_of(table, pair)[0]
        if likely(change != LOOK_CLOSER):
            pair ^= change
            memcpy(at, address(pair), 2)
        else:
            left |= cast(u64, 1) << place
    return left


@cfunc
@nogil
@exceptval(check=False)
def convert_piece(table: CaseTableRef, stretch: GatheredRef, first: size, length: size) -> cython.void:
    """Convert up to 2 KB, for which the lists fit on the stack of a small thread."""
    mixed = declare(u16[33])
    candidates = declare(u64[32])
    piece: Bytes = stretch.text + first
    out: Bytes = stretch.lane + stretch.shift + first
    count: size = list_mixed(piece, length, mixed, stretch.ahead + first, out)
    if not mark_windows(piece, mixed, count, candidates):
        stretch.invalid = True
        return
    number: size
    for number in range(count):
        window: Bytes = piece + mixed[number]
        left: u64 = convert_heads(table, window, candidates[number])
        while left:
            convert_closely(table, stretch, window + trailing_zeros(left))
            left &= left - 1


@cfunc
@nogil
@exceptval(check=False)
def convert_stretch(table: CaseTableRef, stretch: GatheredRef) -> cython.void:
    first: size
    for first in range(0, stretch.length + 1, 2048):  # one zero too, which shows a character cut short
        convert_piece(table, stretch, first, min(2048, stretch.length + 1 - first))
        if stretch.invalid:
            return
    flush(stretch, stretch.length)


@cfunc
@nogil
@exceptval(check=False)
def gather(job: JobRef, first: size, units: size, first_letter: u8, stretch: GatheredRef) -> cython.bint:
    """Make a stretch of the rows from `first` on, with ASCII converted. Rows that touch are copied as one."""
    rows: pointer[Text] = job.rows + first
    left: size = job.count - first
    room: size = min(STRETCH + rows[0].length, units)
    ends: pointer[i64] = cast(pointer[i64], reserve(job, ENDS, left))
    text: Bytes = cast(Bytes, reserve(job, SCRATCH, room + SLACK))
    if not reserve(job, TEXT, GROWTH * room) or job.fault:
        return False
    memset(text, 0, 16)
    text += 16
    count: size = 0
    length: size = 0
    copied: size = 0
    run: Bytes = rows[0].data
    while count < left and length + rows[count].length <= room:
        if rows[count].data != run + (length - copied) and rows[count].length:
            flip_bytes(run, length - copied, text + copied, first_letter)
            run, copied = rows[count].data, length
        length += rows[count].length
        ends[count] = length
        count += 1
    flip_bytes(run, length - copied, text + copied, first_letter)
    memset(text + length, 0, 80)
    stretch.text, stretch.length, stretch.ends, stretch.rows = text, length, ends, count
    stretch.lane, stretch.shift, stretch.ahead = (
        job.lanes[TEXT].data,
        job.lanes[TEXT].used,
        run + length - copied,
    )
    stretch.flushed = stretch.settled = stretch.row_start = stretch.invalid = 0
    return True


@cfunc
@nogil
@exceptval(check=False)
def convert_rows(table: CaseTableRef, job: JobRef, units: size, ascii_only: cython.bint) -> cython.void:
    stretch = declare(Gathered)
    row: size = 0
    while row < job.count and gather(job, row, units, table.first_letter, address(stretch)):
        if ascii_only:
            flush(address(stretch), stretch.length)
        else:
            convert_stretch(table, address(stretch))
            if stretch.invalid:
                job.fault = BAD_UTF8
                return
        job.lanes[TEXT].used = stretch.shift + stretch.length
        job.lanes[ENDS].used += stretch.rows
        row += stretch.rows
