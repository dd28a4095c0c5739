"""`wordsaw stats`."""

import json
from collections import Counter

import pytest

from tests.conftest import without_styles
from tests.datasets.samples import VOCAB, sentences, write, write_vocabulary
from wordsaw import Tokenizer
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


def test_the_costliest_words_are_those_that_the_tokenizer_splits_most(stats):
    texts = [*sentences(300), "[SEP]", "ab", "cd"]
    tok, expected = Tokenizer(VOCAB), Counter()
    for words in tok.words(texts):
        for word in words:
            expected[word] += len(tok.tokenize(word)) - 1
    facts = json.loads(stats(texts, "--json", "--top", "9999"))
    assert {entry["word"]: entry["extra_pieces"] for entry in facts["costly_words"]} == +expected
    assert [entry["extra_pieces"] for entry in facts["costly_words"]] == sorted((+expected).values())[::-1]
    assert "2  saws: 2 x saw ##s\n" in stats(["saws Saws"])


def test_cheap_words_are_forgotten_and_the_report_says_so(stats, monkeypatch):
    monkeypatch.setattr("wordsaw.datasets.costly_words.MOST_WORDS", 8)
    facts = json.loads(stats([f"abcde {number}" for number in range(10, 99)], "--json", "--top", "1"))
    assert facts["costly_words"] == [
        {"word": "abcde", "count": 89, "extra_pieces": 356, "pieces": ["a", "##b", "##c", "##d", "##e"]}
    ]
    assert not facts["costly_words_exact"]


@pytest.mark.hub
@pytest.mark.parametrize("name", ["FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"])
def test_words_are_found_among_pieces_that_mark_spaces(stats, name):
    facts = json.loads(stats(["The wordsaw, the wordsaw; a naïveté."], "--json", "-m", name))
    assert {entry["word"]: entry["count"] for entry in facts["costly_words"]} == {"wordsaw": 2, "naïveté": 1}


@pytest.mark.parametrize("options", [[], ["--no-special-tokens"]])
@pytest.mark.parametrize("form", ["parquet", "numpy"])
def test_a_folder_of_ids_gives_the_figures_of_its_texts(stats, tmp_path, capsys, form, options):
    expected = json.loads(stats([*TEXTS, "saws"], "--json", *options)) | {"unknown_words": []}
    model, folder = str(tmp_path / "vocab.txt"), str(tmp_path / "ids")
    assert main(["encode", str(tmp_path / "a.jsonl"), "-m", model, "-o", folder, "--format", form]) == 0
    capsys.readouterr()
    assert main(["stats", folder, "--json", *options]) == 0
    assert json.loads(capsys.readouterr().out) == expected
