"""Where the tokens of a call's rows came from, worked out when it is first asked for."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from operator import index
from typing import Any, NamedTuple, Self, overload

from wordsaw.batches._kernel import BatchRows, CallPlan, Samples, join_items, scan_rows, widen_spans
from wordsaw.batches.inputs import SplitTexts
from wordsaw.batches.options import BatchOptions, aligned_plan
from wordsaw.batches.trimming import added_spellings, trimmed, unknown_spellings
from wordsaw.columns.texts import Texts
from wordsaw.scanner.engine import Engine, Tokens, cached
from wordsaw.scanner.templates import Template


class Span(NamedTuple):
    """Characters or tokens from `start` up to, but without, `end`."""

    start: int
    end: int


class Encoding:
    """Tokens are counted from the start of the row, padding included. Characters and words are counted from
    the start of their own text, which is sequence 0 or 1. A look-up that finds nothing gives None.
    """

    __slots__ = ("_all", "_length", "_row", "_texts", "sample")

    def __init__(self, encodings: "Encodings", row: int) -> None:
        self._all, self._row = encodings, row
        self.sample, self._length, self._texts = encodings.rows.describe(row)

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<Encoding of {self._length} tokens>"

    @property
    def ids(self) -> list[int]:
        return self._all.rows.field_of("input_ids", self._row)

    @property
    def type_ids(self) -> list[int]:
        return self._all.rows.field_of("token_type_ids", self._row)

    @property
    def attention_mask(self) -> list[int]:
        return self._all.rows.field_of("attention_mask", self._row)

    @property
    def special_tokens_mask(self) -> list[int]:
        return self._all.rows.field_of("special_tokens_mask", self._row)

    @property
    def sequence_ids(self) -> list[int | None]:
        return self._all.rows.field_of("sequence_ids", self._row)

    @property
    def offsets(self) -> list[tuple[int, int]]:
        return self._all.aligned.field_of("offset_mapping", self._row)

    @property
    def word_ids(self) -> list[int | None]:
        return self._all.aligned.field_of("word_ids", self._row)

    words = word_ids  # its older name in `tokenizers`

    @property
    def word_spans(self) -> list[tuple[int, int]]:
        return self._all.whole_words.field_of("offset_mapping", self._row)

    @property
    def tokens(self) -> list[str]:
        tokens: list[Any] = list(map(self._all.names.__getitem__, self.ids))
        for (start, stop, position), spelled in zip(self._texts, self._all.spellings, strict=False):
            for token in range(start, stop) if spelled else ():
                tokens[token] = spelled.get(position + token - start, tokens[token])
        return tokens

    @property
    def n_sequences(self) -> int:
        return len(self._texts)

    @property
    def overflowing(self) -> "list[Encoding]":
        """For the first row of a sample, its other windows."""
        windows = self._all.windows
        first = bisect_left(windows, self.sample, key=lambda encoding: encoding.sample)
        stop = bisect_right(windows, self.sample, key=lambda encoding: encoding.sample)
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


class Encodings(Sequence[Encoding]):
    """An `Encoding` for each row. A pickled copy holds the answers, and neither tokenizer nor texts."""

    def __init__(self, rows: BatchRows, engine: Engine, inputs: Samples) -> None:
        self.rows, self.engine, self.inputs = rows, engine, inputs

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, row: int) -> Encoding: ...
    @overload
    def __getitem__(self, row: slice) -> list[Encoding]: ...
    def __getitem__(self, row: int | slice) -> Encoding | list[Encoding]:
        if isinstance(row, slice):
            return [Encoding(self, number) for number in range(len(self))[row]]
        row = index(row)
        return Encoding(self, row + len(self.rows) if row < 0 else row)

    @cached
    def aligned(self) -> BatchRows:
        """The rows with spans and word ids."""
        plan = self.rows.plan
        if plan.aligned:
            return self.rows
        aligned = aligned_plan(plan)
        return self._checked(scan_rows(self.engine, aligned, self.inputs, trimmed))

    @cached
    def whole_words(self) -> BatchRows:
        """The rows with the span of its word in place of each token's own."""
        sides = [self._widened(texts, tokens) for texts, tokens in self._scan_sides(whole_words=True)]
        second = sides[1] if sides[1:] else None
        return self._checked(BatchRows(self.rows.plan, sides[0], second, self.rows.marks))

    @cached
    def names(self) -> Sequence[str | None] | Mapping[int, str | None]:
        """The token of each id."""
        return self.engine.tokens

    @cached
    def spellings(self) -> list[dict[int, str]]:
        """For each side, the tokens that are not spelled as `names` has them, by position in its `Tokens`."""
        if not self.engine.respelled_ids:
            return []
        engine, options = self.engine, self.rows.plan.scanning._replace(word_ids=True)
        sides = self._scan_sides(whole_words=False)
        return [unknown_spellings(engine, *side, options) | added_spellings(engine, *side) for side in sides]

    @cached
    def unknown_id(self) -> int | None:
        return self.engine.unknown_id

    @cached
    def windows(self) -> "Encodings":
        """The rows that the call gives with `return_overflowing_tokens=True`."""
        options = self.rows.plan.options
        if options.overflow or not options.truncates:
            return self
        if not hasattr(self, "engine"):
            raise ValueError("a pickled batch has no overflow. Call with return_overflowing_tokens=True.")
        plan = CallPlan(options._replace(overflow=True))
        return Encodings(scan_rows(self.engine, plan, self.inputs, trimmed), self.engine, self.inputs)

    def _scan_sides(self, whole_words: bool) -> Iterator[tuple[Texts, Tokens]]:
        """The tokens of each side. With `whole_words`, the scan goes on to the end of a word that is cut."""
        plan, most = self.rows.plan, getattr(self.engine.pipeline.model, "max_word", None)
        for texts in (side for side in (self.inputs.first, self.inputs.second) if side is not None):
            limit = plan.scanning.limit
            if whole_words and limit >= 0:
                limit = -1 if most is None else limit + min(most, 1 << 30) + 1
            options = plan.scanning._replace(limit=limit, spans=True, word_ids=True)
            yield texts, self.engine.scan(texts, options, plan.threads)

    def _widened(self, texts: Texts, tokens: Tokens) -> Tokens:
        tokens, berts = trimmed(self.engine, texts, tokens), self.engine.pipeline.switches is not None
        spans = widen_spans(tokens, texts, isinstance(texts, SplitTexts), berts)
        tokens = Tokens(tokens.ids, tokens.row_splits, spans, tokens.word_ids)
        return join_items(tokens, texts.counts) if isinstance(texts, SplitTexts) else tokens

    def _checked(self, rows: BatchRows) -> BatchRows:
        if not self.rows.has_same_ids(rows):
            raise RuntimeError(
                "the array of texts has changed since the call, so its tokens cannot be aligned with it. "
                "Pass a copy, or return_offsets_mapping=True."
            )
        return rows

    def to_plain(self) -> dict[str, Any]:
        """All the answers, in the built-in types that a pickle holds."""

        def sides(rows: BatchRows) -> list[dict[str, bytes]]:
            both = [Tokens(*side)._asdict() for side in (rows.first, rows.second) if side is not None]
            return [{name: bytes(buffer) for name, buffer in side.items()} for side in both]

        options, ids = self.rows.plan.options, memoryview(self.rows.flat("input_ids")[0]).cast("i")
        return {
            "options": options._asdict()
            | {"single": options.single._asdict(), "pair": options.pair._asdict()},
            "aligned": sides(self.aligned),
            "whole_words": sides(self.whole_words),
            "marks": self.rows.marks and bytes(self.rows.marks),
            "names": {id: self.names[id] for id in sorted(set(ids))},
            "spellings": self.spellings,
            "unknown_id": self.unknown_id,
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        options = plain["options"]
        plan = CallPlan(
            BatchOptions(**options | {key: Template(**options[key]) for key in ("single", "pair")})
        )
        encodings = cls.__new__(cls)
        for key in "aligned", "whole_words":
            first, second, *_ = *(Tokens(**side) for side in plain[key]), None
            setattr(encodings, key, BatchRows(plan, first, second, plain["marks"]))
        encodings.rows, encodings.names = encodings.aligned, plain["names"]
        encodings.spellings, encodings.unknown_id = plain["spellings"], plain["unknown_id"]
        return encodings
