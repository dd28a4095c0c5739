"""The step that groups rows into batches, with ids padded into arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from wordsaw.columns.ragged import Ragged
from wordsaw.datasets.encoding import PER_TOKEN
from wordsaw.datasets.rows import Rows, row_count, to_list, to_ragged
from wordsaw.datasets.stages import Stream, multiples_of

NO_WORD = -1


@dataclass(frozen=True)
class BatchPadding:
    """What the pipeline's tokenizer says about its batches."""

    id: int
    left: bool
    token_types: bool

    @classmethod
    def of(cls, tokenizer: Any) -> Self:
        if tokenizer.pad_token_id is None:
            raise ValueError("the tokenizer has no pad_token to fill batches with. Set one.")
        token_types = "token_type_ids" in tokenizer.model_input_names
        return cls(tokenizer.pad_token_id, tokenizer.padding_side == "left", token_types)

    def arrays(self, tokens: dict[str, Ragged[Any]], rows: slice) -> dict[str, Any]:
        import numpy

        fills = {"input_ids": self.id, "word_ids": NO_WORD}
        padded = {
            name: column.padded(fills.get(name, 0), left=self.left, rows=rows)
            for name, column in tokens.items()
        }
        batch, mask = {name: both.values for name, both in padded.items()}, padded["input_ids"].mask
        if self.token_types and "token_type_ids" not in batch:
            batch["token_type_ids"] = numpy.zeros(mask.shape, "int64")
        return batch | {"attention_mask": mask}


globals().update(Padding=BatchPadding)  # its name in the pickles of 0.1.0


@dataclass(frozen=True)
class Batches:
    """Each row that comes out is one batch, so that every other step can follow this one."""

    size: int
    drop_remainder: bool
    padding: BatchPadding | None
    ranks: int = 1  # `planning` deals out the rows among them
    rank: int = 0

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        for rows in multiples_of(stream, self.size):
            if row_count(rows) < self.size and self.drop_remainder:
                return
            padding = self.padding if "input_ids" in rows else None
            tokens = {name: to_ragged(rows[name]) for name in PER_TOKEN if padding and name in rows}
            lists = {name: to_list(column) for name, column in rows.items() if name not in tokens}
            for start in range(0, row_count(rows), self.size):
                batch: dict[str, Any] = {
                    name: items[start : start + self.size] for name, items in lists.items()
                }
                if padding:
                    batch |= padding.arrays(tokens, slice(start, start + self.size))
                yield {name: [value] for name, value in batch.items()}
