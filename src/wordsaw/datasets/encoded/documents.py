"""Some encoded rows as flat arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy

from wordsaw.datasets.encoded._kernel import gather_rows


class Documents(NamedTuple):
    """Row `i` has the items `splits[i]:splits[i + 1]` of each column. `splits` starts at 0."""

    columns: dict[str, Any]
    splits: Any

    @property
    def rows(self) -> int:
        return len(self.splits) - 1

    @property
    def tokens(self) -> int:
        return int(self.splits[-1])

    @property
    def lengths(self) -> Any:
        return self.splits[1:] - self.splits[:-1]

    def size(self, in_tokens: bool) -> int:
        return self.tokens if in_tokens else self.rows

    def part(self, start: int, stop: int, in_tokens: bool) -> "Documents":
        """A range of the rows, or of the tokens, which may cut the first and the last row."""
        if in_tokens:
            inner = self.splits[self.splits.searchsorted(start, "right") : self.splits.searchsorted(stop)]
            splits = numpy.concatenate([[start], inner, [stop]])
        else:
            splits = self.splits[start : stop + 1]
        columns = {name: column[splits[0] : splits[-1]] for name, column in self.columns.items()}
        return Documents(columns, splits - splits[0])

    def take(self, rows: Any) -> "Documents":
        """Some rows in any order. All columns must have one int32 for each token."""
        starts = self.splits[rows]
        lengths = self.splits[rows + 1] - starts
        splits = numpy.concatenate([[0], lengths.cumsum()])
        columns = {name: numpy.empty(splits[-1], "int32") for name in self.columns}
        for name, column in columns.items():
            gather_rows(column, self.columns[name], starts, lengths)
        return Documents(columns, splits)


def joined(parts: Sequence[Documents]) -> Documents:
    if len(parts) == 1:
        return parts[0]
    shifts = numpy.cumsum([0, *(part.tokens for part in parts[:-1])])
    splits = [part.splits[1:] + shift for part, shift in zip(parts, shifts, strict=True)]
    columns = {name: numpy.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
    return Documents(columns, numpy.concatenate([[0], *splits]))
