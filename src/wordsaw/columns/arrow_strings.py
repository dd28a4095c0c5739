"""Texts that a kernel wrote, as an Arrow column of the caller's own library and layout.

The texts come as three buffers of bytes: their UTF-8, their int64 ends in it, and either a byte for each row
that says whether it is valid, or nothing if all are.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from wordsaw.columns._packing import narrow_offsets, string_views
from wordsaw.columns.ragged import view

#: Arrow counts the bytes of a `string` array, and of each buffer of a `string_view` array, in 31 bits.
MAX_NARROW = 2**31 - 1


def arrow_like(column: Any, utf8: Any, ends: Any, valid: Any) -> Any:
    """The texts as the kind of object that `column` is; a `nanoarrow.Array` if its library is unknown."""
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow and isinstance(column, (pyarrow.Array, pyarrow.ChunkedArray)):
        return _pyarrow_like(pyarrow, column, utf8, ends, valid)
    import nanoarrow

    buffers = [_bitmap(valid), memoryview(ends), memoryview(utf8)]
    array = nanoarrow.c_array_from_buffers(
        _large_string(), len(ends) // 8 - 1, buffers, validation_level="none"
    )
    polars = sys.modules.get("polars")
    if polars and isinstance(column, polars.Series):
        return polars.Series(array).alias(column.name)
    return nanoarrow.Array(array)


@cache
def _large_string() -> Any:
    import nanoarrow

    return nanoarrow.c_schema(nanoarrow.large_string())


def _bitmap(valid: Any) -> Any:
    if not len(valid):
        return None
    import numpy

    return numpy.packbits(view(valid, "bool"), bitorder="little")


@cache
def _layouts() -> dict[int, str]:
    """For each of pyarrow's string types, the `struct` code of its offsets."""
    import pyarrow

    return {pyarrow.string().id: "i", pyarrow.large_string().id: "q", pyarrow.string_view().id: "views"}


def _pyarrow_like(pyarrow: Any, column: Any, utf8: Any, ends: Any, valid: Any) -> Any:
    kind = getattr(column.type, "storage_type", column.type)
    layout, chunked = _layouts()[kind.id], isinstance(column, pyarrow.ChunkedArray)
    if len(utf8) <= MAX_NARROW or layout == "q":
        array = _pyarrow_array(pyarrow, kind, layout, utf8, ends, valid)
        return pyarrow.chunked_array([array]) if chunked else array
    if layout == "i" and not chunked:  # one array cannot hold it otherwise
        return _pyarrow_array(pyarrow, pyarrow.large_string(), "q", utf8, ends, valid)
    arrays = [_pyarrow_array(pyarrow, kind, layout, *piece) for piece in _narrow_pieces(utf8, ends, valid)]
    return pyarrow.chunked_array(arrays) if chunked else pyarrow.concat_arrays(arrays)


def _pyarrow_array(pyarrow: Any, kind: Any, layout: str, utf8: Any, ends: Any, valid: Any) -> Any:
    rows = ends if layout == "q" else narrow_offsets(ends) if layout == "i" else string_views(utf8, ends)
    wrap = pyarrow.py_buffer
    buffers = [wrap(_bitmap(valid)) if len(valid) else None, wrap(rows), wrap(utf8)]
    return pyarrow.Array.from_buffers(kind, len(ends) // 8 - 1, buffers)


def _narrow_pieces(utf8: Any, ends: Any, valid: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Runs of rows that each fit 32-bit offsets."""
    bounds, start = view(ends, "int64"), 0
    while start < len(bounds) - 1:
        first = bounds[start]
        stop = int(bounds.searchsorted(first + MAX_NARROW, "right")) - 1
        if stop == start:
            raise ValueError(f"the result for row {start} passes 2 GiB. Cast the column to large_string.")
        own_ends = (bounds[start : stop + 1] - first).view("uint8")
        yield memoryview(utf8)[first : bounds[stop]], own_ends, memoryview(valid)[start:stop]
        start = stop


def map_bytes(column: Any, convert: Callable[[int, int, int], None]) -> Any:
    """A pyarrow column with offsets, after `convert(address, count, out)` of its text. Otherwise None."""
    pyarrow = sys.modules.get("pyarrow")
    if not pyarrow or not isinstance(column, (pyarrow.Array, pyarrow.ChunkedArray)):
        return None
    kind = column.type
    code = _layouts().get(kind.id)
    if code not in ("i", "q"):
        return None
    if isinstance(column, pyarrow.Array):
        return _mapped_array(pyarrow, column, code, convert)
    return pyarrow.chunked_array(
        [_mapped_array(pyarrow, part, code, convert) for part in column.chunks], kind
    )


def _mapped_array(pyarrow: Any, array: Any, code: Any, convert: Callable[[int, int, int], None]) -> Any:
    start, count = array.offset, len(array)
    if not count:
        return array
    validity, offsets, data = array.buffers()
    bounds = memoryview(offsets)[: (start + count + 1) * (4 if code == "i" else 8)].cast(code)
    first, last = bounds[start], bounds[-1]
    if not 0 <= first <= last <= (data.size if data else 0):
        raise ValueError("the Arrow column is damaged: its offsets lie outside its text")
    result = pyarrow.allocate_buffer(last - first)
    if last > first:
        convert(data.address + first, last - first, result.address)
    if first:  # a slice: drop the rows before it, as far as whole bytes of the bitmap allow
        import numpy

        dropped, start = start - start % 8, start % 8
        offsets = pyarrow.py_buffer(numpy.maximum(numpy.asarray(bounds[dropped:]) - first, 0))
        validity = validity.slice(dropped // 8) if validity else None
    return pyarrow.Array.from_buffers(array.type, count, [validity, offsets, result], offset=start)
