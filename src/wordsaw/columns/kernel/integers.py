"""Lists of Python integers, from a store of objects that are made once."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, pointer
from cython.cimports.cpython.list import PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.ref import Py_INCREF, PyObject
from cython.cimports.wordsaw.columns.cpu import likely

if not cython.compiled:
    from wordsaw.columns.kernel.native import i32, i64, size, u64

made_integers = declare(pointer[PyObject][131072])  # filled on demand, so at most 5 MB


@cfunc
@inline
def integer(value: i64) -> object:
    if likely(cast(u64, value) < 131072) and likely(made_integers[value] != cython.NULL):
        return cast(object, made_integers[value])
    return new_integer(value)


@cfunc
def new_integer(value: i64) -> object:
    made: object = value
    if cast(u64, value) < 131072:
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
