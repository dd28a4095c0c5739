import gc
import pickle

import polars as pl
import pyarrow as pa
import pytest

import wordsaw
from wordsaw import Tokenizer

tok = Tokenizer(["[UNK]", "a", "b"])
TEXTS = ["a b", None, "", "b é"]
IDS = [[1, 2], None, [], [2, 0]]
WORDS = [["a", "b"], None, [], ["b", "e"]]


def ids():
    return tok.encode_batch(TEXTS, add_special_tokens=False)


each_kind = pytest.mark.parametrize(("make", "rows"), [(ids, IDS), (lambda: tok.words(TEXTS), WORDS)])


@each_kind
def test_it_reads_like_a_list_of_lists(make, rows):
    ragged = make()
    assert len(ragged) == 4
    assert list(ragged) == ragged.to_list() == [ragged[row] for row in range(-4, 0)] == rows
    assert ragged[::-2] == rows[::-2]
    with pytest.raises(IndexError, match="row 4"):
        ragged[4]


@each_kind
def test_values_and_row_splits_are_flat(make, rows):
    assert make().values.tolist() == [item for row in rows for item in row or ()]
    assert make().row_splits.tolist() == [0, 2, 2, 2, 4]


@each_kind
def test_arrow_libraries_read_it_and_keep_it_alive(make, rows):
    array, series = pa.array(make()), pl.Series(make())
    gc.collect()
    array.validate(full=True)
    assert array.to_pylist() == series.to_list() == rows


def test_arrow_shares_its_memory():
    ragged = ids()
    assert pa.array(ragged).values.buffers()[1].address == ragged.values.ctypes.data


@each_kind
def test_it_pickles(make, rows):
    assert pickle.loads(pickle.dumps(make())).to_list() == rows


def test_no_rows_export_too():
    assert pa.array(tok.encode_batch([])).to_pylist() == pa.array(tok.words([])).to_pylist() == []


@pytest.mark.parametrize("split", [-1, 10**9])
def test_changed_row_splits_cannot_lead_outside_the_values(split):
    ragged = ids()
    with pytest.raises(ValueError, match=r"row splits|read-only"):
        ragged.row_splits[1] = split
        ragged.to_list()


def test_a_lone_surrogate_never_reaches_arrow():
    basic = wordsaw.BasicTokenizer()
    assert pa.array(basic.tokenize_batch(["\ud7a3 한"])).to_pylist() == [["\ud7a3", "한"]]
    with pytest.raises(ValueError, match="lone surrogate"):
        pa.array(basic.tokenize_batch(["한 a\ud800"]))
