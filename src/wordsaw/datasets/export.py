"""A stream of rows as an Arrow stream, whose one schema has to be known from the start."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyarrow

from wordsaw.datasets.column_types import column_type, with_type
from wordsaw.datasets.rows import Rows, join_rows, row_count
from wordsaw.datasets.stages import Stream, bounded, first_parts


def record_batches(stream: Stream) -> Any:
    parts = bounded(stream)
    first = first_parts(parts)
    sample = join_rows(first) or {"text": []}
    schema = pyarrow.schema({name: column_type(column) for name, column in sample.items()})
    return pyarrow.RecordBatchReader.from_batches(schema, _batches(chain(first, parts), schema))


def _batches(stream: Stream, schema: Any) -> Iterator[Any]:
    for rows in stream:
        if late := [name for name in rows if name not in schema.names]:
            raise ValueError(
                f"column {late[0]!r} is not in the first rows, which fix the Arrow schema. "
                "Choose the columns with columns=[...]."
            )
        yield _record_batch(rows, schema)


def _record_batch(rows: Rows, schema: Any) -> Any:
    columns = [
        with_type(rows[field.name], field.type, field.name, guessed=True)
        if field.name in rows
        else pyarrow.nulls(row_count(rows), field.type)
        for field in schema
    ]
    return pyarrow.RecordBatch.from_arrays(columns, schema=schema)
