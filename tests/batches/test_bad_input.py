"""What a call refuses, and how it says so."""

import numpy
import pyarrow
import pytest

from tests.batches.comparing import ours
from wordsaw import Tokenizer

LONG = "one two three four five six seven eight"
WINDOWS = {"truncation": True, "return_overflowing_tokens": True}


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([["a", LONG]], {**WINDOWS, "max_length": 5, "stride": 3}, "stride=3 .* row 1. Lower stride"),
        (["a"], {**WINDOWS, "max_length": 5, "stride": 9}, "stride=9 .* Lower stride"),
        ([LONG], {**WINDOWS, "max_length": 2}, "the 0 tokens .* row 0.* raise max_length"),
        (["a"], {"max_length": 1}, "less than the 2 special tokens"),
        (["a", "b"], {"max_length": 2}, "less than the 3 special tokens of row 0"),
        ([["a", LONG], ["b", "c"]], {"truncation": "only_second", "max_length": 8}, "first text of row 1"),
        ([["a", LONG]], {"truncation": "only_second", "max_length": 8}, "row 1 .* no second text"),
        ([["a", "b", LONG]], {"return_tensors": "np"}, "row 2 has 10 tokens .* Pass padding=True"),
        ([LONG], {**WINDOWS, "max_length": 5, "return_tensors": "np"}, "a window of row 0"),
        (
            [["a", LONG]],
            {"padding": "max_length", "max_length": 5, "return_tensors": "np"},
            "row 1 has 10 tokens and the others are padded to 5. Pass truncation=True",
        ),
        ([["a", "b"], ["c"]], {}, "text has 2 rows and text_pair has 1"),
        ([[["a", "b", "c"]]], {}, "row 0 has 3 items.* is_split_into_words=True"),
        (["a"], {"padding": "long"}, "padding must be one of"),
        (["a"], {"truncation": "first"}, "truncation must be one of"),
        (["a"], {"padding_side": "top"}, "padding_side must be one of"),
        (["a"], {"return_tensors": "tf"}, "return_tensors must be one of"),
        (["a"], {"max_length": -1}, "max_length must be at least 0"),
        (["a"], {"max_length": 9, "stride": -1}, "stride must be at least 0"),
        (["a"], {"padding": True, "truncation": True, "max_length": 9, "pad_to_multiple_of": 4}, "multiple"),
        (["a"], {"threads": 0}, "threads must be at least 1"),
    ],
)
def test_impossible_options_name_the_cause_and_the_fix(texts, options, message):
    with pytest.raises(ValueError, match=message):
        ours()(*texts, **options)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a"], {"max_lenght": 8}, "max_lenght"),
        (["a"], {"max_length": 7.5}, "max_length must be an integer"),
        (["a"], {"threads": 1.5}, "threads must be an integer"),
        ([["a", 3]], {}, "row 1 is int"),
        ([["a", None]], {}, "row 1 is null"),
        ([pyarrow.array(["a", None])], {}, "row 1 is null"),
        ([["a", "b"], ["c", None]], {}, "text_pair: row 1 is null"),
        ([["a", "b"], "c"], {}, "text_pair: expected several texts"),
        (["a", ["b"]], {}, "text_pair must be one too"),
        ([b"a"], {}, "not bytes"),
        ([None], {}, "not NoneType"),
        (["a b"], {"is_split_into_words": True}, "row 0 is str"),
        ([[["a"], ["b", 4]]], {"is_split_into_words": True}, "word 1 of row 1 is int"),
        ([[["a"], None]], {"is_split_into_words": True}, "row 1 is NoneType"),
    ],
)
def test_wrong_types_name_the_row(texts, options, message):
    with pytest.raises(TypeError, match=message):
        ours()(*texts, **options)


def test_padding_needs_a_padding_token():
    tok = Tokenizer(["[UNK]", "[CLS]", "[SEP]", "a"])
    tok.pad_token = None
    with pytest.raises(ValueError, match="no padding token"):
        tok(["a"], padding=True)


def test_an_ignored_max_length_is_reported_and_cuts_nothing():
    with pytest.warns(UserWarning, match="max_length is ignored"):
        assert len(ours()(LONG, padding=True, max_length=3)["input_ids"]) == 10


def test_no_text_is_cut_unless_asked():
    assert ours()(["word " * 2000], padding=True, return_tensors="np")["input_ids"].shape == (1, 2002)


@pytest.mark.unsanitized
@pytest.mark.parametrize("tensors", [None, "np", "ragged"])
def test_a_result_that_no_memory_could_hold_is_refused(tensors):
    with pytest.raises((MemoryError, ValueError)):
        ours()(["a"] * 4000, padding="max_length", max_length=10**30, return_tensors=tensors)


def test_too_many_combinations_of_windows_are_refused():
    with pytest.raises(MemoryError, match="smaller stride"):
        ours()("a " * 200_000, "b " * 200_000, **WINDOWS, max_length=5)


def test_an_array_that_changed_after_the_call_gives_no_wrong_alignment():
    texts = numpy.array(["one two", "three"])
    batch = ours()(texts)
    texts[0] = "a b c d"
    with pytest.raises(RuntimeError, match="has changed"):
        batch.word_ids(0)
