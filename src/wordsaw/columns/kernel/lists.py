"""Python lists from flat results."""

import gc
from typing import Any

import cython
from cython import cast, cfunc, pointer
from cython.cimports.cpython.list import PyList_New
from cython.cimports.libc.string import memchr

if not cython.compiled:
    from wordsaw.columns.kernel.blocks import Buffer
    from wordsaw.columns.kernel.native import Bytes, i32, i64, size
    from wordsaw.columns.kernel.objects import integer_list, put_item, string_list


@cfunc
def check_rows(ends: Buffer, start: size, stop: size, items: size) -> pointer[i64]:
    """The ends as integers, once it is sure that rows `start` to `stop` lie within `items`."""
    bounds: pointer[i64] = cast(pointer[i64], ends.data)
    if not 0 <= start <= stop < ends.length // 8:
        raise IndexError(f"rows {start} to {stop} are out of range")
    row: size
    ordered: cython.bint = bounds[start] >= 0 and bounds[stop] <= items
    for row in range(start, stop):
        ordered &= bounds[row] <= bounds[row + 1]
    if not ordered:
        raise ValueError("the row splits are out of order or beyond the values; they must not be changed")
    return bounds


def strings(utf8: Buffer, ends: Buffer, start: size, stop: size) -> Any:
    """Items `start` to `stop` of a lane of UTF-8, as a list of `str`."""
    return string_list(utf8.data, check_rows(ends, start, stop, utf8.length) + start, stop - start)


def nested_lists(values: Buffer, word_ends: Any, row_splits: Buffer, start: size, stop: size) -> Any:
    """Rows `start` to `stop` as lists: of int32 values, or of words if there are `word_ends`."""
    items: size = values.length // 4 if word_ends is None else len(word_ends) // 8 - 1
    bounds: pointer[i64] = check_rows(row_splits, start, stop, items)
    result: object = PyList_New(stop - start)
    row: size
    pause: cython.bint = stop - start > 256 and gc.isenabled()
    if pause:
        gc.disable()  # these lists can hold no cycle, and collections would take most of the time
    try:
        for row in range(start, stop):
            if word_ends is None:
                items_of_row = integer_list(
                    cast(pointer[i32], values.data) + bounds[row], bounds[row + 1] - bounds[row]
                )
            else:
                items_of_row = strings(values, word_ends, bounds[row], bounds[row + 1])
            put_item(result, row - start, items_of_row)
    finally:
        if pause:
            gc.enable()
    return result


def has_surrogate(utf8: Buffer) -> bool:
    """Whether a lane holds a lone surrogate, which a `str` may have and real UTF-8 may not."""
    lead: Bytes = utf8.data
    last: Bytes = utf8.data + utf8.length - 1
    while lead < last:
        lead = cast(Bytes, memchr(lead, 0xED, last - lead))
        if not lead:
            break
        if lead[1] >= 0xA0:
            return True
        lead += 1
    return False
