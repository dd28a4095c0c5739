"""What the commands on whole corpora share: their input files, and the options for reading them."""

import os
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from wordsaw.cli.options import add_encoding_option
from wordsaw.datasets.files import list_files
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import READERS, checked
from wordsaw.extras import require


class Corpus(NamedTuple):
    paths: list[str]
    streams: list[str]  # those of `paths` that hold what came through a pipe
    bytes: int


def add_corpus_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="PATH",
        help="files, globs, folders, zips or tars of text lines, JSON, CSV, TSV, Parquet or Arrow, "
        "compressed or not; - or nothing is standard input",
    )
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--column",
        metavar="NAME",
        help="the text, such as body or meta.body; default: `text`, or the only column",
    )
    group.add_argument("--input-format", choices=READERS, help="default: by the file's ending, or else text")
    add_encoding_option(group)
    group.add_argument("--delimiter", metavar="CHAR", help="of a CSV; default: found from its first lines")
    group.add_argument("--header-line", type=int, metavar="N", help="of a CSV, from 1; 0 if it has no header")
    group.add_argument(
        "--quoting", action=BooleanOptionalAction, help="whether quotes in a CSV enclose fields"
    )


def reading_of(args: Namespace, types: Mapping[str, str]) -> Reading:
    require("data", "pyarrow", "isal")
    stated = args.input_format, args.encoding, args.delimiter, args.header_line, args.quoting, args.column
    return checked(Reading(*stated, types=types))


@contextmanager
def corpus_of(args: Namespace, without: str | None = None) -> Iterator[Corpus]:
    """The files. Pipes are saved to temporary ones, since a corpus is read in parts and more than once."""
    if not args.inputs and sys.stdin.isatty():
        raise ValueError("there is no input. Name files, globs or folders.")
    with ExitStack() as cleanup:
        given, streams = list(args.inputs or ["-"]), []
        for number, path in enumerate(given):
            if path == "-" or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)):
                given[number] = _saved(path, cleanup)
                streams.append(given[number])
        paths = list_files(given, args.input_format is not None, without)
        yield Corpus(paths, streams, sum(map(os.path.getsize, paths)))


def _saved(path: str, cleanup: ExitStack) -> str:
    import shutil
    import tempfile

    folder = os.path.realpath(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="wordsaw-")))
    name = "standard-input" if path == "-" else os.path.basename(path)
    source = sys.stdin.buffer if path == "-" else cleanup.enter_context(open(path, "rb"))  # noqa: SIM115
    with open(os.path.join(folder, name), "wb") as file:
        shutil.copyfileobj(source, file, 1 << 20)
    return file.name
