"""Fills masks jointly: a beam search from left to right, in which each mask sees the choices before it."""

from collections.abc import Callable, Sequence
from heapq import nlargest
from math import log
from sys import float_info
from typing import NamedTuple

import numpy as np

from wordsaw.models.runtime.batching import Integers
from wordsaw.models.tasks.fill_mask.masks import Masked, Prediction, Targets

NARROWEST_BEAM = 5


class Filling(NamedTuple):
    """Choices for the first masks of a text."""

    log_score: float
    chosen: tuple[Prediction, ...]
    left: Integers  # the tokens up to the last filled mask, as many as a window can hold


def fill_jointly(
    texts: Sequence[Masked],
    count: int,
    rank: Callable[[Sequence[Masked], int], list[list[Prediction]]],
    targets: Targets,
    room: int,
) -> list[list[Prediction]]:
    """A list for each mask of each text. The k-th entries of a text's lists form its k-th best filling."""
    width = max(count, NARROWEST_BEAM)
    beams = [[Filling(0.0, (), np.empty(0, np.int32))] for _ in texts]
    for mask in range(max(len(text.places) for text in texts)):
        rows = [row for row, text in enumerate(texts) if mask < len(text.places)]
        asked = [_next_mask(texts[row], mask, filling, room) for row in rows for filling in beams[row]]
        answers = zip(asked, rank(asked, width), strict=True)
        for row in rows:
            options = [
                (filling.log_score + log(max(choice.score, float_info.min)), filling, text, choice)
                for filling, (text, choices) in zip(beams[row], answers, strict=False)
                for choice in choices
            ]
            best = nlargest(width, options, key=lambda option: option[0])
            beams[row] = [_extended(*option, targets, room) for option in best]
    return [
        list(choices) for beam in beams for choices in zip(*(f.chosen for f in beam[:count]), strict=True)
    ]


def _next_mask(text: Masked, mask: int, filling: Filling, room: int) -> Masked:
    """The text as `filling` leaves it, round the mask that comes next."""
    start, place = text.places[mask - 1] + 1 if mask else 0, text.places[mask]
    left = np.concatenate([filling.left, text.ids[start:place][-room:]])
    return Masked(
        np.concatenate([left, text.ids[place : place + room]]), np.array([len(left)]), [text.spaced[mask]]
    )


def _extended(
    log_score: float, filling: Filling, text: Masked, choice: Prediction, targets: Targets, room: int
) -> Filling:
    pieces = np.array(targets[choice.token][text.spaced[0]] if targets else [choice.id], np.int32)
    left = np.concatenate([text.ids[: text.places[0]], pieces])[-room:]
    return Filling(log_score, (*filling.chosen, choice), left)
