"""jieba's keywords: `import wordsaw.jieba.analyse as analyse`.

>>> extract_tags("线程是程序执行时的最小单位，线程属于进程", topK=2)
['线程', '程序执行']
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Protocol, overload

import wordsaw.jieba as jieba
from wordsaw.chinese import keywords
from wordsaw.chinese._segmenter import Terms, pair
from wordsaw.chinese.dictionary_files import WordFile
from wordsaw.chinese.segmenter import STOP_WORDS, TEXTRANK_SPAN, TEXTRANK_TAGS, Segmenter
from wordsaw.chinese.shipped import shipped_idf
from wordsaw.jieba import posseg


class Extraction(Protocol):
    """The types of `extract_tags` and `textrank`. With `withFlag` each word is a `pair`."""

    @overload
    def __call__(
        self,
        sentence: str | bytes,
        topK: int | None = 20,
        withWeight: Literal[False] = False,
        allowPOS: Iterable[str] = ...,
    ) -> list[str]: ...
    @overload
    def __call__(
        self,
        sentence: str | bytes,
        topK: int | None = 20,
        *,
        withWeight: Literal[True],
        allowPOS: Iterable[str] = ...,
    ) -> list[tuple[str, float]]: ...
    @overload
    def __call__(
        self,
        sentence: str | bytes,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Iterable[str] = ...,
        withFlag: bool = False,
    ) -> list[str] | list[pair] | list[tuple[str | pair, float]]: ...


class KeywordExtractor:
    STOP_WORDS = set(STOP_WORDS)  # noqa: RUF012

    def __init__(self) -> None:
        self.stop_words = self.STOP_WORDS.copy()

    def set_stop_words(self, stop_words_path: WordFile) -> None:
        """Add the words of a file to the stop words."""
        self.stop_words.update(keywords.read_stop_words(stop_words_path))


class TFIDF(KeywordExtractor):
    """Weighs a word by how common it is in the text, and how rare elsewhere."""

    def __init__(self, idf_path: WordFile | None = None) -> None:
        super().__init__()
        self.tokenizer, self.postokenizer = jieba.dt, posseg.dt
        if idf_path:
            self.set_idf_path(idf_path)

    def set_idf_path(self, idf_path: WordFile) -> None:
        idf = keywords.Idf.read(idf_path)
        vars(self).update(idf_freq=idf.values, median_idf=idf.median)  # in one step, for other threads

    if TYPE_CHECKING:
        idf_freq: dict[str, float]
        median_idf: float
    else:

        def __getattr__(self, name: str) -> Any:
            """jieba's table becomes a `dict` only for a program that asks for it."""
            if name == "idf_freq":
                return vars(self).setdefault(name, keywords.shipped_idf_values())
            if name == "median_idf":
                return shipped_idf()[1]
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def extract_tags(
        self,
        sentence: str | bytes,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Iterable[str] = (),
        withFlag: bool = False,
    ) -> list[Any]:
        """The `topK` best words, or all for None. `withFlag` gives pairs, and works only with `allowPOS`."""
        tags = frozenset(allowPOS) if allowPOS else None
        words = words_of(self.postokenizer if allowPOS else self.tokenizer, sentence)
        own = vars(self).copy()
        table = own["idf_freq"] if "idf_freq" in own else shipped_idf()[0]
        median = own["median_idf"] if "median_idf" in own else shipped_idf()[1]
        weighted = Terms(words, tags, self.stop_words, bool(allowPOS and withFlag)).by_tfidf(
            table, median, topK or 0
        )
        return weighted if withWeight else [word for word, _ in weighted]


class TextRank(KeywordExtractor):
    """Weighs a word by the weights of the words that stand near it."""

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = self.postokenizer = posseg.dt
        self.span = TEXTRANK_SPAN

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


def words_of(tokenizer: Any, sentence: str | bytes) -> list[Any]:
    """Programs put in tokenizers of their own, of which jieba asks only `cut`."""
    is_ours = type(tokenizer) in (Segmenter, posseg.POSTokenizer)
    return tokenizer.lcut(sentence) if is_ours else list(tokenizer.cut(sentence))  # type: ignore[no-any-return]


default_tfidf = TFIDF()
default_textrank = TextRank()

extract_tags: Extraction = default_tfidf.extract_tags
tfidf = extract_tags
textrank: Extraction = default_textrank.textrank
set_idf_path = default_tfidf.set_idf_path


def set_stop_words(stop_words_path: WordFile) -> None:
    """Add the words of a file to the stop words of `extract_tags` and of `textrank`."""
    words = keywords.read_stop_words(stop_words_path)
    default_tfidf.stop_words.update(words)
    default_textrank.stop_words.update(words)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "ChineseAnalyzer":  # `from ... import` would drop the message of an AttributeError
            raise ImportError(
                "wordsaw does not include ChineseAnalyzer, jieba's analyzer for Whoosh. Use jieba's own."
            )
        raise AttributeError(f"module 'wordsaw.jieba.analyse' has no attribute {name!r}")
