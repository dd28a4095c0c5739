"""What a pipeline's splitters mean to the scanner: classes of characters, and a verdict on each pair.

Every splitter that wordsaw has decides from two neighbouring characters whether a word ends between them.
The two rules of GPT-2's pattern that look further are in `kernel/cut/byte_level.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from wordsaw.scanner._kernel import BYTES, PAIR_FLAGS
from wordsaw.scanner.splitters import (
    BertSplit,
    ByteLevel,
    Digits,
    Metaspace,
    Punctuation,
    Splitter,
    Whitespace,
    WhitespaceSplit,
)

# A character's class is a sum of these. Under GPT-2's pattern the first two are its letters and numbers.
WORDY, DIGIT, PUNCTUATION = 1, 2, 4
WIDE_SPACE, IDEOGRAPH, SPACE, GAP = BYTES["wide space"], BYTES["ideograph"], BYTES["space"], BYTES["gap"]
ROW_END, RESUMED, INSERTED = BYTES["row end"], BYTES["resumed"], BYTES["inserted"]
MARKERS = (BYTES["added"], ROW_END)
START, PREFIX = PAIR_FLAGS["start"], PAIR_FLAGS["prefix"]
LOOK_AROUND, MAY_PART = PAIR_FLAGS["look around"], PAIR_FLAGS["may part"]


class Kind(NamedTuple):
    """What a cut knows of a staged character."""

    byte: int  # its class, or a byte with a name, such as GAP
    is_wide: bool = False
    is_special: bool = False  # the apostrophe of GPT-2's pattern, or Metaspace's replacement

    def has(self, bit: int) -> bool:
        return self.byte < WIDE_SPACE and bool(self.byte & bit)


class WordCut:
    """A way to cut words. This one is BERT's, which has its own vector loop. The others go by pairs."""

    by_pairs = False
    prefix_at_origin = False  # only a word at offset 0 of the text gets the prefix
    spaces_are_prefixes = False  # white space is dropped, and one space before a word serves as its prefix
    classes: Sequence[tuple[int, Sequence[int]]] = ()  # a bit, and the ranges of characters that have it
    gaps: Sequence[int] = ()  # ranges that are part of no word
    space_byte = GAP  # of white space
    prefix_byte = 0  # of a space that is put before a word, if any is
    special = ""  # the one character that has a rule of its own
    spaces = " "  # the characters that it takes for a space
    ends_words_at_space = True

    @property
    def keeps_spaces(self) -> bool:
        return self.space_byte != GAP


class PairCut(WordCut):
    """A sequence of the splitters that only cut."""

    by_pairs = True

    def __init__(self, splitters: Sequence[Splitter]) -> None:
        from wordsaw.unicode.classes import character_class

        self.splitters = [Punctuation() if step == BertSplit() else step for step in splitters]
        if not any(isinstance(step, (BertSplit, Whitespace, WhitespaceSplit)) for step in splitters):
            self.space_byte, self.ends_words_at_space = WIDE_SPACE, False
        if Punctuation("Removed") in splitters:
            self.gaps = character_class("punctuation")
        names = {
            Whitespace: (WORDY, "word"),
            Digits: (DIGIT, "digit"),
            Punctuation: (PUNCTUATION, "punctuation"),
        }
        used = {names[type(step)] for step in self.splitters if type(step) in names}
        self.classes = [(bit, character_class(name)) for bit, name in used]

    def pair_flags(self, stands_for: Sequence[int]) -> bytes:
        """The scanner's table, given the wide byte that each byte `stands_for`."""
        special = min(ord(self.special), BYTES["first common"]) if self.special else None
        kinds = [Kind(kind, byte < WIDE_SPACE, byte == special) for byte, kind in enumerate(stands_for)]
        distinct = list(dict.fromkeys(kind for kind in kinds if kind.byte <= SPACE or kind.byte == GAP))
        numbers = bytes(distinct.index(kind) if kind in distinct else 0 for kind in kinds)
        rows = [
            numbers.translate(bytes(self.flags(before, kind) for before in distinct).ljust(256, b"\0"))
            for kind in distinct
        ]
        return b"".join([rows[number] for number in numbers])

    def flags(self, before: Kind, kind: Kind) -> int:
        """The verdict on a character of this `kind` after one of the kind `before`: a sum of `PAIR_FLAGS`."""
        if kind.byte == GAP:
            return 0
        if kind.byte in MARKERS or before.byte in (*MARKERS, GAP, RESUMED):
            return START
        if IDEOGRAPH in (before.byte, kind.byte):  # they make one run, in which each is a word
            return START * (before.byte != kind.byte)
        return START * any(_cuts(step, before, kind) for step in self.splitters)


def _cuts(step: Splitter, before: Kind, kind: Kind) -> bool:
    match step:
        case Whitespace():
            return before.has(WORDY) != kind.has(WORDY)
        case Digits():
            return _cuts_at(DIGIT, "Isolated" if step.individual_digits else "Contiguous", before, kind)
        case Punctuation():
            return _cuts_at(PUNCTUATION, step.behavior, before, kind)
    return False


def _cuts_at(bit: int, behavior: str, before: Kind, kind: Kind) -> bool:
    if behavior == "Contiguous":
        return before.has(bit) != kind.has(bit)
    return (before.has(bit) and behavior != "MergedWithNext") or (
        kind.has(bit) and behavior != "MergedWithPrevious"
    )


class MetaspaceCut(PairCut):
    """Metaspace after such a sequence. A word starts with its space, which the matcher reads as "▁"."""

    def __init__(self, splitters: Sequence[Splitter], metaspace: Metaspace, has_charsmap: bool) -> None:
        """The scheme "first" goes by a word's offset, which after a character map is 0 for the first."""
        super().__init__(splitters)
        self.scheme, self.special = metaspace.prepend_scheme, metaspace.replacement
        self.ends_words_at_space = True
        self.prefix_at_origin = self.scheme == "first" and not has_charsmap
        if self.space_byte == GAP and self.scheme == "always":
            self.space_byte, self.spaces_are_prefixes = SPACE, True
        elif self.keeps_spaces:
            self.spaces += self.special
        if self.scheme != "never":
            self.prefix_byte = SPACE if self.spaces_are_prefixes or not splitters else INSERTED

    def flags(self, before: Kind, kind: Kind) -> int:
        is_space = kind.byte in (SPACE, INSERTED) or kind.is_special
        is_letter = not is_space and kind.byte not in (*MARKERS, GAP)
        flags = START if is_space else super().flags(before, kind)
        if before.byte == INSERTED:
            return 0
        if self.spaces_are_prefixes and before.byte == SPACE:
            return 0 if is_letter else flags | LOOK_AROUND
        if not flags:
            return MAY_PART * (kind.is_wide and before.byte != SPACE and not before.is_special)
        anywhere = self.scheme == "always" or self.prefix_at_origin
        prefixed = before.byte != RESUMED if anywhere else before.byte == ROW_END
        return flags | PREFIX * (is_letter and prefixed and self.scheme != "never")


class ByteLevelCut(PairCut):
    """GPT-2's pattern: a word is of one class, and takes one space before it."""

    space_byte, special = WIDE_SPACE, "'"

    def __init__(self, step: ByteLevel) -> None:
        from wordsaw.unicode.classes import character_class

        self.classes = [(WORDY, character_class("letter")), (DIGIT, character_class("number"))]
        self.prefix_byte = SPACE * step.add_prefix_space

    def flags(self, before: Kind, kind: Kind) -> int:
        if kind.byte in (*MARKERS, GAP):
            return START * (kind.byte != GAP)
        if self.prefix_byte and before.byte in (*MARKERS, GAP) and kind.byte != SPACE:
            return PREFIX
        if kind.byte in (SPACE, WIDE_SPACE):
            return LOOK_AROUND if before.byte in (SPACE, WIDE_SPACE) else START
        if before.byte in (SPACE, kind.byte):
            return MAY_PART * (before.byte != SPACE and (kind.is_wide or before.is_wide))
        return START | LOOK_AROUND * kind.is_special
