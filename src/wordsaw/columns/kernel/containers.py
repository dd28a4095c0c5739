"""Turns each text into another text, and hands back the kind and shape of container that came in."""

from functools import partial
from typing import Any

import cython
from cython import cclass, cfunc, declare

if not cython.compiled:
    from wordsaw.columns.kernel.arrow_in import arrow_sources
    from wordsaw.columns.kernel.arrow_strings import arrow_like, has_offsets
    from wordsaw.columns.kernel.native import size
    from wordsaw.columns.kernel.packing import fixed_width_array, loaded_modules
    from wordsaw.columns.kernel.sources import Utf8Text
    from wordsaw.columns.kernel.texts import Texts, container_kind, numpy_source
    from wordsaw.columns.kernel.workers import run, thread_count

# The lanes of a `Rewriter`: the texts, their ends, and scratch memory.
UTF8_LANES = declare(tuple, ((1, -1), (8, 0), (1, -1)))
POINT_LANES = declare(tuple, ((4, -1), (8, 0)))
REWRITING_GRAIN = declare(cython.const[size], 1 << 19)  # these kernels are many times faster than the scanner


@cython.final
@cclass
class Rewriting:
    """Applies a `Rewriter` to a `str`, nested lists and tuples, a NumPy array or a column."""

    string: Any
    nested: Any
    to_points: Any
    to_utf8: Any
    keep_nulls: cython.bint
    pyarrow_twin: str | None  # a function of `pyarrow.compute` that does the same, and faster

    def __init__(self, rewriter: Any, *, keep_nulls: bool, pyarrow_twin: str | None = None) -> None:
        self.string, self.nested, self.keep_nulls = rewriter.string, rewriter.nested, keep_nulls
        self.to_points, self.to_utf8, self.pyarrow_twin = rewriter.to_points, rewriter.to_utf8, pyarrow_twin

    def apply(self, texts: Any, threads: object = None) -> Any:
        if threads is not None:
            thread_count(threads)
        if isinstance(texts, str):
            return self.string(texts)
        if isinstance(texts, (list, tuple)):
            return self.nested(texts, self.item)
        return self.container(texts, threads, ())

    def utf8(self, text: bytes) -> bytes:
        """The result for one text that is in UTF-8."""
        return bytes(run(self.to_utf8, Texts(Utf8Text(text)), UTF8_LANES, 1)[0])

    def item(self, item: Any, place: tuple[int, ...]) -> Any:
        """The result for what is not text, at `place` in nested lists."""
        return None if item is None and self.keep_nulls else self.container(item, None, place)

    def array_item(self, missing: object, item: Any, place: tuple[int, ...]) -> Any:
        """The same in an array, which has several ways to spell a null."""
        pandas = loaded_modules.get("pandas")
        is_nan = isinstance(item, float) and item != item
        if item is None or item is missing or is_nan or (pandas and item is pandas.NA):
            return item if self.keep_nulls else self.item(None, place)
        return self.item(item, place)

    @cfunc
    def container(self, texts: Any, threads: object, place: tuple[int, ...]) -> object:
        kind: str = container_kind(type(texts))
        if kind == "arrow":
            return self.of_arrow(texts, threads)
        if kind == "numpy":
            return self.of_numpy(texts, threads)
        if kind == "pandas":
            return self.of_pandas(texts, threads)
        if kind == "iterable" and not place:
            return self.nested(texts, self.item)
        if not place:
            raise TypeError(
                f"expected a str, or a list, NumPy array or Arrow column of str, not {type(texts).__name__}"
            )
        row = place[0] if len(place) == 1 else list(place)
        if texts is None:
            raise TypeError(f"row {row} is null, not text. Drop the nulls or fill them with ''.")
        raise TypeError(f"row {row} is {type(texts).__name__}, not str. Convert it to text or leave it out.")

    @cfunc
    def of_arrow(self, column: Any, threads: object) -> object:
        if self.pyarrow_twin is not None and has_offsets(column):
            import pyarrow.compute

            return pyarrow.compute.call_function(self.pyarrow_twin, [column])
        texts: Texts = Texts.__new__(Texts)
        texts.set_sources(arrow_sources(column))
        if texts.nulls and not self.keep_nulls:
            texts.without_nulls()
        if texts.nulls == texts.count:
            return column
        utf8, ends, _ = run(self.to_utf8, texts, UTF8_LANES, threads, REWRITING_GRAIN)
        return arrow_like(column, texts.validity() if texts.nulls else None, ends, utf8)

    @cfunc
    def of_numpy(self, array: Any, threads: object) -> object:
        numpy, dtype = loaded_modules["numpy"], array.dtype
        if hasattr(array, "mask"):
            if not self.keep_nulls:
                Texts(array.ravel()).without_nulls()
            return numpy.ma.array(self.of_numpy(array.filled(""), threads), mask=array.mask.copy())
        if dtype.kind == "U":
            texts: Texts = Texts.__new__(Texts)
            texts.set_sources([numpy_source(array if array.ndim == 1 else numpy.asarray(array).ravel())])
            points, ends = run(self.to_points, texts, POINT_LANES, threads, REWRITING_GRAIN)
            return fixed_width_array(points, ends, array.shape, max(1, array.itemsize // 4))
        if dtype.kind not in "OT":
            if not array.size:
                return array.copy()
            fix = "Decode it with numpy.strings.decode." if dtype.kind == "S" else "Use astype(str)."
            raise TypeError(f"the array holds {dtype}, not str. {fix}")
        other = partial(self.array_item, getattr(dtype, "na_object", None))
        results = self.nested(array.ravel().tolist(), other)
        if dtype.kind == "T":
            return numpy.array(results, dtype).reshape(array.shape)
        return numpy.fromiter(results, object, array.size).reshape(array.shape)

    @cfunc
    def of_pandas(self, column: Any, threads: object) -> object:
        pandas = loaded_modules["pandas"]
        dtype = column.dtype
        values = getattr(column, "array", column)
        if getattr(dtype, "storage", None) == "pyarrow":
            values = dtype.__from_arrow__(self.of_arrow(values.__arrow_array__(), threads))
        else:
            dtype = "category" if isinstance(dtype, pandas.CategoricalDtype) else dtype
            values = pandas.array(self.of_numpy(values.to_numpy(dtype=object), threads), dtype, copy=False)
        if isinstance(column, pandas.Series):
            return pandas.Series(values, column.index, dtype, column.name, copy=False)
        if isinstance(column, pandas.Index):
            return pandas.Index(values, dtype, copy=False, name=column.name)
        return values
