"""What a job is: some work on the rows of a corpus, and the place where its results go."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.rows import Rows

SHARD_BYTES = 64_000_000
#: Hears of input bytes that are dealt with, and whether an earlier run did the work. Any thread may call it.
Progress = Callable[[int, bool], None]


class Output(NamedTuple):
    """What to write, and where."""

    folder: str
    format: str = "parquet"
    compression: str | None = None
    keep: tuple[str, ...] = ()
    shard_bytes: int = SHARD_BYTES
    skip_bad_rows: bool = False


class Results(NamedTuple):
    """Rows to write as one record batch, and what the work counted in them."""

    parts: list[Rows]
    null_rows: int = 0
    tokens: int = 0
    special_tokens_in_text: int = 0
    done: float = 1.0  # the share of the bundle that is finished with these


class Work(Protocol):
    """What becomes of the rows. It gets the text as the column "", beside `pair` and the kept columns."""

    pair: str | None
    #: The names of the columns that it may add.
    makes: tuple[str, ...]
    #: The memory that a token takes on its way to the disk.
    token_bytes: int

    def describe(self) -> dict[str, Any]:
        """Its entries in the manifest: the `format`, the `options`, and the `tokenizer` or `model`."""

    def start(self, rows: Rows, keep: Sequence[str]) -> Any:
        """The part of the work on a block that can fail for a bad row, with a `ValueError`."""

    def finish(self, started: Sequence[Any]) -> Iterator[Results]:
        """The results of a bundle's blocks. Each is written before the next is asked for."""


class CorpusJob(NamedTuple):
    """All that a process needs, beside a task, to make that task's shards."""

    work: Work
    reading: Reading
    output: Output

    def start(self, rows: Rows) -> Any:
        return self.work.start(rows, self.output.keep)
