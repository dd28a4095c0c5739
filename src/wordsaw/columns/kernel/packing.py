"""Rows that lie end to end, repacked into the layouts of NumPy and Arrow."""

import sys
from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.pyport import PY_SSIZE_T_MAX
from cython.cimports.libc.string import memcpy, memset

if not cython.compiled:
    from wordsaw.columns.kernel.lists import check_rows
    from wordsaw.columns.kernel.native import (
        Bytes,
        Memory,
        i32,
        i64,
        load32,
        load64,
        memory_of,
        size,
        store64,
        u64,
    )

# A library that nobody has imported cannot have made the texts, so none is imported to find out.
loaded_modules = declare(dict, sys.modules)


@cfunc
@inline
@nogil
@exceptval(check=False)
def low_bytes(count: size) -> u64:
    """A mask of up to eight bytes. Two shifts, since one of 64 bits is undefined."""
    return (cast(u64, 1) << 4 * count << 4 * count) - 1


@cfunc
def fixed_width_array(points: Any, ends: Any, shape: Any, width: size) -> Any:
    """A NumPy `U` array of the texts, with room for `width` code points or for the longest."""
    source: Bytes = memory_of(points).data
    bounds: pointer[i64] = cast(pointer[i64], memory_of(ends).data)
    count: size = len(ends) // 8 - 1
    row: size
    for row in range(count):
        width = max(width, bounds[row + 1] - bounds[row])
    result = loaded_modules["numpy"].zeros(shape, f"U{width}")
    rows: Bytes = memory_of(result).data
    with nogil:
        for row in range(count):
            memcpy(rows + 4 * width * row, source + 4 * bounds[row], 4 * (bounds[row + 1] - bounds[row]))
    return result


def fill_padded(target: object, values: object, row_splits: object, fill: i64, left: cython.bint) -> None:
    """Write a line of the int64 `target` for each row of int32 `values`. If they are None, each item is 1."""
    into: Memory = memory_of(target)
    items: Memory = memory_of(b"" if values is None else values)
    rows: size = memory_of(row_splits).length // 8 - 1
    most: size = PY_SSIZE_T_MAX if values is None else items.length // 4
    bounds: pointer[i64] = check_rows(memory_of(row_splits), 0, rows, most)
    width: size = into.length // 8 // max(rows, 1)
    row: size
    place: size
    for row in range(rows):
        line: pointer[i64] = cast(pointer[i64], into.data) + row * width
        length: size = bounds[row + 1] - bounds[row]
        if length > width:
            raise ValueError(f"a row of {length} items does not fit the length {width}. Truncate it first.")
        set_all(line if left else line + length, width - length, fill)
        line += width - length if left else 0
        if values is None:
            set_all(line, length, 1)
        else:
            for place in range(length):
                line[place] = cast(pointer[i32], items.data)[bounds[row] + place]


@cfunc
@inline
@exceptval(check=False)
def set_all(target: pointer[i64], count: size, value: i64) -> cython.void:
    place: size
    if value == 0:
        memset(target, 0, 8 * count)
        return
    for place in range(count):
        target[place] = value


@cfunc
def all_valid(count: size) -> object:
    return bytearray(b"\xff") * (count // 8 + 1)


@cfunc
@inline
@exceptval(check=False)
def mark_null(bitmap: Bytes, row: size) -> cython.void:
    bitmap[row >> 3] &= ~(1 << (row & 7))


def validity_bitmap(count: size, null_rows: Any) -> Any:
    """Arrow's bitmap of the rows that are not null, or None if all are valid."""
    if not null_rows:
        return None
    bitmap = all_valid(count)
    bits: Bytes = memory_of(bitmap).data
    row: size
    for row in null_rows:
        if not 0 <= row < count:
            raise IndexError(f"the null row {row} is out of range for {count} rows")
        mark_null(bits, row)
    return bitmap


@cfunc
def narrow_offsets(ends: Any) -> Any:
    """64-bit ends as 32-bit offsets. They all fit."""
    bounds: pointer[i64] = cast(pointer[i64], memory_of(ends).data)
    count: size = len(ends) // 8
    result: object = PyBytes_FromStringAndSize(cython.NULL, 4 * count)
    offsets: pointer[i32] = cast(pointer[i32], memory_of(result).data)
    row: size
    for row in range(count):
        offsets[row] = bounds[row]
    return result


@cfunc
def string_views(utf8: Any, ends: Any) -> Any:
    """Arrow's 16-byte view of each text, for the one buffer `utf8`."""
    count: size = len(ends) // 8 - 1
    result: object = PyBytes_FromStringAndSize(cython.NULL, 16 * count)
    source: Bytes = memory_of(utf8).data
    bounds: pointer[i64] = cast(pointer[i64], memory_of(ends).data)
    view: Bytes = memory_of(result).data
    row: size
    with nogil:
        for row in range(count):
            text: Bytes = source + bounds[row]
            length: size = bounds[row + 1] - bounds[row]
            if length > 12:
                store64(view, length | cast(u64, load32(text)) << 32)
                store64(view + 8, cast(u64, bounds[row]) << 32)
            elif bounds[count] - bounds[row] >= 12:
                store64(view, length | (load32(text) & low_bytes(min(length, 4))) << 32)
                store64(view + 8, load64(text + 4) & low_bytes(max(length, 4) - 4))
            else:
                store64(view, length)
                store64(view + 8, 0)
                memcpy(view + 4, text, length)
            view += 16
    return result
