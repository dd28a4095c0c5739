"""The token columns of some texts: scanned and laid out in rows at once, and written in parts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy

from wordsaw.advice import OptionError
from wordsaw.batches._kernel import scan_rows
from wordsaw.batches.inputs import read_texts
from wordsaw.batches.options import plan_of
from wordsaw.batches.trimming import trimmed
from wordsaw.columns.ragged import Ragged, RaggedSpans
from wordsaw.columns.texts import Texts
from wordsaw.datasets.rows import Column, Rows, from_numpy, to_list

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

#: Of one pair that is cut on both sides, whose windows grow with the square of its length.
MOST_WINDOWS = 500_000


class TokenColumns:
    """`keywords` are those of a tokenizer's call, and `names` the columns to make."""

    def __init__(
        self,
        tokenizer: "Tokenizer",
        texts: Column,
        pairs: Column,
        keywords: dict[str, Any],
        names: Sequence[str],
        segment: bool,
    ) -> None:
        self.names, self.windows, self.count = names, keywords["return_overflowing_tokens"], len(texts)
        self.null_texts = Texts(texts).null_rows()
        if pairs is not None and (self.null_texts or Texts(pairs).nulls):
            both = zip(to_list(texts), to_list(pairs), strict=True)
            pairs = ["" if text is None else pair or "" for text, pair in both]
        if self.null_texts:  # each is laid out as an empty text, whose one row is emptied later
            texts = [text or "" for text in to_list(texts)]
        if self.windows and pairs is not None and keywords["truncation"] == "longest_first":
            _check_combinations(tokenizer, texts, pairs, keywords)
        aligned = "offset_mapping" in names or "word_ids" in names
        plan = plan_of(
            tokenizer.engine, tokenizer, keywords | {"return_offsets_mapping": aligned, "verbose": False}
        )
        self.rows = scan_rows(tokenizer.engine, plan, read_texts(texts, pairs), trimmed)
        #: The text of each row.
        self.sources = numpy.array(self.rows.samples(), "int64") if self.windows else numpy.arange(self.count)
        self.segmented = None
        if segment:
            from wordsaw.datasets.word_ids import SegmentedTexts

            strings = to_list(texts) + ([] if pairs is None else to_list(pairs))
            self.segmented = SegmentedTexts(strings, keywords["threads"])

    def row_bytes(self) -> Any:
        token_bytes = 4 * (len(self.names) + ("offset_mapping" in self.names))
        return token_bytes * numpy.array(self.rows.lengths(), "int64")

    def part(self, start: int, stop: int) -> Rows:
        sources, flat = self.sources[start:stop], {}
        for name in self.names:
            flat[name], row_splits = self.rows.flat(name, start, stop)
        splits = numpy.frombuffer(row_splits, "int64")
        if self.segmented:
            texts = numpy.repeat(sources.astype("int32"), numpy.diff(splits))
            texts[numpy.frombuffer(self.rows.flat("sequence_ids", start, stop)[0], "int32") == 1] += (
                self.count
            )
            spans = flat.get("offset_mapping") or self.rows.flat("offset_mapping", start, stop)[0]
            self.segmented.renumber(flat["word_ids"], texts, spans, splits)
        columns: Rows = {
            name: (RaggedSpans if name == "offset_mapping" else Ragged)(values, row_splits)
            for name, values in flat.items()
        }
        if self.null_texts:
            is_null = numpy.isin(sources, self.null_texts)
            columns = {name: _with_nulls(column, is_null) for name, column in columns.items()}
        if self.windows:
            numbers = numpy.arange(start, start + len(sources)) - self.sources.searchsorted(sources)
            columns["window"] = from_numpy(numbers.astype("int32"))
        return columns


def _with_nulls(column: Ragged[Any], is_null: Any) -> Ragged[Any]:
    lengths = numpy.diff(column.row_splits)
    values = column.values[numpy.repeat(~is_null, lengths)].ravel()
    splits = numpy.concatenate([[0], (lengths * ~is_null).cumsum()])
    return type(column)(values, splits.data, numpy.flatnonzero(is_null).tolist())


def _check_combinations(
    tokenizer: "Tokenizer", texts: Column, pairs: Column, keywords: dict[str, Any]
) -> None:
    """Where both texts are long, each has half of a window, and each combination of their parts is a row."""
    room = keywords["max_length"] - tokenizer.num_special_tokens_to_add(True) * keywords["add_special_tokens"]
    step = max(room // 2 - keywords["stride"], 1)
    first, second = (tokenizer.count(side, False, keywords["threads"]) for side in (texts, pairs))
    windows = (first // step) * (second // step) * (numpy.minimum(first, second) > room // 2)
    if windows.max(initial=0) > MOST_WINDOWS:
        raise OptionError(
            f"a pair would give some {windows.max():,} windows, one for each two parts of its texts, and the "
            f"limit is {MOST_WINDOWS:,}. Shorten one text, and pass truncation='only_second' or the like."
        )
