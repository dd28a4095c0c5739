"""The memory behind Python's buffer protocol."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare
from cython.cimports.cpython.buffer import PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size

Memory: Any = cython.struct(data=Bytes, length=size)


@cfunc
def memory_of(owner: object) -> Memory:
    """The bytes of a contiguous buffer, which the caller keeps alive and does not resize."""
    view = declare(cython.Py_buffer)
    PyObject_GetBuffer(owner, address(view), PyBUF_SIMPLE)
    memory = declare(Memory)
    memory.data, memory.length = cast(Bytes, view.buf), view.len
    PyBuffer_Release(address(view))
    return memory
