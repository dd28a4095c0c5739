"""Predicts the tokens under `[MASK]`."""

from collections.abc import Iterable, Iterator, Sequence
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
            raise self.head.missing(network.name, f"it scores {network.columns} tokens, not the whole vocabulary")
        self.mask_token = self._engine.pipeline.roles.get("mask_token", "")
        ids = self._engine.encode(self.mask_token, False, False)
        if ids != [self._engine.id_of(self.mask_token)]:
            raise ValueError(f"the tokenizer of {network.name} has no mask token. Load it with mask_token=.")
        self._ranker = Ranker(network, self._engine, self._framer(), ids[0])

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, texts: str, top_k: int = 5, *, targets: Iterable[str] | None = None, joint: bool = False
    ) -> list[list[Prediction]]: ...
    @overload
    def __call__(
        self, texts: TextsLike, top_k: int = 5, *, targets: Iterable[str] | None = None, joint: bool = False
    ) -> list[list[list[Prediction]]]: ...
    @column_form()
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
    @column_form()
    def complete(self, texts: TextsLike, *, targets: Iterable[str] | None = None) -> object:
        """The text with its masks filled jointly and all else as it was. For several texts, a list."""
        rows = as_strings(texts)
        results = zip(rows, self._predict(rows, 1, targets, joint=True), strict=True)
        filled = [self.substitute(text, [best.token for (best,) in masks]) for text, masks in results]
        return filled[0] if isinstance(texts, str) else filled

    def substitute(self, text: str, tokens: Sequence[str]) -> str:
        """`text` with its masks replaced by `tokens`, which lose their `##`."""
        return "".join(self.parts(text, tokens))

    def parts(self, text: str, tokens: Sequence[str]) -> Iterator[str]:
        """The text before the first mask, what fills that mask, the text up to the next, and so on."""
        ((ids, spans, _),) = aligned(self._engine, [text])
        masks = spans[ids == self._ranker.mask_id].tolist()
        if len(masks) != len(tokens):
            raise ValueError(f"got {len(tokens)} tokens for a text with {len(masks)} masks")
        done, word = 0, ""
        for (start, end), token in zip(masks, tokens, strict=True):
            found = text[start:end]  # a mask token can take up the white space beside it
            start, end = end - len(found.lstrip()), start + len(found.rstrip())
            before, word = word, token.removeprefix(self._engine.pipeline.model.prefix) or token
            yield text[done:start]
            yield " " + word if start == done and word == token and self._would_merge(before, word) else word
            done = end
        yield text[done:]

    def _would_merge(self, first: str, second: str) -> bool:
        """Whether two words become one without a space, as English ones do and Chinese ones do not."""
        ((_, _, words),) = aligned(self._engine, [first[-1:] + second[:1]])
        return bool(first) and len(set(words.tolist())) == 1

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
        for row, (ids, _, _) in enumerate(aligned(self._engine, texts)):
            places = np.flatnonzero(ids == self._ranker.mask_id)
            if not len(places):
                problem = f"has no mask. Write {self.mask_token} where a token is missing."
                raise TextError("text", row, texts[row], problem)
            masked.append(Masked(ids, places))
        return masked

    def _targets(self, targets: Iterable[str]) -> Targets:
        engine, pieces = self._engine, {}
        for target in [targets] if isinstance(targets, str) else targets:
            if not isinstance(target, str):
                raise TypeError(f"targets must be str, not {target!r}")
            known = engine.id_of(target)  # such as "##ing", which as text is three tokens
            ids = engine.encode(target, False, False) if known is None else [known]
            if not ids or (known is None and engine.unknown_id in ids):
                raise OptionError(
                    f"the vocabulary cannot spell the target {target!r}. Leave it out of targets."
                )
            if len(ids) > (self._ranker.room + 1) // 2:
                raise ValueError(f"the target {target[:60]!r} has {len(ids)} tokens, more than half a window")
            pieces[target] = tuple(ids)
        if not pieces:
            raise ValueError("targets is empty. Pass None to rank the whole vocabulary.")
        return pieces
