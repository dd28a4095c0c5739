"""BERT's masking: which tokens a model has to predict, and what it sees in their place."""

from typing import Any

import numpy

from wordsaw.datasets.encoded.documents import Documents
from wordsaw.datasets.shards.manifest import TokenizerFacts

#: The label that PyTorch's losses pass over.
NO_LABEL = -100
#: Of the chosen tokens, these shares become the mask token and a random one. The rest stay as they are.
HIDDEN, REPLACED = 0.8, 0.1
NEVER = 2.0  # a draw that no rate reaches


class Masker:
    def __init__(self, facts: TokenizerFacts, rate: float, random: numpy.random.RandomState) -> None:
        self.mask_id, self.rate, self.random = facts.mask_id, rate, random
        special = facts.special_ids or []
        #: By id. The last entry stands for all higher ids.
        self.is_special = numpy.zeros(max([facts.tokens, *special]) + 2, bool)
        self.is_special[special] = True
        self.ordinary_ids = numpy.flatnonzero(~self.is_special[: facts.tokens])

    def __call__(self, documents: Documents, batch_splits: Any) -> dict[str, Any]:
        """New `input_ids`, and `labels`. `batch_splits` says at which token each batch starts."""
        ids = documents.columns["input_ids"]
        chosen = self.choose(documents, batch_splits)
        masked, labels = ids.copy(), numpy.full(len(ids), NO_LABEL, ids.dtype)
        labels[chosen] = ids[chosen]
        fates = self.random.random_sample(len(chosen))
        masked[chosen[fates < HIDDEN]] = self.mask_id
        replaced = chosen[fates >= 1 - REPLACED]
        masked[replaced] = self.random.choice(self.ordinary_ids, len(replaced))
        return {"input_ids": masked, "labels": labels}

    def choose(self, documents: Documents, batch_splits: Any) -> Any:
        draws = self.draws(documents)
        draws[self.is_special.take(documents.columns["input_ids"], mode="clip")] = NEVER
        chosen = draws < self.rate
        # The loss of a batch without a label is not a number, so there the lowest draw wins.
        for start, stop in zip(batch_splits[:-1].tolist(), batch_splits[1:].tolist(), strict=True):
            if not chosen[start:stop].any() and (lowest := draws[start:stop].min(initial=NEVER)) < NEVER:
                chosen[start:stop] = draws[start:stop] == lowest
        return numpy.flatnonzero(chosen)

    def draws(self, documents: Documents) -> Any:
        """A number from 0 to 1 for each token. The tokens of a word share one, if words are known."""
        words = documents.columns.get("word_ids")
        if words is None:
            return self.random.random_sample(documents.tokens)
        begins_word = numpy.ones(len(words) + 1, bool)
        begins_word[1:-1] = words[1:] != words[:-1]
        begins_word[documents.splits] = True
        numbers = begins_word[:-1].cumsum() - 1
        return self.random.random_sample(int(begins_word.sum()))[numbers]
