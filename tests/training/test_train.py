import pickle
from pathlib import Path
from random import Random

import numpy
import pyarrow
import pytest
import tokenizers

from tests.tokenizer.folders import behaviour, load_reference
from tests.training.checks import SPECIAL, check_training, check_worths
from wordsaw import TextDataset, Tokenizer
from wordsaw.scanner.engine import Engine
from wordsaw.training.pipelines import trained

TEXTS = ["The saws were sawing.", "Sewing, not sawing: 锯木 Café!", "", "the [MASK] saw"]


@pytest.mark.parametrize("seed", range(15))
def test_pieces_are_priced_as_plain_greedy_matching_prices_them(seed):
    check_worths(Random(seed))


@pytest.mark.parametrize("seed", range(6))
def test_a_vocabulary_fits_spells_its_corpus_and_ignores_its_order(seed):
    check_training(Random(seed))


@pytest.mark.parametrize(
    "form",
    [
        iter,
        set,
        numpy.array,
        pyarrow.array,
        lambda texts: [None, *texts],
        lambda texts: (texts[start : start + 3] for start in (0, 3)),
        lambda texts: [numpy.array(texts[:2]), pyarrow.array(texts[2:])],
    ],
)
def test_every_container_gives_the_same_vocabulary(form):
    assert Tokenizer.train(form(TEXTS), 60).get_vocab() == Tokenizer.train(TEXTS, 60).get_vocab()


def test_a_dataset_gives_its_text_column_after_its_steps(tmp_path):
    (tmp_path / "a.tsv").write_text("id\tbody\n" + "".join(f"q\t{text}\n" for text in TEXTS), "utf-8")
    dataset = TextDataset(tmp_path / "a.tsv", column="body").skip(1)
    assert Tokenizer.train(dataset, 60).get_vocab() == Tokenizer.train(TEXTS[1:], 60).get_vocab()


@pytest.mark.parametrize("size", [1000, 2000])
def test_held_out_prose_takes_fewer_tokens_than_with_the_reference(size):
    lines = "\n".join(pytest.importorskip("pydoc_data.topics").topics.values()).splitlines()
    lines = list(dict.fromkeys(lines))
    texts, held_out = [line for number, line in enumerate(lines) if number % 5], lines[::5]
    theirs = tokenizers.BertWordPieceTokenizer()
    theirs.train_from_iterator(texts, size, 0, 10_000, special_tokens=SPECIAL, show_progress=False)
    ours, reference = Tokenizer.train(texts, size), Tokenizer(theirs.get_vocab())
    assert len(ours) == len(reference) == size
    assert ours.count(held_out).sum() < reference.count(held_out).sum()
    unknown = [tok.encode_batch(held_out).values.tolist().count(1) for tok in (ours, reference)]
    assert unknown[0] == unknown[1]


def test_special_tokens_come_first_then_letters_then_pieces_by_worth():
    tok = Tokenizer.train(["ab ba Ba <e>"], 99, additional_special_tokens=["<e>"])
    assert tok.convert_ids_to_tokens(range(len(tok))) == [*SPECIAL, "<e>", "a", "b", "##a", "##b", "ba", "ab"]
    assert pickle.loads(pickle.dumps(tok)).encode("ab <e>") == [2, 11, 5, 3]


def test_the_options_decide_the_words():
    tok = Tokenizer.train(TEXTS, 200, do_lower_case=False, strip_accents=True, tokenize_chinese_chars=False)
    assert tok.tokenize("锯木 Café") == ["锯木", "Cafe"]


def test_the_least_size_is_the_alphabet():
    assert len(Tokenizer.train(["abc"], 10)) == 10
    with pytest.raises(ValueError, match=r"vocab_size is 9, .* take 10 entries"):
        Tokenizer.train(["abc"], 9)


@pytest.mark.parametrize("texts", [[], ["", None, " \n"], ["[MASK]"], ["a" * 101]])
def test_a_corpus_without_words_is_refused(texts):
    with pytest.raises(ValueError, match="no words"):
        Tokenizer.train(texts, 100)


@pytest.mark.parametrize("texts", ["corpus.txt", Path("a"), [Path("a")], [b"a"], [{"text": "a"}], [1], None])
def test_what_is_not_texts_is_refused(texts):
    with pytest.raises(TypeError, match=r"TextDataset|only the texts"):
        Tokenizer.train(texts, 100)


@pytest.mark.parametrize("options", [{"vocab_size": 0}, {"vocab_size": 1 << 21}, {"threads": 0}])
def test_a_bad_option_is_refused_before_a_text_is_read(options):
    texts = iter(TEXTS)
    with pytest.raises(ValueError, match=next(iter(options))):
        Tokenizer.train(texts, **{"vocab_size": 100} | options)
    assert list(texts) == TEXTS


def test_progress_tells_of_the_texts_and_then_of_each_round():
    seen = []
    Tokenizer.train(iter(TEXTS), 100, progress=seen.append)
    assert seen[-5:] == [("counting", 4, 4), *(("choosing", done, 3) for done in range(4))]


def test_a_vocabulary_like_another_keeps_its_steps_and_renumbers_its_special_tokens():
    old = Tokenizer(["x", "[unused0]", *SPECIAL[::-1]], do_lower_case=False)
    old.add_tokens(["Café"])
    pipeline = trained(old.engine, TEXTS, 200, None, None, {"[CLS]": "<s>", "[UNK]": "<unk>"})
    new = Tokenizer(pipeline)
    assert Engine(pipeline).tokens[:5] == ["[MASK]", "[SEP]", "<s>", "<unk>", "[PAD]"]
    assert new.tokenize("Café x", "The", True) == ["<s>", "Café", "<unk>", "[SEP]", "The", "[SEP]"]
    assert new.cls_token_id == 2 and "Café" not in new.get_added_vocab()


@pytest.mark.torch
@pytest.mark.parametrize("lower_case", [True, False])
def test_the_saved_folder_behaves_the_same_in_transformers(lower_case, tmp_path):
    tok = Tokenizer.train(TEXTS, 70, lower_case, additional_special_tokens=["<e1>"], model_max_length=512)
    tok.save_pretrained(tmp_path)
    assert behaviour(load_reference(tmp_path)) == behaviour(tok)
    assert Tokenizer.from_pretrained(tmp_path).fingerprint == tok.fingerprint
