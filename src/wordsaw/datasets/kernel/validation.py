"""Whether a block of a file is UTF-8, at several times the speed of decoding it."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.wordsaw.columns.cpu import Vector, either, load, repeat8, top_bits

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size, u8, u32
    from wordsaw.columns.kernel.utf8_rules import misplaced, never_valid

STRETCH = declare(cython.const[size], 128)  # bytes that are judged together
stretch_length = declare(size, STRETCH)  # a variable, since GCC unrolls a constant loop until registers spill


def is_utf8(data: bytes) -> bool:
    start: Bytes = cast(Bytes, cast(cython.p_char, data))
    length: size = len(data)
    faults: u32 = 0
    position: size = 0
    with nogil:
        while position <= length:  # one step past the end shows a character that is cut short
            if position and position + STRETCH <= length:
                faults |= stretch_faults(start + position)
            else:
                faults |= edge_faults(start, position, length)
            position += STRETCH
    return not faults


@cfunc
@nogil
@exceptval(check=False)
def edge_faults(data: Bytes, position: size, length: size) -> u32:
    """`stretch_faults` of a stretch at either end of the data, with zeros for what lies outside."""
    padded = declare(u8[131])
    memset(padded, 0, STRETCH + 3)
    before: size = 3 if position else 0
    memcpy(padded + 3 - before, data + position - before, min(STRETCH, length - position) + before)
    return stretch_faults(cast(Bytes, padded) + 3)


@cfunc
@inline
@nogil
@exceptval(check=False)
def stretch_faults(stretch: Bytes) -> u32:
    """Not zero if a byte of the stretch cannot follow the three before it."""
    seen: Vector = load(stretch - 3)
    index: size
    for index in range(0, STRETCH, 16):
        seen = either(seen, load(stretch + index))
    faults: Vector = repeat8(0)
    for index in range(0, stretch_length if top_bits(seen) else 0, 16):
        faults = either(faults, either(misplaced(stretch + index), never_valid(stretch + index)))
    return top_bits(faults)
