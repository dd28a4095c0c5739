"""Cuts a long text into slices that each fit a number of tokens."""

from typing import NamedTuple

from wordsaw.batches.options import amount
from wordsaw.scanner.engine import Engine, ScanOptions

# A cut moves back by up to this many tokens to fall on white space, rather than inside "don't" or "3.14".
SPACE_REACH = 8


class FirstTokens(NamedTuple):
    """The first tokens of a stretch of text."""

    text: str
    spans: memoryview
    words: memoryview

    def start(self, token: int) -> int:
        return self.spans[2 * token]

    def starts_word(self, token: int) -> bool:
        return self.words[token] != self.words[token - 1] and self.start(token) >= self.spans[2 * token - 1]

    def follows_space(self, token: int) -> bool:
        return self.text[self.start(token) - 1].isspace()


class Chunker:
    """Each slice is scanned from its own start, since the rest of a cut word has new pieces."""

    def __init__(self, engine: Engine, split_special: bool, max_tokens: int, overlap: int) -> None:
        self.engine, self.split_special = engine, split_special
        self.special = engine.templates.single.size
        self.room, self.overlap = amount("max_tokens", max_tokens) - self.special, amount("overlap", overlap)
        self.margin = engine.pipeline.model.max_word + 1
        if self.room < 1:
            raise ValueError(
                f"max_tokens={max_tokens} leaves no room beside the {self.special} special tokens. Raise it."
            )
        if self.overlap >= self.room:
            raise ValueError(
                f"overlap={overlap} must be less than the {self.room} tokens that max_tokens={max_tokens} "
                "leaves beside the special tokens. Lower overlap or raise max_tokens."
            )

    def slices(self, text: str) -> list[str]:
        if not isinstance(text, str):
            raise TypeError(f"chunk takes one str, not {type(text).__name__}. Call it for each text.")
        slices: list[str] = []
        start = covered = 0
        while covered < len(text):
            tokens = self.read(text, start)
            if len(tokens.words) <= self.room:
                return [*slices, text[start:]]
            token, end = self.cut(tokens, covered - start)
            if end:
                slices.append(text[start : start + end])
                covered = start + end
                start += self.next_start(tokens, token - self.overlap, end)
            elif start < covered:  # the overlap leaves the next word no room, so it gives way
                start += self.next_start(tokens, 1, covered - start)
            else:
                end = self.cut_word(tokens, start)
                slices.append(text[start : start + end])
                start = covered = start + end
        return slices

    def read(self, text: str, start: int) -> FirstTokens:
        """One token more than fits from `start` on, or all that are left."""
        length = 6 * self.room + 2 * self.margin
        while True:
            stretch = text[start : start + length]
            options = ScanOptions(False, self.split_special, self.room + 1, spans=True, word_ids=True)
            found = self.engine.scan([stretch], options, threads=1)
            tokens = FirstTokens(
                stretch, memoryview(found.spans).cast("i"), memoryview(found.word_ids).cast("i")
            )
            # Near the end of the stretch, a word may be cut short and have other pieces.
            if start + length >= len(text) or (
                len(tokens.words) > self.room and tokens.spans[-1] + self.margin < length
            ):
                return tokens
            length *= 2

    def cut(self, tokens: FirstTokens, covered: int) -> tuple[int, int]:
        """The token, and its start, before which a slice ends that reaches past `covered`; or zeros."""
        near = range(self.room, self.room - min(SPACE_REACH, self.room // 4) - 1, -1)
        for candidates in filter(tokens.follows_space, near), range(self.room, 0, -1):
            for token in candidates:
                end = tokens.start(token)
                if end > covered and tokens.starts_word(token) and self.fits(tokens.text[:end]):
                    return token, end
        return 0, 0

    def next_start(self, tokens: FirstTokens, earliest: int, end: int) -> int:
        """The start of the first word from the `earliest` token on, but not after `end`."""
        for token in range(max(earliest, 1), self.room + 1):
            if tokens.start(token) > 0 and tokens.starts_word(token):
                return min(tokens.start(token), end)
        return end

    def cut_word(self, tokens: FirstTokens, start: int) -> int:
        """The end of the longest part of one word that fits."""
        for token in range(self.room, -1, -1):
            end = max(tokens.start(token), 1)
            if self.fits(tokens.text[:end]):
                return end
        raise ValueError(
            f"character {start} of the text makes more than the {self.room} tokens that a chunk has room "
            "for. Raise max_tokens."
        )

    def fits(self, text: str) -> bool:
        return len(self.engine.encode(text, False, self.split_special)) <= self.room
