"""A lazy, repeatable pipeline over the rows of text files."""

import copyreg
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

from wordsaw.checks import at_least
from wordsaw.columns.forms import find_column_form, is_slow, is_tokenizer
from wordsaw.datasets.batching import Batches, BatchPadding
from wordsaw.datasets.encoding import EncodeOptions
from wordsaw.datasets.files import Paths, list_files
from wordsaw.datasets.operations import Encode, Filter, MapColumn, MapRows
from wordsaw.datasets.planning import plain_step, planned, step_from
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import checked
from wordsaw.datasets.rows import as_dicts
from wordsaw.datasets.stages import Shard, Shuffle, Skip, StreamStep, Take
from wordsaw.extras import require

if TYPE_CHECKING:
    from wordsaw.datasets.readers.formats import InputFormat

PICKLE_VERSION = 1


class TextDataset:
    """The rows of text, JSON, CSV, TSV, Parquet and Arrow files, packed or not, in a fixed order.

    `paths` is a file, a glob or a folder, or a list of them. Each method returns a new dataset, and no row is
    read until one is iterated. `column` names the text, unless it is called `text` or is the only column.
    `columns` reads only those named, and `types` casts some, as in `{"label": "int64"}`.

    The other options are for files that do not speak for themselves: the `format`, the `encoding`, and for
    a CSV or TSV its `delimiter`, its `header_line` (0 for none) and whether it uses `quoting`.
    """

    __module__ = "wordsaw"  # what pickles name

    def __init__(
        self,
        paths: Paths,
        *,
        column: str | None = None,
        columns: Iterable[str] | None = None,
        types: Mapping[str, Any] | None = None,
        format: "InputFormat | None" = None,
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
        self._stages: tuple[StreamStep, ...] = ()

    def skip(self, count: int) -> Self:
        """All but the first `count` rows."""
        return self._then(Skip(at_least(0, "count", count)))

    def take(self, count: int) -> Self:
        """The first `count` rows, or all for -1. Reading stops there."""
        return self if at_least(-1, "count", count) == -1 else self._then(Take(count))

    def shard(self, num_shards: int, index: int) -> Self:
        """Rows `index`, `index + num_shards` and so on. Each row is in exactly one shard."""
        return self._then(Shard(*_checked_shard(num_shards, index)))

    def shuffle(self, buffer_size: int = 10_000, seed: int = 0) -> Self:
        """Rows drawn at random from a buffer. A `seed` always gives one order, so change it each epoch."""
        return self._then(Shuffle(at_least(1, "buffer_size", buffer_size), at_least(0, "seed", seed)))

    def map(
        self,
        function: object,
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
        if not whole_row and (whole := find_column_form(function)):
            return self._then(MapColumn(partial(whole, **options), column, output, is_slow(whole)))
        return self._then(MapRows(_callable(function, options), column, output, whole_row))

    def filter(
        self, predicate: Callable[[Any], object], *, column: str | None = None, whole_row: bool = False
    ) -> Self:
        """The rows for which `predicate(text)` is true. With `whole_row` it gets the row as a dict."""
        return self._then(Filter(_callable(predicate, {}), column or self._reading.column, whole_row))

    def batch(
        self, batch_size: int, drop_remainder: bool = False, *, shard: tuple[int, int] = (1, 0)
    ) -> Self:
        """Dicts of `batch_size` rows each. Columns are lists, and a tokenizer's are padded NumPy arrays.

        With `shard=(world_size, rank)` each row goes to one rank, and all ranks get as many batches.
        """
        size, (ranks, rank) = at_least(1, "batch_size", batch_size), _checked_shard(*shard)
        if size == 1 < ranks and not drop_remainder:
            raise ValueError(
                "batches of one row cannot be shared evenly among ranks. Pass drop_remainder=True, or a "
                "larger batch_size."
            )
        padding = None
        for stage in self._stages:
            if isinstance(stage, (Encode, Batches)):
                padding = BatchPadding.of(stage.tokenizer) if isinstance(stage, Encode) else None
        return self._then(Batches(size, drop_remainder, padding, ranks, rank))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return chain.from_iterable(map(as_dicts, planned(self.files, self._reading, self._stages)))

    def to_arrow(self) -> Any:
        """A `pyarrow.RecordBatchReader` for one pass over the rows."""
        from wordsaw.datasets.export import record_batches

        return record_batches(planned(self.files, self._reading, self._stages))

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __wordsaw_texts__(self) -> Iterator[Any]:
        """The column that `map` would take, a part at a time. `Tokenizer.train` reads it."""
        copied = MapColumn(lambda texts: texts, self._reading.column, output="texts")
        return (rows["texts"] for rows in planned(self.files, self._reading, (*self._stages, copied)))

    def __repr__(self) -> str:
        more = f" and {len(self.files) - 1} more" if self.files[1:] else ""
        return f"<TextDataset of {self.files[0]!r}{more}, {len(self._stages)} steps>"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks here: a `DataLoader` sees an `IterableDataset`, and we import no torch."""
        if torch_data := sys.modules.get("torch.utils.data.dataset"):
            torch_data.IterableDataset.register(TextDataset)
        return type(self)

    def __reduce__(self) -> tuple[Any, ...]:
        steps = list(map(plain_step, self._stages))
        stored = {
            "version": PICKLE_VERSION,
            "files": self.files,
            "reading": self._reading._asdict(),
            "steps": steps,
        }
        own = {
            name: value for name, value in vars(self).items() if name not in ("files", "_reading", "_stages")
        }
        return copyreg.__newobj__, (type(self),), stored | {"attributes": own}  # type: ignore[attr-defined]

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_stages" in state:  # wordsaw 0.1.0 stored the attributes themselves
            vars(self).update(state)
            return
        if state["version"] > PICKLE_VERSION:
            raise ValueError("this TextDataset was pickled by a newer wordsaw. Upgrade wordsaw to open it.")
        vars(self).update(state["attributes"])
        self.files, self._reading = state["files"], Reading(**state["reading"])
        self._stages = tuple(map(step_from, state["steps"]))

    def _then(self, stage: StreamStep) -> Self:
        longer = object.__new__(type(self))
        vars(longer).update(vars(self), _stages=(*self._stages, stage))
        return longer


def _checked_shard(count: int, index: int) -> tuple[int, int]:
    count, index = at_least(1, "num_shards", count), at_least(0, "index", index)
    if index >= count:
        raise ValueError(f"index counts from 0, so it must be below num_shards ({count}), not {index}")
    return count, index


def _encode_stage(
    tokenizer: Any, column: str | None, pair: str | None = None, threads: int | None = None, **options: Any
) -> Encode:
    if unknown := options.keys() - EncodeOptions._fields:
        known = ", ".join(("pair", *EncodeOptions._fields, "threads"))
        raise TypeError(f"map has no option {min(unknown)!r} for a tokenizer, only {known}. batch() pads.")
    if options.get("truncation") is True:  # as transformers spells it
        del options["truncation"]
        options.setdefault("max_length", min(tokenizer.model_max_length, 1 << 31))
    encoding = EncodeOptions(**options)
    encoding.check(tokenizer, pair is not None)
    return Encode(tokenizer, encoding, column, pair, threads)


def _callable(function: Any, options: dict[str, Any]) -> Callable[..., Any]:
    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")
    return partial(function, **options) if options else function
