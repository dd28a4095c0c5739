import copy
import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from tests.tokenizer.folders import PROBES, WORDS, behaviour, load_reference, pipeline, write_folder
from wordsaw import AddedToken, BasicTokenizer, Tokenizer
from wordsaw.scanner.added_tokens import FLAGS

END = len(WORDS)


@pytest.fixture
def tok():
    return Tokenizer(WORDS)


def test_one_text_gives_pieces_ids_words_and_a_count(tok):
    text = "Saws, 中国[MASK]!"
    assert tok.tokenize(text) == ["saw", "##s", "[UNK]", "中", "国", "[MASK]", "!"]
    assert tok.encode(text) == [2, 5, 6, 1, 9, 10, 4, 12, 3]
    assert tok.encode(text, add_special_tokens=False) == tok.convert_tokens_to_ids(tok.tokenize(text))
    assert tok.words(text) == ["saws", ",", "中", "国", "[MASK]", "!"]
    assert tok.count(text) == 9


def test_a_pair_gets_the_template_unless_its_second_text_is_empty(tok):
    assert tok.tokenize("saw", "!", add_special_tokens=True) == ["[CLS]", "saw", "[SEP]", "!", "[SEP]"]
    assert tok.encode("saw", " ") == [2, 5, 3, 3]
    assert tok.encode("saw", "") == [2, 5, 3]


def test_encode_takes_the_keywords_of_a_call(tok):
    assert tok.encode("saws saws", truncation=True, max_length=4) == [2, 5, 6, 3]
    assert tok.encode(text="saw", text_pair="!", padding="max_length", max_length=6) == [2, 5, 3, 12, 3, 0]
    with pytest.raises(TypeError, match="max_len"):
        tok.encode("saw", max_len=4)


def test_a_column_gives_ids_words_and_counts(tok):
    texts = ["saws!", "", "中"]
    rows = tok.encode_batch(texts)
    assert rows.to_list() == [tok.encode(text) for text in texts]
    assert (rows.values.dtype, rows.row_splits.dtype) == (np.int32, np.int64)
    assert tok.words(texts).to_list() == [["saws", "!"], [], ["中"]]
    assert tok.count(texts).tolist() == [5, 2, 3]
    assert tok.count(texts, add_special_tokens=False).tolist() == [3, 0, 1]


def test_empty_input_gives_empty_results(tok):
    assert tok.tokenize("") == tok.words("") == tok.encode("", add_special_tokens=False) == []
    assert tok.encode_batch([]).to_list() == tok.count([]).tolist() == tok.words([]).to_list() == []


def test_max_length_counts_the_template_and_cuts_on_the_truncation_side(tok):
    assert tok.encode_batch(["saws!", "saw"], max_length=4).to_list() == [[2, 5, 6, 3], [2, 5, 3]]
    assert tok.encode_batch(["saws!"], False, 1)[0] == [5]
    assert tok.encode_batch(["saws!"], max_length=tok.model_max_length)[0] == tok.encode("saws!")
    tok.truncation_side = "left"
    assert tok.encode_batch(["saws!"], max_length=4)[0] == [2, 6, 12, 3]
    with pytest.raises(ValueError, match="max_length is 1"):
        tok.encode_batch(["saw"], max_length=1)


def test_a_misspelled_side_is_refused_by_every_call(tok):
    tok.truncation_side = "Left"
    for call in tok, tok.encode_batch:
        with pytest.raises(ValueError, match="truncation_side must be one of"):
            call(["saws!"], max_length=4)


@pytest.mark.parametrize("texts", ["saw", ["saw"], ["saw"] * 300])
def test_threads_must_be_an_integer_however_few_the_texts(tok, texts):
    tok(texts, threads=1)
    for call in tok, tok.count, tok.words, lambda texts, threads: tok.encode_batch([*texts], threads=threads):
        for threads in 1.5, 1.0:
            with pytest.raises(TypeError, match="threads must be an integer"):
                call(texts, threads=threads)


@pytest.mark.parametrize("wrong", [None, 5, b"saw", ["saw"]])
def test_what_is_not_text_is_refused(tok, wrong):
    for call in (tok.encode, tok.tokenize, lambda value: tok.encode("saw", value or 0)):
        with pytest.raises(TypeError, match="str"):
            call(wrong)
    with pytest.raises(TypeError, match="row 1"):
        tok.count(["saw", wrong])


def test_subclasses_of_str_are_text(tok):
    class Label(str):
        pass

    for text in (Label("saws 中"), np.str_("saws 中")):
        assert tok.encode(text) == tok.encode_batch([text])[0] == [2, 5, 6, 9, 3]


def test_never_split_keeps_whole_words_in_their_case():
    tok = Tokenizer([*WORDS, "C++", "Saw"], do_lower_case=True, never_split=["C++", "Saws"])
    assert tok.tokenize("C++ Saws Saws! SAWS") == ["C++", "Saw", "##s", "saw", "##s", "!", "saw", "##s"]


def test_without_basic_tokenization_only_white_space_splits():
    tok = Tokenizer([*WORDS, "Saw!"], do_basic_tokenize=False)
    assert tok.tokenize("Saw! café\n中国 [MASK]") == ["Saw!", "café", "中", "##国", "[MASK]"]


flagged = st.fixed_dictionaries(
    {"content": st.sampled_from(["saw", "<e1>", "Oak", "<e2>", ""])},
    optional=dict.fromkeys(FLAGS, st.booleans()),
)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return load_reference(write_folder(folder, vocab=WORDS, config={"model_type": "bert"}))


@given(st.lists(st.tuples(flagged, st.booleans()), max_size=4, unique_by=lambda step: step[0]["content"]))
@pytest.mark.torch
def test_tokens_are_added_as_in_the_reference(reference, steps):
    ours, theirs = Tokenizer(WORDS), copy.deepcopy(reference)
    for fields, special in steps * 2:
        count = theirs.add_tokens([tokenizers.AddedToken(**fields)], special)
        assert ours.add_tokens([AddedToken(**fields)], special) == count
        assert ours.add_tokens(tokenizers.AddedToken(**fields), special) == 0
    assert behaviour(ours) == behaviour(theirs)


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.torch
def test_special_tokens_are_added_as_in_the_reference(reference, replace):
    ours, theirs = Tokenizer(WORDS), copy.deepcopy(reference)
    for step in (
        {"additional_special_tokens": ["<e1>", "saw"]},
        {"pad_token": "<pad>", "cls_token": "<cls>", "extra_special_tokens": ["<e2>"]},
    ):
        assert ours.add_special_tokens(step, replace) == theirs.add_special_tokens(step, replace)
        assert behaviour(ours) == behaviour(theirs)


def test_an_added_token_is_shown_as_it_was_added(tok):
    tok.add_tokens("Oak")
    assert tok.tokenize("OAK") == tok.convert_ids_to_tokens([END]) == [tok.decode(END)] == ["Oak"]


def test_a_refused_addition_changes_nothing(tok):
    with pytest.raises(TypeError, match="not int"):
        tok.add_tokens(["oak", 5])
    with pytest.raises(ValueError, match="'pad' is no role"):
        tok.add_special_tokens({"bos_token": "<s>", "pad": "<pad>"})
    assert len(tok) == END


def test_a_role_can_be_given_to_a_known_token_only(tok):
    tok.pad_token = "[SEP]"
    assert tok(["saw", ""], padding=True)["input_ids"][1] == [2, 3, 3]
    tok.pad_token_id = 4
    assert tok.pad_token == "[MASK]"
    with pytest.raises(ValueError, match="add_special_tokens"):
        tok.pad_token = "<pad>"


def test_changing_what_went_in_or_came_out_leaves_the_tokenizer_alone():
    vocab, token = {word: number for number, word in enumerate(WORDS)}, AddedToken("oak")
    tok = Tokenizer(vocab)
    tok.add_tokens(token)
    before = copy.deepcopy(behaviour(tok))
    vocab.clear()
    tok.get_vocab().clear()
    token.content = tok.added_tokens_decoder[END].content = "elm"
    assert behaviour(pickle.loads(pickle.dumps(tok))) == before


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda tok: pickle.loads(pickle.dumps(tok))])
def test_a_copy_has_all_settings_and_its_own_added_tokens(duplicate):
    tok = Tokenizer(WORDS, never_split=["café's"], split_special_tokens=True, max_input_chars_per_word=9)
    tok.add_tokens("Oak")
    tok.padding_side = "left"
    twin = duplicate(tok)
    assert behaviour(twin) == behaviour(tok)
    assert twin.fingerprint == tok.fingerprint
    twin.add_tokens("elm")
    assert (tok.tokenize("elm"), twin.tokenize("elm")) == (["[UNK]"], ["elm"])


def test_pickles_name_only_public_classes(tok):
    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    named, batch = set(), tok(PROBES, PROBES, return_offsets_mapping=True)
    Recorder(
        io.BytesIO(pickle.dumps([tok, batch, batch.encodings, AddedToken("a"), BasicTokenizer()]))
    ).load()
    classes = {f"wordsaw.{name}" for name in ("Tokenizer", "Batch", "AddedToken", "BasicTokenizer")}
    assert named == {*classes, "builtins.getattr"}


def test_use_does_not_change_the_pickle(tok):
    before = pickle.dumps(tok)
    tok.batch_decode(tok(PROBES, truncation=True, max_length=5)["input_ids"])
    assert pickle.dumps(tok) == before


def test_the_fingerprint_changes_with_whatever_changes_ids(tok):
    others = [
        {"do_lower_case": False},
        {"never_split": ["a"]},
        {"split_special_tokens": True},
        {"cls_token": "s"},
    ]
    prints = [tok.fingerprint, Tokenizer(WORDS[::-1]).fingerprint]
    prints += [Tokenizer(WORDS, **options).fingerprint for options in others]
    tok.add_tokens("saw")
    assert len({*prints, tok.fingerprint}) == 7


def test_loading_a_file_and_encoding_imports_nothing_heavy(tmp_path):
    program = "import sys, wordsaw; wordsaw.Tokenizer.from_pretrained(sys.argv[1]).encode('saw')"
    program += "; print(*sys.modules)"
    write_folder(tmp_path, tokenizer=pipeline())
    loaded = set(subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True).split())
    assert "wordsaw.scanner.engine" in loaded
    assert not loaded & {"numpy", "dataclasses", "huggingface_hub", "nanoarrow", "concurrent.futures"}


def test_a_pickle_keeps_the_attributes_of_the_compiled_base():
    tok = Tokenizer(["[UNK]", "[", "]", "sep"], split_special_tokens=True, padding_side="left")
    copied = pickle.loads(pickle.dumps(tok))
    assert (copied.tokenize("[SEP]"), copied.padding_side) == (["[", "sep", "]"], "left")
