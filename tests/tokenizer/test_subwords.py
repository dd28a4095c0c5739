"""Everything that a tokenizer does for WordPiece, it does for byte-level BPE and Unigram."""

import copy
import pickle
import shutil
from functools import cache
from random import Random

import pyarrow as pa
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.batches.comparing import assert_same_call, assert_same_look_ups, assert_same_rows
from tests.batches.test_against_reference import arguments, options
from tests.tokenizer import trained
from tests.tokenizer.folders import behaviour, lasting_folder, load_reference, write_folder
from tests.tokenizer.hub import model_folder
from tests.tokenizer.trained import PROBES, WRITERS, trained_folder
from wordsaw import AddedToken, Tokenizer
from wordsaw.scanner.json_fields import UnsupportedTokenizerError

pytestmark = pytest.mark.filterwarnings("ignore:.*max_length.* is ignored")

REAL_MODELS = [
    "FacebookAI/roberta-base",
    "openai-community/gpt2",
    "answerdotai/ModernBERT-base",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "albert/albert-base-v2",
]
each_trained = pytest.mark.parametrize("name", WRITERS)
each_model = pytest.mark.parametrize(
    "name", [*WRITERS, *(pytest.param(name, marks=pytest.mark.hub) for name in REAL_MODELS)]
)
PIECES = [
    " ",
    "  ",
    "the ",
    "saw",
    "'s",
    " 1887",
    "\n",
    ", ",
    "北京",
    "é",
    "e\u0301",
    "ﬁ",
    "🧿",
    " <mask> ",
    "[MASK] ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=9).map("".join)


def folder_of(name):
    return trained_folder(name) if name in WRITERS else model_folder(name)


@cache
def ours(name):
    return Tokenizer.from_pretrained(folder_of(name))


@cache
def reference(name):
    return load_reference(folder_of(name))


@cache
def saved_folder(name):
    folder = lasting_folder()
    ours(name).save_pretrained(folder)
    return folder


@each_trained
def test_the_tokenizers_library_agrees_on_the_saved_file(name):
    tok, theirs = ours(name), tokenizers.Tokenizer.from_file(str(saved_folder(name) / "tokenizer.json"))
    batch = tok(PROBES, PROBES[::-1])
    for row, expected in zip(
        batch.encodings, theirs.encode_batch(list(zip(PROBES, PROBES[::-1], strict=True))), strict=True
    ):
        assert (row.ids, row.tokens, row.type_ids) == (expected.ids, expected.tokens, expected.type_ids)
        assert (row.offsets, row.word_ids) == (expected.offsets, expected.word_ids)
        for skip in True, False:
            assert tok.decode(row.ids, skip) == theirs.decode(row.ids, skip)


@each_trained
def test_every_interface_gives_the_same_ids(name):
    tok = ours(name)
    expected = list(map(tok.encode, PROBES))
    assert tok(PROBES)["input_ids"] == tok.encode_batch(pa.array(PROBES)).to_list() == expected
    assert tok.encode_batch(PROBES * 400, threads=2).to_list() == expected * 400
    assert tok.count(PROBES).tolist() == list(map(tok.count, PROBES)) == list(map(len, expected))
    assert [tok.tokenize(text, add_special_tokens=True) for text in PROBES] == [
        tok(t).tokens() for t in PROBES
    ]
    assert tok.encode_batch(PROBES, max_length=6).to_list() == tok(PROBES, max_length=6)["input_ids"]


@each_trained
def test_copies_and_saved_files_keep_the_behaviour_and_the_fingerprint(name):
    tok = copy.copy(ours(name))
    tok.add_tokens(["Sawmill", AddedToken("<e1>", lstrip=True, normalized=False)])
    tok.save_pretrained(folder := lasting_folder())
    assert tok.fingerprint != ours(name).fingerprint
    for twin in pickle.loads(pickle.dumps(tok)), Tokenizer.from_pretrained(folder):
        assert (behaviour(twin, PROBES), twin.fingerprint) == (behaviour(tok, PROBES), tok.fingerprint)
    batch = tok(PROBES, truncation=True, max_length=8, stride=2, return_overflowing_tokens=True)
    assert_same_rows(pickle.loads(pickle.dumps(batch)), batch)


def test_each_pipeline_has_its_own_fingerprint():
    assert len({ours(name).fingerprint for name in WRITERS}) == len(WRITERS)


@pytest.mark.torch
@each_model
def test_a_folder_loads_as_in_transformers_and_again_once_saved(name):
    expected = behaviour(reference(name), PROBES)
    assert behaviour(ours(name), PROBES) == expected
    if "xlm-roberta-base" not in name:  # its twin has the same large vocabulary
        assert behaviour(load_reference(saved_folder(name)), PROBES) == expected
    assert [ours(name).tokenize(text) for text in PROBES] == list(map(reference(name).tokenize, PROBES))


@pytest.mark.torch
@each_model
@settings(max_examples=max(30, settings.default.max_examples // 10))
@given(st.sampled_from(["right", "left"]), st.booleans(), st.data(), options)
def test_any_call_equals_the_reference(name, side, in_words, data, options):
    both = ours(name), reference(name)
    if both[0].pad_token is None:
        options["padding"] = False
    samples = data.draw(arguments(st.lists(texts, min_size=1, max_size=4) if in_words else texts))
    try:
        both[0].truncation_side = both[1].truncation_side = side
        if results := assert_same_call(*both, *samples, **options, is_split_into_words=in_words):
            assert_same_look_ups(*results, chars=6)
    finally:
        both[0].truncation_side = both[1].truncation_side = "right"


@pytest.mark.torch
@each_model
def test_random_ids_decode_as_in_the_reference(name):
    tok, random = ours(name), Random(0)
    rows = [
        random.choices(range(random.choice([300, len(tok)]) % (len(tok) + 1)), k=n % 9) for n in range(200)
    ]
    for skip, clean in (False, False), (True, True):
        assert tok.batch_decode(rows, skip, clean) == reference(name).batch_decode(rows, skip, clean)
    for tokens in map(tok.convert_ids_to_tokens, rows):
        assert tok.convert_tokens_to_string(tokens) == reference(name).convert_tokens_to_string(tokens)


@pytest.mark.torch
@pytest.mark.parametrize("name", ["roberta", "generic bpe", "xlm-roberta", "albert", "deberta"])
def test_tokens_are_added_as_in_the_reference(name):
    both = copy.copy(ours(name)), copy.deepcopy(reference(name))
    for tok in both:
        stripping = tokenizers.AddedToken("<e1>", lstrip=True, rstrip=True)
        assert tok.add_tokens(["Saw mill", stripping, tokenizers.AddedToken("oa", single_word=True)]) == 3
        tok.add_special_tokens({"extra_special_tokens": ["<e2>"]})
    lines = ["the Saw mill,saw mill  <e1>  oak oa.", "<e2>the <e2> saw<e1>"]
    assert_same_call(*both, lines, lines[::-1], return_offsets_mapping=True)


def test_an_added_token_decodes_as_text_beside_byte_pieces():
    tok = copy.copy(ours("roberta"))
    tok.add_tokens(["thé", "木头 ok"])
    ids = tok.encode("un thé 木头 ok 😀", add_special_tokens=False)
    assert (
        tok.decode(ids) == tok.convert_tokens_to_string(tok.convert_ids_to_tokens(ids)) == "un thé 木头 ok 😀"
    )
    assert tok.decode(tok.encode("🧿", add_special_tokens=False)[:-1]) == "\ufffd"


def test_a_prefix_space_is_not_trimmed_off_a_span_that_lacks_it():
    text = "the<mask>the <mask> the"
    batch = ours("roberta with a prefix space")(text, add_special_tokens=False)
    assert [text[start:end] for start, end in batch[0].offsets] == ["the", "<mask>", "the", "<mask>", "the"]


def test_a_file_of_the_generic_class_honours_add_prefix_space():
    assert Tokenizer(trained_folder("generic bpe"), add_prefix_space=True).tokenize("the") == ["Ġthe"]
    assert "▁" not in "".join(
        Tokenizer(trained_folder("generic unigram"), add_prefix_space=False).tokenize("the")
    )


@pytest.mark.parametrize("name", ["roberta", "xlm-roberta"])
def test_each_token_has_the_span_of_its_word_even_if_that_is_cut(name):
    text = "the " + "zebu" * 60 + " saw"
    batch = ours(name)(text, add_special_tokens=False)
    assert sorted(set(batch.word_spans())) == [(0, 3), (4, 244), (245, 248)]
    assert ours(name)(text, add_special_tokens=False, max_length=5).word_spans()[-1] == (4, 244)


def test_an_older_tokenizer_json_loads_alike(tmp_path):
    bpe, unigram = copy.deepcopy((trained.bpe_files()[0], trained.unigram_file()))
    bpe["model"]["merges"] = list(map(" ".join, bpe["model"]["merges"]))
    unigram["pre_tokenizer"] = unigram["decoder"] = {
        "type": "Metaspace",
        "replacement": "▁",
        "add_prefix_space": True,
    }
    for file, new in (bpe, trained.bpe_files()[0]), (unigram, trained.unigram_file()):
        del file["model"]["type"]
        prints = [Tokenizer(write_folder(tmp_path, tokenizer=each)).fingerprint for each in (file, new)]
        assert prints[0] == prints[1]


@pytest.mark.parametrize(("name", "end"), [("vocab.json", b"\r\n"), ("merges.txt", b" \r")])
def test_either_file_of_a_pair_loads_both_whatever_their_line_ends(name, end, tmp_path):
    shutil.copytree(trained_folder("roberta from merges"), tmp_path, dirs_exist_ok=True)
    for path in tmp_path.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", end) + end)
    assert Tokenizer(tmp_path / name).fingerprint == ours("roberta from merges").fingerprint


def test_a_lone_sentencepiece_model_needs_its_class(tmp_path):
    path = shutil.copy(trained_folder("xlm-roberta") / "sentencepiece.bpe.model", tmp_path / "mine.model")
    with pytest.raises(ValueError, match="tokenizer_class='XLMRobertaTokenizer'"):
        Tokenizer(path)
    assert (
        Tokenizer(path, tokenizer_class="XLMRobertaTokenizer").fingerprint == ours("xlm-roberta").fingerprint
    )


def changed(file, **changes):
    return file | {key: file[key] | value for key, value in changes.items()}


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda bpe, _: changed(bpe, model={"dropout": 0.1}), "dropout"),
        (lambda bpe, _: changed(bpe, model={"ignore_merges": True}), "ignore_merges"),
        (lambda bpe, _: changed(bpe, model={"end_of_word_suffix": "</w>"}), "end_of_word_suffix"),
        (lambda bpe, _: changed(bpe, model={"vocab": {"a": 0}, "merges": []}), "lacks the byte 0x00"),
        (lambda bpe, _: changed(bpe, pre_tokenizer={"use_regex": False}), "use_regex"),
        (lambda bpe, _: changed(bpe, pre_tokenizer={"type": "Split"}), "Split"),
        (lambda bpe, _: changed(bpe, pre_tokenizer={"type": "Whitespace"}), "Whitespace"),
        (lambda _, unigram: changed(unigram, model={"byte_fallback": True}), "byte_fallback"),
        (lambda _, unigram: changed(unigram, model={"unk_id": None}), "without an unk_id"),
        (lambda _, unigram: changed(unigram, pre_tokenizer={"split": False}), "split: false"),
        (lambda _, unigram: changed(unigram, normalizer={"type": "Nmt"}), "Nmt"),
    ],
)
def test_other_steps_are_refused_by_name(make, name, tmp_path):
    write_folder(tmp_path, tokenizer=make(trained.bpe_files()[0], trained.unigram_file()))
    with pytest.raises(UnsupportedTokenizerError, match=name):
        Tokenizer(tmp_path)


@pytest.mark.parametrize(
    ("config", "name"),
    [({"model_type": "bert"}, "BertTokenizer runs WordPiece"), ({"model_type": "qwen2"}, "qwen2")],
)
def test_a_class_that_would_overrule_the_file_is_refused(config, name, tmp_path):
    write_folder(tmp_path, tokenizer=trained.bpe_files()[0], config=config)
    with pytest.raises(UnsupportedTokenizerError, match=name):
        Tokenizer(tmp_path)
    assert Tokenizer(tmp_path, tokenizer_class=trained.GENERIC).encode("the") == ours("roberta").encode("the")


@pytest.mark.parametrize(
    ("name", "file", "damage", "cause"),
    [
        ("roberta from merges", "merges.txt", lambda data: data + b"a b c\n", "not two tokens"),
        (
            "roberta from merges",
            "merges.txt",
            lambda data: data + b"z z\n",
            "'zz', which the vocabulary lacks",
        ),
        ("roberta from merges", "merges.txt", lambda data: b"", "no merges"),
        ("roberta from merges", "vocab.json", lambda data: data[:-9], "not valid JSON"),
        (
            "roberta",
            "tokenizer.json",
            lambda data: data.replace(b'"merges": [', b'"merges": [5,'),
            "merge 1 is 5",
        ),
        ("generic unigram", "tokenizer.json", lambda data: data.replace(b'", 0.0]', b'", NaN]'), "score"),
        (
            "generic unigram",
            "tokenizer.json",
            lambda data: data.replace(b'"unk_id": 3', b'"unk_id": 999'),
            "999",
        ),
        ("t5", "spiece.model", lambda data: data[:1000], "damaged"),
        ("t5", "spiece.model", lambda data: data[:-1000], "damaged"),
        ("t5", "spiece.model", lambda data: b"", "damaged"),
        ("t5", "spiece.model", lambda data: b"<html>Not found</html>", "no SentencePiece model"),
        ("t5", "spiece.model", lambda data: trained.sentencepiece_model(model_type="bpe"), "type BPE"),
    ],
)
def test_a_damaged_file_is_named_with_the_cause(name, file, damage, cause, tmp_path):
    shutil.copytree(trained_folder(name), tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_bytes(damage((tmp_path / file).read_bytes()))
    with pytest.raises(ValueError, match=f"{file}.*{cause}"):
        Tokenizer(tmp_path)


def test_berts_options_do_not_pass_in_silence():
    with pytest.warns(UserWarning, match="do_lower_case=True has no effect"):
        Tokenizer(trained_folder("roberta"), do_lower_case=True)
    with pytest.raises(ValueError, match="never_split"):
        Tokenizer(trained_folder("roberta"), never_split=["C++"])
