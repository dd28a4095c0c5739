"""Names for C types, and ways to reach memory. Kernels assume a little-endian CPU."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.buffer import PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.libc.string import memcpy

u8: Any = cython.typedef(cython.uchar)
u16: Any = cython.typedef(cython.ushort)
u32: Any = cython.typedef(cython.uint)
u64: Any = cython.typedef(cython.ulonglong)
i32: Any = cython.typedef(cython.int)
i64: Any = cython.typedef(cython.longlong)
size: Any = cython.typedef(cython.Py_ssize_t)
Bytes: Any = cython.typedef(pointer[u8])
Points: Any = cython.typedef(pointer[u32])  # code points
Ids: Any = cython.typedef(pointer[u32])  # token ids
Positions: Any = cython.typedef(pointer[u32])  # places in a text or in a lane
Memory: Any = cython.struct(data=Bytes, length=size)

ONES = declare(cython.const[u64], 0x0101010101010101)  # times a byte, that byte eight times


@cfunc
@inline
@nogil
@exceptval(check=False)
def load32(source: cython.p_void) -> u32:
    value: u32 = 0
    memcpy(address(value), source, 4)
    return value


@cfunc
@inline
@nogil
@exceptval(check=False)
def load64(source: cython.p_void) -> u64:
    value: u64 = 0
    memcpy(address(value), source, 8)
    return value


@cfunc
@inline
@nogil
@exceptval(check=False)
def store64(target: cython.p_void, value: u64) -> cython.void:
    memcpy(target, address(value), 8)


@cfunc
def memory_of(owner: object) -> Memory:
    """The bytes of a contiguous buffer, which the caller keeps alive and does not resize."""
    view = declare(cython.Py_buffer)
    PyObject_GetBuffer(owner, address(view), PyBUF_SIMPLE)
    memory = declare(Memory)
    memory.data, memory.length = cast(Bytes, view.buf), view.len
    PyBuffer_Release(address(view))
    return memory
