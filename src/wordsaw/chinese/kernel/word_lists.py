"""The words of one text as Python objects. Short words repeat, so recent ones are shared, not made again."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, pointer
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.list import PyList_New
from cython.cimports.cpython.ref import Py_INCREF, Py_XDECREF, PyObject
from cython.cimports.cpython.unicode import PyUnicode_FromKindAndData
from cython.cimports.wordsaw.columns.cpu import likely, prefetch

if not cython.compiled:
    from wordsaw.chinese.kernel.cutter import AS_PAIRS, WITH_POSITIONS, Cutter, borrow_cutter, return_cutter
    from wordsaw.chinese.kernel.dictionary import Dictionary
    from wordsaw.chinese.kernel.overlaps import KEYS, WordBounds
    from wordsaw.chinese.kernel.tag_model import Tagger, model_of
    from wordsaw.columns.kernel.jobs import reserve, text_of
    from wordsaw.columns.kernel.native import Points, size, u16, u32, u64
    from wordsaw.columns.kernel.objects import integer, put_item

RecentWord: Any = cython.struct(key=u64, word=pointer[PyObject])
recent_words = declare(RecentWord[65536])  # with their strings, at most 6 MB
recent_misses = declare(u64)
KEY_MASKS = declare(u64[5], [0, 0x1FFFFF, 0x3FFFFFFFFFF, 0x7FFFFFFFFFFFFFFF, 0])


@cfunc
@inline
@exceptval(check=False)
def key_of(points: Points, length: size) -> u64:
    """One to three characters in 21 bits each, or 0 for other lengths. Reads into the margin."""
    packed: u64 = points[0] + (cast(u64, points[1]) << 21) + (cast(u64, points[2]) << 42)
    ones: u64 = 1 + (1 << 21) + (cast(u64, 1) << 42)  # so that a NUL differs from no character
    return (packed + ones) & KEY_MASKS[min(length, 4)]


@cfunc
@inline
@exceptval(check=False)
def recent_for(key: u64) -> pointer[RecentWord]:
    return recent_words + cast(u16, key * cast(u64, 0x9E3779B97F4A7C15) >> 48)


@cfunc
def new_word(points: Points, length: size, key: u64) -> object:
    global recent_misses
    word: object = PyUnicode_FromKindAndData(4, points, length)
    recent: pointer[RecentWord] = recent_for(key)
    recent_misses += 1
    if key and (not recent.key or recent_misses & 15 == 0):  # so that rare words seldom push out common ones
        Py_XDECREF(recent.word)
        Py_INCREF(word)
        recent.key, recent.word = key, cast(pointer[PyObject], word)
    return word


@cfunc
@inline
def word_at(points: Points, span: WordBounds, key: u64) -> object:
    recent: pointer[RecentWord] = recent_for(key)
    if likely((recent.key == key) & (key != 0)):
        return cast(object, recent.word)
    return new_word(points + span[0], span[1] - span[0], key)


@cfunc
@inline
@exceptval(check=False)
def fetch_words(
    points: Points, bounds: WordBounds, stride: size, count: size, keys: pointer[u64]
) -> cython.void:
    """Work out the keys, and start to load the strings, which are scattered over the heap."""
    index: size
    for index in range(count):
        span: WordBounds = bounds + index * stride
        keys[index] = key_of(points + span[0], span[1] - span[0])
        prefetch(recent_for(keys[index]))
    for index in range(count):
        prefetch(recent_for(keys[index]).word)


@cython.no_gc
@cython.cclass
class pair:
    """jieba's name for a word with its tag, which it calls a flag."""

    word = declare(object, visibility="public")
    flag = declare(object, visibility="public")

    def __init__(self, word: object, flag: object) -> None:
        self.word, self.flag = word, flag

    def __repr__(self) -> str:
        return f"pair({self.word!r}, {self.flag!r})"

    def __str__(self) -> str:
        return f"{self.word}/{self.flag}"

    def __iter__(self) -> Any:
        return iter((self.word, self.flag))

    def __lt__(self, other: Any) -> Any:
        return self.word < other.word

    def __eq__(self, other: object) -> Any:
        return isinstance(other, pair) and self.word == other.word and self.flag == other.flag

    def __hash__(self) -> int:
        return hash(self.word)

    def encode(self, arg: str) -> bytes:
        return str(self).encode(arg)


@cfunc
@inline
def tagged(word: object, tag: object, as_pair: cython.bint) -> object:
    if not as_pair:
        return word, tag
    made: pair = pair.__new__(pair)
    made.word, made.flag = word, tag
    return made


@cfunc
def list_words(cutter: Cutter, tag_names: list[str]) -> object:
    """The words of the stretch that was cut last."""
    points: Points = cutter.points()
    keys: pointer[u64] = cast(pointer[u64], reserve(address(cutter.scratch), KEYS, cutter.count))
    if not keys:
        raise MemoryError
    fetch_words(points, cutter.bounds, cutter.stride, cutter.count, keys)
    words: object = PyList_New(cutter.count)
    index: size
    for index in range(cutter.count):
        span: WordBounds = cutter.bounds + index * cutter.stride
        word: object = word_at(points, span, keys[index])
        if cutter.model:
            word = tagged(word, tag_names[cutter.tags[index]], cutter.mode & AS_PAIRS)
        elif cutter.mode & WITH_POSITIONS:
            word = word, integer(span[0]), integer(span[1])
        put_item(words, index, word)
    return words


def cut_text(dictionary: Dictionary, text: object, mode: u32, tagger: Tagger | None = None) -> list[Any]:
    """The words of `text`, which may be UTF-8 bytes as in jieba. With a `tagger`, its words and tags."""
    if not isinstance(text, str):
        text = as_text(text)
    cutter: Cutter = borrow_cutter()
    cutter.begin(address(dictionary.trie), model_of(tagger), mode)
    cutter.append(text_of(text), False)
    words: list[Any] = list_words(cutter, dictionary.tag_names) if cutter.next_stretch() else []
    while cutter.next_stretch():
        words.extend(list_words(cutter, dictionary.tag_names))
        PyErr_CheckSignals()
    return_cutter(cutter)
    return words


@cython.ccall
def as_text(text: object) -> object:
    if isinstance(text, (bytes, bytearray)):
        return text.decode()
    if not isinstance(text, str):
        fix = " Use cut_batch for several texts." if hasattr(text, "__iter__") else ""
        raise TypeError(f"expected str, not {type(text).__name__}.{fix}")
    return text
