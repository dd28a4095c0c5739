"""Which tokens a model has to predict, and what it sees in their place."""

from typing import Any

import numpy

from wordsaw.datasets.encoded._kernel import MaskRule
from wordsaw.datasets.encoded.documents import Documents
from wordsaw.datasets.shards.manifest import TokenizerFacts

#: The label that PyTorch's losses pass over.
NO_LABEL = -100


class Masker:
    def __init__(self, facts: TokenizerFacts, rate: float, random: numpy.random.RandomState) -> None:
        special = facts.special_ids or []
        is_special = numpy.zeros(max([facts.tokens, *special]) + 1, bool)
        is_special[special] = True
        ordinary = numpy.flatnonzero(~is_special[: facts.tokens]).astype("int32")
        seed = int.from_bytes(random.bytes(8), "little")
        self.rule = MaskRule(is_special.tobytes(), ordinary.tobytes(), facts.mask_id, rate, seed)

    def __call__(self, documents: Documents, batch_splits: Any) -> dict[str, Any]:
        """New `input_ids`, and `labels`. `batch_splits` says at which token each batch starts."""
        ids, begins_word = documents.columns["input_ids"], None
        if (words := documents.columns.get("word_ids")) is not None:
            begins_word = numpy.ones(len(words) + 1, bool)
            begins_word[1:-1] = words[1:] != words[:-1]
            begins_word[documents.splits] = True
        masked, labels = ids.copy(), numpy.full(len(ids), NO_LABEL, "int32")
        self.rule.apply(ids, begins_word, batch_splits, masked, labels)
        return {"input_ids": masked, "labels": labels}
