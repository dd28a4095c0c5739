"""What one normalisation form does to each character."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.native import Points, size, u32, u64

# A character's entry is `start of its decomposition << 16 | length << 10 | flags | combining class`.
CLASS = declare(cython.const[u32], 0xFF)
CHANGES = declare(cython.const[u32], 0x100)  # it never stands in text of this form
JOINS = declare(cython.const[u32], 0x200)  # it can compose with a character before it
LAST_ENTRY = declare(cython.const[u32], 0x2FFFF)  # normalisation leaves all from here up alone

SYLLABLES = declare(cython.const[u32], 0xAC00)
SYLLABLE_COUNT = declare(cython.const[u32], 11172)
LEADS = declare(cython.const[u32], 0x1100)
VOWELS = declare(cython.const[u32], 0x1161)
TAILS = declare(cython.const[u32], 0x11A7)  # number 0 stands for no tail

# `pairs` is an open hash table of `first << 42 | second << 21 | composed`.
Form: Any = cython.struct(entries=u32[0x30000], parts=u32[0x10000], pairs=u64[4096], composes=cython.bint)
FormRef: Any = cython.typedef(pointer[Form])


@cfunc
@inline
@nogil
@exceptval(check=False)
def entry_of(form: FormRef, point: u32) -> u32:
    return form.entries[min(point, LAST_ENTRY)]


@cfunc
@inline
@nogil
@exceptval(check=False)
def pair_slot(form: FormRef, first: u32, second: u32) -> pointer[u64]:
    """The slot that holds a pair, or the empty one that would."""
    key: u64 = cast(u64, first) << 21 | second
    slot: u32 = (first * 40503 + second * 613) >> 3 & 4095
    while form.pairs[slot] and form.pairs[slot] >> 21 != key:
        slot = slot + 1 & 4095
    return form.pairs + slot


@cfunc
@inline
@nogil
@exceptval(check=False)
def composed(form: FormRef, first: u32, second: u32) -> u32:
    """The character that two make, or 0."""
    if first - LEADS < 19 and second - VOWELS < 21:
        return SYLLABLES + ((first - LEADS) * 21 + second - VOWELS) * 28
    if first - SYLLABLES < SYLLABLE_COUNT and (first - SYLLABLES) % 28 == 0 and second - TAILS - 1 < 27:
        return first + second - TAILS
    return pair_slot(form, first, second)[0] & 0x1FFFFF


@cfunc
def flag_range(form: FormRef, first: u32, last: u32, flag: u32) -> object:
    point: u32
    for point in range(first, min(last + 1, LAST_ENTRY)):
        form.entries[point] |= flag
    return None


@cfunc
def add_decompositions(form: FormRef, mappings: Any) -> object:
    """`mappings` holds a character, its full decomposition, a NUL; and so on."""
    used: u32 = 0
    parts: Points = form.parts
    flag: u32 = 0 if form.composes else CHANGES
    for mapping in filter(None, mappings.split("\0")):
        length: u32 = len(mapping) - 1
        if length >= 64 or used + length + 3 * SYLLABLE_COUNT > 0x10000:
            raise ValueError("the decompositions do not fit their table")
        form.entries[min(ord(mapping[0]), LAST_ENTRY)] |= used << 16 | length << 10 | flag
        for part in mapping[1:]:
            parts[used] = ord(part)
            used += 1
    number: u32
    for number in range(SYLLABLE_COUNT):
        parts[used], parts[used + 1] = LEADS + number // 588, VOWELS + number % 588 // 28
        parts[used + 2] = TAILS + number % 28
        form.entries[SYLLABLES + number] = used << 16 | (3 if number % 28 else 2) << 10 | flag
        used += 3
    return None


@cfunc
def add_compositions(form: FormRef, triples: Any) -> object:
    if len(triples) > 3 * 2048:
        raise ValueError("the compositions do not fit their table")
    index: size
    for index in range(0, len(triples), 3):
        first: u64 = ord(triples[index])
        second: u64 = ord(triples[index + 1])
        pair_slot(form, first, second)[0] = first << 42 | second << 21 | cast(u64, ord(triples[index + 2]))
        flag_range(form, second, second, JOINS)
    flag_range(form, VOWELS, VOWELS + 20, JOINS)
    return flag_range(form, TAILS + 1, TAILS + 27, JOINS)


@cfunc
def fill_form(form: FormRef, name: str, tables: Any) -> object:
    form.composes = name.endswith("C")
    add_decompositions(form, tables[name[: len(name) - 1] + "D"])
    classes = tables["classes"]
    for point, number in zip(classes[::2], classes[1::2], strict=True):
        flag_range(form, point, point, number)
    if form.composes:
        add_compositions(form, tables["compositions"])
        bounds = tables[f"not {name}"]
        for first, last in zip(bounds[::2], bounds[1::2], strict=True):
            flag_range(form, first, last, CHANGES)
    return None
