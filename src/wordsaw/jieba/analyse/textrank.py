"""Keywords by TextRank."""

from collections.abc import Iterable
from typing import Any

from wordsaw.chinese._segmenter import Terms
from wordsaw.chinese.segmenter import TEXTRANK_SPAN, TEXTRANK_TAGS
from wordsaw.jieba import posseg
from wordsaw.jieba.analyse.tfidf import KeywordExtractor, as_extraction, words_of


class TextRank(KeywordExtractor):
    """Weighs a word by the weights of the words that stand near it."""

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = self.postokenizer = posseg.dt
        self.span = TEXTRANK_SPAN

    @as_extraction
    def textrank(
        self,
        sentence: str | bytes,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Iterable[str] = TEXTRANK_TAGS,
        withFlag: bool = False,
    ) -> list[Any]:
        """Like `TFIDF.extract_tags`."""
        terms = Terms(
            words_of(self.tokenizer, sentence), frozenset(allowPOS), self.stop_words, bool(withFlag)
        )
        weighted = terms.by_textrank(self.span, topK or 0)
        return weighted if withWeight else [word for word, _ in weighted]

    extract_tags = textrank
