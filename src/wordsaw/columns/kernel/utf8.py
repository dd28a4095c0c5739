"""Code points from texts of any form, and UTF-8 from code points."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy, memset

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import LATIN1, UCS2, UCS4, Text
    from wordsaw.columns.kernel.native import (
        Bytes,
        Points,
        Positions,
        load32,
        load64,
        size,
        store64,
        u8,
        u16,
        u32,
        u64,
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def as_decoded(point: u32, width: u32) -> u32:
    """A character and the number of units that it takes, in one integer. 0 stands for invalid text."""
    return point << 3 | width


@cfunc
@inline
@nogil
@exceptval(check=False)
def decoded_point(decoded: u32) -> u32:
    return decoded >> 3


@cfunc
@inline
@nogil
@exceptval(check=False)
def decoded_width(decoded: u32) -> u32:
    return decoded & 7


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_head(head: u32) -> u32:
    """The character that starts four bytes of UTF-8, `as_decoded`, or 0 if it is not valid."""
    point: u32
    if head & 0x80 == 0:
        return as_decoded(head & 0x7F, 1)
    if head & 0xC0C0F0 == 0x8080E0:
        point = (head & 0x0F) << 12 | (head >> 2) & 0xFC0 | (head >> 16) & 0x3F
        return as_decoded(point, 3) if (point >= 0x800) & (point >> 11 != 0x1B) else 0
    if head & 0xC0E0 == 0x80C0:
        point = (head & 0x1F) << 6 | (head >> 8) & 0x3F
        return as_decoded(point, 2) if point >= 0x80 else 0
    point = (head & 7) << 18 | (head << 4) & 0x3F000 | (head >> 10) & 0xFC0 | (head >> 24) & 0x3F
    if head & 0xC0C0F8 == 0x8080F0 and head >> 30 == 2 and 0x10000 <= point <= 0x10FFFF:
        return as_decoded(point, 4)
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
        points[count] = decoded_point(decoded)
        count += 1
        data += decoded_width(decoded)
        left -= decoded_width(decoded)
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


@cfunc
@inline
@nogil
@exceptval(check=False)
def all_if(condition: cython.bint) -> u8:
    """All ones or all zeros, as a vector comparison gives."""
    return -cast(u8, condition)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_continuation(byte: u8) -> u8:
    return all_if(cast(cython.schar, byte) < -64)


@cfunc
@inline
@nogil
@exceptval(check=False)
def at_least(byte: u8, lead: u8) -> u8:
    """The top bit is set if `byte` is at least `lead`, which is above 0x80."""
    floor: u8 = lead - 0x80
    return max(byte, floor) - floor


@cfunc
@inline
@nogil
@exceptval(check=False)
def misplaced(at: Bytes) -> u8:
    """The top bit is set if this byte cannot follow the three before it. `out_of_range` checks the rest."""
    byte: u8 = at[0]
    last: u8 = (at - 1)[0]
    must_continue: u8 = at_least(last, 0xC0) | at_least((at - 2)[0], 0xE0) | at_least((at - 3)[0], 0xF0)
    upper_half: u8 = byte & 0x20
    forbidden: u8 = 0xE0 | min(upper_half, cast(u8, 0x0D))  # E0 80..9F is overlong; ED A0..BF is a surrogate
    return must_continue ^ is_continuation(byte) | all_if(last == forbidden)


@cfunc
@inline
@nogil
@exceptval(check=False)
def out_of_range(at: Bytes) -> u8:
    """All bits if this byte shows an overlong form of two or four bytes, or a value beyond U+10FFFF."""
    last: u8 = (at - 1)[0]
    low: u8 = all_if(at[0] < 0x90)
    never: u8 = all_if(cast(u8, at[0] - 0xC0) < 2) | all_if(at[0] > 0xF4)
    return never | all_if(last == 0xF0) & low | all_if(last == 0xF4) & ~low


FLAGS_TO_BITS = declare(cython.const[u64], 0x0102040810204080)  # gathers eight flags in the top byte
set_bits = declare(u32[2048])  # for each byte, the positions of its set bits
bit_counts = declare(u8[256])


@cfunc
@exceptval(check=False)
def list_set_bits() -> cython.void:
    byte: size
    bit: size
    for byte in range(256):
        for bit in range(8):
            if byte >> bit & 1:
                set_bits[8 * byte + bit_counts[byte]] = bit
                bit_counts[byte] += 1


if cython.compiled:
    list_set_bits()


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_flags(flags: Bytes, length: size, places: Positions) -> size:
    """Write the place of each 1 among `length` flags, and count them. Both lanes need room for eight more."""
    store64(flags + length, 0)
    eight = declare(u32[8])  # aliases nothing, so the compiler vectorises its loop
    count: size = 0
    place: size
    bit: size
    for place in range(0, length, 8):
        mask: size = load64(flags + place) * FLAGS_TO_BITS >> 56
        for bit in range(8):
            eight[bit] = (set_bits + 8 * mask)[bit] + cast(u32, place)
        memcpy(places + count, eight, 32)
        count += bit_counts[mask]
    return count


WINDOW = declare(cython.const[size], 256)  # bytes
# Character `i` starts at byte `starts[i]`, and `starts[count]` is where the last one ends.
Window: Any = cython.struct(points=u32[256], starts=u32[272])


@cfunc
@inline
@nogil
@exceptval(check=False)
def point_ending_at(at: Bytes) -> u16:
    """The character of up to three bytes that ends with this byte. Its halves are made as bytes."""
    last: u8 = (at - 1)[0]
    wide: u8 = all_if(at[0] >= 0x80)
    low: u8 = at[0] & 0x7F | cast(u8, last << 6) & wide
    high: u8 = (cast(u8, last >> 2) & 0x0F | cast(u8, (at - 2)[0] << 4) & is_continuation(last)) & wide
    return cast(u16, high) << 8 | low


@cfunc
@nogil
@exceptval(check=False)
def decode_together(data: Bytes, length: size, window: pointer[Window]) -> size:
    """Decode 16 bytes or more, and count the characters. 0 if one is invalid or has four bytes."""
    padded = declare(u8[304])
    ending = declare(u16[288])
    flags = declare(u8[288])
    text: Bytes = cast(Bytes, padded) + 16
    memset(padded, 0, 16)
    index: size
    for index in range(0, length, 16):  # one `memcpy` of this size would become a slow string instruction
        memcpy(text + min(index, length - 16), data + min(index, length - 16), 16)
    memset(text + length, 0, 16)
    wrong: u8 = 0
    for index in range(length + 16 & ~15):  # a zero after the end shows a character that is cut short
        wrong |= misplaced(text + index) | at_least(text[index], 0xF0) | all_if(text[index] & 0xFE == 0xC0)
        flags[index] = ~is_continuation(text[index]) & 1
        ending[index] = point_ending_at(text + index)
    if wrong & 0x80:
        return 0
    count: size = list_flags(flags, length, window.starts)
    window.starts[count] = length
    for index in range(count):
        window.points[index] = ending[cast(size, window.starts[index + 1]) - 1]
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_window(data: Bytes, length: size, left: size, window: pointer[Window]) -> size:
    """Decode about `length` of the `left` bytes at `data`, up to an invalid character, and count them."""
    length = min(length, WINDOW)
    whole: size = length
    if 18 <= length < left:
        whole -= (data[whole] & 0xC0 == 0x80) << (data[whole - 1] & 0xC0 == 0x80)
    count: size = decode_together(data, whole, window) if length >= 18 else 0
    if count:
        return count
    position: size = 0
    while position < length:
        decoded: u32 = decode_at(data + position, left - position)
        if not decoded:
            break
        window.points[count], window.starts[count] = decoded_point(decoded), position
        position += decoded_width(decoded)
        count += 1
    window.starts[count] = position
    return count
