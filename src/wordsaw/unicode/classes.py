"""Sets of characters as `tokenizers` has them, and the two forms in which they are kept.

*Ranges* are code points: first, last, first, last... *Mappings* are a character, what it becomes, a NUL;
and so on.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

from wordsaw.unicode.rules import tables


@cache
def _classes() -> dict[str, list[int]]:
    return tables("classes")


def character_class(name: str) -> Sequence[int]:
    """The ranges of a class in `classes.json`.

    `letter` and `number` are those of GPT-2's pattern, `word` that of the Whitespace splitter, `digit` and
    `punctuation` those of the splitters so named, and `mark` what StripAccents drops. All agree on `space`.

    >>> character_class("space")[:4]
    [9, 13, 32, 32]
    """
    return _classes()[name]


def characters_in(ranges: Sequence[int]) -> str:
    points = (range(first, last + 1) for first, last in zip(ranges[::2], ranges[1::2], strict=True))
    return "".join(map(chr, chain.from_iterable(points)))


def ranges_of(characters: Iterable[str]) -> list[int]:
    """The ranges of characters that are all different."""
    bounds: list[int] = []
    for point in sorted(map(ord, characters)):
        if bounds and bounds[-1] == point - 1:
            bounds[-1] = point
        else:
            bounds += point, point
    return bounds


def read_mappings(mappings: str) -> dict[str, str]:
    """What each character becomes, given that none of them is NUL."""
    return {mapping[0]: mapping[1:] for mapping in mappings.split("\0")[:-1]}
