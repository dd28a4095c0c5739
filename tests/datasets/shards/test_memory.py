"""A job's memory does not follow what its rows grow into."""

import json
import subprocess
import sys

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.unsanitized,
    pytest.mark.skipif(sys.platform != "linux", reason="reads /proc"),
]
PROGRAM = """import sys, wordsaw.cli.main as cli
assert not cli.main()
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


@pytest.mark.parametrize(
    ("rows", "words", "options"),
    [
        (2, 125_000, "--keep text --max-length 512 --windows --stride 128 --offsets"),
        (3, 125_000, "--max-length 128 --windows --stride 120 --offsets --segment --format numpy"),
        (300, 125_000, "--keep id --max-length 8"),
    ],
)
def test_under_300_megabytes(vocabulary, tmp_path, rows, words, options):
    line = json.dumps({"id": 1, "text": "the saw " * words}) + "\n"
    with open(tmp_path / "a.jsonl", "w") as file:
        file.writelines([line] * rows)
    arguments = ["encode", "a.jsonl", "-m", vocabulary, "-o", "out", "--threads", "2", *options.split()]
    shown = subprocess.check_output([sys.executable, "-c", PROGRAM, *arguments], cwd=tmp_path)
    (tmp_path / "a.jsonl").unlink()
    assert int(shown.split()[-1]) < 300_000


@pytest.mark.parametrize(
    ("line", "rows", "options"),
    [
        ("!?", 8, "--threads 2 --offsets --max-length 512 --windows --stride 128"),
        ("!?", 24, "--threads 2 --offsets --word-ids"),
        ("!?", 24, "--threads 16 --shard-size 2MB"),
        ("the saw ", 60, "--threads 32 --shard-size 2MB --offsets"),
    ],
)
def test_dense_text_and_many_threads_stay_under_300_megabytes(vocabulary, tmp_path, line, rows, options):
    (tmp_path / "a.txt").write_text((line * (990_000 // len(line)) + "\n") * rows)
    arguments = ["encode", "a.txt", "-m", vocabulary, "-o", "out", *options.split()]
    shown = subprocess.check_output([sys.executable, "-c", PROGRAM, *arguments], cwd=tmp_path)
    assert int(shown.split()[-1]) < 300_000
