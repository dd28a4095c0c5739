"""The table of one pass of normalisation: what each code point becomes, and what kind of character it is.

An *image* is what a character, or a few together, become. *Traits* are a class and two flags, to which
each kind of pass gives its own meaning.
"""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import likely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Points, size, u8, u16, u32, u64

FIRST_PLANE_END = declare(cython.const[u32], 0x10000)
PAGE_BITS = declare(cython.const[u32], 8)
LAST_PAGE = declare(cython.const[u32], 0x1100)  # an empty one, for all that lies beyond Unicode
TRAIT_BITS = declare(cython.const[u32], 10)
POINT_BITS = declare(cython.const[u32], 21)

# The rule for two or three characters together. A free slot has the key 0.
JointRule: Any = cython.struct(key=u64, place=u32)
# An entry is `place << TRAIT_BITS | traits`. After those of the first plane come blocks of 256: `pages` has
# the block of each further 256 code points, and block 0 is empty. At a place in `images` stand a length and
# that many points; place 0 means no image.
PointTable: Any = cython.struct(
    pages=pointer[u16], entries=Points, images=Points, joint=pointer[JointRule], joint_mask=u32
)
PointTableRef: Any = cython.typedef(pointer[PointTable])


@cfunc
@inline
@nogil
@exceptval(check=False)
def point_slot(table: PointTableRef, point: u32) -> Points:
    if likely(point < FIRST_PLANE_END):
        return table.entries + point
    block: size = table.pages[min(point >> PAGE_BITS, LAST_PAGE)]
    return table.entries + FIRST_PLANE_END + (block << PAGE_BITS) + cast(u8, point)


@cfunc
@inline
@nogil
@exceptval(check=False)
def point_entry(table: PointTableRef, point: u32) -> u32:
    return point_slot(table, point)[0]


@cfunc
@inline
@nogil
@exceptval(check=False)
def point_class(table: PointTableRef, point: u32) -> u8:
    return cast(u8, point_entry(table, point))


@cfunc
@inline
@nogil
@exceptval(check=False)
def image_place(table: PointTableRef, point: u32) -> u32:
    return point_entry(table, point) >> TRAIT_BITS


@cfunc
@inline
@nogil
@exceptval(check=False)
def joint_key(key: u64, point: u32) -> u64:
    """The key of some characters and one more. The key of one character is its code point."""
    return key << POINT_BITS | point


@cfunc
@inline
@nogil
@exceptval(check=False)
def joint_rule(table: PointTableRef, key: u64) -> pointer[JointRule]:
    """The slot that holds a key, or the free one that would."""
    slot: u32 = key * cast(u64, 0x9E3779B97F4A7C15) >> 32 & table.joint_mask
    while table.joint[slot].key and table.joint[slot].key != key:
        slot = slot + 1 & table.joint_mask
    return table.joint + slot
