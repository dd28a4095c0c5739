"""Decodes UTF-8 a window at a time, with no branch that depends on the width of a character."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy, memset

if not cython.compiled:
    from wordsaw.columns.kernel.flags import list_flags
    from wordsaw.columns.kernel.native import Bytes, size, u8, u16, u32
    from wordsaw.columns.kernel.utf8 import decode_at
    from wordsaw.columns.kernel.utf8_rules import all_if, at_least, is_continuation, misplaced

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
        window.points[count], window.starts[count] = decoded >> 3, position
        position += decoded & 7
        count += 1
    window.starts[count] = position
    return count
