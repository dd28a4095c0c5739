"""Draws tokens for a terminal: each piece above its id and its span, then what the model will not see."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment, Segments
from rich.style import Style

from wordsaw.cli.terminal.screen import console, visible

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

# Black on pastel reads on a dark terminal and on a light one.
PASTELS = [Style.parse(f"color(16) on color({shade})") for shade in (153, 157, 223, 183, 229)]
UNKNOWN, DROPPED = Style.parse("bold color(231) on color(160)"), Style.parse("bold color(16) on color(214)")
ADDED, FAINT = Style(reverse=True, dim=True), Style(dim=True)
LABELS = ("piece", "id", "span")
MARGIN = 8


class Token(NamedTuple):
    piece: str
    id: int
    start: int
    end: int


def draw(tok: "Tokenizer", blocks: Iterable[list[str]], heading: str, add_special: bool) -> None:
    screen = console()
    screen.print(visible(heading), style=FAINT, soft_wrap=True)
    for texts in blocks:
        for text in texts:
            tokens = tokens_of(tok, text, add_special)
            lines = [[], *token_lines(tok, tokens, screen.width), *loss_lines(tok, text, tokens)]
            screen.print(Segments([part for line in lines for part in (*line, Segment.line())]), crop=False)


def tokens_of(tok: "Tokenizer", text: str, add_special: bool) -> list[Token]:
    batch = tok(text, add_special_tokens=add_special, return_offsets_mapping=True, verbose=False)
    parts = zip(batch.tokens(), batch["input_ids"], batch["offset_mapping"], strict=True)
    return [Token(piece, number, *span) for piece, number, span in parts]


def is_unknown(tok: "Tokenizer", token: Token) -> bool:
    return token.id == tok.engine.unknown_id


def token_lines(tok: "Tokenizer", tokens: list[Token], width: int) -> Iterator[list[Segment]]:
    """Three lines for each stretch of tokens that fits the width."""
    rows: list[list[Segment]] = []
    used = width
    for token, pastel in zip(tokens, cycle(PASTELS)):
        in_text = token.end > token.start
        cells = (visible(token.piece), str(token.id), f"{token.start}:{token.end}" if in_text else "")
        size = max(map(cell_len, cells))
        if used + size > width:
            yield from [*rows, []] if rows else []
            rows, used = [[Segment(label.ljust(MARGIN - 1), FAINT)] for label in LABELS], MARGIN
        colour = UNKNOWN if is_unknown(tok, token) else pastel if in_text else ADDED
        for row, cell, style in zip(rows, cells, (colour, None, FAINT), strict=True):
            row += Segment(" "), Segment(cell + " " * (size - cell_len(cell)), style)
        used += size + 1
    yield from rows
    yield [Segment(f"{len(tokens):,} token{'s' * (len(tokens) != 1)}", FAINT)]


def loss_lines(tok: "Tokenizer", text: str, tokens: list[Token]) -> Iterator[list[Segment]]:
    for token in tokens:
        word = text[token.start : token.end]
        if is_unknown(tok, token) and word != token.piece:
            yield [Segment("unknown", UNKNOWN), Segment(f" {token.start}:{token.end} {visible(word)}")]
    for position in dropped_positions(tok, text, tokens):
        sign = f"U+{ord(text[position]):04X} {unicodedata.name(text[position], '')}".rstrip()
        yield [Segment("dropped", DROPPED), Segment(f" {position}:{position + 1} {sign}")]


def dropped_positions(tok: "Tokenizer", text: str, tokens: list[Token]) -> list[int]:
    """Where normalising leaves nothing of a character, unless an added token holds it."""
    gone = {character for character in set(text) if not tok.engine.normalize(character)}
    kept = {
        place for token in tokens for place in range(token.start, token.end) if text[place] in token.piece
    }
    return [place for place, character in enumerate(text) if character in gone and place not in kept]
