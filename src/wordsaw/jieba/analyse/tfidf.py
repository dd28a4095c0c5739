"""Keywords by TF-IDF."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, Protocol, cast, overload

import wordsaw.jieba as jieba
from wordsaw.chinese import keywords
from wordsaw.chinese._segmenter import Terms, pair
from wordsaw.chinese.dictionary_files import WordFile
from wordsaw.chinese.segmenter import STOP_WORDS, Segmenter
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


def as_extraction(method: Callable[..., list[Any]]) -> Extraction:
    """Give a method these types, once it is bound."""
    return cast(Extraction, method)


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

    @as_extraction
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
        own = vars(self)
        table, median = (own["idf_freq"], self.median_idf) if "idf_freq" in own else shipped_idf()
        median = own.get("median_idf", median)
        weighted = Terms(words, tags, self.stop_words, bool(allowPOS and withFlag)).by_tfidf(
            table, median, topK or 0
        )
        return weighted if withWeight else [word for word, _ in weighted]


def words_of(tokenizer: Any, sentence: str | bytes) -> list[Any]:
    """Programs put in tokenizers of their own, of which jieba asks only `cut`."""
    is_ours = type(tokenizer) in (Segmenter, posseg.POSTokenizer)
    return tokenizer.lcut(sentence) if is_ours else list(tokenizer.cut(sentence))
