"""Runs the engine over the texts of a call, as far as its options need."""

from collections.abc import Iterator
from operator import sub

from wordsaw.batches._kernel import MARKS, BatchRows, CallPlan, join_items, rows_at_limit
from wordsaw.batches.inputs import Inputs, SplitTexts
from wordsaw.batches.trimming import trimmed
from wordsaw.columns.texts import Texts
from wordsaw.scanner.engine import Engine, ScanOptions, Tokens


def scan_rows(engine: Engine, plan: CallPlan, inputs: Inputs) -> BatchRows:
    """The rows of a call."""
    first, marks = _scan_side(engine, plan, inputs.first), inputs.marks
    if inputs.second is None:
        return BatchRows(plan, first, None, marks)
    second = _scan_side(engine, plan, inputs.second)
    if plan.spare_token_matters and not isinstance(inputs.first, SplitTexts):
        undecided = rows_at_limit(first, second, plan.scanning.limit)
        if undecided:
            pairs = [(row, inputs.first[row], inputs.second[row]) for row in undecided]
            marked = bytearray(marks or len(inputs.first))
            for row in _rows_with_longer_first(engine, plan, pairs):
                marked[row] |= MARKS["first is longer"]
            marks = bytes(marked)
    return BatchRows(plan, first, second, marks)


def _scan_side(engine: Engine, plan: CallPlan, texts: Texts) -> Tokens:
    options = plan.scanning._replace(limit=-1) if isinstance(texts, SplitTexts) else plan.scanning
    tokens = engine.scan(texts, options, plan.options.threads)
    if plan.aligned:
        tokens = trimmed(engine, texts, tokens)
    return join_items(tokens, texts.counts) if isinstance(texts, SplitTexts) else tokens


def _rows_with_longer_first(
    engine: Engine, plan: CallPlan, pairs: list[tuple[int, str | None, str | None]]
) -> Iterator[int]:
    """Count on, with ever higher limits, so that the cost follows the shorter text of each pair."""
    limit = plan.scanning.limit
    while pairs:
        limit = max(4 * limit, 1024)
        options = ScanOptions(split_special=plan.scanning.split_special, limit=limit)
        _, *sides = zip(*pairs, strict=True)
        counts = [_lengths(engine.scan(texts, options, plan.options.threads)) for texts in sides]
        counted = list(zip(pairs, *counts, strict=True))
        yield from (pair[0] for pair, of_first, of_second in counted if of_first > of_second)
        pairs = [pair for pair, of_first, of_second in counted if of_first == of_second == limit]


def _lengths(tokens: Tokens) -> list[int]:
    ends = memoryview(tokens.row_splits).cast("q")
    return list(map(sub, ends[1:], ends))
