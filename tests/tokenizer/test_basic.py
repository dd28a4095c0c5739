"""`BasicTokenizer` gives MindSpore's tokens without its defects, and spans in the original text."""

import json
import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pyarrow
import pytest
import unicodedata2 as ucd
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tokenizer.basic_reference import AWKWARD, OPTIONS, basic_tokens
from wordsaw import BasicTokenizer

CASES = list(map(json.loads, Path(__file__).with_name("mindspore_cases.jsonl").read_bytes().splitlines()))
WITHOUT_DEFECT = {"A[MASK]b": ["a", "[MASK]", "b"], "[a [MASK] b": ["[", "a", "[MASK]", "b"], " ": []}
awkward_texts = st.lists(st.sampled_from(AWKWARD), max_size=25).map("".join)


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_cases_recorded_from_mindspore(case):
    options, expected = dict(case["options"]), case["expected"]
    if options.pop("with_offsets", False):
        expected = expected["tokens"]
    if case["from"].endswith("defect"):
        expected = WITHOUT_DEFECT[case["input"]]
    assert BasicTokenizer(**options).tokenize(case["input"]) == expected


@settings(max_examples=400)
@given(st.sampled_from(OPTIONS), st.lists(awkward_texts, max_size=4))
def test_all_options_and_containers_equal_the_plain_model(options, texts):
    basic, expected = BasicTokenizer(**options), [basic_tokens(text, **options) for text in texts]
    assert list(map(basic, texts)) == expected
    assert basic.tokenize_batch(texts).to_list() == expected
    assert pyarrow.array(basic.tokenize_batch(pyarrow.array(texts, pyarrow.string()))).to_pylist() == expected


@pytest.mark.parametrize("options", OPTIONS[3::4], ids=str)
def test_every_assigned_character(options):
    characters = [
        chr(point) for point in (*range(0x20100), *range(0x2F800, 0x2FA20), *range(0xE0000, 0xE0200))
    ]
    text = "a".join(char for char in characters if ucd.category(char) not in ("Cn", "Cs"))
    assert BasicTokenizer(**options).tokenize(text) == basic_tokens(text, **options)


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
def test_every_decomposition_is_composed_again(form):
    letters = [chr(point) for point in range(0xC0, 0x20000) if ucd.category(chr(point))[0] in "LMS"]
    text = ucd.normalize("NFD", " ".join(char for char in letters if ucd.normalize("NFD", char) != char))
    assert "".join(BasicTokenizer(False, True, form).tokenize(text)) == ucd.normalize(form, text)


@pytest.mark.parametrize("keep_whitespace", [False, True])
def test_tokens_are_whole_across_the_seams_of_a_long_text(keep_whitespace):
    basic, unit = BasicTokenizer(keep_whitespace=keep_whitespace), "x[unused12]  [unused [MASK]中文 "
    for lead in range(len(unit)):
        text = "y" * lead + unit * 200
        assert basic.tokenize(text) == basic_tokens(text, keep_whitespace=keep_whitespace)


@settings(max_examples=300)
@given(st.sampled_from(OPTIONS), awkward_texts)
def test_each_span_holds_the_source_of_its_token(options, text):
    basic = BasicTokenizer(**options)
    spans = basic.spans(text)
    assert [start for start, _ in spans] == sorted(start for start, _ in spans)
    for token, (start, end) in zip(basic.tokenize(text), spans, strict=True):
        assert 0 <= start < end <= len(text)
        if not any(map(ucd.combining, token)):  # marks may trade places
            source = basic_tokens(text[start:end], **{**options, "keep_whitespace": True})
            assert token in "".join(source)


@pytest.mark.parametrize(
    ("options", "text", "spans"),
    [
        ({}, "É北😀 x", [(0, 1), (1, 2), (2, 3), (4, 5)]),
        ({"lower_case": True}, "Straße [MASK]한", [(0, 6), (7, 13), (13, 14)]),
        ({"keep_whitespace": True}, " a \t[unused1]", [(0, 1), (1, 2), (2, 4), (4, 13)]),
        ({"normalization_form": "NFC"}, "Cafe\u0301, \u1112\u1161\u11ab", [(0, 5), (5, 6), (7, 10)]),
        ({"normalization_form": "NFC"}, "a\u0334\u0301 b", [(0, 3), (4, 5)]),
        ({"normalization_form": "NFKD"}, "a㈱ 한", [(0, 1), (1, 2), (1, 2), (1, 2), (3, 4)]),
    ],
)
def test_spans_count_code_points_of_the_original(options, text, spans):
    assert BasicTokenizer(**options).spans(text) == spans


def test_never_split_words_stay_whole_between_white_space():
    basic = BasicTokenizer(lower_case=True, never_split=["U.S.", "C++"])
    assert basic.tokenize("U.S. C++, c++") == ["U.S.", "c", "+", "+", ",", "c", "+", "+"]
    assert BasicTokenizer(normalization_form="NFD", never_split=["é!"]).tokenize("é!") == ["e\u0301!"]


def test_lone_surrogates_are_kept():
    assert BasicTokenizer(normalization_form="NFKC").tokenize("ﬁ\ud800 b") == ["fi\ud800", "b"]


def test_nulls_stay_null_and_numpy_is_read():
    basic = BasicTokenizer(keep_whitespace=True, normalization_form="NFKC")
    assert basic.tokenize_batch(["ﬁ ", None, "", " b"]).to_list() == [["fi", " "], None, [], [" ", "b"]]
    assert basic.tokenize_batch(numpy.array(["ﬁ,", "a"])).to_list() == [["fi", ","], ["a"]]


@pytest.mark.parametrize("form", [None, "NFKC"])
def test_invalid_utf8_names_its_row(form):
    column = pyarrow.array(["ﬁÿ".encode(), b"a\xff"]).view(pyarrow.string())
    with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
        BasicTokenizer(normalization_form=form).tokenize_batch(column)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: BasicTokenizer(normalization_form="NFX"), ValueError, "'NFKD', not 'NFX'"),
        (lambda: BasicTokenizer(never_split="C++"), TypeError, r"Pass \['C\+\+'\]"),
        (lambda: BasicTokenizer(never_split=["New York"]), ValueError, "'New York' is not one"),
        (lambda: BasicTokenizer().tokenize(["a"]), TypeError, "call tokenize_batch"),
        (lambda: BasicTokenizer().tokenize_batch("a"), TypeError, "Put it in a list"),
    ],
)
def test_a_mistake_is_named_with_its_fix(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_pickled_copy_has_the_same_options():
    copy = pickle.loads(pickle.dumps(BasicTokenizer(False, True, "NFKC", False, ["a.b"])))
    assert copy.tokenize("a.b ﬁ[CLS]") == ["a.b", " ", "fi", "[", "CLS", "]"]


@pytest.mark.parametrize("options", [{}, {"lower_case": True}, {"normalization_form": "NFC"}], ids=str)
def test_endless_awkward_text_finishes(options):
    basic, count = BasicTokenizer(**options), 200_000
    assert basic.tokenize("x" * count) == ["x" * count]
    assert basic.tokenize("[unused" + "1" * count + "]") == ["[unused" + "1" * count + "]"]
    assert basic.tokenize("[unused1" * count) == ["[", "unused1"] * count
    marks = "\u302e\u1b44" * count
    assert basic.tokenize(marks) == ["".join(sorted(marks)) if options else marks]


def test_eight_threads_share_one_tokenizer():
    basic = BasicTokenizer(normalization_form="NFKC")
    texts = ["".join(AWKWARD[start:]) for start in range(len(AWKWARD))]
    expected = [basic_tokens(text, normalization_form="NFKC") for text in texts] * 60
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda _: basic.tokenize_batch(texts * 60, threads=2), range(8))
        assert all(result.to_list() == expected for result in results)


@pytest.mark.slow
def test_the_tables_are_what_their_generator_makes():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools/make_basic_characters.py"))
    for name, content in tool["files"]().items():
        assert (tool["DATA"] / name).read_text("utf-8") == content
