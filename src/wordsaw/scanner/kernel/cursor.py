"""A place in a text of any form, and its single characters for the paths that are seldom taken."""

from typing import Any

import cython
from cython import address, cast, cfunc, exceptval, inline, nogil, pointer

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import LATIN1, UCS2, UCS4, UTF8, Text
    from wordsaw.columns.kernel.native import Bytes, Points, size, u16, u32
    from wordsaw.columns.kernel.utf8 import as_decoded, decode_at, decoded_width
    from wordsaw.scanner.kernel.characters import BARRIER


# Positions are in the text's own units, and indices in code points.
Cursor: Any = cython.struct(
    text=Text,
    position=size,
    index=size,
    searched=size,  # no raw added token starts before this
    floor=size,  # where the last one ended: nothing before it is read again
    floor_index=size,
)
CursorRef: Any = cython.typedef(pointer[Cursor])


@cfunc
@inline
@nogil
@exceptval(check=False)
def open_cursor(cursor: CursorRef, text: pointer[Text]) -> cython.void:
    cursor.text = text[0]
    cursor.position = cursor.index = cursor.searched = cursor.floor = cursor.floor_index = 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def peek(text: pointer[Text], position: size) -> u32:
    """The character at `position` and its width in units, as `as_decoded` packs them.

    It is 0 at the end and at invalid UTF-8.
    """
    if position >= text.length:
        return 0
    if text.form == LATIN1:
        return as_decoded(cast(u32, text.data[position]), 1)
    if text.form == UCS2:
        return as_decoded(cast(u32, cast(pointer[u16], text.data)[position]), 1)
    if text.form == UCS4:
        return as_decoded(min(cast(Points, text.data)[position], BARRIER), 1)
    return decode_at(text.data + position, text.length - position)


@cfunc
@nogil
@exceptval(check=False)
def peek_back(text: pointer[Text], position: size) -> u32:
    """`peek` for the character that ends at `position`; 0 at the start."""
    if position <= 0:
        return 0
    start: size = position - 1
    while text.form == UTF8 and start > max(0, position - 4) and text.data[start] & 0xC0 == 0x80:
        start -= 1
    found: u32 = peek(text, start)
    return found if start + decoded_width(found) == position else 0


@cfunc
@nogil
@exceptval(check=False)
def characters_between(text: pointer[Text], start: size, end: size) -> size:
    if text.form != UTF8:
        return end - start
    data: Bytes = text.data
    count: size = 0
    position: size
    for position in range(start, end):
        count += data[position] & 0xC0 != 0x80
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def advance(cursor: CursorRef, end: size) -> cython.void:
    cursor.index += characters_between(address(cursor.text), cursor.position, end)
    cursor.position = end
