"""`wordsaw train`."""

import json

import pytest

from tests.datasets.samples import write
from tests.training.checks import SPECIAL
from wordsaw import Tokenizer
from wordsaw.cli.main import main

TEXTS = ["The saws were sawing.", None, "Sewing, not sawing"]


@pytest.fixture
def train(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", TEXTS)

    def run(*options):
        status = main(["train", "a.jsonl", "-o", "out", *options])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("lower_case", [True, False])
def test_the_folder_holds_what_python_learns(train, lower_case):
    status, out, errors = train("--vocab-size", "33", *([] if lower_case else ["--no-lower-case"]))
    assert (status, errors) == (0, "") and out.startswith("33 tokens from ")
    assert Tokenizer.from_pretrained("out").fingerprint == Tokenizer.train(TEXTS, 33, lower_case).fingerprint


def test_extending_says_where_the_tokens_went(train):
    old = Tokenizer([*SPECIAL, "[unused0]", "saw"])
    old.save_pretrained("old")
    facts = json.loads(train("--extend", "old", "--new-tokens", "3", "--json")[1])
    assert facts == {"output": "out", "texts": 3, "ids": 9, "new_tokens": 3, "in_unused_slots": 1}
    assert Tokenizer.from_pretrained("out").get_vocab() == old.extend(TEXTS, 3).get_vocab()


def test_progress_goes_to_standard_error(train):
    _, out, errors = train("--draw")
    assert "100%" in errors and "Choosing pieces" in errors and out.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--vocab-size", "9"], "--vocab-size is 9, but"),
        (["--new-tokens", "9"], "are for --extend"),
        (["--extend", "old"], "--new-tokens N"),
        (["--extend", "old", "--new-tokens", "1", "--vocab-size", "99"], "no --vocab-size"),
        (["-o", "."], ". is not empty"),
        (["-o", "a.jsonl"], "a.jsonl: File exists"),
    ],
)
def test_refusals(train, options, message):
    status, out, errors = train(*options)
    assert status and not out and message in errors


def test_standard_input_is_a_corpus(command, tmp_path):
    assert command("train", "-o", tmp_path, stdin="\ufeffsaw\r\nsaws\r\n").returncode == 0
    assert Tokenizer.from_pretrained(tmp_path).get_vocab() == Tokenizer.train(["saw", "saws"], 99).get_vocab()
