"""The passes that the kernel runs for a normaliser's steps, and where neighbours interact in each."""

from collections.abc import Iterator, Sequence
from collections.abc import Set as AbstractSet

from wordsaw.unicode._normalizers import PASS_KINDS, TRAITS, CompiledTable, short_rules
from wordsaw.unicode.classes import character_class, characters_in, read_mappings
from wordsaw.unicode.forms import SYLLABLES, form_tables
from wordsaw.unicode.rules import bert_characters
from wordsaw.unicode.steps import (
    BLANK_RUNS,
    BertNormalizer,
    Lowercase,
    NormalForm,
    Precompiled,
    Replace,
    Step,
    StripAccents,
)

NOTHING: AbstractSet[str] = frozenset()
LEADING_JAMO = characters_in([0x1100, 0x1112])


class PassRules:
    """What the kernel needs to run a pass, and sets of characters in the text that the pass is given."""

    kind: int
    table: CompiledTable
    pattern = content = ""
    changing = ""  #: what may change even when it stands alone
    careful = NOTHING  #: text without these is changed only character by character
    to_previous = NOTHING  #: what may interact with the character before it
    to_next = NOTHING  #: and with the one after it

    def openers(self, wanted: AbstractSet[str]) -> AbstractSet[str]:
        """What may, together with what follows it, vanish or become a text that starts with one of these."""
        return NOTHING


class MapRules(PassRules):
    kind = PASS_KINDS["map"]

    def __init__(self, images: dict[str, str]) -> None:
        self.table, self.changing = CompiledTable(images), "".join(images)


class FormRules(PassRules):
    """`doomed` are marks that are dropped before any pass looks at their order."""

    kind = PASS_KINDS["form"]

    def __init__(self, name: str, doomed: AbstractSet[str] = NOTHING) -> None:
        self.form = form = form_tables(name, characters_in(character_class("too new for forms")))
        self.table, self.changing = form.compiled, form.changing
        self.careful = self.to_previous = self._starting_with(form.marks | form.joining)
        if doomed and not form.joining:
            kept = form.marks - doomed
            self.careful = kept | {
                char for char, parts in form.decompositions.items() if not kept.isdisjoint(parts)
            }

    def _starting_with(self, firsts: set[str]) -> set[str]:
        return firsts | {char for char, parts in self.form.decompositions.items() if parts[0] in firsts}

    def openers(self, wanted: AbstractSet[str]) -> AbstractSet[str]:
        if not self.form.joining:
            return NOTHING
        bases = {self.form.decompositions.get(char, char)[0] for char in wanted}
        return self._starting_with(
            bases if bases.isdisjoint(SYLLABLES) else {*bases, *LEADING_JAMO, *SYLLABLES}
        )


class StringRules(PassRules):
    kind = PASS_KINDS["string"]

    def __init__(self, pattern: str, content: str) -> None:
        self.table, self.pattern, self.content = CompiledTable({}), pattern, content
        rarest = max(pattern, key=lambda char: (not char.isascii(), char not in " '", not char.isalpha()))
        self.careful, self.to_previous = {rarest}, set(pattern[1:])

    def openers(self, wanted: AbstractSet[str]) -> AbstractSet[str]:
        return {self.pattern[0]} if not self.content or self.content[0] in wanted else NOTHING


class BlankRules(PassRules):
    kind = PASS_KINDS["blanks"]

    def __init__(self, expression: str, content: str) -> None:
        any_space, shortest, alone = BLANK_RUNS[expression]
        blanks = characters_in(character_class("space")) if any_space else " "
        self.table = CompiledTable({}, [(char, 1 if char in alone else shortest) for char in blanks])
        self.content, self.changing = content, blanks
        self.careful = self.to_previous = set(blanks)


class ClusterRules(PassRules):
    """SentencePiece's character map. Only a *head*, with which a rule starts, makes a cluster special."""

    kind = PASS_KINDS["clusters"]

    def __init__(self, charsmap: bytes) -> None:
        # A cluster of five bytes has at most three characters.
        rules = {source: image for source, image in short_rules(charsmap).items() if len(source) <= 3}
        self.joint = {source: image for source, image in rules.items() if len(source) > 1}
        classes = _cluster_classes()
        self.table = CompiledTable(rules, [(members, TRAITS[name]) for name, members in classes.items()])
        self.changing = "".join(source for source in rules if len(source) == 1)
        heads = {source[0] for source in rules}
        prepended = heads.intersection(classes["prepend"])
        self.careful = self._careful_with_marks(classes) | prepended | heads & {"\r"}
        self.to_next = {*classes["prepend"], "\r", "\u200d"}
        # These can join a character that is no mark. A cut matters if a head's cluster gets short.
        joining = "".join(classes[name] for name in ("consonant", *_HANGUL_CLASSES))
        self.to_previous = {*classes["extending"], *(joining if prepended else heads.intersection(joining))}

    def _careful_with_marks(self, classes: dict[str, str]) -> set[str]:
        """One of each head and mark that make a short cluster: the mark if it has two bytes, or the head."""
        marks = set(classes["extending"])
        narrow = {char for char in self.changing if char < "\u0800"}.difference(classes["control"])
        if any(map(str.isascii, narrow)):
            return marks  # a map that folds case would otherwise make every capital careful
        return (
            narrow
            | {mark for mark in marks if mark < "\u0800"}
            | marks & {source[-1] for source in self.joint}
        )

    def openers(self, wanted: AbstractSet[str]) -> AbstractSet[str]:
        return {source[0] for source, image in self.joint.items() if not image or image[0] in wanted}


_HANGUL_CLASSES = ("lead", "vowel", "tail", "open syllable", "closed syllable")


def _cluster_classes() -> dict[str, str]:
    probed = (
        *("extending", "inside picture", "inside conjunct", "linker"),
        *("control", "prepend", "picture", "consonant", "lead", "vowel", "tail"),
    )
    classes = {name: characters_in(character_class(name)) for name in probed}
    closed = "".join(SYLLABLES[tail::28] for tail in range(1, 28))
    return classes | {"open syllable": SYLLABLES[::28], "closed syllable": closed}


def passes_of(steps: Sequence[Step]) -> Iterator[PassRules]:
    for index, step in enumerate(steps):
        match step:
            case BertNormalizer():
                yield from _bert_passes(step)
            case NormalForm():
                following = next((later for later in steps[index + 1 :] if later != Lowercase()), None)
                stripped = characters_in(character_class("mark")) if following == StripAccents() else ""
                yield FormRules(step.name, set(stripped))
            case Lowercase():
                yield _lowering()
            case StripAccents():
                yield MapRules(dict.fromkeys(characters_in(character_class("mark")), ""))
            case Replace(regex=True):
                yield BlankRules(step.pattern, step.content)
            case Replace():
                alone = len(step.pattern) == 1
                yield (
                    MapRules({step.pattern: step.content})
                    if alone
                    else StringRules(step.pattern, step.content)
                )
            case Precompiled():
                yield ClusterRules(step.charsmap)
            case _:
                raise ValueError(
                    f"the normalizer {type(step).__name__} is supported only as one of the last steps"
                )


def _lowering() -> MapRules:
    return MapRules(read_mappings(bert_characters()["lower"]))


def _bert_passes(step: BertNormalizer) -> Iterator[PassRules]:
    found = bert_characters()
    if step.clean_text:
        spaces = dict.fromkeys(characters_in(found["space"]), " ")
        yield MapRules(spaces | dict.fromkeys(characters_in(found["removed"]), ""))
    if step.handle_chinese_chars:
        yield MapRules({char: f" {char} " for char in characters_in(found["ideographs"])})
    if step.strips_accents:
        accents = characters_in(found["stripped"])
        yield FormRules("NFD", set(accents))
        yield MapRules(dict.fromkeys(accents, ""))
    if step.lowercase:
        yield _lowering()
