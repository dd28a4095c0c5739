"""Ids back to text."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

from wordsaw.columns.ragged import Ragged
from wordsaw.scanner.decoding._kernel import Joiner
from wordsaw.scanner.decoding.steps import APOSTROPHES, PUNCTUATION, ByteLevelDecoder, as_bytes, replace_all
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.subwords import BPE


def join_tokens(tokens: Iterable[str], pipeline: Pipeline) -> str:
    if isinstance(tokens, str):
        raise TypeError("expected several tokens but got one str. Put it in a list.")
    step, texts, pieces = pipeline.decoder, _added_as_text(pipeline), []
    spell, following = step.opening, step.following
    for position, token in enumerate(tokens):
        if not isinstance(token, str):
            raise TypeError(f"token {position} is {type(token).__name__}, not str. For ids, use decode.")
        pieces.append(texts[token] if token in texts else spell(token))
        spell = following
    return of_bytes("".join(pieces)) if isinstance(step, ByteLevelDecoder) else "".join(pieces)


def _added_as_text(pipeline: Pipeline) -> dict[str, str]:
    """Beside a byte-level vocabulary, an added token is plain text, and this has the bytes of each."""
    added = pipeline.added.values() if isinstance(pipeline.decoder, ByteLevelDecoder) else ()
    return {
        token.content: as_bytes(token.content) for token in added if token.content not in pipeline.model.vocab
    }


def of_bytes(text: str) -> str:
    """The text of the UTF-8 that has a byte for each of these characters."""
    return text if text.isascii() else text.encode("latin-1").decode(errors="replace")


def clean_up(text: str) -> str:
    """What `clean_up_tokenization_spaces` does."""
    return replace_all(text, PUNCTUATION + APOSTROPHES if "'" in text else PUNCTUATION)


class Decoder:
    """Brings ids from any container to the compiled `Joiner`."""

    def __init__(self, tokens: list[str | None], pipeline: Pipeline) -> None:
        step, texts = pipeline.decoder, _added_as_text(pipeline)
        self.in_bytes, self.may_clean = (
            isinstance(step, ByteLevelDecoder),
            not isinstance(pipeline.model, BPE),
        )
        opening = [token and (texts.get(token) or step.opening(token)) for token in tokens]
        following = opening if self.in_bytes else [t if t is None else step.following(t) for t in tokens]
        self.joiner = Joiner(
            opening, following, [id for id, token in pipeline.added.items() if token.special]
        )

    def decode(self, ids: Any, skip_special: bool, clean: bool) -> str | list[str]:
        """A text for ids, or a list of texts for rows of them. A null row gives None."""
        text: str | list[str]
        if type(ids) is list and (not ids or type(ids[0]) is int):
            text = self.joiner.join_list(ids, skip_special)
        else:
            text = self._decode_any(ids, skip_special)
        if self.in_bytes:
            text = of_bytes(text) if isinstance(text, str) else [each and of_bytes(each) for each in text]
        if clean and self.may_clean:
            text = clean_up(text) if isinstance(text, str) else [each and clean_up(each) for each in text]
        return text

    def _decode_any(self, ids: Any, skip_special: bool) -> Any:
        if isinstance(ids, Ragged):
            texts = self.joiner.join_array(_integers(ids.values), ids.row_splits, skip_special)
            for row in ids.null_rows:
                texts[row] = None
            return texts
        ids = _plain(ids)
        if not isinstance(ids, list):
            return self._decode_array(ids, skip_special)
        first = next((item for item in ids if item is not None), ())
        if not ids or not _is_row(first):
            return self.joiner.join_list(ids, skip_special)
        return self.joiner.join_lists(ids, skip_special, _row_as_list)

    def _decode_array(self, ids: Any, skip_special: bool) -> Any:
        import numpy

        if ids.ndim > 2:
            raise ValueError(f"ids must have one or two dimensions, not the shape {ids.shape}")
        rows, width = ids.shape if ids.ndim == 2 else (1, ids.size)
        texts = self.joiner.join_array(_integers(ids), numpy.arange(rows + 1) * width, skip_special)
        return texts if ids.ndim == 2 else texts[0]


def _plain(ids: Any) -> Any:
    """`ids` as a list or a NumPy array of numbers."""
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    if torch and isinstance(ids, torch.Tensor):
        return ids.numpy(force=True)
    if numpy and isinstance(ids, numpy.ndarray):
        return ids if ids.dtype != object and not hasattr(ids, "mask") else _plain(ids.tolist())
    if isinstance(ids, Mapping) and "input_ids" in ids:
        return _plain(ids["input_ids"])
    if hasattr(ids, "to_pylist"):
        return ids.to_pylist()
    if isinstance(ids, Iterable) and not isinstance(ids, (str, bytes, Mapping, set)):
        return list(ids)
    if hasattr(ids, "__index__"):
        return [ids]
    raise TypeError(f"ids must be a list, array or tensor of integers, not {type(ids).__name__}")


def _is_row(item: Any) -> bool:
    return isinstance(item, Iterable) and not isinstance(item, str) and getattr(item, "ndim", 1) > 0


def _row_as_list(row: Any, number: int) -> list[Any]:
    if not _is_row(row):
        raise TypeError(f"row {number} is {type(row).__name__}, not a list of ids")
    return row.tolist() if hasattr(row, "tolist") else list(row)


def _integers(array: Any) -> Any:
    """The array's values in one aligned stretch of int32 or int64."""
    import numpy

    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"ids must be integers, not {array.dtype}")
    if array.dtype == numpy.uint64 and array.size and int(array.max()) >> 63:
        raise ValueError(f"id {array.max()} is out of range for any vocabulary")
    kind = numpy.int32 if array.dtype == numpy.int32 else numpy.int64
    if array.dtype != kind or not array.flags.carray:
        array = numpy.array(array, kind, order="C")
    return array.reshape(-1)
