"""What `wordsaw embed` writes."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pytest

from tests.datasets.samples import contents, sentences, write
from tests.models.tiny import embedder_folder
from wordsaw import Embedder, EncodedCorpus

TEXTS = [*sentences(60), None, "", "the saw cuts words. " * 40]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Embedder.from_pretrained(embedder_folder(tmp_path_factory.mktemp("embedder")))


@pytest.fixture
def embed(job, model, monkeypatch):
    monkeypatch.setattr("wordsaw.datasets.shards.vectors.STEP_CHARACTERS", 300)
    return lambda *arguments, to="out": job("embed", model.tokenizer.name_or_path, arguments, to)


def read(folder):
    """The vectors, with None for a null, and the other columns, read as the manual says."""
    manifest = json.loads((folder / "_manifest.json").read_text())
    vectors, tables = [], []
    for shard in (folder / entry["name"] for entry in manifest["shards"]):
        if shard.is_dir():
            nulls = np.load(shard / "null_rows.npy") if (shard / "null_rows.npy").exists() else []
            vectors += [None if row in nulls else v for row, v in enumerate(np.load(shard / "embedding.npy"))]
            tables += [pa.ipc.open_file(path).read_all() for path in shard.glob("columns.arrow")]
        else:
            polars = pytest.importorskip("polars")
            frame = (polars.read_ipc if shard.suffix == ".arrow" else polars.read_parquet)(shard)
            assert frame.schema["embedding"] == polars.Array(polars.Float32, manifest["model"]["width"])
            vectors += frame["embedding"].to_list()
            tables.append(frame.drop("embedding").to_arrow())
    return vectors, [row for table in tables for row in table.to_pylist()]


def assert_vectors(vectors, model, texts, **options):
    assert [vector is None for vector in vectors] == [text is None for text in texts]
    expected = model([text for text in texts if text is not None], **options)
    np.testing.assert_allclose([vector for vector in vectors if vector is not None], expected, atol=1e-5)


@pytest.mark.parametrize("form", ["parquet", "arrow", "numpy"])
def test_each_row_gets_its_vector_and_a_null_stays_null(embed, model, tmp_path, form):
    path = write(tmp_path / "a.jsonl", {"id": list(range(len(TEXTS))), "text": TEXTS})
    summary = embed(
        path, write(tmp_path / "b.parquet", {"id": [99], "text": ["saw"]}), "--keep", "id", "--format", form
    )
    vectors, rows = read(tmp_path / "out")
    assert_vectors(vectors, model, [*TEXTS, "saw"])
    assert [row["id"] for row in rows] == [*range(len(TEXTS)), 99]
    assert (summary["rows"], summary["null_rows"]) == (len(TEXTS) + 1, 1)
    with pytest.raises(ValueError, match="holds the vectors"):
        EncodedCorpus(tmp_path / "out")


@pytest.mark.parametrize("form", ["parquet", "numpy"])
def test_each_chunk_gets_a_row_with_its_span(embed, model, tmp_path, form):
    options = ["--keep", "text", "--chunk", 20, "--overlap", 2, "--prompt", "the ", "--format", form]
    embed(write(tmp_path / "a.jsonl", TEXTS), *options)
    vectors, rows = read(tmp_path / "out")
    expected = [
        {"text": text, "chunk": number, "start": start, "end": end, "chunk_text": text and text[start:end]}
        for text in TEXTS
        for number, (start, end) in enumerate(model.tokenizer.chunk_spans(text or "", 20, 2) or [(0, 0)])
    ]
    assert rows == expected and len(rows) > len(TEXTS) + 5
    assert_vectors(vectors, model, [row["chunk_text"] for row in rows], prompt="the ")


def test_duckdb_finds_the_nearest_row(embed, model, tmp_path):
    duckdb = pytest.importorskip("duckdb")
    embed(write(tmp_path / "a.jsonl", TEXTS), "--keep", "text")
    query = "select text from read_parquet(?) order by list_cosine_similarity(embedding, ?) desc limit 1"
    assert duckdb.execute(query, [f"{tmp_path}/out/*.parquet", model(TEXTS[7]).tolist()]).fetchone() == (
        TEXTS[7],
    )


@pytest.mark.parametrize("options", [[], ["--chunk", 9], ["--format", "numpy"]])
def test_an_empty_corpus_gives_a_folder_that_opens(embed, tmp_path, options):
    assert embed(write(tmp_path / "a.txt", []), *options)["rows"] == 0
    assert read(tmp_path / "out") == ([], [])


def test_a_bad_row_can_be_skipped(embed, tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "a"}\n{\n{"text": "b"}\n')
    assert [embed(path, "--skip-bad-rows")[name] for name in ("rows", "skipped_rows")] == [2, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--overlap", 2], "chunk="),
        (["--chunk", 1], "special tokens"),
        (["--prompt-name", "nothing"], "nothing"),
        (["--chunk", 9, "--keep", "start"], "cannot keep a column called 'start'"),
        (["--truncation"], "truncation was False"),
        (["--precision", "int8"], "its model"),
    ],
)
def test_bad_options_and_another_job_are_refused(embed, tmp_path, options, message):
    embed(path := write(tmp_path / "a.txt", ["a"]))
    with pytest.raises(ValueError, match=message):
        embed(path, *options)


def test_encode_does_not_take_over_the_folder(embed, encode, tmp_path):
    embed(path := write(tmp_path / "a.txt", ["a"]))
    with pytest.raises(ValueError, match="another command made it"):
        encode(path)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_killed_run_resumes_to_the_same_bytes(job, model, tmp_path):
    path, name = write(tmp_path / "a.txt", sentences(2000)), model.tokenizer.name_or_path
    line = ["embed", path, "-m", name, "--shard-size", "2kB", "-o", tmp_path / "out"]
    with subprocess.Popen([sys.executable, "-m", "wordsaw", *line]) as process:
        while not any((tmp_path / "out").glob("_unfinished/*.shard")) and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGKILL)
    assert not any((tmp_path / "out").rglob("*.parquet"))
    assert job("embed", name, [path], "out")["earlier_shards"]
    job("embed", name, [path], "whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")
