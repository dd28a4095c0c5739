"""Turns bits, one for each character, into a list of places."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    load,
    narrow16,
    repeat8,
    repeat16,
    store,
    trailing_zeros,
    zip_high8,
    zip_high16,
    zip_low8,
    zip_low16,
)

if not cython.compiled:
    from wordsaw.columns.kernel.native import ONES, Bytes, Positions, size, store64, u8, u32, u64
    from wordsaw.columns.kernel.utf8 import counts_of_bits, places_of_bits


byte_places = declare(u64[256])  # `places_of_bits`, with a byte for each place


@cfunc
@exceptval(check=False)
def narrow_places() -> cython.void:
    index: size
    for index in range(0, 256, 2):
        store(
            byte_places + index,
            narrow16(load(places_of_bits + 8 * index), load(places_of_bits + 8 * index + 8)),
        )


if cython.compiled:
    narrow_places()


@cfunc
@inline
@nogil
@exceptval(check=False)
def bits_below(count: size) -> u64:
    return ~(~cast(u64, 0) << count) if count < 64 else ~cast(u64, 0)


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_few(bits: u64, first: u32, places: Positions) -> Positions:
    """Write the place of each set bit, and return their end."""
    while bits:
        places[0] = first + trailing_zeros(bits)
        places += 1
        bits &= bits - 1
    return places


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_offsets(bits: Bytes, characters: size, offsets: Bytes) -> size:
    """Write the place of each set bit as a byte, without a branch, and count them."""
    count: size = 0
    base: u64 = 0
    index: size
    for _ in range(0, characters, 64):
        for index in range(8):
            eight: size = bits[index]
            store64(offsets + count, byte_places[eight] + base)
            count += counts_of_bits[eight]
            base += 8 * ONES
        bits += 8
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_many(bits: pointer[u64], length: size, places: Positions) -> size:
    """Write the place of each set bit among the first `length`, and return their number."""
    offsets = declare(u8[272])
    total: size = 0
    first: size
    index: size
    bits[length // 64] &= bits_below(length % 64)
    for first in range(0, length, 256):
        count: size = list_offsets(cast(Bytes, bits) + first // 8, min(length - first, 256), offsets)
        for index in range(0, count, 16):
            store_places(places + total + index, load(offsets + index), first)
        total += count
    return total


@cfunc
@inline
@nogil
@exceptval(check=False)
def store_places(places: Positions, offsets: Vector, first: size) -> cython.void:
    """Write 16 places, of which `first` gives all but the low byte."""
    low: Vector = zip_low8(offsets, repeat8(first >> 8))
    high: Vector = zip_high8(offsets, repeat8(first >> 8))
    top: Vector = repeat16(first >> 16)
    store(places, zip_low16(low, top))
    store(places + 4, zip_high16(low, top))
    store(places + 8, zip_low16(high, top))
    store(places + 12, zip_high16(high, top))
