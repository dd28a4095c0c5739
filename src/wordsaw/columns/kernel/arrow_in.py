"""Rows of text in Arrow's buffers, read through its C data interface and checked before kernels see them."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.pycapsule import PyCapsule_GetPointer
from cython.cimports.libc.string import memcmp
from cython.cimports.wordsaw.columns.arrow_abi import ArrowArray, ArrowArrayStream, ArrowSchema

if not cython.compiled:
    from wordsaw.columns.kernel.arrow_out import array_capsule, array_in, schema_capsule, schema_in
    from wordsaw.columns.kernel.jobs import NULL_TEXT, UTF8, Text
    from wordsaw.columns.kernel.native import Bytes, i32, i64, load32, size, u16, u32
    from wordsaw.columns.kernel.packing import loaded_modules
    from wordsaw.columns.kernel.sources import Source, set_text

Offset: Any = cython.fused_type(i32, i64)
#: For each of Arrow's integer formats, its width in bytes.
INDEX_WIDTHS = {b"c": 1, b"C": 1, b"s": 2, b"S": 2, b"i": 4, b"I": 4, b"l": 8, b"L": 8}
views_may_crash = declare(cython.bint, True)  # until pyarrow is seen to be new enough; see `exportable`


@cfunc
def damaged(cause: str) -> object:
    return ValueError(f"the Arrow column is damaged: {cause}")


@cfunc
@exceptval(check=False)
def first_fall(offsets: pointer[Offset], count: size) -> size:
    """The first row whose offsets are negative or out of order, or `count`."""
    signs: Offset = offsets[0]
    row: size
    for row in range(count):  # the usual case, without a branch
        signs |= offsets[row + 1] | offsets[row + 1] - offsets[row]
    for row in range(count if signs < 0 else 0):
        if not 0 <= offsets[row] <= offsets[row + 1]:
            return row
    return count


@cython.no_gc
@cclass
class ArrowRows(Source):
    """What all Arrow layouts share: a slice offset and a validity bitmap."""

    owner: object  # keeps the buffers alive
    offset: size
    validity: Bytes

    @cfunc
    def read(self, schema: pointer[ArrowSchema], array: pointer[ArrowArray]) -> cython.void:
        """Take in and check the buffers after the bitmap. Arrow's null type has none."""
        self.nulls = self.count

    @cython.final
    @cfunc
    @inline
    @exceptval(check=False)
    def is_null(self, row: size) -> cython.bint:
        bit: size = self.offset + row
        return self.validity != cython.NULL and not self.validity[bit >> 3] >> (bit & 7) & 1


@cython.final
@cython.no_gc
@cclass
class Offsets(ArrowRows):
    """Arrow's `string` and `large_string`. The last offset is trusted: the interface has no buffer sizes."""

    narrow: pointer[i32]
    wide: pointer[i64]
    data: Bytes

    def __init__(self, first: size, lines: Any, large: cython.bint) -> None:
        """Rows that another kernel made: `lines` has a `length`, and the addresses of Arrow's `buffers`."""
        self.owner, self.first, self.count = lines, first, lines.length
        offsets: cython.size_t = lines.buffers[1]
        data: cython.size_t = lines.buffers[2]
        self.take_buffers(cast(cython.p_void, offsets), cast(Bytes, data), large)

    @cfunc
    def read(self, schema: pointer[ArrowSchema], array: pointer[ArrowArray]) -> cython.void:
        if array.n_buffers != 3 or not array.buffers[1]:
            raise damaged("it has no offsets buffer")
        self.take_buffers(array.buffers[1], cast(Bytes, array.buffers[2]), schema.format[0] == ord("U"))

    @cfunc
    def take_buffers(self, offsets: cython.p_void, data: Bytes, large: cython.bint) -> cython.void:
        if large:
            self.wide = cast(pointer[i64], offsets) + self.offset
        else:
            self.narrow = cast(pointer[i32], offsets) + self.offset
        row: size = first_fall(self.wide, self.count) if large else first_fall(self.narrow, self.count)
        if row < self.count:
            raise damaged(f"the offsets of row {self.first + row} are out of order")
        self.data, self.units = data, self.bound(self.count) - self.bound(0)
        if self.units and not data:
            raise damaged("it has no data buffer")

    @cfunc
    @inline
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


@cython.final
@cython.no_gc
@cclass
class Views(ArrowRows):
    """Arrow's `string_view`: a length, then up to 12 bytes in place or a buffer's number and an offset."""

    views: Bytes
    buffers: pointer[Bytes]

    @cfunc
    def read(self, schema: pointer[ArrowSchema], array: pointer[ArrowArray]) -> cython.void:
        count: size = array.n_buffers - 3  # the others are the bitmap, the views and the sizes
        if count < 0 or not array.buffers[1] or (count and not array.buffers[count + 2]):
            raise damaged("it lacks a buffer")
        self.views = cast(Bytes, array.buffers[1]) + 16 * self.offset
        self.buffers = cast(pointer[Bytes], array.buffers + 2)
        sizes: pointer[i64] = cast(pointer[i64], array.buffers[count + 2])
        row: size
        for row in range(self.count):
            if self.is_null(row):
                continue
            view: Bytes = self.views + 16 * row
            length: i64 = load32(view)
            buffer: u32 = load32(view + 8)
            if length > 12 and (buffer >= count or load32(view + 12) + length > sizes[buffer]):
                raise damaged(f"row {self.first + row} lies outside its buffers")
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


@cython.final
@cython.no_gc
@cclass
class Categories(ArrowRows):
    """Arrow's `dictionary`: each row is the index of a text in another column."""

    texts: Source
    dictionary: pointer[ArrowArray]
    indices: Bytes
    width: size

    @cfunc
    def read(self, schema: pointer[ArrowSchema], array: pointer[ArrowArray]) -> cython.void:
        self.width = INDEX_WIDTHS.get(cast(bytes, schema.format), 0)
        if not self.width or not array.dictionary or array.n_buffers != 2 or not array.buffers[1]:
            raise damaged("it lacks its dictionary or its indices")
        if self.texts is None or not is_same(schema.dictionary, self.dictionary, array.dictionary):
            self.texts = arrow_source(self.owner, None, schema.dictionary, array.dictionary)
        self.dictionary = array.dictionary
        self.indices = cast(Bytes, array.buffers[1]) + self.width * self.offset
        text = declare(Text)
        row: size
        for row in range(self.count):
            if self.is_null(row):
                continue
            if not 0 <= self.index(row) < self.texts.count:
                raise damaged(f"row {self.first + row} lies outside its dictionary")
            self.view(row, address(text))
            self.units += text.length
            self.nulls += text.form == NULL_TEXT

    @cfunc
    @inline
    @exceptval(check=False)
    def index(self, row: size) -> i64:
        if self.width >= 4:
            return (
                cast(pointer[u32], self.indices)[row]
                if self.width == 4
                else cast(pointer[i64], self.indices)[row]
            )
        return cast(pointer[u16], self.indices)[row] if self.width == 2 else self.indices[row]

    @cfunc
    @exceptval(check=False)
    def view(self, row: size, text: pointer[Text]) -> cython.void:
        if self.is_null(row):
            set_text(text, cython.NULL, 0, NULL_TEXT)
        else:
            self.texts.view(self.index(row), text)


@cfunc
@exceptval(check=False)
def is_same(
    schema: pointer[ArrowSchema], one: pointer[ArrowArray], other: pointer[ArrowArray]
) -> cython.bint:
    """Whether two arrays are the same rows of the same buffers. Each export of views has its own sizes."""
    if one.length != other.length or one.offset != other.offset or one.n_buffers != other.n_buffers:
        return False
    count: size = max(one.n_buffers - (schema.format[0] == ord("v")), 0)
    return not one.dictionary and not memcmp(one.buffers, other.buffers, count * cython.sizeof(Bytes))


@cfunc
def empty_source(schema: pointer[ArrowSchema]) -> ArrowRows | None:
    """A source of the class that reads this layout, or None if it is not text."""
    layout: cython.p_const_char = schema.format
    if schema.dictionary:
        return None if empty_source(schema.dictionary) is None else Categories.__new__(Categories)
    if layout[0] == ord("u") or layout[0] == ord("U"):
        return Offsets.__new__(Offsets)
    if layout[0] == ord("v") and layout[1] == ord("u"):
        return Views.__new__(Views)
    return ArrowRows.__new__(ArrowRows) if layout[0] == ord("n") else None


@cfunc
def arrow_source(
    owner: object, last: Source | None, schema: pointer[ArrowSchema], array: pointer[ArrowArray]
) -> Source:
    """The rows of a chunk, which follow those of `last`."""
    first: size = 0 if last is None else last.first + last.count
    source: ArrowRows | None = empty_source(schema)
    if source is None or array.length < 0 or array.offset < 0:
        raise damaged("its length or offset is negative")
    source.owner, source.first, source.count, source.offset = owner, first, array.length, array.offset
    row: size
    if array.null_count and array.n_buffers and array.buffers[0]:
        source.validity = cast(Bytes, array.buffers[0])
        for row in range(source.count):
            source.nulls += source.is_null(row)
    if isinstance(last, Categories):  # chunks often share a large dictionary, which is checked only once
        coded: Categories = cast(Categories, source)
        coded.texts, coded.dictionary = cast(Categories, last).texts, cast(Categories, last).dictionary
    if source.count:
        source.read(schema, array)
    return source


@cfunc
def add_chunk(sources: list[Source], schema: object, array: object) -> cython.void:
    """Add the rows in a capsule to those of the chunks before it, unless there are none."""
    last: Source | None = sources[len(sources) - 1] if sources else None
    if not schema_in(schema).release or not array_in(array).release:
        raise damaged("another reader has taken its buffers")
    if not array_in(array).length:
        return
    if empty_source(schema_in(schema)) is None:
        import nanoarrow

        described = nanoarrow.Schema(schema)
        kind = (described.value_type if schema_in(schema).dictionary else described).type.name.lower()
        fix = "Pass one column of the table." if kind == "struct" else "Cast the column to a string type."
        raise TypeError(f"row 0 is Arrow {kind}, not text. {fix}")
    sources.append(arrow_source(array, last, schema_in(schema), array_in(array)))


@cfunc
def exportable(pyarrow: Any, column: Any) -> object:
    """The same column. A cast of short texts to views leaves a None buffer, and pyarrow 21 crashes on it."""
    if not isinstance(column, (pyarrow.Array, pyarrow.ChunkedArray)):
        return column
    kind = column.type
    if getattr(kind, "value_type", kind) != pyarrow.string_view():
        return column
    if isinstance(column, pyarrow.ChunkedArray):
        return pyarrow.chunked_array([exportable(pyarrow, chunk) for chunk in column.chunks], kind)
    if isinstance(column, pyarrow.DictionaryArray):
        texts = exportable(pyarrow, column.dictionary)
        return pyarrow.DictionaryArray.from_arrays(column.indices, texts, ordered=kind.ordered, safe=False)
    if kind != pyarrow.string_view():
        return column
    validity, *others = column.buffers()
    buffers = [validity, *[pyarrow.py_buffer(b"") if buffer is None else buffer for buffer in others]]
    return pyarrow.Array.from_buffers(kind, len(column), buffers, offset=column.offset)


@cfunc
def arrow_sources(column: Any) -> list[Source]:
    """A source for each chunk of an object that has `__arrow_c_array__` or `__arrow_c_stream__`."""
    global views_may_crash
    if views_may_crash and loaded_modules.get("pyarrow"):
        views_may_crash = loaded_modules["pyarrow"].__version__ < "27"
        column = exportable(loaded_modules["pyarrow"], column)
    sources: list[Source] = []
    export = getattr(column, "__arrow_c_array__", None)
    if export is not None:
        schema, array = export()
        add_chunk(sources, schema, array)
        return sources
    capsule, schema = column.__arrow_c_stream__(), schema_capsule()
    stream: pointer[ArrowArrayStream] = cast(
        pointer[ArrowArrayStream], PyCapsule_GetPointer(capsule, "arrow_array_stream")
    )
    if not stream.release:
        raise damaged("another reader has taken its buffers")
    failure: cython.int = stream.get_schema(stream, schema_in(schema))
    while not failure:
        array = array_capsule()
        chunk: pointer[ArrowArray] = array_in(array)
        with nogil:  # the producer may be waiting for a thread that needs the GIL
            failure = stream.get_next(stream, chunk)
        if not failure:
            if not chunk.release:
                return sources
            add_chunk(sources, schema, array)
    message: cython.p_const_char = stream.get_last_error(stream)
    cause = cast(bytes, message).decode(errors="replace") if message else f"error {failure}"
    raise ValueError(f"the Arrow stream could not be read: {cause}")
