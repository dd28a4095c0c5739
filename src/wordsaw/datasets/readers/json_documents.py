"""JSON that is not one object on each line: an array of rows, or objects over several lines.

Only the ends of the rows are found here: by their braces, and where those do not tell, by the standard
decoder. The rows then go on, as they were written, to the reader of JSON Lines, so both kinds of file give
the same values. Decoding as Latin-1 keeps each byte in its place.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from json import JSONDecodeError, JSONDecoder

from wordsaw.datasets._kernel import count_byte, separated_objects
from wordsaw.datasets.readers.base import BLOCK_BYTES, ROW_LIMIT, TOO_LONG
from wordsaw.datasets.readers.lines import LF, Content

HEAD_BYTES = 1 << 16
# Only the end of a value is wanted, so numbers are not converted.
_value_at = JSONDecoder(parse_float=len, parse_int=len).raw_decode
_blank = re.compile(r"[ \t\r\n]*(?:\xef\xbb\xbf[ \t\r\n]*)?").match
# Anything but a string that has no end.
_closed_string = re.compile(r'[^"]|"(?:[^"\\]++|\\.)*+"', re.DOTALL).match


def is_document(head: bytes) -> bool:
    """Whether a file that begins with `head` holds an array, or an object over several lines."""
    if re.match(rb"\s*(\[|\{\s*\n)", head):
        return True
    head = head.replace(b"\r\n", b"\n")
    if head.count(b"\n") != head.count(b"}\n") and (end := re.search(rb"[^}\s][ \t]*\n", head)):
        with suppress(ValueError, RecursionError):  # then it is a broken line
            start = head.index(b"{", head.rfind(b"\n", 0, end.start()) + 1, end.end())
            return _value_at(head.decode("latin-1"), start)[1] > end.end()
    return head.count(b"}{") > 1 and b"\n" not in head


class Document:
    """Walks through the rows of a document. Its faults are ValueErrors, and `lines` says where."""

    def __init__(self, content: Content) -> None:
        self.content, self.data, self.text, self.place = content, b"", "", 0
        self.lines = 0  # before `place`

    def rows(self) -> Iterator[tuple[int, bytes]]:
        """The JSON of one or more rows, parted by CR, and the lines before it. A text becomes an object."""
        if self.next_character() != "[":
            while self.next_character():
                yield self.lines, self.values(commas=False)
            return
        self.place += 1
        while (first := self.next_character()) != "]":
            yield self.lines, b'{"text":%s}' % self.value() if first == '"' else self.values(commas=True)
            if (after := self.next_character()) not in (",", "]"):
                raise ValueError(
                    "broken JSON: " + ("a comma is missing." if after else "the array has no end.")
                )
            self.place += after == ","
        self.place += 1
        if self.next_character():
            raise ValueError("more follows the end of the array. A file must hold one array, or objects.")

    def read_more(self) -> bool:
        """As much again as is held, so that the attempts at a long row add up to linear time."""
        more = self.content.read(max(BLOCK_BYTES, len(self.text) - self.place))
        self.data, self.place = self.data[self.place :] + more, 0
        self.text = self.data.decode("latin-1")
        return bool(more)

    def advance(self, end: int) -> None:
        self.lines += self.text.count("\n", self.place, end)
        self.place = end

    def next_character(self) -> str:
        """The one after any white space, or "" at the end."""
        while True:
            self.advance(_blank(self.text, self.place).end())  # type: ignore[union-attr]
            if self.place < len(self.text) or not self.read_more():
                return self.text[self.place : self.place + 1]

    def values(self, commas: bool) -> bytes:
        stop = min(self.place + BLOCK_BYTES, len(self.data))
        objects, self.place = separated_objects(self.data, self.place, stop, commas)
        self.lines += count_byte(objects, LF)
        return objects or self.value()

    def value(self) -> bytes:
        while True:
            try:
                value = self.data[self.place : _value_at(self.text, self.place)[1]]
                self.advance(self.place + len(value))
                return value.replace(b"\r", b" ")
            except JSONDecodeError as error:
                # A value that is merely cut off fails near the end, or at the quote that opens a string.
                at_the_end = error.pos > len(self.text) - 16 or not _closed_string(self.text, error.pos)
                if at_the_end and len(self.text) - self.place > ROW_LIMIT:
                    raise ValueError(TOO_LONG) from None
                lines = self.text.count("\n", self.place, error.pos)
                if not at_the_end or not self.read_more():
                    self.lines += lines
                    raise ValueError(f"broken JSON: {error.msg.removesuffix(' at')}.") from None
            except RecursionError as error:
                raise ValueError(f"the JSON is beyond what Python reads: {error}") from None
