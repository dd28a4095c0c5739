"""A job over a corpus with bad rows can be finished: by mending them, or by skipping them."""

import gzip
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.datasets.samples import contents, read_output, sentences, write
from wordsaw import EncodedCorpus, InputError, TextDataset

TEXTS = sentences(300)
LINES = [json.dumps({"id": number, "text": text}).encode() for number, text in enumerate(TEXTS)]
pytestmark = pytest.mark.usefixtures("small_blocks")


def save(path, changes=None, lines=LINES):
    """`changes` are by the line's number from 1."""
    data = b"".join((changes or {}).get(number, line) + b"\n" for number, line in enumerate(lines, 1))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)
    return path


def skipped(folder):
    entries = map(json.loads, (folder / "_skipped.jsonl").read_text().splitlines())
    return [(entry["file"], entry["line"]) for entry in entries]


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_each_mended_line_takes_the_job_further(encode, tmp_path, name, threads):
    path, broken = tmp_path / name, {150: b"{", 280: b'{"text": "\xff"}'}
    for line in (150, 280):
        with pytest.raises(InputError, match=f"line {line}: .*--skip-bad-rows"):
            encode(save(path, broken), "--keep", "id:int64", "--threads", threads)
        del broken[line]
    summary = encode(save(path), "--keep", "id:int64", "--threads", threads)
    assert summary["earlier_shards"] >= summary["shards"] - 2 > 4
    encode(path, "--keep", "id:int64", to="whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_shards_are_kept_though_the_folders_were_moved_and_files_added(encode, tmp_path, tok):
    save(tmp_path / "corpus/a.jsonl")
    with pytest.raises(InputError, match=r"b\.jsonl, line 3"):
        encode(save(tmp_path / "corpus/b.jsonl", {3: b"["}).parent)
    shutil.move(tmp_path / "corpus", tmp_path / "moved")
    shutil.move(tmp_path / "out", tmp_path / "ids")
    save(tmp_path / "moved/b.jsonl")
    save(tmp_path / "moved/c.jsonl")
    assert encode(tmp_path / "moved", to="ids")["earlier_shards"] >= 9
    assert read_output(tmp_path / "ids") == [{"input_ids": tok.encode(text)} for text in TEXTS * 3]


def test_a_mended_file_may_join_the_first_shard(encode, tmp_path):
    paths = [
        save(tmp_path / "a.jsonl", lines=LINES[:5]),
        save(tmp_path / "b.jsonl", {2: b"x" * 1700}, LINES[:2]),
    ]
    with pytest.raises(InputError, match="line 2"):
        encode(*paths)
    assert encode(paths[0], save(paths[1], lines=LINES[:2]))["rows"] == 7


@pytest.mark.parametrize("change", [b"", LINES[0], LINES[99].replace(b"99", b"77")])
def test_shards_whose_input_was_edited_too_are_made_again(encode, tmp_path, change):
    with pytest.raises(InputError):
        encode(path := save(tmp_path / "a.jsonl", {290: b"{"}), "--keep", "id:int64")
    assert encode(save(path, {100: change}), "--keep", "id:int64")["earlier_shards"] >= 2
    encode(path, "--keep", "id:int64", to="whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@pytest.mark.parametrize(
    ("before", "after"),
    [(1, 2), (0, None), (True, False), ({"a": [1.5]}, {"a": [2.5]}), ("", None), (b"a", b"b")],
    ids=str,
)
def test_an_edit_to_a_kept_column_of_a_table_is_noticed(encode, tmp_path, before, after):
    path, last = (
        tmp_path / "a.parquet",
        save(tmp_path / "z.jsonl", {2: b"{"}, [b'{"text":"a","n":null}'] * 200),
    )
    pq.write_table(pa.table({"text": TEXTS, "n": [before] * 300}), path, row_group_size=25)
    with pytest.raises(InputError):
        encode(path, last, "--keep", "n")
    pq.write_table(pa.table({"text": TEXTS, "n": [before] * 299 + [after]}), path, row_group_size=25)
    encode(path, last, "--keep", "n", "--skip-bad-rows")
    assert [row["n"] for row in read_output(tmp_path / "out")][298:300] == [before, after]


def test_an_edit_to_a_header_is_noticed(encode, tmp_path):
    encode(path := write(tmp_path / "a.csv", {"text": TEXTS, "note": TEXTS[::-1]}))
    path.write_bytes(path.read_bytes().replace(b"text,note", b"note,text"))
    with pytest.raises(ValueError, match="has changed"):
        encode(path)


@pytest.mark.parametrize("form", ["parquet", "numpy"])
def test_bad_rows_are_skipped_and_listed(encode, tmp_path, form):
    broken = {1: b'{"te', 40: b'{"text": 5}', 41: b'{"text": "\xff"}', 200: b'{"id": "x", "text": "a"}'}
    broken |= dict.fromkeys(range(100, 140), b"x" * 200)  # whole shards of them
    line = [path := save(tmp_path / "a.jsonl", broken), "--keep", "id:int64", "--format", form]
    assert encode(*line, "--skip-bad-rows")["skipped_rows"] == len(broken)
    assert [row["id"] + 1 for row in EncodedCorpus(tmp_path / "out")] == sorted({*range(1, 301)} - {*broken})
    assert skipped(tmp_path / "out") == [(str(path), number) for number in sorted(broken)]
    whole, lost = contents(tmp_path / "out"), min((tmp_path / "out").glob("part-*"))
    assert encode(*line)["skipped_rows"] == len(broken)
    shutil.move(lost, tmp_path / "lost")
    encode(*line, "--skip-bad-rows")
    assert contents(tmp_path / "out") == whole


def test_a_stopped_job_goes_on_with_skipping(encode, tmp_path):
    with pytest.raises(InputError):
        encode(path := save(tmp_path / "a.jsonl", {250: b"{"}))
    summary = encode(path, "--skip-bad-rows")
    assert (summary["rows"], summary["skipped_rows"]) == (299, 1)
    assert summary["earlier_shards"] > 4
    assert len(list(TextDataset(tmp_path / "out"))) == 299


def test_a_pair_that_cannot_be_cut_to_fit_is_a_bad_row(encode, tmp_path):
    path = write(tmp_path / "a.jsonl", {"text": ["a", "a " * 30, "b"], "second": ["c d e f g h i j k"] * 3})
    for stride in (0, 3):
        options = [
            "--pair",
            "second",
            "--max-length",
            8,
            "--truncation",
            "only_second",
            "--windows",
            "--stride",
            stride,
        ]
        with pytest.raises(InputError, match="line 2"):
            encode(path, *options, to=str(stride))
        encode(path, *options, "--skip-bad-rows", to=str(stride))
        assert skipped(tmp_path / str(stride)) == [(str(path), 2)]


@pytest.mark.parametrize("other", [{"id": ["007"], "ok": [True]}, {"id": [1], "ok": [5]}])
def test_kept_types_that_conflict_between_files_are_an_error(encode, tmp_path, monkeypatch, other):
    monkeypatch.undo()  # the small blocks, of which there would be a thousand
    first = write(tmp_path / "a.jsonl", {"text": ["a"] * 5000, "id": [1] * 5000, "ok": [True] * 5000})
    with pytest.raises(InputError, match=r"b\.jsonl, line 1"):
        encode(
            first,
            write(tmp_path / "b.jsonl", {"text": ["b"]} | other),
            "--keep",
            "id,ok",
            "--shard-size",
            "1MB",
        )


def test_shards_are_kept_when_a_late_file_needs_an_option(encode, tmp_path, tok):
    paths = [save(tmp_path / "a.jsonl"), tmp_path / "b.tsv"]
    paths[1].write_text('text\n"a\nb"\n')
    with pytest.raises(InputError, match="quoting"):
        encode(*paths)
    assert encode(*paths, "--no-quoting")["earlier_shards"] >= 8
    assert read_output(tmp_path / "out") == [{"input_ids": tok.encode(text)} for text in [*TEXTS, '"a', 'b"']]
