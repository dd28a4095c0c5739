"""Single characters of a text in any form, for the paths that are seldom taken."""

import cython
from cython import address, cast, cfunc, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import LATIN1, UCS2, UCS4, UTF8, Text
    from wordsaw.columns.kernel.native import Bytes, Points, size, u16, u32
    from wordsaw.columns.kernel.utf8 import decode_at
    from wordsaw.scanner.kernel.layout import BARRIER, Ranges, ReaderRef


@cfunc
@inline
@nogil
@exceptval(check=False)
def peek(text: pointer[Text], position: size) -> u32:
    """`point << 3 | width in units` of the character at `position`; 0 at the end and at invalid UTF-8."""
    if position >= text.length:
        return 0
    if text.form == LATIN1:
        return cast(u32, text.data[position]) << 3 | 1
    if text.form == UCS2:
        return cast(u32, cast(pointer[u16], text.data)[position]) << 3 | 1
    if text.form == UCS4:
        return min(cast(Points, text.data)[position], BARRIER) << 3 | 1
    return decode_at(text.data + position, text.length - position)


@cfunc
@nogil
@exceptval(check=False)
def peek_back(text: pointer[Text], position: size) -> u32:
    """`peek` for the character that ends at `position`; 0 at the start."""
    if position <= 0:
        return 0
    start: size = position - 1
    while text.form == UTF8 and start > max(0, position - 4) and text.data[start] & 0xC0 == 0x80:
        start -= 1
    found: u32 = peek(text, start)
    return found if start + (found & 7) == position else 0


@cfunc
@nogil
@exceptval(check=False)
def characters_between(text: pointer[Text], start: size, end: size) -> size:
    if text.form != UTF8:
        return end - start
    data: Bytes = text.data
    count: size = 0
    position: size
    for position in range(start, end):
        count += data[position] & 0xC0 != 0x80
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def advance(reader: ReaderRef, end: size) -> cython.void:
    reader.index += characters_between(address(reader.text), reader.position, end)
    reader.position = end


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
