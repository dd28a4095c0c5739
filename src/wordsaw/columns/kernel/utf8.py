"""Code points from texts of any form, and UTF-8 from code points."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import LATIN1, UCS2, UCS4, Text
    from wordsaw.columns.kernel.native import Bytes, Points, load32, size, u16, u32


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_head(head: u32) -> u32:
    """`point << 3 | width` of the character that starts four bytes of UTF-8, or 0 if it is not valid."""
    point: u32
    if head & 0x80 == 0:
        return (head & 0x7F) << 3 | 1
    if head & 0xC0C0F0 == 0x8080E0:
        point = (head & 0x0F) << 12 | (head >> 2) & 0xFC0 | (head >> 16) & 0x3F
        return point << 3 | 3 if (point >= 0x800) & (point >> 11 != 0x1B) else 0
    if head & 0xC0E0 == 0x80C0:
        point = (head & 0x1F) << 6 | (head >> 8) & 0x3F
        return point << 3 | 2 if point >= 0x80 else 0
    point = (head & 7) << 18 | (head << 4) & 0x3F000 | (head >> 10) & 0xFC0 | (head >> 24) & 0x3F
    if head & 0xC0C0F8 == 0x8080F0 and head >> 30 == 2 and 0x10000 <= point <= 0x10FFFF:
        return point << 3 | 4
    return 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_at(data: Bytes, left: size) -> u32:
    """`decode_head` of the character at `data`, where `left` bytes may be read."""
    if left >= 4:
        return decode_head(load32(data))
    head: u32 = 0
    index: size
    for index in range(left):
        head |= cast(u32, data[index]) << 8 * index
    return decode_head(head)


@cfunc
@nogil
@exceptval(check=False)
def read_points(text: pointer[Text], points: Points, room: size) -> size:
    """Take up to `room` code points off the front of `text`. Return how many, or -1 at invalid UTF-8."""
    data: Bytes = text.data
    count: size = min(room, text.length)
    index: size
    if text.form == LATIN1:
        for index in range(count):
            points[index] = data[index]
    elif text.form == UCS2:
        for index in range(count):
            points[index] = cast(pointer[u16], data)[index]
    elif text.form == UCS4:
        for index in range(count):
            points[index] = cast(Points, data)[index]
    else:
        return read_utf8(text, points, room)
    text.data += count * text.form
    text.length -= count
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def read_utf8(text: pointer[Text], points: Points, room: size) -> size:
    data: Bytes = text.data
    left: size = text.length
    count: size = 0
    decoded = declare(u32)
    while left and count < room:
        decoded = decode_at(data, left)
        if not decoded:
            return -1
        points[count] = decoded >> 3
        count += 1
        data += decoded & 7
        left -= decoded & 7
    text.data, text.length = data, left
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_utf8(out: Bytes, point: u32) -> Bytes:
    """Write one to four bytes and return their end. A lone surrogate takes three, as in `surrogatepass`."""
    if point < 0x80:
        out[0] = point
        return out + 1
    if point < 0x800:
        out[0], out[1] = 0xC0 | point >> 6, 0x80 | point & 0x3F
        return out + 2
    if point < 0x10000:
        out[0], out[1], out[2] = 0xE0 | point >> 12, 0x80 | point >> 6 & 0x3F, 0x80 | point & 0x3F
        return out + 3
    out[0], out[1] = 0xF0 | point >> 18, 0x80 | point >> 12 & 0x3F
    out[2], out[3] = 0x80 | point >> 6 & 0x3F, 0x80 | point & 0x3F
    return out + 4
