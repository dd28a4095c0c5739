"""What makes a byte wrong in UTF-8, for 16 bytes at a time. The answer for each is its result's top bit."""

import cython
from cython import cfunc, exceptval, inline, nogil
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    both,
    differing,
    either,
    equal8,
    excess8,
    greater8,
    load,
    min8,
    repeat8,
)

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, u8


@cfunc
@inline
@nogil
@exceptval(check=False)
def masked(sixteen: Vector, mask: u8) -> Vector:
    return both(sixteen, repeat8(mask))


@cfunc
@inline
@nogil
@exceptval(check=False)
def continuations(sixteen: Vector) -> Vector:
    return greater8(repeat8(0xC0), sixteen)


@cfunc
@inline
@nogil
@exceptval(check=False)
def leads_from(sixteen: Vector, lead: u8) -> Vector:
    """The bytes that are at least `lead`, which is above 0x80."""
    return excess8(sixteen, repeat8(lead - 0x80))


@cfunc
@inline
@nogil
@exceptval(check=False)
def misplaced(at: Bytes) -> Vector:
    """The bytes that cannot follow the three before them. `never_valid` has the remaining rules."""
    here: Vector = load(at)
    last: Vector = load(at - 1)
    of_long: Vector = either(leads_from(load(at - 2), 0xE0), leads_from(load(at - 3), 0xF0))
    must_continue: Vector = either(leads_from(last, 0xC0), of_long)
    # E0 80..9F is overlong, and ED A0..BF is a surrogate.
    forbidden: Vector = either(repeat8(0xE0), min8(masked(here, 0x20), repeat8(0x0D)))
    return either(differing(must_continue, continuations(here)), equal8(last, forbidden))


@cfunc
@inline
@nogil
@exceptval(check=False)
def overlong_leads(sixteen: Vector) -> Vector:
    return equal8(masked(sixteen, 0xFE), repeat8(0xC0))


@cfunc
@inline
@nogil
@exceptval(check=False)
def never_valid(at: Bytes) -> Vector:
    """The bytes that show an overlong form of two or four bytes, or a value beyond U+10FFFF."""
    here: Vector = load(at)
    forbidden: Vector = either(
        repeat8(0xF0), masked(greater8(here, repeat8(0x8F)), 4)
    )  # F0 80..8F, or F4 90..BF
    return either(either(overlong_leads(here), leads_from(here, 0xF5)), equal8(load(at - 1), forbidden))
