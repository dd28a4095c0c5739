"""A column of texts, read in place from whatever holds it."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, Self

import cython
from cython import address, cast, cclass, cfunc, declare
from cython.cimports.cpython.unicode import PyUnicode_FromKindAndData

if not cython.compiled:
    from wordsaw.columns.kernel.arrow_in import arrow_sources
    from wordsaw.columns.kernel.jobs import NULL_TEXT, UTF8, Text
    from wordsaw.columns.kernel.native import Bytes, memory_of, size
    from wordsaw.columns.kernel.packing import all_valid, loaded_modules, mark_null
    from wordsaw.columns.kernel.sources import FixedWidth, Source, Strings


#: The answers of `container_kind` so far.
container_kinds = declare(dict, {})


@cfunc
def container_kind(kind: Any) -> str:
    found: str | None = container_kinds.get(kind)
    if found is None:
        if len(container_kinds) > 256:  # classes that a program makes as it runs must not pile up
            container_kinds.clear()
        found = container_kinds[kind] = classify_container(kind)
    return found


@cfunc
def classify_container(kind: Any) -> str:
    """How a class holds texts: "numpy", "pandas", "arrow", "iterable", or "" if it does not."""
    numpy, pandas = loaded_modules.get("numpy"), loaded_modules.get("pandas")
    if numpy and issubclass(kind, numpy.ndarray):
        return "numpy"
    if pandas and issubclass(kind, (pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)):
        return "pandas"
    if hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__"):
        return "arrow"
    unfit = str, bytes, bytearray, Mapping, Set
    return "iterable" if issubclass(kind, Iterable) and not issubclass(kind, unfit) else ""


@cclass
class Texts:
    """The rows of `texts`. Making one checks their types and bounds, and copies no text."""

    sources = declare(list, visibility="public")
    count = declare(size, visibility="public")
    units = declare(size, visibility="public")
    nulls = declare(size, visibility="public")

    def __init__(self, texts: object) -> None:
        self.set_sources(sources_of(texts))

    @cython.final
    @cfunc
    def set_sources(self, sources: list[Source]) -> cython.void:
        self.sources, self.count, self.units, self.nulls = sources, 0, 0, 0
        source: Source
        for source in self.sources:
            self.count += source.count
            self.units += source.units
            self.nulls += source.nulls

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, row: size) -> str | None:
        if not 0 <= row < self.count:
            raise IndexError(f"row {row} is out of range for {self.count} rows")
        low: size = 0
        high: size = len(self.sources)
        source: Source
        while high - low > 1:
            source = self.sources[(low + high) // 2]
            low, high = ((low + high) // 2, high) if source.first <= row else (low, (low + high) // 2)
        source = self.sources[low]
        if isinstance(source, Strings):
            return cast(Strings, source).items[row]
        text = declare(Text)
        source.view(row - source.first, address(text))
        if text.form == UTF8:
            return cast(cython.p_char, text.data)[: text.length].decode()
        return (
            None if text.form == NULL_TEXT else PyUnicode_FromKindAndData(text.form, text.data, text.length)
        )

    def __iter__(self) -> Iterator[str | None]:
        return map(self.__getitem__, range(self.count))

    def validity(self) -> bytearray | None:
        """Arrow's bitmap of the rows that are not null, or None if all are valid."""
        if not self.nulls:
            return None
        bitmap = all_valid(self.count)
        bits: Bytes = memory_of(bitmap).data
        text = declare(Text)
        source: Source
        row: size
        for source in self.sources:
            for row in range(source.count if source.nulls else 0):
                source.view(row, address(text))
                if text.form == NULL_TEXT:
                    mark_null(bits, source.first + row)
        return bitmap

    def null_rows(self) -> list[int]:
        if not self.nulls:
            return []
        bitmap = self.validity()
        bits: Bytes = memory_of(bitmap).data
        rows = []
        row: size
        for row in range(self.count):
            if not bits[row >> 3] >> (row & 7) & 1:
                rows.append(row)
        return rows

    def without_nulls(self) -> Self:
        """This column, or an error if a row is null."""
        if self.nulls:
            raise TypeError(
                f"row {self.null_rows()[0]} is null, not text. Drop the nulls or fill them with ''."
            )
        return self


@cfunc
def sources_of(texts: Any) -> list[Source]:
    if isinstance(texts, (list, tuple)):
        return [Strings(tuple(texts))]
    if isinstance(texts, Texts):
        return cast(Texts, texts).sources
    if isinstance(texts, Source):
        return [texts]
    kind: str = container_kind(type(texts))
    if kind == "arrow":
        return arrow_sources(texts)
    if kind == "numpy":
        return [numpy_source(texts)]
    if kind == "pandas":
        series = loaded_modules["pandas"].Series(texts, copy=False)
        if getattr(series.dtype, "storage", None) == "pyarrow":
            return arrow_sources(series.array.__arrow_array__())
        return [Strings(tuple(series.to_numpy(dtype=object, na_value=None).tolist()))]
    if kind == "iterable":
        return [Strings(tuple(texts))]
    if isinstance(texts, str):
        raise TypeError("expected several texts but got one str. Put it in a list.")
    raise TypeError(f"texts must be a list, NumPy array or Arrow column of str, not {type(texts).__name__}")


@cfunc
def numpy_source(array: Any) -> Source:
    if array.ndim != 1:
        raise ValueError(f"texts must have one dimension, not the shape {array.shape}. Pass texts.ravel().")
    if array.dtype.kind == "U" and not hasattr(array, "mask"):
        flags = array.flags
        ready = flags.c_contiguous and flags.aligned and array.dtype.isnative
        return FixedWidth(array if ready else array.astype(array.dtype.newbyteorder("="), "C"))
    return Strings(tuple(array.tolist()))
