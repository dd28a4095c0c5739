"""`wordsaw stats`."""

import json

import pytest

from tests.conftest import without_styles
from tests.datasets.samples import write, write_vocabulary
from wordsaw.cli.main import main

# 3, 4, 5, 12 and 40 tokens with [CLS] and [SEP]; six of the 54 without them are unknown.
TEXTS = ["saw", "Ωμέγα 海", None, "海 海 😀😀", "Ωμέγα" + " saw" * 9, "the " * 38]


@pytest.fixture
def stats(tmp_path, capsys):
    def run(texts, *options):
        path = write(tmp_path / "a.jsonl", texts)
        assert main(["stats", str(path), "-m", str(write_vocabulary(tmp_path)), *options]) == 0
        return capsys.readouterr().out

    return run


def test_the_figures(stats):
    facts = json.loads(stats(TEXTS, "--json", "--max-length", "4,12", "--top", "2"))
    assert [facts[name] for name in ("rows", "null_rows", "tokens", "min", "max")] == [6, 1, 64, 3, 40]
    assert facts["percentiles"] == {"50": 5, "75": 12, "90": 40, "95": 40, "99": 40}
    ranges = [tuple(entry.values()) for entry in facts["histogram"]]
    assert ranges == [(3, 4, 2), (5, 8, 1), (9, 16, 1), (17, 32, 0), (33, 64, 1)]
    assert [tuple(cut.values()) for cut in facts["cut"]] == [(4, 3, 45), (12, 1, 28)]
    assert facts["unknown_rate"] == 6 / 54
    assert facts["unknown_words"] == [{"word": "海", "count": 3}, {"word": "Ωμέγα", "count": 2}]


def test_the_report_is_the_same_with_and_without_styles(stats):
    plain = stats(TEXTS, "--max-length", "12")
    assert "12 cuts 1 row (20.0%) and loses 28 tokens (43.8%)" in plain
    assert without_styles(stats(TEXTS, "--max-length", "12", "--draw")) == plain


def test_an_unknown_word_cannot_command_the_terminal(stats):
    assert "Ω\\u001bΩ" in stats(["Ω\x1bΩ"])


def test_an_empty_corpus(stats):
    assert stats([]).startswith("0 rows, 0 tokens")


def test_rare_unknown_words_are_forgotten_and_the_report_says_so(stats, monkeypatch):
    monkeypatch.setattr("wordsaw.datasets.statistics.MOST_WORDS", 4)
    facts = json.loads(stats(["海 海 α β γ δ ε"], "--json"))
    assert facts["unknown_words"][0] == {"word": "海", "count": 2}
    assert (len(facts["unknown_words"]), facts["unknown_words_exact"], facts["unknown_tokens"]) == (
        2,
        False,
        7,
    )
