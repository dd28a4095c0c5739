"""Texts that a kernel wrote, as an Arrow column of the caller's own library and layout."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from wordsaw.columns._packing import fill_views

#: Arrow counts the bytes of a `string` array, and of each buffer of a `string_view` array, in 31 bits.
MAX_NARROW = 2**31 - 1
TYPE_NAMES = {"u": "string", "U": "large_string", "vu": "string_view"}


class StringLanes:
    """NumPy arrays: row `i` is `utf8[ends[i]:ends[i + 1]]`. `valid` is empty if no row is null."""

    __slots__ = ("ends", "utf8", "valid")

    def __init__(self, utf8: Any, ends: Any, valid: Any) -> None:
        self.utf8, self.ends, self.valid = utf8, ends, valid

    def narrow_pieces(self) -> "Iterator[StringLanes]":
        """Runs of rows that each fit Arrow's 32-bit offsets."""
        start = 0
        while start < len(self.ends) - 1:
            first = self.ends[start]
            stop = int(self.ends.searchsorted(first + MAX_NARROW, "right")) - 1
            if stop == start:
                raise ValueError(f"the result for row {start} passes 2 GiB. Cast the column to large_string.")
            ends = self.ends[start : stop + 1] - first
            yield StringLanes(self.utf8[first : self.ends[stop]], ends, self.valid[start:stop])
            start = stop

    def buffers(self, layout: str) -> list[Any]:
        import numpy

        validity = numpy.packbits(self.valid, bitorder="little") if len(self.valid) else None
        if layout != "vu":
            return [validity, self.ends if layout == "U" else self.ends.astype("int32"), self.utf8]
        views = numpy.empty(16 * (len(self.ends) - 1), "uint8")
        fill_views(self.utf8, self.ends, len(self.ends) - 1, views)
        return [validity, views, self.utf8]


def arrow_like(column: Any, layout: str, lanes: StringLanes) -> Any:
    """`lanes` as the kind of object that `column` is; a `nanoarrow.Array` if its library is unknown."""
    pyarrow, polars = sys.modules.get("pyarrow"), sys.modules.get("polars")
    from_pyarrow = pyarrow and isinstance(column, (pyarrow.Array, pyarrow.ChunkedArray))
    if layout == "vu" and not from_pyarrow:
        layout = "U"  # nanoarrow cannot export views, and Polars makes its own
    pieces = [lanes]
    if layout != "U" and len(lanes.utf8) > MAX_NARROW:
        if layout == "u" and hasattr(column, "__arrow_c_array__"):
            layout = "U"  # one array cannot hold it otherwise
        else:
            pieces = list(lanes.narrow_pieces())
    if pyarrow and from_pyarrow:
        arrays = [_pyarrow_array(pyarrow, layout, piece) for piece in pieces]
        if isinstance(column, pyarrow.ChunkedArray):
            return pyarrow.chunked_array(arrays)
        return arrays[0] if len(arrays) == 1 else pyarrow.concat_arrays(arrays)
    import nanoarrow

    arrays = [_nanoarrow_array(layout, piece) for piece in pieces]
    if polars and isinstance(column, polars.Series):
        return polars.Series(arrays[0]).alias(column.name)
    return nanoarrow.Array.from_chunks(arrays, validate=False)


def _pyarrow_array(pyarrow: Any, layout: str, lanes: StringLanes) -> Any:
    buffers = [None if buffer is None else pyarrow.py_buffer(buffer) for buffer in lanes.buffers(layout)]
    return pyarrow.Array.from_buffers(getattr(pyarrow, TYPE_NAMES[layout])(), len(lanes.ends) - 1, buffers)


def _nanoarrow_array(layout: str, lanes: StringLanes) -> Any:
    import nanoarrow

    kind = getattr(nanoarrow, TYPE_NAMES[layout])()
    return nanoarrow.c_array_from_buffers(kind, len(lanes.ends) - 1, lanes.buffers(layout))


def map_bytes(column: Any, convert: Callable[[int, int, int], None]) -> Any:
    """A pyarrow column with offsets, after `convert(address, count, out)` of its text. Otherwise None."""
    pyarrow = sys.modules.get("pyarrow")
    if not pyarrow or not isinstance(column, (pyarrow.Array, pyarrow.ChunkedArray)):
        return None
    kind = column.type
    code = "i" if kind == pyarrow.string() else "q" if kind == pyarrow.large_string() else None
    if code is None:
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
