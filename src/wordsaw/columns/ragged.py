"""Rows of different lengths in flat buffers."""

from collections.abc import Iterator, Sequence
from operator import index
from typing import TYPE_CHECKING, Any

from wordsaw.columns._kernel import Buffer, has_surrogate, nested_lists, strings
from wordsaw.columns.threads import Layout

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

#: The lanes of `Ragged`: int32 values, and row splits.
ID_LANES: Layout = ((4, -1), (8, 0))
#: The lanes of `RaggedWords`: UTF-8, the end of each word in it, and row splits.
WORD_LANES: Layout = ((1, -1), (8, 0), (8, 1))
_NO_ROWS: frozenset[int] = frozenset()


class Ragged:
    """Rows of token ids: row `i` is `values[row_splits[i]:row_splits[i + 1]]`.

    Indexing and iteration give lists, and None for a null row. Arrow libraries read it without a copy:
    `pyarrow.array(ragged)`, `polars.Series(ragged)`.
    """

    __slots__ = ("_null_rows", "_splits", "_values", "_word_ends")

    def __init__(self, values: Buffer, row_splits: Buffer, null_rows: Sequence[int] = ()) -> None:
        self._values, self._splits = values, row_splits
        self._null_rows = frozenset(null_rows) if null_rows else _NO_ROWS
        self._word_ends: Buffer | None = None

    @property
    def values(self) -> "NDArray[Any]":
        """The ids of all rows, as int32."""
        return view(self._values, "int32")

    @property
    def row_splits(self) -> "NDArray[np.int64]":
        """Where each row starts in `values`, and where the last one ends."""
        return view(self._splits, "int64")

    def __len__(self) -> int:
        return len(self._splits) // 8 - 1

    def __getitem__(self, row: int | slice) -> Any:
        if isinstance(row, slice):
            return [self[number] for number in range(len(self))[row]]
        if not -len(self) <= index(row) < len(self):
            raise IndexError(f"row {row} is out of range for {len(self)} rows")
        row = index(row) % len(self)
        if row in self._null_rows:
            return None
        return nested_lists(self._values, self._word_ends, self._splits, row, row + 1)[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def to_list(self) -> list[Any]:
        """All rows as lists."""
        rows: list[Any] = nested_lists(self._values, self._word_ends, self._splits, 0, len(self))
        for row in self._null_rows:
            rows[row] = None
        return rows

    def __eq__(self, other: object) -> bool:
        return self.to_list() == other.to_list() if isinstance(other, Ragged) else NotImplemented

    def __repr__(self) -> str:
        import reprlib

        return f"<Ragged, {len(self)} rows: {reprlib.repr(self[:7])}>"

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        import nanoarrow

        items = self._arrow_items()
        buffers = [validity_bitmap(len(self), self._null_rows), self.row_splits]
        kind = nanoarrow.large_list(items.schema)
        rows = nanoarrow.c_array_from_buffers(
            kind, len(self), buffers, len(self._null_rows), children=[items]
        )
        return rows.__arrow_c_array__()

    def _arrow_items(self) -> Any:
        import nanoarrow

        return nanoarrow.c_array_from_buffers(
            nanoarrow.int32(), len(self._values) // 4, [None, self.values], 0
        )


class RaggedWords(Ragged):
    """Rows of words, kept as UTF-8 until they are asked for."""

    __slots__ = ()
    _word_ends: Buffer

    def __init__(
        self, utf8: Buffer, word_ends: Buffer, row_splits: Buffer, null_rows: Sequence[int] = ()
    ) -> None:
        super().__init__(utf8, row_splits, null_rows)
        self._word_ends = word_ends

    @property
    def values(self) -> "NDArray[Any]":
        """The words of all rows, as an array of `str` objects that is made at each call."""
        import numpy

        return numpy.array(strings(self._values, self._word_ends, 0, len(self._word_ends) // 8 - 1), object)

    def _arrow_items(self) -> Any:
        import nanoarrow

        if has_surrogate(self._values):
            raise ValueError(
                "a word has a lone surrogate, which Arrow cannot hold. Use to_list(), or clean the texts "
                "with text.encode(errors='replace').decode()."
            )
        ends = view(self._word_ends, "int64")
        buffers = [None, ends, view(self._values, "uint8")]
        return nanoarrow.c_array_from_buffers(nanoarrow.large_string(), len(ends) - 1, buffers, 0)


def view(buffer: Any, dtype: str) -> "NDArray[Any]":
    """A lane as a NumPy array, without a copy."""
    import numpy

    return numpy.frombuffer(buffer, dtype)


def validity_bitmap(count: int, null_rows: "Sequence[int] | frozenset[int]") -> "NDArray[np.uint8] | None":
    """Arrow's bitmap of the rows that are not null, or None if all are valid."""
    if not null_rows:
        return None
    import numpy

    valid = numpy.ones(count, bool)
    valid[list(null_rows)] = False
    return numpy.packbits(valid, bitorder="little")
