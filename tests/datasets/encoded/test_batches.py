"""Padding, packing, shuffling, and the shares of ranks."""

import pickle
from collections import Counter
from itertools import chain, pairwise

import numpy as np
import pytest

from tests.datasets.samples import VOCAB, sentences
from wordsaw import Tokenizer

TEXTS = [None if number % 11 == 5 else text for number, text in enumerate(sentences(72))]
PRESENT = [text for text in TEXTS if text is not None]  # 65 of them


def rows_of(batches, name="input_ids"):
    rows = (zip(batch[name], batch["attention_mask"] == 1, strict=True) for batch in batches)
    return [row[real].tolist() for pairs in rows for row, real in pairs if real.any()]


@pytest.mark.parametrize("form", ["parquet", "arrow", "numpy"])
def test_padded_batches_are_what_the_tokenizer_gives(encoded, tok, form):
    batches = encoded({"text": TEXTS, "b": ["a saw"] * 72}, "--pair", "b", "--format", form).batches(8)
    assert len(batches) == len(list(batches)) == 9
    for start, batch in zip(range(0, 65, 8), batches, strict=True):
        texts = PRESENT[start : start + 8]
        expected = tok(texts, ["a saw"] * len(texts), padding=True)
        assert {name: array.tolist() for name, array in batch.items()} == dict(expected)
        assert {array.dtype for array in batch.values()} == {np.dtype("int64")}


@pytest.mark.parametrize("pack", [2, 16, 5000])
def test_packed_rows_hold_the_documents_end_to_end(encoded, tok, pack):
    batches = list(encoded(TEXTS).batches(3, pack=pack))
    documents = tok.encode_batch(PRESENT).to_list()
    rows = rows_of(batches)
    assert list(chain(*rows)) == list(chain(*documents))
    assert {batch["input_ids"].shape[1] for batch in batches} == {pack}
    assert all(len(row) == pack for row in rows[:-1])
    for row, positions in zip(rows, rows_of(batches, "position_ids"), strict=True):
        assert positions[0] == 0
        for token, (before, position) in zip(row[1:], pairwise(positions), strict=True):
            assert position == (0 if token == tok.cls_token_id else before + 1)


def test_positions_start_after_the_padding_index_where_the_model_counts_so(encoded, tmp_path):
    vocab = ["<s>", "<pad>", "</s>", "[UNK]", "<mask>", *VOCAB[5:]]
    Tokenizer(vocab, tokenizer_class="MPNetTokenizer").save_pretrained(tmp_path / "mpnet")
    (batch,) = encoded(["the saw", "saw"], "--model", tmp_path / "mpnet").batches(1, pack=8)
    assert batch["position_ids"][0, :7].tolist() == [2, 3, 4, 5, 2, 3, 4]
    assert batch["input_ids"][0, 7] == 1


@pytest.mark.parametrize("form", ["parquet", "numpy"])
@pytest.mark.parametrize("seed", [None, 1])
def test_all_ranks_get_as_many_batches_and_each_token_comes_once(encoded, tok, form, seed):
    corpus, documents = encoded(TEXTS, "--format", form), tok.encode_batch(PRESENT).to_list()
    for ranks, size, pack in [
        (2, 32, None),
        (2, 1, None),
        (3, 7, None),
        (70, 2, None),
        (2, 4, 16),
        (7, 1, 300),
    ]:
        epochs = [corpus.batches(size, pack, seed=seed, shard=(ranks, rank)) for rank in range(ranks)]
        shares = list(map(list, epochs))
        assert len({*map(len, shares), *map(len, epochs)}) == 1
        batches = list(chain(*shares))
        assert all(1 <= len(batch["input_ids"]) <= size for batch in batches)
        rows = rows_of(batches)
        assert Counter(list(chain(*rows))) == Counter(list(chain(*documents)))
        assert pack or sorted(rows) == sorted(documents)
        fillers = sum(not batch["attention_mask"].any() for batch in batches)
        assert fillers == max(len(batches) - len(rows), 0)


def test_the_seed_and_the_epoch_decide_the_order(encoded):
    corpus = encoded(TEXTS)
    orders = [rows_of(corpus.batches(4, seed=seed, epoch=epoch)) for seed, epoch in [(0, 0), (0, 1), (1, 0)]]
    assert rows_of(corpus.batches(4, seed=0)) == orders[0] != orders[1] != orders[2] != orders[0]
    assert rows_of(corpus.batches(4, epoch=1)) == rows_of(corpus.batches(4)) != orders[0]


def test_a_rank_gets_other_rows_in_each_epoch_even_of_one_group(encoded):
    corpus = encoded(list("abcdefghij"), "--shard-size", "1MB")
    shares = [rows_of(corpus.batches(5, seed=0, epoch=epoch, shard=(2, 0))) for epoch in range(8)]
    assert len({tuple(row) for share in shares for row in share}) == 10


def test_an_epoch_can_be_indexed_stepped_through_and_pickled(encoded):
    epoch = encoded(TEXTS).batches(8, mask=0.3, seed=0)
    expected = [batch["labels"].tolist() for batch in epoch]
    assert [next(epoch)["labels"].tolist() for _ in range(2)] == expected[:2]
    assert [epoch[number]["labels"].tolist() for number in (5, 6, 1, -1)] == [
        expected[n] for n in (5, 6, 1, -1)
    ]
    assert next(epoch, None) is None
    assert pickle.loads(pickle.dumps(epoch))[3]["labels"].tolist() == expected[3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size must be at least 1"),
        ({"pack": True}, "pack, the tokens of a row"),
        ({"mask": 15}, "such as 0.15"),
        ({"mask": True}, "such as 0.15"),
        ({"shard": (0, 2)}, r"count in shard=\(count, index\)"),
        ({"shard": (2, 2)}, r"index in shard=\(count, index\)"),
        ({"shard": 2}, "world_size"),
    ],
)
def test_bad_options_are_refused_at_once(encoded, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        encoded(["a"]).batches(**{"batch_size": 2} | options)
