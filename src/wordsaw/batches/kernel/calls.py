"""The steps of a call that would take longer in Python than the scan of a few texts does."""

from typing import Any

import cython
from cython import cfunc

if not cython.compiled:
    from wordsaw.batches.kernel.few_texts import scan_strings
    from wordsaw.batches.kernel.plans import Plan
    from wordsaw.batches.kernel.rows import Rows
    from wordsaw.batches.kernel.sides import rows_at_limit
    from wordsaw.columns.kernel.jobs import few_strings
    from wordsaw.columns.kernel.native import size

last_call: Any = ((), None)


def same_plan(plan_for: Any, keywords: tuple[Any, ...]) -> Any:
    """`plan_for(*keywords)`, without even hashing them if they are the very objects of the last call."""
    global last_call
    last: tuple[Any, ...] = last_call
    if not identical(last[0], keywords):
        last = last_call = keywords, plan_for(*keywords)
    return last[1]


@cfunc
def identical(first: tuple[Any, ...], second: tuple[Any, ...]) -> cython.bint:
    same: cython.bint = len(first) == len(second)
    index: size
    for index in range(len(first) if same else 0):
        same &= first[index] is second[index]
    return same


def scan_few(state: Any, plan: Plan, text: Any, text_pair: Any, split_special: Any, threads: Any) -> Any:
    """An `encodings.Call` for a few `str`, or pairs of them. None if the call needs anything more."""
    if (threads is not None and not threads >= 1) or (plan.offsets and state.settings.trim_offsets):
        return None
    batched: cython.bint = not isinstance(text, str)
    firsts = few_strings(text if batched else (text,))
    if firsts is None:
        return None
    seconds = None if text_pair is None else few_strings(text_pair if batched else (text_pair,))
    if text_pair is not None and (
        seconds is None or len(seconds) != len(firsts) or not (batched or text_pair)
    ):
        return None
    first_lanes = scan_strings(state.engine, plan, firsts, split_special)
    second_lanes = None if seconds is None else scan_strings(state.engine, plan, seconds, split_special)
    if (
        seconds is not None
        and plan.spare_token_matters
        and rows_at_limit(first_lanes, second_lanes, plan.limit)
    ):
        return None
    rows = Rows(plan, first_lanes, second_lanes, None)
    return rows, state, (firsts, seconds, None, batched), split_special, threads
