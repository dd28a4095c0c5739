"""Runs the engine over the texts of a call, as far as its options need."""

from typing import Any

import cython
from cython import cfunc, inline

from wordsaw.scanner._kernel import scan_few

if not cython.compiled:
    from wordsaw.batches.kernel.plans import CallPlan
    from wordsaw.batches.kernel.rows import BatchRows
    from wordsaw.batches.kernel.samples import Samples
    from wordsaw.batches.kernel.sides import join_items, rows_at_limit
    from wordsaw.batches.kernel.windows import FIRST_IS_LONGER


def fill_batch(batch: Any, engine: Any, plan: CallPlan, samples: Samples, trimmed: Any, /) -> bool:
    """Give a new `Batch` its source. If its fields are plain lists or arrays, store them too and say so."""
    rows: BatchRows = scan_rows(engine, plan, samples, trimmed)
    batch.source = rows, engine, samples
    if plan.plain_lists:
        rows.put_lists(batch, samples.batched)
    return plan.plain_lists or (plan.plain_arrays and rows.put_arrays(batch))


@cython.ccall
def scan_rows(engine: Any, plan: CallPlan, samples: Samples, trimmed: Any) -> BatchRows:
    """The rows of a call. `trimmed` is the function of that name."""
    first, marks = scan_side(engine, plan, samples.first, trimmed), samples.marks
    second = None if samples.second is None else scan_side(engine, plan, samples.second, trimmed)
    if second is not None and plan.spare_token_matters:
        undecided = rows_at_limit(first, second, plan.scanning.limit)
        if undecided:
            marks = bytearray(marks or len(samples.first))
            for row in rows_with_longer_first(engine, plan, samples, undecided):
                marks[row] |= FIRST_IS_LONGER
    return BatchRows(plan, first, second, marks)


@cfunc
@inline
def scan_side(engine: Any, plan: CallPlan, texts: Any, trimmed: Any) -> Any:
    """`Tokens`, or for a few strings a plain tuple of its fields, which is quicker to make."""
    trims: cython.bint = plan.aligned and engine.templates.trim_offsets
    tokens = None if trims else scan_few(engine.scanner, texts, plan.scanning, False)
    if tokens is None:
        tokens = engine.scan(texts, plan.scanning, plan.threads)
    if trims:
        tokens = trimmed(engine, texts, tokens)
    return join_items(tokens, texts.counts) if plan.in_words else tokens


@cfunc
def rows_with_longer_first(engine: Any, plan: CallPlan, samples: Samples, rows: list[int]) -> list[int]:
    """Count on, with ever higher limits, so that the cost follows the shorter text of each pair."""
    options, longer = plan.scanning._replace(spans=False, word_ids=False), []
    while rows:
        options = options._replace(limit=max(4 * options.limit, 1024))
        first = engine.scan([samples.first[row] for row in rows], options, plan.threads)
        second = engine.scan([samples.second[row] for row in rows], options, plan.threads)
        firsts, seconds = memoryview(first.row_splits).cast("q"), memoryview(second.row_splits).cast("q")
        for place, row in enumerate(rows):
            if firsts[place + 1] - firsts[place] > seconds[place + 1] - seconds[place]:
                longer.append(row)
        rows = [rows[place] for place in rows_at_limit(first, second, options.limit)]
    return longer
