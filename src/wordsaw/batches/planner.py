"""The windows that a call would cut, for callers that assemble their own rows."""

from array import array
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from wordsaw.batches._kernel import BatchRows, CallPlan
from wordsaw.batches.options import BatchOptions, Truncation, amount
from wordsaw.scanner.engine import Tokens
from wordsaw.scanner.templates import Template


class Window(NamedTuple):
    """The tokens that one row holds of a sample's texts, each counted from its text's first token."""

    sample: int
    first: slice
    second: slice


def plan_windows(
    template: Template,
    lengths: Iterable[int],
    second_lengths: Iterable[int] | None = None,
    *,
    max_length: int,
    stride: int = 0,
    truncation: Truncation = "longest_first",
    overflow: bool = True,
) -> list[Window]:
    """The rows for texts, or pairs, with so many tokens. Without `overflow`, each sample has just one.

    `max_length` counts the template too. Windows overlap by `stride` tokens.

    >>> [window.first for window in plan_windows(Template(), [5], max_length=3, stride=1)]
    [slice(0, 3, None), slice(2, 5, None)]
    """
    sizes = amount("max_length", max_length), amount("stride", stride)
    plan = CallPlan(BatchOptions(template, template, (), truncation, *sizes, overflow=overflow))
    sides = [_blank_tokens(each) for each in (lengths, second_lengths) if each is not None]
    rows = BatchRows(plan, sides[0], sides[1] if sides[1:] else None, None)
    windows = []
    for sample, _, texts in map(rows.describe, range(len(rows))):
        parts = [slice(0, 0), slice(0, 0)]
        for side, (start, stop, position) in enumerate(texts):
            skipped = position - sides[side].row_splits[sample]
            parts[side] = slice(skipped, skipped + stop - start)
        windows.append(Window(sample, *parts))
    return windows


def _blank_tokens(lengths: Iterable[int]) -> Tokens:
    splits = array("q", accumulate(map(int, lengths), initial=0))
    return Tokens(bytes(4 * splits[-1]), splits)
