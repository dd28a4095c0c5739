"""Chinese words, parts of speech and keywords with the results of jieba 0.42.1."""

import os
from _thread import RLock
from collections.abc import Collection, Generator, Iterable, Mapping, MutableMapping
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, Any, Literal, overload

from wordsaw.checks import at_least, one_of
from wordsaw.chinese import _segmenter as kernel
from wordsaw.chinese import dictionary_files as files
from wordsaw.chinese import shipped
from wordsaw.chinese._segmenter import FULL_MODE, SEARCH_MODE, USE_HMM, WITH_POSITIONS, as_text, cut_text
from wordsaw.chinese.views import Frequencies, WordTags
from wordsaw.columns.forms import column_form

if TYPE_CHECKING:
    from wordsaw.chinese.keywords import Idf
    from wordsaw.chinese.records import LocatedWords, TaggedWords, WeightedWords
    from wordsaw.columns.ragged import RaggedWords
    from wordsaw.columns.texts import TextsLike

PICKLE_VERSION = 1
STOP_WORDS = frozenset(
    "all an and are as at be by can for from has have if in is it not of on one or that the then this to we "  # noqa: SIM905
    "which with you".split()
)
TEXTRANK_TAGS = ("ns", "n", "vn", "v")
TEXTRANK_SPAN = 5

# Held from reading a dictionary to putting the edited one in its place. Each edit takes effect in one step,
# so a forked child needs only a lock that none of its parent's threads holds.
editing = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: globals().update(editing=RLock()))


class Segmenter:
    """Cuts Chinese text into words, tags them and finds keywords. It has the methods of `jieba.Tokenizer`.

    >>> Segmenter().lcut("他来到了网易杭研大厦")
    ['他', '来到', '了', '网易', '杭研', '大厦']

    `dictionary` replaces jieba's main dictionary. Instances are independent, thread-safe and picklable.
    """

    __module__ = "wordsaw"  # what pickles name
    # As in jieba. A segmenter is ready when it is made and writes no cache file, so they change nothing.
    initialized = True
    tmp_dir: str | None = None
    cache_file: str | None = None

    def __init__(self, dictionary: files.WordFile | None = None) -> None:
        self._is_shipped = dictionary is None
        self._words = (
            shipped.shipped_dictionary() if dictionary is None else files.main_dictionary(dictionary)
        )

    @column_form("cut_batch")
    def lcut(
        self, sentence: str | bytes, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> list[str]:
        """The words of `sentence`, which add up to it; with `cut_all`, every dictionary word in it.

        `HMM` finds words that the dictionary lacks. `use_paddle` does nothing, as in jieba without Paddle.
        """
        return cut_text(self._words, sentence, FULL_MODE if cut_all else USE_HMM if HMM else 0)

    __call__ = lcut

    @column_form("cut_batch")
    def cut(
        self, sentence: str | bytes, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> Generator[str, None, None]:
        """`lcut` as a generator."""
        for word in self.lcut(sentence, cut_all, HMM):  # noqa: UP028 (quicker than `yield from`)
            yield word

    def lcut_for_search(self, sentence: str | bytes, HMM: bool = True) -> list[str]:
        """The words, each after the words of two and three characters within it.

        >>> Segmenter().lcut_for_search("中国科学院")
        ['中国', '科学', '学院', '科学院', '中国科学院']
        """
        return cut_text(self._words, sentence, SEARCH_MODE | bool(HMM))

    def cut_for_search(self, sentence: str | bytes, HMM: bool = True) -> Generator[str, None, None]:
        """`lcut_for_search` as a generator."""
        yield from self.lcut_for_search(sentence, HMM)

    def tokenize(
        self, unicode_sentence: str, mode: str = "default", HMM: bool = True
    ) -> Generator[tuple[str, int, int], None, None]:
        """Each word with its start and end in code points. Any `mode` but "default" is search mode.

        >>> list(Segmenter().tokenize("永和服装"))
        [('永和', 0, 2), ('服装', 2, 4)]
        """
        if not isinstance(unicode_sentence, str):
            raise ValueError(f"positions need a str, not {type(unicode_sentence).__name__}")
        search = 0 if mode == "default" else SEARCH_MODE
        yield from cut_text(self._words, unicode_sentence, WITH_POSITIONS | search | bool(HMM))

    @overload
    def cut_batch(
        self,
        texts: "TextsLike",
        threads: int | None = None,
        *,
        cut_all: bool = False,
        HMM: bool = True,
        search: bool = False,
        spans: Literal[False] = False,
    ) -> "RaggedWords": ...
    @overload
    def cut_batch(
        self,
        texts: "TextsLike",
        threads: int | None = None,
        *,
        HMM: bool = True,
        search: bool = False,
        spans: Literal[True],
    ) -> "LocatedWords": ...
    @column_form()
    def cut_batch(
        self,
        texts: "TextsLike",
        threads: int | None = None,
        *,
        cut_all: bool = False,
        HMM: bool = True,
        search: bool = False,
        spans: bool = False,
    ) -> "RaggedWords | LocatedWords":
        """The words of each text in a list, NumPy array or Arrow column, without a Python object per word.

        >>> Segmenter().cut_batch(["我来到北京", None]).to_list()
        [['我', '来到', '北京'], None]
        >>> Segmenter().cut_batch(["永和服装"], spans=True)[0]
        [('永和', 0, 2), ('服装', 2, 4)]
        """
        if cut_all and search:
            raise ValueError("cut_all and search are different modes. Pass only one of them.")
        if cut_all and spans:
            raise ValueError("full mode has no spans. Pass only one of cut_all and spans.")
        mode = FULL_MODE if cut_all else SEARCH_MODE * bool(search) | WITH_POSITIONS * bool(spans) | bool(HMM)
        import wordsaw.chinese.records as records

        return records.cut_column(self._words, mode, texts, threads)

    @column_form("tag_batch")
    def tag(self, text: str | bytes, HMM: bool = True) -> list[tuple[str, str]]:
        """Each word with its part of speech. With the HMM, unknown words are not always those of `lcut`.

        >>> Segmenter().tag("我爱北京")
        [('我', 'r'), ('爱', 'v'), ('北京', 'ns')]
        """
        return cut_text(self._words, text, USE_HMM if HMM else 0, shipped.shipped_tagger())

    def tag_pairs(self, text: str | bytes, HMM: bool = True) -> list[kernel.pair]:
        """`tag` with the `pair` objects of `jieba.posseg`."""
        return cut_text(self._words, text, kernel.AS_PAIRS | bool(HMM), shipped.shipped_tagger())

    @column_form()
    def tag_batch(self, texts: "TextsLike", threads: int | None = None, *, HMM: bool = True) -> "TaggedWords":
        """`tag` for a column of texts, like `cut_batch`.

        >>> tagged = Segmenter().tag_batch(["我爱北京", None])
        >>> tagged.words.to_list(), tagged.tags.to_list()
        ([['我', '爱', '北京'], None], [['r', 'v', 'ns'], None])
        """
        import wordsaw.chinese.records as records

        return records.tag_column(self._words, bool(HMM), texts, threads)

    @column_form("keywords_batch")
    def keywords(
        self,
        text: str | bytes,
        top_k: int | None = 20,
        method: Literal["tfidf", "textrank"] = "tfidf",
        *,
        tags: Collection[str] | None = None,
        stop_words: Collection[str] = STOP_WORDS,
        idf: "Idf | None" = None,
    ) -> list[tuple[str, float]]:
        """The `top_k` weightiest words with their weights, or all for None.

        Only words with one of `tags` count: by default any for TF-IDF, and nouns and verbs for TextRank.
        `stop_words` never count. `idf` replaces jieba's table for TF-IDF.

        >>> [word for word, weight in Segmenter().keywords("线程是程序执行时的最小单位，线程属于进程", 2)]
        ['线程', '程序执行']
        """
        top = 0 if top_k is None else at_least(1, "top_k", top_k)
        by_rank = one_of(("tfidf", "textrank"), "method", method) == "textrank"
        if idf is not None and not hasattr(idf, "median"):
            raise TypeError(f"idf must be Idf.read(file) or Idf(mapping), not {type(idf).__name__}")
        if by_rank and idf is not None:
            raise ValueError("TextRank uses no IDF table. Leave out idf, or pass method='tfidf'.")
        tags = TEXTRANK_TAGS if by_rank and tags is None else tags
        words: list[Any] = self.lcut(text) if tags is None else self.tag(text)
        allowed = None if tags is None else as_set("tags", tags)
        terms = kernel.Terms(words, allowed, as_set("stop_words", stop_words), False)
        if by_rank:
            return terms.by_textrank(TEXTRANK_SPAN, top)
        table, median = shipped.shipped_idf() if idf is None else (idf.values, idf.median)
        return terms.by_tfidf(table, median, top)

    @column_form()
    def keywords_batch(
        self,
        texts: "TextsLike",
        top_k: int | None = 20,
        method: Literal["tfidf", "textrank"] = "tfidf",
        *,
        tags: Collection[str] | None = None,
        stop_words: Collection[str] = STOP_WORDS,
        idf: "Idf | None" = None,
    ) -> "WeightedWords":
        """`keywords` for a column of texts, on one thread."""
        import wordsaw.chinese.records as records

        stop_words = as_set("stop_words", stop_words)
        find = partial(self.keywords, top_k=top_k, method=method, tags=tags, stop_words=stop_words, idf=idf)
        return records.weigh_column(find, texts)

    def add_word(self, word: str | bytes, freq: int | str | None = None, tag: str | None = None) -> None:
        """Add a word, without the white space round it. The default frequency keeps it whole."""
        frequency = None if freq is None else int(freq)
        if frequency is not None and frequency < 0:
            raise ValueError(f"the frequency of {word!r} is {freq}, but must be 0 or more")
        with editing:
            self._words = kernel.with_word(self._words, word, frequency, tag)

    def del_word(self, word: str | bytes) -> None:
        """Remove a word, and keep the HMM from making it."""
        self.add_word(word, 0)

    def suggest_freq(self, segment: str | Iterable[str | bytes], tune: bool = False) -> int:
        """The frequency that keeps a word whole, or that splits a word given in parts. `tune` also sets it.

        >>> Segmenter().suggest_freq("台中"), Segmenter().suggest_freq(("中", "将"))
        (69, 494)
        """
        with editing:
            if isinstance(segment, (str, bytes)):
                word = kernel.as_word(segment) or as_text(segment)
                frequency = kernel.joining_frequency(self._words, word)
            else:
                parts = [as_text(part) for part in segment]
                word, probability = "".join(parts), 1.0
                for part in parts:
                    probability *= self.FREQ.get(part, 1) / float(self.total)
                frequency = min(int(probability * self.total), self.FREQ.get(word, 0))
            if tune:
                self.add_word(word, frequency)
            return frequency

    def load_userdict(self, f: files.WordFile) -> None:
        """Add the lines `word [frequency] [tag]` of a UTF-8 file: all of them, or after an error none."""
        name, text = files.read_file(f)
        with editing:
            self._words = files.with_user_words(self._words, name, text)

    def set_dictionary(self, dictionary_path: files.WordFile) -> None:
        """Replace all words, added ones too, by the lines `word frequency [tag]` of a UTF-8 file."""
        words = files.main_dictionary(dictionary_path)
        with editing:
            self._words, self._is_shipped = words, False

    def initialize(self, dictionary: files.WordFile | None = None) -> None:
        """`set_dictionary`, if one is given. A segmenter is ready as soon as it is made."""
        if dictionary:
            self.set_dictionary(dictionary)

    def check_initialized(self) -> None:
        """Does nothing, like `initialize()`."""

    def get_dict_file(self) -> BytesIO:
        """The lines `word frequency tag` of jieba's dictionary, or of the words that replaced it."""
        entries = kernel.list_entries(
            shipped.shipped_dictionary() if self._is_shipped else self._words, False
        )
        lines = sorted(
            f"{word} {frequency} {tag or 'x'}\n" for word, frequency, tag, _ in entries if frequency
        )
        return BytesIO("".join(lines).encode())

    @property
    def FREQ(self) -> Mapping[str, int]:
        """A read-only view of the frequencies. Deleted words and the starts of words have 0."""
        return Frequencies(lambda: self._words)

    @property
    def total(self) -> int:
        """The sum of all frequencies ever given."""
        return int(self._words.total)

    @property
    def word_tag_tab(self) -> MutableMapping[str, str]:
        """A view of the tags. Setting one changes what `tag` gives, and no word."""
        return WordTags(lambda: self._words, self._set_tag, users_only=False)

    @property
    def user_word_tag_tab(self) -> MutableMapping[str, str]:
        """The same for the tags that were added."""
        return WordTags(lambda: self._words, self._set_tag, users_only=True)

    def _set_tag(self, word: str, tag: str) -> None:
        with editing:
            self._words = kernel.with_tag(self._words, word, as_text(tag))

    def __getstate__(self) -> dict[str, Any]:
        """Only what differs from the shipped dictionary, in an order that equal segmenters share."""
        with editing:
            attributes = dict(vars(self))
            words, is_shipped = attributes.pop("_words"), attributes.pop("_is_shipped")
            edits = sorted(kernel.list_nodes(words, True))
            state = {"is_shipped": is_shipped, "edits": edits, "total": words.total, "attributes": attributes}
        return {"version": PICKLE_VERSION, **state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_tags" in state:
            state = upgraded(state)
        if state["version"] > PICKLE_VERSION:
            raise ValueError("this Segmenter was pickled by a newer wordsaw. Upgrade wordsaw to open it.")
        vars(self).update(state["attributes"], _is_shipped=state["is_shipped"])
        self._words = shipped.shipped_dictionary() if self._is_shipped else shipped.empty_dictionary()
        if state["edits"]:
            self._words = self._words.copy()
            kernel.restore(self._words, state["edits"], state["total"])


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """The state of wordsaw 0.1.0, which kept the user's tags apart, in today's form."""
    own = ("_tags", "_unread_tags", "_is_shipped", "edits", "total")
    return {
        "version": 1,
        "is_shipped": state["_is_shipped"],
        "edits": [
            (root, word, count, state["_tags"].get(word), True) for root, word, count in state["edits"]
        ],
        "total": state["total"],
        "attributes": {name: value for name, value in state.items() if name not in own},
    }


def as_set(name: str, words: Collection[str]) -> frozenset[str] | set[str]:
    if isinstance(words, str):
        raise TypeError(f"{name} must be a collection of str, such as [{words!r}], not one str")
    return words if isinstance(words, (set, frozenset)) else frozenset(words)
