"""Case conversion of code points, and of ASCII."""

import cython
from cython import cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import likely

if not cython.compiled:
    from wordsaw.columns.kernel.native import ONES, Bytes, Points, load64, size, store64, u8, u32, u64
    from wordsaw.unicode.kernel.case_tables import (
        CASED,
        CASED_LIMIT,
        FINAL_SIGMA,
        IGNORABLE,
        IRREGULAR,
        SIGMA,
        CaseTableRef,
        Expansion,
        sigma_role,
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def flip_bytes(source: Bytes, count: size, out: Bytes, first_letter: u8) -> cython.void:
    """Change the case of the 26 letters from `first_letter` on. The compiler vectorises this."""
    shift: u8 = 0x80 - first_letter  # SSE2 compares signed bytes only
    index: size
    for index in range(count):
        byte: u8 = source[index]
        out[index] = byte ^ (0x20 if cast(cython.schar, byte + shift) < -128 + 26 else 0)


@cfunc
@inline
@nogil
@exceptval(check=False)
def flip_eight(word: u64, first_letter: u8) -> u64:
    """The same for eight bytes of pure ASCII in a register."""
    letters: u64 = (word + ONES * (0x80 - first_letter)) ^ (word + ONES * (0x80 - 26 - first_letter))
    return word ^ (letters >> 2 & ONES * 0x20)


@cfunc
@inline
@nogil
@exceptval(check=False)
def flip_ascii(source: Bytes, count: size, out: Bytes, first_letter: u8) -> cython.void:
    """Convert pure ASCII in whole steps, the last of which overlaps, so that no loop mops up a rest."""
    index: size = 0
    step: size
    if count >= 32:
        while index < count - 32:
            flip_bytes(source + index, 32, out + index, first_letter)
            index += 32
        flip_bytes(source + count - 32, 32, out + count - 32, first_letter)
    elif count >= 8:
        for step in range(4):
            index = min(8 * step, count - 8)
            store64(out + index, flip_eight(load64(source + index), first_letter))
    else:
        flip_bytes(source, count, out, first_letter)


@cfunc
@inline
@nogil
@exceptval(check=False)
def flip_points(source: Points, count: size, out: Points, first_letter: u32) -> size:
    index: size
    for index in range(count):
        out[index] = source[index] ^ (0x20 if source[index] - first_letter < 26 else 0)
    return count


@cfunc
@nogil
@exceptval(check=False)
def ends_word(source: Points, count: size, sigma: size) -> cython.bint:
    """Unicode's Final_Sigma: a cased letter comes before it, and none after it."""
    index: size = sigma - 1
    while index >= 0 and sigma_role(source[index]) == IGNORABLE:
        index -= 1
    if index < 0 or sigma_role(source[index]) != CASED:
        return False
    index = sigma + 1
    while index < count and sigma_role(source[index]) == IGNORABLE:
        index += 1
    return index == count or sigma_role(source[index]) != CASED


@cfunc
@nogil
@exceptval(check=False)
def convert_with_care(table: CaseTableRef, source: Points, count: size, start: size, out: Points) -> size:
    """Convert the step from `start`, which holds an expansion. Return by how much it grew."""
    grown: size = 0
    part: size
    index: size
    for index in range(start, min(start + 16, count)):
        point: u32 = source[index]
        change: u32 = table.points[min(point, CASED_LIMIT)]
        if likely(change < IRREGULAR):
            out[index] = point ^ change
            continue
        expansion: pointer[Expansion] = table.expansions + (change ^ IRREGULAR)
        for part in range(3):
            out[index + part] = expansion.points[part]
        if point == SIGMA and ends_word(source, count, index):
            out[index] = FINAL_SIGMA
        out += expansion.count - 1
        grown += expansion.count - 1
    return grown


@cfunc
@inline
@nogil
@exceptval(check=False)
def convert_step(table: CaseTableRef, source: Points, count: size, out: Points) -> cython.bint:
    """Convert characters one for one. False if that was wrong for any."""
    changes: u32 = 0
    index: size
    for index in range(count):
        change: u32 = table.points[min(source[index], CASED_LIMIT)]
        out[index] = source[index] ^ change
        changes |= change
    return changes < IRREGULAR


@cfunc
@nogil
@exceptval(check=False)
def convert_points(table: CaseTableRef, source: Points, count: size, out: Points) -> size:
    grown: size = 0
    start: size
    index: size
    for start in range(0, count - 15, 16):
        bits: u64 = 0
        for index in range(8):
            bits |= load64(source + start + 2 * index)
        if cast(u32, bits | bits >> 32) < 0x80:
            flip_points(source + start, 16, out + grown + start, table.first_letter)
        elif not convert_step(table, source + start, 16, out + grown + start):
            grown += convert_with_care(table, source, count, start, out + grown)
    start = count & -16
    if not convert_step(table, source + start, count - start, out + grown + start):
        grown += convert_with_care(table, source, count, start, out + grown)
    return count + grown
