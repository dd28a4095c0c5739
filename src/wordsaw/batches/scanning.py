"""Runs the engine over the texts of a call, as far as its options need."""

from collections.abc import Iterator
from operator import sub
from typing import Any

from wordsaw.batches._kernel import MARKS, BatchRows, CallPlan, Samples, join_items, rows_at_limit
from wordsaw.batches.trimming import trimmed
from wordsaw.scanner.engine import Engine, ScanOptions, Tokens


def scan_rows(engine: Engine, plan: CallPlan, inputs: Samples) -> BatchRows:
    """The rows of a call."""
    first, marks = _scan_side(engine, plan, inputs.first), inputs.marks
    if inputs.second is None:
        return BatchRows(plan, first, None, marks)
    second = _scan_side(engine, plan, inputs.second)
    if plan.spare_token_matters:
        undecided = rows_at_limit(first, second, plan.scanning.limit)
        if undecided:
            pairs = [(row, inputs.first[row], inputs.second[row]) for row in undecided]
            marked = bytearray(marks or len(inputs.first))
            for row in _rows_with_longer_first(engine, plan, pairs):
                marked[row] |= MARKS["first is longer"]
            marks = bytes(marked)
    return BatchRows(plan, first, second, marks)


def _scan_side(engine: Engine, plan: CallPlan, texts: Any) -> Tokens:
    tokens = engine.scan(texts, plan.scanning, plan.threads)
    if plan.aligned and engine.templates.trim_offsets:
        tokens = trimmed(engine, texts, tokens)
    return join_items(tokens, texts.counts) if plan.in_words else tokens


def _rows_with_longer_first(
    engine: Engine, plan: CallPlan, pairs: list[tuple[int, str, str]]
) -> Iterator[int]:
    """Count on, with ever higher limits, so that the cost follows the shorter text of each pair."""
    limit = plan.scanning.limit
    while pairs:
        limit = max(4 * limit, 1024)
        options = ScanOptions(split_special=plan.scanning.split_special, limit=limit)
        _, *sides = zip(*pairs, strict=True)
        counts = [_lengths(engine.scan(texts, options, plan.threads)) for texts in sides]
        counted = list(zip(pairs, *counts, strict=True))
        yield from (pair[0] for pair, of_first, of_second in counted if of_first > of_second)
        pairs = [pair for pair, of_first, of_second in counted if of_first == of_second == limit]


def _lengths(tokens: Tokens) -> list[int]:
    ends = memoryview(tokens.row_splits).cast("q")
    return list(map(sub, ends[1:], ends))
