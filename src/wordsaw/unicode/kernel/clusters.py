"""Grapheme clusters (Unicode's annex 29), as far as they matter to SentencePiece's character map.

The map treats only clusters of under six bytes specially. A pair of flags is never part of one, so
regional indicators have no class.
"""

import cython
from cython import cfunc, declare, exceptval, inline, nogil

if not cython.compiled:
    from wordsaw.columns.kernel.native import Points, size, u8, u32
    from wordsaw.unicode.kernel.point_tables import PointTableRef, point_class

SHORT_CLUSTER = declare(cython.const[size], 5)  # in bytes of UTF-8

# A character's class is a sum of these.
CLUSTER_EXTENDS = declare(cython.const[u8], 1)  # it joins the character before; these three say more:
CLUSTER_INSIDE_PICTURE = declare(cython.const[u8], 2)  # it may stand between a picture and U+200D
CLUSTER_INSIDE_CONJUNCT = declare(cython.const[u8], 4)  # it may stand between two joined consonants
CLUSTER_LINKER = declare(cython.const[u8], 8)  # it joins two consonants
# Any other character has one of these, or 0.
CLUSTER_CONTROL = declare(cython.const[u8], 0x10)
CLUSTER_PREPEND = declare(cython.const[u8], 0x20)
CLUSTER_PICTURE = declare(cython.const[u8], 0x30)
CLUSTER_CONSONANT = declare(cython.const[u8], 0x40)
CLUSTER_LEAD = declare(cython.const[u8], 0x50)  # the rest are Hangul
CLUSTER_VOWEL = declare(cython.const[u8], 0x60)
CLUSTER_TAIL = declare(cython.const[u8], 0x70)
CLUSTER_OPEN_SYLLABLE = declare(cython.const[u8], 0x80)
CLUSTER_CLOSED_SYLLABLE = declare(cython.const[u8], 0x90)


@cfunc
@inline
@nogil
@exceptval(check=False)
def utf8_bytes(point: u32) -> size:
    return 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)


@cfunc
@inline
@nogil
@exceptval(check=False)
def joins_hangul(before: u8, kind: u8) -> cython.bint:
    if before == CLUSTER_LEAD:
        return kind in (CLUSTER_LEAD, CLUSTER_VOWEL, CLUSTER_OPEN_SYLLABLE, CLUSTER_CLOSED_SYLLABLE)
    if before in (CLUSTER_VOWEL, CLUSTER_OPEN_SYLLABLE):
        return kind in (CLUSTER_VOWEL, CLUSTER_TAIL)
    return before in (CLUSTER_TAIL, CLUSTER_CLOSED_SYLLABLE) and kind == CLUSTER_TAIL


@cfunc
@inline
@nogil
@exceptval(check=False)
def follows_picture(table: PointTableRef, points: Points, index: size) -> cython.bint:
    """Whether a picture, its marks and U+200D end before `index`, which is at least 1."""
    if points[index - 1] != 0x200D:
        return False
    index -= 2
    while index >= 0 and point_class(table, points[index]) & CLUSTER_INSIDE_PICTURE:
        index -= 1
    return index >= 0 and point_class(table, points[index]) == CLUSTER_PICTURE


@cfunc
@inline
@nogil
@exceptval(check=False)
def follows_consonant(table: PointTableRef, points: Points, index: size) -> cython.bint:
    """Whether a consonant and marks, with a linker among them, end before `index`."""
    marks: u8 = 0
    index -= 1
    while index >= 0 and point_class(table, points[index]) & CLUSTER_INSIDE_CONJUNCT:
        marks |= point_class(table, points[index])
        index -= 1
    return index >= 0 and marks & CLUSTER_LINKER and point_class(table, points[index]) == CLUSTER_CONSONANT


@cfunc
@inline
@nogil
@exceptval(check=False)
def continues_cluster(table: PointTableRef, points: Points, index: size) -> cython.bint:
    """Whether the character at `index` is in one cluster with the one before it."""
    before: u8 = point_class(table, points[index - 1])
    kind: u8 = point_class(table, points[index])
    if before == CLUSTER_CONTROL or kind == CLUSTER_CONTROL:
        return points[index - 1] == 0x0D and points[index] == 0x0A
    if kind & CLUSTER_EXTENDS or before == CLUSTER_PREPEND:
        return True
    if kind == CLUSTER_PICTURE:
        return follows_picture(table, points, index)
    if kind == CLUSTER_CONSONANT:
        return follows_consonant(table, points, index)
    return joins_hangul(before, kind)
