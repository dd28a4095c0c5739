"""Names for C types, and loads and stores at any alignment. Kernels assume a little-endian CPU."""

from typing import Any

import cython
from cython import address, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy

u8: Any = cython.typedef(cython.uchar)
u16: Any = cython.typedef(cython.ushort)
u32: Any = cython.typedef(cython.uint)
u64: Any = cython.typedef(cython.ulonglong)
i32: Any = cython.typedef(cython.int)
i64: Any = cython.typedef(cython.longlong)
size: Any = cython.typedef(cython.Py_ssize_t)
Bytes: Any = cython.typedef(pointer[u8])
Points: Any = cython.typedef(pointer[u32])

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
