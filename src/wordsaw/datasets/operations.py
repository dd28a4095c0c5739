"""The steps of a pipeline that call something on each text: our operations by column, others by row."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from wordsaw.datasets.encoding import PER_TOKEN, EncodeOptions
from wordsaw.datasets.rows import (
    Column,
    Rows,
    as_dicts,
    find_column,
    from_dicts,
    from_numpy,
    row_count,
    take_rows,
    to_arrow,
    to_list,
)
from wordsaw.datasets.shards.steps import STEP_BYTES, steps
from wordsaw.datasets.stages import Stream, growing


@dataclass(frozen=True)
class Encode:
    tokenizer: Any
    encoding: EncodeOptions
    column: str | None
    pair: str | None
    threads: int | None

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        for rows in stream:
            texts = rows[find_column(rows, self.column)]
            pairs = rows[find_column(rows, self.pair)] if self.pair else None
            kept = {name: column for name, column in rows.items() if name not in PER_TOKEN}
            if self.encoding.windows:
                yield from self.windows(texts, pairs, kept)
            else:
                yield self.encoding.encode(self.tokenizer, texts, pairs, kept, self.threads)

    def windows(self, texts: Column, pairs: Column, kept: Rows) -> Iterator[Rows]:
        """A few at a time, since together they can be many times the size of their texts."""
        made = self.encoding.lay_out(self.tokenizer, texts, pairs, self.threads)
        kept = {name: _shareable(column) for name, column in kept.items()}
        for start, stop in steps(made.row_bytes(), STEP_BYTES):
            yield take_rows(kept, made.sources[start:stop]) | made.part(start, stop)


def _shareable(column: Column) -> Column:
    """Values of any size as a list, so that the windows of a row share them and copy nothing."""
    if not isinstance(column, list) and (column := to_arrow(column)).type.num_buffers == 2:
        return to_list(column) if column.type.num_fields else column
    return to_list(column)


@dataclass(frozen=True)
class MapColumn:
    function: Callable[..., Any]
    column: str | None
    output: str | None
    slow: bool = False

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        for rows in growing(stream) if self.slow else stream:
            name = find_column(rows, self.column)
            texts = rows[name] if isinstance(rows[name], list) else to_arrow(rows[name])
            yield rows | {self.output or name: self.without_nulls(texts)}

    def without_nulls(self, texts: Any) -> Any:
        """The function's column, with a null for each null, which not every operation accepts."""
        if not (None in texts if isinstance(texts, list) else texts.null_count):
            return _as_column(self.function(texts))
        if isinstance(texts, list):
            results = _as_column(self.function([text for text in texts if text is not None]))
        elif not isinstance(results := _as_column(self.function(texts.drop_null())), list):
            from pyarrow import compute  # the column keeps the type that it has without nulls

            present = texts.is_valid()
            counts = compute.cumulative_sum(present.cast("int64"))
            return to_arrow(results).take(compute.if_else(present, compute.subtract(counts, 1), None))
        found = iter(to_list(results))
        return [None if text is None else next(found) for text in to_list(texts)]


def _as_column(results: Any) -> Column:
    if hasattr(results, "ndim"):  # NumPy
        return from_numpy(results) if results.ndim == 1 and results.dtype.kind in "iuf" else list(results)
    return results


@dataclass(frozen=True)
class MapRows:
    function: Callable[..., Any]
    column: str | None
    output: str | None
    whole_row: bool

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        for rows in growing(stream):
            results = _results(self.function, rows, self.column, self.whole_row, on_nulls=False)
            first = next((result for result in results if result is not None), None)
            # A model's result is a mapping too, but it is one value.
            if self.output or not isinstance(first, Mapping) or hasattr(first, "_fields"):
                yield rows | {self.output or find_column(rows, self.column): results}
            else:
                changed = [row | dict(new or {}) for row, new in zip(as_dicts(rows), results, strict=True)]
                yield rows | from_dicts(changed)


@dataclass(frozen=True)
class Filter:
    predicate: Callable[..., Any]
    column: str | None
    whole_row: bool

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        import numpy

        for rows in growing(stream):
            passes = _results(self.predicate, rows, self.column, self.whole_row, on_nulls=True)
            kept = numpy.flatnonzero(numpy.fromiter(map(bool, passes), bool, len(passes)))
            if len(kept):
                yield rows if len(kept) == row_count(rows) else take_rows(rows, kept)


def _results(
    function: Callable[..., Any], rows: Rows, column: str | None, whole_row: bool, on_nulls: bool
) -> list[Any]:
    if whole_row:
        return [function(row) for row in as_dicts(rows)]
    values = to_list(rows[find_column(rows, column)])
    try:
        return [function(value) if on_nulls or value is not None else None for value in values]
    except TypeError as error:
        if "indices must be integers" in str(error):
            error.add_note(
                "The function gets one column's value. For the row as a dict, pass whole_row=True."
            )
        raise
