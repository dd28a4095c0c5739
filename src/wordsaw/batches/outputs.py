"""The rows of a call as lists, NumPy arrays, torch tensors or ragged columns."""

from typing import Any

from wordsaw.batches._kernel import BatchRows
from wordsaw.columns.ragged import Ragged, RaggedSpans


class UnevenRowsError(ValueError):
    """Rows of different lengths were asked for as one array."""


def put_fields(target: dict[str, Any], rows: BatchRows, batched: bool) -> None:
    """Store each key that the call asked for."""
    options = rows.plan.options
    tensors, overflow = options.tensors, options.overflow
    if tensors is None:
        rows.put_lists(target, batched or overflow)
    elif tensors == "ragged":
        for name in options.fields:
            target[name] = (RaggedSpans if name == "offset_mapping" else Ragged)(*rows.flat(name))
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


def why_ragged(rows: BatchRows) -> str:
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
