"""Files and options resolve to the settings that `AutoTokenizer` arrives at."""

import json

import pytest

from tests.tokenizer.folders import CASED, SPECIAL, WORDS, behaviour, load_reference, pipeline, write_folder
from tests.tokenizer.hub import model_folder
from wordsaw import AddedToken, Tokenizer

END = len(CASED)
BERT = {"tokenizer_class": "BertTokenizer", "do_lower_case": False}
GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast", "unk_token": "[UNK]"}
STORED = {
    "truncation": {"direction": "Left", "max_length": 4, "strategy": "LongestFirst", "stride": 0},
    "padding": {"strategy": {"Fixed": 9}, "direction": "Left", "pad_to_multiple_of": None}
    | {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"},
}
ODD_MODEL = {"continuing_subword_prefix": "", "max_input_chars_per_word": 10}
ROBERTA = {"type": "RobertaProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2], "trim_offsets": True}


def token(content, **flags):
    return AddedToken(content, **flags).fields()


def template(single, pair):
    from tokenizers import processors

    special = [("[CLS]", 2), {"id": "two", "ids": [3, 4], "tokens": ["[SEP]", "[MASK]"]}]
    return json.loads(processors.TemplateProcessing(single, pair, special).__getstate__())


def bert(config=None, **files):
    return {"tokenizer_config": BERT | (config or {}), "vocab": CASED, **files}


def generic(config=None, **changes):
    return {"tokenizer_config": GENERIC | (config or {}), "tokenizer": pipeline(**changes)}


CLASSES = """BertTokenizerFast ConvBertTokenizer DistilBertTokenizer DPRContextEncoderTokenizer
ElectraTokenizer FunnelTokenizer LayoutLMTokenizer MobileBertTokenizer MPNetTokenizer MPNetTokenizerFast"""
FOLDERS = {
    "vocab.txt": bert(),
    "tokenizer.json wins over vocab.txt": bert(tokenizer=pipeline(WORDS)),
    "the class ignores the file's pipeline": bert(tokenizer=pipeline(model=ODD_MODEL, post_processor=None)),
    "the class lower-cases by default": {"config": {"model_type": "bert"}, "tokenizer": pipeline()},
    "the class comes from config.json": {"config": {"tokenizer_class": "BertTokenizer"}, "vocab": WORDS},
    "model type distilbert": {"config": {"model_type": "distilbert"}, "vocab": WORDS},
    "model type mpnet": {"config": {"model_type": "mpnet"}, "vocab": WORDS},
    "the declared class wins": generic() | {"config": {"model_type": "bert"}},
    "accents kept": bert({"do_lower_case": True, "strip_accents": False, "tokenize_chinese_chars": False}),
    "accents stripped": bert({"strip_accents": True}),
    "slow options in the config": bert({"never_split": ["café's"], "do_basic_tokenize": False}),
    "defaults of calls": bert({"max_len": 7, "padding_side": "left", "clean_up_tokenization_spaces": True}),
    "split special tokens": bert({"split_special_tokens": True, "model_input_names": ["input_ids"]}),
    "stored directions": bert(tokenizer=pipeline(**STORED)),
    "special tokens that the vocabulary lacks": bert(
        {"bos_token": "<s>"}, vocab=["[UNK]", *CASED[5:], *"abcd"]
    ),
    "no mask token": bert({"mask_token": None}),
    "other special tokens": bert({"additional_special_tokens": ["<e1>", "<e2>"], "image_token": "<img>"}),
    "named extra tokens": bert({"extra_special_tokens": {"image_token": "<img>"}}),
    "a role with flags": bert({"mask_token": token("[MASK]", lstrip=True) | {"__type": "AddedToken"}}),
    "special_tokens_map.json": bert(
        {"pad_token": "saw"},
        special_tokens_map={"pad_token": token("<pad>", rstrip=True), "additional_special_tokens": ["<e1>"]},
    ),
    "added_tokens.json": bert(
        {"additional_special_tokens": ["<e1>"]}, added_tokens={"<e1>": END + 1, "Oak": END}
    ),
    "added tokens of tokenizer.json": bert(tokenizer=pipeline(added=["Oak", "[MASK]", "<e1>"])),
    "the config's added tokens win": bert(
        {"added_tokens_decoder": {END: token("<e2>", lstrip=True), 4: token("[MASK]")}},
        tokenizer=pipeline(added=["Oak"]),
        special_tokens_map={"pad_token": "<pad>"},
    ),
    "added tokens with a gap": bert({"added_tokens_decoder": {END + 5: token("Oak")}}),
    "generic": generic({"do_lower_case": True, "pad_token": "<pad>", "mask_token": "[MASK]"}),
    "generic with stored padding": generic(**STORED),
    "generic with added tokens": generic({"added_tokens_decoder": {END + 1: token("<e1>")}}, added=["Oak"]),
    "generic with an odd model": generic(
        model=ODD_MODEL, decoder={"type": "WordPiece", "prefix": "#", "cleanup": False}
    ),
    "generic with few steps": generic(normalizer=None, post_processor=None, decoder=None),
    "generic on white space": generic(
        normalizer={"type": "Lowercase"}, pre_tokenizer={"type": "WhitespaceSplit"}
    ),
    "generic with a sequence": generic(
        normalizer={"type": "Sequence", "normalizers": [{"type": "Lowercase"}]}
    ),
    "generic with RoBERTa's template": generic(post_processor=ROBERTA | {"add_prefix_space": True}),
    "generic with its own template": generic(post_processor=template("$A:1 two", "[CLS]:2 $A two:1 $B:3")),
    **{name: bert({"tokenizer_class": name, "unk_token": "[UNK]"}) for name in CLASSES.split()},
    "ConvBERT keeps the file": bert(
        {"tokenizer_class": "ConvBertTokenizer"}, tokenizer=pipeline(model=ODD_MODEL)
    ),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("files", FOLDERS.values(), ids=FOLDERS)
@pytest.mark.torch
def test_a_folder_loads_as_in_transformers_and_again_once_saved(files, tmp_path):
    folder = write_folder(tmp_path / "model", **files)
    tok = Tokenizer.from_pretrained(folder)
    expected = behaviour(load_reference(folder))
    assert behaviour(tok) == expected
    tok.save_pretrained(folder)  # over the old files, of which some stay
    assert behaviour(load_reference(folder)) == expected
    assert behaviour(Tokenizer.from_pretrained(folder)) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"do_lower_case": True},
        {"strip_accents": None, "tokenize_chinese_chars": False},
        {"model_max_length": 9, "truncation_side": "left", "pad_token": "<pad>", "unk_token": "saw"},
        {"extra_special_tokens": ["<e2>"], "cls_token": "<cls>"},
    ],
)
@pytest.mark.torch
def test_options_win_over_the_files(options, tmp_path):
    write_folder(tmp_path, **bert({"strip_accents": True}, special_tokens_map={"pad_token": "[PAD]"}))
    ours, theirs = Tokenizer.from_pretrained(tmp_path, **options), load_reference(tmp_path, **options)
    assert behaviour(ours) == behaviour(theirs)


@pytest.mark.parametrize(
    "model", ["google-bert/bert-base-chinese", "sentence-transformers/all-mpnet-base-v2"]
)
@pytest.mark.hub
@pytest.mark.torch
def test_real_models_load_as_in_transformers(model):
    folder = model_folder(model)
    assert behaviour(Tokenizer.from_pretrained(folder)) == behaviour(load_reference(folder))


def test_options_apply_to_a_generic_tokenizer_too(tmp_path):
    write_folder(tmp_path, **generic())
    assert Tokenizer.from_pretrained(tmp_path).tokenize("Café") == ["Café"]
    assert Tokenizer.from_pretrained(tmp_path, do_lower_case=True).tokenize("Café") == ["cafe"]


def test_a_file_is_read_with_the_config_beside_it(tmp_path):
    write_folder(tmp_path, **bert({"model_max_length": 7}, tokenizer=pipeline([*SPECIAL, "S", "##aw"])))
    from_text, from_json = (Tokenizer.from_pretrained(tmp_path / n) for n in ("vocab.txt", "tokenizer.json"))
    assert (from_text.tokenize("Saw"), from_json.tokenize("Saw")) == (["Saw"], ["S", "##aw"])
    assert from_text.model_max_length == from_json.model_max_length == 7
    assert Tokenizer(vocab_file=tmp_path / "vocab.txt").tokenize("Saw") == ["Saw"]


def test_a_lone_tokenizer_json_decides_everything_and_can_pad(tmp_path):
    tok = Tokenizer.from_pretrained(write_folder(tmp_path, tokenizer=pipeline()) / "tokenizer.json")
    assert tok.tokenize("Saw [MASK]") == ["Saw", "[MASK]"]
    assert (tok.pad_token_id, tok.mask_token_id) == (0, 4)


def test_a_cased_vocabulary_is_never_lowered_by_default(tmp_path):
    write_folder(tmp_path, vocab=CASED)
    for source in (CASED, tmp_path, tmp_path / "vocab.txt"):
        with pytest.raises(ValueError, match="do_lower_case=False"):
            Tokenizer(source)
        assert Tokenizer(source, do_lower_case=False).tokenize("Saw") == ["Saw"]
    assert Tokenizer(WORDS).tokenize("Saw") == ["saw"]


def test_markers_and_stray_capitals_do_not_make_a_vocabulary_cased():
    many = [*WORDS, *(f"w{number}" for number in range(30_000))]
    for vocab in [*WORDS, "<S>", "[UNUSED1]"], [*many, "NASA", "iPhone", "##Ⅱ", "A"]:
        assert Tokenizer(vocab).tokenize("Saw") == ["saw"]
    with pytest.raises(ValueError, match="do_lower_case=False"):
        Tokenizer([*many, *"ABCDEFGHIJKLMNOPQRSTUVWXYZ"])


def test_from_pretrained_runs_the_init_of_a_subclass(tmp_path):
    class Tagged(Tokenizer):
        def __init__(self, vocab, tag="none", **options):
            super().__init__(vocab, **options)
            self.tag = tag

    write_folder(tmp_path, **bert())
    assert Tagged.from_pretrained(tmp_path).tag == "none"
    tagged = Tagged.from_pretrained(tmp_path, tag="mine", do_lower_case=True)
    assert (tagged.tag, tagged.tokenize("Saw")) == ("mine", ["saw"])


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        (FOLDERS["the class lower-cases by default"], "disagree on lower_case"),
        (FOLDERS["the class ignores the file's pipeline"], "max_input_chars_per_word"),
        (FOLDERS["added tokens with a gap"], f"'Oak' the id {END + 5}, but it gets {END}"),
        ({"config": {"model_type": "bert"}, "vocab": CASED}, "has capitals"),
    ],
)
def test_following_transformers_against_the_files_gives_a_warning(files, warning, tmp_path):
    with pytest.warns(UserWarning, match=warning) as caught:
        Tokenizer.from_pretrained(write_folder(tmp_path, **files))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (generic(model={"type": "BPE", "merges": []}), "BPE"),
        (generic(model={"type": None, "vocab": [["a", 0.0]]}), "Unigram"),
        (bert({"tokenizer_class": "RobertaTokenizer"}, tokenizer=pipeline(model={"type": "BPE"})), "BPE"),
        (generic(pre_tokenizer={"type": "UnicodeScripts"}), "UnicodeScripts"),
        (generic(decoder={"type": "CTC"}), "CTC"),
        (generic(post_processor={"type": "Other"}), "Other"),
        (generic(post_processor=template("$A", "$B $A")), "template"),
        (bert({"tokenizer_class": "BertJapaneseTokenizer"}), "BertJapaneseTokenizer"),
        ({"config": {"model_type": "roformer"}, "tokenizer": pipeline()}, "RoFormerTokenizer"),
        ({"config": {"model_type": "esm"}, "vocab": WORDS}, "esm"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(files, name, tmp_path):
    with pytest.raises(ValueError, match=f"{name}.* cannot reproduce"):
        Tokenizer.from_pretrained(write_folder(tmp_path, **files))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("tokenizer.json", b'{"model": ', "not valid JSON"),
        ("tokenizer.json", b"[" * 100_000, "not valid JSON"),
        ("tokenizer.json", b"[]", "JSON object"),
        ("tokenizer.json", b'{"saw": 0}', "no 'model'"),
        ("tokenizer.json", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("tokenizer.json", b'{"model": {"type": "WordPiece", "vocab": {"a": -1}}}', "id of 'a' is -1"),
        ("tokenizer.json", b'{"model": {"type": "WordPiece", "vocab": {"a": 3000000}}}', "2,097,150"),
        ("tokenizer_config.json", b'{"do_lower_case": "false"}', "do_lower_case must be a bool"),
        ("tokenizer_config.json", b'{"added_tokens_decoder": {"x": {}}}', "where an id belongs"),
        ("special_tokens_map.json", b'{"pad_token": 5}', "pad_token"),
        ("vocab.txt", b"", "empty"),
        ("vocab.txt", "[UNK]\nsaw".encode("utf-16"), "not UTF-8"),
        ("vocab.txt", "[UNK]\ncafé".encode("cp1252"), r"not UTF-8 text \(line 2\)"),
        ("vocab.txt", b"[UNK]\rsaw\r", "LF or CRLF"),
        ("vocab.txt", b"[UNK]\t0\nsaw\t1\n", "one bare token"),
        ("vocab.txt", b"saw\n", "unk_token="),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_broken_file_is_named_with_the_cause(name, content, cause, tmp_path):
    write_folder(tmp_path, **bert())
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        Tokenizer.from_pretrained(tmp_path)


def test_files_saved_on_windows_load_like_clean_ones(tmp_path):
    clean = behaviour(Tokenizer.from_pretrained(write_folder(tmp_path, **bert())))
    for path in tmp_path.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n"))
    assert behaviour(Tokenizer.from_pretrained(tmp_path)) == clean


@pytest.mark.torch
def test_vocab_txt_is_trimmed_as_by_the_reference(tmp_path):
    write_folder(tmp_path, **bert(vocab=[*WORDS, "a\x1c", "b\u3000\x85", " c", "d\u200b", "", "e"]))
    assert Tokenizer.from_pretrained(tmp_path).get_vocab() == load_reference(tmp_path).get_vocab()


@pytest.mark.parametrize(
    ("vocab", "options", "error", "cause"),
    [
        (WORDS, {"lower_case": True}, TypeError, "unknown option 'lower_case'"),
        (WORDS, {"do_lower_case": "no"}, ValueError, "do_lower_case"),
        (WORDS, {"never_split": "saw"}, ValueError, "never_split must be a list"),
        (WORDS, {"padding_side": "top"}, ValueError, "padding_side"),
        (WORDS, {"max_input_chars_per_word": -1}, ValueError, "max_input_chars_per_word"),
        (WORDS, {"cls_token": None}, ValueError, "cls_token"),
        ({"[UNK]": "0"}, {}, TypeError, "str to int"),
        (set(WORDS), {}, TypeError, "not set"),
        (None, {}, TypeError, "vocab must be"),
        ("google-bert/bert-base-cased", {}, FileNotFoundError, "from_pretrained"),
    ],
)
def test_bad_arguments_are_named(vocab, options, error, cause):
    with pytest.raises(error, match=cause):
        Tokenizer(vocab, **options)
