"""The layout of a CSV or TSV, from its first lines: what parts the fields, and which line names them."""

import re
from collections.abc import Iterator
from itertools import islice
from math import inf
from typing import NamedTuple

from wordsaw.datasets._kernel import whole_records
from wordsaw.datasets.readers.base import Reading

DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"  # for a single column, whose commas are text and so are often left unquoted
HEADER_FIX = "State the header's line with header_line= or --header-line, or 0 if there is none."


class Record(NamedTuple):
    fields: list[str]
    start: int  # in bytes
    end: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.fields))


class Layout(NamedTuple):
    delimiter: str
    quoting: bool
    names: list[str]
    body: int  # where the rows start
    spaced: bool = False  # a space follows each delimiter, as in typed files


def records(data: bytes, delimiter: str, quoting: bool, start: int = 0) -> Iterator[Record]:
    """The records that are not blank, with their places. The `csv` module has a global limit on fields."""
    quoted = rb'"((?:[^"]++|"")*+)"' if quoting else b"((?!))"
    mark = re.escape(delimiter.encode())
    field = re.compile(rb"(?:%s)?([^%s\r\n]*+)(?:(%s)|\r\n?|\n|\Z)" % (quoted, mark, mark))
    fields = []
    for found in field.finditer(data, start):
        fields.append(((found[1] or b"").replace(b'""', b'"') + found[2]).decode(errors="replace").strip())
        if not found[3]:
            if any(fields):
                yield Record(fields, start, found.end())
            fields, start = [], found.end()


def find_layout(head: bytes, usual: str, reading: Reading) -> Layout | None:
    """None for a blank file. `usual` is the delimiter that the file's name suggests."""
    start, delimiters = 0, reading.delimiter or usual + DELIMITERS.replace(usual, "")
    if stated := re.match(rb'"?sep=([ -~\t])"?[,;\t]*(\r\n?|\n)', head):  # Excel's hint
        start, delimiters = stated.end(), reading.delimiter or stated[1].decode()
    if reading.header_line:
        start = sum(map(len, head.splitlines(keepends=True)[: reading.header_line - 1]))
    text = (reading.column or "text").lower()
    guesses: list[tuple[tuple[float, int], int, str, bool, list[Record]]] = []
    for delimiter in delimiters:
        quoting = reading.quoting
        if quoting is None:  # many TSVs are written without it, and show that by quotes that make no sense
            quoting = delimiter != "\t" or whole_records(head[start:], 9, True)[2] < 0
        if first := list(islice(records(head[: start + (1 << 16)], delimiter, quoting, start), 12)):
            guesses.append((_fitness(first, text), -len(guesses), delimiter, quoting, first))
    if not guesses or not head[start:].strip(b' \r\n"' + delimiters.encode()):
        return None
    *_, delimiter, quoting, first = max(guesses)
    if reading.header_line == 0:
        whole = next(records(head, delimiter, quoting, start))
        return Layout(delimiter, quoting, _names([""] * len(whole.fields)), start)
    header = first[0] if reading.header_line else _header(first, text)
    header = next(records(head, delimiter, quoting, header.start))  # in case it was longer than the sample
    if len(header.fields) == 1 and not reading.delimiter:
        delimiter = NO_DELIMITER
    spaced = head.count(f"{delimiter} ".encode(), header.start, header.end) >= len(header.fields) - 1 > 0
    return Layout(delimiter, quoting, _names(header.fields), header.end, spaced)


def _naming(first: list[Record], text: str) -> Record | None:
    return next((record for record in first if text in map(str.lower, record.fields)), None)


def _fitness(first: list[Record], text: str) -> tuple[float, int]:
    """How early a delimiter lays bare the text column's name, and how many records it splits alike."""
    named = _naming(first, text)
    width = len((named or first[0]).fields)
    return -named.start if named else -inf, sum(len(record.fields) == width > 1 for record in first)


def _header(first: list[Record], text: str) -> Record:
    top, named = first[0], _naming(first, text)
    if named is top or len(first) == 1:
        return top
    if named and all(record.filled < named.filled for record in first[: first.index(named)]):
        return named  # what stands above it is a title
    lone_cell = top.filled == 1 and top.fields[0] and any(record.filled > 1 for record in first[1:4])
    if lone_cell or (named in first[1:3] and top.filled == 1):
        raise ValueError(f"cannot tell whether {top.fields[0][:60]!r} is a title or the header. {HEADER_FIX}")
    return top


def _names(fields: list[str]) -> list[str]:
    return [name or f"column_{number}" for number, name in enumerate(fields, 1)]
