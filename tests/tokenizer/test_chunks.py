"""`Tokenizer.chunk` and `chunk_spans`."""

import copy
from itertools import chain, pairwise
from random import Random

import pyarrow
import pytest

from tests.batches.comparing import ours
from tests.tokenizer.chunking import KINDS, check_random_chunks, small_tokenizers
from wordsaw import AddedToken, TextDataset, Tokenizer

PROSE = " ".join(f"Sawyer {number} doesn't cut unaffable snowboarders." for number in range(60))


def chunk(text, room, **options):
    return ours().chunk(text, room + 2, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_chunks_fit_and_leave_no_gap(kind):
    random = Random(kind)
    for _ in range(300):
        check_random_chunks(random, *small_tokenizers(kind))


@pytest.mark.parametrize(
    "chunks",
    [
        ["One is here.\n\n", "Two is here.\nSo is he. It is."],
        ["One is here.\r\n\r\n", "Two is here.\r\nSo is he. It is."],
        ["One is here.\n", "Two is here. So is he. It is."],
        ["One is here. ", "Two is here, so is he, it is."],
        ["One is here. ", "Two is here\nand so is he\nand it is."],
        ['One is "here." ', '"Two" is here, so is he.'],
        ["One is here, ", "with Dr. Oak and J. Smith and all."],
        ["One is here, ", "two is here and so is he and it is."],
        ["one is here. ", "two is here, so is he, it is."],
        ["他说：“好。”", "我们走吧，天黑了。"],
        ["これは木。", "それは山、あれは川、海。"],
        ["यह घर है। ", "वह घर है, यह भी, वह भी।"],
    ],
)
def test_a_cut_falls_at_the_greatest_end(chunks):
    text = "".join(chunks)
    assert chunk(text, len(ours().tokenize(text)) - 1) == chunks


def test_a_paragraph_that_fits_stays_whole():
    paragraphs = [f"This is number {number}. It has two parts.\n\n" for number in range(9)]
    assert chunk("".join(paragraphs), 16) == paragraphs


@pytest.mark.parametrize("text", [PROSE[:600] + "\n\nEnd.", "a " * 130 + ". End.", "北" * 130])
def test_the_tail_is_no_scrap(text):
    room = len(ours().tokenize(text)) - 1
    assert [len(ours().tokenize(each)) >= room / 4 for each in chunk(text, room)] == [True, True]


def test_a_column_gives_what_each_text_does(monkeypatch):
    monkeypatch.setattr("wordsaw.tokenizer.chunks.GROUP_CHARACTERS", 1000)
    texts = [PROSE, None, "", "北京😀。" * 40, "a"] * 3
    for method in ours().chunk, ours().chunk_spans:
        expected = [None if text is None else method(text, 20, 3) for text in texts]
        assert method(texts, 20, 3) == method(pyarrow.array(texts), 20, 3, threads=2) == expected
        assert method([], 20) == []


def test_chunks_are_a_step_of_a_dataset(tmp_path):
    (tmp_path / "a.txt").write_text(f"{PROSE}\nHi.\n")
    rows = TextDataset(tmp_path / "a.txt").map(ours().chunk, max_tokens=20)
    assert [row["text"] for row in rows] == ours().chunk([PROSE, "Hi."], 20)


@pytest.mark.parametrize("max_tokens", [5, 16, 128])
@pytest.mark.parametrize("text", [PROSE, "北京欢迎您，한강 ok。" * 50], ids=["prose", "no spaces"])
def test_cuts_between_words_change_no_token(text, max_tokens):
    pieces = [ours().tokenize(each) for each in ours().chunk(text, max_tokens + 3)]
    assert list(chain.from_iterable(pieces)) == ours().tokenize(text)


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
    assert ours().chunk("a b", 4) == ours().chunk("a b", 10**30) == ["a b"]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("a", 2), ValueError, "leaves no room"),
        (("a", 8, 6), ValueError, "overlap=6 must be less than the 6"),
        (("a", 8, -1), ValueError, "must be at least 0"),
        (("a \u09cb", 3), ValueError, "character 2 .* Raise max_tokens"),
        ((["a", "a \u09cb"], 3), ValueError, "character 2 of row 1"),
        ((3, 8), TypeError, "not int"),
    ],
)
def test_impossible_requests_are_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        ours().chunk(*arguments)


@pytest.mark.hub
@pytest.mark.parametrize(
    ("model", "chunks"),
    [
        (
            "FacebookAI/roberta-base",
            ["The mill is old.\n\n", "It has a very fine saw.", " It cuts oak, and ash."],
        ),
        (
            "FacebookAI/xlm-roberta-base",
            ["The mill is old. ", "我们明天去北京看长城。", "然后，我们再去上海看朋友。"],
        ),
    ],
)
def test_other_kinds_of_model_cut_at_the_same_ends(model, chunks):
    tok = ours(model)
    assert tok.chunk("".join(chunks), max(len(tok.encode(each)) for each in chunks) + 1) == chunks


def test_the_texts_may_be_passed_by_name():
    tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "saw"])
    assert (
        tok.chunk(texts="saw saw", max_tokens=3) == tok.chunk(text="saw saw", max_tokens=3) == ["saw ", "saw"]
    )
    assert tok.chunk_spans(texts=["saw saw"], max_tokens=3) == [[(0, 4), (4, 7)]]
