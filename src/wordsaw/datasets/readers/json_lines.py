"""JSON Lines: one object on each line."""

import json
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from typing import Any

import pyarrow
import pyarrow.json

from wordsaw.datasets.readers.base import Block
from wordsaw.datasets.readers.lines import LineReader
from wordsaw.datasets.rows import Rows, find_column, from_dicts, to_numpy

ONE_PER_LINE = "Each line must hold one whole object; `jq -c '.[]'` makes that from an array."
EXACT_INTEGERS = 2**53  # in a double


class JsonReader(LineReader):
    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Block]:
        if first := self.first_values():
            self.choose(first)
        else:  # no row has any column
            self.choose(name or self.reading.column or "text" for name in self.reading.columns or ())
        # Left to itself, pyarrow turns a text that looks like a date into one.
        self.known = {name: pyarrow.string() for name, value in first.items() if isinstance(value, str)}
        for ours, theirs in (self.chosen or {}).items():
            kind = self.reading.types.get(ours)
            if kind in (pyarrow.int64(), pyarrow.float64(), pyarrow.bool_()) and theirs not in self.known:
                self.known[theirs] = kind
        self.known |= dict.fromkeys(self.text_columns(), pyarrow.string())
        return super().blocks(start, stop)

    def first_values(self) -> dict[str, Any]:
        """A value for each key of the first rows: as many as it takes to meet the wanted columns."""
        found: dict[str, Any] = {}
        wanted = [name or self.reading.column or "text" for name in self.reading.columns or ()]
        with closing(super().blocks()) as blocks:  # type: ignore[type-var]
            for block in blocks:
                for row in self.objects(block):
                    found |= row
                    if found and all(_has_column(found, name) for name in wanted):
                        return found
                if found:
                    break
        return found

    def parse(self, block: Block) -> Rows:
        self.check_utf8(block)
        try:
            if rows := self.parse_with_arrow(block.data):
                return rows
        except pyarrow.ArrowException:
            pass
        # Python names the broken line. It also reads what Arrow cannot hold: NaN, mixed types, huge integers.
        objects = list(self.objects(block))
        return from_dicts(objects) or {"text": [None] * len(objects)}

    def parse_with_arrow(self, data: bytes) -> Rows | None:
        """None if Arrow would not give back the values as they were written."""
        wanted = set(self.chosen.values()) if self.chosen else None
        if wanted and wanted <= self.known.keys():
            table = _read(data, {name: self.known[name] for name in wanted}, "ignore")
        else:
            table = _read(data, self.known, "infer")
            undated = {field.name: _without_dates(field.type) for field in table.schema}
            if list(undated.values()) != table.schema.types:
                table = _read(data, undated, "infer")
        rows = {name: table[name].combine_chunks() for name in table.column_names}
        if any(_rounded(column) for name, column in rows.items() if not wanted or name in wanted):
            return None
        return rows

    def objects(self, block: Block) -> Iterator[dict[str, Any]]:
        position, texts = block.position, self.text_columns()
        for line in BytesIO(block.data):
            if line.strip():
                try:
                    row = json.loads(line.decode("utf-8-sig"))
                except UnicodeDecodeError:
                    self.check_utf8(block)
                    raise
                except json.JSONDecodeError as error:
                    cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
                    raise self.fault_at(position, f"broken JSON: {cause}. {ONE_PER_LINE}") from None
                except (ValueError, RecursionError) as error:
                    raise self.fault_at(position, f"the JSON is beyond what Python reads: {error}") from None
                if not isinstance(row, dict):
                    raise self.fault_at(position, f"this is JSON, but no object. {ONE_PER_LINE}")
                for name in texts:
                    if not isinstance(row.get(name), (str, type(None))):
                        raise self.fault_at(position, f"{name!r} is {type(row[name]).__name__}, not text.")
                yield row
            position += len(line)


def _has_column(names: Any, wanted: str) -> bool:
    try:
        return bool(find_column(names, wanted))
    except LookupError:
        return False


def _read(data: bytes, types: dict[str, Any], others: str) -> Any:
    return pyarrow.json.read_json(
        pyarrow.BufferReader(data),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        pyarrow.json.ParseOptions(pyarrow.schema(types), unexpected_field_behavior=others),
    )


def _without_dates(kind: Any) -> Any:
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct({field.name: _without_dates(field.type) for field in kind})
    if pyarrow.types.is_list(kind):
        return pyarrow.list_(_without_dates(kind.value_type))
    return pyarrow.string() if pyarrow.types.is_timestamp(kind) else kind


def _rounded(column: Any) -> bool:
    """Whether a number may be an integer, such as a hash, that lost digits on becoming a double."""
    if pyarrow.types.is_struct(column.type):
        return any(_rounded(column.field(number)) for number in range(column.type.num_fields))
    if pyarrow.types.is_list(column.type):
        return _rounded(column.values)
    return column.type == pyarrow.float64() and bool((abs(to_numpy(column)) >= EXACT_INTEGERS).any())
