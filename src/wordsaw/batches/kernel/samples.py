"""The texts of a call. A sample is one text, or one pair."""

from typing import Any

import cython
from cython import cclass, declare

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import few_strings


@cython.final
@cclass
class Samples:
    """`first` and `second` (or None) are `Texts`, or tuples of `str`."""

    first = declare(object, visibility="readonly")
    second = declare(object, visibility="readonly")
    marks = declare(object, visibility="readonly")  # None, or for each sample what its tokens cannot tell
    batched = declare(cython.bint, visibility="readonly")  # or else the call was for one, not a list of one

    def __init__(
        self, first: Any, second: Any = None, marks: Any = None, batched: cython.bint = True
    ) -> None:
        self.first, self.second, self.marks, self.batched = first, second, marks, batched


def plain_samples(text: Any, text_pair: Any) -> Any:
    """The `Samples` of one `str` or a few, or of pairs of them. None for all that needs a closer look."""
    samples: Samples = Samples.__new__(Samples)
    samples.batched = not isinstance(text, str)
    samples.first = few_strings(text) if samples.batched else (text,)
    if samples.first is None or text_pair is None:
        return None if samples.first is None else samples
    if samples.batched:
        samples.second = few_strings(text_pair)
        return samples if samples.second is not None and len(samples.second) == len(samples.first) else None
    samples.second = (text_pair,) if isinstance(text_pair, str) and text_pair else None  # "" makes no pair
    return samples if isinstance(text_pair, str) else None
