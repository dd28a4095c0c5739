"""What makes a byte wrong in UTF-8, spelled so that a loop becomes few SSE2 or NEON instructions."""

import cython
from cython import cast, cfunc, exceptval, inline, nogil

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, u8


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
