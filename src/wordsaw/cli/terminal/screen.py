"""The terminal, and text that is safe to show on it."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

# What a terminal obeys instead of showing: controls but tab and line feed, and changes of direction.
COMMANDING = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def visible(text: str, hidden: str = COMMANDING) -> str:
    r"""`text` with what the pattern `hidden` matches spelled out as JSON does: ESC becomes `\u001b`."""
    return re.sub(hidden, lambda found: f"\\u{ord(found[0]):04x}", text)


def console(stderr: bool = False) -> "Console":
    """A rich console that reads no markup in what it prints. Pass users' text through `visible` first."""
    from rich.console import Console

    class PipeAwareConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    return PipeAwareConsole(stderr=stderr, markup=False, emoji=False, highlight=False)
