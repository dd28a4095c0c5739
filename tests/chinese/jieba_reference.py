"""The real jieba, with the departures that change its words, and a comparison in every mode."""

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
    """It keeps its deleted words to itself, matches phrases first, trims added words, and has no cache."""

    def __init__(self, dictionary=None):
        super().__init__()
        words, self.total = (
            self.gen_pfdict(io.BytesIO(dictionary.encode())) if dictionary else standard_words()
        )
        self.lines = dictionary
        self.FREQ, self.initialized = dict(words), True
        self.deleted, self.phrases = set(), set()

    def add_word(self, word, freq=None, tag=None):
        if word.isspace():
            return
        word = word.strip()
        with patch.object(jieba.finalseg, "Force_Split_Words", self.deleted):
            super().add_word(word, freq, tag)
        if word and not jieba.re_han_default.fullmatch(word):
            (self.phrases.add if self.FREQ[word] else self.phrases.discard)(word)

    def suggest_freq(self, segment, tune=False):
        segment = (segment.strip() or segment) if isinstance(segment, str) else segment
        with patch.object(self, "phrases", set()):
            frequency = super().suggest_freq(segment)
        if tune:
            self.add_word("".join(segment), frequency)
        return frequency

    def parts(self, sentence):
        """The text between phrases, and the phrases, in turn."""
        phrases = "|".join(map(re.escape, sorted(self.phrases, key=len, reverse=True)))
        return re.split(f"({phrases})", sentence) if phrases else [sentence]

    def cut(self, sentence, cut_all=False, HMM=True):
        words = []
        shared, jieba.finalseg.Force_Split_Words = jieba.finalseg.Force_Split_Words, self.deleted
        for number, part in enumerate(self.parts(sentence)):
            words += [part] if number % 2 else super().cut(part, cut_all, HMM)
        jieba.finalseg.Force_Split_Words = shared
        return words


class TaggerReference:
    """jieba's tagger on the words of a `Reference`. Importing it takes a second or two."""

    def __init__(self, reference):
        import jieba.posseg

        self.reference = reference
        self.tagger = jieba.posseg.POSTokenizer.__new__(jieba.posseg.POSTokenizer)
        self.tagger.tokenizer = reference
        self.tagger.word_tag_tab = dict(jieba.posseg.dt.word_tag_tab) if reference.lines is None else {}
        if reference.lines is not None:
            self.tagger.load_word_tag(io.BytesIO(reference.lines.encode()))

    def cut(self, sentence, HMM=True):
        from jieba.posseg import pair

        self.tagger.makesure_userdict_loaded()
        pairs = []
        for number, part in enumerate(self.reference.parts(sentence)):
            tag = self.tagger.word_tag_tab.get(part, "x")
            pairs += [pair(part, tag)] if number % 2 else self.tagger.cut(part, HMM)
        return pairs


def assert_same_tags(segmenter, reference, texts):
    for hmm in (True, False):
        expected = [list(map(tuple, reference.cut(text, hmm))) for text in texts]
        assert [segmenter.tag(text, hmm) for text in texts] == expected
        assert segmenter.tag_batch(texts, HMM=hmm).to_list() == expected


def assert_same_keywords(segmenter, reference, text):
    from jieba.analyse import default_textrank, default_tfidf

    tags = ("n", "v", "x", "eng", "m", "nr")
    with (
        patch.multiple(default_tfidf, tokenizer=reference.reference, postokenizer=reference),
        patch.object(default_textrank, "tokenizer", reference),
    ):
        assert segmenter.keywords(text, None) == default_tfidf.extract_tags(text, None, True)
        assert segmenter.keywords(text, 3, tags=tags) == default_tfidf.extract_tags(text, 3, True, tags)
        ranked = default_textrank.textrank(text, None, True, tags)
        assert segmenter.keywords(text, None, "textrank", tags=tags) == ranked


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
        assert segmenter.cut_batch(column, search=True, HMM=hmm, spans=True).to_list() == spans
    spans = [list(reference.tokenize(text)) for text in texts]
    assert [list(segmenter.tokenize(text)) for text in texts] == spans
    assert segmenter.cut_batch(column, spans=True).to_list() == spans
