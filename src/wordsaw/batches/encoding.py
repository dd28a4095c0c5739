"""One row of a batch, with the attributes and look-ups of `tokenizers.Encoding`."""

from bisect import bisect_left, bisect_right
from operator import index
from typing import TYPE_CHECKING, Any, NamedTuple

from wordsaw.batches._kernel import Rows
from wordsaw.batches.options import ATTENTION, IDS, OFFSETS, SEQUENCES, SPECIAL, TYPES, WORDS

if TYPE_CHECKING:
    from wordsaw.batches.encodings import Encodings


class Span(NamedTuple):
    """Characters or tokens from `start` up to, but without, `end`."""

    start: int
    end: int


class Encoding:
    """Tokens are counted from the start of the row, padding included. Characters and words are counted from
    the start of their own text, which is sequence 0 or 1. A look-up that finds nothing gives None.
    """

    __slots__ = ("_all", "_length", "_row", "_sample", "_texts")

    def __init__(self, encodings: "Encodings", row: int) -> None:
        self._all, self._row = encodings, row
        self._sample, self._length, self._texts = encodings.rows.describe(row)

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<Encoding of {self._length} tokens>"

    def _field(self, rows: Rows, field: int) -> list[Any]:
        return rows.lists(field, self._row, self._row + 1)[0]  # type: ignore[no-any-return]

    @property
    def ids(self) -> list[int]:
        return self._field(self._all.rows, IDS)

    @property
    def type_ids(self) -> list[int]:
        return self._field(self._all.rows, TYPES)

    @property
    def attention_mask(self) -> list[int]:
        return self._field(self._all.rows, ATTENTION)

    @property
    def special_tokens_mask(self) -> list[int]:
        return self._field(self._all.rows, SPECIAL)

    @property
    def sequence_ids(self) -> list[int | None]:
        return self._field(self._all.rows, SEQUENCES)

    @property
    def offsets(self) -> list[tuple[int, int]]:
        return self._field(self._all.aligned, OFFSETS)

    @property
    def word_ids(self) -> list[int | None]:
        return self._field(self._all.aligned, WORDS)

    @property
    def word_spans(self) -> list[tuple[int, int]]:
        return self._field(self._all.whole_words, OFFSETS)

    @property
    def tokens(self) -> list[str]:
        tokens: list[Any] = list(map(self._all.names.__getitem__, self.ids))
        for (start, stop, position), spellings in zip(self._texts, self._all.spellings, strict=False):
            for token in range(start, stop) if spellings else ():
                tokens[token] = spellings.get(position + token - start, tokens[token])
        return tokens

    @property
    def n_sequences(self) -> int:
        return len(self._texts)

    @property
    def overflowing(self) -> "list[Encoding]":
        """For the first row of a sample, its other windows."""
        windows = self._all.windows
        first = bisect_left(windows, self._sample, key=lambda encoding: encoding._sample)
        stop = bisect_right(windows, self._sample, key=lambda encoding: encoding._sample)
        return [] if windows is self._all and first != self._row else windows[first + 1 : stop]

    def sequence_range(self, sequence_index: int = 0) -> Span:
        """The tokens of the first or second text."""
        return Span(*self._texts[sequence_index][:2])

    def token_to_sequence(self, token_index: int) -> int | None:
        token = self._token(token_index)
        for sequence, (start, stop, _) in enumerate(self._texts):
            if start <= token < stop:
                return sequence
        return None

    def token_to_word(self, token_index: int) -> int | None:
        found = self._all.aligned.find_token(self._row, self._token(token_index))
        return None if found is None else found[0]

    def token_to_chars(self, token_index: int) -> Span | None:
        found = self._all.aligned.find_token(self._row, self._token(token_index))
        return None if found is None else Span(found[1], found[2])

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        return self._all.aligned.find_char(self._row, sequence_index, char_pos)

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos, sequence_index)
        return None if token is None else self.token_to_word(token)

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> Span | None:
        found = self._all.aligned.find_word(self._row, sequence_index, word_index)
        return None if found is None else Span(found[0], found[1])

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> Span | None:
        """The span of those tokens of a word that this row holds."""
        found = self._all.aligned.find_word(self._row, sequence_index, word_index)
        return None if found is None else Span(found[2], found[3])

    def _token(self, token_index: int) -> int:
        return index(token_index) + (self._length if token_index < 0 else 0)
