"""What `wordsaw encode` writes."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.datasets.samples import ENDINGS, contents, read_output, sentences, write
from wordsaw import TextDataset

TEXTS = sentences(200)
FORMATS = ("parquet", "arrow", "numpy")
pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.mark.parametrize("form", FORMATS)
def test_files_of_every_format_become_ids_in_input_order(encode, tmp_path, tok, form):
    paths = [write(tmp_path / f"a.{ending}", sentences(100, seed)) for seed, ending in enumerate(ENDINGS)]
    summary = encode(*paths, "--format", form)
    expected = [tok.encode(text) for seed in range(len(ENDINGS)) for text in sentences(100, seed)]
    assert read_output(tmp_path / "out") == [{"input_ids": ids} for ids in expected]
    assert (summary["rows"], summary["tokens"]) == (len(expected), sum(map(len, expected)))
    assert summary["shards"] > len(ENDINGS)


@pytest.mark.parametrize("form", FORMATS)
def test_the_number_of_threads_changes_no_byte(encode, tmp_path, form):
    plain = write(tmp_path / "a.jsonl", TEXTS)
    (packed := tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(plain.read_bytes()))
    for threads in (1, 8):
        encode(plain, packed, "--format", form, "--threads", threads, to=str(threads))
    assert contents(tmp_path / "1") == contents(tmp_path / "8")


def test_small_files_share_a_shard(encode, tmp_path, tok):
    paths = [write(tmp_path / f"{number}.txt", [text]) for number, text in enumerate(TEXTS[:20])]
    assert encode(*paths)["shards"] == 1
    assert read_output(tmp_path / "out") == [{"input_ids": tok.encode(text)} for text in TEXTS[:20]]


@pytest.mark.parametrize("form", FORMATS)
def test_pairs_windows_offsets_kept_columns_and_nulls(encode, tmp_path, tok, form):
    columns = {"id": list(range(60)), "Q": ["the saw"] * 59 + [None], "body": [None, *TEXTS[:59]]}
    path = write(tmp_path / "a.jsonl", columns)
    options = "--column Q --pair body --keep id --max-length 14 --truncation only_second --windows --stride 2"
    summary = encode(path, *options.split(), "--offsets", "--format", form)
    expected = TextDataset(path, column="Q").map(
        tok, pair="body", max_length=14, truncation="only_second", windows=True, stride=2, offsets=True
    )
    assert read_output(tmp_path / "out") == pa.table(expected).drop_columns(["Q", "body"]).to_pylist()
    assert summary["rows"] > 60
    assert summary["null_rows"] == 1


def test_truncation_and_special_tokens(encode, tmp_path, tok):
    encode(write(tmp_path / "a.txt", TEXTS), "--max-length", 5, "--no-special-tokens")
    expected = [{"input_ids": tok.encode(text, add_special_tokens=False)[:5]} for text in TEXTS]
    assert read_output(tmp_path / "out") == expected


def test_kept_columns_have_one_type_in_all_shards(encode, tmp_path):
    first = write(tmp_path / "a.csv", {"Text": ["a"], "label": ["1"], "note": [None]})
    second = write(tmp_path / "b.jsonl", {"text": TEXTS, "label": [2] * 200, "note": [{"a": 1}] * 200})
    encode(first, second, "--keep", "text,label:int64", "--keep", "note:string")
    rows = [(row["text"], row["label"], row["note"]) for row in read_output(tmp_path / "out")]
    assert rows == [("a", 1, None), *((text, 2, '{"a": 1}') for text in TEXTS)]


def test_other_columns_of_mixed_types_do_no_harm(encode, tmp_path):
    assert encode(write(tmp_path / "a.jsonl", {"text": ["a", "b"], "meta": [1, {}]}))["rows"] == 2


@pytest.mark.parametrize("form", FORMATS)
def test_an_empty_corpus_gives_a_folder_that_opens(encode, tmp_path, form):
    (path := tmp_path / "a.txt").write_text("\n" * 5000)
    assert encode(path, "--format", form, "--offsets")["rows"] == 0
    assert read_output(tmp_path / "out") == []
    assert encode(path, "--format", form, "--offsets")["earlier_shards"] == 1


def test_plain_parquet_has_no_recent_encoding(encode, tmp_path):
    encode(write(tmp_path / "a.txt", ["a"]), "--compression", "none")
    chunk = pq.read_metadata(tmp_path / "out/part-00000-000000.parquet").row_group(0).column(0)
    assert (chunk.compression, set(chunk.encodings)) == ("UNCOMPRESSED", {"RLE", "PLAIN"})


def test_the_manifest_records_how_the_output_was_made(encode, tmp_path, tok):
    encode(path := write(tmp_path / "a.txt", TEXTS), "--max-length", 9)
    manifest = json.loads((tmp_path / "out/_manifest.json").read_text())
    assert (manifest["format"], manifest["version"], manifest["rows"]) == ("wordsaw-ids", 1, 200)
    assert manifest["tokenizer"]["fingerprint"] == tok.fingerprint
    assert manifest["options"]["max_length"] == 9
    assert [file["path"] for file in manifest["inputs"]] == [str(path.resolve())]
    sizes = {name: len(data) for name, data in contents(tmp_path / "out").items() if name != "_manifest.json"}
    assert {shard["name"]: shard["bytes"] for shard in manifest["shards"]} == sizes


@pytest.mark.parametrize(
    ("name", "columns", "options", "message"),
    [
        (
            "a.csv",
            {"a": ["x"], "b": ["y"]},
            "",
            r"a\.csv: there is no column 'text'; the columns are 'a', 'b'",
        ),
        ("a.txt", {"text": ["x"]}, "--keep id", "there is no column 'id'"),
        ("a.jsonl", {"text": [*TEXTS, 5]}, "", r"a\.jsonl, line 201: 'text' is int, not text"),
        ("a.parquet", {"text": [5]}, "", "'text' is int64, not text"),
        ("a.csv", {"text": ["x"], "n": ["y"]}, "--keep n:int64", "'n' does not fit the type int64"),
        ("a.csv", {"text": ["x"], "input_ids": ["y"]}, "--keep input_ids", "cannot keep"),
        ("a.txt", {"text": ["x"]}, "--windows", "max_length"),
        ("a.txt", {"text": ["x"]}, "--stride 2", "windows=True"),
        ("a.txt", {"text": ["a " * 9000]}, "--pair text --max-length 9 --windows", "limit is 500,000"),
        ("a.txt", {"text": ["x"]}, "--max-length 1", "special tokens"),
    ],
)
def test_what_cannot_be_encoded_is_refused(encode, tmp_path, name, columns, options, message):
    with pytest.raises(ValueError, match=message):
        encode(write(tmp_path / name, columns), *options.split())
    assert not (tmp_path / "out/_manifest.json").exists()


@pytest.mark.parametrize("ending", ["txt", "jsonl", "parquet"])
def test_special_tokens_in_the_texts_are_counted_and_can_be_split(encode, tmp_path, tok, ending):
    texts = ["a [SEP] b [[MASK]][SEP]", "[SE", "P] [sep] [", *TEXTS, "[UNK]"]
    path = write(tmp_path / f"a.{ending}", texts)
    for options in ([], ["--split-special-tokens"]):
        assert encode(path, *options, to=str(len(options)))["special_tokens_in_text"] == 4
        expected = tok(texts, split_special_tokens=bool(options))["input_ids"]
        assert [row["input_ids"] for row in read_output(tmp_path / str(len(options)))] == expected


def test_word_ids_are_the_tokenizers(encode, tmp_path, tok):
    encode(write(tmp_path / "a.jsonl", [None, *TEXTS]), "--word-ids", "--max-length", 9, "--windows")
    batch = tok(TEXTS, max_length=9, truncation=True, return_overflowing_tokens=True)
    expected = [[-1 if word is None else word for word in row.word_ids] for row in batch.encodings]
    assert [row["word_ids"] for row in read_output(tmp_path / "out")] == [None, *expected]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("stride", [0, 5])
def test_windows_are_written_in_steps_of_bounded_size(encode, tmp_path, monkeypatch, form, stride):
    path = write(tmp_path / "a.jsonl", ["a", None, "the saw " * 200, "b c", None, "d " * 50])
    line = [path, "--keep", "text", "--max-length", 8, "--windows", "--stride", stride, "--offsets"]
    encode(*line, "--format", form, to="whole")
    monkeypatch.setattr("wordsaw.datasets.shards.ids.STEP_BYTES", 5000)
    encode(*line, "--format", form)
    assert read_output(tmp_path / "out") == read_output(tmp_path / "whole")
    if form == "arrow":
        file = pa.ipc.open_file(tmp_path / "out/part-00000-000000.arrow")
        assert max(file.get_batch(number).nbytes for number in range(file.num_record_batches)) < 8000
