import json

import pytest

from tests.conftest import without_styles
from wordsaw.cli.main import main

TEXT = "The mill stands by the river.\n\nIts oldest saw dates from 1887."
CHUNKS = [
    {"chunk": 0, "start": 0, "end": 31, "text": TEXT[:31]},
    {"chunk": 1, "start": 31, "end": 62, "text": TEXT[31:]},
]


@pytest.fixture
def chunk(capsys):
    def run(*arguments):
        assert main(["chunk", *map(str, arguments)]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def test_each_argument_is_a_text(chunk):
    assert chunk("--max-tokens", 12, "", TEXT) == [{"argument": 2, **each} for each in CHUNKS]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (TEXT.encode(), []),
        (("\ufeff" + TEXT + "\n").replace("\n", "\r\n").encode(), []),
        (TEXT.encode("utf-16"), ["--encoding", "utf-16"]),
    ],
    ids=["plain", "windows", "utf-16"],
)
def test_a_file_is_one_text_however_it_was_saved(chunk, tmp_path, content, options):
    (path := tmp_path / "mill.txt").write_bytes(content)
    assert chunk("--max-tokens", 12, *options, "--file", path) == [{"file": str(path), **c} for c in CHUNKS]


def test_lines_are_numbered_in_each_file(chunk, tmp_path):
    (path := tmp_path / "mill.txt").write_text(TEXT)
    chunks = chunk("--lines", "--file", path, path)
    assert [(each["line"], each["text"]) for each in chunks] == [(1, TEXT[:29]), (3, TEXT[31:])] * 2


def test_the_default_is_512_tokens_and_the_overlap_is_passed_on(chunk):
    assert [len(chunk("a " * words)) for words in (510, 511)] == [1, 2]
    assert chunk("--max-tokens", 14, "--overlap", 2, TEXT)[1]["text"].startswith("river.")


def test_a_terminal_gets_headings_and_no_controls(command):
    done = command("chunk", "--max-tokens", 14, stdin=TEXT + "\x1b[2J", terminal=True)
    assert without_styles(done.stdout).splitlines()[:3] == ["chunk 0, characters 0 to 31", TEXT[:29], ""]
    assert "1887.\\u001b[2J" in done.stdout


def test_advice_names_the_options_of_the_command(capsys):
    assert main(["chunk", "--max-tokens", "8", "--overlap", "6", "a"]) != 0
    assert "--overlap 6 must be less than the 6 tokens that --max-tokens 8" in capsys.readouterr().err
