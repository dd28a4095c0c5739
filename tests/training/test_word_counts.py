import tempfile
from collections import Counter
from random import Random

import pytest

from tests.training.checks import SPECIAL, counted_words, counts_of
from wordsaw import Tokenizer
from wordsaw.training import word_counts
from wordsaw.training._kernel import WordTable

TOK = Tokenizer(SPECIAL)


@pytest.fixture(scope="module")
def texts():
    """Enough for several blocks, with common words and many rare ones."""
    random = Random(0)
    return [" ".join(f"w{int(10 ** random.uniform(0, 5))}" for _ in range(50)) for _ in range(3000)]


@pytest.mark.parametrize("threads", [1, 3])
def test_each_word_is_counted_exactly(texts, threads):
    assert counted_words(counts_of(TOK, texts, threads).records) == Counter(" ".join(texts).split())


def test_special_tokens_give_nothing_and_long_words_only_their_letters():
    counts = counts_of(TOK, ["Ab [MASK] ÁB", None, "x" + "y" * 100, "é" * 100])
    assert counted_words(counts.records) == {"ab": 2, "e" * 100: 1}
    assert (counts.first_letters, counts.inner_letters) == (["a", "e", "x"], ["b", "e", "y"])


def test_counts_go_beyond_32_bits():
    table = WordTable(bytearray(2 * word_counts.CODE_POINTS), 100, [])
    table.absorb(counts_of(TOK, ["saw"]).records)
    for _ in range(40):
        table.absorb(table.records())
    assert counted_words(table.records()) == {"saw": 1 << 40}


def test_at_the_cap_the_commonest_words_are_kept_in_any_order(texts, monkeypatch, tmp_path):
    monkeypatch.setattr(word_counts, "MOST_SPELLED", 30_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    exact, kept = Counter(" ".join(texts).split()), counted_words(counts_of(TOK, texts).records)
    assert 29_900 < sum(len(word) + 1 for word in kept) <= 30_000
    assert kept.items() < exact.items()
    assert min(kept.values()) >= max(count for word, count in exact.items() if word not in kept)
    assert counted_words(counts_of(TOK, sorted(texts), 3).records) == kept
    assert not list(tmp_path.iterdir())


def test_at_the_cap_words_that_all_come_once_still_fill_it(monkeypatch):
    monkeypatch.setattr(word_counts, "MOST_SPELLED", 6000)
    assert 990 < len(counted_words(counts_of(TOK, list(map(str, range(10_000, 20_000)))).records)) <= 1000
