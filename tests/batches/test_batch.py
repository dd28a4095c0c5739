"""`Batch` as a mapping, its word spans and its drawing."""

import copy
import pickle
from html.parser import HTMLParser

import pytest

from tests.batches.comparing import MPNET, assert_same_rows, ours
from wordsaw import Batch, Tokenizer


def test_it_is_a_mapping_that_can_be_changed_without_losing_its_alignment():
    batch = ours()(["unaffable x"])
    assert batch.input_ids is batch["input_ids"]
    batch.pop("input_ids")[0].clear()
    batch["labels"] = [1]
    assert list(batch) == ["token_type_ids", "attention_mask", "labels"]
    assert batch.tokens(0) == ["[CLS]", "una", "##ffa", "##ble", "x", "[SEP]"]
    assert not hasattr(batch, "input_ids")
    with pytest.raises(KeyError):
        batch["input_ids"]
    with pytest.raises(IndexError, match="row 1 is out of range"):
        batch.word_ids(1)


def test_alignment_describes_the_call_whatever_happens_afterwards():
    tok, texts = copy.copy(ours()), ["unaffable x"]
    batch = tok(texts)
    texts[0] = "other"
    tok.add_tokens(["unaffable"])
    tok.truncation_side = "left"
    assert batch.word_ids() == [None, 0, 0, 0, 1, None]


def test_spans_are_scanned_only_on_request_and_once(monkeypatch):
    from wordsaw.batches import alignment

    scans, scan = [], alignment.scan_rows
    monkeypatch.setattr(alignment, "scan_rows", lambda *arguments: scans.append(1) or scan(*arguments))
    batch = ours()(["a b", "c"], ["d", "e"])
    assert batch.sequence_ids(1) == [None, 0, None, 1, None]
    assert (batch[0].sequence_range(1), batch.tokens(1)[1], scans) == ((4, 5), "c", [])
    assert (batch.token_to_word(0, 2), batch.char_to_token(-1, 0, 1), scans) == (1, 3, [1])


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))]
)
def test_a_copy_keeps_the_alignment(duplicate):
    batch = ours(MPNET)(["a  <mask> unaffable", "b"], ["x", "y"], max_length=9, padding=True, truncation=True)
    twin = duplicate(batch)
    assert (type(twin), twin) == (Batch, batch)
    assert_same_rows(twin, batch)
    assert twin.word_spans(0) == batch.word_spans(0)
    assert duplicate(Batch(batch)) == batch


def test_a_pickle_holds_neither_the_vocabulary_nor_what_was_cut_off():
    assert len(pickle.dumps(ours()("word " * 100_000, max_length=8))) < 6000


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        # What Open Model Zoo's tokens_bert.py gives.
        ("hello, café!", [(0, 5), (5, 6), (7, 11), (11, 12)]),
        ("unaffable x", [(0, 9), (0, 9), (0, 9), (10, 11)]),
        ("a≠b", [(0, 3), (0, 3), (0, 3)]),
        ("x \u0301 y\u200bz", [(0, 1), (4, 7), (4, 7)]),
        ("x ab😀 y", [(0, 1), (2, 5), (6, 7)]),
        # Dropped characters belong to the word that they touch, and never to punctuation.
        ("\ufeffcafe\u0301,\u200bok\u00ad", [(0, 6), (6, 7), (7, 11)]),
        ("a,≠北 ≠ b\x0b", [(0, 1), (1, 2), (2, 3), (3, 4), (5, 6), (7, 8)]),
        ("İstanbul 北京[MASK]x", [(0, 8), (9, 10), (10, 11), (11, 17), (17, 18)]),
    ],
)
def test_each_token_has_the_span_of_its_word(text, spans):
    words = "[UNK] hello cafe ok istanbul una ##ffa ##ble a b x y ##z = , ! 北 京".split()  # noqa: SIM905
    assert Tokenizer(words)(text).word_spans() == [(0, 0), *spans, (0, 0)]


@pytest.mark.parametrize(("side", "spans"), [("right", [(0, 1), (2, 11)]), ("left", [(2, 11), (12, 13)])])
def test_a_word_that_is_cut_keeps_its_whole_span(side, spans):
    batch = ours()("x unaffable y", max_length=2, add_special_tokens=False, truncation_side=side)
    assert batch.word_spans() == spans


def test_word_spans_follow_windows_pairs_and_split_words():
    batch = ours()("q", "unaffable y", truncation="only_second", max_length=6, return_overflowing_tokens=True)
    assert batch.word_spans(1) == [(0, 0), (0, 1), (0, 0), (0, 9), (10, 11), (0, 0)]
    batch = ours()(["can't", "", "go"], is_split_into_words=True, add_special_tokens=False)
    assert batch.word_spans() == [(0, 5), (0, 5), (0, 5), (0, 2)]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts += [data] if data.strip() else []


def test_a_notebook_draws_the_tokens_as_text():
    tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a"])
    tok.add_tokens(['<img src="x">'])
    page = Page(tok(['a <img src="x"> z', "a"], padding=True)._repr_html_())
    assert page.tags == {"div", "bdi"}
    assert page.texts == [
        "[CLS]",
        "a",
        '<img src="x">',
        "[UNK]",
        "[SEP]",
        "[CLS]",
        "a",
        "[SEP]",
        "padding × 2",
    ]


def test_a_large_batch_is_drawn_in_part():
    texts = Page(ours()(["a " * 1000] * 50)._repr_html_()).texts
    assert (texts[512].strip(), texts[-1]) == ("… and 490 more tokens", "… and 40 more rows")
