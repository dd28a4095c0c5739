"""Counts the places where a column's texts spell out a special token, such as [SEP]."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memchr, memcmp

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Memory, i32, i64, memory_of, size

#: The buffers of an Arrow string column. Its offsets are int64 if it is `wide`, and else int32.
StringColumn: Any = cython.struct(offsets=cython.p_void, wide=cython.bint, text=Bytes, rows=size)


def count_spellings(offsets: cython.size_t, wide: bool, text: cython.size_t, rows: size, words: bytes) -> int:
    """The column is given by its addresses. `words` share their first byte, and each follows its length."""
    column = declare(StringColumn)
    column.offsets, column.wide = cast(cython.p_void, offsets), wide
    column.text, column.rows = cast(Bytes, text), rows
    wanted: Memory = memory_of(words)
    with nogil:
        count: size = count_in_column(column, wanted)
    return count


@cfunc
@nogil
@exceptval(check=False)
def count_in_column(column: StringColumn, words: Memory) -> size:
    """One search runs over all rows, since the first byte is rare and rows can be short."""
    count: size = 0
    row: size = 0
    place: Bytes = row_start(column, 0)
    stop: Bytes = row_start(column, column.rows)
    while place < stop:
        place = cast(Bytes, memchr(place, words.data[1], stop - place))
        if not place:
            break
        length: size = word_at(place, stop, words)
        if length:
            while row_start(column, row + 1) <= place:
                row += 1
            count += place + length <= row_start(column, row + 1)
        place += 1
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def row_start(column: StringColumn, row: size) -> Bytes:
    if column.wide:
        return column.text + cast(pointer[i64], column.offsets)[row]
    return column.text + cast(pointer[i32], column.offsets)[row]


@cfunc
@inline
@nogil
@exceptval(check=False)
def word_at(place: Bytes, stop: Bytes, words: Memory) -> size:
    """The length of the first of `words` that stands at `place`, or 0."""
    entry: Bytes = words.data
    while entry < words.data + words.length:
        length: size = entry[0]
        if length <= stop - place and not memcmp(place, entry + 1, length):
            return length
        entry += 1 + length
    return 0
