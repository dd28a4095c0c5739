"""Python objects from the integers of a field."""

import cython
from cython import cast, cfunc, declare, inline, pointer
from cython.cimports.cpython.list import PyList_New
from cython.cimports.cpython.ref import Py_INCREF, PyObject

if not cython.compiled:
    from wordsaw.batches.kernel.plans import OFFSETS, WORDS, Ints
    from wordsaw.columns.kernel.native import i32, size, u32
    from wordsaw.columns.kernel.objects import integer, integer_list, put_item

# Tuples cannot change, so those of short tokens near the start of a text are made once: at most 4 MB.
made_spans = declare(pointer[PyObject][65536])


@cfunc
@inline
def span_tuple(start: i32, end: i32) -> object:
    length: u32 = cast(u32, end) - cast(u32, start)
    if cast(u32, start) >= 4096 or length >= 16:
        return integer(start), integer(end)
    slot: size = length * 4096 + start
    if not made_spans[slot]:
        made: object = (integer(start), integer(end))
        Py_INCREF(made)
        made_spans[slot] = cast(pointer[PyObject], made)
    return cast(object, made_spans[slot])


@cfunc
def field_list(field: i32, values: Ints, count: size) -> object:
    if field < OFFSETS:
        return integer_list(values, count)
    result: object = PyList_New(count)
    index: size
    for index in range(count):
        if field < WORDS:
            put_item(result, index, span_tuple(values[2 * index], values[2 * index + 1]))
        elif values[index] < 0:
            put_item(result, index, None)
        else:
            put_item(result, index, integer(values[index]))
    return result
