"""Errors whose advice suits whoever reads it: a Python programmer, or a user of the command."""

import re
import sys
import warnings
from collections.abc import Callable

# At the start of a word: `name=`, `name=value`, `name="a value"`, or a name that has an underscore.
MENTION = (
    r"""(?<![^\s(])([a-zA-Z]\w*(?==)|[a-z]+_\w+(?![\w/-]|\.\w))(?:=("[^"]*"|'[^']*'|-?\w+(?:[-.]\w+)*)?)?"""
)


class OptionError(ValueError):
    """A refusal whose message names options as Python spells them, such as `header_line=0`."""


class InputError(OptionError):
    """A part of the input cannot be used: a text that a model was given, or a file or row of a corpus.

    A model's error has the text's `row`. That of a corpus has the `file` and the `line`.
    """


def warn(message: str) -> None:
    """Warn at the caller's line, however many of our frames lie between."""
    level = 1
    while sys._getframe(level).f_globals.get("__name__", "").startswith("wordsaw."):  # noqa: SLF001
        level += 1
    warnings.warn(message, stacklevel=level + 1)


def respelled(message: str, spell: Callable[[str, str | None], str | None]) -> str:
    """`message` with each option that it names replaced by `spell(name, value)`, unless that is None."""
    return re.sub(MENTION, lambda found: spell(found[1], found[2]) or found[0], message)
