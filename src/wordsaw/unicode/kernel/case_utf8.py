"""Case conversion of UTF-8 without decoding most of it.

Many rows are gathered into one stretch, which is read in windows of 64 bytes. Vector instructions convert a
window's ASCII, validate the rest, and mark the characters that may have case. Only those are looked up.
"""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.wordsaw.columns.cpu import likely, trailing_zeros, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import BAD_UTF8, JobRef, Text, reserve
    from wordsaw.columns.kernel.native import Bytes, i64, load32, load64, size, u8, u16, u32, u64
    from wordsaw.columns.kernel.rewriting import ENDS, GROWTH, SCRATCH, SLACK, TEXT
    from wordsaw.columns.kernel.utf8 import decode_head, write_utf8
    from wordsaw.unicode.kernel.case_points import ONES, flip_bytes
    from wordsaw.unicode.kernel.case_tables import (
        CASED,
        CASED_LIMIT,
        FINAL_SIGMA,
        IGNORABLE,
        IRREGULAR,
        SIGMA,
        CaseTableRef,
        Expansion,
        sigma_role,
    )

STRETCH = declare(cython.const[size], 8192)  # bytes; small enough to stay in the first-level cache
PACK_BITS = declare(cython.const[u64], 0x0102040810204080)  # brings the low bit of each byte to the top byte
i8: Any = cython.typedef(cython.schar)

# Rows end to end, followed by zeros. Until a row is settled its entry in `ends` is a position in `source`;
# then it is a position in the lane. Byte `i` of the source goes to `lane + shift + i`.
Stretch: Any = cython.struct(
    source=Bytes,
    length=size,
    ends=pointer[i64],
    rows=size,
    settled=size,
    row_start=size,
    lane=Bytes,
    shift=size,
    torn=cython.bint,
)
StretchRef: Any = cython.typedef(pointer[Stretch])


@cfunc
@inline
@nogil
@exceptval(check=False)
def continues(byte: u8) -> cython.bint:
    return cast(i8, byte) < -64


@cfunc
@inline
@nogil
@exceptval(check=False)
def every(condition: cython.bint) -> u8:
    """A mask of all bits or none, which is what a vector comparison gives."""
    return 0xFF if condition else 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_malformed(at: Bytes) -> u8:
    """Whether the character that starts here, if any, is cut short, overlong, a surrogate or runs on.

    The rest of the rules for four bytes is checked when such a character is looked up.
    """
    lead: u8 = at[0]
    second: i8 = at[1]
    two: u8 = every(lead >= 0xC0)
    three: u8 = every(lead >= 0xE0)
    wrong: u8 = ~every(continues(lead)) & (every(continues(second)) ^ two)
    wrong |= two & (every(continues(at[2])) ^ three)
    wrong |= three & (every(continues(at[3])) ^ every(lead >= 0xF0))
    low: u8 = every(second < -96)
    return wrong | every(lead & 0xFE == 0xC0) | every(lead == 0xE0) & low | every(lead == 0xED) & ~low


@cfunc
@inline
@nogil
@exceptval(check=False)
def may_have_case(at: Bytes) -> u8:
    """False for continuation bytes, for Hebrew to Tibetan, general punctuation, and most of CJK and Hangul."""
    lead: u8 = at[0]
    alphabets: u8 = every(cast(u8, lead - 0xC2) <= 0xD6 - 0xC2) | every(lead == 0xE1)
    return alphabets | every(lead == 0xE2) & ~every(at[1] == 0x80) | every(lead == 0xEA) | every(lead >= 0xEF)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_plain(window: Bytes) -> cython.bint:
    """Whether a window is ASCII, and so is the next byte, which a longer check would have to judge."""
    bits: u64 = window[64]
    index: size
    for index in range(8):
        bits |= load64(window + 8 * index)
    return bits & ONES << 7 == 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_candidates(window: Bytes, malformed: pointer[u64]) -> u64:
    """A bit for each byte of the window that starts a character to look up."""
    marks = declare(u8[64])
    index: size
    for index in range(64):
        marks[index] = may_have_case(window + index) & 1 | is_malformed(window + index) & 2
    candidates: u64 = 0
    for index in range(8):
        eight: u64 = load64(marks + 8 * index)
        malformed[0] |= eight & ONES << 1
        candidates |= (eight & ONES) * PACK_BITS >> 56 << 8 * index
    return candidates


@cfunc
@inline
@nogil
@exceptval(check=False)
def settle(stretch: StretchRef, position: size) -> cython.void:
    """Fix the ends of the rows that end at or before `position`."""
    row: size = stretch.settled
    start: size = stretch.row_start
    torn: cython.bint = False
    ends: pointer[i64] = stretch.ends
    rows: size = stretch.rows
    shift: size = stretch.shift
    while row < rows and ends[row] <= position:
        start = ends[row]
        torn |= continues(stretch.source[start])
        ends[row] = start + shift
        row += 1
    stretch.settled, stretch.row_start = row, start
    stretch.torn |= torn


@cfunc
@nogil
@exceptval(check=False)
def role_beside(source: Bytes, position: size, limit: size, step: size) -> u8:
    """The role of the nearest character that is not ignorable, from `position` up to or down to `limit`."""
    while position != limit:
        if not continues(source[position]):
            role: u8 = sigma_role(decode_head(load32(source + position)) >> 3)
            if role != IGNORABLE:
                return role
        position += step
    return IGNORABLE


@cfunc
@nogil
@exceptval(check=False)
def write_irregular(table: CaseTableRef, stretch: StretchRef, position: size) -> size:
    """Write a result that may move all that follows. Return the position of the next character."""
    settle(stretch, position)
    decoded: u32 = decode_head(load32(stretch.source + position))
    point: u32 = decoded >> 3
    change: u32 = table.points[point]
    out: Bytes = stretch.lane + stretch.shift + position
    part: size
    if change < IRREGULAR:
        out = write_utf8(out, point ^ change)
    elif (
        point == SIGMA
        and role_beside(stretch.source, position - 1, stretch.row_start - 1, -1) == CASED
        and role_beside(stretch.source, position + 1, stretch.ends[stretch.settled], 1) != CASED
    ):
        out = write_utf8(out, FINAL_SIGMA)
    else:
        expansion: pointer[Expansion] = table.expansions + (change ^ IRREGULAR)
        for part in range(expansion.count):
            out = write_utf8(out, expansion.points[part])
    position += decoded & 7
    stretch.shift = out - stretch.lane - position
    return position


@cfunc
@inline
@nogil
@exceptval(check=False)
def convert_character(table: CaseTableRef, at: Bytes, out: Bytes, malformed: pointer[u64]) -> cython.bint:
    """Write the result for a candidate, unless it is irregular."""
    head: u32 = load32(at)
    change: u32
    if likely(head & 0x20 == 0):
        change = table.utf8[(head & 0x1F) << 6 | head >> 8 & 0x3F]
        pair: u16 = head ^ change
        memcpy(out, address(pair), 2)
    elif head & 0x10 == 0:
        change = table.utf8[(head & 0x0F) << 12 | head >> 2 & 0xFC0 | head >> 16 & 0x3F]
        head ^= change
        memcpy(out, address(head), 3)
    else:
        decoded: u32 = decode_head(head)
        malformed[0] |= (decoded == 0) | continues(at[4])
        change = table.utf8[min(decoded >> 3, CASED_LIMIT)]
        head ^= change
        memcpy(out, address(head), 4)
    return change != IRREGULAR


@cfunc
@nogil
@exceptval(check=False)
def convert_stretch(table: CaseTableRef, stretch: StretchRef) -> cython.bint:
    """False if the text is not valid UTF-8."""
    first_letter: u8 = table.first_letter
    source: Bytes = stretch.source
    length: size = stretch.length
    out: Bytes = stretch.lane + stretch.shift
    malformed: u64 = continues(source[0])
    position: size = 0
    while position < length and not malformed:
        window: size = position
        position += 64
        flip_bytes(source + window, 64, out + window, first_letter)
        if is_plain(source + window):
            continue
        # The window's last character may end past it, and the next window must not write over its result.
        memcpy(out + position, source + position, 4)
        position += trailing_zeros(load32(source + position) & 0xC0C0C0 ^ 0x1808080) >> 3
        candidates: u64 = find_candidates(source + window, address(malformed))
        if malformed:
            break
        while candidates:
            at: size = window + trailing_zeros(candidates)
            candidates &= candidates - 1
            if unlikely(not convert_character(table, source + at, out + at, address(malformed))):
                position = write_irregular(table, stretch, at)
                out = stretch.lane + stretch.shift
                break
    settle(stretch, length)
    return not malformed and not stretch.torn


@cfunc
@nogil
@exceptval(check=False)
def gather(job: JobRef, first: size, stretch: StretchRef) -> cython.bint:
    """Make a stretch of the rows from `first` on. Rows that already touch are copied together."""
    rows: pointer[Text] = job.rows + first
    left: size = job.count - first
    ends: pointer[i64] = cast(pointer[i64], reserve(job, ENDS, left))
    source: Bytes = cast(Bytes, reserve(job, SCRATCH, STRETCH + rows[0].length + SLACK))
    if job.fault:
        return False
    room: size = STRETCH + rows[0].length
    count: size = 0
    length: size = 0
    copied: size = 0
    run: Bytes = rows[0].data
    while count < left and length + rows[count].length <= room:
        if rows[count].data != run + (length - copied) and rows[count].length:
            copy_run(source + copied, run, length - copied)
            run, copied = rows[count].data, length
        length += rows[count].length
        ends[count] = length
        count += 1
    copy_run(source + copied, run, length - copied)
    memset(source + length, 0, 80)
    stretch.source, stretch.length, stretch.ends, stretch.rows = source, length, ends, count
    stretch.settled = stretch.row_start = stretch.torn = 0
    if not reserve(job, TEXT, GROWTH * length + SLACK):
        return False
    stretch.lane, stretch.shift = job.lanes[TEXT].data, job.lanes[TEXT].used
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def copy_run(out: Bytes, run: Bytes, length: size) -> cython.void:
    if length:  # a null row has no address
        memcpy(out, run, length)


@cfunc
@nogil
@exceptval(check=False)
def convert_rows(table: CaseTableRef, job: JobRef) -> cython.void:
    stretch = declare(Stretch)
    row: size = 0
    while row < job.count and gather(job, row, address(stretch)):
        if not convert_stretch(table, address(stretch)):
            job.fault = BAD_UTF8
            return
        job.lanes[TEXT].used = stretch.shift + stretch.length
        job.lanes[ENDS].used += stretch.rows
        row += stretch.rows
