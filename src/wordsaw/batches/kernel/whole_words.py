"""Widens the span of each token to that of its word in the original text."""

import unicodedata
from typing import Any

import cython
from cython import Py_UCS4, address, cast, cfunc, declare, inline

if not cython.compiled:
    from wordsaw.batches.kernel.plans import Ints
    from wordsaw.batches.kernel.sides import Side, read_side
    from wordsaw.columns.kernel.native import i32, memory_of, size


@cfunc
def is_punctuation(char: str) -> cython.bint:
    return char in "$+<=>^`|~" or unicodedata.category(char).startswith("P")


@cfunc
def is_word_by_itself(char: str) -> cython.bint:
    return is_punctuation(char) or unicodedata.name(char, "").startswith(("CJK UNIFIED", "CJK COMPAT"))


@cfunc
@inline
def turns_into_punctuation(char: Py_UCS4) -> cython.bint:
    """The four characters that are no punctuation until their accents are stripped."""
    return char in "\u1fef\u2260\u226e\u226f"


@cfunc
@inline
def one_word(text: str, end: size, start: size) -> cython.bint:
    """Whether the words that `end` and `start` there were only one before the text was normalised."""
    if not 0 < end <= start < len(text):
        return False
    if not (turns_into_punctuation(text[end - 1]) or turns_into_punctuation(text[start])):
        return False
    separate = is_word_by_itself(text[end - 1]) or is_word_by_itself(text[start])
    return not separate and not any(map(str.isspace, text[end:start]))


@cfunc
@inline
def reach(text: str, edge: size, step: size, bound: size) -> size:
    """The last character of a word in one direction, with the dropped ones between its `edge` and `bound`."""
    at: size = edge
    while (bound - at) * step > 1:
        char: Py_UCS4 = text[at + step]
        if char.isspace():
            break
        at += step
    return at if at == edge or not is_punctuation(text[edge]) else edge


@cfunc
def widen_row(
    text: str, side: cython.pointer[Side], row: size, is_item: cython.bint, berts: cython.bint, out: Ints
) -> cython.void:
    first: size = side.splits[row]
    stop: size = side.splits[row + 1]
    taken: size = 0
    token: size
    while first < stop:
        start: size = side.spans[2 * first]
        end: size = side.spans[2 * first + 1]
        after: size = first + 1
        while after < stop and (
            is_item
            or side.words[after] == side.words[after - 1]
            or (berts and one_word(text, end, side.spans[2 * after]))
        ):
            start, end = min(start, side.spans[2 * after]), max(end, side.spans[2 * after + 1])
            after += 1
        if 0 <= start < end <= len(text):
            start = reach(text, start, -1, max(taken, 0) - 1)
            end = (
                reach(text, end - 1, 1, min(side.spans[2 * after], len(text)) if after < stop else len(text))
                + 1
            )
        for token in range(first, after):
            out[2 * token], out[2 * token + 1] = cast(i32, start), cast(i32, end)
        first, taken = after, end


def widen_spans(tokens: Any, texts: Any, are_items: cython.bint, berts: cython.bint) -> bytearray:
    """The span of its word for each of the `tokens`, whose rows come from `texts`.

    Pre-split items are one word each. `berts` says that the words were cut by BERT's rules.
    """
    side = declare(Side)
    read_side(tokens, address(side))
    if not side.aligned:
        raise ValueError("the tokens have no spans")
    spans = bytearray(8 * side.splits[side.count])
    out: Ints = cast(Ints, memory_of(spans).data)
    row: size
    for row, text in zip(range(side.count), texts, strict=True):
        widen_row(str.__str__(text), address(side), row, are_items, berts, out)
    return spans
