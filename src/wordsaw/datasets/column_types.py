"""The Arrow type of a column, and casts that lose nothing."""

from collections import defaultdict
from itertools import chain
from typing import Any, TypeAlias

import pyarrow

from wordsaw.advice import OptionError
from wordsaw.datasets.rows import Column, to_arrow, to_list

#: What a column holds at each depth: the names that lead there, and the family of the values.
Contents: TypeAlias = set[tuple[tuple[str, ...], str]]
FAMILIES = {bool: "bool", int: "number", float: "number", str: "text", dict: "record", list: "list"}
#: A record has room for every field in every row, so one with a key for each row would grow as the square.
MOST_FIELDS = 1000


def column_type(column: Column) -> Any:
    """The type to store a column as. One that is all null, mixed or too wide becomes text."""
    try:
        if isinstance(column, list) and len(_of_values(column)) > MOST_FIELDS:
            return pyarrow.string()
        kind = to_arrow(column).type
    except (pyarrow.ArrowException, OverflowError, UnicodeError):
        return pyarrow.string()
    if pyarrow.types.is_list(kind) and pyarrow.types.is_null(kind.value_type):
        return pyarrow.list_(pyarrow.string())
    return pyarrow.string() if pyarrow.types.is_null(kind) else kind


def with_type(column: Column, kind: Any, name: str, guessed: bool = False) -> Any:
    """`column` as an Arrow array of type `kind`, or an error if that would lose anything.

    Text holds anything. Otherwise only a type that the user stated turns "007" into 7, or 5 into True.
    """
    if not isinstance(column, list) and (column := to_arrow(column)).type == kind:
        return column
    if kind == pyarrow.string() and (isinstance(column, list) or column.type.num_fields):
        from json import JSONEncoder

        spell = JSONEncoder(ensure_ascii=False, default=str).encode
        column = [item if item is None or isinstance(item, str) else spell(item) for item in to_list(column)]
    try:
        _check_room(_of_values(column) if isinstance(column, list) else _of_type(column.type), kind, guessed)
        array = to_arrow(column)
        return array if array.type == kind else array.cast(kind)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        origin = ", which the first rows have" if guessed else ""
        raise OptionError(
            f"column {name!r} does not fit the type {kind}{origin}: {error}. State a type that fits all "
            f"rows, such as types={{{name!r}: 'string'}} or --keep {name}:string."
        ) from None


def _check_room(contents: Contents, kind: Any, guessed: bool) -> None:
    """A cast drops the fields that its target lacks, and converts between families, without a word."""
    room = dict(_of_type(kind))
    for path, family in sorted(contents):
        place = f" in {'.'.join(path)!r}" if path else ""
        if path not in room:
            raise ValueError(f"it has a value{place}")
        if guessed and family != "other" and room[path] not in (family, "text"):
            raise ValueError(f"it has a {family}{place}")


def _of_type(kind: Any, path: tuple[str, ...] = ()) -> Contents:
    types = pyarrow.types
    if types.is_null(kind):
        return set()
    family = "list" if kind.num_fields else "other"
    if types.is_struct(kind):
        family = "record"
    elif types.is_boolean(kind):
        family = "bool"
    elif types.is_integer(kind) or types.is_floating(kind):
        family = "number"
    elif types.is_string(kind) or types.is_large_string(kind):
        family = "text"
    fields = map(kind.field, range(kind.num_fields))
    inner = (_of_type(field.type, (*path, field.name if family == "record" else "[]")) for field in fields)
    return {(path, family), *chain.from_iterable(inner)}


def _of_values(column: list[Any]) -> Contents:
    contents: Contents = set()
    waiting: list[tuple[tuple[str, ...], list[Any]]] = [((), column)]
    for path, values in waiting:
        kinds = set(map(type, values)) - {type(None)}
        contents |= {(path, FAMILIES.get(kind, "other")) for kind in kinds}
        if list in kinds:
            waiting.append(
                ((*path, "[]"), [item for value in values if type(value) is list for item in value])
            )
        if dict in kinds:
            fields = defaultdict(list)
            for name, item in chain.from_iterable(value.items() for value in values if type(value) is dict):
                fields[*path, str(name)].append(item)
            waiting += fields.items()
    return contents
