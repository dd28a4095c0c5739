"""Rows of text to rows of ids, for `TextDataset.map` and `wordsaw encode` alike."""

from typing import TYPE_CHECKING, NamedTuple

from wordsaw.advice import OptionError
from wordsaw.datasets.rows import Column, Rows, take_rows

if TYPE_CHECKING:
    from wordsaw.datasets.token_columns import TokenColumns
    from wordsaw.tokenizer.tokenizer import Tokenizer

#: The columns that hold something for each token, and all that encoding can make.
PER_TOKEN = ("input_ids", "token_type_ids", "offset_mapping", "word_ids")
MADE = (*PER_TOKEN, "window")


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

    @property
    def needs_spans(self) -> bool:
        return self.offsets or self.word_ids or self.segment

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
        if pairs is None and not (self.windows or self.needs_spans):
            ids = tokenizer.encode_batch(texts, self.add_special_tokens, self.max_length, threads)
            return {**kept, "input_ids": ids}
        made = self.lay_out(tokenizer, texts, pairs, threads)
        return (take_rows(kept, made.sources) if self.windows else kept) | made.part(0, len(made.sources))

    def lay_out(
        self, tokenizer: "Tokenizer", texts: Column, pairs: Column, threads: int | None
    ) -> "TokenColumns":
        """The same columns, to be written some rows at a time, since windows can be far larger than texts."""
        from wordsaw.datasets.token_columns import TokenColumns

        keywords = {
            "add_special_tokens": self.add_special_tokens,
            "truncation": self.max_length is not None and self.truncation,
            "max_length": self.max_length,
            "stride": self.stride,
            "return_overflowing_tokens": self.windows,
            "threads": threads,
        }
        wanted = True, pairs is not None, self.offsets, self.word_ids or self.segment
        names = [name for name, asked in zip(PER_TOKEN, wanted, strict=True) if asked]
        return TokenColumns(tokenizer, texts, pairs, keywords, names, self.segment)


globals()["Encoding"] = EncodeOptions  # its name in the pickles of 0.1.0, and nowhere else
