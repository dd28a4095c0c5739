"""Files that are read line by line, and the plainest of them: one text on each line."""

import io
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wordsaw.datasets._kernel import is_utf8
from wordsaw.datasets.readers.base import BLOCK_BYTES, ROW_LIMIT, TOO_LONG, Block, Reader
from wordsaw.datasets.rows import Lines, Rows

ENCODING_FIX = "State the file's encoding with encoding= or --encoding"


class LineReader(Reader):
    seeks = True

    @contextmanager
    def opened_text(self) -> Iterator[tuple[Any, Any]]:
        """The file, and its content as UTF-8."""
        with self.opened() as (file, stream):
            if self.reading.encoding:
                from pyarrow import PythonFile, transcoding_input_stream

                utf8 = transcoding_input_stream(PythonFile(stream, "r"), self.reading.encoding, "utf-8")
                stream = io.BufferedReader(utf8)
            yield file, stream

    def start(self, stream: Any) -> int:
        """Pass over a byte-order mark and return its length. Refuse a file that is plainly not text."""
        head = stream.peek(512)[:512]
        if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or head[1:8:2] == b"\0\0\0\0":
            raise self.fault(f"this is UTF-16 or UTF-32, not UTF-8. {ENCODING_FIX}, such as utf-16.")
        if head.startswith(b"PK\3\4") or head[257:263] in (b"ustar\0", b"ustar "):
            raise self.fault("this is an archive or a workbook. Unpack it, or save the sheet as CSV.")
        return len(stream.read(3)) if head.startswith(BOM_UTF8) else 0

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Block]:
        with self.opened_text() as (file, stream):
            position = self.start(stream)
            if start > position:  # the line that crosses `start` belongs to the range before
                stream.seek(start - 1)
                position = start - 1 + len(stream.readline(ROW_LIMIT + 2))
            while stop is None or position < stop:
                data = stream.read(BLOCK_BYTES if stop is None else min(BLOCK_BYTES, stop - position))
                if not data:
                    break
                if not data.endswith(b"\n"):
                    data = self.with_rest_of_line(data, stream, position)
                yield Block(data, position, len(data), -start + (start := file.tell()))
                position += len(data)

    def with_rest_of_line(self, data: bytes, stream: Any, position: int) -> bytes:
        line_start = data.rfind(b"\n") + 1
        rest: bytes = stream.readline(ROW_LIMIT + 2 - (len(data) - line_start))
        data += rest
        if position <= 3 and b"\n" not in data and b"\r" in data.rstrip(b"\r"):
            raise self.fault("the lines end with CR alone. Convert them with: tr '\\r' '\\n'")
        if len(data) - line_start - data.endswith(b"\n") - data.endswith(b"\r\n") > ROW_LIMIT:
            raise self.fault_at(position + line_start, TOO_LONG)
        return data

    def check_utf8(self, block: Block) -> None:
        try:
            if not is_utf8(block.data):
                block.data.decode()
        except UnicodeDecodeError as error:
            cause = f"byte 0x{block.data[error.start]:02X} is not valid UTF-8. {ENCODING_FIX}."
            raise self.fault_at(block.position + error.start, cause) from None

    def fault_at(self, position: int, cause: str) -> ValueError:
        """An error that names a line. Lines are counted only now, since a range does not know its first."""
        line = 1
        with self.opened_text() as (_, stream):
            while position and (data := stream.read(min(position, BLOCK_BYTES))):
                line += data.count(b"\n")
                position -= len(data)
        return self.fault(cause, line)


class TextReader(LineReader):
    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Block]:
        self.choose(["text"])
        return super().blocks(start, stop)

    def parse(self, block: Block) -> Rows:
        self.check_utf8(block)
        return {"text": Lines(block.data)}
