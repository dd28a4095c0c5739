"""The pickles of each release open, and behave as the same objects do when they are made today."""

import pickle

import numpy as np
import pytest

from tests.released.samples import TEXTS, adapter_objects, objects
from wordsaw import Ragged


def plain(value):
    return (
        value.tolist()
        if isinstance(value, np.ndarray)
        else list(value)
        if isinstance(value, Ragged)
        else value
    )


def of_batch(batch):
    rows = range(len(batch["input_ids"]))
    alignment = [(batch.tokens(n), batch.word_ids(n), batch.sequence_ids(n), batch[n].offsets) for n in rows]
    return {name: plain(value) for name, value in batch.items()}, alignment


def of_tokenizer(tokenizer):
    batch = tokenizer([*TEXTS, "a <Tag> [END][X] <mask>"], padding=True, return_offsets_mapping=True)
    settings = tokenizer.model_max_length, tokenizer.special_tokens_map, tokenizer.all_special_tokens
    return of_batch(batch), settings, tokenizer.get_vocab(), tokenizer.batch_decode(batch["input_ids"])


def of_dataset(dataset):
    dataset.files = ("corpus.jsonl",)  # the pickle has the path that the file had then
    return {name: plain(value) for name, value in next(iter(dataset)).items()}


BEHAVIOURS = {
    "tokenizer": lambda tokenizer: (of_tokenizer(tokenizer), tokenizer.fingerprint),
    "mpnet_tokenizer": lambda tokenizer: (of_tokenizer(tokenizer), tokenizer.fingerprint),
    "added_token": repr,
    "segmenter": lambda seg: (seg.lcut("清华大学的云原生课"), dict(seg.user_word_tag_tab), seg.total),
    "basic_tokenizer": lambda basic: (repr(basic), basic.tokenize("Café C++ 北京!")),
    "ragged": lambda ragged: (list(ragged), plain(ragged.values), plain(ragged.row_splits)),
    "ragged_words": list,
    "batch": lambda batch: (of_batch(batch), batch.word_spans(1)),
    "batch_of_windows": of_batch,
    "batch_of_words": of_batch,
    "ragged_batch": of_batch,
    "dataset": of_dataset,
}


def opened(name):
    with open(f"pickles/{name}.pickle", "rb") as file:
        return pickle.load(file)


@pytest.mark.parametrize("name", BEHAVIOURS)
def test_a_pickle_opens(stored, name):
    if name == "batch_of_windows":  # NumPy 2 pickled its arrays
        pytest.importorskip("numpy._core")
    assert BEHAVIOURS[name](opened(name)) == BEHAVIOURS[name](objects()[name])


@pytest.mark.torch
@pytest.mark.parametrize(("name", "behaviour"), [("adapter", of_tokenizer), ("adapter_batch", of_batch)])
def test_a_pickle_of_the_adapter_opens(stored, name, behaviour):
    assert behaviour(opened(name)) == behaviour(adapter_objects()[name])
