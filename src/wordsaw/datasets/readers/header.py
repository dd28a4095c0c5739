"""The layout of a CSV or TSV, from its first lines: what parts the fields, and which line names them."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from math import inf
from typing import NamedTuple

from wordsaw.datasets._kernel import next_record, whole_records
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.quoting import opening_quote

DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"  # for a single column, whose commas are text and so are often left unquoted
HEADER_FIX = "State the header's line, as in header_line=1, or header_line=0 if there is none."
SAMPLE_BYTES, SAMPLE_RECORDS = 1 << 16, 12


class CsvRecord(NamedTuple):
    fields: list[str]
    start: int  # in bytes
    end: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.fields))


class CsvLayout(NamedTuple):
    delimiter: str
    quoting: bool | None  # None until a field of a TSV starts with a quote
    names: list[str]
    body: int  # where the rows start
    spaced: bool = False  # a space follows each delimiter, as in typed files


def records(data: bytes, delimiter: str, quoting: bool, start: int) -> Iterator[CsvRecord]:
    """The records that are not blank, with their places."""
    while start < len(data):
        end, _ = next_record(data, start, ord(delimiter), quoting)
        line = data[start:end].decode(errors="replace")
        parser = csv.reader(
            [line], delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
        )
        if any(fields := list(map(str.strip, next(parser)))):
            yield CsvRecord(fields, start, end)
        start = end


def find_layout(head: bytes, usual: str, reading: Reading) -> CsvLayout | None:
    """None for a blank file. `usual` is the delimiter that the file's name suggests."""
    start, delimiters = 0, reading.delimiter or usual + DELIMITERS.replace(usual, "")
    if stated := re.match(rb'"?sep=([ -~\t])"?[,;\t]*(\r\n?|\n)', head):  # Excel's hint
        start, delimiters = stated.end(), reading.delimiter or stated[1].decode()
    if reading.header_line:
        start = sum(map(len, head.splitlines(keepends=True)[: reading.header_line - 1]))
    text = (reading.column or "text").lower()
    guesses: list[tuple[tuple[float, int], int, str, bool, list[CsvRecord]]] = []
    for delimiter in delimiters:
        quoting = reading.quoting
        if quoting is None:  # many TSVs are written without it, and show that by quotes that make no sense
            quoting = delimiter != "\t" or whole_records(head[start:], 9, True)[2] < 0
        sample = records(head[: start + SAMPLE_BYTES], delimiter, quoting, start)
        if first := list(islice(sample, SAMPLE_RECORDS)):
            guesses.append((_fitness(first, text), -len(guesses), delimiter, quoting, first))
    if not guesses or not head[start:].strip(b' \r\n"' + delimiters.encode()):
        return None
    *_, delimiter, quoting, first = max(guesses)
    undecided = reading.quoting is None and delimiter == "\t"
    if reading.header_line == 0:
        _, width = next_record(head, first[0].start, ord(delimiter), quoting)
        if not reading.delimiter and not _is_table(first, delimiter):
            delimiter, width = NO_DELIMITER, 1
        return CsvLayout(delimiter, None if undecided else quoting, _names([""] * width), start)
    header = first[0] if reading.header_line else _header(first, text)
    named = {text, *(name.lower() for name in (*reading.wanted, *reading.types) if name)}
    if not reading.header_line and named.isdisjoint(map(str.lower, header.fields)) and _is_row(header, first):
        shown = delimiter.join(header.fields)[:60]
        raise ValueError(f"cannot tell whether {shown!r} is the header or the first row. {HEADER_FIX}")
    header = next(records(head, delimiter, quoting, header.start))  # in case it was longer than the sample
    undecided &= not quoting or opening_quote(head[header.start : header.end], delimiter) < 0
    if len(header.fields) == 1 and not reading.delimiter:
        delimiter = NO_DELIMITER
    spaced = head.count(f"{delimiter} ".encode(), header.start, header.end) >= len(header.fields) - 1 > 0
    return CsvLayout(delimiter, None if undecided else quoting, _names(header.fields), header.end, spaced)


def _naming(first: list[CsvRecord], text: str) -> CsvRecord | None:
    return next((record for record in first if text in map(str.lower, record.fields)), None)


def _fitness(first: list[CsvRecord], text: str) -> tuple[float, int]:
    """How early a delimiter lays bare the text column's name, and how many records it splits alike."""
    named = _naming(first, text)
    width = len((named or first[0]).fields)
    return -named.start if named else -inf, sum(len(record.fields) == width > 1 for record in first)


def _header(first: list[CsvRecord], text: str) -> CsvRecord:
    top, named = first[0], _naming(first, text)
    if named is top or len(first) == 1:
        return top
    if named and all(record.filled < named.filled for record in first[: first.index(named)]):
        return named  # what stands above it is a title
    lone_cell = top.filled == 1 and top.fields[0] and any(record.filled > 1 for record in first[1:4])
    if lone_cell or (named in first[1:3] and top.filled == 1):
        raise ValueError(f"cannot tell whether {top.fields[0][:60]!r} is a title or the header. {HEADER_FIX}")
    return top


def _is_table(first: list[CsvRecord], delimiter: str) -> bool:
    """Whether records without a header have several fields, and are not sentences with commas in them."""
    widths = [len(record.fields) for record in first if record.end < SAMPLE_BYTES] or [len(first[0].fields)]
    return widths[0] > 1 and (delimiter == "\t" or min(widths) > 1)


def _is_row(header: CsvRecord, first: list[CsvRecord]) -> bool:
    """Whether a supposed header, which names no column that we know of, may as well be data."""
    below = [record.fields for record in first if record.start > header.start]
    if len(header.fields) == 1:
        return not _is_name(header.fields[0])
    if all(map(_is_name, filter(None, header.fields))) and all(len(fields) > 1 for fields in below):
        return False
    for number, cell in enumerate(header.fields):
        column = [fields[number] for fields in below if fields[number:]]
        if (cell and cell in column) or (column and all(map(_is_number, (cell, *column)))):
            return True
        if _is_prose(cell) and 2 * sum(map(_is_prose, column)) >= len(column):
            return True
    return any(len(fields) == 1 for fields in below)


def _is_name(cell: str) -> bool:
    """One word. In scripts that are written without spaces, that is a few characters."""
    unspaced = sum(character >= "\u0e00" for character in cell)
    return (
        bool(re.fullmatch(r"[^\s,;!?。，！？]{0,63}[^\s,;!?.。，！？]", cell))
        and unspaced < 5
        and not _is_number(cell)
    )


def _is_prose(cell: str) -> bool:
    """Three words or more, or as many characters of a script without spaces, or the end of a sentence."""
    unspaced = sum(character >= "\u0e00" for character in cell)
    return len(cell.split()) >= 3 or unspaced >= 6 or bool(re.search(r"[!?。！？]$| \w+\.$", cell))


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?", cell))


def _names(fields: list[str]) -> list[str]:
    return [name or f"column_{number}" for number, name in enumerate(fields, 1)]
