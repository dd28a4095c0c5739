"""Turns bits that stand for 64 characters into a list of places."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil
from cython.cimports.wordsaw.columns.cpu import Vector, add32, load, repeat32, store

if not cython.compiled:
    from wordsaw.columns.kernel.native import Positions, size, u32, u64
    from wordsaw.columns.kernel.utf8 import counts_of_bits, places_of_bits, widen_units


wide_places = declare(u32[2048])  # `places_of_bits` at the width of a position


@cfunc
@exceptval(check=False)
def widen_places() -> cython.void:
    index: size
    for index in range(0, 2048, 8):
        widen_units(wide_places + index, load(places_of_bits + index))


if cython.compiled:
    widen_places()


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
def list_places(bits: u64, first: u32, places: Positions) -> Positions:
    """Write the place of each set bit, without a branch, and return their end. Eight more are written."""
    base: Vector = repeat32(first)
    part: size
    for part in range(0, 64, 8):
        eight: size = bits >> part & 0xFF
        store(places, add32(load(wide_places + 8 * eight), base))
        store(places + 4, add32(load(wide_places + 8 * eight + 4), base))
        places += counts_of_bits[eight]
        base = add32(base, repeat32(8))
    return places
