"""JSON: one object for each row."""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import Any

import pyarrow
import pyarrow.json

from wordsaw.datasets._kernel import json_cells
from wordsaw.datasets.readers.base import BLOCK_BYTES, ROW_LIMIT, TOO_LONG, RawBlock
from wordsaw.datasets.readers.json_documents import HEAD_BYTES, Document, is_document
from wordsaw.datasets.readers.lines import CR, Content, LineReader
from wordsaw.datasets.rows import Rows, column_at, find_path, from_dicts, to_numpy

EXACT_INTEGERS = 2**53  # in a double
#: Keys that differ from row to row make a table of nulls, which grows as the square. A cell that holds a
#: value takes at least six bytes of JSON.
CELLS_PER_BYTE = 2
#: Before release 27, pyarrow crashes on a row that is `null`.
CRASHES_ON_NULL = int(pyarrow.__version__.partition(".")[0]) < 27
_value_at = json.JSONDecoder().raw_decode
_filled = re.compile("[^ \t\r\n\ufeff]").search


class JsonReader(LineReader):
    #: The types that pyarrow is told. Left to itself, it turns a text that looks like a date into one.
    known: dict[str, Any] | None = None

    def splittable(self) -> bool:
        with self.opened_text() as content:
            return not is_document(content.peek(HEAD_BYTES)) and super().splittable()

    def blocks(self, start: int = 0, stop: int | None = None) -> Generator[RawBlock, None, None]:
        if start or stop is not None:  # all ranges go by the first rows of the file
            with closing(self.blocks()) as from_the_start:
                any(self.known is not None for _ in from_the_start)
        for block in super().blocks(start, stop):
            if self.known is None:
                self.learn(block)
            yield block

    def cut(self, content: Content, stop: int | None) -> Iterator[RawBlock]:
        if not self.first_byte and is_document(content.peek(HEAD_BYTES)):
            return self.cut_document(content)
        return super().cut(content, stop)

    def cut_document(self, content: Content) -> Iterator[RawBlock]:
        """Blocks with the lines of the document, in which a CR stands between the rows and nowhere else."""
        self.row_end, document = CR, Document(content)
        parts: list[bytes] = []
        first = previous = size = 0
        try:
            for lines, rows in chain(document.rows(), [(0, b"")]):
                if parts and (size >= BLOCK_BYTES // 2 or not 0 < len(rows) <= ROW_LIMIT):
                    data, parts, size = b"".join([*parts, b"\n"]), [], 0
                    yield RawBlock(self, data, first, len(data), content.consumed())
                if len(rows) > ROW_LIMIT:
                    yield RawBlock(self, b"", lines, 0, refusal=TOO_LONG)
                    continue
                if parts:
                    parts.append(b"\n" * (lines - previous) + b"\r")
                else:
                    first = lines
                parts.append(rows)
                previous, size = document.lines, size + len(rows)
        except ValueError as error:
            raise self.fault_at(document.lines, str(error)) from None

    def learn(self, block: RawBlock) -> None:
        """Choose the columns from the block's first rows: as many as it takes to meet the wanted ones."""
        reading, first = self.reading, dict[str, Any]()
        wanted = [name or reading.column or "text" for name in reading.wanted if name not in self.partitions]
        for line in re.finditer(b"[^%c]+" % self.row_end, block.data):
            with suppress(ValueError):  # a bad row has its turn later
                for row in _objects(line[0].decode()):
                    _merge(first, row)
                    wanted = [name for name in wanted if not _has_column(row, name)]
            if first and not wanted:
                break
        if not first:  # no row has any column so far
            self.chosen = {name or "": (name or reading.found_text or "text",) for name in reading.wanted}
            return
        self.choose(first)
        known = {name: pyarrow.string() for name, value in first.items() if isinstance(value, str)}
        for ours, (theirs, *deeper) in self.chosen.items():
            kind = reading.types.get(ours)
            if kind in (pyarrow.int64(), pyarrow.float64(), pyarrow.bool_()) and not deeper:
                known.setdefault(theirs, kind)
        known |= {path[0]: pyarrow.string() for path in self.text_paths() if not path[1:]}
        self.known = {name: kind for name, kind in known.items() if name in first}

    def parse(self, block: RawBlock) -> Rows:
        self.check_utf8(block.data)
        wanted = None if self.reading.columns is None else {path[0] for path in self.chosen.values()}
        try:
            rows = self.parse_with_arrow(block.data, wanted and wanted - self.partitions.keys())
        except pyarrow.ArrowException:
            rows = None
        # Python says what is broken. It also reads what Arrow cannot hold: NaN, mixed types, huge integers.
        try:
            rows = rows or self.parse_with_python(block.data, wanted)
        except json.JSONDecodeError as error:
            cause = f"broken JSON: {error.msg.removesuffix(' at')}"
            if self.row_end == CR:  # the rows of a broken document cannot be told apart, so none is skipped
                raise self.fault_at(block.position + error.lineno - 1, f"{cause}.") from None
            raise ValueError(f"{cause} at character {error.pos + 1}.") from None
        for path in self.text_paths():
            column = column_at(rows, path)
            if not isinstance(column, list) and column.type != pyarrow.string():
                column = column.to_pylist()
            if isinstance(column, list) and (others := set(map(type, column)) - {str, type(None)}):
                raise ValueError(f"{'.'.join(path)!r} is {others.pop().__name__}, not text.")
        return rows

    def parse_with_arrow(self, data: bytes, wanted: set[str] | None) -> Rows | None:
        """None if Arrow would not give back the values as they were written."""
        known = self.known or {}
        if wanted and wanted <= known.keys():
            if CRASHES_ON_NULL and json_cells(data) < 0:
                return None
            table = _read(data, {name: known[name] for name in wanted}, "ignore")
        elif 0 <= json_cells(data) <= CELLS_PER_BYTE * len(data):
            table = _read(data, known, "infer")
            undated = {field.name: _without_dates(field.type) for field in table.schema}
            if list(undated.values()) != table.schema.types:
                table = _read(data, undated, "infer")
        else:
            return None
        rows = {name: table[name].combine_chunks() for name in table.column_names}
        if any(_rounded(column) for name, column in rows.items() if not wanted or name in wanted):
            return None
        return rows

    def parse_with_python(self, data: bytes, wanted: set[str] | None) -> Rows:
        objects = list(_objects(data.decode()))
        names = dict.fromkeys(chain.from_iterable(objects))
        if wanted is not None:
            rows = {name: [row.get(name) for row in objects] for name in wanted & names.keys()}
        elif len(names) * len(objects) > CELLS_PER_BYTE * max(len(data), 4 << 20):
            cause = f"its rows have over {len(names) - 1:,} different keys. Name those to read with columns=."
            raise self.fault(cause)
        else:
            rows = from_dicts(objects)
        return rows or {self.reading.found_text or "text": [None] * len(objects)}


def _objects(text: str) -> Iterator[dict[str, Any]]:
    end = 0
    while start := _filled(text, end):
        try:
            row, end = _value_at(text, start.start())
        except json.JSONDecodeError:
            raise
        except (ValueError, RecursionError) as error:
            raise ValueError(f"the JSON is beyond what Python reads: {error}") from None
        if not isinstance(row, dict):
            raise ValueError('this is JSON, but no object. Each row must be one, such as {"text": "..."}.')
        yield row


def _merge(fields: dict[str, Any], row: dict[str, Any]) -> None:
    for name, value in row.items():
        if not isinstance(fields.get(name), dict):
            fields[name] = value
        elif isinstance(value, dict):
            _merge(fields[name], value)


def _has_column(row: dict[str, Any], wanted: str) -> bool:
    try:
        return bool(find_path(row, wanted))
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
