"""Checks ids, and gives their tokens."""

from operator import index as as_integer
from typing import Any

import cython
from cython import address, cast, cfunc, exceptval, inline
from cython.cimports.cpython.long import PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cython.cimports.wordsaw.columns.cpu import likely

if not cython.compiled:
    from wordsaw.columns.kernel.native import size, u64


@cfunc
def out_of_range(number: object, count: size) -> object:
    fix = "Replace labels of -100 with the pad id first." if number == -100 else "Is it another model's?"
    return ValueError(f"id {number} is out of range: this vocabulary has ids 0 to {count - 1}. {fix}")


@cfunc
def checked_id(item: Any, count: size) -> size:
    """`item` as an id below `count`."""
    try:
        number = as_integer(item)
    except TypeError:
        raise TypeError(f"an id must be an integer, not {type(item).__name__} ({item!r:.40})") from None
    if not 0 <= number < count:
        raise out_of_range(number, count)
    return number


@cfunc
@inline
@exceptval(check=False)
def plain_id(item: object) -> u64:
    """The value of an `int`. Anything else, and a negative one, gives more than any id."""
    overflow: cython.int = 0
    return PyLong_AsLongLongAndOverflow(item, address(overflow)) if PyLong_CheckExact(item) else -1


def tokens_of(ids: Any, tokens: list[Any]) -> list[str]:
    """The token of each id. The caller never changes `tokens`."""
    count: size = len(tokens)
    found: list[str] = []
    for item in ids:
        number: u64 = plain_id(item)
        found.append(tokens[number if likely(number < cast(u64, count)) else checked_id(item, count)])
    return found
