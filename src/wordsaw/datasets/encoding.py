"""Rows of text to rows of ids, for `TextDataset.map` and `wordsaw encode` alike."""

from typing import TYPE_CHECKING, Any, NamedTuple

from wordsaw.advice import OptionError
from wordsaw.columns.texts import Texts
from wordsaw.datasets.rows import Column, Rows, from_numpy, take_rows, to_list

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

#: The columns that hold something for each token, and all that encoding can make.
PER_TOKEN = ("input_ids", "token_type_ids", "offset_mapping", "word_ids")
MADE = (*PER_TOKEN, "window")


class Made(NamedTuple):
    """The new columns. With windows they have more rows than the texts, and `sources` has each one's text."""

    columns: Rows
    sources: Any = None


class EncodeOptions(NamedTuple):
    """What to make of each text. Without a `max_length` nothing is cut."""

    add_special_tokens: bool = True
    max_length: int | None = None
    truncation: str = "longest_first"  # which text of a pair gives way; or "only_first", "only_second"
    windows: bool = False  # what `max_length` would cut becomes further rows
    stride: int = 0  # the tokens that neighbouring windows share
    offsets: bool = False
    word_ids: bool = False
    segment: bool = False  # word ids in which a Chinese word is one word

    def check(self, tokenizer: "Tokenizer", paired: bool) -> None:
        """Refuse options that no text could meet, before any is read."""
        if self.windows and self.max_length is None:
            raise OptionError("windows need a length. Pass max_length.")
        if self.stride and not self.windows:
            raise OptionError("a stride is the overlap of windows. Pass windows=True.")
        if self.truncation != "longest_first" and self.max_length is None:
            raise OptionError("truncation needs a length. Pass max_length.")
        if self.truncation == "only_second" and not paired:
            raise OptionError("only_second cuts the second text of a pair. Name it with pair=.")
        self.encode(tokenizer, [""], [""] if paired else None, {}, 1)

    def encode(
        self, tokenizer: "Tokenizer", texts: Column, pairs: Column, kept: Rows, threads: int | None
    ) -> Rows:
        """The ids, after the `kept` columns. A null text gives a row of nulls; a null pair counts as ''."""
        columns, sources = self.columns(tokenizer, texts, pairs, threads)
        return (kept if sources is None else take_rows(kept, sources)) | columns

    def columns(self, tokenizer: "Tokenizer", texts: Column, pairs: Column, threads: int | None) -> Made:
        if pairs is None and not (self.windows or self.offsets or self.word_ids or self.segment):
            ids = tokenizer.encode_batch(texts, self.add_special_tokens, self.max_length, threads)
            return Made({"input_ids": ids})
        count = len(texts)
        nulls = Texts(texts).null_rows()
        if pairs is not None and (nulls or Texts(pairs).nulls):
            both = zip(to_list(texts), to_list(pairs), strict=True)
            pairs = [pair or "" for text, pair in both if text is not None]
        if nulls:
            texts = [text for text in to_list(texts) if text is not None]
        batch = tokenizer(
            texts,
            pairs,
            add_special_tokens=self.add_special_tokens,
            truncation=self.max_length is not None and self.truncation,
            max_length=self.max_length,
            stride=self.stride,
            return_overflowing_tokens=self.windows,
            return_offsets_mapping=self.offsets or self.segment,
            return_token_type_ids=pairs is not None,
            return_attention_mask=False,
            return_tensors="ragged",
            verbose=False,
            threads=threads,
        )
        made = {name: batch[name] for name in PER_TOKEN if name in batch}
        sources = batch["overflow_to_sample_mapping"] if self.windows else None
        if self.word_ids or self.segment:
            made["word_ids"] = (
                _segmented(batch, texts, pairs, threads) if self.segment else batch.ragged("word_ids")
            )
        if not self.offsets:
            made.pop("offset_mapping", None)
        if nulls:
            made, sources = _with_null_rows(made, sources, nulls, count)
        return Made(made | {"window": _window_numbers(sources)}, sources) if self.windows else Made(made)


globals()["Encoding"] = EncodeOptions  # its name in the pickles of 0.1.0, and nowhere else


def _segmented(batch: Any, texts: Column, pairs: Column, threads: int | None) -> Column:
    import numpy

    from wordsaw.datasets.word_ids import segmented_word_ids

    words, strings = batch.ragged("word_ids"), to_list(texts)
    samples = batch.get("overflow_to_sample_mapping", numpy.arange(len(words)))
    text_numbers = numpy.repeat(samples, numpy.diff(words.row_splits))
    if pairs is not None:
        text_numbers += len(strings) * (batch.ragged("sequence_ids").values == 1)
        strings = [*strings, *to_list(pairs)]
    return segmented_word_ids(strings, text_numbers, words, batch["offset_mapping"].values, threads)


def _with_null_rows(made: Rows, sources: Any, nulls: list[int], count: int) -> tuple[Rows, Any]:
    """The columns with a row put back for each null text, and for each row the number of its text."""
    import numpy

    present = numpy.delete(numpy.arange(count), nulls)
    sources = present if sources is None else present[sources]
    places = sources.searchsorted(nulls)
    splits = made["input_ids"].row_splits
    wider = numpy.insert(splits, places, splits[places])
    null_rows = (places + numpy.arange(len(nulls))).tolist()
    columns = {name: type(column)(column.buffers().values, wider, null_rows) for name, column in made.items()}
    return columns, numpy.insert(sources, places, nulls)


def _window_numbers(sources: Any) -> Any:
    """Each window's place among those of its text."""
    import numpy

    return from_numpy((numpy.arange(len(sources)) - sources.searchsorted(sources)).astype("int32"))
