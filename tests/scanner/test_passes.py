"""The kernel does what the plain passes do."""

from array import array
from functools import partial
from random import Random

import pytest

from tests.scanner import passes, pipelines, seams
from wordsaw import Tokenizer
from wordsaw.scanner.decoding.steps import LETTER_OF_BYTE
from wordsaw.scanner.engine import Engine
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.splitters import ByteLevel, Metaspace

LETTERS = "abcéя北京𐐨"


def words(random, count):
    return [
        "".join(random.choices(LETTERS[: random.randint(2, 8)], k=random.choice([1, 3, 8, 40])))
        for _ in range(count)
    ]


def bpe(random):
    spelled = ["".join(LETTER_OF_BYTE[byte] for byte in word.encode()) for word in words(random, 40)]
    return Engine(Pipeline((), (ByteLevel(),), pipelines.draw_bpe(random, spelled)))


def unigram(random):
    return Engine(Pipeline((), (Metaspace("▁", "never"),), pipelines.draw_unigram(random, words(random, 40))))


def test_the_passes_give_berts_ids_spans_and_words():
    random = Random(0)
    known = ["[UNK]", ",", "!", *pipelines.draw_wordpiece(random, words(random, 80)).vocab]
    tok = Tokenizer(list(dict.fromkeys(known)), do_lower_case=True, strip_accents=False)
    match = partial(passes.match_longest, vocab=tok.get_vocab(), unknown=0)
    for _ in range(50):
        text = "".join(word.title() + random.choice([" ", ", ", "!", "  "]) for word in words(random, 6))
        expected = passes.scan(text, str.lower, lambda *pair: not set(pair) & set(" ,!北京"), match)
        assert seams.scanned(tok.engine, [text], spans=True, words=True) == [expected]


@pytest.mark.parametrize("seed", range(5))
def test_merges_equal_their_plain_twin(seed):
    engine = bpe(random := Random(seed))
    model = engine.pipeline.model
    ids = array("I", model.merges)
    merges = {(ids[at], ids[at + 1]): (at, ids[at + 2]) for at in range(0, len(ids), 3)}
    for word in words(random, 60):
        found = [(token, end) for token, (_, end), _ in seams.scanned(engine, [word], spans=True)[0]]
        assert found == passes.match_by_merges(word, model.byte_ids, merges)


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_their_plain_twin(seed):
    engine = unigram(random := Random(seed))
    model = engine.pipeline.model
    for word in words(random, 60):
        found = [(token, end) for token, (_, end), _ in seams.scanned(engine, [word], spans=True)[0]]
        assert found == passes.match_by_scores(word, model.vocab.to_dict(), array("d", model.scores), 1)


@pytest.mark.parametrize("make", [bpe, unigram])
@pytest.mark.parametrize("letters", ["a", "ab", "北𐐨"])
def test_a_word_far_longer_than_the_stage_gets_the_references_tokens(make, letters):
    engine = make(random := Random(1))
    word = "".join(random.choices(letters, k=70_000))
    expected = seams.expected_tokens(pipelines.reference_for(engine.pipeline), word)
    assert seams.scanned(engine, [word], spans=True, words=True) == [expected]
