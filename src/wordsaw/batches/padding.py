"""Pads rows that are already encoded, as the collators of transformers ask a tokenizer to."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from wordsaw.batches.batch import Batch
from wordsaw.batches.options import BatchOptions
from wordsaw.batches.outputs import UnevenRowsError


def pad_rows(encoded: Mapping[str, Any] | Sequence[Mapping[str, Any]], options: BatchOptions) -> Batch:
    """Keys other than a model's usual inputs, such as labels, are passed on as they are."""
    columns = _columns(encoded)
    ids = columns["input_ids"]
    tensors = options.tensors or ("pt" if len(ids) and hasattr(ids[0], "numpy") else None)
    if tensors == "ragged":
        raise ValueError("padded rows are not ragged. Pass return_tensors='np', 'pt' or None.")
    if len(ids) and (not hasattr(ids[0], "__len__") or getattr(ids[0], "ndim", 1) == 0):  # it is one row
        padded = pad_rows([columns], options._replace(tensors=tensors))
        return Batch({name: rows[0] for name, rows in padded.items()})
    lengths = list(map(len, ids))
    width = max(lengths, default=0) if options.pad_longest else options.pad_length
    width += -width % (options.pad_multiple or 1)
    if "attention_mask" in options.fields and "attention_mask" not in columns:
        columns["attention_mask"] = [[1] * length for length in lengths]
    fills = {"input_ids": options.pad_id, "attention_mask": 0, "token_type_ids": 0, "special_tokens_mask": 1}
    batch = Batch()
    for name, rows in columns.items():
        if len(rows) != len(ids) or (name in fills and list(map(len, rows)) != lengths):
            raise ValueError(f"{name} and input_ids differ in their number of rows, or in a row's length")
        if name not in fills:
            batch[name] = _array(name, rows) if tensors else _lists(rows)
        elif tensors:
            batch[name] = _padded_array(rows, lengths, width, fills[name], options.pad_left)
        else:
            gaps = ([fills[name]] * (width - length) for length in lengths)
            both = zip(gaps, map(list, _lists(rows)), strict=True)
            batch[name] = [gap + row if options.pad_left else row + gap for gap, row in both]
    if tensors == "pt":
        import torch

        floats = torch.get_default_dtype()
        batch.update(
            {k: torch.as_tensor(v, dtype=floats if v.dtype.kind == "f" else None) for k, v in batch.items()}
        )
    return batch


def _columns(encoded: Any) -> dict[str, Any]:
    if isinstance(encoded, Mapping):
        columns = dict(encoded)
    elif isinstance(encoded, Sequence) and all(isinstance(row, Mapping) for row in encoded):
        for number, row in enumerate(encoded):
            if missing := encoded[0].keys() - row.keys():
                raise ValueError(f"row {number} lacks {', '.join(missing)}, which the first row has")
        columns = {
            name: [row[name] for row in encoded] for name in (encoded[0] if encoded else ["input_ids"])
        }
    else:
        raise TypeError("pad takes a mapping such as {'input_ids': rows}, or a list with one for each row")
    if "input_ids" not in columns:
        raise ValueError(f"pad needs input_ids, but got only {', '.join(columns) or 'an empty mapping'}")
    return columns


def _lists(rows: Any) -> list[Any]:
    return [row.tolist() if hasattr(row, "tolist") else row for row in rows]


def _array(name: str, rows: Any) -> Any:
    import numpy

    try:
        array = numpy.array(_lists(rows))
    except ValueError:
        raise UnevenRowsError(
            f"cannot make one array of {name}: its rows differ in length. Pad it first."
        ) from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"cannot make a tensor of {name}, which is not numbers. Leave that key out.")
    return array


def _padded_array(rows: Any, lengths: list[int], width: int, fill: int, left: bool) -> Any:
    import numpy

    longest = max(lengths, default=0)
    if longest > max(width, min(lengths, default=0)):
        raise UnevenRowsError(
            f"cannot make one array: row {lengths.index(longest)} has {longest} tokens and others have "
            f"{max(width, min(lengths))}. Pass padding=True, or encode with truncation=True."
        )
    places = numpy.arange(max(width, longest))
    array = numpy.full((len(rows), len(places)), fill, numpy.int64)
    values = numpy.fromiter(chain.from_iterable(_lists(rows)), numpy.int64, sum(lengths))
    array[(places[::-1] if left else places) < numpy.array(lengths, numpy.int64)[:, None]] = values
    return array
