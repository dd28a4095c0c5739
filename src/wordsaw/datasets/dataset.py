"""A lazy, repeatable pipeline over the rows of text files."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from functools import partial
from itertools import chain
from operator import index
from typing import Any, Self

from wordsaw.datasets.batching import Batches, Padding
from wordsaw.datasets.encoding import Encoding
from wordsaw.datasets.files import Paths, list_files
from wordsaw.datasets.operations import Encode, Filter, MapColumn, MapRows, column_form, is_tokenizer
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import checked, read_rows
from wordsaw.datasets.rows import as_dicts
from wordsaw.datasets.stages import Shard, Shuffle, Skip, Stream, Take
from wordsaw.extras import require


class TextDataset:
    """The rows of text, JSON Lines, CSV, TSV, Parquet and Arrow files, compressed or not, in a fixed order.

    `paths` is a file, a glob or a folder, or a list of them. Each method returns a new dataset, and no row is
    read until one is iterated. `column` names the text, unless it is called `text` or is the only column.
    `columns` reads only those named, and `types` casts some, as in `{"label": "int64"}`.

    The other options are for files that do not speak for themselves: the `format`, the `encoding`, and for
    a CSV or TSV its `delimiter`, its `header_line` (0 for none) and whether it uses `quoting`.
    """

    def __init__(
        self,
        paths: Paths,
        *,
        column: str | None = None,
        columns: Iterable[str] | None = None,
        types: Mapping[str, Any] | None = None,
        format: str | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        header_line: int | None = None,
        quoting: bool | None = None,
    ) -> None:
        require("data", "pyarrow", "isal")
        chosen = None if columns is None else (columns,) if isinstance(columns, str) else tuple(columns)
        if chosen == ():
            raise ValueError("columns is empty. Name at least one, or pass None for all.")
        self._reading = checked(
            Reading(format, encoding, delimiter, header_line, quoting, column, chosen, (), types or {})
        )
        #: The files, in the order in which they are read. They are listed once, so that each pass is alike.
        self.files = tuple(map(os.path.abspath, list_files(paths, any_name=format is not None)))
        self._stages: tuple[Callable[[Stream], Stream], ...] = ()

    def skip(self, count: int) -> Self:
        """All but the first `count` rows."""
        return self._then(Skip(_at_least(0, "count", count)))

    def take(self, count: int) -> Self:
        """The first `count` rows, or all for -1. Reading stops there."""
        return self if _at_least(-1, "count", count) == -1 else self._then(Take(count))

    def shard(self, num_shards: int, index: int) -> Self:
        """Rows `index`, `index + num_shards` and so on. Each row is in exactly one shard."""
        if _at_least(0, "index", index) >= _at_least(1, "num_shards", num_shards):
            raise ValueError(
                f"index counts from 0, so it must be below num_shards ({num_shards}), not {index}"
            )
        return self._then(Shard(num_shards, index))

    def shuffle(self, buffer_size: int = 10_000, seed: int = 0) -> Self:
        """Rows drawn at random from a buffer. A `seed` always gives one order, so change it each epoch."""
        return self._then(Shuffle(_at_least(1, "buffer_size", buffer_size), _at_least(0, "seed", seed)))

    def map(
        self,
        function: Any,
        *,
        column: str | None = None,
        output: str | None = None,
        whole_row: bool = False,
        **options: Any,
    ) -> Self:
        """Replace each text by `function(text, **options)`, or put that in the column `output`.

        A null text stays null. A mapping that the function returns is merged into the row, and with
        `whole_row` it gets the row as a dict. Our own operations run a whole column at a time. A `Tokenizer`
        adds `input_ids`, and takes `pair`, `max_length`, `truncation`, `windows`, `stride`, `offsets`,
        `add_special_tokens` and `threads`.
        """
        column = column or self._reading.column
        if is_tokenizer(function):
            if output or whole_row:
                raise TypeError("a tokenizer names its own columns, so it takes neither output nor whole_row")
            return self._then(_encode_stage(function, column, **options))
        if not whole_row and (whole := column_form(function)):
            return self._then(MapColumn(partial(whole, **options), column, output))
        return self._then(MapRows(_callable(function, options), column, output, whole_row))

    def filter(self, predicate: Any, *, column: str | None = None, whole_row: bool = False) -> Self:
        """The rows for which `predicate(text)` is true. With `whole_row` it gets the row as a dict."""
        return self._then(Filter(_callable(predicate, {}), column or self._reading.column, whole_row))

    def batch(self, batch_size: int, drop_remainder: bool = False) -> Self:
        """Dicts of `batch_size` rows each. Columns are lists, and a tokenizer's are padded NumPy arrays."""
        padding = None
        for stage in self._stages:
            if isinstance(stage, (Encode, Batches)):
                padding = _padding(stage.tokenizer) if isinstance(stage, Encode) else None
        return self._then(Batches(_at_least(1, "batch_size", batch_size), drop_remainder, padding))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return chain.from_iterable(map(as_dicts, self._stream()))

    def to_arrow(self) -> Any:
        """A `pyarrow.RecordBatchReader` for one pass over the rows."""
        from wordsaw.datasets.export import record_batches

        return record_batches(self._stream())

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        more = f" and {len(self.files) - 1} more" if self.files[1:] else ""
        return f"<TextDataset of {self.files[0]!r}{more}, {len(self._stages)} steps>"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks here: a `DataLoader` sees an `IterableDataset`, and we import no torch."""
        if torch_data := sys.modules.get("torch.utils.data.dataset"):
            torch_data.IterableDataset.register(TextDataset)
        return type(self)

    def _then(self, stage: Callable[[Stream], Stream]) -> Self:
        longer = copy(self)
        longer._stages = (*self._stages, stage)
        return longer

    def _stream(self) -> Stream:
        stream: Stream = read_rows(self.files, self._reading)
        for stage in _worker_share(self._stages):
            stream = stage(stream)
        return stream


def _worker_share(stages: tuple[Any, ...]) -> tuple[Any, ...]:
    """In a `DataLoader` worker, the stages for its turns alone, so that the loader restores the order."""
    torch_data = sys.modules.get("torch.utils.data")
    worker = torch_data.get_worker_info() if torch_data else None
    if worker is None or worker.num_workers == 1:
        return stages
    # The rows are dealt out ahead of the last steps that keep their number, which then run once for each.
    place, run = len(stages), 1
    for stage in reversed(stages):
        if isinstance(stage, Batches):
            run *= stage.size
        elif not isinstance(stage, (MapRows, MapColumn, Encode)) or (
            isinstance(stage, Encode) and stage.encoding.windows
        ):
            break
        place -= 1
    return (*stages[:place], Shard(worker.num_workers, worker.id, run), *stages[place:])


def _encode_stage(
    tokenizer: Any, column: str | None, pair: str | None = None, threads: int | None = None, **options: Any
) -> Encode:
    if unknown := options.keys() - Encoding._fields:
        known = ", ".join(("pair", *Encoding._fields, "threads"))
        raise TypeError(f"map has no option {min(unknown)!r} for a tokenizer, only {known}. batch() pads.")
    if options.get("truncation") is True:  # as transformers spells it
        del options["truncation"]
        options.setdefault("max_length", min(tokenizer.model_max_length, 1 << 31))
    encoding = Encoding(**options)
    encoding.check(tokenizer, pair is not None)
    return Encode(tokenizer, encoding, column, pair, threads)


def _padding(tokenizer: Any) -> Padding:
    if tokenizer.pad_token_id is None:
        raise ValueError("the tokenizer has no pad_token to fill batches with. Set one.")
    token_types = "token_type_ids" in tokenizer.model_input_names
    return Padding(tokenizer.pad_token_id, tokenizer.padding_side == "left", token_types)


def _callable(function: Any, options: dict[str, Any]) -> Callable[..., Any]:
    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")
    return partial(function, **options) if options else function


def _at_least(least: int, name: str, value: int) -> int:
    if index(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return index(value)
