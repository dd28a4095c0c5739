"""How the scanner writes down a character, and the rule that says what a code point becomes."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil
from cython.cimports.wordsaw.columns.cpu import Vector, add8, greater8, repeat8

if not cython.compiled:
    from wordsaw.columns.kernel.native import size, u8, u32


# A staged character has a code, which is its normalised code point, and a byte, which is all that cutting
# and the cache of short words read. Printable ASCII is its own byte, and common other characters have
# 0x80 to 0xFE. The rest share the wide bytes, which give only their class.
WIDE = declare(cython.const[u8], 0)  # plus the class, which is 0 for a letter of BERT's
WIDE_SPACE = declare(cython.const[u8], 8)  # white space that is part of a word; the last of the wide bytes
SOLO = declare(cython.const[u8], 0x0E)  # a word by itself, for which one table gives the id
IDEOGRAPH = declare(cython.const[u8], 0x0F)  # a solo that the reference puts between spaces; it follows SOLO
ADDED = declare(cython.const[u8], 0x10)
ROW_END = declare(cython.const[u8], 0x11)  # from SOLO to here, a byte starts a run that is no word
RESUMED = declare(cython.const[u8], 0x12)  # stands before a stage that goes on with a row
INSERTED = declare(
    cython.const[u8], 0x18
)  # a space put before a word, where one of the text would not start that word
SPACE = declare(cython.const[u8], 0x20)  # a space that is part of a word
FIRST_COMMON = declare(cython.const[u8], 0x80)
GAP = declare(
    cython.const[u8], 0xFF
)  # is part of no word. It also pads keys, so the gap after a word does not count.
# These stand in rules only:
REMOVED = declare(cython.const[u8], 0x13)
STRIPPED = declare(cython.const[u8], 0x14)  # the payload is the combining class
MARK = declare(cython.const[u8], 0x15)  # a letter that canonical order can move; the payload is its class
EXPANDS = declare(cython.const[u8], 0x16)  # the payload is an index into the expansions
SHORT_EXPANSION = declare(cython.const[u8], 0x17)  # the same, for at most four entries and no mark

BYTES: dict[str, int] = {
    "wide space": WIDE_SPACE,
    "ideograph": IDEOGRAPH,
    "added": ADDED,
    "row end": ROW_END,
    "resumed": RESUMED,
    "inserted": INSERTED,
    "space": SPACE,
    "first common": FIRST_COMMON,
    "gap": GAP,
}

BARRIER = declare(cython.const[u32], 0x110000)  # the code of what is not a character
CODE_MASK = declare(cython.const[u32], 0x1FFFFF)
CODES = declare(
    cython.const[size], 0x200000
)  # entries in a table by code, so that any code under the mask is safe

# A rule is flags, a payload and a byte. The usual payload is the code XOR the point, so that the zeros of
# an untouched table mean "a wide character that stays as it is".
CAREFUL = declare(cython.const[u32], 0x80000000)  # the fast loops must stop here
TRIGGER = declare(cython.const[u32], 0x40000000)  # a raw added token or an unsplit word may start here
DROPPED = declare(cython.const[u32], 0x20000000)  # the lowest flag
PAYLOAD_SHIFT = declare(cython.const[u32], 8)

Expansion: Any = cython.struct(code=u32, byte=u8, left=u8)  # `left` counts this entry and those after it


@cfunc
@inline
@nogil
@exceptval(check=False)
def as_rule(payload: u32, byte: u8) -> u32:
    return payload << PAYLOAD_SHIFT | byte


@cfunc
@inline
@nogil
@exceptval(check=False)
def payload_of(rule: u32) -> u32:
    return rule >> PAYLOAD_SHIFT & CODE_MASK


@cfunc
@inline
@nogil
@exceptval(check=False)
def byte_of(rule: u32) -> u8:
    return cast(u8, rule)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_between(byte: u8, first: u8, last: u8) -> cython.bint:
    return cast(u8, byte - first) <= last - first


@cfunc
@inline
@nogil
@exceptval(check=False)
def are_between(sixteen: Vector, first: u8, last: u8) -> Vector:
    """The range is moved to the top of the signed bytes, so that one comparison finds it."""
    return greater8(add8(sixteen, repeat8(0x7F - last)), repeat8(0x7E - (last - first)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_solo(byte: u8) -> cython.bint:
    return is_between(byte, SOLO, IDEOGRAPH)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_expansion(rule: u32) -> cython.bint:
    return is_between(byte_of(rule), EXPANDS, SHORT_EXPANSION)
