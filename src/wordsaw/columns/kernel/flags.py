"""Turns a lane of flags into a list of places, eight at a time and without a branch."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, load64, size, store64, u8, u32, u64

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
def list_flags(flags: Bytes, length: size, places: Points) -> size:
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
