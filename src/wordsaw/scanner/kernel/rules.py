"""The table that gives each code point its rule."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, pointer, sizeof

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Text, text_of
    from wordsaw.columns.kernel.native import Points, size, u8, u32
    from wordsaw.columns.kernel.utf8 import read_points
    from wordsaw.scanner.kernel.characters import (
        BARRIER,
        CAREFUL,
        CODE_MASK,
        CODES,
        DROPPED,
        EXPANDS,
        FIRST_COMMON,
        GAP,
        IDEOGRAPH,
        MARK,
        REMOVED,
        SHORT_EXPANSION,
        SOLO,
        SPACE,
        STRIPPED,
        WIDE,
        WIDE_SPACE,
        Expansion,
        as_rule,
        byte_of,
    )
    from wordsaw.scanner.kernel.cut.bert import joins_letters
    from wordsaw.scanner.kernel.memory import allocate
    from wordsaw.unicode.kernel.form_segments import (
        JAMO_LEADS,
        JAMO_TAIL_COUNT,
        JAMO_TAILS,
        JAMO_VOWEL_COUNT,
        JAMO_VOWELS,
        SYLLABLE_COUNT,
        SYLLABLES,
    )


@cython.final
@cclass
class RuleTable:
    """What `CharacterRules` make of each character, and its byte under a `WordCut`.

    The first of the `common` characters get bytes of their own. Triggers and padding are added once the
    added tokens are known.
    """

    owners: list[Any]
    rules: Points
    expansions: pointer[Expansion]
    expanded: size
    ideographs: Any
    kinds = declare(bytearray, visibility="readonly")  # for each byte, the wide byte that it stands in for

    def __init__(self, characters: Any, cut: Any, common: str, careful: Any = ()) -> None:
        self.owners, self.ideographs, self.kinds = [], characters.ideographs, bytearray(range(256))
        self.rules = cast(Points, allocate(self.owners, sizeof(u32) * CODES))
        entries: size = len(characters.mappings) + 3 * SYLLABLE_COUNT + 4
        if entries > CODE_MASK:
            raise ValueError("the normalizer is too large: it may have 2 million characters in all")
        self.expansions = cast(pointer[Expansion], allocate(self.owners, entries * sizeof(Expansion)))
        self.set_bytes(characters, cut)
        self.give_own_bytes(common, cut.by_pairs)
        self.set_all(characters.stripped, DROPPED | STRIPPED)
        self.set_classes(characters.classes)
        self.set_mappings(characters.mappings)
        if characters.split_hangul:
            self.split_hangul()
        self.set_all(characters.removed, DROPPED | REMOVED)
        self.set_careful(careful)

    @cfunc
    def set_all(self, ranges: Any, rule: u32, adding: cython.bint = False) -> cython.void:
        index: size
        point: u32
        for index in range(0, len(ranges), 2):
            first: u32 = ranges[index]
            end: u32 = ranges[index + 1] + 1
            for point in range(first, min(end, BARRIER)):
                self.rules[point] = self.rules[point] | rule if adding else rule

    @cfunc
    def set_bytes(self, characters: Any, cut: Any) -> cython.void:
        if not cut.by_pairs:
            self.set_all(characters.punctuation, SOLO)
        for bit, ranges in cut.classes:
            self.set_all(ranges, bit, True)
        self.set_all(cut.gaps, GAP)
        self.set_all(characters.ideographs, IDEOGRAPH)
        byte: u8 = cut.space_byte
        point: u32
        for first, last in zip(characters.space[::2], characters.space[1::2], strict=True):
            for point in range(first, last + 1):
                self.rules[point] = as_rule(point ^ SPACE if characters.plain_space else 0, byte)
        self.rules[SPACE] = GAP if byte == GAP else SPACE

    @cfunc
    def give_own_bytes(self, common: str, by_pairs: cython.bint) -> cython.void:
        """BERT's cut knows the class of each byte, so there a character must be of that class."""
        point: u32
        for point in range(SPACE + 1, ord("~") + 1):
            if (
                self.rules[point] < WIDE_SPACE
                if by_pairs
                else self.rules[point] == (WIDE if joins_letters(point) else SOLO)
            ):
                self.give_byte(point, point)
        for point in b"\t\n\r":
            if self.rules[point] <= WIDE_SPACE:
                self.give_byte(point, point)
        byte: u8 = FIRST_COMMON
        for character in common:
            point = ord(character)
            if byte < GAP and point >= FIRST_COMMON and self.rules[point] < WIDE_SPACE:
                self.give_byte(point, byte)
                byte += 1

    @cfunc
    def give_byte(self, point: u32, byte: u8) -> cython.void:
        self.kinds[byte], self.rules[point] = self.rules[point], byte

    @cfunc
    def set_classes(self, classes: Any) -> cython.void:
        index: size
        for index in range(0, len(classes), 2):
            point: u32 = classes[index]
            flags: u32 = self.rules[point] & DROPPED or CAREFUL
            byte: u8 = STRIPPED if flags == DROPPED else MARK
            self.rules[point] = flags | as_rule(classes[index + 1], byte)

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
            byte: u8 = IDEOGRAPH if self.rules[source] == IDEOGRAPH else byte_of(self.rules[result[0]])
            return as_rule(source ^ result[0], byte)
        kind: u8 = SHORT_EXPANSION if length <= 4 else EXPANDS
        first: u32 = self.expanded
        index: size
        for index in range(length):
            entry: pointer[Expansion] = self.expansions + first + index
            entry.code, entry.byte, entry.left = (
                result[index],
                byte_of(self.rules[result[index]]),
                length - index,
            )
            kind = EXPANDS if entry.byte == MARK else kind
        self.expanded += length
        return CAREFUL | as_rule(first, kind)

    @cfunc
    @exceptval(check=False)
    def split_hangul(self) -> cython.void:
        jamo = declare(u32[3])
        index: u32
        for index in range(SYLLABLE_COUNT):
            jamo[0] = JAMO_LEADS + index // (JAMO_VOWEL_COUNT * JAMO_TAIL_COUNT)
            jamo[1] = JAMO_VOWELS + index // JAMO_TAIL_COUNT % JAMO_VOWEL_COUNT
            jamo[2] = JAMO_TAILS + index % JAMO_TAIL_COUNT
            self.rules[SYLLABLES + index] = self.rule_for(
                SYLLABLES + index, jamo, 2 + (jamo[2] != JAMO_TAILS)
            )

    @cfunc
    def set_careful(self, ranges: Any) -> cython.void:
        point: u32
        for first, last in zip(ranges[::2], ranges[1::2], strict=True):
            for point in range(first, last + 1):
                rule: u32 = self.rules[point] | CAREFUL
                self.rules[point] = rule - (SHORT_EXPANSION - EXPANDS) * (byte_of(rule) == SHORT_EXPANSION)
