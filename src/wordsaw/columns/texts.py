"""A column of texts, read in place from whatever holds it."""

import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any, Protocol, TypeAlias

from wordsaw.columns._kernel import Offsets, Padded, Source, Strings, Views, null_rows


class ArrowArrayLike(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> Any: ...


class ArrowStreamLike(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


#: A list, tuple, NumPy array or other iterable of `str`, or an Arrow string column (pyarrow, Polars, pandas).
TextsLike: TypeAlias = Iterable[str | None] | ArrowArrayLike | ArrowStreamLike


class Texts:
    """The rows of `texts`. Making one checks their types and bounds, and copies no text."""

    __slots__ = ("count", "nulls", "sources", "units")

    def __init__(self, texts: "TextsLike | Texts | Source") -> None:
        self.sources: list[Source] = [Strings(tuple(texts))] if type(texts) is list else _sources(texts)
        self.count = self.units = self.nulls = 0
        for source in self.sources:
            self.count += source.count
            self.units += source.units
            self.nulls += source.nulls

    def __len__(self) -> int:
        return self.count

    def null_rows(self) -> list[int]:
        return (
            [row for source in self.sources if source.nulls for row in null_rows(source)]
            if self.nulls
            else []
        )

    def without_nulls(self) -> "Texts":
        """This column, or an error if a row is null."""
        if self.nulls:
            raise TypeError(
                f"row {self.null_rows()[0]} is null, not text. Drop the nulls or fill them with ''."
            )
        return self


def is_arrow(texts: object) -> bool:
    return hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")


def _sources(texts: object) -> list[Source]:
    if isinstance(texts, Texts):
        return texts.sources
    if isinstance(texts, Source):
        return [texts]
    if isinstance(texts, (list, tuple)):
        return [Strings(tuple(texts))]
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if numpy and isinstance(texts, numpy.ndarray):
        return [_numpy_source(texts)]
    if pandas and isinstance(texts, (pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)):
        return _pandas_sources(pandas.Series(texts, copy=False))
    if is_arrow(texts):
        return _arrow_sources(texts)
    if isinstance(texts, str):
        raise TypeError("expected several texts but got one str. Put it in a list.")
    if isinstance(texts, (bytes, bytearray, Mapping, Set)) or not isinstance(texts, Iterable):
        raise TypeError(
            f"texts must be a list, NumPy array or Arrow column of str, not {type(texts).__name__}"
        )
    return [Strings(tuple(texts))]


def _numpy_source(array: Any) -> Source:
    if array.ndim != 1:
        raise ValueError(f"texts must have one dimension, not the shape {array.shape}. Pass texts.ravel().")
    if array.dtype.kind == "U" and not hasattr(array, "mask"):
        ready = array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative
        return Padded(array if ready else array.astype(array.dtype.newbyteorder("="), "C"))
    return Strings(tuple(array.tolist()))


def _pandas_sources(series: Any) -> list[Source]:
    if getattr(series.dtype, "storage", None) == "pyarrow":
        return _arrow_sources(series.array.__arrow_array__())
    return [Strings(tuple(series.to_numpy(dtype=object, na_value=None).tolist()))]


def _arrow_sources(column: object) -> list[Source]:
    import nanoarrow

    if hasattr(column, "__arrow_c_array__"):
        arrays = [nanoarrow.c_array(column)]
    else:
        arrays = list(nanoarrow.c_array_stream(column))
    sources: list[Source] = []
    first = 0
    for array in arrays:
        if array.length:
            sources.append(_arrow_source(first, array))
            first += array.length
    return sources


def _arrow_source(first: int, array: Any) -> Source:
    layout = array.schema.format
    if layout in ("u", "U"):
        return Offsets(first, array, layout == "U")
    if layout == "vu":
        return Views(first, array)
    if layout == "n":
        return Source(first, array.length)
    import nanoarrow

    kind = nanoarrow.Schema(array.schema).type.name.lower()
    fix = "Pass one column of the table." if kind == "struct" else "Cast the column to a string type."
    raise TypeError(f"row {first} is Arrow {kind}, not text. {fix}")
