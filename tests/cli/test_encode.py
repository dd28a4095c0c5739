"""`wordsaw encode` as a process: what it shows, and what a kill or a failing write leaves."""

import signal
import subprocess
import sys
import time

import pytest

from tests.conftest import without_styles
from tests.datasets.samples import contents, read_output, sentences, write, write_vocabulary

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")


@pytest.fixture
def line(tmp_path):
    return ["encode", "--model", write_vocabulary(tmp_path), "--format", "numpy"]


def test_standard_input_is_encoded_and_summed_up(command, line, tmp_path):
    done = command(*line, "-o", "out", "--draw", stdin="the saw\n北京\n", cwd=tmp_path)
    assert done.stdout.startswith("2 rows and 8 tokens in out: 1 shard")
    assert "100%" in without_styles(done.stderr)
    assert read_output(tmp_path / "out") == [{"input_ids": [2, 5, 6, 3]}, {"input_ids": [2, 11, 12, 3]}]
    assert "already complete" in command(*line, "-o", "out", stdin="the saw\n北京\n", cwd=tmp_path).stdout
    assert "has changed" in command(*line, "-o", "out", stdin="the was\n北京\n", cwd=tmp_path).stderr


def test_text_becomes_numpy_files_without_loading_a_heavy_library(line, tmp_path):
    program = "import sys, wordsaw.cli.main as cli; cli.main(); print(*sys.modules)"
    arguments = [*line, write(tmp_path / "a.txt", ["a"]), "-o", tmp_path / "out"]
    shown = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True).split()
    assert shown[:2] == ["1", "row"]
    assert not {"numpy", "pyarrow", "nanoarrow", "rich"}.intersection(shown)


@posix
@pytest.mark.slow
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_resumes_to_the_same_bytes(command, line, tmp_path, stop):
    line += [write(tmp_path / "a.txt", sentences(3000)), "--shard-size", "2kB", "-o"]
    with subprocess.Popen([sys.executable, "-m", "wordsaw", *line, tmp_path / "out"]) as process:
        while not any((tmp_path / "out").glob("_unfinished/*.shard")) and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(getattr(signal, stop))
    assert not (tmp_path / "out/_manifest.json").exists()
    assert "resuming after" in command(*line, tmp_path / "out").stdout
    command(*line, tmp_path / "whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@posix
@pytest.mark.slow
@pytest.mark.parametrize("form", ["numpy", "parquet", "arrow"])
def test_a_failing_write_is_one_line_and_shows_no_part_of_a_shard(command, line, tmp_path, form):
    import resource

    line += [write(tmp_path / "a.txt", sentences(3000)), "--format", form, "-o", tmp_path / "out"]
    done = command(*line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
    assert done.returncode == 1
    assert done.stderr.endswith("File too large. Make room, then run the same command to go on.\n")
    assert done.stderr.count("\n") == 1
    assert contents(tmp_path / "out") == {}
