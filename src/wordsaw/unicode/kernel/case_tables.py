"""What each character becomes, in the forms that the case kernels read."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.unicode import PyUnicode_FromOrdinal
from cython.cimports.libc.string import memset

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, load32, size, u8, u16, u32
    from wordsaw.columns.kernel.rewriting import string_of
    from wordsaw.columns.kernel.utf8 import write_utf8

CASED_LIMIT = declare(cython.const[u32], 0x1FFFF)  # a noncharacter; nothing from here up has case
SIGMA = declare(cython.const[u32], 0x3A3)
FINAL_SIGMA = declare(cython.const[u32], 0x3C2)
MAX_EXPANSIONS = declare(cython.const[size], 256)

# Both tables hold the XOR of a character with its result, so that zeroed memory, which costs nothing until it
# is touched, means "unchanged". In `points`, IRREGULAR marks the number of an expansion: a result that is
# longer or depends on context. In `utf8`, it marks those too, and results with another number of bytes.
IRREGULAR = declare(cython.const[u32], 0x80000000)
# `heads` is the short cut for UTF-8, by a character's first two bytes: the XOR for those, or LOOK_CLOSER.
LOOK_CLOSER = declare(cython.const[u16], 0xFFFF)
LongerCase: Any = cython.struct(points=u32[3], count=size)
CaseTable: Any = cython.struct(
    points=u32[0x20000],
    utf8=u32[0x20000],
    heads=u16[0x4000],
    expansions=LongerCase[256],
    count=size,
    first_letter=u8,
)
CaseTableRef: Any = cython.typedef(pointer[CaseTable])

# How a character bears on a capital sigma near it. Python does not expose the two properties, so each
# character is tried the first time that it is met.
UNTRIED = declare(cython.const[u8], 0)
CASED = declare(cython.const[u8], 1)
IGNORABLE = declare(cython.const[u8], 2)
CASELESS = declare(cython.const[u8], 3)
sigma_roles = declare(u8[0x110000])


def changes_of(convert: Any) -> dict[int, str]:
    """Each character that `convert`, a method of `str`, changes."""
    page = declare(u32[128])
    changes = {}
    first: u32
    index: u32
    for first in range(0, 0x20000, 128):
        for index in range(128):
            page[index] = first + index
        characters: Any = string_of(page, 128)
        if convert(characters) != characters:
            for character in characters:
                if convert(character) != character:
                    changes[ord(character)] = convert(character)
    return changes


@cfunc
def add_change(table: CaseTableRef, point: u32, result: str, contextual: cython.bint) -> object:
    if point >= CASED_LIMIT or not 1 <= len(result) <= 3 or table.count == MAX_EXPANSIONS:
        raise ValueError(f"the case tables cannot hold the mapping of U+{point:04X}")
    if len(result) == 1 and not contextual:
        table.points[point] = point ^ ord(result)
        table.utf8[point] = utf8_difference(point, ord(result))
        note_head(table, point)
        return None
    index: size
    for index in range(len(result)):
        table.expansions[table.count].points[index] = ord(result[index])
    table.expansions[table.count].count = len(result)
    table.points[point], table.utf8[point] = IRREGULAR | table.count, IRREGULAR
    table.count += 1
    note_head(table, point)
    return None


@cfunc
@inline
@nogil
@exceptval(check=False)
def head_of(table: CaseTableRef, pair: u16) -> pointer[u16]:
    """The entry for a lead of 0xC0 or more and the byte after it, as they lie in memory."""
    return table.heads + (cast(size, cast(u16, pair << 8 | pair >> 8)) - 0xC000)


@cfunc
@exceptval(check=False)
def note_head(table: CaseTableRef, point: u32) -> cython.void:
    utf8 = declare(u8[4])
    memset(utf8, 0, 4)
    if point >= 0x80:
        write_utf8(utf8, point)
        direct: cython.bint = point < 0x800 and table.utf8[point] != IRREGULAR
        head_of(table, load32(utf8))[0] = table.utf8[point] if direct else LOOK_CLOSER


@cfunc
@exceptval(check=False)
def refuse_invalid_heads(table: CaseTableRef) -> cython.void:
    """Send overlong forms and values past U+10FFFF the long way, where they are found out."""
    lead: size
    second: size
    table.utf8[0] = IRREGULAR  # what an invalid character decodes to
    for lead in range(0xC0, 0x100):
        for second in range(0x80, 0xC0):
            if lead < 0xC2 or (lead >= 0xF0 and not 0xF090 <= lead << 8 | second <= 0xF48F):
                head_of(table, lead | second << 8)[0] = LOOK_CLOSER


@cfunc
@exceptval(check=False)
def utf8_difference(point: u32, result: u32) -> u32:
    both = declare(u8[8])
    memset(both, 0, 8)
    before: Bytes = both
    after: Bytes = before + 4
    if write_utf8(before, point) - before != write_utf8(after, result) - after:
        return IRREGULAR
    return load32(before) ^ load32(after)


@cfunc
@cython.with_gil
@nogil
@exceptval(check=False)
def try_sigma_role(point: u32) -> u8:
    character: Any = PyUnicode_FromOrdinal(point)
    if (character + "Σ").lower().endswith("ς"):
        sigma_roles[point] = CASED
    else:
        sigma_roles[point] = IGNORABLE if ("a" + character + "Σ").lower().endswith("ς") else CASELESS
    return sigma_roles[point]


@cfunc
@inline
@nogil
@exceptval(check=False)
def sigma_role(point: u32) -> u8:
    if point > 0x10FFFF:
        return CASELESS
    return sigma_roles[point] or try_sigma_role(point)
