"""Some rows, held by column. A column stays in flat buffers until Python objects are asked for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

from wordsaw.columns._kernel import Offsets
from wordsaw.columns.ragged import Ragged, RaggedSpans
from wordsaw.columns.texts import Texts
from wordsaw.datasets._kernel import SplitLines

#: A list of any objects, a pyarrow array, a `Ragged` or `Lines`.
Column: TypeAlias = Any
#: Columns of one length, by name.
Rows: TypeAlias = dict[str, Column]
#: Arrow's usual offsets have 32 bits, so a column of more bytes than this is kept as a list.
MOST_ARROW_BYTES = 1 << 30
#: On the fields of records that are tuples in Python, such as words with their tags.
WERE_TUPLES = {b"wordsaw": b"tuple"}
TOKEN_LISTS = ("list<item: int32>", "list<item: fixed_size_list<item: int32>[2]>")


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
    fix = "" if wanted else " Name the text column with column=."
    raise LookupError(f"there is no column {name!r}; the columns are {listed}.{fix}")


def find_path(fields: Mapping[str, Any], wanted: str | None) -> tuple[str, ...]:
    """The names that lead to a column, or to a field within records such as `meta.body`."""
    try:
        return (find_column(fields, wanted),)
    except LookupError:
        for name, inner in fields.items():
            if wanted and wanted.startswith(f"{name}.") and isinstance(inner, Mapping):
                try:
                    return name, *find_path(inner, wanted[len(name) + 1 :])
                except LookupError as error:
                    raise LookupError(f"within {name!r}, {error}") from None
        raise


def column_at(rows: Rows, path: Sequence[str]) -> Column:
    """The column or field that `find_path` found. It is null in the rows that lack it."""
    if path[0] not in rows:
        return [None] * row_count(rows)
    column = rows[path[0]]
    for name in path[1:]:
        if isinstance(column, list):
            column = [item.get(name) if isinstance(item, dict) else None for item in column]
        elif hasattr(column.type, "get_field_index") and (number := column.type.get_field_index(name)) >= 0:
            column = column.flatten()[number]  # which is null where its record is
        else:
            column = [None] * len(column)
    return column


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
        return pyarrow.array(list(map(_for_arrow, column)))
    return pyarrow.array(column)


def _for_arrow(item: Any) -> Any:
    """A vector keeps its precision. Arrow takes no other array as an item."""
    if hasattr(item, "tolist"):
        return item if getattr(item, "ndim", 0) == 1 and item.dtype.kind == "f" else item.tolist()
    return item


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
    if isinstance(column, Ragged):
        return column.to_list()
    column = to_arrow(column)
    # Ids and spans give the same lists as before they became Arrow, and several times as fast.
    if str(column.type).removeprefix("large_") in TOKEN_LISTS and not column.values.null_count:
        return to_ragged(column).to_list()
    items = getattr(column.type, "value_type", None)
    if items is not None and items.num_fields and items.field(0).metadata == WERE_TUPLES:
        return [row and [tuple(item.values()) for item in row] for row in column.to_pylist()]
    return column.to_pylist()  # type: ignore[no-any-return]


def to_ragged(column: Column) -> Ragged[Any]:
    """A column of ids or of spans, in whatever form other steps have left it."""
    if isinstance(column, Ragged):
        return column
    import numpy
    import pyarrow

    rows = to_arrow(column)
    if pyarrow.types.is_null(rows.type):
        rows = rows.cast(pyarrow.list_(pyarrow.int32()))
    splits = to_numpy(rows.offsets).astype("int64")
    items, spans = rows.values[splits[0] : splits[-1]], rows.type.value_type.num_fields
    items = items.flatten() if spans else items
    values = b"" if pyarrow.types.is_null(items.type) else to_numpy(items).astype("int32", copy=False)
    nulls = numpy.flatnonzero(rows.is_null().to_pylist()).tolist() if rows.null_count else ()
    return (RaggedSpans if spans else Ragged)(values, splits - splits[0], nulls)


def as_dicts(rows: Rows) -> Iterator[dict[str, Any]]:
    names, columns = list(rows), [to_list(column) for column in rows.values()]
    if len(names) == 1:  # the usual widths are spelled out, at a third of the cost
        return ({names[0]: value} for value in columns[0])
    if len(names) == 2:
        return ({names[0]: first, names[1]: second} for first, second in zip(*columns, strict=True))
    return (dict(zip(names, values)) for values in zip(*columns, strict=True))  # noqa: B905


def from_dicts(dicts: Sequence[dict[str, Any]]) -> Rows:
    return {name: [row.get(name) for row in dicts] for name in dict.fromkeys(chain.from_iterable(dicts))}


def flat_bytes(column: Column) -> int:
    """The memory of a column in flat buffers. A list has none: its objects are shared, never copied."""
    if isinstance(column, Lines):
        return int(column.units)
    if isinstance(column, Ragged):
        return len(column.buffers().values)
    return 0 if isinstance(column, list) else int(column.nbytes)


def spelled_bytes(rows: Rows) -> int:
    """About the memory of `rows` if all that is in their lists were copied."""
    return sum(
        _text_bytes(column) if isinstance(column, list) else flat_bytes(column) for column in rows.values()
    )


def _text_bytes(values: list[Any]) -> int:
    """The length of the texts among `values`, and within their lists and dicts."""
    total = 0
    while kinds := set(map(type, values)) & {str, bytes, list, dict}:
        if kinds & {str, bytes}:
            total += sum([len(value) for value in values if type(value) in (str, bytes)])
        if not kinds & {list, dict}:
            break
        lists = [value for value in values if type(value) is list and value]
        total += sum(map(len, lists))
        values = [*chain.from_iterable(value.values() for value in values if type(value) is dict)]
        values += chain.from_iterable(items for items in lists if type(items[0]) in (str, list, dict))
    return total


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
    alike = all(not isinstance(column, list) and column.type == columns[0].type for column in columns)
    if not alike or sum(map(flat_bytes, columns)) > MOST_ARROW_BYTES:
        return list(chain.from_iterable(map(to_list, columns)))
    import pyarrow

    return pyarrow.concat_arrays(columns)
