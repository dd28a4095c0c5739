"""The work of `wordsaw encode`: texts to token ids."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from wordsaw.datasets._tokens import count_spellings
from wordsaw.datasets.encoding import MADE, EncodeOptions
from wordsaw.datasets.readers.base import BLOCK_BYTES
from wordsaw.datasets.rows import Column, Lines, Rows, flat_bytes, take_rows
from wordsaw.datasets.shards.job import Results
from wordsaw.datasets.shards.manifest import IDS, TokenizerFacts, special_tokens_of
from wordsaw.datasets.shards.steps import STEP_BYTES, kept_bytes, steps

if TYPE_CHECKING:
    from wordsaw.datasets.token_columns import TokenColumns
    from wordsaw.tokenizer.tokenizer import Tokenizer

LONGEST_SPELLING = 255  # in bytes, as the kernel has one byte for a length
#: A token is held as it was scanned, as it is laid out, and in the writer's buffers: alone, or with its span.
ID_BYTES, SPAN_BYTES = 24, 56


class Started(NamedTuple):
    rows: Rows  # the output, or only the kept columns if the tokens are to be written `in_parts`
    in_parts: "TokenColumns | None"
    special_tokens_in_text: int


class EncodeWork:
    makes: tuple[str, ...] = MADE

    def __init__(self, tokenizer: "Tokenizer", options: EncodeOptions, pair: str | None = None) -> None:
        options.check(tokenizer, pair is not None)
        self.tokenizer, self.options, self.pair = tokenizer, options, pair
        self.special_tokens = special_tokens_of(tokenizer)
        self.token_bytes = SPAN_BYTES if options.needs_spans else ID_BYTES

    def describe(self) -> dict[str, Any]:
        options = {**self.options._asdict(), "truncation_side": self.tokenizer.truncation_side}
        return {"format": IDS, "tokenizer": TokenizerFacts.of(self.tokenizer)._asdict(), "options": options}

    def start(self, rows: Rows, keep: Sequence[str]) -> Started:
        texts = [rows[name] for name in ("", self.pair) if name is not None]
        special = sum(count_spelled(column, list(self.special_tokens.values())) for column in texts)
        kept, pairs = {name: rows[name] for name in keep}, rows[self.pair] if self.pair else None
        has_long_rows = self.options.needs_spans and flat_bytes(rows[""]) > 1.25 * BLOCK_BYTES
        if (self.options.windows or has_long_rows) and len(rows[""]):
            return Started(kept, self.options.lay_out(self.tokenizer, rows[""], pairs, 1), special)
        return Started(self.options.encode(self.tokenizer, rows[""], pairs, kept, 1), None, special)

    def finish(self, started: Sequence[Started]) -> Iterator[Results]:
        special = sum(block.special_tokens_in_text for block in started)
        parts: list[Rows] = []
        size = 0
        for rows, more in (part for block in started for part in _parts(block)):
            if parts and size + more > STEP_BYTES:
                yield _results(parts)._replace(done=0)
                parts, size = [], 0
            parts.append(rows)
            size += more
        yield _results(parts)._replace(special_tokens_in_text=special)


def _parts(block: Started) -> Iterator[tuple[Rows, int]]:
    """The output of a block in parts, each with its size if there may be several."""
    if block.in_parts is None:
        yield block.rows, 0
        return
    sources = block.in_parts.sources
    sizes = kept_bytes(block.rows, sources) + block.in_parts.row_bytes()
    for start, stop in steps(sizes, STEP_BYTES):
        kept = take_rows(block.rows, sources[start:stop])
        yield kept | block.in_parts.part(start, stop), int(sizes[start:stop].sum())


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
