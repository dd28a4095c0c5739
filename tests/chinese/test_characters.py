"""The character split and the BLEU tokens are sacreBLEU's."""

import json
from itertools import product
from pathlib import Path

import numpy
import pyarrow
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.tokenizers.tokenizer_zh import _UCODE_RANGES, TokenizerZh

from wordsaw import chinese

CASES = list(map(json.loads, Path(__file__).with_name("sacrebleu_cases.jsonl").read_bytes().splitlines()))
BOTH_STAGES, FIRST_STAGE = TokenizerZh(), TokenizerZh()
FIRST_STAGE._post_tokenizer = str
# Nothing above the ideographic planes is special, so a sample of it will do.
CHARACTERS = [*map(chr, range(0x10100)), *map(chr, range(0x10100, 0x110000, 0x101))]


def cases_of(system):
    return pytest.mark.parametrize("case", [case for case in CASES if case["system"] == system])


@cases_of("sacrebleu.zh")
def test_recorded_cases(case):
    if case["options"]:
        assert chinese.split_chars(case["input"], sacrebleu=True) == case["expected"]
    else:
        assert chinese.bleu_tokenize(case["input"]) == case["expected"]


@cases_of("sacrebleu.bleu")
def test_bleu_scores_are_identical(case):
    score = sacrebleu.corpus_bleu if case["options"]["level"] == "corpus" else sacrebleu.sentence_bleu
    texts = chinese.bleu_tokenize([case["input"]["hypotheses"], case["input"]["references"]])
    result = score(*texts, tokenize="none")
    assert (result.score, result.counts) == (
        pytest.approx(case["expected"]["score"]),
        case["expected"]["counts"],
    )


def test_each_character_is_classed_and_split_as_in_sacrebleu():
    ours = [chinese.is_chinese_char(char, sacrebleu=True) for char in CHARACTERS]
    assert ours == list(map(TokenizerZh._is_chinese_char, CHARACTERS))
    text = "x".join(CHARACTERS)
    assert chinese.split_chars(text, sacrebleu=True) == FIRST_STAGE(text)
    assert chinese.bleu_tokenize(text) == BOTH_STAGES(text)


def test_by_default_the_ranges_are_as_they_were_meant():
    meant = {
        point
        for first, last in _UCODE_RANGES
        if len(first) == 1
        for point in range(ord(first), ord(last) + 1)
    }
    meant |= {*range(0x20000, 0x2A6D7), *range(0x2F800, 0x2FA1E)}
    text = "".join(map(chr, range(0x31000)))
    assert {ord(char) for char in text if chinese.is_chinese_char(char)} == meant
    assert chinese.split_chars(text) == "".join(f" {char} " if ord(char) in meant else char for char in text)


def test_every_short_mix_of_digits_and_the_marks_between_them():
    texts = ["".join(chars) for length in range(7) for chars in product("1a.- ", repeat=length)]
    assert chinese.bleu_tokenize(texts) == list(map(BOTH_STAGES, texts))


@given(st.lists(st.text("09a.,-'&/ \t\x1c\x85\xa0\u3000\u200b\0é€中，𠀀", max_size=40), max_size=5))
def test_all_containers_agree_with_sacrebleu(texts):
    for ours, theirs in (
        (chinese.bleu_tokenize, BOTH_STAGES),
        (lambda x: chinese.split_chars(x, True), FIRST_STAGE),
    ):
        wanted = list(map(theirs, texts))
        assert ours(texts) == list(map(ours, texts)) == wanted
        assert ours(pyarrow.array(texts, pyarrow.string())).to_pylist() == wanted
        padded = numpy.array(texts, str)
        assert ours(padded).tolist() == numpy.array(list(map(theirs, padded.tolist())), str).tolist()


@pytest.mark.parametrize("container", [list, pyarrow.array, lambda texts: numpy.array(texts, object)])
def test_a_null_is_an_error_that_names_its_row(container):
    with pytest.raises(TypeError, match="row 1 is null"):
        chinese.bleu_tokenize(container(["a", None]))


def test_invalid_utf8_names_its_row():
    with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
        chinese.split_chars(pyarrow.array([b"a", b"\xe4\xb8"]).view(pyarrow.string()))


@pytest.mark.parametrize(("char", "error"), [("中国", ValueError), ("", ValueError), (0x4E2D, TypeError)])
def test_the_character_test_takes_one_character(char, error):
    with pytest.raises(error, match="one character"):
        chinese.is_chinese_char(char)


@pytest.mark.parametrize(("char", "spaced"), [("中", "中 "), (".", ". "), ("a", "a"), (" ", "")])
def test_a_megabyte_of_one_character(char, spaced):
    assert chinese.bleu_tokenize(char * 1_000_000) == (spaced * 1_000_000).strip()
