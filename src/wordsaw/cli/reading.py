"""A command's texts: its arguments, or the lines of files or of standard input."""

import codecs
import os
import re
import stat
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from io import BufferedIOBase
from itertools import chain
from typing import cast

from wordsaw.advice import OptionError
from wordsaw.cli.options import add_encoding_option
from wordsaw.datasets.readers.line_rules import ENCODING_FIX, bad_utf8, cr_ends_lines, not_text

# Text and results of this size stay in the CPU's cache, and a read still feeds several threads.
BLOCK_BYTES = 1 << 20
# The names of files whose lines are not plain texts.
TABLE = r"(?i)\.(jsonl?|ndjson|csv|tsv|parquet|arrow|feather)$|\.(gz|bz2|xz|zst|zip|tar|tgz)$"


def add_input_options(parser: ArgumentParser, metavar: str = "TEXT", whole_files: bool = False) -> None:
    each = "" if whole_files else "each line of "
    parser.add_argument("texts", nargs="*", metavar=metavar, help=f"without any, {each}standard input is one")
    parser.add_argument(
        "-f",
        "--file",
        action="extend",
        nargs="+",
        dest="files",
        metavar="FILE",
        help=f"take {each}a file as one text instead; - is standard input",
    )
    add_encoding_option(parser)
    parser.add_argument(
        "--literal",
        action="store_true",
        help="take an argument as text even if a file has that name, and lines of JSON or CSV as they are",
    )


def read_blocks(args: Namespace) -> Iterator[list[str]]:
    """The texts in order, some at a time, each block as soon as it has arrived. Empty lines are texts too."""
    if args.texts and args.files:
        raise ValueError("got both texts and --file. Pass one or the other.")
    if args.texts:
        return iter([[checked_argument(text, args.literal) for text in args.texts]])
    for path in () if args.literal else args.files or ():
        check_name(path)
    return (block.decode().split("\n")[:-1] for block in read_utf8(args.files, args.encoding))


def read_utf8(paths: list[str] | None, encoding: str | None = None) -> Iterator[bytes]:
    """Blocks of the files or of standard input, as valid UTF-8 in which each line ends with LF."""
    for path in paths or ["-"]:
        name = "standard input" if path == "-" else path
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            if is_the_output(cast(BufferedIOBase, file)):
                raise ValueError(f"{name} is also the output. Write the results to another file.")
            yield from utf8_blocks(cast(BufferedIOBase, file), name, encoding)


def read_text(path: str, encoding: str | None = None) -> str:
    """A whole file, or standard input for `-`, as one text whose lines end with LF."""
    return b"".join(read_utf8([path], encoding)).decode()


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


def check_name(path: str) -> None:
    if (found := re.search(TABLE, path)) and os.path.isfile(path):
        fix = "Pass --literal to take them as they are" if found[1] else "Unpack it first"
        raise ValueError(
            f"the lines of {path} are not plain texts. {fix}, or use wordsaw encode, which reads corpora."
        )


def is_the_output(file: BufferedIOBase) -> bool:
    """Whether the results go into this very file, which would then never end."""
    with suppress(OSError):  # a stream in memory has no file number
        source = os.fstat(file.fileno())
        return stat.S_ISREG(source.st_mode) and os.path.samestat(source, os.fstat(sys.stdout.fileno()))
    return False


def utf8_blocks(file: BufferedIOBase, name: str, encoding: str | None = None) -> Iterator[bytes]:
    """Only line ends end lines, so that line N of the output belongs to line N here."""
    arrivals: Iterator[bytes] = iter(partial(file.read1, BLOCK_BYTES), b"")
    lines_before = 0
    try:
        for block in whole_lines(with_lf(recoded(arrivals, encoding) if encoding else arrivals, name)):
            if fault := bad_utf8(block):
                line = lines_before + block.count(b"\n", 0, fault[0]) + 1
                raise OptionError(f"{name}, line {line}: {fault[1]}")
            block = block.replace(b"\r\n", b"\n") if b"\r" in block else block
            lines_before += block.count(b"\n")
            yield block if block.endswith(b"\n") else block + b"\n"
    except UnicodeError:
        raise OptionError(
            f"{name}, line {lines_before + 1}: this is not {encoding}. {ENCODING_FIX}."
        ) from None


def recoded(arrivals: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """The text as UTF-8. What comes before a fault is given first, so that the fault's line is known."""
    decoder = codecs.getincrementaldecoder(encoding)()
    for arrived in chain(arrivals, [b""]):
        state = decoder.getstate()
        try:
            yield decoder.decode(arrived, final=not arrived).encode()
        except UnicodeDecodeError as error:
            decoder.setstate(state)
            yield decoder.decode(arrived[: max(0, len(arrived) - len(error.object) + error.start)]).encode()
            raise


def with_lf(arrivals: Iterator[bytes], name: str) -> Iterator[bytes]:
    """The text without its byte-order mark, and with LF for CR if that alone ends its lines."""
    head = bytearray()
    for arrived in arrivals:
        head += arrived
        if b"\n" in arrived or (len(head) > BLOCK_BYTES and b"\r" in arrived[:-1]):
            break
    first = bytes(head).removeprefix(codecs.BOM_UTF8)
    if cause := not_text(first):
        raise OptionError(f"{name}: {cause}")
    arrivals = chain([first], arrivals)
    return (arrived.replace(b"\r", b"\n") for arrived in arrivals) if cr_ends_lines(first) else arrivals


def whole_lines(arrivals: Iterable[bytes]) -> Iterator[bytes]:
    """What has arrived, up to its last line end. A `readline` would make each later read tiny."""
    begun: list[bytes] = []
    for arrived in arrivals:
        end = arrived.rfind(b"\n") + 1
        if end:
            yield b"".join([*begun, arrived[:end]])
            begun.clear()
        begun.append(arrived[end:])
    if any(begun):
        yield b"".join(begun)
