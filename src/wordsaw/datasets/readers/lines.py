"""Files that are read line by line, and the plainest of them: one text on each line."""

import io
import os
from codecs import BOM_UTF8
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from wordsaw.datasets._kernel import count_byte
from wordsaw.datasets.errors import CorpusError
from wordsaw.datasets.names import names_a_codec
from wordsaw.datasets.readers.base import BLOCK_BYTES, ROW_LIMIT, TOO_LONG, RawBlock, Reader
from wordsaw.datasets.readers.line_rules import ENCODING_FIX, bad_utf8, cr_ends_lines, not_text
from wordsaw.datasets.rows import Lines, Rows
from wordsaw.datasets.unpacking import chunks_of, stream_of

LF, CR = b"\n\r"
COUNTED_BYTES = 4 << 20  # whose lines are counted, and remembered, at a time


class Content:
    """A file's text as UTF-8. It is read once, as an archive demands, but one may look ahead."""

    def __init__(self, file: Any, stream: Any) -> None:
        self.file, self.stream, self.ahead = file, stream, io.BytesIO()
        self.position = self.ahead_end = 0  # in bytes
        self.accounted = 0  # the bytes of the file itself that blocks have claimed

    def read(self, size: int) -> bytes:
        data = self.ahead.read(size)
        return self.taken(data + self.stream.read(size - len(data)) if len(data) < size else data)

    def readline(self, limit: int) -> bytes:
        line = self.ahead.readline(limit)
        if len(line) < limit and not line.endswith(b"\n"):
            line += self.stream.readline(limit - len(line))
        return self.taken(line)

    def taken(self, data: bytes) -> bytes:
        self.position += len(data)
        if self.position >= self.ahead_end:
            self.ahead = io.BytesIO()
        return data

    def unread(self, data: bytes) -> bytes:
        """Put back the bytes that were read last, and return them."""
        self.ahead_end = max(self.ahead_end, self.position)
        self.position -= len(data)
        if len(data) <= self.ahead.tell():
            self.ahead.seek(-len(data), io.SEEK_CUR)
        else:
            self.ahead = io.BytesIO(data + self.ahead.read())
        return data

    def peek(self, size: int) -> bytes:
        return self.unread(self.read(size))

    def skip_past(self, line_end: int, stop: int | None = None) -> None:
        """Go to the next line without holding this one, or give up beyond the position `stop`."""
        while (stop is None or self.position < stop) and (data := self.read(1 << 13)):
            if end := data.find(line_end) + 1:
                self.unread(data[end:])
                return

    def seek(self, position: int) -> None:
        self.ahead, self.position, self.accounted = io.BytesIO(), self.stream.seek(position), position

    def consumed(self) -> int:
        """The bytes of the file itself that were read since the last call."""
        before, self.accounted = self.accounted, self.file.tell()
        return int(self.accounted - before)


class LineReader(Reader):
    #: The byte that lines are counted by, and the one after which a block may be halved.
    line_end = row_end = LF
    #: The position of the first block in the file, and the lines before it once they have been counted.
    first_byte = lines_before = 0
    #: The lines that blocks have taken so far.
    lines = 0

    @contextmanager
    def opened_text(self) -> Iterator[Content]:
        """The text after any byte-order mark. A file that is plainly not text is refused."""
        with self.opened() as (file, stream):
            if self.reading.encoding:
                # A byte that means nothing in the encoding becomes invalid UTF-8, and so one bad row.
                text = io.TextIOWrapper(stream, self.reading.encoding, "surrogateescape", newline="")
                stream = stream_of(chunk.encode(errors="surrogatepass") for chunk in chunks_of(text))
            content = Content(file, stream)
            head = content.peek(512)
            if stream is file and names_a_codec(self.path) and _is_binary(head):
                raise self.damaged("it does not start as a compressed file does")
            if cause := not_text(head):
                raise self.fault(cause)
            content.read(len(BOM_UTF8) * head.startswith(BOM_UTF8))
            yield content

    def ends_with_cr(self, content: Content) -> bool:
        return cr_ends_lines(content.unread(content.readline(ROW_LIMIT + 2)))

    def splittable(self) -> bool:
        with self.opened_text() as content:
            return content.stream is content.file and not self.ends_with_cr(content)

    def blocks(self, start: int = 0, stop: int | None = None) -> Generator[RawBlock, None, None]:
        self.lines = 0
        with self.opened_text() as content:
            if start > content.position:  # the line that crosses `start` belongs to the range before
                content.seek(start - 1)
                content.skip_past(LF, stop)
                self.first_byte = content.position
            yield from self.cut(content, stop)

    def cut(self, content: Content, stop: int | None) -> Iterator[RawBlock]:
        """Blocks of whole lines, of which the last begins before the position `stop`."""
        if not self.first_byte and self.ends_with_cr(content):
            chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks_of(content))
            content = Content(content.file, stream_of(chunks))
        return iter(lambda: self.next_block(content, stop), None)  # a generator would hold on to the last

    def next_block(self, content: Content, stop: int | None) -> RawBlock | None:
        size = BLOCK_BYTES if stop is None else min(BLOCK_BYTES, stop - content.position)
        if size <= 0 or not (data := content.read(size)):
            return None
        last_line, first = data.rfind(b"\n") + 1, self.lines
        if last_line < len(data):
            data += content.readline(ROW_LIMIT + 2 - (len(data) - last_line))
        if len(data) - last_line - data.endswith(b"\n") - data.endswith(b"\r\n") > ROW_LIMIT:
            if not last_line:
                content.unread(data[-1:])
                content.skip_past(LF, stop)
                self.lines += 1
                return RawBlock(self, b"", first, 0, refusal=TOO_LONG)
            content.unread(data[last_line:])  # it is refused by itself, next time
            data = data[:last_line]
        self.lines += count_byte(data, LF)
        return RawBlock(self, data, first, len(data), content.consumed())

    def middle(self, data: bytes) -> int:
        """Where a row starts near the middle of `data`, or 0 if it has only one."""
        half = len(data) // 2
        return data.rfind(self.row_end, 0, half) + 1 or data.find(self.row_end, half, -1) + 1

    def halves(self, block: RawBlock) -> tuple[RawBlock, ...]:
        if not (middle := self.middle(block.data)):
            return ()
        first, second = block.data[:middle], block.data[middle:]
        between = block.position + count_byte(first, self.line_end)
        return RawBlock(self, first, block.position, middle), RawBlock(self, second, between, len(second))

    def check_utf8(self, data: bytes) -> None:
        if fault := bad_utf8(data):
            stated = self.reading.encoding
            raise ValueError(f"a byte is not valid in {stated}. {ENCODING_FIX}." if stated else fault[1])

    def fault_at(self, position: int, cause: str) -> CorpusError:
        """A range does not know its first line, so the lines before it are counted only now."""
        if self.first_byte and not self.lines_before:
            changed, starts = os.stat(self.path).st_ctime_ns, range(0, self.first_byte, COUNTED_BYTES)
            sizes = (min(COUNTED_BYTES, self.first_byte - start) for start in starts)
            self.lines_before = sum(map(partial(_lines_in, self.path, changed), starts, sizes))
        return CorpusError(self.path, self.lines_before + position + 1, cause)


def _is_binary(head: bytes) -> bool:
    fault = bad_utf8(head)
    return b"\0" in head or (fault is not None and fault[0] < len(head) - 3)  # the end may cut a character


@lru_cache(1 << 18)
def _lines_in(path: str, changed: int, start: int, size: int) -> int:
    with open(path, "rb") as file:
        file.seek(start)
        return count_byte(file.read(size), LF)


class TextReader(LineReader):
    def cut(self, content: Content, stop: int | None) -> Iterator[RawBlock]:
        self.choose({"text": None})
        return super().cut(content, stop)

    def parse(self, block: RawBlock) -> Rows:
        self.check_utf8(block.data)
        return {"text": Lines(block.data)}
