"""Turns each text into another text, and hands back the kind and shape of container that came in."""

import sys
from collections.abc import Iterable, Mapping, Set
from functools import partial
from typing import TYPE_CHECKING, Any

from wordsaw.columns._kernel import Utf8Text
from wordsaw.columns._packing import fill_padded
from wordsaw.columns.arrow_strings import arrow_like
from wordsaw.columns.ragged import view
from wordsaw.columns.texts import Texts, is_arrow
from wordsaw.columns.threads import Layout, run, thread_count

if TYPE_CHECKING:
    from wordsaw.columns.kernel.rewriting import Rewriter

# The texts, their ends, a byte for each row that says whether it is valid, and scratch memory.
UTF8_LANES: Layout = ((1, -1), (8, 0), (1, -1), (1, -1))
POINT_LANES: Layout = ((4, -1), (8, 0))
GRAIN = 1 << 19  # these kernels are many times faster than the tokenizer


class Rewriting:
    """Applies `kernel` to a `str`, nested lists and tuples, a NumPy array or a column."""

    __slots__ = ("keep_nulls", "kernel", "string")

    def __init__(self, kernel: "Rewriter", *, keep_nulls: bool) -> None:
        self.kernel, self.keep_nulls, self.string = kernel, keep_nulls, kernel.string

    def apply(self, texts: Any, threads: int | None = None) -> Any:
        if threads is not None:
            thread_count(threads)
        if isinstance(texts, str):
            return self.string(texts)
        if isinstance(texts, (list, tuple)):
            return self.kernel.nested(texts, self._item)
        return self._container(texts, threads, ())

    def _item(self, item: Any, place: tuple[int, ...]) -> Any:
        return None if item is None and self.keep_nulls else self._container(item, None, place)

    def _container(self, texts: Any, threads: int | None, place: tuple[int, ...]) -> Any:
        numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
        if pandas and isinstance(texts, (pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)):
            return self._pandas(texts, threads)
        if is_arrow(texts):
            return self.arrow(texts, threads)
        if numpy and isinstance(texts, numpy.ndarray):
            return self._numpy(texts, threads)
        if (
            not place
            and isinstance(texts, Iterable)
            and not isinstance(texts, (bytes, bytearray, Mapping, Set))
        ):
            return self.kernel.nested(texts, self._item)
        if not place:
            raise TypeError(
                f"expected a str, or a list, NumPy array or Arrow column of str, not {type(texts).__name__}"
            )
        row = place[0] if len(place) == 1 else list(place)
        if texts is None:
            raise TypeError(f"row {row} is null, not text. Drop the nulls or fill them with ''.")
        raise TypeError(f"row {row} is {type(texts).__name__}, not str. Convert it to text or leave it out.")

    def arrow(self, column: Any, threads: int | None) -> Any:
        texts = Texts(column)
        if not self.keep_nulls:
            texts.without_nulls()
        if texts.nulls == texts.count:
            return column
        kernel = partial(self.kernel.to_utf8, nulls=True) if texts.nulls else self.kernel.to_utf8
        utf8, ends, valid, _ = run(kernel, texts, UTF8_LANES, threads, GRAIN)
        return arrow_like(column, utf8, ends, valid)

    def utf8(self, text: bytes) -> bytes:
        """The result for one text that is in UTF-8."""
        return bytes(run(self.kernel.to_utf8, Texts(Utf8Text(text)), UTF8_LANES, 1)[0])  # type: ignore[call-overload,no-any-return]

    def _numpy(self, array: Any, threads: int | None) -> Any:
        import numpy

        if hasattr(array, "mask"):
            if not self.keep_nulls:
                Texts(array.ravel()).without_nulls()
            return numpy.ma.array(self._numpy(array.filled(""), threads), mask=array.mask.copy())
        if array.dtype.kind == "U":
            return self._padded(numpy.asarray(array), threads)
        if array.dtype.kind not in "OT":
            if not array.size:
                return array.copy()
            fix = "Decode it with numpy.strings.decode." if array.dtype.kind == "S" else "Use astype(str)."
            raise TypeError(f"the array holds {array.dtype}, not str. {fix}")
        missing = getattr(array.dtype, "na_object", None)

        def other(item: Any, place: tuple[int, ...]) -> Any:
            if item is missing or _is_missing(item):
                return item if self.keep_nulls else self._item(None, place)
            return self._item(item, place)

        results = self.kernel.nested(array.ravel().tolist(), other)
        if array.dtype.kind == "T":
            return numpy.array(results, array.dtype).reshape(array.shape)
        return numpy.fromiter(results, object, array.size).reshape(array.shape)

    def _padded(self, array: Any, threads: int | None) -> Any:
        import numpy

        points, ends = run(self.kernel.to_points, Texts(array.ravel()), POINT_LANES, threads, GRAIN)
        bounds = view(ends, "int64")
        width = int((bounds[1:] - bounds[:-1]).max(initial=max(1, array.itemsize // 4)))
        result = numpy.zeros(array.size, f"U{width}")
        fill_padded(points, ends, array.size, result, width)
        return result.reshape(array.shape)

    def _pandas(self, column: Any, threads: int | None) -> Any:
        pandas = sys.modules["pandas"]
        dtype = column.dtype
        values = getattr(column, "array", column)
        if getattr(dtype, "storage", None) == "pyarrow":
            values = dtype.__from_arrow__(self.arrow(values.__arrow_array__(), threads))
        else:
            dtype = "category" if isinstance(dtype, pandas.CategoricalDtype) else dtype
            values = pandas.array(self._numpy(values.to_numpy(dtype=object), threads), dtype, copy=False)
        if isinstance(column, pandas.Series):
            return pandas.Series(values, column.index, dtype, column.name, copy=False)
        if isinstance(column, pandas.Index):
            return pandas.Index(values, dtype, copy=False, name=column.name)
        return values


def _is_missing(item: object) -> bool:
    """Whether `item` is one of the ways in which an array of objects spells a null."""
    pandas = sys.modules.get("pandas")
    return item is None or (isinstance(item, float) and item != item) or bool(pandas and item is pandas.NA)
