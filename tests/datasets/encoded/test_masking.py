"""BERT's masking, of tokens and of whole words."""

from itertools import groupby

import numpy as np
import pytest

from tests.datasets.samples import VOCAB, sentences
from wordsaw import Segmenter, Tokenizer

SPECIAL = 5  # the first ids of the vocabulary
CHINESE = ["我来到北京清华大学", "他买了T恤, and saws。", None, "小明硕士毕业于中国科学院计算所 😀 北京"]


def flat(batches, name):
    return np.concatenate([batch[name].ravel() for batch in batches])


@pytest.mark.parametrize("pack", [None, 64])
def test_the_shares_are_those_of_bert_and_spare_special_tokens(encoded, tok, pack):
    corpus = encoded([f"{text} [SEP] " * 12 for text in sentences(200)], "--shard-size", "1MB")
    batches = list(corpus.batches(16, pack, mask=0.15, seed=3))
    original = flat(corpus.batches(16, pack, seed=3), "input_ids")
    ids, labels = flat(batches, "input_ids"), flat(batches, "labels")
    chosen = labels != -100
    assert (labels == original)[chosen].all() and (ids == original)[~chosen].all()
    assert (original[chosen] >= SPECIAL).all()
    assert chosen.sum() / (original >= SPECIAL).sum() == pytest.approx(0.15, abs=0.01)
    hidden, same = (ids == tok.mask_token_id)[chosen], (ids == original)[chosen]
    assert (hidden.mean(), same.mean()) == pytest.approx((0.8, 0.1), abs=0.02)
    replaced = ids[chosen][~hidden & ~same]
    assert (replaced.min(), replaced.max()) == (SPECIAL, len(tok) - 1)


def test_masks_repeat_for_one_epoch_and_differ_between_epochs(encoded):
    corpus = encoded(sentences(50))
    first, again, second = (flat(corpus.batches(8, mask=0.15, epoch=n), "labels").tolist() for n in (0, 0, 1))
    assert first == again != second


def test_each_batch_that_can_have_a_label_has_one(encoded):
    labels = [batch["labels"] for batch in encoded(["saw", "", "😀"] * 9).batches(1, mask=0.01)]
    assert [int((row != -100).sum()) for row in labels] == [1, 0, 0] * 9


@pytest.mark.parametrize("pack", [None, 100_000])
def test_with_word_ids_a_word_is_masked_whole(encoded, tok, pack):
    texts = [f"{text.replace('😀', '')} abcdef" for text in sentences(100)]
    batches = list(encoded(texts, "--word-ids").batches(8, pack, mask=0.3))
    chosen = (flat(batches, "labels") != -100)[flat(batches, "attention_mask") == 1]
    reference = tok(texts)
    words = [(row, word) for row in range(len(texts)) for word in reference.word_ids(row)]
    fates = [
        {fate for _, fate in pairs} for _, pairs in groupby(zip(words, chosen, strict=True), lambda p: p[0])
    ]
    assert all(len(fate) == 1 for fate in fates)
    assert 0.2 < fates.count({True}) / len(fates) < 0.3  # a fifth of them are special tokens


@pytest.fixture
def chinese_model(tmp_path):
    tokenizer = Tokenizer(
        [*VOCAB, *sorted(set("".join(filter(None, CHINESE))) - {*VOCAB, *"😀T "})], do_lower_case=True
    )
    tokenizer.save_pretrained(tmp_path / "chinese")
    return tokenizer


def words_of(text, row):
    spans = groupby(zip(row["word_ids"], row["offset_mapping"], strict=True), lambda pair: pair[0])
    spans = [[span for _, span in pairs] for word, pairs in spans if word >= 0]
    return [text[word[0][0] : word[-1][1]] for word in spans]


def test_the_segmenter_joins_chinese_characters_into_words_and_changes_no_id(
    encoded, chinese_model, tmp_path
):
    corpus = encoded(CHINESE, "--segment", "--offsets", "--model", tmp_path / "chinese")
    for text, row in zip(CHINESE, corpus, strict=True):
        if text is None:
            assert row["word_ids"] is None
            continue
        assert row["input_ids"].tolist() == chinese_model.encode(text)
        assert words_of(text, row) == [word for word in Segmenter().lcut(text) if word != " "]
    assert corpus[0]["word_ids"].tolist() == [-1, 0, 1, 1, 2, 2, 3, 3, 3, 3, -1]
    fates = {tuple(next(corpus.batches(1, mask=0.5, epoch=n))["labels"][0, 1:-1] != -100) for n in range(20)}
    assert len(fates) > 4
    assert all(fate[1] == fate[2] and fate[3] == fate[4] and len(set(fate[5:])) == 1 for fate in fates)


def test_segmenting_keeps_the_tokenizers_words_outside_chinese(encoded):
    texts = ["Café crème, a-b 3.5% привет", "", "x"]
    plain, segmented = (encoded(texts, option, to=option[2:]) for option in ("--word-ids", "--segment"))
    assert [row["word_ids"].tolist() for row in plain] == [row["word_ids"].tolist() for row in segmented]


def test_pairs_and_windows_are_segmented_each_by_its_own_text(encoded, chinese_model, tmp_path):
    options = "--segment --pair b --max-length 11 --truncation only_second --windows --model"
    corpus = encoded(
        {"text": [None, "北京"], "b": ["我", CHINESE[0]]}, *options.split(), tmp_path / "chinese"
    )
    assert [row["word_ids"].tolist() for row in list(corpus)[1:]] == [
        [-1, 0, 0, -1, 0, 1, 1, 2, 2, 3, -1],
        [-1, 0, 0, -1, 0, 0, 0, -1],
    ]


@pytest.mark.hub
@pytest.mark.parametrize("name", ["FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"])
def test_other_kinds_of_tokenizer(encoded, name):
    texts = [CHINESE[0], "Tokenizers split unusual words.", "a <mask> b"] * 20
    corpus = encoded(texts, "--segment", "--offsets", "--model", name)
    tokenizer = corpus.tokenizer
    assert [row["input_ids"].tolist() for row in corpus] == tokenizer.encode_batch(texts).to_list()
    assert [word for word in words_of(texts[0], corpus[0]) if len(word) > 1] == ["来到", "北京", "清华大学"]
    for batch in corpus.batches(30, pack=32, mask=0.5):
        assert sorted(batch) == ["attention_mask", "input_ids", "labels", "position_ids"]
        assert not np.isin(batch["labels"], tokenizer.all_special_ids).any()
        assert (batch["input_ids"] == tokenizer.mask_token_id).sum() > 50
        assert batch["position_ids"][0, 0] == 2
