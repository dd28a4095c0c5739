"""Standard output: drawn for a terminal, or plain lines or JSON Lines for a pipe."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Literal

from wordsaw.cli.terminal.screen import visible

if TYPE_CHECKING:
    from wordsaw.columns.ragged import Ragged

_drawing = False


def add_output_options(
    parser: ArgumentParser,
    json: str = "write one line of JSON for each text",
    draw: str = "draw as for a terminal, even in a pipe",
) -> None:
    """`--json` and `--draw`, each with its help."""
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help=json)
    forms.add_argument("--draw", action="store_true", help=draw)


def output_form(args: Namespace) -> Literal["terminal", "plain", "json"]:
    if args.json:
        return "json"
    return "terminal" if args.draw or sys.stdout.isatty() else "plain"


@contextmanager
def drawing(asked_for: bool) -> Iterator[None]:
    """What is drawn into a pipe is bound for a terminal, so it is written as for one."""
    global _drawing
    _drawing = asked_for
    try:
        yield
    finally:
        _drawing = False


def write_bytes(utf8: bytes) -> None:
    """Write whole lines now. A pipe gets them as they are, and a terminal gets them `visible`."""
    if _drawing or sys.stdout.isatty():
        utf8 = visible(utf8.decode()).encode()
    left = memoryview(utf8)
    while left:  # under `python -u` a write may take only a part
        left = left[sys.stdout.buffer.write(left) :]
    sys.stdout.buffer.flush()


def write_lines(lines: Iterable[str]) -> None:
    r"""Write each as one line. A line end inside one is spelled `\n` or `\r`."""
    lines = list(lines)
    text = "\n".join([*lines, ""])
    if "\r" in text or text.count("\n") > len(lines):
        text = "".join(line.replace("\n", "\\n").replace("\r", "\\r") + "\n" for line in lines)
    write_bytes(text.encode())


def write_json(values: Iterable[object]) -> None:
    """Write each value as one line."""
    from json import JSONEncoder

    write_lines(map(JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode, values))


def write_rows(rows: "Ragged[int] | Ragged[str]", as_json: bool, separator: str = " ") -> None:
    """Write each row of ids or of words as one line: joined, or as a JSON array."""
    from wordsaw.cli._lines import NumberField, WordField, spell_lines

    frame = (b"[", b",", b"]") if as_json else (b"", separator.encode(), b"")
    values, row_splits, word_ends = rows.buffers()
    if word_ends is None:
        spell_lines([NumberField(values, row_splits, frame, False, as_json)], write_bytes)
    elif not as_json and has_line_end(b"".join([values, separator.encode()])):
        write_lines(separator.join(map(str, row)) for row in rows)
    else:
        spell_lines([WordField(values, row_splits, frame, word_ends, as_json)], write_bytes)


def has_line_end(utf8: bytes) -> bool:
    return b"\n" in utf8 or b"\r" in utf8


def note(message: str) -> None:
    """Tell the user something on standard error, apart from the results."""
    with suppress(OSError):  # a note that cannot be written must not stop the work
        print(visible(message), file=sys.stderr, flush=True)
