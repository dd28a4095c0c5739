"""A few short texts take less time to work through than to make into a column."""

from typing import Any

import cython
from cython import cfunc, declare, pointer
from cython.cimports.cpython.unicode import PyUnicode_Check, PyUnicode_GET_LENGTH

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Text, text_of
    from wordsaw.columns.kernel.native import size

FEW_TEXTS = declare(cython.const[size], 256)
FEW_CHARACTERS = declare(cython.const[size], 1 << 15)


@cfunc
def few_strings(texts: object) -> object:
    """The texts as a tuple, which no other thread can change, or None unless they are a few `str`."""
    if not (type(texts) is list or type(texts) is tuple) or len(texts) > FEW_TEXTS:
        return None
    strings: tuple[Any, ...] = tuple(texts)
    characters: size = 0
    for text in strings:
        if not PyUnicode_Check(text):
            return None
        characters += PyUnicode_GET_LENGTH(text)
    return strings if characters <= FEW_CHARACTERS and len(strings) <= FEW_TEXTS else None


@cfunc
def view_strings(strings: tuple[Any, ...], rows: pointer[Text]) -> size:
    """Fill `rows` from the result of `few_strings`, and return the number of characters."""
    characters: size = 0
    row: size
    for row in range(len(strings)):
        rows[row] = text_of(strings[row])
        characters += rows[row].length
    return characters
