"""The rows of a call as lists, NumPy arrays, torch tensors or ragged columns."""

from typing import TYPE_CHECKING, Any

from wordsaw.batches._kernel import Rows
from wordsaw.batches.options import OFFSETS
from wordsaw.columns._kernel import Block
from wordsaw.columns.ragged import ID_LANES, Ragged

if TYPE_CHECKING:
    from numpy.typing import NDArray


class UnevenRowsError(ValueError):
    """Rows of different lengths were asked for as one array."""


class RaggedSpans(Ragged):
    """Rows of `(start, end)`. `values` has one line for each."""

    __slots__ = ()

    @property
    def values(self) -> "NDArray[Any]":
        return super().values.reshape(-1, 2)

    def __getitem__(self, row: int | slice) -> Any:
        if isinstance(row, slice):
            return super().__getitem__(row)
        row = range(len(self))[row]
        return list(map(tuple, self.values[slice(*self.row_splits[row : row + 2])].tolist()))

    def to_list(self) -> list[Any]:
        return list(self)

    def _arrow_items(self) -> Any:
        import nanoarrow

        numbers = nanoarrow.c_array(self.values.ravel())
        kind = nanoarrow.fixed_size_list(nanoarrow.int32(), 2)
        return nanoarrow.c_array_from_buffers(kind, len(self.values), [None], 0, children=[numbers])


def put_fields(target: dict[str, Any], rows: Rows, batched: bool) -> None:
    """Store each key that the call asked for."""
    options = rows.plan.options
    tensors, overflow = options.tensors, options.overflow
    if tensors is None:
        rows.put_lists(target, batched or overflow)
    elif tensors == "ragged":
        for name, field in options.fields:
            block = Block(ID_LANES)
            rows.write_flat(field, block)
            values, splits = block.take()
            target[name] = (RaggedSpans if field == OFFSETS else Ragged)(values, splits)
    elif not rows.put_arrays(target):
        raise UnevenRowsError(why_ragged(rows))
    if options.length:
        target["length"] = per_row(rows.lengths(), tensors)
    if overflow:
        target["overflow_to_sample_mapping"] = per_row(rows.samples(), tensors)
    if tensors == "pt":
        import torch

        for name, array in target.items():
            target[name] = torch.from_numpy(array)


def per_row(numbers: list[int], tensors: str | None) -> Any:
    if tensors is None:
        return numbers
    import numpy

    return numpy.array(numbers, numpy.int64)


def why_ragged(rows: Rows) -> str:
    lengths, samples, options = rows.lengths(), rows.samples(), rows.plan.options
    if options.pad_length:
        row = lengths.index(max(lengths))
        width = options.pad_length + -options.pad_length % (options.pad_multiple or 1)
        return (
            f"cannot make one array: row {samples[row]} has {lengths[row]} tokens and the others are "
            f"padded to {width}. Pass truncation=True to cut it, and return_overflowing_tokens=True to keep "
            "the rest as windows."
        )
    row = next(row for row, length in enumerate(lengths) if length != lengths[0])
    name = f"a window of row {samples[row]}" if options.overflow else f"row {row}"
    return (
        f"cannot make one array: {name} has {lengths[row]} tokens and the first has {lengths[0]}. "
        "Pass padding=True, or return_tensors='ragged'."
    )
