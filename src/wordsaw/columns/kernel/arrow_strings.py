"""Texts that a kernel wrote, as an Arrow column of the caller's own library and layout."""

from typing import Any

import cython
from cython import cfunc, declare

if not cython.compiled:
    from wordsaw.columns.kernel.arrow_in import exportable
    from wordsaw.columns.kernel.arrow_out import string_column, to_pyarrow
    from wordsaw.columns.kernel.blocks import Buffer
    from wordsaw.columns.kernel.packing import loaded_modules

#: Arrow counts the bytes of a `string` array, and of each buffer of a `string_view` array, in 31 bits.
MAX_NARROW = 2**31 - 1
#: How the C data interface spells each of pyarrow's string types, by the type's `id`.
string_formats = declare(dict, {})


@cfunc
def arrow_like(column: Any, validity: object, ends: Buffer, utf8: Buffer) -> object:
    """The texts as the kind of object that `column` is; a `nanoarrow.Array` if its library is unknown."""
    pyarrow = loaded_modules.get("pyarrow")
    if pyarrow is not None and isinstance(column, pyarrow.Array):
        return pyarrow_array(pyarrow, column.type, validity, ends, utf8)
    if pyarrow and isinstance(column, pyarrow.ChunkedArray):
        array = pyarrow_array(pyarrow, column.type, validity, ends, utf8)
        if utf8.length > MAX_NARROW and column.type == pyarrow.string():
            return pyarrow.chunked_array(narrow_pieces(pyarrow, array, column.type, ends))
        return pyarrow.chunked_array([array])
    texts = string_column(b"U", validity, ends, utf8)
    polars = loaded_modules.get("polars")
    if polars and isinstance(column, polars.Series):
        series = polars.Series(texts).alias(column.name)
        return series if column.dtype == polars.String else series.cast(polars.Categorical)
    import nanoarrow

    return nanoarrow.Array(texts)


@cfunc
def has_offsets(column: Any) -> cython.bint:
    """Whether it is pyarrow's, and of the type `string` or `large_string`."""
    pyarrow = loaded_modules.get("pyarrow")
    if pyarrow is None or not isinstance(column, (pyarrow.Array, pyarrow.ChunkedArray)):
        return False
    return format_of(pyarrow, column.type) in (b"u", b"U")


@cfunc
def format_of(pyarrow: Any, kind: Any) -> bytes | None:
    if not string_formats:
        kinds = pyarrow.string(), pyarrow.large_string(), pyarrow.string_view()
        string_formats.update({kinds[0].id: b"u", kinds[1].id: b"U", kinds[2].id: b"vu"})
    return string_formats.get(kind.id)


@cfunc
def pyarrow_array(pyarrow: Any, kind: Any, validity: object, ends: Buffer, utf8: Buffer) -> Any:
    """An array of the type `kind`, or of a wider one if that cannot hold the texts."""
    layout = format_of(pyarrow, kind)
    narrow: cython.longlong = MAX_NARROW
    if layout is not None and (utf8.length <= narrow or layout == b"U"):
        return to_pyarrow(string_column(layout, validity, ends, utf8), pyarrow.Array, kind)
    if hasattr(kind, "storage_type"):
        return pyarrow_array(pyarrow, kind.storage_type, validity, ends, utf8)
    wide = pyarrow_array(pyarrow, pyarrow.large_string(), validity, ends, utf8)
    if layout == b"vu":
        return pyarrow.concat_arrays(narrow_pieces(pyarrow, wide, kind, ends))
    if layout == b"u":
        return wide
    coded = wide.dictionary_encode()
    fits = len(coded.dictionary) <= 1 << kind.index_type.bit_width - 1  # chunks may have had their own
    indices = coded.indices.cast(kind.index_type) if fits else coded.indices
    return pyarrow.DictionaryArray.from_arrays(
        indices, exportable(pyarrow, coded.dictionary.cast(kind.value_type))
    )


@cfunc
def narrow_pieces(pyarrow: Any, wide: Any, kind: Any, ends: Buffer) -> list[Any]:
    """A `large_string` array as runs of rows that each fit the 32-bit offsets of `kind`."""
    from bisect import bisect_right

    bounds, start, pieces = memoryview(ends).cast("q"), 0, []
    while start < len(wide):
        stop = bisect_right(bounds, bounds[start] + MAX_NARROW) - 1
        if stop == start:
            raise ValueError(f"the result for row {start} passes 2 GiB. Cast the column to large_string.")
        piece = pyarrow.concat_arrays([wide[start:stop]])  # a copy, whose offsets start at 0
        pieces.append(exportable(pyarrow, piece.cast(kind)))
        start = stop
    return pieces
