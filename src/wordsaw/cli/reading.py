"""A command's texts: its arguments, or the lines of files or of standard input."""

import os
import sys
from argparse import ArgumentParser, Namespace
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BufferedIOBase
from typing import cast

from wordsaw.datasets._kernel import is_utf8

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
    return (block.decode().split("\n")[:-1] for block in read_utf8(args.files))


def read_utf8(paths: list[str] | None) -> Iterator[bytes]:
    """Blocks of the files or of standard input, as valid UTF-8 in which each line ends with LF."""
    for path in paths or ["-"]:
        if path == "-":
            yield from utf8_blocks(cast(BufferedIOBase, sys.stdin.buffer), "standard input")
        else:
            with open(path, "rb") as file:
                yield from utf8_blocks(file, path)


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


def utf8_blocks(file: BufferedIOBase, name: str) -> Iterator[bytes]:
    """Lines end at LF or CRLF and nowhere else, so that line N of the output belongs to line N here."""
    lines_before = 0
    for block in whole_lines(file):
        block = block if lines_before else block.removeprefix(BOM_UTF8)
        check_utf8(block, name, lines_before)
        if b"\r" in block:
            if not lines_before and b"\n" not in block:
                raise ValueError(f"the lines of {name} end with CR alone. Convert them with: tr '\\r' '\\n'")
            block = block.replace(b"\r\n", b"\n")
        lines_before += block.count(b"\n")
        if block:
            yield block if block.endswith(b"\n") else block + b"\n"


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


def check_utf8(block: bytes, name: str, lines_before: int) -> None:
    try:
        if not is_utf8(block):
            block.decode()
    except UnicodeDecodeError as error:
        line = lines_before + block.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} of {name} is not valid UTF-8. Decompress the text, or convert it with iconv."
        ) from None
