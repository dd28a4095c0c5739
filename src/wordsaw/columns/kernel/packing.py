"""Texts that lie end to end, repacked into the layouts of NumPy and Arrow. The caller sizes the output."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.buffer import PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, i64, load32, load64, size, store64, u64


@cfunc
def start_of(owner: object) -> Bytes:
    """The memory of a contiguous buffer that the caller keeps alive and does not resize."""
    view = declare(cython.Py_buffer)
    PyObject_GetBuffer(owner, address(view), PyBUF_SIMPLE)
    start: Bytes = cast(Bytes, view.buf)
    PyBuffer_Release(address(view))
    return start


@cfunc
@inline
@nogil
@exceptval(check=False)
def low_bytes(count: size) -> u64:
    """A mask of up to eight bytes. Two shifts, since one of 64 bits is undefined."""
    return (cast(u64, 1) << 4 * count << 4 * count) - 1


def fill_padded(points: Any, ends: Any, count: size, out: Any, width: size) -> None:
    """Copy each text to the start of its row of `width` code points."""
    source: Bytes = start_of(points)
    bounds: pointer[i64] = cast(pointer[i64], start_of(ends))
    rows: Bytes = start_of(out)
    row: size
    with nogil:
        for row in range(count):
            memcpy(rows + 4 * width * row, source + 4 * bounds[row], 4 * (bounds[row + 1] - bounds[row]))


def fill_views(utf8: Any, ends: Any, count: size, out: Any) -> None:
    """Write Arrow's 16-byte view of each text, for one buffer that begins with the first text."""
    source: Bytes = start_of(utf8)
    bounds: pointer[i64] = cast(pointer[i64], start_of(ends))
    view: Bytes = start_of(out)
    row: size
    with nogil:
        for row in range(count):
            text: Bytes = source + bounds[row]
            length: size = bounds[row + 1] - bounds[row]
            if length > 12:
                store64(view, length | cast(u64, load32(text)) << 32)
                store64(view + 8, cast(u64, bounds[row] - bounds[0]) << 32)
            elif bounds[count] - bounds[row] >= 12:
                store64(view, length | (load32(text) & low_bytes(min(length, 4))) << 32)
                store64(view + 8, load64(text + 4) & low_bytes(max(length, 4) - 4))
            else:
                store64(view, length)
                store64(view + 8, 0)
                memcpy(view + 4, text, length)
            view += 16
