"""The pipeline's steps, against the same work on a list."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps

import numpy as np
import pyarrow as pa
import pytest

import wordsaw
from tests.datasets.samples import VOCAB, sentences, write
from wordsaw import TextDataset
from wordsaw.columns.forms import column_form
from wordsaw.datasets.operations import MapColumn

TEXTS = sentences(100)


@pytest.fixture
def rows(tmp_path, small_blocks):
    return TextDataset(write(tmp_path / "a.txt", TEXTS))


@pytest.fixture
def table(tmp_path):
    columns = {
        "id": [1, 2, 3],
        "text": ["the saw cuts words into pieces", None, "北京"],
        "b": ["saw", "x", None],
    }
    return TextDataset(write(tmp_path / "a.jsonl", columns))


def column(dataset, name="text"):
    return [row[name] for row in dataset]


@pytest.mark.parametrize(("skip", "take"), [(0, 0), (1, 6), (37, 50), (99, 5), (100, 1), (500, 1)])
def test_skip_and_take_slice_and_can_be_repeated(rows, skip, take):
    part = rows.skip(skip).take(take)
    assert column(part) == column(part) == TEXTS[skip : skip + take]
    assert column(rows.take(-1)) == TEXTS


def test_nothing_past_take_is_read_or_computed(tmp_path):
    (tmp_path / "b.jsonl").write_text("broken")
    seen = []
    rows = TextDataset([write(tmp_path / "a.txt", TEXTS), tmp_path / "b.jsonl"]).map(seen.append)
    assert not seen
    assert len(list(rows.take(3))) == len(seen) == 3


@pytest.mark.parametrize("shards", [1, 3, 7, 150])
def test_shards_lose_and_double_no_row(rows, shards):
    assert [column(rows.shard(shards, index)) for index in range(shards)] == [
        TEXTS[index::shards] for index in range(shards)
    ]


@pytest.mark.parametrize("size", [2, 10, 10_000])
def test_a_shuffle_is_a_permutation_that_its_seed_alone_decides(rows, tmp_path, size):
    order = column(rows.shuffle(size, seed=1))
    assert sorted(order) == sorted(TEXTS)
    assert TEXTS != order != column(rows.shuffle(size, seed=2))
    in_other_blocks = TextDataset(write(tmp_path / "a.parquet", TEXTS, row_group_size=7))
    assert column(in_other_blocks.shuffle(size, seed=1)) == order


def test_a_buffer_that_holds_all_rows_favours_no_place(tmp_path):
    rows = TextDataset(write(tmp_path / "a.txt", list("abcd")))
    firsts = [column(rows.shuffle(4, seed))[0] for seed in range(400)]
    assert all(70 < firsts.count(text) < 130 for text in "abcd")


def test_any_function_maps_the_text(rows):
    assert column(rows.map(str.split, sep="a")) == [text.split("a") for text in TEXTS]
    assert column(rows.map(set).shuffle(1).take(100).map(len).map(bool)) == [True] * 100
    assert list(rows.map(len, output="n")) == [{"text": text, "n": len(text)} for text in TEXTS]
    assert list(rows.map(lambda text: {"n": len(text)})) == list(rows.map(len, output="n"))


def test_whole_rows_and_other_columns(table):
    assert column(table.map(lambda row: {"id": -row["id"]}, whole_row=True), "id") == [-1, -2, -3]
    assert column(table.filter(lambda number: number > 1, column="id"), "id") == [2, 3]
    assert column(table.filter(lambda row: row["b"], whole_row=True), "id") == [1, 2]
    with pytest.raises(TypeError, match="whole_row=True"):
        list(table.map(lambda row: row["text"]))


def test_a_null_passes_a_map_and_is_offered_to_a_filter(table):
    assert column(table.map(len)) == [30, None, 2]
    assert column(table.filter(bool), "id") == [1, 3]


def test_filter(rows):
    assert column(rows.filter(lambda text: "北" in text)) == [text for text in TEXTS if "北" in text]
    assert list(rows.filter(lambda text: False).shuffle().batch(2)) == []


def test_the_text_column_must_be_plain_or_named(tmp_path):
    path = write(tmp_path / "a.csv", {"question": ["Q"], "answer": ["A"]})
    with pytest.raises(LookupError, match="'question', 'answer'"):
        list(TextDataset(path).map(str.lower))
    assert list(TextDataset(path, column="answer").map(str.lower)) == [{"question": "Q", "answer": "a"}]
    assert list(TextDataset(path, columns=["answer"]).map(str.lower)) == [{"answer": "a"}]


@pytest.mark.parametrize(
    "make",
    [
        lambda tok: wordsaw.BasicTokenizer(lower_case=True),
        lambda tok: wordsaw.BasicTokenizer().tokenize,
        lambda tok: wordsaw.Segmenter().lcut,
        lambda tok: partial(wordsaw.Segmenter().lcut, HMM=False),
        lambda tok: wordsaw.upper,
        lambda tok: partial(wordsaw.lower, mode="ascii"),
        lambda tok: wordsaw.chinese.split_chars,
        lambda tok: wordsaw.chinese.bleu_tokenize,
        lambda tok: tok.words,
        lambda tok: tok.count,
        lambda tok: partial(tok.chunk, max_tokens=8),
    ],
)
def test_our_operations_run_by_column_with_the_same_result(rows, table, tok, make):
    operation = make(tok)
    assert isinstance(rows.map(operation)._stages[0], MapColumn)
    assert column(rows.map(operation)) == [operation(text) for text in TEXTS]
    assert column(rows.map(operation).skip(3).shard(2, 0)) == [operation(text) for text in TEXTS[3::2]]
    assert column(table.map(operation)) == [text and operation(text) for text in column(table)]
    assert pa.table(table.map(operation))["text"].type == pa.table(rows.map(operation))["text"].type


def test_a_subclass_keeps_the_column_form_unless_it_replaces_the_method(rows):
    class Same(wordsaw.BasicTokenizer):
        pass

    class Backwards(wordsaw.BasicTokenizer):
        def tokenize(self, text):
            return super().tokenize(text)[::-1]

    assert isinstance(rows.map(Same())._stages[0], MapColumn)
    assert column(rows.map(Backwards().tokenize)) == list(map(Backwards().tokenize, TEXTS))
    loud = wraps(wordsaw.lower)(lambda text: wordsaw.lower(text) + "!")
    assert column(rows.map(loud)) == [text.lower() + "!" for text in TEXTS]


def test_a_slow_column_form_gets_few_rows_and_may_return_vectors(rows, table):
    sizes = []

    @column_form(slow=True)
    def embed(texts):
        sizes.append(len(texts))
        return np.ones((len(texts), 2), "float32")

    assert [row.tolist() for row in column(rows.map(embed).take(3))] == [[1, 1]] * 3
    assert sizes == [1, 2]
    assert pa.table(table.map(embed))["text"].to_pylist() == [[1, 1], None, [1, 1]]
    assert pa.table(rows.map(embed))["text"].type == pa.list_(pa.float32())


def test_a_tokenizer_adds_ids(rows, tok):
    assert list(rows.map(tok)) == [{"text": text, "input_ids": tok.encode(text)} for text in TEXTS]
    assert (
        column(rows.map(tok, max_length=5).skip(9), "input_ids")
        == tok.encode_batch(TEXTS[9:], True, 5).to_list()
    )


def test_pairs_windows_and_offsets_equal_the_tokenizers_with_nulls_kept(table, tok):
    found = list(
        table.map(tok, pair="b", max_length=8, truncation="only_first", windows=True, stride=1, offsets=True)
    )
    expected = tok(
        ["the saw cuts words into pieces", "北京"],
        ["saw", ""],
        max_length=8,
        truncation="only_first",
        stride=1,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
        return_tensors="ragged",
    )
    assert [(row["id"], row["window"]) for row in found] == [(1, 0), (1, 1), (2, 0), (3, 0)]
    for name in ("input_ids", "token_type_ids", "offset_mapping"):
        rows = expected[name].to_list()
        assert [row[name] for row in found] == [*rows[:2], None, rows[2]]


@pytest.mark.parametrize("size", [1, 7, 100, 500])
def test_batches_group_rows(rows, size):
    batches = [TEXTS[start : start + size] for start in range(0, 100, size)]
    assert column(rows.batch(size)) == batches
    assert column(rows.batch(size, drop_remainder=True)) == batches[: 100 // size]
    assert column(rows.batch(size).skip(1).take(2)) == batches[1:3]


@pytest.mark.parametrize("side", ["left", "right"])
def test_batches_are_padded_as_the_tokenizer_pads(rows, side):
    tok = wordsaw.Tokenizer(VOCAB[::-1], padding_side=side)
    encoded = rows.map(tok, offsets=True)
    for dataset in (encoded, encoded.shuffle(), encoded.map(dict, whole_row=True)):
        batches = list(dataset.batch(32))
        assert len(batches) == 4
        for batch in batches:
            expected = tok(batch.pop("text"), padding=True, return_offsets_mapping=True, return_tensors="np")
            np.testing.assert_equal(batch, dict(expected))


def test_a_null_row_in_a_batch_is_all_padding(table, tok):
    assert next(iter(table.map(tok).batch(3)))["attention_mask"].sum(axis=1).tolist() == [8, 0, 4]


def test_arrow_export(rows, table, tok):
    for dataset in (rows.map(tok), rows.map(str.split), table.map(tok), rows.take(0), rows.batch(8)):
        assert pa.table(dataset).to_pylist() == dataset.to_arrow().read_all().to_pylist() == list(dataset)


@pytest.mark.parametrize(
    ("first", "later", "message"),
    [
        ({"n": [1]}, {"n": [1.5]}, "'n' does not fit"),
        ({"n": [{"a": 1}]}, {"n": [{"b": 1}]}, "'n' does not fit"),
        ({"n": [1]}, {"m": [1]}, "'m' is not in the first"),
    ],
)
def test_arrow_export_refuses_to_drop_what_its_schema_lacks(tmp_path, first, later, message):
    write(tmp_path / "a.jsonl", {"n": first["n"] * 5000})
    write(tmp_path / "b.jsonl", later)
    with pytest.raises(ValueError, match=message):
        TextDataset(tmp_path).to_arrow().read_all()


def test_a_dataset_can_be_pickled_and_shared_between_threads(rows, tok):
    dataset = rows.map(wordsaw.lower).map(tok).shuffle(10)
    expected = list(dataset)
    assert list(pickle.loads(pickle.dumps(dataset))) == expected
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(list, [dataset] * 8)) == [expected] * 8


def test_a_pickle_names_no_inner_class(rows, tok):
    dataset = rows.skip(1).filter(bool).shuffle().map(tok, max_length=9).batch(4, shard=(2, 1)).take(3)
    stored = pickle.dumps(dataset)
    assert b"wordsaw.datasets" not in stored
    np.testing.assert_equal(list(pickle.loads(stored)), list(dataset))


@pytest.mark.torch
def test_the_adapter_is_a_tokenizer_too(rows, tok):
    from wordsaw.transformers import AutoTokenizer

    np.testing.assert_equal(list(rows.map(AutoTokenizer(VOCAB)).batch(3)), list(rows.map(tok).batch(3)))


@pytest.mark.parametrize(
    "call",
    [
        lambda rows, tok: rows.skip(-1),
        lambda rows, tok: rows.take(-2),
        lambda rows, tok: rows.shard(2, 2),
        lambda rows, tok: rows.batch(0),
        lambda rows, tok: rows.shuffle(0),
        lambda rows, tok: rows.map("lower"),
        lambda rows, tok: rows.map(tok, padding=True),
        lambda rows, tok: rows.map(tok, windows=True),
        lambda rows, tok: rows.map(tok, max_length=1),
    ],
)
def test_impossible_steps_are_refused_at_once(rows, tok, call):
    with pytest.raises((ValueError, TypeError)):
        call(rows, tok)


LOADER = """
import sys
from wordsaw import TextDataset, Tokenizer
rows = TextDataset(sys.argv[1]).shuffle(10).filter(lambda text: "7" not in text).map(Tokenizer(sys.argv[2:]))
assert "torch" not in sys.modules
from torch.utils.data import DataLoader
found = list(DataLoader(rows.batch(8), batch_size=None, num_workers=2))
expected = list(rows.batch(8))
assert len(expected) > 5
assert [batch["input_ids"].tolist() for batch in found] == [batch["input_ids"].tolist() for batch in expected]
assert list(DataLoader(rows, batch_size=None, num_workers=2)) == list(rows)
"""


@pytest.mark.torch
@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="the workers are forked")
def test_a_data_loader_with_workers_gives_each_row_once_and_in_order(tmp_path):
    program = f"import multiprocessing; multiprocessing.set_start_method('fork')\n{LOADER}"
    subprocess.run([sys.executable, "-c", program, write(tmp_path / "a.txt", TEXTS), *VOCAB], check=True)
