"""A stream of rows as an Arrow stream, whose one schema has to be known from the start."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyarrow

from wordsaw.datasets.rows import Rows, row_count, to_arrow, with_type
from wordsaw.datasets.stages import Stream, at_least

SAMPLE_ROWS = 4096  # that decide the schema


def record_batches(stream: Stream) -> Any:
    parts = iter(stream)
    first = next(at_least(parts, SAMPLE_ROWS), None)
    if first is None:
        return pyarrow.RecordBatchReader.from_batches(pyarrow.schema({"text": pyarrow.string()}), [])
    schema = pyarrow.schema({name: column_type(column) for name, column in first.items()})
    return pyarrow.RecordBatchReader.from_batches(schema, _batches(chain([first], parts), schema))


def column_type(column: Any) -> Any:
    """The type to store a column as. One that is all null or mixed becomes text, which holds anything."""
    try:
        kind = to_arrow(column).type
    except (pyarrow.ArrowException, OverflowError, UnicodeError):
        return pyarrow.string()
    return _without_nulls(kind)


def _without_nulls(kind: Any) -> Any:
    if pyarrow.types.is_list(kind) and pyarrow.types.is_null(kind.value_type):
        return pyarrow.list_(pyarrow.string())
    return pyarrow.string() if pyarrow.types.is_null(kind) else kind


def _batches(stream: Stream, schema: Any) -> Iterator[Any]:
    for rows in stream:
        if late := [name for name in rows if name not in schema.names]:
            raise ValueError(
                f"column {late[0]!r} is not in the first {SAMPLE_ROWS} rows, which fix the Arrow schema. "
                "Choose the columns with columns=[...]."
            )
        yield record_batch(rows, schema)


def record_batch(rows: Rows, schema: Any) -> Any:
    columns = [
        with_type(rows[field.name], field.type, field.name)
        if field.name in rows
        else pyarrow.nulls(row_count(rows), field.type)
        for field in schema
    ]
    return pyarrow.RecordBatch.from_arrays(columns, schema=schema)
