"""The character rules and normalisation forms of `BasicTokenizer`, in Unicode 15.1."""

from functools import cache
from typing import Any

from wordsaw.unicode.rules import CharacterRules, tables

#: The ideographs as Google's BERT lists them.
IDEOGRAPHS = (
    *(0x3400, 0x4DBF, 0x4E00, 0x9FFF, 0xF900, 0xFAFF),
    *(0x20000, 0x2A6DF, 0x2A700, 0x2CEAF, 0x2F800, 0x2FA1F),
)


@cache
def basic_characters() -> dict[str, Any]:
    return tables("basic-characters")


def basic_rules(lower_case: bool) -> CharacterRules:
    """Folding is NFKC_Casefold, NFD and the loss of accents. Nothing in it composes, so a table can do it."""
    found = basic_characters()
    rules = CharacterRules(found["punctuation"], IDEOGRAPHS, found["space"], mappings=found["controls"])
    if not lower_case:
        return rules
    return rules._replace(
        stripped=found["stripped"],
        removed=found["removed"],
        mappings=found["folded"],
        split_hangul=True,
        classes=found["classes"],
    )
