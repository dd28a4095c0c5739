"""The step that groups rows into batches, with ids padded into arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from wordsaw.datasets.encoding import PER_TOKEN
from wordsaw.datasets.rows import Column, Rows, row_count, to_arrow, to_list, to_numpy
from wordsaw.datasets.stages import Stream, multiples_of


@dataclass(frozen=True)
class Padding:
    """What the pipeline's tokenizer says about its batches."""

    id: int
    left: bool
    token_types: bool


@dataclass(frozen=True)
class Batches:
    """Each row that comes out is one batch, so that every other step can follow this one."""

    size: int
    drop_remainder: bool
    padding: Padding | None

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        for rows in multiples_of(stream, self.size):
            if row_count(rows) < self.size and self.drop_remainder:
                return
            tokens = {name: _flat(rows[name]) for name in PER_TOKEN if self.padding and name in rows}
            lists = {name: to_list(column) for name, column in rows.items() if name not in tokens}
            for start in range(0, row_count(rows), self.size):
                batch = {name: items[start : start + self.size] for name, items in lists.items()}
                if self.padding and "input_ids" in tokens:
                    batch |= _padded(tokens, start, start + self.size, self.padding)
                yield {name: [value] for name, value in batch.items()}


def _flat(column: Column) -> tuple[Any, Any]:
    """The values and row splits of a column of ids or of spans. A null row is empty."""
    import numpy
    import pyarrow

    rows = to_arrow(column)
    if pyarrow.types.is_null(rows.type):
        return numpy.zeros(0, "int64"), numpy.zeros(len(rows) + 1, "int64")
    splits, items = to_numpy(rows.offsets), rows.values
    if pyarrow.types.is_null(items.type):
        return numpy.zeros(0, "int64"), splits
    return (to_numpy(items.flatten()).reshape(-1, 2) if items.type.num_fields else to_numpy(items)), splits


def _padded(tokens: dict[str, tuple[Any, Any]], start: int, stop: int, padding: Padding) -> dict[str, Any]:
    import numpy

    splits = tokens["input_ids"][1][start : stop + 1]
    lengths = splits[1:] - splits[:-1]
    places = numpy.arange(lengths.max())
    mask = (places[::-1] if padding.left else places) < lengths[:, None]
    batch = {}
    for name, (values, splits) in tokens.items():
        batch[name] = numpy.zeros(mask.shape + values.shape[1:], "int64")
        if name == "input_ids" and padding.id:
            batch[name].fill(padding.id)
        batch[name][mask] = values[splits[start] : splits[start + len(lengths)]]
    if padding.token_types and "token_type_ids" not in batch:
        batch["token_type_ids"] = numpy.zeros(mask.shape, "int64")
    return batch | {"attention_mask": mask.astype("int64")}
