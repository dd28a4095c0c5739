"""Which files a path stands for, and compressed files."""

import bz2
import gzip
import lzma
import os

import pyarrow as pa
import pytest

from tests.datasets.samples import ENDINGS, sentences, write
from wordsaw import TextDataset

CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "lz4": lambda data: pa.compress(data, "lz4", asbytes=True),
}


def texts(*args, **options):
    return [row["text"] for row in TextDataset(*args, **options)]


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in ("b.txt", "a.jsonl", "deep/c.csv", ".hidden.txt"):
        write(tmp_path / name, [name])
    return tmp_path


def test_a_folder_gives_its_files_in_sorted_order(corpus):
    assert texts(corpus) == texts(f"{corpus}/**") == ["a.jsonl", "b.txt", "deep/c.csv"]


def test_a_list_keeps_its_order(corpus):
    assert texts([corpus / "b.txt", f"{corpus}/*.jsonl"]) == ["b.txt", "a.jsonl"]


def test_a_name_with_brackets_is_not_taken_for_a_glob(tmp_path):
    assert texts(write(tmp_path / "a[1].txt", ["x"])) == ["x"]


def test_files_that_a_folder_leaves_out_are_named(corpus):
    (corpus / "wiki_00").write_text("x")
    with pytest.warns(UserWarning, match="left out wiki_00"):
        assert len(texts(corpus)) == 3
    assert texts(corpus, format="text")[-1] == "x"


@pytest.mark.parametrize(
    ("path", "message"),
    [("*.nothing", "no file matches"), ("missing.txt", "no file matches"), ("", "holds no file")],
)
def test_nothing_to_read_is_an_error(tmp_path, path, message):
    with pytest.raises(FileNotFoundError, match=message):
        TextDataset(tmp_path / path)


def test_an_address_is_refused_without_a_request():
    with pytest.raises(ValueError, match="not a local path"):
        TextDataset("nowhere://corpus.parquet")


def test_files_are_found_after_a_change_of_directory(corpus, monkeypatch):
    monkeypatch.chdir(corpus)
    rows = TextDataset("b.txt")
    os.chdir("deep")
    assert list(rows) == [{"text": "b.txt"}]


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("ending", ENDINGS)
def test_every_format_can_be_compressed(tmp_path, ending, codec):
    plain = write(tmp_path / f"a.{ending}", sentences(60))
    (packed := tmp_path / f"a.{ending}.{codec}").write_bytes(CODECS[codec](plain.read_bytes()))
    assert texts(packed) == sentences(60)


@pytest.mark.parametrize("codec", CODECS)
def test_joined_archives_are_read_to_their_end(tmp_path, codec):
    (path := tmp_path / f"a.txt.{codec}").write_bytes(CODECS[codec](b"a\n") + CODECS[codec](b"b\n"))
    assert texts(path) == ["a", "b"]


@pytest.mark.parametrize("codec", CODECS)
def test_an_archive_that_is_cut_short_is_an_error(tmp_path, codec):
    packed = CODECS[codec]("\n".join(sentences(500)).encode())
    (path := tmp_path / f"a.txt.{codec}").write_bytes(packed[: len(packed) // 2])
    with pytest.raises(ValueError, match=rf"a\.txt\.{codec}: cannot be read"):
        texts(path)
