"""Runs the engine over the texts of a call, as far as its options need."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, TypeAlias

from wordsaw.batches._kernel import Plan, Rows, join_items, positions_of, rows_at_limit
from wordsaw.batches.inputs import FIRST_IS_LONGER, Inputs, SplitTexts, text_at
from wordsaw.columns.texts import Texts
from wordsaw.scanner.state import State

#: The result of `Engine.encode_column`: ids, row splits, spans and word numbers.
Lanes: TypeAlias = list[Any]


def scan(
    state: State, plan: Plan, inputs: Inputs, split_special: bool, threads: int | None, aligned: bool
) -> Rows:
    """The rows of a call. Only if they are `aligned` do they have spans and word numbers."""
    first, second, marks, _ = inputs
    first_lanes = scan_side(state, plan, first, split_special, threads, aligned)
    if second is None:
        return Rows(plan, first_lanes, None, marks)
    second_lanes = scan_side(state, plan, second, split_special, threads, aligned)
    if plan.spare_token_matters and not isinstance(first, SplitTexts):
        undecided = rows_at_limit(first_lanes, second_lanes, plan.limit)
        if undecided:
            marks = bytearray(marks or len(first))  # type: ignore[assignment]
            for row in rows_with_longer_first(
                state, first, second, undecided, plan.limit, split_special, threads
            ):
                marks[row] |= FIRST_IS_LONGER  # type: ignore[index]
    return Rows(plan, first_lanes, second_lanes, marks)


def scan_side(
    state: State, plan: Plan, texts: Texts, split_special: bool, threads: int | None, aligned: bool
) -> Lanes:
    whole = type(texts) is not SplitTexts
    limit = plan.limit if whole else -1
    lanes: Lanes = state.engine.encode_column(
        texts, False, split_special, limit, plan.keep_end, aligned, aligned, threads
    )
    if aligned and state.settings.trim_offsets:
        trim_spans(state, texts, lanes)
    return lanes if whole else join_items(lanes, texts.counts)  # type: ignore[attr-defined]


def rows_with_longer_first(
    state: State,
    first: Texts,
    second: Texts,
    rows: list[int],
    limit: int,
    split_special: bool,
    threads: int | None,
) -> Iterator[int]:
    """Count on, with ever higher limits, so that the cost follows the shorter text of each pair."""
    pairs = [(row, text_at(first, row), text_at(second, row)) for row in rows]
    while pairs:
        limit = max(4 * limit, 1024)
        counts = [
            lengths(state.engine.encode_column(Texts(texts), False, split_special, limit, threads=threads))
            for texts in list(zip(*pairs, strict=True))[1:]
        ]
        counted = list(zip(pairs, *counts, strict=True))
        yield from (pair[0] for pair, of_first, of_second in counted if of_first > of_second)
        pairs = [pair for pair, of_first, of_second in counted if of_first == of_second == limit]


def lengths(lanes: Lanes) -> list[int]:
    ends = memoryview(lanes[1]).cast("q").tolist()
    return list(map(int.__sub__, ends[1:], ends))


def added_spellings(state: State, texts: Texts, lanes: Lanes) -> dict[int, str]:
    """What each added token matched, by its position in the lanes, where that can differ from its content.

    Such a token is spelled in normalised form, and with the white space that it took up.
    """
    added = state.settings.added
    ids, ends, spans = (
        memoryview(lanes[0]).cast("i"),
        memoryview(lanes[1]).cast("q"),
        memoryview(lanes[2]).cast("i"),
    )
    spellings, row, text = {}, -1, ""
    for position in positions_of(lanes, state.loose_ids):
        if position >= ends[row + 1]:
            row = bisect_right(ends, position) - 1
            text = text_at(texts, row)
        token, matched = added[ids[position]], text[spans[2 * position] : spans[2 * position + 1]]
        content = token.content
        if token.normalized:
            content, matched = state.engine.normalize(content), state.engine.normalize(matched)
        if matched.strip() == content.strip():  # or else WordPiece made this id
            spellings[position] = matched if token.lstrip or token.rstrip else content
    return spellings


def trim_spans(state: State, texts: Texts, lanes: Lanes) -> None:
    """Take the white space at the ends of added tokens out of their spans, as MPNet and RoBERTa do."""
    spans = memoryview(lanes[2]).cast("i")
    for position, spelling in added_spellings(state, texts, lanes).items():
        start, end = spans[2 * position : 2 * position + 2]
        leading, trailing = len(spelling) - len(spelling.lstrip()), len(spelling) - len(spelling.rstrip())
        if not (state.settings.keep_first_space and start == 0 and leading == 1):
            start = min(start + leading, end)
        spans[2 * position] = start
        spans[2 * position + 1] = max(end - trailing, start) if end >= trailing else end
