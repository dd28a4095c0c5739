"""Rows that lie end to end, repacked into the layouts of NumPy and Arrow."""

import sys
from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.string import memcpy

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


def padded_rows(
    values: object,
    row_splits: object,
    rows: Any,
    pairs: cython.bint,
    fill: i64,
    length: Any,
    left: cython.bint,
) -> tuple[Any, Any]:
    """A range of rows of int32 values, or of `pairs` of them, as an int64 array; and its mask."""
    start: size = rows.start
    stop: size = max(start, rows.stop)
    width: size = 2 if pairs else 1
    flat: Memory = memory_of(values)
    bounds: pointer[i64] = check_rows(memory_of(row_splits), start, stop, flat.length // (4 * width))
    room: size = 0 if length is None else length
    row: size
    for row in range(start, stop):
        count: size = bounds[row + 1] - bounds[row]
        if count > room and length is not None:
            raise ValueError(f"row {row} has {count} items, more than length={length}. Truncate it first.")
        room = max(room, count)
    import numpy

    padded = numpy.zeros((stop - start, room, 2) if pairs else (stop - start, room), numpy.int64)
    mask = numpy.zeros((stop - start, room), numpy.int64)
    if fill:
        padded.fill(fill)
    items: pointer[i64] = cast(pointer[i64], memory_of(padded).data)
    marks: pointer[i64] = cast(pointer[i64], memory_of(mask).data)
    index: size
    for row in range(start, stop):
        count = bounds[row + 1] - bounds[row]
        first: size = (row - start) * room + (room - count if left else 0)
        for index in range(count * width):
            items[first * width + index] = cast(pointer[i32], flat.data)[bounds[row] * width + index]
        for index in range(count):
            marks[first + index] = 1
    return padded, mask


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
