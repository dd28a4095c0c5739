import gc
import pickle
import pickletools
import sys

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import wordsaw
from wordsaw import Ragged, Tokenizer
from wordsaw.columns.ragged import RaggedSpans

tok = Tokenizer(["[UNK]", "a", "b"])
TEXTS = ["a b", None, "", "b é"]
IDS = [[1, 2], None, [], [2, 0]]
WORDS = [["a", "b"], None, [], ["b", "e"]]


def ids():
    return tok.encode_batch(TEXTS, add_special_tokens=False)


def spans():
    return RaggedSpans(np.array([0, 1, 2, 3] * 2, "int32"), np.array([0, 2, 2, 2, 4], "int64"), [1])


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


@pytest.mark.parametrize("make", [ids, spans, lambda: tok.words(TEXTS)])
def test_a_pickle_names_only_the_public_class(make):
    stored = pickle.dumps(make(), 4)
    codes = [code.name for code, _, _ in pickletools.genops(stored)]
    assert codes.count("STACK_GLOBAL") == 1 and b"columns" not in stored
    opened = pickle.loads(stored)
    assert (type(opened), opened.to_list(), opened.null_rows) == (type(make()), make().to_list(), [1])


def test_a_pickle_of_a_later_version_is_refused():
    kind, arguments, state = ids().__reduce__()
    with pytest.raises(ValueError, match="Upgrade wordsaw"):
        kind(*arguments).__setstate__(state | {"version": 2})


def test_spans_are_pairs():
    assert spans().to_list() == [[(0, 1), (2, 3)], None, [], [(0, 1), (2, 3)]]
    assert pa.array(spans()).to_pylist() == [[[0, 1], [2, 3]], None, [], [[0, 1], [2, 3]]]
    assert spans().padded(rows=slice(2, 4)).values.tolist() == [[[0, 0], [0, 0]], [[0, 1], [2, 3]]]


def test_rows_are_padded_on_either_side():
    values, mask = ids().padded(9, length=3, left=True)
    assert values.tolist() == [[9, 1, 2], [9, 9, 9], [9, 9, 9], [9, 2, 0]]
    assert mask.tolist() == [[0, 1, 1], [0, 0, 0], [0, 0, 0], [0, 1, 1]]
    assert ids().padded(9, rows=slice(2, None)).values.tolist() == [[9, 9], [2, 0]]
    with pytest.raises(ValueError, match="a row of 2 items does not fit the length 1"):
        ids().padded(length=1)


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (ids, pa.list_(pa.int32())),
        (ids, pa.large_list(pa.int32())),
        (ids, pa.list_(pa.field("id", pa.uint16(), nullable=False))),
        (ids, pa.large_list(pa.int64())),
        (spans, pa.list_(pa.list_(pa.int64()))),
        (lambda: tok.words(TEXTS), pa.list_(pa.string())),
    ],
)
def test_arrow_gets_the_type_that_it_asks_for(make, kind):
    array = pa.array(make(), type=kind)
    assert array.type == kind
    assert array.to_pylist() == pa.array(make()).to_pylist()


def test_an_id_that_the_requested_type_cannot_hold_is_an_error():
    with pytest.raises(ValueError, match="300"):
        pa.array(Ragged(np.array([300], "int32"), np.array([0, 1], "int64")), type=pa.list_(pa.int8()))


def test_an_export_lets_go_of_the_values_whether_it_is_read_or_not():
    values = bytes(400)
    ragged = Ragged(values, np.array([0, 100], "int64"))
    before = sys.getrefcount(values)
    exports = ragged.__arrow_c_array__(), pa.array(ragged), pl.Series(ragged)
    assert sys.getrefcount(values) > before
    del exports
    assert sys.getrefcount(values) == before


def test_no_rows_export_too():
    assert pa.array(tok.encode_batch([])).to_pylist() == pa.array(tok.words([])).to_pylist() == []


def test_row_splits_are_read_only():
    for ragged in ids(), tok.words(TEXTS), pickle.loads(pickle.dumps(ids())):
        with pytest.raises(ValueError, match="read-only"):
            ragged.row_splits[1:] += 10**9
        with pytest.raises(ValueError, match="WRITEABLE"):
            ragged.row_splits.flags.writeable = True


@pytest.mark.parametrize("split", [-1, 3, 10**9])
def test_row_splits_changed_by_other_means_cannot_lead_outside_the_values(split):
    splits = np.array([0, 1, 2], "int64")
    ragged = Ragged(np.array([7, 8], "int32"), splits)
    exported = pa.array(ragged)
    splits[1] = split
    assert exported.to_pylist() == [[7], [8]]
    for read in Ragged.to_list, list, pa.array:
        with pytest.raises(ValueError, match="row splits"):
            read(ragged)


def test_a_lone_surrogate_never_reaches_arrow():
    basic = wordsaw.BasicTokenizer()
    assert pa.array(basic.tokenize_batch(["\ud7a3 한"])).to_pylist() == [["\ud7a3", "한"]]
    with pytest.raises(ValueError, match="lone surrogate"):
        pa.array(basic.tokenize_batch(["한 a\ud800"]))
