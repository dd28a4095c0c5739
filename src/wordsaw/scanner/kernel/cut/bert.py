"""BERT's cut, which reads the classes off the bytes, 64 at a time.

A run is a word, a punctuation mark with a byte of its own, a stretch of solos, an added token or a row's
end, with the gap that follows it.
"""

import cython
from cython import cfunc, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import Vector, either, equal8, load, repeat8, top_bits

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size, u8, u64
    from wordsaw.scanner.kernel.characters import (
        FIRST_COMMON,
        GAP,
        IDEOGRAPH,
        SOLO,
        WIDE,
        are_between,
        is_between,
    )
    from wordsaw.scanner.kernel.layout import StageRef


@cfunc
@inline
@nogil
@exceptval(check=False)
def joins_letters(byte: u8) -> cython.bint:
    alphanumeric: cython.bint = is_between(byte | 0x20, ord("a"), ord("z")) or is_between(
        byte, ord("0"), ord("9")
    )
    return alphanumeric or byte == WIDE or is_between(byte, FIRST_COMMON, GAP - 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def letter_or_gap_bits(sixteen: Vector) -> u64:
    """The common letters and the gap are the bytes that have their top bit set."""
    letters: Vector = are_between(either(sixteen, repeat8(0x20)), ord("a"), ord("z"))
    others: Vector = either(are_between(sixteen, ord("0"), ord("9")), equal8(sixteen, repeat8(WIDE)))
    return top_bits(either(either(letters, others), sixteen))


@cfunc
@inline
@nogil
@exceptval(check=False)
def solo_or_gap_bits(sixteen: Vector) -> u64:
    return top_bits(either(are_between(sixteen, SOLO, IDEOGRAPH), equal8(sixteen, repeat8(GAP))))


@cfunc
@inline
@nogil
@exceptval(check=False)
def cut_like_bert(stage: StageRef, length: size) -> cython.void:
    staged: Bytes = stage.bytes
    begins: pointer[u64] = stage.begins
    letters: u64 = 0
    solos: u64 = 0
    block: size
    part: size
    for block in range(0, length, 64):
        letter_or_gap: u64 = 0
        solo_or_gap: u64 = 0
        for part in range(0, 64, 16):
            letter_or_gap |= letter_or_gap_bits(load(staged + block + part)) << part
            solo_or_gap |= solo_or_gap_bits(load(staged + block + part)) << part
        gaps: u64 = letter_or_gap & solo_or_gap
        after_letters: u64 = (letter_or_gap ^ gaps) << 1 | letters >> 63
        after_solos: u64 = (solo_or_gap ^ gaps) << 1 | solos >> 63
        letters, solos = letter_or_gap ^ gaps, solo_or_gap ^ gaps
        begins[0] = ~(gaps | letters & after_letters | solos & after_solos)
        begins += 1
