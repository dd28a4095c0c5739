"""Python lists from flat results. Their buffers may come from anywhere, so all bounds are checked."""

import gc
from typing import Any

import cython
from cython import cast, cfunc, pointer
from cython.cimports.cpython.list import PyList_New
from cython.cimports.libc.string import memchr

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Memory, i32, i64, memory_of, size
    from wordsaw.columns.kernel.objects import integer, integer_list, put_item, string_list


@cfunc
def check_rows(ends: Memory, start: size, stop: size, items: size) -> pointer[i64]:
    """The ends as integers, once it is sure that rows `start` to `stop` lie within `items`."""
    bounds: pointer[i64] = cast(pointer[i64], ends.data)
    if not 0 <= start <= stop < ends.length // 8:
        raise IndexError(f"rows {start} to {stop} are out of range")
    row: size
    ordered: cython.bint = bounds[start] >= 0 and bounds[stop] <= items
    for row in range(start, stop):
        ordered &= bounds[row] <= bounds[row + 1]
    if not ordered:
        raise ValueError("the row splits are out of order or beyond the values")
    return bounds


def check_splits(row_splits: object, items: size) -> None:
    """Raise an error unless int64 `row_splits` are in order and within `items`."""
    ends: Memory = memory_of(row_splits)
    if ends.length < 8:
        raise ValueError("the row splits are empty, but must have at least their start")
    check_rows(ends, 0, ends.length // 8 - 1, items)


@cfunc
def checked_strings(utf8: Memory, ends: Memory, start: size, stop: size) -> object:
    return string_list(utf8.data, check_rows(ends, start, stop, utf8.length) + start, stop - start)


def strings(utf8: object, ends: object, start: size, stop: size) -> list[str]:
    """Items `start` to `stop` of a lane of UTF-8."""
    return checked_strings(memory_of(utf8), memory_of(ends), start, stop)


@cfunc
def pair_list(values: pointer[i32], count: size) -> object:
    result: object = PyList_New(count)
    index: size
    for index in range(count):
        put_item(result, index, (integer(values[2 * index]), integer(values[2 * index + 1])))
    return result


def nested_lists(
    values: object, word_ends: object, row_splits: object, start: size, stop: size, pairs: cython.bint
) -> list[Any]:
    """Rows `start` to `stop` as lists: of int32 values, of `pairs` of them, or of words if there are ends."""
    flat: Memory = memory_of(values)
    ends: Memory = flat if word_ends is None else memory_of(word_ends)
    items: size = flat.length // (8 if pairs else 4) if word_ends is None else ends.length // 8 - 1
    bounds: pointer[i64] = check_rows(memory_of(row_splits), start, stop, items)
    numbers: pointer[i32] = cast(pointer[i32], flat.data)
    result: list[Any] = PyList_New(stop - start)
    row: size
    pause: cython.bint = stop - start > 256 and gc.isenabled()
    if pause:
        gc.disable()  # these lists can hold no cycle, and collections would take most of the time
    try:
        for row in range(start, stop):
            if word_ends is not None:
                items_of_row = checked_strings(flat, ends, bounds[row], bounds[row + 1])
            elif pairs:
                items_of_row = pair_list(numbers + 2 * bounds[row], bounds[row + 1] - bounds[row])
            else:
                items_of_row = integer_list(numbers + bounds[row], bounds[row + 1] - bounds[row])
            put_item(result, row - start, items_of_row)
    finally:
        if pause:
            gc.enable()
    return result


def has_surrogate(utf8: object) -> bool:
    """Whether a lane holds a lone surrogate, which a `str` may have and real UTF-8 may not."""
    text: Memory = memory_of(utf8)
    lead: Bytes = text.data
    last: Bytes = text.data + text.length - 1
    while lead < last:
        lead = cast(Bytes, memchr(lead, 0xED, last - lead))
        if not lead:
            break
        if lead[1] >= 0xA0:
            return True
        lead += 1
    return False
