"""Nothing is lost, mixed or overwritten, wherever a run stops."""

import errno
import gzip
import os
import shutil
import sys
from itertools import count

import pytest

from tests.datasets.samples import VOCAB, contents, sentences, write
from wordsaw import EncodedCorpus, TextDataset
from wordsaw.datasets.shards.folder import Folder

TEXTS = sentences(150)
pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "a.txt", TEXTS)


@pytest.fixture
def stop_early(encode, monkeypatch):
    """Runs until the disk fills up at the second shard."""

    def run(*arguments):
        commit, calls = Folder.commit, count()

        def filling(*args):
            if next(calls):
                raise OSError(errno.ENOSPC, "full")
            commit(*args)

        with monkeypatch.context() as patch, pytest.raises(OSError, match="run the same command"):
            patch.setattr(Folder, "commit", filling)
            encode(*arguments, "--threads", 1)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("form", ["parquet", "numpy"])
def test_a_run_resumes_from_the_state_before_each_change_to_the_folder(encode, tmp_path, monkeypatch, form):
    paths = [write(tmp_path / "a.txt", TEXTS[:60]), tmp_path / "b.txt.gz"]
    paths[1].write_bytes(gzip.compress("\n".join(TEXTS).encode()))
    states = []

    def after_a_copy(change):
        def changed(*args, **options):
            states.append(contents(tmp_path / "out"))
            change(*args, **options)

        return changed

    with monkeypatch.context() as patch:
        patch.setattr(
            "wordsaw.datasets.shards.pool.ShardPool.commit_later", lambda _, shard, last: shard.commit(last)
        )
        for name in ("replace", "remove", "rmdir"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        encode(*paths, "--format", form, "--threads", 1)
    assert len(states) > 12
    resumed = set()
    for number, state in enumerate(states):
        for name, data in state.items():
            (path := tmp_path / str(number) / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        resumed.add((summary := encode(*paths, "--format", form, to=str(number)))["earlier_shards"])
        assert contents(tmp_path / str(number)) == contents(tmp_path / "out")
    assert resumed == set(range(summary["shards"] + 1))


@pytest.mark.parametrize("ending", ["txt", "jsonl", "csv", "parquet", "arrow"])
def test_after_a_full_disk_the_same_command_goes_on(encode, stop_early, tmp_path, ending):
    stop_early(path := write(tmp_path / f"a.{ending}", TEXTS))
    (first,) = (tmp_path / "out").rglob("*.shard")
    written = first.stat().st_ino
    with pytest.raises(ValueError, match="unfinished"):
        TextDataset(tmp_path / "out")
    assert encode(path)["earlier_shards"] == 1
    assert min((tmp_path / "out").glob("part-*")).stat().st_ino == written
    encode(path, to="whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_a_finished_output_is_left_alone_and_a_lost_shard_is_made_again(encode, source, tmp_path):
    shards = encode(source)["shards"]
    whole = contents(tmp_path / "out")
    assert encode(source)["earlier_shards"] == shards
    (tmp_path / "out/part-00001-000000.parquet").unlink()
    assert encode(source)["earlier_shards"] == shards - 1
    assert contents(tmp_path / "out") == whole


@pytest.mark.parametrize("form", ["parquet", "arrow", "numpy"])
def test_no_other_reader_finds_a_part_of_an_unfinished_output(stop_early, source, tmp_path, form):
    stop_early(source, "--format", form)
    assert os.listdir(tmp_path / "out") == ["_unfinished"]
    assert {path.suffix for path in (tmp_path / "out").rglob("*")} <= {"", ".receipt", ".shard", ".part"}
    with pytest.raises(ValueError, match="unfinished"):
        EncodedCorpus(tmp_path / "out")


def test_a_finished_output_may_have_its_input_moved_but_takes_no_more(encode, source, tmp_path):
    shards, moved = encode(source)["shards"], source.rename(tmp_path / "moved.txt")
    assert encode(moved)["earlier_shards"] == shards
    with pytest.raises(ValueError, match=r"b\.txt is new"):
        encode(moved, write(tmp_path / "b.txt", ["b"]))


def test_files_that_nobody_touched_are_not_read_again(encode, stop_early, source, tmp_path, monkeypatch):
    stop_early(source)
    monkeypatch.setattr("wordsaw.datasets.shards.resuming.CLOCK_STEP_NS", -(10**9))
    monkeypatch.setattr("wordsaw.datasets.shards.resuming.checksums_of", None)
    assert encode(source)["earlier_shards"] == 1


def edit_in_secret(source, folder):
    before = source.stat()
    source.write_bytes(b"9" + source.read_bytes()[1:])
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))


def other_model(source, folder):
    (model := source.with_name("vocab.txt")).write_text("\n".join(VOCAB[::-1]), encoding="utf-8")
    return ["--model", model]


def cut_a_shard(source, folder):
    os.truncate(min([*folder.glob("part-*"), *folder.rglob("*.shard")]), 10)


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda source, folder: ["--max-length", 8], "max_length was None, not 8"),
        (lambda source, folder: ["--format", "arrow"], "format was 'parquet'"),
        (lambda source, folder: ["--word-ids"], "word_ids was False, not True"),
        (lambda source, folder: ["--split-special-tokens"], "its tokenizer"),
        (lambda source, folder: write(source, TEXTS[1:]) and [], r"a\.txt has changed"),
        (edit_in_secret, r"a\.txt has changed"),
        (other_model, "its tokenizer"),
        (lambda source, folder: (folder / "notes.md").touch(), r"other files \(notes\.md\)"),
        (cut_a_shard, "was changed"),
    ],
)
def test_another_job_is_refused(encode, stop_early, source, tmp_path, finished, change, message):
    (encode if finished else stop_early)(source)
    options = change(source, tmp_path / "out") or []
    before = contents(tmp_path / "out")
    with pytest.raises((ValueError, FileExistsError), match=message):
        encode(source, *options)
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    "name", ["notes.md", ".git/HEAD", "part-00000-000000.parquet", "_manifest.json", "_unfinished/a"]
)
def test_a_folder_with_other_files_is_refused(encode, source, tmp_path, name):
    (other := tmp_path / "out" / name).parent.mkdir(parents=True)
    other.write_bytes(b"{}")
    with pytest.raises((ValueError, FileExistsError), match=r"other files|not written by wordsaw"):
        encode(source)
    assert list(contents(tmp_path / "out").values()) == [b"{}"]


@pytest.mark.skipif(sys.platform == "win32", reason="folders cannot be locked there")
def test_two_runs_cannot_share_a_folder(encode, source, tmp_path):
    with Folder(tmp_path / "out", "numpy").held(), pytest.raises(ValueError, match="another run"):
        encode(source)


def test_an_input_that_changes_during_the_run_is_noticed(encode, source, tmp_path, monkeypatch):
    commit = Folder.commit
    monkeypatch.setattr(Folder, "commit", lambda *args: (commit(*args), os.utime(source, (1, 1))))
    with pytest.raises(ValueError, match="changed while it was read"):
        encode(source)
    assert not (tmp_path / "out/_manifest.json").exists()


def test_a_run_that_wrote_nothing_does_not_block_the_mended_input(encode, tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "a"}\n{')
    with pytest.raises(ValueError, match="line 2"):
        encode(path)
    assert encode(write(path, ["a", "b"]))["rows"] == 2


def test_an_output_inside_the_input_folder_is_not_read(encode, source, tmp_path):
    assert encode(tmp_path)["rows"] == encode(tmp_path)["rows"] == len(TEXTS)


def test_an_unfinished_output_may_be_moved(encode, stop_early, source, tmp_path):
    stop_early(source)
    shutil.move(tmp_path / "out", tmp_path / "moved")
    assert encode(source, to="moved")["earlier_shards"] == 1
