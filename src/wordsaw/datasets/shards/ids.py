"""The work of `wordsaw encode`: texts to token ids."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from wordsaw.datasets.encoding import MADE, EncodeOptions
from wordsaw.datasets.rows import Rows, lanes
from wordsaw.datasets.shards.job import Results

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer


class EncodeWork:
    makes: tuple[str, ...] = MADE

    def __init__(self, tokenizer: "Tokenizer", options: EncodeOptions, pair: str | None = None) -> None:
        options.check(tokenizer, pair is not None)
        self.tokenizer, self.options, self.pair = tokenizer, options, pair

    def describe(self) -> dict[str, Any]:
        tokenizer = self.tokenizer
        return {
            "format": "wordsaw-ids",
            "tokenizer": {
                "name": tokenizer.name_or_path,
                "fingerprint": tokenizer.fingerprint,
                "tokens": len(tokenizer),
                "pad_id": tokenizer.pad_token_id,
            },
            "options": {**self.options._asdict(), "truncation_side": tokenizer.truncation_side},
        }

    def start(self, rows: Rows, keep: Sequence[str]) -> Rows:
        pairs = rows[self.pair] if self.pair else None
        return self.options.encode(self.tokenizer, rows[""], pairs, {name: rows[name] for name in keep}, 1)

    def finish(self, started: Sequence[Rows]) -> Iterator[Results]:
        ids = [lanes(rows["input_ids"]) for rows in started]
        null_rows, tokens = sum(len(nulls) for _, _, nulls in ids), sum(len(row[0]) // 4 for row in ids)
        yield Results(list(started), null_rows, tokens)
