import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tokenizer.folders import WORDS, load_reference
from wordsaw import Tokenizer

ODD = ["##", "##.", "?", ",", "n't", "'m", "'s", "'ve", "do not", "a ' b", "", "😀", "##𠀀", "ÿ", "ā"]
TOKENS = [*WORDS, *ODD, "x" * 15, "y" * 16, "##" + "z" * 17, "é" * 3000]
tok = Tokenizer(TOKENS)
ROWS = [[2, 5, 6, 12, 3], [2, 9, 10, 3, 0]]
TEXTS = ["[CLS] saws! [SEP]", "[CLS] 中 国 [SEP] [PAD]"]


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    tok.save_pretrained(folder)
    return load_reference(folder)


@given(st.lists(st.lists(st.integers(0, len(TOKENS) - 1)), min_size=1), st.booleans(), st.booleans())
@pytest.mark.torch
def test_decoding_equals_the_reference(reference, rows, skip, clean):
    options = {"skip_special_tokens": skip, "clean_up_tokenization_spaces": clean}
    expected = reference.batch_decode(rows, **options)
    assert tok.batch_decode(rows, **options) == expected
    for ids, text in zip(rows, expected, strict=True):
        assert tok.decode(ids, **options) == tok.decode(np.array(ids), **options) == text
        tokens = tok.convert_ids_to_tokens(ids, skip)
        assert tokens == reference.convert_ids_to_tokens(ids, skip)
        assert tok.convert_tokens_to_string(tokens) == reference.convert_tokens_to_string(tokens)


def tensor(rows):
    return pytest.importorskip("torch").tensor(rows)


@pytest.mark.parametrize(
    "contain",
    [
        tuple,
        pytest.param(tensor, marks=pytest.mark.torch),
        pa.array,
        lambda rows: [np.array(row) for row in rows],
        lambda rows: [list(np.array(row)) for row in rows],
        pytest.param(lambda rows: list(tensor(rows)), marks=pytest.mark.torch),
        lambda rows: np.array(rows, order="F"),
        *(lambda rows, kind=kind: np.array(rows, kind) for kind in ("i4", "i8", "u1", ">i4", "u8", object)),
    ],
)
def test_ids_come_in_any_container(contain):
    rows = contain(ROWS)
    assert tok.batch_decode(rows) == tok.decode(rows) == TEXTS
    assert tok.decode(rows[1].values if isinstance(rows, pa.Array) else rows[1]) == TEXTS[1]


def test_results_of_encoding_decode_as_they_are():
    texts = ["saws!", "", "中 国"]
    assert tok.batch_decode(tok.encode_batch(texts), skip_special_tokens=True) == texts
    assert tok.decode(tok(texts, padding=True, return_tensors="np"), skip_special_tokens=True) == texts


@pytest.mark.parametrize("contain", [lambda rows: rows, list, pa.array])
def test_a_null_row_stays_null(contain):
    for texts in [None, "saws!"], ["saws!", None], [None]:
        assert tok.batch_decode(contain(tok.encode_batch(texts)), True, True) == texts


def test_one_id_and_none():
    assert tok.decode(5) == tok.decode(np.int64(5)) == tok.decode(np.array(5)) == "saw"
    assert tok.decode([]) == tok.decode(np.array([])) == ""
    assert tok.batch_decode([]) == tok.batch_decode(np.zeros((0, 4), int)) == []
    assert tok.batch_decode([[], []]) == tok.batch_decode(np.zeros((2, 0), int)) == ["", ""]


@pytest.mark.parametrize("number", [len(TOKENS), -1, -100, 2**32 + 5, 2**63 + 5, 2**64 + 5])
def test_an_id_out_of_range_is_named(number):
    for ids in ([5, number], [[5], [number]], np.array([number])):
        with pytest.raises(ValueError, match=f"id {number} is out of range"):
            tok.decode(ids)
    with pytest.raises(ValueError, match=f"id {number} is out of range"):
        tok.convert_ids_to_tokens(number)


@pytest.mark.parametrize("ids", ["saw", ["saw"], [5.0], np.array([5.0]), None, [5, None], [[5], 5], b"\5"])
def test_what_is_not_ids_is_refused(ids):
    with pytest.raises(TypeError, match="id"):
        tok.decode(ids)


def test_an_id_that_a_duplicate_entry_left_unused_gives_nothing():
    doubled = Tokenizer([*WORDS, "saw"])
    assert doubled.decode([5, len(WORDS), 5, 6]) == "saws"
    assert doubled.convert_ids_to_tokens(5) is None


def test_a_list_may_shrink_while_it_is_read():
    class Clearing:
        def __index__(self):
            ids.clear()
            return 6

    ids = [5, Clearing(), *[5] * 1000]
    assert tok.decode(ids) == "saws"
