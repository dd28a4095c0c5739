"""Which files a path stands for."""

import gzip
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.datasets.samples import CODECS, put, tarred, write, zipped
from wordsaw import TextDataset

RELEASED = Path(__file__).parent.parent / "released" / "0.1.0"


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


def test_two_stars_span_folders(corpus, monkeypatch):
    monkeypatch.chdir(corpus)
    assert texts("**") == texts("**/*.*") == texts("./**/**/*") == ["a.jsonl", "b.txt", "deep/c.csv"]
    assert texts("**/c.csv") == texts("d*/**/*.csv") == texts("**/deep/") == ["deep/c.csv"]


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


NO_DATA = [
    "a.txt.bak",
    "a.bak.txt",
    "a.txt~",
    "a - Copy (2).txt",
    "a_backup.txt",
    "a.txt.sha256",
    "a.txt.gz.part",
    "README.txt",
    "ReadMe_first.txt",
    "LICENSE.txt",
    "LICENSE",
    "SHA256SUMS",
    "dataset_infos.json",
    "~$a.csv",
]


@pytest.mark.parametrize("name", NO_DATA)
def test_notes_and_backups_are_left_out_unless_they_are_named(tmp_path, name):
    put(tmp_path, {"a.txt": "row", name: "other"})
    for path, options in [(tmp_path, {}), (tmp_path, {"format": "text"}), (f"{tmp_path}/*", {})]:
        with pytest.warns(UserWarning, match="left out") as notes:
            assert texts(path, **options) == ["row"]
        assert name in str(notes[0].message)
    assert texts(tmp_path / name, format="text") == ["other"]


@pytest.mark.parametrize(
    "name", ["b.txt.3", "b.txt.ab", "b.txt-00001-of-00004.txt", "old.txt", "licensed.txt", "notices.txt"]
)
def test_names_that_resemble_those_are_read(tmp_path, name):
    assert texts(put(tmp_path, {"a.txt": "row", name: "other"})) == ["row", "other"]


def test_a_glob_that_matches_only_notes_means_them(tmp_path):
    put(tmp_path, {"a/README.txt": "one", "b/README.txt": "two"})
    assert texts(f"{tmp_path}/*/README.txt") == ["one", "two"]


def test_links_give_each_file_once(tmp_path):
    put(tmp_path, {"corpus/2026/a.txt": "row", "outside.txt": "other"})
    for name, target in {"latest": "2026", "self": ".", "up": "..", "b.txt": "2026/a.txt"}.items():
        (tmp_path / "corpus" / name).symlink_to(target)
    for pattern in ("", "[2l]*/*.txt", "**", "**/*.txt", "*"):
        assert texts(f"{tmp_path}/corpus/{pattern}") == ["row"]


@pytest.mark.parametrize(
    ("name", "pack", "twin"),
    [
        ("a.txt.gz", gzip.compress, "a.txt"),
        ("all.zip", lambda data: zipped({"README.txt": b"x", "a.txt": data}), "all/a.txt"),
        ("all.tgz", lambda data: gzip.compress(tarred({"in/a.txt": data})), "in/a.txt"),
    ],
)
def test_a_download_beside_its_unpacked_content_is_read_once(tmp_path, recwarn, name, pack, twin):
    assert texts(put(tmp_path, {name: pack(b"row"), twin: "row"})) == ["row"]
    assert f"left out {name}" in str(recwarn.pop().message)
    assert sorted(texts(put(tmp_path, {twin: "other"}))) == ["other", "row"]


def saved_to_disk(folder, rows):
    state = json.dumps({"_data_files": [{"filename": "data-00000-of-00001.arrow"}]})
    put(folder, {"state.json": state, "dataset_info.json": "{\n}"})
    write(folder / "a.arrows", rows).rename(folder / "data-00000-of-00001.arrow")
    write(folder / "cache-1f.arrow", ["mapped"])


def test_a_save_to_disk_folder_gives_the_files_that_it_lists(tmp_path, recwarn):
    put(tmp_path, {"dataset_dict.json": '{"splits": ["test", "train"]}'})
    saved_to_disk(tmp_path / "test", ["a"])
    saved_to_disk(tmp_path / "train", ["b"])
    assert texts(tmp_path) == ["a", "b"]
    assert not recwarn
    assert texts(f"{tmp_path}/**") == ["a", "b"]
    (tmp_path / "train" / "data-00000-of-00001.arrow").unlink()
    with pytest.raises(FileNotFoundError, match="data-00000"):
        texts(tmp_path)


@pytest.mark.torch
def test_what_datasets_saves_is_read(tmp_path):
    datasets = pytest.importorskip("datasets")
    split = datasets.Dataset.from_dict({"text": ["Rain at six", "Dry by nine"]})
    datasets.DatasetDict(train=split).save_to_disk(tmp_path, num_shards={"train": 2})
    assert texts(tmp_path) == ["Rain at six", "Dry by nine"]


@pytest.mark.parametrize("pattern", ["", "/*", "/*.parquet"])
def test_an_output_is_checked_against_its_manifest(tmp_path, pattern):
    shutil.copytree(RELEASED / "parquet", folder := tmp_path / "ids")
    assert [row["id"] for row in TextDataset(f"{folder}{pattern}")] == list(range(60))
    (folder / "part-00001-000000.parquet").unlink()
    with pytest.raises(ValueError, match=r"part-00001-000000\.parquet is missing"):
        TextDataset(f"{folder}{pattern}")


@pytest.mark.parametrize(("name", "message"), [("unfinished", "is unfinished"), ("numpy", "EncodedCorpus")])
def test_an_output_that_cannot_be_read_says_why(name, message):
    with pytest.raises(ValueError, match=message):
        TextDataset(RELEASED / name)


@pytest.mark.parametrize("name", ["parquet", "numpy", "unfinished", "tokenizer"])
def test_what_wordsaw_wrote_into_a_corpus_is_no_part_of_it(tmp_path, name):
    shutil.copytree(RELEASED / name, put(tmp_path, {"a.txt": "row"}) / "earlier")
    for path in (tmp_path, f"{tmp_path}/**"):
        with pytest.warns(UserWarning, match="left out .*earlier"):
            assert texts(path) == ["row"]


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_folders_that_name_a_value_give_a_column(tmp_path, ending):
    values = {"__HIVE_DEFAULT_PARTITION__": None, "de": "de", "zh%2FHans": "zh/Hans"}
    for value in values:
        (folder := tmp_path / "run=1" / "corpus" / f"lang={value}" / "year=2026").mkdir(parents=True)
        write(folder / f"a.{ending}", {"body": ["Row"]})
    rows = TextDataset(tmp_path, types={"year": "int64"}).map(str.lower)
    assert list(rows) == [{"body": "row", "lang": lang, "year": 2026} for lang in values.values()]
    assert list(TextDataset(tmp_path, columns=["lang"])) == [{"lang": lang} for lang in values.values()]


def test_an_archive_without_data_is_left_out_of_a_folder(tmp_path):
    with pytest.warns(UserWarning, match=r"left out images\.zip"):
        assert texts(put(tmp_path, {"a.txt": "row", "images.zip": zipped({"a.png": b"\x89"})})) == ["row"]


def test_the_same_content_is_read_once_under_any_name(tmp_path):
    packed = {"b.txt.gz": gzip.compress(b"b\n"), "b.txt.bz2": CODECS["bz2"](b"b\n")}
    put(tmp_path, {"a.txt": "a\n", "a (1).txt": "a\n", "c (1).txt": "c\n", "c (2).txt": "d\n"} | packed)
    os.link(tmp_path / "c (2).txt", tmp_path / "e.txt")
    with pytest.warns(UserWarning, match="a.txt, b.txt.gz, e.txt .* same content"):
        assert texts(tmp_path) == ["a", "b", "c", "d"]


def test_a_link_beside_its_folder_in_a_list_is_left_out(tmp_path):
    put(tmp_path, {"2026/a.txt": "a\n"})
    (tmp_path / "latest").symlink_to("2026")
    with pytest.warns(UserWarning, match="latest: it is a link"):
        assert texts(sorted(tmp_path.iterdir())) == ["a"]
    assert texts(tmp_path / "latest") == ["a"]
