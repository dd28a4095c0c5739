"""Sizes, counts and probabilities as people read them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.text import Text

BAR_WIDTH = 20


def amount(size: float) -> str:
    """Bytes as people write them, in powers of 1000."""
    power = min((len(str(int(size))) - 1) // 3, 4)
    return f"{size / 1000**power:.{1 if power else 0}f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def probability_bar(score: float) -> "Text":
    """A bar in eighths of a character, and the percentage."""
    from rich.text import Text

    whole, eighths = divmod(round(score * BAR_WIDTH * 8), 8)
    bar = "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
    return Text.assemble((bar.ljust(BAR_WIDTH), "cyan"), f" {score:6.1%}")
