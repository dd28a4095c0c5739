"""Lists of `str` from lanes of UTF-8."""

import cython
from cython import cast, cfunc, pointer
from cython.cimports.cpython.list import PyList_New
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8

if not cython.compiled:
    from wordsaw.columns.kernel.integers import put_item
    from wordsaw.columns.kernel.native import Bytes, i64, size


@cfunc
def string_list(utf8: Bytes, bounds: pointer[i64], count: size) -> object:
    result: object = PyList_New(count)
    item: size
    for item in range(count):
        data: cython.p_char = cast(cython.p_char, utf8 + bounds[item])
        put_item(result, item, PyUnicode_DecodeUTF8(data, bounds[item + 1] - bounds[item], "surrogatepass"))
    return result
