"""Rows of text where they lie: in `str` objects, a NumPy array or Arrow buffers."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, pointer
from cython.cimports.cpython.buffer import PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.cpython.ref import PyObject
from cython.cimports.cpython.tuple import PyTuple_GET_ITEM
from cython.cimports.cpython.unicode import PyUnicode_Check, PyUnicode_GET_LENGTH
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import NULL_TEXT, UCS4, UTF8, Text, text_of
    from wordsaw.columns.kernel.native import Bytes, Points, i32, i64, load32, load64, size, u32


@cfunc
@exceptval(check=False)
def null_text() -> Text:
    text = declare(Text)
    text.data, text.length, text.form = cython.NULL, 0, NULL_TEXT
    return text


@cfunc
def bytes_at(location: cython.size_t) -> Bytes:
    return cast(Bytes, location)


@cclass
class Source:
    """Consecutive rows of a column, which are checked as far as kernels rely on them. Here all are null."""

    first = declare(size, visibility="readonly")  # the first row's number in the column
    count = declare(size, visibility="readonly")
    units = declare(size, visibility="readonly")  # the length of all texts together, as a measure of work
    nulls = declare(size, visibility="readonly")

    def __init__(self, first: size, count: size) -> None:
        self.first, self.count, self.nulls = first, count, count

    @cfunc
    @exceptval(check=False)
    def text(self, row: size) -> Text:
        return null_text()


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
    def text(self, row: size) -> Text:
        if row + 16 < self.count:
            prefetch(PyTuple_GET_ITEM(self.items, row + 16))
        item: pointer[PyObject] = PyTuple_GET_ITEM(self.items, row)
        return null_text() if cast(object, item) is None else text_of(cast(object, item))


@cclass
class Padded(Source):
    """A contiguous NumPy `U` array: UCS-4 rows of one width, filled up with zeros."""

    buffer: cython.Py_buffer
    data: Points
    width: size

    def __init__(self, array: Any) -> None:
        PyObject_GetBuffer(array, address(self.buffer), 0)
        self.data, self.count, self.width = cast(Points, self.buffer.buf), array.size, array.itemsize // 4
        row: size
        index: size
        for row in range(self.count):
            text: Text = self.text(row)
            invalid: u32 = 0
            for index in range(text.length):
                invalid |= cast(Points, text.data)[index] > 0x10FFFF
            if invalid:
                raise ValueError(f"row {row} holds a value above U+10FFFF, which is not a character")
            self.units += text.length

    def __dealloc__(self) -> None:
        PyBuffer_Release(address(self.buffer))

    @cfunc
    @exceptval(check=False)
    def text(self, row: size) -> Text:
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
        text = declare(Text)
        text.data, text.length, text.form = cast(Bytes, points), length, UCS4
        return text


@cclass
class ArrowRows(Source):
    """What all Arrow layouts share: a slice offset and a validity bitmap."""

    array = declare(object, visibility="readonly")  # the nanoarrow `CArray`, which owns the buffers
    offset: size
    validity: Bytes

    def __init__(self, first: size, array: Any) -> None:
        self.array, self.first, self.count, self.offset = array, first, array.length, array.offset
        self.validity = bytes_at(array.buffers[0] if array.null_count else 0)
        row: size
        if self.validity:
            for row in range(self.count):
                self.nulls += self.is_null(row)

    @cython.final
    @cfunc
    @cython.inline
    @exceptval(check=False)
    def is_null(self, row: size) -> cython.bint:
        bit: size = self.offset + row
        return self.validity != cython.NULL and not self.validity[bit >> 3] >> (bit & 7) & 1


@cclass
class Offsets(ArrowRows):
    """Arrow's `string` and `large_string`. The last offset is trusted: the interface has no buffer sizes."""

    narrow: pointer[i32]
    wide: pointer[i64]
    data: Bytes

    def __init__(self, first: size, array: Any, large: cython.bint) -> None:
        ArrowRows.__init__(self, first, array)
        _, offsets, data = array.buffers
        self.data = bytes_at(data)
        if not offsets:
            raise ValueError("the Arrow column has no offsets buffer, so it is damaged")
        if large:
            self.wide = cast(pointer[i64], bytes_at(offsets)) + self.offset
        else:
            self.narrow = cast(pointer[i32], bytes_at(offsets)) + self.offset
        row: size
        for row in range(self.count):
            if not 0 <= self.bound(row) <= self.bound(row + 1):
                raise ValueError(
                    f"the Arrow column is damaged: the offsets of row {first + row} are out of order"
                )
        self.units = self.bound(self.count) - self.bound(0)
        if self.units and not data:
            raise ValueError("the Arrow column has no data buffer, so it is damaged")

    @cython.final
    @cfunc
    @cython.inline
    @exceptval(check=False)
    def bound(self, row: size) -> size:
        return self.wide[row] if self.wide else self.narrow[row]

    @cfunc
    @exceptval(check=False)
    def text(self, row: size) -> Text:
        if self.is_null(row):
            return null_text()
        text = declare(Text)
        text.data, text.length, text.form = (
            self.data + self.bound(row),
            self.bound(row + 1) - self.bound(row),
            UTF8,
        )
        return text


@cclass
class Views(ArrowRows):
    """Arrow's `string_view`: a length, then up to 12 bytes in place or a buffer's number and an offset."""

    views: Bytes
    table: bytearray
    buffers: pointer[Bytes]

    def __init__(self, first: size, array: Any) -> None:
        ArrowRows.__init__(self, first, array)
        _, views, *buffers, sizes_at = array.buffers
        if not views or (buffers and not sizes_at):
            raise ValueError("the Arrow column lacks a buffer, so it is damaged")
        self.views = bytes_at(views) + 16 * self.offset
        self.table = bytearray(8 + 8 * len(buffers))
        self.buffers = cast(pointer[Bytes], cast(cython.p_char, self.table))
        count: size = len(buffers)
        row: size
        for row in range(count):
            self.buffers[row] = bytes_at(buffers[row])
        sizes: pointer[i64] = cast(pointer[i64], bytes_at(sizes_at))
        for row in range(self.count):
            if self.is_null(row):
                continue
            view: Bytes = self.views + 16 * row
            length: i64 = load32(view)
            buffer: u32 = load32(view + 8)
            if length > 12 and (buffer >= count or load32(view + 12) + length > sizes[buffer]):
                raise ValueError(f"the Arrow column is damaged: row {first + row} lies outside its buffers")
            self.units += length

    @cfunc
    @exceptval(check=False)
    def text(self, row: size) -> Text:
        if self.is_null(row):
            return null_text()
        view: Bytes = self.views + 16 * row
        text = declare(Text)
        text.data, text.length, text.form = view + 4, load32(view), UTF8
        if text.length > 12:
            text.data = self.buffers[load32(view + 8)] + load32(view + 12)
        return text
