"""Checks ids, and gives their tokens."""

from operator import index as as_integer
from typing import Any

import cython
from cython import address, cast, cfunc, inline
from cython.cimports.cpython.long import PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cython.cimports.wordsaw.columns.cpu import likely

if not cython.compiled:
    from wordsaw.columns.kernel.native import i64, size, u64


@cfunc
def out_of_range(number: object, count: size) -> object:
    fix = "Replace labels of -100 with the pad id first." if number == -100 else "Is it another model's?"
    return ValueError(f"id {number} is out of range: this vocabulary has ids 0 to {count - 1}. {fix}")


@cfunc
def unusual_id(item: Any, count: size) -> size:
    try:
        number = as_integer(item)
    except TypeError:
        raise TypeError(f"an id must be an integer, not {type(item).__name__} ({item!r:.40})") from None
    if not 0 <= number < count:
        raise out_of_range(number, count)
    return number


@cfunc
@inline
def checked_id(item: object, count: size) -> size:
    """`item` as an id below `count`."""
    overflow: cython.int = 0
    number: i64 = PyLong_AsLongLongAndOverflow(item, address(overflow)) if PyLong_CheckExact(item) else -1
    return number if likely(cast(u64, number) < cast(u64, count)) else unusual_id(item, count)


def tokens_of(ids: Any, tokens: list[Any]) -> list[str]:
    """The token of each id. The caller never changes `tokens`."""
    return [tokens[checked_id(item, len(tokens))] for item in ids]
