"""`wordsaw decode`."""

import json

import pytest

from tests.datasets.samples import write, write_vocabulary
from wordsaw.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", ["The saw", None, "北京 cuts"])
    assert main(["encode", "a.jsonl", "-m", write_vocabulary(tmp_path).name, "-o", "ids"]) == 0

    def run(*arguments):
        capsys.readouterr()
        status, shown = main(["decode", *arguments]), capsys.readouterr()
        return shown.err if status else shown.out

    return run


def test_a_folder_is_decoded_by_its_own_tokenizer_from_anywhere(run, monkeypatch):
    monkeypatch.chdir("ids")
    assert run(".") == "[CLS] the saw [SEP]\n\n[CLS] 北 京 cuts [SEP]\n"
    assert run(".", "--rows", "2", "--skip-special-tokens") == "北 京 cuts\n"
    assert list(map(json.loads, run(".", "--rows", ":2", "--json").splitlines())) == [
        "[CLS] the saw [SEP]",
        None,
    ]


def test_ids_come_from_arguments_or_lines(run, tmp_path):
    assert run("-m", "vocab.txt", "5", "6") == run("-m", "vocab.txt", "[5, 6]") == "the saw\n"
    (tmp_path / "ids.txt").write_bytes(b"\xef\xbb\xbf5 6\r\n\r\n[6,5]\r\n")
    assert run("-m", "vocab.txt", "--file", "ids.txt") == "the saw\n\nsaw the\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("5 6", "--model"),
        ("ids --rows 3", "there is no row 3"),
        ("nowhere", "no output of wordsaw"),
        ("-m vocab.txt --file vocab.txt", "line 1 is no row of ids"),
        ("ids -m vocab.txt --no-lower-case", "another tokenizer"),
    ],
)
def test_what_cannot_be_decoded_is_refused(run, arguments, message):
    assert message in run(*arguments.split())


def test_a_tokenizer_that_has_gone_is_asked_for(run, tmp_path):
    (tmp_path / "vocab.txt").rename("moved.txt")
    assert "no longer found" in run("ids")
    assert run("ids", "-m", "moved.txt", "--rows", "0") == "[CLS] the saw [SEP]\n"
