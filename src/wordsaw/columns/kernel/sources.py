"""Rows of text where they lie: in `str` objects or a NumPy array. `arrow_in` has Arrow's layouts."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, pointer
from cython.cimports.cpython.buffer import PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.cpython.ref import PyObject
from cython.cimports.cpython.tuple import PyTuple_GET_ITEM
from cython.cimports.cpython.unicode import PyUnicode_Check, PyUnicode_GET_LENGTH
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    either,
    greater32,
    load,
    prefetch,
    repeat32,
    shift_right32,
    top_bits,
)

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import NULL_TEXT, UCS4, UTF8, Text, text_of
    from wordsaw.columns.kernel.native import Bytes, Points, load64, size, u8, u32


@cfunc
@inline
@exceptval(check=False)
def set_text(text: pointer[Text], data: cython.p_void, length: size, form: u8) -> cython.void:
    """Field by field: to copy a whole `Text` that has just been written stalls the CPU."""
    text.data, text.length, text.form = cast(Bytes, data), length, form


@cfunc
@exceptval(check=False)
def are_characters(points: Points, count: size) -> cython.bint:
    """Whether none is beyond Unicode's last plane."""
    beyond: Vector = repeat32(0)
    planes: u32 = 0
    index: size
    for index in range(0, count - 3, 4):
        beyond = either(beyond, greater32(shift_right32(load(points + index), 16), repeat32(0x10)))
    for index in range(count & -4, count):
        planes = max(planes, points[index] >> 16)
    return planes <= 0x10 and not top_bits(beyond)


@cython.no_gc
@cclass
class Source:
    """Consecutive rows of a column, which are checked as far as kernels rely on them. Here all are null."""

    first = declare(size, visibility="readonly")  # the first row's number in the column
    count = declare(size, visibility="readonly")
    units = declare(size, visibility="readonly")  # the length of all texts together, as a measure of work
    nulls = declare(size, visibility="readonly")

    @cfunc
    @exceptval(check=False)
    def view(self, row: size, text: pointer[Text]) -> cython.void:
        set_text(text, cython.NULL, 0, NULL_TEXT)


@cython.no_gc
@cclass
class Strings(Source):
    """A tuple, so that no other thread can free a text while a kernel reads it."""

    items = declare(tuple, visibility="readonly")

    def __init__(self, items: Any) -> None:
        self.items = items
        self.count = len(self.items)
        row: size
        for row in range(self.count):
            item: pointer[PyObject] = PyTuple_GET_ITEM(self.items, row)
            if PyUnicode_Check(cast(object, item)):
                self.units += PyUnicode_GET_LENGTH(cast(object, item))
            elif cast(object, item) is None:
                self.nulls += 1
            else:
                kind = type(cast(object, item)).__name__
                raise TypeError(f"row {row} is {kind}, not str. Convert it to text or leave it out.")

    @cfunc
    @exceptval(check=False)
    def view(self, row: size, text: pointer[Text]) -> cython.void:
        if row + 16 < self.count:
            prefetch(PyTuple_GET_ITEM(self.items, row + 16))
        item: pointer[PyObject] = PyTuple_GET_ITEM(self.items, row)
        if cast(object, item) is None:
            set_text(text, cython.NULL, 0, NULL_TEXT)
        else:
            found: Text = text_of(cast(object, item))
            set_text(text, found.data, found.length, found.form)


@cython.no_gc
@cclass
class Utf8Text(Source):
    """One row of UTF-8."""

    content: bytes

    def __init__(self, content: bytes) -> None:
        self.content, self.count, self.units = content, 1, len(content)

    @cfunc
    @exceptval(check=False)
    def view(self, row: size, text: pointer[Text]) -> cython.void:
        set_text(text, cast(cython.p_char, self.content), self.units, UTF8)


@cython.no_gc
@cclass
class FixedWidth(Source):
    """A contiguous NumPy `U` array: UCS-4 rows of one width, filled up with zeros."""

    buffer: cython.Py_buffer
    data: Points
    width: size

    def __init__(self, array: Any) -> None:
        PyObject_GetBuffer(array, address(self.buffer), 0)
        self.data, self.count, self.width = cast(Points, self.buffer.buf), array.size, array.itemsize // 4
        text = declare(Text)
        row: size
        for row in range(self.count):
            self.view(row, address(text))
            if not are_characters(cast(Points, text.data), text.length):
                raise ValueError(f"row {row} holds a value above U+10FFFF, which is not a character")
            self.units += text.length

    def __dealloc__(self) -> None:
        PyBuffer_Release(address(self.buffer))

    @cfunc
    @exceptval(check=False)
    def view(self, row: size, text: pointer[Text]) -> cython.void:
        points: Points = self.data + row * self.width
        length: size = self.width
        while length >= 8 and not (
            load64(points + length - 2)
            | load64(points + length - 4)
            | load64(points + length - 6)
            | load64(points + length - 8)
        ):
            length -= 8
        while length and not points[length - 1]:
            length -= 1
        set_text(text, points, length, UCS4)
