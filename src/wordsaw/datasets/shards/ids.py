"""The work of `wordsaw encode`: texts to token ids."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from wordsaw.columns.ragged import Ragged
from wordsaw.datasets._counting import count_spellings
from wordsaw.datasets.encoding import MADE, EncodeOptions, Made
from wordsaw.datasets.rows import Column, Lines, Rows, row_count, slice_rows, take_rows
from wordsaw.datasets.shards.job import Results
from wordsaw.datasets.shards.manifest import IDS, TokenizerFacts, special_tokens_of
from wordsaw.datasets.shards.steps import STEP_BYTES, kept_bytes, steps, text_bytes

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

#: Windows that repeat each token more often than this are made for a part of a block at a time.
MUCH_OVERLAP = 3
LONGEST_SPELLING = 255  # in bytes, as the kernel has one byte for a length


class Started(NamedTuple):
    rows: Rows
    keep: Sequence[str]
    made: Made | None  # None if the windows of the whole block would take too much memory
    special_tokens_in_text: int


class EncodeWork:
    makes: tuple[str, ...] = MADE

    def __init__(self, tokenizer: "Tokenizer", options: EncodeOptions, pair: str | None = None) -> None:
        options.check(tokenizer, pair is not None)
        self.tokenizer, self.options, self.pair = tokenizer, options, pair
        self.special_tokens = special_tokens_of(tokenizer)
        room = (options.max_length or 0) - tokenizer.num_special_tokens_to_add(pair is not None)
        #: In about how many windows a token stands.
        self.overlap = (options.max_length or 0) // max(room - options.stride, 1) if options.windows else 1

    def describe(self) -> dict[str, Any]:
        options = {**self.options._asdict(), "truncation_side": self.tokenizer.truncation_side}
        return {"format": IDS, "tokenizer": TokenizerFacts.of(self.tokenizer)._asdict(), "options": options}

    def start(self, rows: Rows, keep: Sequence[str]) -> Started:
        texts = [rows[name] for name in ("", self.pair) if name is not None]
        special = sum(count_spelled(column, list(self.special_tokens.values())) for column in texts)
        if self.overlap <= MUCH_OVERLAP or row_count(rows) < 2:
            return Started(rows, keep, self.encode(rows), special)
        for part in self.parts(rows) if self.pair else ():
            self.encode(part)  # only a pair can fail to fit, and now is the time to say so
        return Started(rows, keep, None, special)

    def encode(self, rows: Rows) -> Made:
        return self.options.columns(self.tokenizer, rows[""], rows[self.pair] if self.pair else None, 1)

    def parts(self, rows: Rows) -> Iterator[Rows]:
        sizes = sum(text_bytes(rows[name]) for name in ("", self.pair) if name is not None)
        for start, stop in steps(sizes, STEP_BYTES // 8 // self.overlap):
            yield slice_rows(rows, start, stop)

    def finish(self, started: Sequence[Started]) -> Iterator[Results]:
        special = sum(block.special_tokens_in_text for block in started)
        parts: list[Rows] = []
        size = 0
        for rows, more in (part for block in started for part in self.with_kept_columns(block)):
            if parts and size + more > STEP_BYTES:
                yield _results(parts)._replace(done=0)
                parts, size = [], 0
            parts.append(rows)
            size += more
        yield _results(parts)._replace(special_tokens_in_text=special)

    def with_kept_columns(self, block: Started) -> Iterator[tuple[Rows, int]]:
        """The output of a block in parts, each with its size as far as windows add to it."""
        for rows in [block.rows] if block.made else self.parts(block.rows):
            columns, sources = block.made or self.encode(rows)
            kept = {name: rows[name] for name in block.keep}
            if sources is None or not len(sources):
                yield kept | columns, 0
                continue
            splits = columns["input_ids"].row_splits
            token_bytes = 4 * len(columns) + 4 * self.options.offsets
            sizes = kept_bytes(kept, sources) + token_bytes * (splits[1:] - splits[:-1])
            for start, stop in steps(sizes, STEP_BYTES):
                made = {name: _slice(column, start, stop) for name, column in columns.items()}
                yield take_rows(kept, sources[start:stop]) | made, int(sizes[start:stop].sum())


def count_spelled(texts: Column, tokens: list[str]) -> int:
    """How often the texts spell out one of the `tokens`."""
    if isinstance(texts, list):
        whole = "\n".join(filter(None, texts))
        return sum(map(whole.count, tokens))
    if isinstance(texts, Lines):
        _, offsets, text = texts.split.buffers
        wide = False
    elif len(texts) > texts.null_count and texts.buffers()[2]:
        wide = str(texts.type) == "large_string"
        offsets = texts.buffers()[1].address + texts.offset * (8 if wide else 4)
        text = texts.buffers()[2].address
    else:
        return 0
    words = sorted(word for word in map(str.encode, tokens) if 0 < len(word) <= LONGEST_SPELLING)
    groups = (
        b"".join(bytes([len(word)]) + word for word in same) for _, same in groupby(words, lambda w: w[0])
    )
    return sum(count_spellings(offsets, wide, text, len(texts), group) for group in groups)


def _results(parts: list[Rows]) -> Results:
    ids = [rows["input_ids"] for rows in parts]
    null_rows = sum(len(column.null_rows) for column in ids)
    return Results(parts, null_rows, tokens=sum(len(column.buffers().values) // 4 for column in ids))


def _slice(column: Column, start: int, stop: int) -> Column:
    if not isinstance(column, Ragged):
        return column[start:stop]
    splits = column.row_splits[start : stop + 1]
    nulls = [row - start for row in column.null_rows if start <= row < stop]
    return type(column)(column.values[splits[0] : splits[-1]].ravel(), splits - splits[0], nulls)
