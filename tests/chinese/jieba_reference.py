"""The real jieba, with the two departures that change its words, and a comparison in every mode."""

import io
import re
import warnings
from functools import cache
from unittest.mock import patch

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import jieba


@cache
def standard_words():
    return jieba.Tokenizer.gen_pfdict(jieba.Tokenizer().get_dict_file())


class Reference(jieba.Tokenizer):
    """It keeps its deleted words to itself, matches phrases first, and touches no cache file."""

    def __init__(self, dictionary=None):
        super().__init__()
        words, self.total = (
            self.gen_pfdict(io.BytesIO(dictionary.encode())) if dictionary else standard_words()
        )
        self.FREQ, self.initialized = dict(words), True
        self.deleted, self.phrases = set(), set()

    def add_word(self, word, freq=None, tag=None):
        with patch.object(jieba.finalseg, "Force_Split_Words", self.deleted):
            super().add_word(word, freq, tag)
        if word and not jieba.re_han_default.fullmatch(word):
            (self.phrases.add if self.FREQ[word] else self.phrases.discard)(word)

    def suggest_freq(self, segment, tune=False):
        with patch.object(self, "phrases", set()):
            frequency = super().suggest_freq(segment)
        if tune:
            self.add_word("".join(segment), frequency)
        return frequency

    def cut(self, sentence, cut_all=False, HMM=True):
        phrases = "|".join(map(re.escape, sorted(self.phrases, key=len, reverse=True)))
        words = []
        shared, jieba.finalseg.Force_Split_Words = jieba.finalseg.Force_Split_Words, self.deleted
        for number, part in enumerate(re.split(f"({phrases})", sentence) if phrases else [sentence]):
            words += [part] if number % 2 else super().cut(part, cut_all, HMM)
        jieba.finalseg.Force_Split_Words = shared
        return words


def assert_same_words(segmenter, reference, texts, column=None):
    """`column` holds `texts` in another form."""
    column = texts if column is None else column
    for options in ({}, {"HMM": False}, {"cut_all": True}):
        expected = [reference.lcut(text, **options) for text in texts]
        assert [segmenter.lcut(text, **options) for text in texts] == expected
        assert segmenter.cut_batch(column, **options).to_list() == expected
    for hmm in (True, False):
        spans = [list(reference.tokenize(text, "search", hmm)) for text in texts]
        expected = [[word for word, _, _ in row] for row in spans]
        assert [list(segmenter.tokenize(text, "search", hmm)) for text in texts] == spans
        assert [segmenter.lcut_for_search(text, hmm) for text in texts] == expected
        assert segmenter.cut_batch(column, search=True, HMM=hmm).to_list() == expected
    assert [list(segmenter.tokenize(text)) for text in texts] == [list(reference.tokenize(t)) for t in texts]
