"""Chinese word segmentation with the results of jieba 0.42.1."""

from _thread import RLock
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from wordsaw.chinese import dictionary_files as files
from wordsaw.chinese._segmenter import (
    FULL_MODE,
    SEARCH_MODE,
    USE_HMM,
    WITH_POSITIONS,
    Dictionary,
    as_text,
    cut_block,
    cut_text,
    joining_frequency,
    with_word,
)
from wordsaw.columns.forms import column_form

if TYPE_CHECKING:
    from wordsaw.columns.ragged import RaggedWords
    from wordsaw.columns.texts import TextsLike

PICKLE_VERSION = 1


class Segmenter:
    """Cuts Chinese text into words. It has the methods of `jieba.Tokenizer`, and `cut_batch`.

    >>> Segmenter().lcut("他来到了网易杭研大厦")
    ['他', '来到', '了', '网易', '杭研', '大厦']

    `dictionary` replaces jieba's main dictionary. Instances are independent, thread-safe and picklable.
    """

    __module__ = "wordsaw"  # what pickles name

    def __init__(self, dictionary: files.DictionaryFile | None = None) -> None:
        self._editing = RLock()
        self._tags: dict[str, str] = {}
        self._unread_tags: dict[str, None] = {}  # the texts of user dictionaries, in order
        self._is_shipped = dictionary is None
        self._words = files.shipped_dictionary() if dictionary is None else files.main_dictionary(dictionary)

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
    ) -> Iterator[str]:
        """`lcut` as an iterator."""
        return iter(self.lcut(sentence, cut_all, HMM))

    def lcut_for_search(self, sentence: str | bytes, HMM: bool = True) -> list[str]:
        """The words, each after the words of two and three characters within it.

        >>> Segmenter().lcut_for_search("中国科学院")
        ['中国', '科学', '学院', '科学院', '中国科学院']
        """
        return cut_text(self._words, sentence, SEARCH_MODE | bool(HMM))

    def cut_for_search(self, sentence: str | bytes, HMM: bool = True) -> Iterator[str]:
        """`lcut_for_search` as an iterator."""
        return iter(self.lcut_for_search(sentence, HMM))

    def tokenize(
        self, unicode_sentence: str, mode: str = "default", HMM: bool = True
    ) -> Iterator[tuple[str, int, int]]:
        """Each word with its start and end in code points. Any `mode` but "default" is search mode.

        >>> list(Segmenter().tokenize("永和服装"))
        [('永和', 0, 2), ('服装', 2, 4)]
        """
        if not isinstance(unicode_sentence, str):
            raise ValueError(f"positions need a str, not {type(unicode_sentence).__name__}")
        search = 0 if mode == "default" else SEARCH_MODE
        return iter(cut_text(self._words, unicode_sentence, WITH_POSITIONS | search | bool(HMM)))

    @column_form()
    def cut_batch(
        self,
        texts: "TextsLike",
        threads: int | None = None,
        *,
        cut_all: bool = False,
        HMM: bool = True,
        search: bool = False,
    ) -> "RaggedWords":
        """The words of each text in a list, NumPy array or Arrow column, without a Python object per word.

        >>> Segmenter().cut_batch(["我来到北京", None]).to_list()
        [['我', '来到', '北京'], None]
        """
        import wordsaw.columns.ragged as ragged
        import wordsaw.columns.texts as columns
        import wordsaw.columns.threads as runner

        if cut_all and search:
            raise ValueError("cut_all and search are different modes. Pass only one of them.")
        mode = FULL_MODE if cut_all else SEARCH_MODE * bool(search) | bool(HMM)
        column = columns.Texts(texts)
        with self._words as words:
            utf8, ends, splits = runner.run(
                partial(cut_block, words, mode), column, ragged.WORD_LANES, threads, runner.GRAIN // 4
            )
        return ragged.RaggedWords(utf8, ends, splits, column.null_rows())

    def add_word(self, word: str | bytes, freq: int | str | None = None, tag: str | None = None) -> None:
        """Add a word or change its frequency, by default to one that keeps it whole. Tags change no cut."""
        text = as_text(word)
        frequency = None if freq is None else int(freq)
        if frequency is not None and frequency < 0:
            raise ValueError(f"the frequency of {text!r} is {freq}, but must be 0 or more")
        with self._editing:
            self._words = with_word(self._words, text, frequency)
            if tag:
                self.user_word_tag_tab[text] = tag

    def del_word(self, word: str | bytes) -> None:
        """Remove a word, and keep the HMM from making it."""
        self.add_word(word, 0)

    def suggest_freq(self, segment: str | Iterable[str | bytes], tune: bool = False) -> int:
        """The frequency that keeps a word whole, or that splits a word given in parts. `tune` also sets it.

        >>> Segmenter().suggest_freq("台中"), Segmenter().suggest_freq(("中", "将"))
        (69, 494)
        """
        with self._editing:
            if isinstance(segment, (str, bytes)):
                word = as_text(segment)
                frequency = joining_frequency(self._words, word)
            else:
                parts = [as_text(part) for part in segment]
                word, probability = "".join(parts), 1.0
                for part in parts:
                    probability *= self.FREQ.get(part, 1) / float(self.total)
                frequency = min(int(probability * self.total), self.FREQ.get(word, 0))
            if tune:
                self.add_word(word, frequency)
            return frequency

    def load_userdict(self, f: files.DictionaryFile) -> None:
        """Add the lines `word [frequency] [tag]` of a UTF-8 file: all of them, or after an error none."""
        name, text = files.read_source(f)
        with self._editing:
            self._words = files.with_user_words(self._words, name, text)
            self._unread_tags.pop(text, None)
            self._unread_tags[text] = None

    def set_dictionary(self, dictionary_path: files.DictionaryFile) -> None:
        """Replace all words, added ones too, by the lines `word frequency [tag]` of a UTF-8 file."""
        words = files.main_dictionary(dictionary_path)
        with self._editing:
            self._words, self._is_shipped = words, False

    def initialize(self, dictionary: files.DictionaryFile | None = None) -> None:
        """`set_dictionary`, if one is given. A segmenter is ready as soon as it is made."""
        if dictionary:
            self.set_dictionary(dictionary)

    @property
    def FREQ(self) -> Mapping[str, int]:
        """A read-only view of the frequencies. Deleted words and the starts of words have 0."""
        return Frequencies(lambda: self._words)

    @property
    def total(self) -> int:
        """The sum of all frequencies ever given."""
        return int(self._words.total)

    @property
    def user_word_tag_tab(self) -> dict[str, str]:
        """The tags of added words. Those in files are read only now, as few programs want them."""
        with self._editing:
            for text in self._unread_tags:
                self._tags.update(files.entries_of(text).tags())
            self._unread_tags.clear()
            return self._tags

    def __getstate__(self) -> dict[str, Any]:
        """Only what differs from the shipped dictionary, in an order that equal segmenters share."""
        with self._editing:
            state = {name: value for name, value in vars(self).items() if name not in ("_editing", "_words")}
            state["_tags"], state["_unread_tags"] = dict(self.user_word_tag_tab), {}
            return {**state, "edits": sorted(self._words.entries(True)), "total": self.total}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _editing=RLock())
        edits, total = vars(self).pop("edits"), vars(self).pop("total")
        self._words = files.shipped_dictionary() if self._is_shipped else files.empty_dictionary()
        if edits:
            self._words = self._words.copy()
            self._words.restore(edits, total)


class Frequencies(Mapping[str, int]):
    """jieba's `FREQ`."""

    def __init__(self, words: Callable[[], Dictionary]) -> None:
        self._words = words

    def __getitem__(self, word: str) -> int:
        frequency = self._words().frequency(word) if isinstance(word, str) else None
        if frequency is None:
            raise KeyError(word)
        return frequency

    def __iter__(self) -> Iterator[str]:
        return iter(self._words().words())

    def __len__(self) -> int:
        return len(self._words().words())
