"""`Tokenizer.chunk`."""

import copy
from itertools import chain, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.batches.comparing import ours, reference
from tests.batches.test_against_reference import PIECES
from wordsaw import AddedToken

texts = st.lists(st.sampled_from([*PIECES, "qzx" * 20, "k" * 150, " " * 300]), max_size=30).map("".join)
PROSE = " ".join(f"Sawyer {number} doesn't cut unaffable snowboarders." for number in range(60))


@given(texts, st.integers(5, 30))
def test_the_slices_fit_and_join_up_to_the_text(text, max_tokens):
    slices = ours().chunk(text, max_tokens)
    assert "".join(slices) == text
    assert all(each and len(reference().encode(each)) <= max_tokens for each in slices)


@given(texts, st.integers(5, 30), st.integers(1, 27))
def test_overlapping_slices_fit_and_leave_no_gap(text, max_tokens, overlap):
    slices = ours().chunk(text, max_tokens, min(overlap, max_tokens - 3))
    assert all(len(reference().encode(each)) <= max_tokens for each in slices)
    ends = {0}  # a slice may occur in several places, so follow each
    for each in slices:
        starts = [start for start in range(max(ends) + 1) if text.startswith(each, start)]
        ends = {start + len(each) for start in starts for end in ends if start <= end < start + len(each)}
    assert len(text) in ends


@pytest.mark.parametrize("max_tokens", [5, 16, 128])
@pytest.mark.parametrize("text", [PROSE, "北京欢迎您，한강 ok。" * 50], ids=["prose", "no spaces"])
def test_cuts_between_words_change_no_token(text, max_tokens):
    pieces = [ours().tokenize(each) for each in ours().chunk(text, max_tokens + 3)]
    assert list(chain.from_iterable(pieces)) == ours().tokenize(text)
    assert min(map(len, pieces[:-1])) >= max_tokens - 8


def test_a_cut_prefers_white_space():
    assert all(each.endswith(" ") for each in ours().chunk(PROSE, 32)[:-1])


def test_the_overlap_is_whole_words_of_at_most_that_many_tokens():
    assert ours().chunk("a b c d e f g", 6, overlap=2) == ["a b c d ", "c d e f ", "e f g"]
    assert ours().chunk("a unaffable b c", 6, overlap=2) == ["a unaffable ", "b c"]
    for first, second in pairwise(ours().chunk(" ".join(map(str, range(300))), 50, overlap=7)):
        assert first.split()[-7:] == second.split()[:7]


def test_the_overlap_gives_way_before_a_word_is_cut():
    assert ours().chunk("a b c d unaffable", 6, overlap=3) == ["a b c d ", "d unaffable"]


def test_a_word_that_cannot_fit_is_cut():
    assert ours().chunk("unaffable", 4) == ["unaffa", "ble"]


def test_added_tokens_are_kept_whole():
    tok = copy.copy(ours())
    tok.add_tokens(["new york", AddedToken("ng", single_word=True)])
    assert tok.chunk("a New York b ng", 4) == ["a New York ", "b ng"]


def test_short_and_empty_texts():
    assert ours().chunk("", 8) == []
    assert ours().chunk(" \n", 8) == [" \n"]
    assert ours().chunk("a b", 4) == ["a b"]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("a", 2), ValueError, "leaves no room"),
        (("a", 8, 6), ValueError, "overlap=6 must be less than the 6"),
        (("a", 8, -1), ValueError, "must be at least 0"),
        (("a \u09cb", 3), ValueError, "character 2 .* Raise max_tokens"),
        ((3, 8), TypeError, "not int"),
    ],
)
def test_impossible_requests_are_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        ours().chunk(*arguments)
