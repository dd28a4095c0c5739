"""The types that users of `EncodedCorpus` see."""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray

from wordsaw import EncodedCorpus, Ragged, Tokenizer

corpus = EncodedCorpus("ids")
assert_type(len(corpus), int)
assert_type(corpus.tokenizer, Tokenizer)
assert_type(next(corpus.ids()), Ragged[int])
assert_type(corpus[7]["input_ids"], NDArray[np.int64])
for batch in corpus.batches(32, pack=128, mask=0.15, seed=0, shard=(2, 1)):
    assert_type(batch["labels"], NDArray[np.int64])
corpus.batches(32, shard=2)  # type: ignore[arg-type]
corpus.batches(32, masks=0.15)  # type: ignore[call-arg]
