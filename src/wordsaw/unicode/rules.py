"""What the scanner does with each character, before any vocabulary is known."""

import json
import os
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple


class Switches(NamedTuple):
    """The steps of BERT's basic tokenization. With all off, text is split at white space only."""

    clean_text: bool = True
    lower_case: bool = True
    strip_accents: bool = True
    chinese_chars: bool = True
    split_punctuation: bool = True


class CharacterRules(NamedTuple):
    """Sets are ranges (first, last, first, last...), and a later set wins. All else is part of a word."""

    punctuation: Sequence[int] = ()
    ideographs: Sequence[int] = ()
    space: Sequence[int] = ()
    stripped: Sequence[int] = ()  #: accents, which vanish after marks are put in order
    removed: Sequence[int] = ()  #: controls, which vanish before that
    plain_space: bool = False  #: whether all white space becomes U+0020
    mappings: str = ""  #: a character, what it becomes, a NUL; and so on
    split_hangul: bool = False
    classes: Sequence[int] = ()  #: point, combining class, point... if marks are put in canonical order


def tables(name: str) -> dict[str, Any]:
    """A file that a script in `tools/` wrote."""
    with open(os.path.join(os.path.dirname(__file__), "data", f"{name}.json"), "rb") as file:
        content: dict[str, Any] = json.load(file)
    return content


@cache
def bert_characters() -> dict[str, Any]:
    return tables("bert-characters")


def bert_rules(switches: Switches) -> CharacterRules:
    found = bert_characters()
    steps = ["strip"] * switches.strip_accents + ["lower"] * switches.lower_case
    return CharacterRules(
        punctuation=found["punctuation"] if switches.split_punctuation else (),
        ideographs=found["ideographs"] if switches.chinese_chars else (),
        space=found["space"],
        stripped=found["stripped"] if switches.strip_accents else (),
        removed=[0xD800, 0xDFFF, *(found["removed"] if switches.clean_text else ())],
        plain_space=switches.clean_text,
        mappings=found[" and ".join(steps)] if steps else "",
        split_hangul=switches.strip_accents,
        classes=found["classes"] if switches.strip_accents else (),
    )
