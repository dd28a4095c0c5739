"""Adding words to a dictionary, with jieba's arithmetic."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline
from cython.cimports.cpython.unicode import PyUnicode_ReadChar

if not cython.compiled:
    from wordsaw.chinese.kernel.cutter import IGNORE_PHRASES, Cutter, borrow_cutter, return_cutter
    from wordsaw.chinese.kernel.dictionary import Dictionary, kind_of
    from wordsaw.chinese.kernel.overlaps import WordBounds, is_space
    from wordsaw.chinese.kernel.spelling import WordPoints
    from wordsaw.chinese.kernel.trie import IN_BLOCK, NO_TAG, PHRASES, SPLITS, WORDS, descend
    from wordsaw.chinese.kernel.word_lists import as_text
    from wordsaw.columns.kernel.jobs import UCS4, Text, text_of
    from wordsaw.columns.kernel.native import Bytes, Points, size, u32, u64

LARGEST_TOTAL = declare(cython.const[u64], 0x4000000000000000)
NO_FREQUENCY = declare(cython.const[u64], 0x7FFFFFFFFFFFFFFF)
globals().update(LARGEST_TOTAL=LARGEST_TOTAL)


@cfunc
@inline
def frequency_or_one(dictionary: Dictionary, points: Points, length: size) -> u64:
    frequency: object = dictionary.frequency_at(descend(address(dictionary.trie), WORDS, points, length))
    return 1 if frequency is None else frequency


@cfunc
def suggest(dictionary: Dictionary, text: Text) -> u64:
    """The frequency at which `text` becomes more probable than the words that it is cut into."""
    cutter: Cutter = borrow_cutter()
    cutter.begin(address(dictionary.trie), cython.NULL, IGNORE_PHRASES)
    cutter.append(text, False)
    total: cython.double = dictionary.total
    probability: cython.double = 1
    index: size
    while cutter.next_stretch():
        for index in range(cutter.count):
            span: WordBounds = cutter.bounds + index
            probability *= frequency_or_one(dictionary, cutter.points() + span[0], span[1] - span[0]) / total
    own: u64 = frequency_or_one(dictionary, cutter.points(), cutter.length)
    return_cutter(cutter)
    return max(cast(u64, probability * total) + 1, own)


@cfunc
@inline
def store_word(dictionary: Dictionary, points: Points, length: size, frequency: u64, tag: u32) -> cython.void:
    """Like jieba, add to the total without taking off the word's earlier frequency."""
    if frequency > LARGEST_TOTAL - dictionary.total:
        raise ValueError("the frequencies add up to more than 2**62. Scale them down.")
    dictionary.store(WORDS, points, length, frequency, tag)
    dictionary.set_total(dictionary.total + frequency)


@cfunc
@inline
@exceptval(check=False)
def is_phrase(points: Points, length: size) -> cython.bint:
    outside: cython.bint = False
    index: size
    for index in range(length):
        outside |= not kind_of(points[index]) & IN_BLOCK
    return outside


@cfunc
def add_user_word(
    dictionary: Dictionary, points: Points, length: size, frequency: u64, tag: u32
) -> cython.void:
    if frequency == NO_FREQUENCY:
        frequency = suggest(dictionary, Text(cast(Bytes, points), length, UCS4))
    store_word(dictionary, points, length, frequency, tag)
    if is_phrase(points, length):
        dictionary.store(PHRASES, points, length, frequency != 0, NO_TAG)
    elif length > 1 and not frequency:
        dictionary.store(SPLITS, points, length, 1, NO_TAG)


@cfunc
@inline
@exceptval(check=False)
def is_blank(point: u32) -> cython.bint:
    """White space, or a byte order mark."""
    return is_space(point) or point == 0xFEFF


@cython.ccall
def as_word(word: object) -> Any:
    """A word as a line of a file gives it, without the line end, a byte order mark or other white space."""
    text: Any = as_text(word)
    if (
        text
        and not is_blank(PyUnicode_ReadChar(text, 0))
        and not is_space(PyUnicode_ReadChar(text, len(text) - 1))
    ):
        return text
    return text.lstrip("\ufeff").strip()


def joining_frequency(dictionary: Dictionary, word: object) -> int:
    word = as_text(word)
    return suggest(dictionary, text_of(word))


@cython.ccall
def with_word(dictionary: Dictionary, word: object, frequency: Any, tag: object) -> Dictionary:
    """`dictionary` with a word added, or a copy if it has readers. A frequency of None is worked out."""
    spelling: WordPoints = WordPoints(as_word(word))
    if not spelling.length and word:  # a blank line, which as an empty word would double the total
        return dictionary
    tag = as_word(tag) if tag else None
    number: u64 = NO_FREQUENCY if frequency is None else min(frequency, LARGEST_TOTAL + 1)
    dictionary = dictionary.copy() if dictionary.readers else dictionary
    add_user_word(dictionary, spelling.points, spelling.length, number, dictionary.tag_for(tag, True))
    return dictionary


def with_tag(dictionary: Dictionary, word: object, tag: object) -> Dictionary:
    """Like `with_word`, to change only a word's tag."""
    spelling: WordPoints = WordPoints(word)
    dictionary = dictionary.copy() if dictionary.readers else dictionary
    frequency: u64 = dictionary.frequency_at(spelling.node_in(address(dictionary.trie))) or 0
    dictionary.store(WORDS, spelling.points, spelling.length, frequency, dictionary.tag_for(tag, True))
    return dictionary
