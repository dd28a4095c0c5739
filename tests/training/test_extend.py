from random import Random
from string import ascii_lowercase

import pytest

from tests.tokenizer.chunking import KINDS, small_tokenizers
from tests.tokenizer.folders import behaviour, load_reference
from tests.training.checks import SPECIAL, check_extension
from wordsaw import Tokenizer
from wordsaw.training.pipelines import trained

LETTERS = [*ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase)]
OLD = [*SPECIAL, "[unused0]", "[unused1]", *LETTERS, "stating", "the"]
TEXTS = ["the statin " * 9, "lipid " * 5, "ldl ldl"]


@pytest.mark.parametrize("seed", range(8))
def test_old_ids_and_old_words_stay(seed):
    check_extension(Random(seed))


def test_unused_slots_are_filled_first_and_no_old_word_is_split():
    old = Tokenizer(OLD, model_max_length=7)
    new = old.extend(TEXTS, 3)
    assert new.encode("statin lipid ldl", add_special_tokens=False) == [5, 6, len(OLD)]
    assert new.tokenize("stating statins") == ["stating", "statin", "##s"]
    assert new.model_max_length == 7 and list(old.get_vocab()) == OLD


def test_added_tokens_keep_their_ids_and_a_slot_in_use_is_left():
    old = Tokenizer(OLD)
    old.add_tokens(["[unused0]", "<e1>"], special_tokens=True)
    ids = old.extend(TEXTS, 2).encode("[unused0] statin <e1> lipid", add_special_tokens=False)
    assert ids == [5, 6, len(OLD), len(OLD) + 1]


def test_a_missing_letter_gets_an_entry_only_if_it_earns_it():
    new = Tokenizer(OLD).extend([*TEXTS, "β " * 30, "ж"], 3)
    assert new.tokenize("β statin lipid ж") == ["β", "statin", "lipid", "[UNK]"]


def test_a_corpus_that_the_vocabulary_covers_adds_nothing():
    assert Tokenizer(OLD).extend(["the stating"], 5).get_vocab() == Tokenizer(OLD).get_vocab()


def test_bpe_and_unigram_are_refused_by_name():
    toks = {type(tok.engine.pipeline.model).__name__: tok for tok, _ in map(small_tokenizers, KINDS)}
    for name in ("BPE", "Unigram"):
        with pytest.raises(ValueError, match=f"a {name} tokenizer"):
            toks[name].extend(TEXTS, 5)


@pytest.mark.torch
@pytest.mark.parametrize("new_tokens", [1, 3])
def test_the_saved_folder_behaves_the_same_in_transformers(new_tokens, tmp_path):
    old = Tokenizer(OLD)
    old.add_tokens(["<e1>", "oak"])
    new = old.extend(TEXTS, new_tokens)
    new.save_pretrained(tmp_path)
    probes = [*TEXTS, "<e1> cloak stating"]
    assert behaviour(load_reference(tmp_path), probes) == behaviour(new, probes)


def test_a_word_that_is_spelled_like_a_continuing_letter_leaves_no_gap_in_the_ids():
    old, texts = Tokenizer(SPECIAL, do_basic_tokenize=False), ["##a ##a ba"]
    for new in (old.extend(texts, 20), Tokenizer(trained(old.engine, texts, 20, None, None))):
        assert sorted(new.get_vocab().values()) == list(range(len(new)))
