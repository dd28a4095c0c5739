"""Some rows, held by column. A column stays in flat buffers until Python objects are asked for."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

from wordsaw.columns._kernel import Buffer, Offsets
from wordsaw.columns.ragged import Ragged
from wordsaw.columns.texts import Texts
from wordsaw.datasets._kernel import SplitLines

#: A list of any objects, a pyarrow array, a `Ragged` or `Lines`.
Column: TypeAlias = Any
#: Columns of one length, by name.
Rows: TypeAlias = dict[str, Column]


class Lines(Texts):
    """The lines of a block as a column that kernels read, with no Arrow library loaded."""

    __slots__ = ("split",)

    def __init__(self, data: bytes) -> None:
        self.split = SplitLines(data)
        self.sources = [Offsets(0, self.split, False)]
        self.count, self.units, self.nulls = self.split.length, self.split.units, 0


def row_count(rows: Rows) -> int:
    return len(next(iter(rows.values()), ()))


def find_column(names: Iterable[str], wanted: str | None) -> str:
    """`wanted` among `names`, in any letter case if need be. For None: `text`, or the only column."""
    names = list(names)
    if (name := wanted or "text") in names:
        return name
    matches = [other for other in names if other.lower() == name.lower()]
    if len(matches) == 1 or (wanted is None and len(names) == 1):
        return (matches or names)[0]
    listed = ", ".join(map(repr, names[:50])) or "none"
    fix = "" if wanted else " Name the text column with column= or --column."
    raise LookupError(f"there is no column {name!r}; the columns are {listed}.{fix}")


def to_arrow(column: Column) -> Any:
    import pyarrow

    if isinstance(column, pyarrow.Array):
        return column
    if isinstance(column, Lines):
        _, ends, text = column.split.buffers
        sizes = ((ends, 4 * column.count + 4), (text, column.units))
        buffers = [pyarrow.foreign_buffer(address, size, column.split) for address, size in sizes]
        return pyarrow.Array.from_buffers(pyarrow.string(), column.count, [None, *buffers])
    if isinstance(column, list):
        return pyarrow.array([item.tolist() if hasattr(item, "tolist") else item for item in column])
    return pyarrow.array(column)


def from_numpy(array: Any) -> Any:
    """A contiguous array of numbers as Arrow. `pyarrow.array` would import pandas, which takes a second."""
    import pyarrow

    kind = pyarrow.from_numpy_dtype(array.dtype)
    return pyarrow.Array.from_buffers(kind, len(array), [None, pyarrow.py_buffer(array)])


def to_numpy(array: Any) -> Any:
    """The values of an Arrow array of numbers, whatever is null."""
    import numpy

    values = numpy.frombuffer(array.buffers()[1] or b"", str(array.type), array.offset + len(array))
    return values[array.offset :]


def to_list(column: Column) -> list[Any]:
    if isinstance(column, list):
        return column
    if not isinstance(column, Ragged):
        column = to_arrow(column)
        if (tokens := _as_ragged(column)) is None:
            return column.to_pylist()  # type: ignore[no-any-return]
        column = tokens
    rows: list[Any] = column.to_list()
    for row in lanes(column)[2]:
        rows[row] = None
    return rows


def lanes(column: Ragged) -> tuple[Buffer, Buffer, list[int]]:
    """The values, int64 row splits and null rows of a token column, with no need for NumPy."""
    return column._values, column._splits, sorted(column._null_rows)


def _as_ragged(column: Any) -> Ragged | None:
    """Ids or spans back from Arrow, so that they give the same lists as before, several times as fast."""
    import numpy
    import pyarrow

    if not (pyarrow.types.is_large_list(column.type) or pyarrow.types.is_list(column.type)):
        return None
    items, kind = column.values, Ragged
    if items.type == pyarrow.list_(pyarrow.int32(), 2) and not items.null_count:
        from wordsaw.columns.ragged import RaggedSpans

        items, kind = items.flatten(), RaggedSpans
    if items.type != pyarrow.int32() or items.null_count or not len(column):
        return None
    splits, width = to_numpy(column.offsets).astype("int64"), 1 if kind is Ragged else 2
    values = to_numpy(items)[width * splits[0] : width * splits[-1]]
    nulls = numpy.flatnonzero(column.is_null().to_pylist()).tolist() if column.null_count else ()
    return kind(Buffer(values.tobytes()), Buffer((splits - splits[0]).tobytes()), nulls)


def as_dicts(rows: Rows) -> Iterator[dict[str, Any]]:
    names, columns = list(rows), [to_list(column) for column in rows.values()]
    if len(names) == 1:  # the usual widths are spelled out, at a third of the cost
        return ({names[0]: value} for value in columns[0])
    if len(names) == 2:
        return ({names[0]: first, names[1]: second} for first, second in zip(*columns, strict=True))
    return (dict(zip(names, values)) for values in zip(*columns, strict=True))  # noqa: B905


def from_dicts(dicts: Sequence[dict[str, Any]]) -> Rows:
    return {name: [row.get(name) for row in dicts] for name in dict.fromkeys(chain.from_iterable(dicts))}


def sliceable(rows: Rows) -> Rows:
    return {name: column if isinstance(column, list) else to_arrow(column) for name, column in rows.items()}


def slice_rows(rows: Rows, start: int, stop: int | None = None) -> Rows:
    if start == 0 and stop is not None and stop >= row_count(rows):
        return rows
    return {name: column[start:stop] for name, column in sliceable(rows).items()}


def take_rows(rows: Rows, numbers: Any) -> Rows:
    """The rows whose `numbers` are in a NumPy array."""
    return {
        name: [column[row] for row in numbers.tolist()]
        if isinstance(column, list)
        else column.take(from_numpy(numbers))
        for name, column in sliceable(rows).items()
    }


def join_rows(parts: Sequence[Rows]) -> Rows:
    """All `parts` in one. A column that a part lacks is null there."""
    if len(parts) == 1:
        return parts[0]
    parts = [sliceable(part) for part in parts]
    return {
        name: _join_columns([part[name] if name in part else [None] * row_count(part) for part in parts])
        for name in dict.fromkeys(chain.from_iterable(parts))
    }


def _join_columns(columns: list[Column]) -> Column:
    if any(isinstance(column, list) or column.type != columns[0].type for column in columns):
        return list(chain.from_iterable(map(to_list, columns)))
    import pyarrow

    return pyarrow.concat_arrays(columns)


def with_type(column: Column, kind: Any, name: str) -> Any:
    """`column` as an Arrow array of type `kind`, or an error if that would lose anything."""
    import pyarrow

    if kind == pyarrow.string() and (isinstance(column, list) or to_arrow(column).type.num_fields):
        from json import JSONEncoder

        spell = JSONEncoder(ensure_ascii=False, default=str).encode
        column = [item if item is None or isinstance(item, str) else spell(item) for item in to_list(column)]
    try:
        array = to_arrow(column)
        if array.type == kind:
            return array
        if _field_paths(array.type) - _field_paths(kind):
            raise ValueError(f"it holds {array.type}")
        return array.cast(kind)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise ValueError(
            f"column {name!r} does not fit the type {kind}: {error}. State a type that fits all rows, "
            f"such as types={{{name!r}: 'string'}} or --keep {name}:string."
        ) from None


def _field_paths(kind: Any) -> set[tuple[str, ...]]:
    """The named fields within a type. A cast drops those that its target lacks, and says nothing."""
    import pyarrow

    paths: set[tuple[str, ...]] = set()
    for field in map(kind.field, range(kind.num_fields)):
        step = (field.name,) if pyarrow.types.is_struct(kind) else ()
        paths |= {step + path for path in _field_paths(field.type) | {()}}
    return paths - {()}
