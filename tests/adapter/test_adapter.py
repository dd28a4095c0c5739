"""The adapter does what transformers' own tokenizer does. These tests need no PyTorch."""

import copy
import json
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given

from tests.adapter.conftest import BERT, ROBERTA, TEXTS
from tests.batches import test_against_reference as random_calls
from tests.batches.comparing import assert_same_call, assert_same_rows, reference
from tests.tokenizer.folders import WORDS, write_folder
from tests.tokenizer.pitfalls import check, each_case
from wordsaw import TextDataset

pytestmark = [pytest.mark.torch, pytest.mark.hub]
transformers = pytest.importorskip("transformers")
AutoTokenizer = pytest.importorskip("wordsaw.transformers").AutoTokenizer
MPNET = "sentence-transformers/all-mpnet-base-v2"
FOUR = transformers.__version__.startswith("4.")


@pytest.fixture
def both(adapter):
    return copy.deepcopy(adapter), copy.deepcopy(reference(BERT))


@pytest.mark.filterwarnings("ignore:.*max_length.* is ignored")
@given(random_calls.arguments(random_calls.texts), random_calls.options, random_calls.flag)
def test_any_call_equals_the_reference(each_kind, arguments, options, unknown_keyword):
    if FOUR and "XLM" in type(each_kind[1]).__name__:
        pytest.skip("transformers 4 builds another pipeline than 5, whose results wordsaw gives")
    other = {"other": 1} if unknown_keyword and not FOUR else {}  # which transformers 4 refuses
    assert_same_call(*each_kind, *arguments, **options, **other)


@pytest.mark.parametrize(
    "use",
    [
        lambda tok: tok.encode(TEXTS[0]),
        lambda tok: tok.encode(*TEXTS[:2], max_length=7, return_tensors="np").tolist(),
        lambda tok: tok.tokenize(TEXTS[2]),
        lambda tok: tok.tokenize(*TEXTS[:2], add_special_tokens=True),
        lambda tok: dict(tok(TEXTS[0], text_target=TEXTS[1])),
        lambda tok: [row.tolist() for row in tok(TEXTS, return_tensors="np")["input_ids"]],
        lambda tok: tok.batch_decode(tok(TEXTS, padding=True, return_tensors="np").input_ids, True),
        lambda tok: dict(tok(TEXTS, TEXTS[::-1], text_target=TEXTS, truncation=True, max_length=9)),
        lambda tok: dict(tok.pad([tok(text) for text in TEXTS], verbose=False)),
        lambda tok: (tok.decode(103), tok._convert_id_to_token(103), tok(TEXTS[0])[0].words),
        lambda tok: tok.convert_tokens_to_string(tok.tokenize(TEXTS[2])),
        lambda tok: tok.get_special_tokens_mask([101, 5, 102], already_has_special_tokens=True),
        lambda tok: (len(tok), tok.vocab_size, tok.vocab, tok.get_added_vocab()),
        lambda tok: FOUR or tok.added_tokens_decoder,  # transformers 4 gives some tokens other flags
        lambda tok: (tok.special_tokens_map, tok.all_special_ids, tok.max_len_sentences_pair, tok.is_fast),
    ],
)
def test_its_methods_equal_the_reference(each_kind, use):
    assert use(each_kind[0]) == use(each_kind[1])


@pytest.mark.skipif(not FOUR, reason="transformers 5 has dropped these")
@pytest.mark.parametrize(
    "use",
    [
        lambda tok: dict(tok.encode_plus(*TEXTS[:2], truncation=True, max_length=9)),
        lambda tok: dict(tok.batch_encode_plus([TEXTS[:2], TEXTS[2:4]], padding=True)),
        lambda tok: dict(tok.prepare_for_model([7, 8], [9])),
        lambda tok: (tok.build_inputs_with_special_tokens([7]), tok.additional_special_tokens),
    ],
)
def test_the_methods_of_transformers_4_equal_the_reference(each_kind, use):
    assert use(each_kind[0]) == use(each_kind[1])


@pytest.mark.parametrize("switches", [{}, {"strip_accents": False, "tokenize_chinese_chars": False}])
def test_it_shows_how_it_was_set_up(switches, tmp_path):
    config = {"tokenizer_class": "BertTokenizer", "do_lower_case": True, **switches}
    folder = write_folder(tmp_path, vocab=WORDS, tokenizer_config=config)
    adapter, theirs = (kind.from_pretrained(folder) for kind in (AutoTokenizer, transformers.AutoTokenizer))
    for name in ("do_lower_case", "strip_accents", "tokenize_chinese_chars"):
        assert getattr(adapter, name) == adapter.init_kwargs[name] == theirs.init_kwargs[name]


def test_the_vocabulary_is_saved_as_the_tokenizers_library_saves_it(each_kind, tmp_path):
    def contents(paths):
        """The library may read a Unigram score with another last bit, so scores are rounded."""
        texts = {Path(path).name: Path(path).read_text("utf-8") for path in paths}
        return {
            name: json.loads(text, parse_float=lambda score: round(float(score), 6))
            if ".json" in name
            else text
            for name, text in texts.items()
        }

    adapter, theirs = each_kind
    saved = contents(adapter.save_vocabulary(tmp_path / "new", "a"))
    assert saved == contents(theirs.backend_tokenizer.model.save(str(tmp_path), "a"))


def test_it_has_wordsaws_own_calls_and_they_follow_its_settings(both):
    adapter, theirs = both
    for tok in both:
        tok.truncation_side = "left"
        tok.add_tokens(["sawyers"])
    assert list(adapter.encode_batch(TEXTS, max_length=5)) == theirs(TEXTS, max_length=5).input_ids
    assert adapter.count(TEXTS).tolist() == list(map(len, theirs(TEXTS).input_ids))
    assert adapter.chunk("One two. Three four.", 5) == ["One two. ", "Three four."]


@pytest.mark.parametrize("options", [{}, {"max_length": 6, "windows": True}])
def test_a_dataset_pads_its_batches(adapter, options, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS), "utf-8")
    batch = next(iter(TextDataset(tmp_path / "a.txt").map(adapter, **options).batch(3)))
    cut = {"max_length": 6, "truncation": True, "return_overflowing_tokens": True} if options else {}
    expected = reference(BERT)(TEXTS[:3], padding=True, **cut)
    assert batch["input_ids"].tolist() == expected.input_ids[:3]
    assert batch["attention_mask"].tolist() == expected.attention_mask[:3]


@pytest.mark.parametrize("model", [BERT, MPNET])
def test_a_new_vocabulary_is_learnt_from_batches_of_texts(model, tmp_path):
    old = AutoTokenizer.from_pretrained(model)
    renamed = {old.cls_token: "<start>"}
    new = old.train_new_from_iterator(iter([TEXTS] * 9), 90, None, ["<e1>"], renamed)
    assert len(new) <= 90 and len(old) > 30_000
    assert new.tokenize("Sawyers<e1>", add_special_tokens=True) == [
        "<start>",
        "sawyers",
        "<e1>",
        old.sep_token,
    ]
    assert (new.cls_token, new.model_max_length) == ("<start>", old.model_max_length)
    new.save_pretrained(tmp_path)
    assert new(TEXTS, TEXTS[::-1]) == transformers.AutoTokenizer.from_pretrained(tmp_path)(TEXTS, TEXTS[::-1])


def test_training_another_kind_of_vocabulary_is_refused_by_name():
    with pytest.raises(ValueError, match="BPE"):
        AutoTokenizer.from_pretrained(ROBERTA).train_new_from_iterator(TEXTS, 400)


def test_a_tokenizer_that_wordsaw_refuses_is_transformers_own(tmp_path, caplog):
    import tokenizers

    whole_words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0, "saw": 1}, "?"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast"}
    write_folder(tmp_path, tokenizer=json.loads(whole_words.to_str()), tokenizer_config=config)
    tok = AutoTokenizer.from_pretrained(tmp_path, model_max_length=7)
    assert (type(tok), tok.encode("saw")) == (transformers.PreTrainedTokenizerFast, [1])
    assert tok.model_max_length == 7
    (line,) = (record.getMessage() for record in caplog.records if record.name == "wordsaw")
    assert "WordLevel" in line and "\n" not in line


@pytest.mark.parametrize(
    ("model", "options"), [(BERT, {"add_eos_token": True}), (ROBERTA, {"never_split": ["C++"]})]
)
def test_an_option_that_wordsaw_cannot_follow_is_left_to_transformers(model, options):
    assert type(AutoTokenizer.from_pretrained(model, **options)) is type(reference(model))


def test_a_pickle_names_only_public_classes_and_keeps_all_attributes(both):
    adapter, _ = both
    adapter.add_special_tokens({"additional_special_tokens": ["<e1>"]})
    adapter.mine = 5
    data = pickle.dumps(adapter, 2)
    named = {name for code, name, _ in pickletools.genops(data) if code.name == "GLOBAL"}
    assert named <= {"wordsaw.transformers AutoTokenizer", "wordsaw Tokenizer", "_codecs encode"}
    opened = pickle.loads(data)
    assert (opened.mine, opened.all_special_tokens) == (5, adapter.all_special_tokens)


def test_changes_of_tokens_and_defaults_take_effect_and_are_saved(both, tmp_path):
    adapter, theirs = both
    for tok in both:
        assert tok.add_tokens(["Quixel"]) == 1
        assert tok.add_special_tokens({"eos_token": "<end>", "additional_special_tokens": ["<e1>"]}) == 2
        tok.pad_token, tok.padding_side, tok.model_max_length = tok.eos_token, "left", 9
    adapter.save_pretrained(tmp_path)
    saved = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert type(saved) is type(theirs)
    texts = ["QUIXEL <e1>", *TEXTS]
    for tok in adapter, saved, AutoTokenizer.from_pretrained(tmp_path), pickle.loads(pickle.dumps(adapter)):
        assert_same_call(tok, theirs, texts, padding=True, truncation=True)
        assert tok.all_special_tokens == theirs.all_special_tokens
        assert tok.tokenize(texts[0]) == theirs.tokenize(texts[0])


def test_the_missing_backend_is_named(adapter):
    with pytest.raises(AttributeError, match="save_pretrained"):
        adapter.backend_tokenizer.normalizer = None
    with pytest.raises(AttributeError, match="save_pretrained"):
        adapter.backend_tokenizer.to_str()


def test_scripts_that_need_offsets_accept_it(adapter):
    assert isinstance(adapter, transformers.PreTrainedTokenizerFast)


def test_a_chat_template_is_saved_and_loaded(both, tmp_path):
    both[0].chat_template = "{{ messages[0].content }}"
    both[0].save_pretrained(tmp_path)
    for kind in AutoTokenizer, transformers.AutoTokenizer:
        assert kind.from_pretrained(tmp_path).apply_chat_template([{"content": "a"}], return_dict=False) == [
            1037
        ]


def test_a_copy_changes_apart_from_its_original(adapter):
    copy.deepcopy(adapter).add_tokens(["quixel"])
    assert len(adapter) == 30522


def test_mpnet_has_its_own_template():
    assert_same_call(AutoTokenizer.from_pretrained(MPNET), reference(MPNET), TEXTS, TEXTS[::-1], padding=True)


def test_a_result_survives_pickling(adapter):
    assert_same_rows(
        pickle.loads(pickle.dumps(adapter(TEXTS, padding=True))), reference(BERT)(TEXTS, padding=True)
    )


def test_without_transformers_the_error_names_the_extra():
    program = "import sys; sys.modules['transformers'] = None; import wordsaw.transformers"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "wordsaw[transformers]"' in done.stderr


@each_case
def test_the_known_pitfalls(case, tmp_path):
    check(case, AutoTokenizer.from_pretrained, tmp_path)


@pytest.mark.parametrize("model", [BERT, ROBERTA])
def test_decoding_skips_ids_beyond_the_vocabulary(model):
    ours, theirs = AutoTokenizer.from_pretrained(model), reference(model)
    ids = [len(theirs), *theirs.encode("Sawing wood"), 10**6]
    assert ours.decode(ids) == theirs.decode(ids)
    assert ours.decode(len(theirs)) == theirs.decode(len(theirs)) == ""
    assert ours.batch_decode([ids, ids[1:3]]) == theirs.batch_decode([ids, ids[1:3]])
