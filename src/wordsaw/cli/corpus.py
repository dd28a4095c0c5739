"""What the commands on whole corpora share: their input files, and a bar that shows how far they are."""

import os
import sys
import warnings
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from wordsaw.cli.output import console, note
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
        help="files, globs or folders of text lines, JSON Lines, CSV, TSV, Parquet or Arrow, compressed or "
        "not; - or nothing is standard input",
    )
    group = parser.add_argument_group("reading")
    group.add_argument("--column", metavar="NAME", help="the text; default: `text`, or the only column")
    group.add_argument("--input-format", choices=READERS, help="default: by the file's ending, or else text")
    group.add_argument("--encoding", metavar="NAME", help="such as gb18030 or utf-16; default: utf-8")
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
        with warnings.catch_warnings(record=True) as left_out:
            warnings.simplefilter("always")
            paths = list_files(given, args.input_format is not None, without)
        for warning in left_out:
            note(str(warning.message))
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


@contextmanager
def progress_bar(total: int, shown: bool) -> Iterator[Callable[[int, bool], None]]:
    """Gives a function to call with bytes done, and whether an earlier run did them. It draws on stderr."""
    if not shown:
        yield lambda size, earlier: None
        return
    from threading import Lock

    from rich import progress

    columns = (
        progress.BarColumn(None),
        progress.TaskProgressColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
    )
    screen, lock = console(stderr=True), Lock()
    with progress.Progress(*columns, console=screen, expand=True, transient=screen.is_terminal) as bar:
        task = bar.add_task("", total=total)

        def advance(size: int, earlier: bool) -> None:
            with lock:
                if earlier:  # which must not count towards the speed
                    bar.reset(task, completed=int(bar.tasks[0].completed) + size)
                else:
                    bar.advance(task, size)

        yield advance


def amount(size: float) -> str:
    """Bytes as people write them, in powers of 1000."""
    power = min((len(str(int(size))) - 1) // 3, 4)
    return f"{size / 1000**power:.{1 if power else 0}f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
