"""Turns the start and end logits of a context's windows into answers."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wordsaw.models.runtime.batching import Floats
from wordsaw.models.tasks.inputs import Aligned
from wordsaw.models.tasks.records import Record
from wordsaw.models.tasks.scores import Scores, softmax
from wordsaw.models.tasks.words import Words, stripped


class Answer(Record):
    """`context[start:end]`, with the probability of its best span of tokens. "No answer" has no text."""

    __module__, __slots__ = "wordsaw", ()
    text: str
    start: int
    end: int
    score: float


class Search:
    """The best answers so far to one question."""

    __slots__ = ("best", "context", "count", "longest", "no_answer", "tokens", "words")

    def __init__(self, context: str, tokens: Aligned, words: Words, count: int, longest: int) -> None:
        self.context, self.tokens, self.count, self.longest = context, tokens, count, longest
        self.words = words
        self.best: dict[tuple[int, int], float] = {}
        self.no_answer = 1.0

    def add_window(self, first: int, logits: Floats) -> None:
        """Take the logits of [CLS] and of the context's tokens from `first` on."""
        starts, ends = softmax(logits.T)
        # The context has no answer only if none of its windows has one.
        self.no_answer = min(self.no_answer, float(starts[0] * ends[0]))
        found = set()
        for start, last, score in self._token_spans(starts[1:], ends[1:]):
            span = self._whole_words(first + start, first + last)
            if span[0] >= span[1]:  # nothing but white space
                continue
            self.best[span] = max(score, self.best.get(span, 0.0))
            found.add(span)
            if len(found) == self.count:
                break
        if len(self.best) > 2 * self.count:
            self.best = dict(self._ranked(self.best))

    def answers(self, or_none: bool) -> list[Answer]:
        scores = self.best | {(0, 0): self.no_answer} if or_none else self.best
        return [
            Answer(self.context[start:end], start, end, score) for (start, end), score in self._ranked(scores)
        ]

    def _ranked(self, scores: dict[tuple[int, int], float]) -> list[tuple[tuple[int, int], float]]:
        return sorted(scores.items(), key=lambda item: (-item[1], item[0]))[: self.count]

    def _token_spans(self, starts: Scores, ends: Scores) -> Iterator[tuple[int, int, float]]:
        """The first and last token and the score of every span, best first."""
        width = min(self.longest, len(ends))
        padded = np.concatenate([ends, np.zeros(width - 1)])
        scores = (starts[:, None] * sliding_window_view(padded, width)).ravel()
        for place in _from_best(scores):
            start, extra = divmod(place, width)
            if start + extra < len(ends):
                yield start, start + extra, float(scores[place])

    def _whole_words(self, first: int, last: int) -> tuple[int, int]:
        spans, of_token = self.words.spans, self.words.of_token
        start, end = int(spans[of_token(first), 0]), int(spans[of_token(last), 1])
        return stripped(self.context, start, end)


def _from_best(scores: Scores) -> Iterator[int]:
    """The places of `scores`, which are sorted only if the best is not enough."""
    yield int(scores.argmax())
    yield from np.argsort(-scores, kind="stable")[1:].tolist()
