"""A command's texts: its arguments, or the lines of files or of standard input."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from io import BufferedIOBase
from typing import cast

# Text and results of this size stay in the CPU's cache, and a read still feeds several threads.
BLOCK_BYTES = 1 << 20


def add_input_options(parser: ArgumentParser, metavar: str = "TEXT") -> None:
    parser.add_argument(
        "texts", nargs="*", metavar=metavar, help="without any, each line of standard input is one"
    )
    parser.add_argument(
        "-f",
        "--file",
        action="extend",
        nargs="+",
        dest="files",
        metavar="FILE",
        help="read the lines of UTF-8 files instead; - is standard input",
    )
    parser.add_argument(
        "--literal", action="store_true", help="take an argument as text even if a file has that name"
    )


def read_blocks(args: Namespace) -> Iterator[list[str]]:
    """The texts in order, some at a time, each block as soon as it has arrived. Empty lines are texts too."""
    if args.texts and args.files:
        raise ValueError("got both texts and --file. Pass one or the other.")
    if args.texts:
        return iter([[checked_argument(text, args.literal) for text in args.texts]])
    return (lines for path in args.files or ["-"] for lines in file_blocks(path))


def checked_argument(text: str, literal: bool, file_option: str = "--file") -> str:
    if not literal and os.path.isfile(text):
        raise ValueError(
            f"{text} is also a file. Pass {file_option} to read it, or --literal to take it as text."
        )
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError(f"the argument {text!r} is not valid UTF-8. Convert it with iconv.") from None
    return text


def file_blocks(path: str) -> Iterator[list[str]]:
    if path == "-":
        yield from line_blocks(cast(BufferedIOBase, sys.stdin.buffer), "standard input")
    else:
        with open(path, "rb") as file:
            yield from line_blocks(file, path)


def line_blocks(file: BufferedIOBase, name: str) -> Iterator[list[str]]:
    """Lines end at LF or CRLF and nowhere else, so that line N of the output belongs to line N here."""
    lines_before = 0
    for block in whole_lines(file):
        lines = decoded_lines(block, name, lines_before)
        lines_before += len(lines)
        yield lines


def whole_lines(file: BufferedIOBase) -> Iterator[bytes]:
    """What has arrived, up to its last line end. A `readline` would make each later read tiny."""
    begun: list[bytes] = []
    while arrived := file.read1(BLOCK_BYTES):
        end = arrived.rfind(b"\n") + 1
        if end:
            yield b"".join([*begun, arrived[:end]])
            begun.clear()
        begun.append(arrived[end:])
    if any(begun):
        yield b"".join(begun)


def decoded_lines(block: bytes, name: str, lines_before: int) -> list[str]:
    try:
        text = block.decode("utf-8" if lines_before else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = lines_before + error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} of {name} is not valid UTF-8. Decompress the text, or convert it with iconv."
        ) from None
    if "\r" in text:
        if not lines_before and "\n" not in text:
            raise ValueError(f"the lines of {name} end with CR alone. Convert them with: tr '\\r' '\\n'")
        text = text.replace("\r\n", "\n")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines
