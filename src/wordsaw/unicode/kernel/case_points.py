"""Case conversion of code points."""

import cython
from cython import cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    either,
    greater32,
    likely,
    load,
    repeat8,
    repeat32,
    top_bits,
)

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, size, u8, u32
    from wordsaw.unicode.kernel.case_marks import flip_sixteen
    from wordsaw.unicode.kernel.case_tables import (
        CASED,
        CASED_LIMIT,
        FINAL_SIGMA,
        IGNORABLE,
        IRREGULAR,
        SIGMA,
        CaseTableRef,
        LongerCase,
        sigma_role,
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def flip_points(source: Points, out: Points, first_letter: u8) -> cython.bint:
    """Convert 16 code points if they are all ASCII, and say whether they were."""
    seen: Vector = repeat8(0)
    index: size
    for index in range(0, 16, 4):
        seen = either(seen, load(source + index))
    if top_bits(greater32(seen, repeat32(0x7F))):
        return False
    for index in range(0, 16, 4):
        flip_sixteen(cast(Bytes, source + index), cast(Bytes, out + index), first_letter)
    return True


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
        expansion: pointer[LongerCase] = table.expansions + (change ^ IRREGULAR)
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
    for start in range(0, count - 15, 16):
        if flip_points(source + start, out + grown + start, table.first_letter):
            continue
        if not convert_step(table, source + start, 16, out + grown + start):
            grown += convert_with_care(table, source, count, start, out + grown)
    start = count & -16
    if not convert_step(table, source + start, count - start, out + grown + start):
        grown += convert_with_care(table, source, count, start, out + grown)
    return count + grown
