"""Lower and upper case, for one string or a whole column."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from wordsaw.checks import one_of
from wordsaw.columns._kernel import Rewriting
from wordsaw.columns.forms import column_form
from wordsaw.unicode._case import Case, changes_of

if TYPE_CHECKING:
    from wordsaw.columns.texts import TextContainer

Mode: TypeAlias = Literal["full", "simple", "ascii"]
MODES = ("full", "simple", "ascii")
SIMPLE_CASE = os.path.join(os.path.dirname(__file__), "data", "simple_case.txt")


@overload
def lower(texts: str, mode: Mode = ..., *, threads: int | None = ...) -> str: ...  # type: ignore[overload-overlap]
@overload
def lower(texts: "TextContainer", mode: Mode = ..., *, threads: int | None = ...) -> "TextContainer": ...
@overload
def lower(texts: Iterable[str], mode: Mode = ..., *, threads: int | None = ...) -> list[str]: ...
@column_form()
def lower(texts: Any, mode: Mode = "full", *, threads: int | None = None) -> Any:
    """`texts` in lower case, in the same kind and shape of container. Nulls stay null.

    `texts` is a `str`, nested lists or tuples, a NumPy array of any shape, or a pyarrow, Polars or pandas
    column. `"full"` equals `str.lower`, `"simple"` turns each character into exactly one as pyarrow's
    `utf8_lower` does, and `"ascii"` changes only A to Z.

    >>> lower(["ΟΔΟΣ", None, ["İ"]], mode="simple")
    ['οδοσ', None, ['i']]
    """
    return LOWER[mode].apply(texts, threads)


@overload
def upper(texts: str, mode: Mode = ..., *, threads: int | None = ...) -> str: ...  # type: ignore[overload-overlap]
@overload
def upper(texts: "TextContainer", mode: Mode = ..., *, threads: int | None = ...) -> "TextContainer": ...
@overload
def upper(texts: Iterable[str], mode: Mode = ..., *, threads: int | None = ...) -> list[str]: ...
@column_form()
def upper(texts: Any, mode: Mode = "full", *, threads: int | None = None) -> Any:
    """`texts` in upper case. It takes what `lower` takes.

    >>> [upper("Straße", mode) for mode in ("full", "simple", "ascii")]
    ['STRASSE', 'STRAẞE', 'STRAßE']
    """
    return UPPER[mode].apply(texts, threads)


class _Conversions(dict[str, Rewriting]):
    """One direction's modes. Each builds its tables when it is first used."""

    def __init__(self, direction: str) -> None:
        self.direction = direction

    def __missing__(self, mode: str) -> Rewriting:
        one_of(MODES, "mode", mode)
        lowers = self.direction == "lower"
        if mode == "ascii":
            twin = f"ascii_{self.direction}"  # it shares the offsets, as no length changes
            self[mode] = Rewriting(Case(lowers, _ascii_changes(lowers)), keep_nulls=True, pyarrow_twin=twin)
        elif mode == "simple":
            self[mode] = Rewriting(Case(lowers, _simple_changes(self.direction)), keep_nulls=True)
        else:
            changes = changes_of(getattr(str, self.direction))
            self[mode] = Rewriting(Case(lowers, changes, final_sigma=lowers), keep_nulls=True)
        return self[mode]


def _ascii_changes(lowers: bool) -> dict[int, str]:
    first = ord("A" if lowers else "a")
    return {point: chr(point).swapcase() for point in range(first, first + 26)}


def _simple_changes(direction: str) -> dict[int, str]:
    changes = {}
    with open(SIMPLE_CASE, encoding="utf-8") as lines:
        for line in lines:
            if line.startswith(direction):
                first, last, step, result = (int(field, 16) for field in line.split()[1:])
                for point in range(first, last + 1, step):
                    changes[point] = chr(point - first + result)
    return changes


LOWER, UPPER = _Conversions("lower"), _Conversions("upper")
