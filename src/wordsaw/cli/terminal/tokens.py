"""Draws tokens for a terminal: each piece above its id and its span, then what the model will not see."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment, Segments
from rich.style import Style

from wordsaw.cli.terminal.figures import counted
from wordsaw.cli.terminal.screen import COMMANDING, console, visible
from wordsaw.scanner.subwords import BPE

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

# Black on pastel reads on a dark terminal and on a light one.
PASTELS = [Style.parse(f"color(16) on color({shade})") for shade in (153, 157, 223, 183, 229)]
UNKNOWN, DROPPED = Style.parse("bold color(231) on color(160)"), Style.parse("bold color(16) on color(214)")
ADDED, FAINT = Style(reverse=True, dim=True), Style(dim=True)
MARGIN = 8
OUT_OF_LINE = f"{COMMANDING}|[\t\n]"


class DrawnToken(NamedTuple):
    piece: str
    id: int
    start: int
    end: int
    source: str | None  # what its span holds; None for a token that the template adds
    unknown: bool


def draw(tok: "Tokenizer", blocks: Iterable[list[str]], heading: str, add_special: bool) -> None:
    screen = console()
    # The pieces of byte-level BPE spell bytes, which nobody can read outside ASCII.
    labels = ["piece", "id", "span"] + ["text"] * isinstance(tok.engine.pipeline.model, BPE)
    screen.print(visible(heading), style=FAINT, soft_wrap=True)
    for texts in blocks:
        for text in texts:
            tokens = tokens_of(tok, text, add_special)
            lines = [[], *token_lines(tokens, labels, screen.width), *loss_lines(tok, text, tokens)]
            screen.print(Segments([part for line in lines for part in (*line, Segment.line())]), crop=False)


def tokens_of(tok: "Tokenizer", text: str, add_special: bool) -> list[DrawnToken]:
    row = tok(text, add_special_tokens=add_special, return_offsets_mapping=True, verbose=False)[0]
    tokens = []
    for id, (start, end), sequence in zip(row.ids, row.offsets, row.sequence_ids, strict=True):
        piece, source = tok.convert_ids_to_tokens(id), None if sequence is None else text[start:end]
        unknown = id == tok.engine.unknown_id and source is not None and source.strip() != piece
        tokens.append(DrawnToken(piece, id, start, end, source, unknown))
    return tokens


def token_lines(tokens: list[DrawnToken], labels: list[str], width: int) -> Iterator[list[Segment]]:
    """A line under each label, for each stretch of tokens that fits the width."""
    rows: list[list[Segment]] = []
    used = width
    for token, pastel in zip(tokens, cycle(PASTELS)):
        span = "" if token.source is None else f"{token.start}:{token.end}"
        cells = [
            visible(cell, OUT_OF_LINE) for cell in (token.piece, str(token.id), span, token.source or "")
        ]
        size = max(map(cell_len, cells[: len(labels)]))
        if used + size > width:
            yield from [*rows, []] if rows else []
            rows, used = [[Segment(label.ljust(MARGIN - 1), FAINT)] for label in labels], MARGIN
        colour = UNKNOWN if token.unknown else ADDED if token.source is None else pastel
        for row, cell, style in zip(rows, cells, (colour, None, FAINT, None), strict=False):
            row += Segment(" "), Segment(cell + " " * (size - cell_len(cell)), style)
        used += size + 1
    yield from rows
    yield [Segment(counted(len(tokens), "token"), FAINT)]


def loss_lines(tok: "Tokenizer", text: str, tokens: list[DrawnToken]) -> Iterator[list[Segment]]:
    for token in tokens:
        if token.unknown:
            word = visible(text[token.start : token.end], OUT_OF_LINE)
            yield [Segment("unknown", UNKNOWN), Segment(f" {token.start}:{token.end} {word}")]
    for position in dropped_positions(tok, text, tokens):
        sign = f"U+{ord(text[position]):04X} {unicodedata.name(text[position], '')}".rstrip()
        yield [Segment("dropped", DROPPED), Segment(f" {position}:{position + 1} {sign}")]


def dropped_positions(tok: "Tokenizer", text: str, tokens: list[DrawnToken]) -> list[int]:
    """Where normalising leaves nothing of a character, unless an added token holds it."""
    normalize = tok.engine.normalize  # between digits, since some tokenizers strip the ends of a text
    gone = {character for character in set(text) if normalize(f"0{character}0") == normalize("00")}
    kept = {
        place for token in tokens for place in range(token.start, token.end) if text[place] in token.piece
    }
    return [place for place, character in enumerate(text) if character in gone and place not in kept]
