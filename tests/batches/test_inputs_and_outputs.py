"""Every kind of column in, every kind of result out."""

from concurrent.futures import ThreadPoolExecutor

import numpy
import pandas
import polars
import pyarrow
import pytest

from tests.batches.comparing import assert_same_rows, ours
from wordsaw import Tokenizer

FIRSTS = ["Who saws wood?", "", "Où est 北京 ? " * 9, "🧿 x"]
SECONDS = ["The carpenter saws it, unhurriedly.", "a", "b " * 30, ""]
COLUMNS = {
    "tuple": tuple,
    "iterator": iter,
    "numpy": numpy.array,
    "objects": lambda texts: numpy.array(texts, object),
    "arrow": pyarrow.array,
    "chunked": lambda texts: pyarrow.chunked_array([texts[:1], texts[1:]]),
    "polars": polars.Series,
    "pandas": pandas.Series,
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_any_column_gives_what_a_list_gives(column):
    found, expected = (
        ours()(column(FIRSTS), column(SECONDS), max_length=16),
        ours()(FIRSTS, SECONDS, max_length=16),
    )
    assert found == expected
    assert_same_rows(found, expected)
    assert [row.word_spans for row in found.encodings] == [row.word_spans for row in expected.encodings]


@pytest.mark.parametrize("column", [pyarrow.array, polars.Series, pandas.Series, numpy.array])
def test_split_words_may_come_in_a_column(column):
    words = [["San José", "can't"], ["", "x"]]
    found, expected = (ours()(texts, is_split_into_words=True) for texts in (column(words), words))
    assert_same_rows(found, expected)


@pytest.mark.torch
def test_torch_tensors_are_int64_and_have_a_batch_axis():
    import torch

    batch = ours()("a b", return_tensors="pt", return_length=True, return_offsets_mapping=True).to("cpu")
    assert {value.dtype for value in batch.values()} == {torch.int64}
    assert batch["input_ids"].tolist() == [[101, 169, 170, 102]]
    assert batch["offset_mapping"].shape == (1, 4, 2)
    assert batch["length"].tolist() == [4]


def test_ragged_columns_go_to_arrow():
    options = {"max_length": 24, "return_overflowing_tokens": True, "return_offsets_mapping": True}
    ragged, lists = ours()(FIRSTS, **options, return_tensors="ragged"), ours()(FIRSTS, **options)
    table = pyarrow.table({key: pyarrow.array(column) for key, column in ragged.items()})
    assert table["input_ids"].to_pylist() == lists["input_ids"]
    assert table["overflow_to_sample_mapping"].to_pylist() == [0, 1, 2, 2, 2, 3]
    assert table["offset_mapping"].to_pylist() == [list(map(list, row)) for row in lists["offset_mapping"]]
    assert ragged["offset_mapping"].to_list() == lists["offset_mapping"]
    assert ragged["offset_mapping"][-1] == lists["offset_mapping"][-1]


def test_an_empty_batch_gives_empty_results():
    assert ours()([], padding=True) == {"input_ids": [], "token_type_ids": [], "attention_mask": []}
    arrays = ours()([], [], padding="max_length", max_length=4, return_tensors="np")
    assert arrays["input_ids"].shape == (0, 4)
    assert arrays.n_sequences is None


def test_spans_far_into_a_text_and_of_long_words_are_right():
    text = " " * 4090 + "ab cd go " + "🧿" * 40
    assert ours()(text, return_offsets_mapping=True, add_special_tokens=False)["offset_mapping"] == [
        *((4090, 4092), (4093, 4095), (4096, 4098), (4099, 4139))
    ]


def test_two_threads_give_what_one_gives():
    texts = [f"{FIRSTS[2]} {number}" * (number % 7) for number in range(1500)]
    options = {"max_length": 64, "truncation": True, "padding": True, "return_offsets_mapping": True}
    one, two = (ours()(texts, texts[::-1], **options, return_tensors="np", threads=count) for count in (1, 2))
    assert all(numpy.array_equal(one[key], two[key]) for key in one)


def test_threads_keep_their_own_options_while_tokens_are_added_and_the_list_changes():
    tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a"])
    texts = ["a " * 40] * 20

    def call(length):
        for _ in range(60):
            batch = tok(texts, max_length=length, truncation=True, padding=True, return_tensors="np")
            assert (batch["input_ids"] == [2, *[5] * (length - 2), 3]).all()
            assert batch.word_ids(-1) == [None, *range(length - 2), None]

    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(call, length) for length in range(4, 12)]
        for number in range(100):
            tok.add_tokens([f"new{number}"])
            texts[:] = ["a " * (40 + number) for _ in range(10 + number % 20)]
        for each in calls:
            each.result()


@pytest.mark.unsanitized
def test_calls_leave_no_memory_behind():
    import tracemalloc

    def work(calls):
        for number in range(calls):
            ours()(FIRSTS, SECONDS, max_length=12 + number % 4, return_offsets_mapping=True).word_spans(0)

    work(2100)  # Python 3.11 hoards 2,000 tuples of some sizes
    tracemalloc.start()
    work(500)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 20_000
