"""The tables of NFC, NFD, NFKC and NFKD, in Unicode 15.1 or in the Unicode 9 of `tokenizers`."""

from functools import cache
from typing import Any, NamedTuple

from wordsaw.unicode._normalizers import TRAITS, CompiledTable, normalize_block
from wordsaw.unicode.classes import characters_in, read_mappings
from wordsaw.unicode.rules import tables

SYLLABLES = characters_in([0xAC00, 0xD7A3])
JOINING_JAMO = characters_in([0x1161, 0x1175, 0x11A8, 0x11C2])


class FormTables(NamedTuple):
    decompositions: dict[str, str]  #: all but those of Hangul syllables
    marks: set[str]  #: what has a combining class
    joining: set[str]  #: what can compose with a character before it
    changing: str  #: what never stands in text of this form
    compiled: CompiledTable


@cache
def form_tables(name: str, left_out: str = "") -> FormTables:
    """Unicode never changes how a character is normalised, so an older version only leaves some out."""
    found, unknown, composes = tables("normal-forms"), set(left_out), name.endswith("C")
    decompositions = read_mappings(found[name[:-1] + "D"])
    classes = dict(zip(map(chr, found["classes"][::2]), found["classes"][1::2], strict=True))
    for character in unknown:
        decompositions.pop(character, None)
        classes.pop(character, None)
    triples = found["compositions"] if composes else ""
    compositions = {
        first + second: composite
        for first, second, composite in zip(triples[::3], triples[1::3], triples[2::3], strict=True)
        if composite not in unknown
    }
    if composes:
        joining = {*JOINING_JAMO, *(pair[1] for pair in compositions)}
        changing = "".join(char for char in characters_in(found[f"not {name}"]) if char not in unknown)
    else:
        joining, changing = set(), "".join(decompositions) + SYLLABLES
    traits = [*classes.items(), ("".join(joining), TRAITS["joins"]), (changing, TRAITS["changes"])]
    compiled = CompiledTable(decompositions | compositions, traits)
    return FormTables(decompositions, set(classes), joining, changing, compiled)


class FormNormalizer:
    """One form of Unicode 15.1, as a pass over a block of rows before another kernel."""

    def __init__(self, name: str) -> None:
        self._table = form_tables(name).compiled

    def normalize_block(self, block: Any, spans: bool) -> None:
        normalize_block(self._table, block, spans)
