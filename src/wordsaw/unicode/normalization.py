"""A normaliser as the scanner needs it: a table of characters, and a slow path where neighbours interact.

>>> from wordsaw.unicode.steps import Lowercase, NormalForm
>>> normalizer = normalization((NormalForm("NFKC"), Lowercase()))
>>> normalizer.chain.normalize("E\\u0301ﬁ")
('éfi', [0, 2, 2])
"""

from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from functools import lru_cache
from math import prod
from typing import NamedTuple

from wordsaw.unicode._normalizers import TRAITS, CompiledChain, CompiledTable
from wordsaw.unicode.classes import ranges_of
from wordsaw.unicode.passes import NOTHING, PassRules, passes_of
from wordsaw.unicode.steps import Precompiled, Replace, Step
from wordsaw.unicode.steps import Tail as Tail
from wordsaw.unicode.steps import split_tail as split_tail

MOST_STEPS = 32
LONGEST_IMAGE = 255


class Normalization(NamedTuple):
    """The first two fields are as in `CharacterRules`, and say what each character becomes by itself.

    That is the whole truth about a text without a `careful` character. Round one that is, the characters
    that `chain` calls attached make a *stretch*, which it normalises apart from the rest.
    """

    mappings: str
    removed: Sequence[int]
    careful: Sequence[int]
    chain: CompiledChain

    def apply(self, text: str) -> str:
        return self.chain.normalize(text)[0]


class Interactions(NamedTuple):
    """The sets of `PassRules`, for several passes together."""

    careful: AbstractSet[str] = NOTHING
    to_previous: AbstractSet[str] = NOTHING
    to_next: AbstractSet[str] = NOTHING


@lru_cache(maxsize=4)
def normalization(steps: tuple[Step, ...]) -> Normalization:
    """What the steps do, after `split_tail`. Steps that cannot be run raise `ValueError`."""
    _check_limits(steps)
    passes = list(passes_of(steps))
    found = Interactions()
    for rules in reversed(passes):
        found = _with_pass_before(rules, found)
    traits = [
        ("".join(found.to_previous), TRAITS["to previous"]),
        ("".join(found.to_next), TRAITS["to next"]),
    ]
    chain = CompiledChain(passes, CompiledTable({}, traits))
    images = chain.images("".join(rules.changing for rules in passes))
    if max(map(len, images.values()), default=0) > LONGEST_IMAGE:
        raise ValueError(_TOO_LONG)
    mappings = "".join([f"{char}{image}\0" for char, image in images.items() if image])
    removed = ranges_of([char for char, image in images.items() if not image])
    return Normalization(mappings, removed, ranges_of(found.careful), chain)


_TOO_LONG = f"a normalizer that turns one character into more than {LONGEST_IMAGE} is not supported"


def _check_limits(steps: Sequence[Step]) -> None:
    replacements = [step for step in steps if isinstance(step, Replace)]
    if len(steps) > MOST_STEPS:
        raise ValueError(f"a normalizer of more than {MOST_STEPS} steps is not supported")
    if sum(isinstance(step, Precompiled) for step in steps) > 1:
        raise ValueError("a normalizer with more than one Precompiled character map is not supported")
    if any("\0" in step.content for step in replacements):
        raise ValueError("the normalizer Replace with U+0000 in its content is not supported")
    if (
        prod(max(len(step.content) / (1 if step.regex else len(step.pattern)), 1) for step in replacements)
        > LONGEST_IMAGE
    ):
        raise ValueError(_TOO_LONG)


def _with_pass_before(rules: PassRules, later: Interactions) -> Interactions:
    """A character interacts if it does in this pass, or if what it becomes does later.

    One that vanishes lets its neighbours meet, so it is attached to them.
    """
    careful, to_previous, to_next = set(rules.careful), set(rules.to_previous), set(rules.to_next)
    if not any(later):
        return Interactions(careful, to_previous, to_next)
    images = CompiledChain([rules], CompiledTable({})).images(rules.changing)
    careful.update(
        later.careful - images.keys(),
        [char for char, image in images.items() if not later.careful.isdisjoint(image)],
    )
    if later.to_previous:
        to_previous.update(later.to_previous, rules.openers(later.to_previous))
        to_previous.update(
            [char for char, image in images.items() if not image or image[0] in later.to_previous]
        )
    if later.to_next:
        # What joins the character before it may leave anything as the last character.
        to_next.update(later.to_next, rules.to_previous)
        to_next.update([char for char, image in images.items() if not image or image[-1] in later.to_next])
    return Interactions(careful, to_previous, to_next)
