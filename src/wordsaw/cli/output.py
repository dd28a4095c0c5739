"""Standard output: drawn for a terminal, or plain lines or JSON Lines for a pipe."""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from rich.console import Console

# What a terminal obeys instead of showing: controls but tab and line feed, and changes of direction.
COMMANDING = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def add_output_options(parser: ArgumentParser) -> None:
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help="write one line of JSON for each text")
    forms.add_argument("--draw", action="store_true", help="draw as for a terminal, even in a pipe")


def output_form(args: Namespace) -> Literal["terminal", "plain", "json"]:
    if args.json:
        return "json"
    return "terminal" if args.draw or sys.stdout.isatty() else "plain"


def visible(text: str) -> str:
    r"""`text` with what a terminal would obey spelled out as JSON does: ESC becomes `\u001b`."""
    return re.sub(COMMANDING, lambda found: f"\\u{ord(found[0]):04x}", text)


def write_bytes(utf8: bytes) -> None:
    """Write whole lines now. A pipe gets them as they are, and a terminal gets them `visible`."""
    if sys.stdout.isatty():
        utf8 = visible(utf8.decode()).encode()
    left = memoryview(utf8)
    while left:  # under `python -u` a write may take only a part
        left = left[sys.stdout.buffer.write(left) :]
    sys.stdout.buffer.flush()


def write_lines(lines: Iterable[str]) -> None:
    write_bytes("\n".join([*lines, ""]).encode())


def write_json(values: Iterable[object]) -> None:
    """Write each value as one line."""
    from json import JSONEncoder

    write_lines(map(JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode, values))


def write_rows(rows: Any, as_json: bool, separator: str = " ") -> None:
    """Write each row of a `Ragged`, of ids or of words, as one line: joined, or as a JSON array."""
    from wordsaw.cli._lines import Numbers, Words, spell_lines

    frame = (b"[", b",", b"]") if as_json else (b"", separator.encode(), b"")
    if rows._word_ends is None:
        spell_lines([Numbers(*buffers(rows), frame, False, as_json)], write_bytes)
    else:
        spell_lines([Words(*buffers(rows), frame, rows._word_ends, as_json)], write_bytes)


def buffers(rows: Any) -> tuple[Any, Any]:
    """The values and row splits of a `Ragged`, without loading NumPy."""
    return rows._values, rows._splits


def note(message: str) -> None:
    """Tell the user something on standard error, apart from the results."""
    print(visible(message), file=sys.stderr, flush=True)


def console(stderr: bool = False) -> "Console":
    """A rich console that reads no markup in what it prints. Pass users' text through `visible` first."""
    from rich.console import Console

    class PipeAwareConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    return PipeAwareConsole(stderr=stderr, markup=False, emoji=False, highlight=False)
