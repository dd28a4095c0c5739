"""CSV and TSV. Every value is text, as it was written."""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from typing import Any

import pyarrow
import pyarrow.csv

from wordsaw.datasets._kernel import whole_records
from wordsaw.datasets.readers.base import BLOCK_BYTES, ROW_LIMIT, TOO_LONG, Block
from wordsaw.datasets.readers.header import HEADER_FIX, Layout, find_layout, records
from wordsaw.datasets.readers.lines import LineReader
from wordsaw.datasets.rows import Rows

QUOTE_FIX = (
    "Double the quotes inside quoted fields, or pass quoting=False or --no-quoting if quotes are text."
)


class CsvReader(LineReader):
    seeks = False  # a line end may lie within quotes
    usual_delimiter = ","
    layout: Layout

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Block]:
        with self.opened_text() as (file, stream):
            position = self.start(stream)
            data = stream.read(BLOCK_BYTES)
            if not self.read_header(data, position):
                return
            position, data = position + self.layout.body, data[self.layout.body :]
            end = 0
            while True:
                # While a record is unfinished, as much again is read: the scans then add up to linear time.
                more = stream.read(BLOCK_BYTES if end else min(len(data), ROW_LIMIT + 2 - len(data)) or 1)
                data += more
                if end := self.whole(data, position, last=not more):
                    yield Block(data[:end], position, end, -start + (start := file.tell()))
                    position, data = position + end, data[end:]
                if not more:
                    return

    def read_header(self, head: bytes, position: int) -> bool:
        try:
            layout = find_layout(head, self.usual_delimiter, self.reading)
        except ValueError as error:
            raise self.fault(str(error)) from None
        if layout is None:
            if len(head) == BLOCK_BYTES:
                raise self.fault("there is no header in the first MiB.")
            return False
        self.layout = layout
        self.check_utf8(Block(head[: layout.body], position, 0, 0))
        if layout.body == BLOCK_BYTES:
            raise self.fault(f"the header is longer than 1 MiB. {HEADER_FIX}")
        self.choose(layout.names, f" If these are not the header: {HEADER_FIX}")
        counts = Counter(layout.names)
        for name in (self.chosen or {name: name for name in counts}).values():
            if counts[name] > 1:
                raise self.fault(f"two columns are called {name!r}. Rename one. {HEADER_FIX}")
        return True

    def whole(self, data: bytes, position: int, last: bool) -> int:
        """The length of the whole records in `data`. pyarrow would pass over faults in their quotes."""
        end, unclosed, bad = whole_records(data, ord(self.layout.delimiter), self.layout.quoting)
        if bad >= 0:
            raise self.fault_at(
                position + bad, f"a quoted field goes on after its closing quote. {QUOTE_FIX}"
            )
        too_long = end < 0 and len(data) > ROW_LIMIT
        if unclosed >= 0 and (last or too_long):
            limit = f" within the limit of {ROW_LIMIT >> 20} MiB for a row" if too_long else ""
            raise self.fault_at(position + unclosed, f"a quote is not closed{limit}. {QUOTE_FIX}")
        if too_long:
            raise self.fault_at(position, TOO_LONG)
        return len(data) if last else max(end, 0)

    def parse(self, block: Block) -> Rows:
        self.check_utf8(block)
        delimiter, quoting, names, *_ = self.layout
        numbers = list(map(str, range(len(names))))
        try:
            table = pyarrow.csv.read_csv(
                # pyarrow would take a U+FEFF at the start of a block for a byte-order mark.
                pyarrow.BufferReader(b"\n" + block.data if block.data[0] == 0xEF else block.data),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=block.size + 2, column_names=numbers),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    quote_char=quoting and '"',
                    newlines_in_values=True,
                    invalid_row_handler=self.skip_blank,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(numbers, pyarrow.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                ),
            )
        except pyarrow.ArrowInvalid as error:
            raise self.uneven_row(block) or self.fault_at(block.position, str(error)) from None
        if all(column.null_count for column in table.columns):  # a spreadsheet saves an empty row as ",,"
            from pyarrow.compute import or_

            table = table.filter(reduce(or_, [column.is_valid() for column in table.columns]))
        columns = [column.combine_chunks() for column in table.columns]
        if self.layout.spaced:
            columns[1:] = [self.without_space(column, block) for column in columns[1:]]
        return dict(zip(names, columns, strict=True))

    def without_space(self, column: Any, block: Block) -> Any:
        from pyarrow import compute

        if self.layout.quoting and compute.any(compute.starts_with(column, ' "')).as_py():
            place = block.position + block.data.find(f'{self.layout.delimiter} "'.encode())
            raise self.fault_at(
                place, "a space stands before a quoted field. Remove it, or turn quoting off."
            )
        return compute.utf8_ltrim(column, " ")

    def skip_blank(self, row: Any) -> str:
        return "error" if row.text.strip(f" \t{self.layout.delimiter}") else "skip"

    def uneven_row(self, block: Block) -> ValueError | None:
        delimiter, quoting, names, *_ = self.layout
        for record in records(block.data, delimiter, quoting):
            if len(record.fields) != len(names):
                cause = f"the header has {len(names)} fields and this row has {len(record.fields)}."
                fix = f"Give every row all fields, and quote those that hold {delimiter!r}."
                return self.fault_at(block.position + record.start, f"{cause} {fix}")
        return None


class TsvReader(CsvReader):
    usual_delimiter = "\t"
