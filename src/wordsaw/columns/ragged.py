"""Rows of different lengths in flat buffers."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from operator import index
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, overload

from wordsaw.checks import at_least
from wordsaw.columns._kernel import (
    ArrowColumn,
    check_splits,
    fill_padded,
    has_surrogate,
    nested_lists,
    strings,
)
from wordsaw.columns._kernel import validity_bitmap as validity_bitmap
from wordsaw.columns.threads import Layout

if TYPE_CHECKING:
    import numpy as np
    import typing_extensions
    from _typeshed import ReadableBuffer
    from numpy.typing import NDArray

    Item = typing_extensions.TypeVar("Item", default=int)
    Int64s = NDArray[np.int64]
else:
    Item, Int64s = TypeVar("Item"), Any

#: The lanes of `Ragged`: int32 values, and row splits.
ID_LANES: Layout = ((4, -1), (8, 0))
#: The lanes of `RaggedWords`: UTF-8, the end of each word in it, and row splits.
WORD_LANES: Layout = ((1, -1), (8, 0), (8, 1))
PICKLE_VERSION = 1
NO_ROWS: frozenset[int] = frozenset()


class RaggedBuffers(NamedTuple):
    """The memory of a `Ragged`, as read-only bytes."""

    values: memoryview  #: int32 ids, pairs of int32 for spans, or the UTF-8 of words
    row_splits: memoryview  #: int64
    word_ends: memoryview | None  #: for words, where each starts in `values` and the last one ends, as int64


class PaddedRows(NamedTuple):
    """Rows of one length, as int64 arrays."""

    values: Int64s
    mask: Int64s  #: 1 for an item and 0 for padding


class Ragged(Generic[Item]):
    """Rows of ids, words or spans: row `i` is `values[row_splits[i]:row_splits[i + 1]]`.

    Indexing and iteration give lists. The row of a null text is None, which the types leave out. Arrow
    libraries read the values without a copy: `pyarrow.array(ragged)`, `polars.Series(ragged)`.
    """

    __module__ = "wordsaw"  # what pickles name
    __slots__ = ("_null_rows", "_splits", "_values", "_word_ends")
    _kind = "ids"

    def __init__(
        self, values: "ReadableBuffer", row_splits: "ReadableBuffer", null_rows: Collection[int] = ()
    ) -> None:
        """Share contiguous buffers of int32 values and int64 row splits."""
        self._values, self._splits = values, row_splits
        self._null_rows = frozenset(null_rows) if len(null_rows) else NO_ROWS
        self._word_ends: ReadableBuffer | None = None

    @property
    def values(self) -> "NDArray[np.int32]":
        """The items of all rows: int32 for ids, two int32 for a span, and `str` objects for words."""
        return view(self._values, "int32")

    @property
    def row_splits(self) -> Int64s:
        """Where each row starts in `values`, and where the last one ends. It is read-only."""
        return view(_read_only(self._splits), "int64")

    @property
    def null_rows(self) -> list[int]:
        """The numbers of the rows whose text was null, in order."""
        return sorted(self._null_rows)

    def buffers(self) -> RaggedBuffers:
        """The rows' memory, without a copy and without NumPy."""
        word_ends = None if self._word_ends is None else _read_only(self._word_ends)
        return RaggedBuffers(_read_only(self._values), _read_only(self._splits), word_ends)

    def padded(
        self, fill: int = 0, *, length: int | None = None, left: bool = False, rows: slice = slice(None)
    ) -> PaddedRows:
        """The ids or spans of `rows`, filled up to `length` or to the longest. A null row is all padding."""
        import numpy

        chosen = range(len(self))[rows]
        if chosen.step != 1:
            raise ValueError(f"rows must be a slice without a step, not {rows}")
        if self._word_ends is not None:
            raise TypeError("only ids and spans can be padded, not words")
        splits = view(self._splits, "int64")[chosen.start : chosen.start + len(chosen) + 1]
        check_splits(splits, memoryview(self._values).nbytes // 4)
        if length is None:
            length = int((splits[1:] - splits[:-1]).max()) if chosen else 0
        shape, pairs = (len(chosen), at_least(0, "length", length)), self._kind == "spans"
        values, mask = (
            numpy.empty((*shape, 2) if pairs else shape, numpy.int64),
            numpy.empty(shape, numpy.int64),
        )
        fill_padded(mask, None, splits, 0, left)
        fill_padded(values, self._values, 2 * splits if pairs else splits, fill, left)
        return PaddedRows(values, mask)

    def __len__(self) -> int:
        return memoryview(self._splits).nbytes // 8 - 1

    @overload
    def __getitem__(self, row: int) -> list[Item]: ...
    @overload
    def __getitem__(self, row: slice) -> list[list[Item]]: ...
    def __getitem__(self, row: int | slice) -> list[Item] | list[list[Item]] | None:
        count = len(self)
        if isinstance(row, slice):
            return [self[number] for number in range(count)[row]]
        if not -count <= index(row) < count:
            raise IndexError(f"row {row} is out of range for {count} rows")
        row = index(row) % count
        return None if row in self._null_rows else self._lists(row, row + 1)[0]

    def __iter__(self) -> Iterator[list[Item]]:
        return (self[row] for row in range(len(self)))

    def to_list(self) -> list[list[Item]]:
        """All rows as lists."""
        rows: list[Any] = self._lists(0, len(self))
        for row in self._null_rows:
            rows[row] = None
        return rows

    def _lists(self, start: int, stop: int) -> list[list[Item]]:
        return nested_lists(self._values, self._word_ends, self._splits, start, stop, self._kind == "spans")

    def __eq__(self, other: object) -> bool:
        return self.to_list() == other.to_list() if isinstance(other, Ragged) else NotImplemented

    def __repr__(self) -> str:
        import reprlib

        return f"<Ragged, {len(self)} rows: {reprlib.repr(self[:7])}>"

    def __reduce__(self) -> tuple[Any, ...]:
        stored = {
            name: part if part is None else bytes(part) for name, part in self.buffers()._asdict().items()
        }
        state = {"version": PICKLE_VERSION, "kind": self._kind, "null_rows": self.null_rows, **stored}
        return Ragged, (b"", b""), state

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple):  # wordsaw 0.1.0 stored the slots themselves
            for name in Ragged.__slots__:
                setattr(self, name, state[1][name])
            return
        if state["version"] > PICKLE_VERSION:
            raise ValueError("this Ragged was pickled by a newer wordsaw. Upgrade wordsaw to open it.")
        self.__class__ = {"ids": Ragged, "spans": RaggedSpans, "words": RaggedWords}[state["kind"]]
        Ragged.__init__(self, bytearray(state["values"]), state["row_splits"], state["null_rows"])
        self._word_ends = state["word_ends"]

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        items = self._arrow_items()
        splits = bytes(
            memoryview(self._splits)
        )  # Arrow trusts them, so nobody may change them after the check
        check_splits(splits, items.length)
        rows = ArrowColumn(b"+L", len(self), (validity_bitmap(len(self), self._null_rows), splits), items)
        if requested_schema is not None:
            with suppress(ImportError):  # the protocol then leaves the cast to the consumer
                import pyarrow

                rows = pyarrow.array(rows)
        return rows.__arrow_c_array__(requested_schema)

    def _arrow_items(self) -> ArrowColumn:
        values = _read_only(self._values)
        return ArrowColumn(b"i", len(values) // 4, (None, values))


class RaggedSpans(Ragged[tuple[int, int]]):
    """Rows of `(start, end)`. `values` has one line for each."""

    __slots__ = ()
    _kind = "spans"

    @property
    def values(self) -> "NDArray[np.int32]":
        return super().values.reshape(-1, 2)

    def _arrow_items(self) -> ArrowColumn:
        numbers = super()._arrow_items()
        return ArrowColumn(b"+w:2", numbers.length // 2, (None,), numbers)


class RaggedWords(Ragged[str]):
    """Rows of words, kept as UTF-8 until they are asked for."""

    __slots__ = ()
    _kind = "words"
    _word_ends: "ReadableBuffer"

    def __init__(
        self,
        utf8: "ReadableBuffer",
        word_ends: "ReadableBuffer",
        row_splits: "ReadableBuffer",
        null_rows: Collection[int] = (),
    ) -> None:
        super().__init__(utf8, row_splits, null_rows)
        self._word_ends = word_ends

    @property
    def values(self) -> "NDArray[np.object_]":  # type: ignore[override]
        """The words of all rows, as an array of `str` objects that is made at each call."""
        import numpy

        count = memoryview(self._word_ends).nbytes // 8 - 1
        return numpy.array(strings(self._values, self._word_ends, 0, count), object)

    def _arrow_items(self) -> ArrowColumn:
        if has_surrogate(self._values):
            raise ValueError(
                "a word has a lone surrogate, which Arrow cannot hold. Use to_list(), or clean the texts "
                "with text.encode(errors='replace').decode()."
            )
        utf8, ends = _read_only(self._values), _read_only(self._word_ends)
        check_splits(ends, len(utf8))
        return ArrowColumn(b"U", len(ends) // 8 - 1, (None, ends, utf8))


def _read_only(buffer: "ReadableBuffer") -> memoryview:
    whole = memoryview(buffer)
    return whole.cast("B").toreadonly() if whole.nbytes else memoryview(b"")


def view(buffer: Any, dtype: str) -> "NDArray[Any]":
    """A lane as a NumPy array, without a copy."""
    import numpy

    return numpy.frombuffer(buffer, dtype)
