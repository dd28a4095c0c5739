"""Changing a segmenter's words, copying it, and sharing it between threads."""

import copy
import gc
import io
import os
import pickle
import random
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.chinese.jieba_reference import Reference, assert_same_words
from wordsaw import Segmenter

SMALL = "中 50\n国 20\n中国 30\n国人 30\n中国人民 2\n人a 7\na1 3\n中· 9\n杭研 0\n"
ALPHABET = "中国人民杭研a1. ·😀\ud83d\r\n"
words = st.text(ALPHABET[:9], max_size=5) | st.text(ALPHABET, max_size=3)
edits = st.one_of(
    st.tuples(st.just("add_word"), words, st.none() | st.integers(0, 200)),
    st.tuples(st.just("del_word"), words),
    st.tuples(st.just("suggest_freq"), words | st.tuples(words, words), st.booleans()),
)


@settings(max_examples=300)
@given(st.lists(edits, max_size=8), st.data())
def test_any_edits_give_jiebas_words_and_frequencies(steps, data):
    segmenter, reference = Segmenter(io.StringIO(SMALL)), Reference(SMALL)
    for method, *arguments in steps:
        assert getattr(segmenter, method)(*arguments) == getattr(reference, method)(*arguments)
    parts = [*ALPHABET, *("".join(step[1]) for step in steps)]
    text = "".join(data.draw(st.lists(st.sampled_from(parts))))
    for each in (segmenter, pickle.loads(pickle.dumps(segmenter))):
        assert_same_words(each, reference, [text])
        assert each.total == reference.total
        assert {word: each.FREQ[word] for word in reference.FREQ} == reference.FREQ
    assert set(segmenter.FREQ) == set(reference.FREQ)


def test_the_table_grows_without_losing_a_word():
    generator = random.Random(0)
    added = {"".join(generator.choices("中国人民杭研大学ab😀", k=6)): rank + 1 for rank in range(5000)}
    segmenter, reference = Segmenter(io.StringIO(SMALL)), Reference(SMALL)
    for word, frequency in added.items():
        segmenter.add_word(word, frequency)
        reference.add_word(word, frequency)
    assert dict(segmenter.FREQ) == reference.FREQ
    assert_same_words(segmenter, reference, ["中".join(list(added)[:100])])


def test_a_phrase_matches_leftmost_then_longest_until_it_is_deleted():
    segmenter = Segmenter()
    for phrase in ("New York", "New York City", "City Hall"):
        segmenter.add_word(phrase)
    assert segmenter.lcut("去New York City Hall") == ["去", "New York City", " ", "Hall"]
    segmenter.del_word("New York City")
    assert segmenter.lcut("去New York City Hall") == ["去", "New York", " ", "City Hall"]


@pytest.mark.parametrize("word", ["云原生\n", " 云原生\r\n", "\ufeff云原生\t", "云原生\u3000".encode()])
def test_white_space_round_an_added_word_is_no_part_of_it(word):
    segmenter = Segmenter()
    segmenter.add_word(word, tag="nz\n")
    assert segmenter.tag(" 云原生\n") == [(" ", "x"), ("云原生", "nz"), ("\n", "x")]
    segmenter.del_word(word)
    assert segmenter.FREQ["云原生"] == 0


def test_a_blank_line_is_no_word():
    segmenter = Segmenter()
    for line in ("\n", " \r\n", b"\t"):
        segmenter.add_word(line)
    assert pickle.dumps(segmenter) == pickle.dumps(Segmenter())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_during_an_edit_can_edit():
    segmenter, editing, forked = Segmenter(io.StringIO(SMALL)), threading.Event(), threading.Event()

    def parts():  # which are read in the middle of the edit
        editing.set()
        forked.wait()
        yield from "中国"

    editor = threading.Thread(target=segmenter.suggest_freq, args=(parts(), True))
    editor.start()
    editing.wait()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            segmenter.add_word("民杭", 900)
            os._exit(0 if pickle.loads(pickle.dumps(segmenter)).lcut("民杭", HMM=False) == ["民杭"] else 1)
        finally:
            os._exit(2)
    forked.set()
    editor.join()
    assert os.waitpid(child, 0)[1] == 0


def test_a_phrase_does_not_match_across_rows():
    segmenter = Segmenter()
    for phrase in ("a\0b", "a\nb", "a b"):
        segmenter.add_word(phrase)
    assert segmenter.cut_batch(["a", "b", "a b"]).to_list() == [["a"], ["b"], ["a b"]]


@pytest.mark.parametrize(
    ("word", "frequency", "message"),
    [("杭研", -1, "0 or more"), ("杭研", 10**30, "add up to more"), ("杭" * 1001, 5, "at most 1000")],
    ids=["negative", "huge", "long"],
)
def test_a_refused_word_changes_nothing(word, frequency, message):
    segmenter = Segmenter()
    segmenter.add_word("网易杭")
    before = pickle.dumps(segmenter)
    with pytest.raises(ValueError, match=message):
        segmenter.add_word(word, frequency, "n")
    assert pickle.dumps(segmenter) == before


def test_the_longest_word_matches():
    segmenter = Segmenter()
    segmenter.add_word("杭" * 1000, 5)
    assert segmenter.lcut("杭" * 2000) == ["杭" * 1000] * 2


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_has_the_edits_and_then_goes_its_own_way(duplicate):
    original = Segmenter()
    original.load_userdict(["云计算 5 n", "I/O口", "杭研 0"])
    twin = duplicate(original)
    twin.add_word("易杭", 10**6, "x")
    assert original.lcut("网易杭研云计算I/O口") == ["网易", "杭", "研", "云计算", "I/O口"]
    assert twin.lcut("网易杭研云计算I/O口") == ["网", "易杭", "研", "云计算", "I/O口"]
    assert (original.user_word_tag_tab, twin.user_word_tag_tab) == (
        {"云计算": "n"},
        {"云计算": "n", "易杭": "x"},
    )
    assert Segmenter().lcut("网易杭研") == ["网易", "杭研"]


def test_a_pickle_holds_only_the_edits_and_is_the_same_after_use():
    segmenter = Segmenter()
    segmenter.load_userdict(["云计算 5 n"])
    before = pickle.dumps(segmenter)
    segmenter.lcut("云计算"), segmenter.cut_batch(["云计算"])
    assert pickle.dumps(segmenter) == before
    assert len(before) < 500
    assert b"wordsaw." not in before


def test_eight_threads_cut_while_two_add_words():
    """The table is renumbered several times meanwhile, and each batch must see one state of it."""
    segmenter = Segmenter(io.StringIO(SMALL))
    texts = ["中国人民杭研" * 50] * 40

    def cut(_):
        for _ in range(40):
            rows = segmenter.cut_batch(texts, HMM=False).to_list()
            assert rows == [rows[0]] * len(texts)
            assert "".join(rows[0]) == "".join(segmenter.lcut(texts[0])) == texts[0]

    def add(prefix):
        for number in range(2000):
            segmenter.add_word(f"{prefix}{number}", 1)
            segmenter.add_word("民杭", number % 2 * 1000)

    interval, total = sys.getswitchinterval(), segmenter.total
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(10) as pool:
            results = [pool.map(cut, range(8)), pool.map(add, "xy")]
            assert sum(len(list(result)) for result in results) == 10
    finally:
        sys.setswitchinterval(interval)
    assert segmenter.total == total + 2 * (2000 + 1000 * 1000)
    assert all(segmenter.FREQ[f"{prefix}{number}"] == 1 for prefix in "xy" for number in range(2000))


def test_a_finalizer_may_cut_and_edit_in_the_middle_of_a_call():
    segmenter = Segmenter(io.StringIO(SMALL))
    text = "中国人民，" * 1000
    calls = []

    def interrupt(phase, _):
        segmenter.add_word(f"x{len(calls)}" * 20)
        calls.append(segmenter.lcut("国人" * 400))

    gc.callbacks.append(interrupt)
    thresholds = gc.get_threshold()
    gc.set_threshold(50)
    try:
        spans = list(segmenter.tokenize(text))
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(interrupt)
    assert [word for word, _, _ in spans] == ["中国人民", "，"] * 1000
    assert calls and all(words == ["国人"] * 400 for words in calls)


def test_objects_do_not_pile_up_over_many_calls():
    segmenter = Segmenter()

    def work(numbers):
        for number in numbers:
            text = f"{chr(0x4E00 + number % 20_000)}啊，中华人民共和国{number}"
            segmenter.lcut(text), list(segmenter.tokenize(text, "search")), segmenter.add_word("杭研", 3, "n")
        return sys.getallocatedblocks()

    before = work(range(50_000))
    assert work(range(50_000, 100_000)) - before < 1000
