"""Predicts the tokens under `[MASK]`."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from typing import overload

import numpy as np

from wordsaw.advice import OptionError
from wordsaw.checks import within
from wordsaw.columns.forms import column_form
from wordsaw.columns.texts import TextsLike
from wordsaw.hub import ModelFiles
from wordsaw.models.heads import MaskedTokens
from wordsaw.models.runtime.network import Network
from wordsaw.models.tasks.fill_mask.joint import fill_jointly
from wordsaw.models.tasks.fill_mask.masks import Masked, Ranker, Targets
from wordsaw.models.tasks.fill_mask.masks import Prediction as Prediction
from wordsaw.models.tasks.fill_mask.spelling import Speller
from wordsaw.models.tasks.inputs import TextError, aligned, as_strings
from wordsaw.models.tasks.task import Task
from wordsaw.tokenizer.tokenizer import Tokenizer

TEXTS_AT_ONCE = 1024  # bounds the memory of beams and of targets' scores


class FillMask(Task):
    """A masked language model. Make one with `FillMask.from_pretrained(name)`."""

    __module__ = "wordsaw"  # what pickles name
    head = MaskedTokens()

    def __init__(self, network: Network, tokenizer: Tokenizer, files: ModelFiles) -> None:
        super().__init__(network, tokenizer, files)
        if network.columns < self._engine.next_id:
            raise self.head.missing(
                network.name, f"it scores {network.columns} tokens, not the whole vocabulary"
            )
        self.mask_token = self._engine.pipeline.roles.get("mask_token", "")
        ids = self._engine.encode(self.mask_token, False, False)
        if ids != [self._engine.id_of(self.mask_token)]:
            raise ValueError(f"the tokenizer of {network.name} has no mask token. Load it with mask_token=.")
        self._speller = Speller(self._engine, ids[0])
        self._ranker = Ranker(network, self._engine, self._framer(), ids[0], self._speller.name)

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, texts: str, top_k: int = 5, *, targets: Iterable[str] | None = None, joint: bool = False
    ) -> list[list[Prediction]]: ...
    @overload
    def __call__(
        self, texts: TextsLike, top_k: int = 5, *, targets: Iterable[str] | None = None, joint: bool = False
    ) -> list[list[list[Prediction]]]: ...
    @column_form(slow=True)
    def __call__(
        self, texts: TextsLike, top_k: int = 5, *, targets: Iterable[str] | None = None, joint: bool = False
    ) -> object:
        """For each mask of a text, its `top_k` predictions, best first. For several texts, a list of those.

        `targets` limits the candidates to some words or phrases. Masks are scored together in one pass, each
        without knowing the others' answers. With `joint`, the k-th predictions of all masks belong together
        as the k-th best filling, and each score is conditional on the choices to its left.
        """
        results = self._predict(as_strings(texts), top_k, targets, joint)
        return results[0] if isinstance(texts, str) else results

    @overload
    def complete(self, texts: str, *, targets: Iterable[str] | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def complete(self, texts: TextsLike, *, targets: Iterable[str] | None = None) -> list[str]: ...
    @column_form(slow=True)
    def complete(self, texts: TextsLike, *, targets: Iterable[str] | None = None) -> object:
        """The text with its masks filled jointly and all else as it was. For several texts, a list."""
        rows = as_strings(texts)
        results = zip(rows, self._predict(rows, 1, targets, joint=True), strict=True)
        filled = [self.substitute(text, [best for (best,) in masks]) for text, masks in results]
        return filled[0] if isinstance(texts, str) else filled

    def substitute(self, text: str, tokens: Sequence[str | Prediction]) -> str:
        """`text` with its masks replaced by `tokens`, less their `##` and any needless space."""
        return "".join(self.parts(text, tokens))

    def parts(self, text: str, tokens: Sequence[str | Prediction]) -> list[str]:
        """What `substitute` joins: the caller's text and what fills its masks, by turns."""
        return list(self._speller.parts(text, tokens))

    def _predict(
        self, texts: Sequence[str], top_k: int, targets: Iterable[str] | None, joint: bool
    ) -> list[list[list[Prediction]]]:
        self._network.check_open()
        ranker = self._ranker
        top_k = within(1, len(ranker.tokens), "top_k", top_k)
        pieces = {} if targets is None else self._targets(targets)
        rank = (
            partial(ranker.best_targets, targets=pieces)
            if pieces
            else partial(ranker.best_tokens, special=not joint)
        )
        masked = self._masked(texts)
        results = []
        for first in range(0, len(masked), TEXTS_AT_ONCE):
            part = masked[first : first + TEXTS_AT_ONCE]
            masks = iter(fill_jointly(part, top_k, rank, pieces, ranker.room) if joint else rank(part, top_k))
            results += [list(islice(masks, len(text.places))) for text in part]
        return results

    def _masked(self, texts: Sequence[str]) -> list[Masked]:
        masked = []
        for row, (ids, spans, _) in enumerate(aligned(self._engine, texts)):
            places = np.flatnonzero(ids == self._ranker.mask_id)
            if not len(places):
                problem = f"has no mask. Write {self.mask_token} where a token is missing."
                raise TextError("text", row, texts[row], problem)
            spaced = [self._speller.follows_space(texts[row], start) for start in spans[places, 0].tolist()]
            masked.append(Masked(ids, places, spaced))
        return masked

    def _targets(self, targets: Iterable[str]) -> Targets:
        pieces: Targets = {}
        for target in [targets] if isinstance(targets, str) else targets:
            if not isinstance(target, str):
                raise TypeError(f"targets must be str, not {target!r}")
            pieces[target] = (
                self._speller.ids(target, False),
                self._speller.ids(target, self._speller.prefix is None),
            )
            shortest, longest = sorted(map(len, pieces[target]))
            if not shortest:
                raise OptionError(
                    f"the vocabulary cannot spell the target {target!r}. Leave it out of targets."
                )
            if longest > (self._ranker.room + 1) // 2:
                raise ValueError(f"the target {target[:60]!r} has {longest} tokens, more than half a window")
        if not pieces:
            raise ValueError("targets is empty. Pass None to rank the whole vocabulary.")
        return pieces
