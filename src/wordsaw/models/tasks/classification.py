"""Gives texts a score for each of a model's labels."""

from collections.abc import Sequence
from typing import overload

import numpy as np

from wordsaw.checks import at_least
from wordsaw.columns.forms import column_form
from wordsaw.columns.texts import TextsLike
from wordsaw.hub import ModelFiles
from wordsaw.models.heads import SequenceLabels
from wordsaw.models.runtime.network import Network
from wordsaw.models.tasks.inputs import as_strings, first_rows, paired
from wordsaw.models.tasks.records import Record
from wordsaw.models.tasks.scores import best, sigmoid, softmax
from wordsaw.models.tasks.sequences import label_names, sequence_requests
from wordsaw.models.tasks.task import Task
from wordsaw.tokenizer.tokenizer import Tokenizer


class Label(Record):
    """One of a model's labels with its probability, or for a regression its value."""

    __module__, __slots__ = "wordsaw", ()
    name: str
    score: float


class Classifier(Task):
    """A model that labels a text or a pair of texts. Make one with `Classifier.from_pretrained(name)`."""

    __module__ = "wordsaw"  # what pickles name
    head = SequenceLabels()

    def __init__(self, network: Network, tokenizer: Tokenizer, files: ModelFiles) -> None:
        super().__init__(network, tokenizer, files)
        config = files.json("config.json")
        self.labels: Sequence[str] = label_names(network.name, config, network.columns)
        #: Whether the scores are plain values, not probabilities.
        self.is_regression = config.get("problem_type") == "regression"
        apart = config.get("problem_type") == "multi_label_classification" or network.columns == 1
        self._scores = np.asarray if self.is_regression else sigmoid if apart else softmax

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, texts: str, text_pair: str | None = None, top_k: int | None = None, *, truncation: bool = False
    ) -> list[Label]: ...
    @overload
    def __call__(
        self,
        texts: TextsLike,
        text_pair: TextsLike | None = None,
        top_k: int | None = None,
        *,
        truncation: bool = False,
    ) -> list[list[Label]]: ...
    @column_form(slow=True)
    def __call__(
        self,
        texts: TextsLike,
        text_pair: TextsLike | None = None,
        top_k: int | None = None,
        *,
        truncation: bool = False,
    ) -> object:
        """The labels of a text, best first: all, or the `top_k`. For several texts, a list of those.

        `text_pair` is a second text for each, or one for all. A text that is longer than `max_length` gets
        the mean of its windows' scores, weighted by their tokens; with `truncation` only its start is read.
        """
        framer = self._framer(pair=text_pair is not None)
        size, count = self._window_size(framer), None if top_k is None else at_least(1, "top_k", top_k)
        sides = (
            [as_strings(texts)] if text_pair is None else paired(texts, text_pair, ("texts", "second texts"))
        )
        distinct, sources = first_rows(zip(*sides, strict=True))
        scores = np.zeros((len(sources), len(self.labels)))
        for request, logits in self._network.run(
            sequence_requests(self._engine, framer, distinct, size, 0, truncation)
        ):
            row, share = request.tag
            scores[row] += self._scores(logits[0]) * share
        results = [
            [Label(self.labels[at], score) for at, score in best(scores[row], count)] for row in sources
        ]
        return results[0] if isinstance(texts, str) and isinstance(text_pair, str | None) else results
