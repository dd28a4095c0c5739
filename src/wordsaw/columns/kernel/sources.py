"""Rows of text where they lie: in `str` objects, a NumPy array or Arrow buffers."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, pointer
from cython.cimports.cpython.buffer import PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.cpython.ref import PyObject
from cython.cimports.cpython.tuple import PyTuple_GET_ITEM
from cython.cimports.cpython.unicode import PyUnicode_Check, PyUnicode_GET_LENGTH
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import NULL_TEXT, UCS4, UTF8, Text, text_of
    from wordsaw.columns.kernel.native import Bytes, Points, i32, i64, load32, load64, size, u8, u32

Offset: Any = cython.fused_type(i32, i64)


@cfunc
@inline
@exceptval(check=False)
def set_text(text: pointer[Text], data: cython.p_void, length: size, form: u8) -> cython.void:
    """Field by field: to copy a whole `Text` that has just been written stalls the CPU."""
    text.data, text.length, text.form = cast(Bytes, data), length, form


@cfunc
def bytes_at(location: cython.size_t) -> Bytes:
    return cast(Bytes, location)


@cfunc
@exceptval(check=False)
def first_fall(offsets: pointer[Offset], count: size) -> size:
    """The first row whose offsets are negative or out of order, or `count`."""
    signs: Offset = offsets[0]
    row: size
    for row in range(count):  # the usual case, in a loop that vectorises
        signs |= offsets[row + 1] | offsets[row + 1] - offsets[row]
    for row in range(count if signs < 0 else 0):
        if not 0 <= offsets[row] <= offsets[row + 1]:
            return row
    return count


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
    def view(self, row: size, text: pointer[Text]) -> cython.void:
        set_text(text, cython.NULL, 0, NULL_TEXT)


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


@cclass
class Padded(Source):
    """A contiguous NumPy `U` array: UCS-4 rows of one width, filled up with zeros."""

    buffer: cython.Py_buffer
    data: Points
    width: size

    def __init__(self, array: Any) -> None:
        PyObject_GetBuffer(array, address(self.buffer), 0)
        self.data, self.count, self.width = cast(Points, self.buffer.buf), array.size, array.itemsize // 4
        text = declare(Text)
        row: size
        index: size
        for row in range(self.count):
            self.view(row, address(text))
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
        row: size = first_fall(self.wide, self.count) if large else first_fall(self.narrow, self.count)
        if row < self.count:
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
    def view(self, row: size, text: pointer[Text]) -> cython.void:
        start: size = self.bound(row)
        if self.is_null(row):
            set_text(text, cython.NULL, 0, NULL_TEXT)
        else:
            set_text(text, self.data + start, self.bound(row + 1) - start, UTF8)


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
    def view(self, row: size, text: pointer[Text]) -> cython.void:
        entry: Bytes = self.views + 16 * row
        if self.is_null(row):
            set_text(text, cython.NULL, 0, NULL_TEXT)
        elif load32(entry) > 12:
            set_text(text, self.buffers[load32(entry + 8)] + load32(entry + 12), load32(entry), UTF8)
        else:
            set_text(text, entry + 4, load32(entry), UTF8)
