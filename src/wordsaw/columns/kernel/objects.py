"""Python lists of `int` and of `str`. The integers come from a store of objects that are made once."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, pointer
from cython.cimports.cpython.list import PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.ref import Py_INCREF, PyObject
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.wordsaw.columns.cpu import likely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, i32, i64, size, u64

made_integers = declare(pointer[PyObject][262144])  # filled on demand, so at most 10 MB


@cfunc
@inline
@exceptval(check=False)
def is_stored(value: i64) -> cython.bint:
    return cast(u64, value) < cython.sizeof(made_integers) // cython.sizeof(cython.p_void)


@cfunc
@inline
def integer(value: i64) -> object:
    if likely(is_stored(value)) and likely(made_integers[value] != cython.NULL):
        return cast(object, made_integers[value])
    return new_integer(value)


@cfunc
def new_integer(value: i64) -> object:
    made: object = value
    if is_stored(value):
        Py_INCREF(made)
        made_integers[value] = cast(pointer[PyObject], made)
    return made


@cfunc
@inline
@exceptval(check=False)
def put_item(fresh: object, index: size, item: object) -> cython.void:
    """Fill a slot of a list that `PyList_New` made."""
    Py_INCREF(item)
    PyList_SET_ITEM(fresh, index, item)


@cfunc
def integer_list(values: pointer[i32], count: size) -> object:
    result: object = PyList_New(count)
    index: size
    for index in range(count):
        put_item(result, index, integer(values[index]))
    return result


@cfunc
def string_list(utf8: Bytes, bounds: pointer[i64], count: size) -> object:
    result: object = PyList_New(count)
    item: size
    for item in range(count):
        data: cython.p_char = cast(cython.p_char, utf8 + bounds[item])
        put_item(result, item, PyUnicode_DecodeUTF8(data, bounds[item + 1] - bounds[item], "surrogatepass"))
    return result
