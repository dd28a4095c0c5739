"""The alignment of a call's rows with its texts, worked out when it is first asked for."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from operator import index
from typing import Any, TypeAlias

from wordsaw.batches._kernel import Plan, Rows, join_items, widen_spans
from wordsaw.batches.encoding import Encoding
from wordsaw.batches.inputs import Inputs, SplitTexts, each_text
from wordsaw.batches.options import IDS
from wordsaw.batches.scanning import Lanes, added_spellings, scan, trim_spans
from wordsaw.columns.texts import Texts
from wordsaw.scanner.state import State

#: A call's rows, the tokenizer's state, the texts, `split_special_tokens` and `threads`.
Call: TypeAlias = tuple[Rows, State, tuple[Any, Any, bytes | None, bool], bool, int | None]


class Encodings(Sequence[Encoding]):
    """An `Encoding` for each row. A pickled copy holds the answers, and neither tokenizer nor texts."""

    def __init__(self, call: Call) -> None:
        self.call, self.rows = call, call[0]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return [Encoding(self, number) for number in range(len(self))[row]]
        row = index(row)
        return Encoding(self, row + len(self.rows) if row < 0 else row)

    @cached_property
    def inputs(self) -> Inputs:
        first, second, marks, batched = self.call[2]
        if isinstance(first, tuple):  # a call with a few texts made no columns
            return Texts(first), None if second is None else Texts(second), marks, batched
        return first, second, marks, batched

    @cached_property
    def aligned(self) -> Rows:
        """The rows with spans and word numbers."""
        rows, state, _, split_special, threads = self.call
        if rows.plan.offsets:
            return rows
        return self._checked(scan(state, rows.plan, self.inputs, split_special, threads, True))

    @cached_property
    def whole_words(self) -> Rows:
        """The rows with the span of its word in place of each token's own."""
        sides = [self._widened(texts, lanes) for texts, lanes in self._scan_sides(whole_words=True)]
        return self._checked(self._rows_of(sides))

    @cached_property
    def names(self) -> Sequence[str | None] | Mapping[int, str | None]:
        """The token of each id."""
        return self.call[1].tokens

    @cached_property
    def spellings(self) -> list[dict[int, str]]:
        """For each side, the added tokens that are not spelled as `names` has them, by position in `rows`."""
        state = self.call[1]
        if not state.loose_ids:
            return []
        return [added_spellings(state, texts, lanes) for texts, lanes in self._scan_sides(whole_words=False)]

    @cached_property
    def unknown_id(self) -> int:
        return self.call[1].unknown_id

    @cached_property
    def windows(self) -> "Encodings":
        """The rows that the call gives with `return_overflowing_tokens=True`."""
        options = self.rows.plan.options
        if options.overflow or not options.strategy:
            return self
        if not hasattr(self, "call"):
            raise ValueError("a pickled batch has no overflow. Call with return_overflowing_tokens=True.")
        _, state, _, split_special, threads = self.call
        plan = Plan(options._replace(overflow=True))
        return Encodings(
            (scan(state, plan, self.inputs, split_special, threads, plan.offsets), *self.call[1:])
        )

    def _scan_sides(self, whole_words: bool) -> Iterator[tuple[Texts, Lanes]]:
        """The engine's lanes for each side. With `whole_words`, the scan goes on to the end of a cut word."""
        rows, state, _, split_special, threads = self.call
        for texts in self.inputs[:2]:
            if texts is not None:
                limit = -1 if isinstance(texts, SplitTexts) else rows.plan.limit
                if whole_words and limit >= 0:
                    limit += min(state.settings.max_word, 1 << 30) + 1
                lanes = state.engine.encode_column(
                    texts, False, split_special, limit, rows.plan.keep_end, True, True, threads
                )
                yield texts, lanes

    def _widened(self, texts: Texts, lanes: Lanes) -> Lanes:
        if self.call[1].settings.trim_offsets:
            trim_spans(self.call[1], texts, lanes)
        spans = widen_spans(lanes, each_text(texts), isinstance(texts, SplitTexts))
        lanes = [lanes[0], lanes[1], spans, lanes[3]]
        return join_items(lanes, texts.counts) if isinstance(texts, SplitTexts) else lanes

    def _rows_of(self, sides: list[Lanes]) -> Rows:
        return Rows(self.rows.plan, sides[0], sides[1] if len(sides) > 1 else None, self.rows.marks)

    def _checked(self, rows: Rows) -> Rows:
        if not self.rows.has_same_ids(rows):
            raise RuntimeError(
                "the array of texts has changed since the call, so its tokens cannot be aligned with it. "
                "Pass a copy, or return_offsets_mapping=True."
            )
        return rows

    def __getstate__(self) -> dict[str, Any]:
        ids = set().union(*self.rows.lists(IDS, 0, len(self)))
        return {
            "rows": self.aligned,
            "aligned": self.aligned,
            "whole_words": self.whole_words,
            "names": {id: self.names[id] for id in ids},
            "spellings": self.spellings,
            "unknown_id": self.unknown_id,
        }

    def __deepcopy__(self, memo: object) -> "Encodings":
        return self
