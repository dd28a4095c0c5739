"""Whether a block of a file is UTF-8, at several times the speed of decoding it."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil
from cython.cimports.libc.string import memcpy, memset

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size, u8
    from wordsaw.columns.kernel.utf8 import misplaced, out_of_range

STRETCH = declare(cython.const[size], 128)  # bytes that are judged together


def is_utf8(data: bytes) -> bool:
    start: Bytes = cast(Bytes, cast(cython.p_char, data))
    length: size = len(data)
    faults: u8 = 0
    position: size = 0
    with nogil:
        while position <= length:  # one step past the end shows a character that is cut short
            if position and position + STRETCH <= length:
                faults |= stretch_faults(start + position - 3)
            else:
                faults |= edge_faults(start, position, length)
            position += STRETCH
    return not faults


@cfunc
@nogil
@exceptval(check=False)
def edge_faults(data: Bytes, position: size, length: size) -> u8:
    """`stretch_faults` of a stretch at either end of the data, with zeros for what lies outside."""
    padded = declare(u8[131])
    memset(padded, 0, STRETCH + 3)
    before: size = 3 if position else 0
    memcpy(padded + 3 - before, data + position - before, min(STRETCH, length - position) + before)
    return stretch_faults(padded)


@cfunc
@inline
@nogil
@exceptval(check=False)
def stretch_faults(data: Bytes) -> u8:
    """Not zero if a byte of the stretch at `data + 3` cannot follow the three before it."""
    seen: u8 = data[0] | data[1] | data[2]
    faults: u8 = 0
    index: size
    for index in range(STRETCH):
        seen |= data[index + 3]
    if seen < 0x80:
        return 0
    for index in range(3, STRETCH + 3):
        faults |= misplaced(data + index) | out_of_range(data + index)
    return faults & 0x80
