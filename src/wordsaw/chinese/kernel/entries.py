"""The lines of a dictionary file: a word, and perhaps its frequency and its tag."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, final, inline
from cython.cimports.cpython.unicode import PyUnicode_FromKindAndData
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.chinese.kernel.dictionary import Dictionary
    from wordsaw.chinese.kernel.edits import (
        LARGEST_TOTAL,
        NO_FREQUENCY,
        add_user_word,
        is_blank,
        is_phrase,
        store_word,
        with_word,
    )
    from wordsaw.chinese.kernel.overlaps import is_space
    from wordsaw.chinese.kernel.spelling import check_length
    from wordsaw.chinese.kernel.trie import WORDS, TrieRef, home_of, is_placed
    from wordsaw.columns.kernel.jobs import Text, text_of
    from wordsaw.columns.kernel.native import Points, size, u32, u64
    from wordsaw.columns.kernel.utf8 import read_points


@cfunc
@inline
@exceptval(check=False)
def all_between(points: Points, start: size, end: size, lowest: u32, highest: u32) -> cython.bint:
    while start < end and lowest <= points[start] <= highest:
        start += 1
    return start == end


@cfunc
@inline
@exceptval(check=False)
def number_at(points: Points, start: size, end: size) -> u64:
    """The value of digits, or just over the largest total if it is too large."""
    number: u64 = 0
    index: size
    for index in range(start, end):
        if number > LARGEST_TOTAL // 10:
            return LARGEST_TOTAL + 1
        number = number * 10 + points[index] - ord("0")
    return number


@cfunc
@inline
@exceptval(check=False)
def line_end(points: Points, position: size, length: size) -> size:
    while position < length and points[position] not in (ord("\n"), ord("\r")):
        position += 1
    return position


@cfunc
@inline
@exceptval(check=False)
def expected_node(trie: TrieRef, node: u32, unit: u32) -> u32:
    """The slot that the node with this home and unit has, or will get unless another takes it first."""
    attempt: u32 = 1
    while trie.slots[node] and not is_placed(trie.slots[node], attempt, unit):
        node = (node + attempt) & trie.mask
        attempt += 1
    return node


@cfunc
@exceptval(check=False)
def fetch_paths(trie: TrieRef, points: Points, position: size, length: size) -> size:
    """Bring the slots that the next lines will touch into the cache. Return where those lines end.

    One word's loads wait for each other, so this takes a step in every word in turn.
    """
    cursors = declare(Points[32])
    nodes = declare(u32[32])
    count: size = 0
    index: size
    while count < 32 and position < length:
        cursors[count], nodes[count] = points + position, WORDS
        count += 1
        position = line_end(points, position, length) + 1
    while count:
        left: size = 0
        for index in range(count):
            cursors[left], nodes[left] = cursors[index], home_of(nodes[index], cursors[index][0], trie.mask)
            prefetch(trie.slots + nodes[left])
            left += cursors[index][0] > ord(" ")
        count = left
        for index in range(count):
            nodes[index] = expected_node(trie, nodes[index], cursors[index][0])
            cursors[index] += 1
    return position


@final
@cclass
class Entries:
    """A cursor over the text of a file. After an error, `line` is the number of the line at fault."""

    line = declare(size, visibility="readonly")
    buffer: bytearray
    points: Points
    length: size
    position: size  # of the next line
    fetched: size
    start: size
    end: size  # of what is left of the line

    def __init__(self, content: str) -> None:
        text: Text = text_of(content)
        self.buffer = bytearray(4 * text.length + 4)
        self.points = cast(Points, cast(cython.p_char, self.buffer))
        self.length = read_points(address(text), self.points, text.length)

    @cfunc
    def text(self, start: size, end: size) -> object:
        return PyUnicode_FromKindAndData(4, self.points + start, end - start)

    @cfunc
    @inline
    @exceptval(check=False)
    def fetch_ahead(self, dictionary: Dictionary) -> cython.bint:
        """False at the end of the file."""
        if self.position >= self.fetched:
            self.fetched = fetch_paths(address(dictionary.trie), self.points, self.position, self.length)
        return self.position < self.length

    @cfunc
    @exceptval(check=False)
    def next_line(self) -> cython.bint:
        """Go to the next line that is not blank, and trim it."""
        points: Points = self.points
        while self.position < self.length:
            start: size = self.position
            end: size = line_end(points, start, self.length)
            self.position = end + 1 + (points[end] == ord("\r") and points[end + 1] == ord("\n"))
            self.line += 1
            while start < end and is_blank(points[start]):
                start += 1
            self.start = start
            self.shorten(end)
            if self.start < self.end:
                return True
        return False

    @cfunc
    @inline
    @exceptval(check=False)
    def shorten(self, end: size) -> cython.void:
        while end > self.start and is_space(self.points[end - 1]):
            end -= 1
        self.end = end

    @cfunc
    @inline
    @exceptval(check=False)
    def last_field(self, lowest: u32, highest: u32) -> size:
        """Where the last field starts, if it is not the only one and has only these characters; or 0."""
        start: size = self.end
        while start > self.start and lowest <= self.points[start - 1] <= highest:
            start -= 1
        return start if start > self.start and is_space(self.points[start - 1]) else 0

    @cfunc
    def add_plain_line(self, dictionary: Dictionary) -> cython.bint:
        """Add the line if it is a block, perhaps with digits and lower-case letters after it, as most are."""
        tag: object = None
        frequency: u64 = NO_FREQUENCY
        field: size = self.last_field(ord("a"), ord("z"))
        if field:
            tag = self.text(field, self.end)
            self.shorten(field)
        field = self.last_field(ord("0"), ord("9"))
        if field:
            frequency = number_at(self.points, field, self.end)
            self.shorten(field)
        length: size = self.end - self.start
        if is_phrase(self.points + self.start, length) or (field and frequency > LARGEST_TOTAL):
            return False
        check_length(length)
        add_user_word(dictionary, self.points + self.start, length, frequency, dictionary.tag_for(tag, True))
        return True

    def add_user_words(self, dictionary: Dictionary, read_line: Any) -> None:
        """Add the entries to a dictionary that nothing else uses yet.

        `read_line(line)` gives each word, frequency and tag of a line that is not plain.
        """
        while self.fetch_ahead(dictionary) and self.next_line():
            end: size = self.end
            if not self.add_plain_line(dictionary):
                for word, frequency, tag in read_line(self.text(self.start, end)):
                    with_word(dictionary, word, frequency, tag)

    @cfunc
    @inline
    @exceptval(check=False)
    def skip(self, position: size, spaces: cython.bint) -> size:
        while position < self.end and is_space(self.points[position]) == spaces:
            position += 1
        return position

    def add_main_words(self, dictionary: Dictionary) -> None:
        """The same for a main dictionary, in which a word has no spaces and must have a frequency."""
        while self.fetch_ahead(dictionary) and self.next_line():
            word_end: size = self.skip(self.start, False)
            start: size = self.skip(word_end, True)
            end: size = self.skip(start, False)
            if start == end or not all_between(self.points, start, end, ord("0"), ord("9")):
                raise ValueError("expected a word, white space, and its frequency as a whole number")
            check_length(word_end - self.start)
            frequency: u64 = number_at(self.points, start, end)
            start = self.skip(end, True)
            tag: u32 = dictionary.tag_for(self.text(start, self.skip(start, False)), False)
            store_word(dictionary, self.points + self.start, word_end - self.start, frequency, tag)
