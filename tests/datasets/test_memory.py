"""Memory is bounded in bytes, whatever the number of rows."""

import json
import subprocess
import sys

import pyarrow as pa
import pytest

from tests.datasets.samples import VOCAB, sentences, write
from wordsaw import TextDataset
from wordsaw.datasets import rows as rows_module
from wordsaw.datasets import stages
from wordsaw.datasets.readers import tables

PROGRAM = """
import re, sys
from wordsaw import TextDataset, Tokenizer, lower
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import settled
rows, tok = TextDataset(sys.argv[1]), Tokenizer(sys.argv[3:])
windows = rows.map(tok, max_length=512, windows=True, stride=128)
print(sum(1 for _ in eval(sys.argv[2])), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
MEGABYTE = "the saw cuts " * 77_000
GUESS = "settled(rows.files, Reading(columns=(None, 'id', 'text'), texts=(None,))).types"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    write(folder / "one.txt", [MEGABYTE])
    write(
        folder / "repeated.parquet",
        {"text": pa.DictionaryArray.from_arrays([0] * 400, [MEGABYTE])},
        row_group_size=400,
        store_schema=False,
    )
    write(folder / "repeated.arrow", {"text": pa.DictionaryArray.from_arrays([0] * 25, [MEGABYTE * 9])})
    table = pa.table({"text": [MEGABYTE] * 300})
    with pa.ipc.new_stream(str(folder / "batch.arrow"), table.schema) as file:
        file.write_table(table)
    write(folder / "keys.jsonl", {"text": ["a"] * 20_000, "meta": [{f"k{n}": 1} for n in range(20_000)]})
    line = json.dumps({"id": 1, "text": MEGABYTE}).encode() + b"\n"
    (folder / "many.jsonl.zst").write_bytes(pa.compress(line, "zstd", asbytes=True) * 400)
    yield folder
    (folder / "batch.arrow").unlink()


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
@pytest.mark.parametrize(
    ("name", "pipeline", "least"),
    [
        ("one.txt", "windows.batch(8)", 75),
        ("one.txt", "windows.shuffle().map(lower).to_arrow()", 1),
        ("one.txt", "rows.map(tok, max_length=512, windows=True, stride=507).batch(256)", 200),
        ("many.jsonl.zst", "rows.to_arrow()", 1),
        ("many.jsonl.zst", "rows.shuffle(50)", 400),
        ("many.jsonl.zst", GUESS, 2),
        ("repeated.parquet", "rows", 400),
        ("repeated.arrow", "rows", 25),
        ("batch.arrow", "rows", 300),
        ("keys.jsonl", "rows.shuffle().to_arrow()", 1),
    ],
)
def test_a_pipeline_stays_under_300_mb(folder, name, pipeline, least):
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM, folder / name, pipeline, *VOCAB])
    count, kilobytes = map(int, printed.split())
    assert count >= least
    assert kilobytes < 300_000


def test_a_shuffle_in_many_piles_keeps_its_order(tmp_path, small_blocks, monkeypatch):
    rows = TextDataset(write(tmp_path / "a.txt", sentences(300))).shuffle(100, seed=3)
    expected = list(rows)
    monkeypatch.setattr(stages, "PART_BYTES", 300)
    assert list(rows) == expected


def test_a_batch_that_arrow_cannot_hold_is_joined_as_a_list(tmp_path, small_blocks, monkeypatch):
    monkeypatch.setattr(rows_module, "MOST_ARROW_BYTES", 100)
    monkeypatch.setattr(pa, "concat_arrays", None)
    assert list(TextDataset(write(tmp_path / "a.txt", sentences(50))).batch(50)) == [{"text": sentences(50)}]


@pytest.mark.parametrize("name", ["a.arrow", "a.arrows"])
def test_mapped_record_batches_give_their_rows(tmp_path, small_blocks, monkeypatch, name):
    monkeypatch.setattr(tables, "MAPPED_BYTES", 100)
    batches = list(TextDataset(write(tmp_path / name, sentences(300))).to_arrow())
    assert pa.Table.from_batches(batches)["text"].to_pylist() == sentences(300)
