"""Cuts long texts into slices that each fit a number of tokens, and end where paragraphs and sentences do.

The cuts are planned from the tokens of the whole text. A slice by itself can have other tokens, as the rest
of a cut word does, so each is counted again, and the rare one that is too long is cut once more.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

from wordsaw.advice import OptionError
from wordsaw.checks import at_least
from wordsaw.columns.texts import Texts, TextsLike
from wordsaw.scanner.engine import Engine, ScanOptions
from wordsaw.tokenizer._chunks import plan_chunks

Spans: TypeAlias = list[tuple[int, int]]

GROUP_CHARACTERS = 1 << 20  # the tokens of so many are held at a time
MOST_TOKENS = 1 << 40  # more than any text has


class Chunker:
    def __init__(
        self, engine: Engine, split_special: bool, max_tokens: int, overlap: int, threads: int | None = None
    ) -> None:
        self.engine, self.threads = engine, threads
        self.counting = ScanOptions(split_special=split_special)
        self.aligning = ScanOptions(split_special=split_special, spans=True, word_ids=True)
        special = engine.templates.single.size
        self.room = min(at_least(0, "max_tokens", max_tokens) - special, MOST_TOKENS)
        self.overlap = at_least(0, "overlap", overlap)
        if self.room < 1:
            raise OptionError(
                f"max_tokens={max_tokens} leaves no room beside the {special} special tokens. Raise it."
            )
        if self.overlap >= self.room:
            raise OptionError(
                f"overlap={overlap} must be less than the {self.room} tokens that max_tokens={max_tokens} "
                "leaves beside the special tokens. Lower the one or raise the other."
            )

    def spans(self, texts: str | TextsLike) -> Any:
        """The `(start, end)` of each chunk of one text, or a list of those for each text; None for a null."""
        if isinstance(texts, str):
            return self._spans_of([texts], None)[0]
        return [None if text is None else spans for text, spans in self._rows(texts)]

    def slices(self, texts: str | TextsLike) -> Any:
        """The chunks themselves, likewise."""
        if isinstance(texts, str):
            return [texts[start:end] for start, end in self.spans(texts)]
        return [
            None if text is None else [text[start:end] for start, end in spans]
            for text, spans in self._rows(texts)
        ]

    def _rows(self, texts: TextsLike) -> Iterator[tuple[str | None, Spans]]:
        first_row = 0
        for group in _groups(Texts(texts)):
            yield from zip(group, self._spans_of([text or "" for text in group], first_row), strict=True)
            first_row += len(group)

    def _plan(self, texts: list[str]) -> tuple[list[Spans], list[int]]:
        return plan_chunks(
            texts, self.engine.scan(texts, self.aligning, self.threads), self.room, self.overlap
        )

    def _spans_of(self, texts: list[str], first_row: int | None) -> list[Spans]:
        rows, long_rows = self._plan(texts)
        slices = [texts[row][start:end] for row in long_rows for start, end in rows[row]]
        if not slices:
            return rows
        counted: Any = self.engine.count(slices, self.counting, self.threads)
        counts = memoryview(counted).cast("q")
        if max(counts) > self.room:
            fitting = (count <= self.room for count in counts)
            for row in long_rows:
                name = "the text" if first_row is None else f"row {first_row + row}"
                rows[row] = self._mended(texts[row], [(span, next(fitting)) for span in rows[row]], name)
        return rows

    def _mended(self, text: str, planned: list[tuple[tuple[int, int], bool]], name: str) -> Spans:
        """The spans, with those that are not known to fit cut until they do."""
        spans: Spans = []
        waiting = planned[::-1]
        while waiting:
            (start, end), fits = waiting.pop()
            if spans and end <= spans[-1][1]:
                continue  # it lies within the overlap
            if not fits:
                (parts,), is_long = self._plan([text[start:end]])
                if is_long and end - start == 1:
                    raise OptionError(
                        f"character {start} of {name} makes more than the {self.room} tokens that a chunk "
                        "has room for. Raise max_tokens."
                    )
                if is_long:
                    middle = (end - start) // 2
                    parts = parts if len(parts) > 1 else [(0, middle), (middle, end - start)]
                    waiting += [((start + first, start + last), False) for first, last in reversed(parts)]
                    continue
            while spans and start <= spans[-1][0]:
                spans.pop()  # this one holds all of it
            spans.append((start, end))
        return spans


def _groups(texts: Texts) -> Iterator[list[str | None]]:
    group: list[str | None] = []
    characters = 0
    for text in texts:
        group.append(text)
        characters += len(text or "") + 16
        if characters >= GROUP_CHARACTERS:
            yield group
            group, characters = [], 0
    yield group
