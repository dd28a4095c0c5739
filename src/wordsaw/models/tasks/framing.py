"""Turns token ids into requests: the tokenizer's template goes round them, and its planner cuts windows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordsaw.batches.options import Truncation
from wordsaw.batches.planner import Window, plan_windows
from wordsaw.models.runtime.batching import Integers, Request
from wordsaw.scanner.templates import Template

NO_IDS = np.empty(0, np.int32)


class Framer:
    """For one text or for a pair. Without `typed`, every token has the type 0."""

    def __init__(self, template: Template, typed: bool) -> None:
        self.template, self.typed = template, typed
        self.size, self.start = template.size, len(template.before)

    def request(
        self, wanted: NDArray[np.intp], tag: Any, first: Integers, second: Integers = NO_IDS
    ) -> Request:
        """`wanted` counts from the start of the whole sequence."""
        ids = np.array(self.template.frame(first.tolist(), second.tolist()), np.int32)
        types = self.template.types(len(first), len(second)) if self.typed else [0] * len(ids)
        return Request(ids, np.array(types, np.int32), wanted, tag)

    def windows(
        self,
        *lengths: int,
        size: int,
        overlap: int = 0,
        cut: Truncation = "longest_first",
        whole: bool = True,
    ) -> list[Window]:
        """Those of up to `size` tokens for a text or a pair. Unless it is read `whole`, only the first."""
        if sum(lengths) + self.size <= size:
            return [Window(0, slice(0, lengths[0]), slice(0, sum(lengths[1:])))]
        sides = ([length] for length in lengths)
        return plan_windows(
            self.template, *sides, max_length=size, stride=overlap, truncation=cut, overflow=whole
        )
