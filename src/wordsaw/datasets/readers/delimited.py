"""CSV and TSV. Every value is text, as it was written."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import reduce
from typing import Any

import pyarrow
import pyarrow.csv

from wordsaw.datasets._kernel import count_byte, next_record, whole_records
from wordsaw.datasets.readers.base import BLOCK_BYTES, ROW_LIMIT, TOO_LONG, RawBlock
from wordsaw.datasets.readers.header import HEADER_FIX, CsvLayout, find_layout
from wordsaw.datasets.readers.line_rules import cr_ends_lines
from wordsaw.datasets.readers.lines import CR, LF, Content, LineReader
from wordsaw.datasets.readers.quoting import has_bare_quotes, opening_quote, proof_of_quoting
from wordsaw.datasets.rows import Rows

QUOTE_FIX = "Double the quotes inside quoted fields, or pass quoting=False if quotes are text."


class CsvReader(LineReader):
    usual_delimiter = ","
    layout: CsvLayout
    header = b""  # its line, if that has several names and so cannot be a row by chance
    met_quotes = False  # inside fields, while it is not known whether quotes enclose any

    def splittable(self) -> bool:
        return False  # a line end may lie within quotes

    def cut(self, content: Content, stop: int | None) -> Iterator[RawBlock]:
        data = content.read(BLOCK_BYTES)
        if not self.read_header(data):
            return
        data, end = data[self.layout.body :], 0
        while True:
            # While a record is unfinished, as much again is read: the scans then add up to linear time.
            more = content.read(BLOCK_BYTES if end else min(len(data), ROW_LIMIT + 2 - len(data)) or 1)
            data += more
            if self.layout.quoting is None:
                self.decide_quoting(data, content)
            end, fault, cause = self.whole(data, last=not more)
            if end:
                yield RawBlock(self, whole := data[:end], self.lines, end, content.consumed())
                self.lines += count_byte(whole, self.line_end)
            if cause:
                self.lines += data.count(self.line_end, end, fault)
                content.unread(data[fault:])
                yield from self.bad_lines(content, cause)
                data, end = b"", 0
            elif more:
                data = data[end:]
            else:
                return

    def read_header(self, head: bytes) -> bool:
        try:
            layout = find_layout(head, self.usual_delimiter, self.reading)
        except ValueError as error:
            raise self.fault(str(error)) from None
        if layout is None:
            if len(head) == BLOCK_BYTES:
                raise self.fault("there is no header in the first MiB.")
            return False
        if layout.body == BLOCK_BYTES:
            raise self.fault(f"the header is longer than 1 MiB. {HEADER_FIX}")
        above = head[: layout.body]
        self.line_end = CR if cr_ends_lines(above or head) else LF
        self.lines = above.count(self.line_end)
        try:
            self.check_utf8(above)
        except ValueError as error:
            raise self.fault_at(max(self.lines - 1, 0), str(error)) from None
        if self.reading.header_line != 0 and len(layout.names) > 1:
            self.header = above.rstrip(b"\r\n").splitlines()[-1]
        hint = f" If these are not the header: {HEADER_FIX}"
        self.layout = layout._replace(names=self.choose_among(layout.names, layout.names, hint))
        return True

    def decide_quoting(self, data: bytes, content: Content) -> None:
        """At the first field that starts with a quote, look as far ahead as a row may be long."""
        delimiter, width = self.layout.delimiter, len(self.layout.names)
        if (opening := opening_quote(data, delimiter)) < 0:
            self.met_quotes |= b'"' in data
            return
        quoting = proof_of_quoting(data, delimiter, width, whole=False)
        if quoting is None:
            data += (ahead := content.peek(ROW_LIMIT))
            if len(ahead) == ROW_LIMIT:
                data = data[: max(whole_records(data, ord(delimiter), True)[0], ROW_LIMIT)]
            quoting = proof_of_quoting(data, delimiter, width, whole=True)
        if quoting is None and not self.met_quotes and not has_bare_quotes(data, delimiter):
            cause = (
                "cannot tell whether the quotes here enclose a field or are text. Pass quoting=True if they "
                "enclose it, or quoting=False if they are text."
            )
            raise self.fault_at(self.lines + data.count(self.line_end, 0, opening), cause)
        self.layout = self.layout._replace(quoting=bool(quoting))

    def whole(self, data: bytes, last: bool) -> tuple[int, int, str | None]:
        """The length of the sound records in `data`, and the place and cause of a fault in the next one.

        pyarrow would pass over faults in quotes.
        """
        end, unclosed, bad = whole_records(data, ord(self.layout.delimiter), bool(self.layout.quoting))
        too_long, end = end < 0 and len(data) > ROW_LIMIT, max(end, 0)
        if bad >= 0:
            return end, bad, f"a quoted field goes on after its closing quote. {QUOTE_FIX}"
        if unclosed >= 0 and (last or too_long):
            limit = f" within the limit of {ROW_LIMIT >> 20} MiB for a row" if too_long else ""
            return end, unclosed, f"a quote is not closed{limit}. {QUOTE_FIX}"
        if too_long:
            return 0, 0, TOO_LONG
        return len(data) if last else end, 0, None

    def bad_lines(self, content: Content, cause: str) -> Iterator[RawBlock]:
        """The line at fault. If it leaves a quote open, also those up to the next that is surely a row."""
        rest = content.peek(BLOCK_BYTES)
        open_quote = rest.partition(bytes([self.line_end]))[0].count(b'"') % 2
        while True:
            if rest[:1] not in b"\r\n":
                yield RawBlock(self, b"", self.lines, 0, refusal=cause)
            content.skip_past(self.line_end)
            self.lines += 1
            if not open_quote or not (rest := content.peek(BLOCK_BYTES)):
                return
            end, fields = self.record_at(rest, 0)
            if fields == len(self.layout.names) and rest.count(b'"', 0, end) % 2 == 0:
                return
            cause = "this line may belong to the bad row before it."

    def record_at(self, data: bytes, start: int) -> tuple[int, int]:
        return next_record(data, start, ord(self.layout.delimiter), bool(self.layout.quoting))

    def middle(self, data: bytes) -> int:
        end = whole_records(data[: len(data) // 2], ord(self.layout.delimiter), bool(self.layout.quoting))[0]
        return (end if end > 0 else self.record_at(data, 0)[0]) % len(data)

    def form_of(self, block: RawBlock) -> object:
        delimiter, quoting, names, _, spaced = self.layout
        return delimiter, opening_quote(block.data, delimiter) >= 0 and quoting, names, spaced

    def parse(self, block: RawBlock) -> Rows:
        self.check_utf8(block.data)
        try:
            table = self.table_of(block.data)
        except pyarrow.ArrowInvalid:
            table = self.table_of(self.evened(block.data))
        if all(column.null_count for column in table.columns):  # a spreadsheet saves an empty row as ",,"
            from pyarrow.compute import or_

            table = table.filter(reduce(or_, [column.is_valid() for column in table.columns]))
        columns = [column.combine_chunks() for column in table.columns]
        if self.header and self.repeats_header(block.data, columns):
            raise ValueError("this is the header again, as where files were joined. Remove the line.")
        if self.layout.spaced:
            columns[1:] = map(self.without_space, columns[1:])
        return dict(zip(self.layout.names, columns, strict=True))

    def repeats_header(self, data: bytes, columns: list[Any]) -> bool:
        """The records are walked only if the shortest column has its own name somewhere."""
        texts = zip(self.layout.names, (column.buffers()[2] or b"" for column in columns), strict=True)
        named = [(name.encode(), text) for name, text in texts if name.encode() in self.header]
        name, text = min(named, key=lambda pair: len(pair[1]), default=(b"", b""))
        end = 0 if name and name in bytes(text) else len(data)
        while (start := end) < len(data):
            end, _ = self.record_at(data, start)
            if data[start:end].removeprefix(BOM_UTF8).rstrip(b"\r\n") == self.header:
                return True
        return False

    def table_of(self, data: bytes) -> Any:
        numbers = list(map(str, range(len(self.layout.names))))
        return pyarrow.csv.read_csv(
            # pyarrow would take a U+FEFF at the start of a block for a byte-order mark.
            pyarrow.BufferReader(b"\n" + data if data[0] == 0xEF else data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 2, column_names=numbers),
            pyarrow.csv.ParseOptions(
                delimiter=self.layout.delimiter,
                quote_char='"' if self.layout.quoting else False,
                newlines_in_values=True,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(numbers, pyarrow.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )

    def evened(self, data: bytes) -> bytes:
        """The records with the empty last fields that they leave out, and without blank lines."""
        delimiter, width = self.layout.delimiter.encode(), len(self.layout.names)
        records, end, short = [b""], 0, False
        text_comes_later = (self.reading.column or "text").lower() in map(str.lower, self.layout.names[1:])
        while (start := end) < len(data):
            end, fields = self.record_at(data, start)
            record = data[start:end].rstrip(b"\r\n")
            if fields != width and not record.strip(b" \t" + delimiter):
                continue
            fix = ""
            if fields > width:
                fix = f"Quote the fields that hold {self.layout.delimiter!r}."
            elif fields < width and not short and start + len(record) == len(data):
                fix = "The file may be cut short. If it is whole, end its last line."
            elif fields == 1 and text_comes_later and not re.fullmatch(rb'[\w.:/"-]+', record):
                fix = "Remove the line if it is a note, and quote the fields that hold a line end."
            if fix:
                raise ValueError(f"the header has {width} fields and this row has {fields}. {fix}")
            short |= fields < width
            records.append(record + delimiter * (width - fields))
        return b"\n".join([*records, b""])

    def without_space(self, column: Any) -> Any:
        from pyarrow import compute

        if self.layout.quoting is not False and compute.any(compute.starts_with(column, ' "')).as_py():
            raise ValueError("a space stands before a quoted field. Remove it, or pass quoting=False.")
        return compute.utf8_ltrim(column, " ")


class TsvReader(CsvReader):
    usual_delimiter = "\t"
