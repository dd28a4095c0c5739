"""From logits to probabilities, and the best of those."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordsaw.models.runtime.batching import Floats

Scores: TypeAlias = NDArray[np.float64]


def softmax(logits: Floats) -> Scores:
    """Along the last axis."""
    powers: Scores = np.exp(np.subtract(logits, logits.max(-1, keepdims=True), dtype=np.float64))
    powers /= powers.sum(-1, keepdims=True)
    return powers


def sigmoid(logits: Floats) -> Scores:
    scores: Scores = np.exp(-np.logaddexp(0, -logits, dtype=np.float64))
    return scores


def best(scores: Scores, count: int | None) -> list[tuple[int, float]]:
    """The places and values of the `count` highest scores, or of all. Ties go to the lower place."""
    least = np.partition(scores, -count)[-count] if count and count < len(scores) else -np.inf
    places = np.flatnonzero(scores >= least)
    places = places[np.argsort(-scores[places], kind="stable")[:count]]
    return list(zip(places.tolist(), scores[places].tolist(), strict=True))
