"""Turns `CharacterRules` into the table that gives each code point its rule."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Text, text_of
    from wordsaw.columns.kernel.native import Points, size, u8, u32
    from wordsaw.columns.kernel.utf8 import read_points
    from wordsaw.scanner.kernel.layout import (
        BARRIER,
        BITS_21,
        CAREFUL,
        CODES,
        DROPPED,
        EXPANDS,
        IDEOGRAPH,
        MARK,
        PUNCTUATION,
        REMOVED,
        SHORT_EXPANSION,
        SPACE,
        STRIPPED,
        WIDE,
        Expansion,
    )
    from wordsaw.scanner.kernel.memory import allocate
    from wordsaw.scanner.kernel.trie import TrieTables

HANGUL_FIRST = declare(cython.const[u32], 0xAC00)
HANGUL_COUNT = declare(cython.const[u32], 11172)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_ascii_punctuation(byte: u8) -> u8:
    return (
        (cast(u8, byte - 0x21) < 0x5E)
        & (cast(u8, (byte | 0x20) - 0x61) >= 26)
        & (cast(u8, byte - 0x30) >= 10)
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def payload_of(rule: u32) -> u32:
    return rule >> 8 & BITS_21


@cython.final
@cclass
class RuleTable:
    """The rules for one engine. Triggers and padding are added once the added tokens are known."""

    owners: list[Any]
    rules: Points
    expansions: pointer[Expansion]
    expanded: size
    ideographs: Any

    def __init__(self, characters: Any, pieces: TrieTables) -> None:
        self.owners, self.ideographs = [], characters.ideographs
        self.rules = cast(Points, allocate(self.owners, 4 * CODES))
        entries: size = len(characters.mappings) + 3 * HANGUL_COUNT + 4
        self.expansions = cast(pointer[Expansion], allocate(self.owners, entries * cython.sizeof(Expansion)))
        self.set_all(characters.punctuation, PUNCTUATION)
        self.set_all(characters.ideographs, IDEOGRAPH)
        self.set_spaces(characters.space, characters.plain_space)
        self.give_bytes(pieces)
        self.set_all(characters.stripped, DROPPED | STRIPPED)
        self.set_classes(characters.classes)
        self.set_mappings(characters.mappings)
        if characters.split_hangul:
            self.split_hangul()
        self.set_all(characters.removed, DROPPED | REMOVED)

    @cfunc
    def set_all(self, ranges: Any, rule: u32, keep: u32 = 0) -> cython.void:
        index: size
        point: u32
        for index in range(0, len(ranges), 2):
            first: u32 = ranges[index]
            end: u32 = ranges[index + 1] + 1
            for point in range(first, min(end, BARRIER)):
                self.rules[point] = self.rules[point] & keep | rule if keep else rule

    @cfunc
    def set_spaces(self, ranges: Any, plain: cython.bint) -> cython.void:
        point: u32
        for first, last in zip(ranges[::2], ranges[1::2], strict=True):
            for point in range(first, last + 1):
                self.rules[point] = (point ^ 0x20) << 8 | SPACE if plain else SPACE

    @cfunc
    @exceptval(check=False)
    def give_bytes(self, pieces: TrieTables) -> cython.void:
        """ASCII is its own byte where cutting will class it rightly. The commonest letters get the rest."""
        point: u32
        for point in range(0x21, 0x7F):
            if self.rules[point] == (PUNCTUATION if is_ascii_punctuation(point) else WIDE):
                self.rules[point] = point
        byte: u32 = 0x80
        index: size
        for index in range(pieces.letters):
            point = pieces.alphabet[index]
            if byte < SPACE and point >= 0x80 and self.rules[point] == WIDE:
                self.rules[point] = byte
                byte += 1

    @cfunc
    def set_classes(self, classes: Any) -> cython.void:
        index: size
        for index in range(0, len(classes), 2):
            point: u32 = classes[index]
            kind: u32 = DROPPED | STRIPPED if self.rules[point] & DROPPED else CAREFUL | MARK
            self.rules[point] = kind | cast(u32, classes[index + 1]) << 8

    @cfunc
    def set_mappings(self, mappings: Any) -> cython.void:
        """What a character becomes is classed as it was before any mapping, so the rules are set last."""
        scratch: list[Any] = []
        text: Text = text_of(mappings)
        points: Points = cast(Points, allocate(scratch, 4 * text.length + 4))
        length: size = read_points(address(text), points, text.length)
        changes: Points = cast(Points, allocate(scratch, 4 * length + 8))
        count: size = 0
        start: size = 0
        while start < length:
            end: size = start + 1
            while points[end]:
                end += 1
            changes[count] = points[start]
            changes[count + 1] = self.rule_for(points[start], points + start + 1, end - start - 1)
            count += 2
            start = end + 1
        for start in range(0, count, 2):
            self.rules[changes[start]] = changes[start + 1]

    @cfunc
    @exceptval(check=False)
    def rule_for(self, source: u32, result: Points, length: size) -> u32:
        if length == 1:
            byte: u8 = IDEOGRAPH if self.rules[source] == IDEOGRAPH else cast(u8, self.rules[result[0]])
            return (source ^ result[0]) << 8 | byte
        kind: u32 = SHORT_EXPANSION if length <= 4 else EXPANDS
        first: u32 = self.expanded
        index: size
        for index in range(length):
            entry: pointer[Expansion] = self.expansions + first + index
            entry.code, entry.byte, entry.left = (
                result[index],
                cast(u8, self.rules[result[index]]),
                length - index,
            )
            kind = EXPANDS if entry.byte == MARK else kind
        self.expanded += length
        return CAREFUL | first << 8 | kind

    @cfunc
    @exceptval(check=False)
    def split_hangul(self) -> cython.void:
        jamo = declare(u32[3])
        index: u32
        for index in range(HANGUL_COUNT):
            jamo[0], jamo[1], jamo[2] = 0x1100 + index // 588, 0x1161 + index % 588 // 28, 0x11A7 + index % 28
            self.rules[HANGUL_FIRST + index] = self.rule_for(
                HANGUL_FIRST + index, jamo, 3 if index % 28 else 2
            )
