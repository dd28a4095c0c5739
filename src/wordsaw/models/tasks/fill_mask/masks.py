"""Ranks what could stand in each mask: any token, or the caller's targets."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordsaw.models.runtime.batching import Integers, Request
from wordsaw.models.runtime.network import Network
from wordsaw.models.tasks.framing import Framer
from wordsaw.models.tasks.records import Record
from wordsaw.models.tasks.scores import Scores, best, softmax
from wordsaw.scanner.engine import Engine


class Prediction(Record):
    """A candidate for one mask, with its probability.

    `token` is the token as transformers shows it, such as "##ing" or " Paris", or the target as it was given.
    A target of several tokens has no `id`.
    """

    __module__, __slots__ = "wordsaw", ()
    token: str
    id: int | None
    score: float


class Masked(NamedTuple):
    """Token ids, without the special ones round them, and the places of the masks that are to be ranked."""

    ids: Integers
    places: NDArray[np.intp]
    spaced: Sequence[bool] = ()  # whether each mask follows a space, for tokenizers to which that matters


#: The token ids of each target: in a mask that does not follow a space, and in one that does.
Targets: TypeAlias = dict[str, tuple[tuple[int, ...], tuple[int, ...]]]
#: One question to the model about a mask: how many tokens it stands for, and the first ids among them.
Blank: TypeAlias = tuple[int, tuple[int, ...]]
Tag: TypeAlias = tuple[int, Blank]  # with the number of the mask
ONE_TOKEN: Blank = (1, ())
#: Bounds the logits of one pass. BERT's training masks up to this many tokens of a full window.
MASKS_AT_ONCE = 80


class Ranker:
    """Each ranking gives one list for each mask of each text, all in one flat list."""

    def __init__(
        self, network: Network, engine: Engine, framer: Framer, mask_id: int, name: Callable[[int], str]
    ) -> None:
        self.name = name
        self.network, self.framer, self.mask_id, self.tokens = network, framer, mask_id, engine.tokens
        self.room = network.positions - framer.size
        self.nameless = [id for id, token in enumerate(self.tokens) if token is None]
        self.special = [id for id, token in engine.pipeline.added.items() if token.special]

    def best_tokens(self, texts: Sequence[Masked], count: int, special: bool) -> list[list[Prediction]]:
        excluded = self.nameless if special else self.nameless + self.special
        ranked: list[list[Prediction]] = [[] for text in texts for _ in text.places]
        for (mask, _), scores in self._probabilities(self._step_windows(texts, ONE_TOKEN)):
            scores = scores[: len(self.tokens)]  # a table can have spare rows
            scores[excluded] = -1
            ranked[mask] = [
                Prediction(self.name(id), id, score) for id, score in best(scores, count) if score >= 0
            ]
        return ranked

    def best_targets(self, texts: Sequence[Masked], count: int, targets: Targets) -> list[list[Prediction]]:
        """A target of n tokens gets n masks, which are scored and filled from left to right."""
        ranked: dict[bool, Iterator[list[Prediction]]] = {}
        for spaced in {spaced for text in texts for spaced in text.spaced}:
            alike = [Masked(text.ids, text.places[np.equal(text.spaced, spaced)]) for text in texts]
            spelled = {target: spellings[spaced] for target, spellings in targets.items()}
            ranked[spaced] = self._best_spelled(alike, count, spelled)
        return [next(ranked[spaced]) for text in texts for spaced in text.spaced]

    def _best_spelled(
        self, texts: Sequence[Masked], count: int, targets: dict[str, tuple[int, ...]]
    ) -> Iterator[list[Prediction]]:
        steps = _steps(targets.values())
        totals = np.ones((sum(len(text.places) for text in texts), len(targets)))
        requests = chain.from_iterable(self._step_windows(texts, step) for step in steps)
        for (mask, step), scores in self._probabilities(requests):
            members, ids = steps[step]
            totals[mask, members] *= scores[ids]
        named = [(target, ids[0] if len(ids) == 1 else None) for target, ids in targets.items()]
        return ([Prediction(*named[at], score) for at, score in best(row, count)] for row in totals)

    def _probabilities(self, requests: Iterable[Request]) -> Iterator[tuple[Tag, Scores]]:
        for request, logits in self.network.run(requests):
            first_mask, step = request.tag
            for mask, row in enumerate(logits, first_mask):
                yield (mask, step), softmax(row)

    def _step_windows(self, texts: Sequence[Masked], step: Blank) -> Iterator[Request]:
        mask = 0
        for text in texts:
            for part in [text] if step == ONE_TOKEN else self._widened(text, *step):
                yield from self._windows(part, mask, step)
                mask += len(part.places)

    def _widened(self, text: Masked, length: int, known: tuple[int, ...]) -> Iterator[Masked]:
        """The text with each mask in turn made into `length` tokens, of which the first are `known`."""
        middle = np.array(known + (self.mask_id,) * (length - len(known)), np.int32)
        for place in text.places:
            left, right = text.ids[:place][-self.room :], text.ids[place + 1 :][: self.room]
            yield Masked(np.concatenate([left, middle, right]), np.array([len(left) + len(known)]))

    def _windows(self, text: Masked, first_mask: int, step: Blank) -> Iterator[Request]:
        """The text if it fits. If not, masks that are near each other share a window centred on them."""
        ids, places, _ = text
        reach = self.room if len(ids) <= self.room else self.room // 2 + 1
        first = 0
        while first < len(places):
            stop = min(int(places.searchsorted(places[first] + reach)), first + MASKS_AT_ONCE)
            centre = (places[first] + places[stop - 1]) // 2
            start = max(0, min(centre - self.room // 2, len(ids) - self.room))
            wanted = places[first:stop] - start + self.framer.start
            yield self.framer.request(wanted, (first_mask + first, step), ids[start : start + self.room])
            first = stop


def _steps(targets: Iterable[tuple[int, ...]]) -> dict[Blank, tuple[list[int], list[int]]]:
    """For each step, the targets that share it and the next id of each."""
    steps: dict[Blank, tuple[list[int], list[int]]] = {}
    for member, ids in enumerate(targets):
        for known, id in enumerate(ids):
            members, next_ids = steps.setdefault((len(ids), ids[:known]), ([], []))
            members.append(member)
            next_ids.append(id)
    return steps
