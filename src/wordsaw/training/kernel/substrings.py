"""Lists the substrings of the distinct words that could become pieces, each with all its occurrences.

The words lie end to end, and a place is the index of a letter there. Once the places are sorted by the rest
of their word, the occurrences of any substring are one range of them. So nothing that follows depends on the
order of the words.
"""

from typing import Any

import cython
from cython import cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.stdlib import calloc, free, qsort
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Memory, Points, Positions, memory_of, size, u8, u32
    from wordsaw.columns.kernel.utf8 import decode_at, decoded_point, decoded_width
    from wordsaw.training.kernel.word_table import CODE_POINTS, WordRecordRef, record_size, word_in

#: A substring. It occurs at the sorted places from `first` up to `stop`. `shorter` is the number of the
#: longest candidate that it starts with, or `NO_CANDIDATE`, and `fixed` the length of the longest such piece
#: of the vocabulary to start from.
Candidate: Any = cython.struct(first=u32, stop=u32, shorter=u32, length=u8, fixed=u8, chosen=u8)
CandidateRef: Any = cython.typedef(pointer[Candidate])
PlaceRange: Any = cython.struct(first=size, stop=size)
NO_CANDIDATE = declare(cython.const[u32], 0xFFFFFFFF)
WORD_END = declare(cython.const[u32], 0)  # stands after each word; a letter is its code point plus one
LOOK_AHEAD = declare(cython.const[size], 16)  # places, for fetching memory early
FEW_LETTERS = declare(cython.const[size], 24)  # are sorted by insertion


@cfunc
def zeroed(count: size, width: size) -> cython.p_void:
    memory: cython.p_void = calloc(count + LOOK_AHEAD, width)
    if not memory:
        raise MemoryError("no memory for the substrings of the corpus's words")
    return memory


@cfunc
@nogil
@exceptval(check=False)
def compare_letters(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    return cast(cython.int, cast(Points, left)[0]) - cast(cython.int, cast(Points, right)[0])


@cfunc
@inline
@nogil
@exceptval(check=False)
def sort_letters(letters: Points, count: size) -> cython.void:
    if count > FEW_LETTERS:
        qsort(letters, count, 4, compare_letters)
        return
    index: size
    for index in range(1, count):
        letter: u32 = letters[index]
        hole: size = index
        while hole and letters[hole - 1] > letter:
            letters[hole] = letters[hole - 1]
            hole -= 1
        letters[hole] = letter


@cython.final
@cclass
class Substrings:
    """The candidates among the words of a table's `records`.

    They are the whole words, and the substrings after which words go different ways or end. Any other is
    always followed by the same letter, so the longer one does all that it could.
    """

    text: Points
    length: size
    places: Positions  # sorted: those where a word starts come first
    weights: pointer[cython.float]  # for each of `places`, the count of its word
    words = declare(size, visibility="readonly")
    place_count: size
    candidates: CandidateRef  # in the order of their spellings
    count: size
    fixed: Bytes  # for each place, the length of the longest fixed piece there
    # Only for sorting: the next letter of each sorted place, room to move places, a tally for each letter,
    # and the letters that have one.
    keys: Points
    moved: Positions
    tallies: Positions
    tallied: Points

    def __init__(self, records: bytes) -> None:
        view: Memory = memory_of(records)
        if view.length >> 31:
            raise ValueError("the words take too many bytes")
        self.text = cast(Points, zeroed(view.length, 4))
        self.read_words(view)
        self.keys, self.moved = cast(Points, zeroed(self.length, 4)), cast(Positions, zeroed(self.length, 4))
        self.tallies = cast(Positions, zeroed(CODE_POINTS + 1, 4))
        self.tallied = cast(Points, zeroed(CODE_POINTS + 1, 4))
        self.candidates = cast(CandidateRef, zeroed(self.length + self.words, cython.sizeof(Candidate)))
        self.list_places()
        self.sort(0, self.words, 0, NO_CANDIDATE)
        self.sort(self.words, self.place_count, 0, NO_CANDIDATE)
        self.weigh(view)
        self.fixed = cast(Bytes, zeroed(self.length, 1))
        self.free_sorting_room()

    def __dealloc__(self) -> None:
        self.free_sorting_room()
        free(self.text)
        free(self.places)
        free(self.weights)
        free(self.candidates)
        free(self.fixed)

    def fix(self, piece: str, inner: cython.bint) -> None:
        """Note a piece that the vocabulary has for good. An `inner` one cannot start a word."""
        found: PlaceRange = self.find(piece, inner)
        length: size = len(piece)
        index: size
        for index in range(found.first, found.stop):
            self.fixed[self.places[index]] = max(self.fixed[self.places[index]], length)
        candidate: CandidateRef = self.first_candidate_from(found.first)
        while candidate < self.candidates + self.count and candidate.first < found.stop:
            if candidate.fixed < length <= candidate.length:
                candidate.fixed = length
            candidate += 1

    def occurrences(self, piece: str, inner: cython.bint) -> float:
        """How often the corpus has these letters inside a word, or at the start of one."""
        found: PlaceRange = self.find(piece, inner)
        total: cython.double = 0
        index: size
        for index in range(found.first, found.stop):
            total += self.weights[index]
        return total

    @cfunc
    def spelling(self, candidate: CandidateRef, prefix: str) -> str:
        letters: Points = self.text + self.places[candidate.first]
        piece = ""
        index: size
        for index in range(candidate.length):
            piece += chr(letters[index] - 1)
        return prefix + piece if candidate.first >= self.words else piece

    @cfunc
    @exceptval(check=False)
    def free_sorting_room(self) -> cython.void:
        free(self.keys)
        free(self.moved)
        free(self.tallies)
        free(self.tallied)
        self.keys = self.moved = self.tallies = self.tallied = cython.NULL

    @cfunc
    @exceptval(check=False)
    def read_words(self, records: Memory) -> cython.void:
        offset: size = 0
        while offset < records.length:
            record: WordRecordRef = cast(WordRecordRef, records.data + offset)
            index: size = 0
            while index < record.length:
                decoded: u32 = decode_at(word_in(record) + index, record.length - index)
                self.text[self.length] = decoded_point(decoded) + 1
                self.length += 1
                index += decoded_width(decoded)
            self.length += 1
            self.words += 1
            offset += record_size(record.length)

    @cfunc
    def list_places(self) -> cython.void:
        self.places, self.place_count = cast(Positions, zeroed(self.length, 4)), self.words
        starts: size = 0
        place: size
        for place in range(self.length):
            if place == 0 or self.text[place - 1] == WORD_END:
                self.places[starts] = place
                starts += 1
            elif self.text[place] != WORD_END:
                self.places[self.place_count] = place
                self.place_count += 1

    @cfunc
    def weigh(self, records: Memory) -> cython.void:
        """The sort is done, so `keys` serves to hold the weights by place."""
        self.weights = cast(pointer[cython.float], zeroed(self.place_count, 4))
        by_place: pointer[cython.float] = cast(pointer[cython.float], self.keys)
        record: WordRecordRef = cast(WordRecordRef, records.data)
        index: size
        for index in range(self.length):
            by_place[index] = record.count
            if self.text[index] == WORD_END:
                record = cast(WordRecordRef, cast(Bytes, record) + record_size(record.length))
        for index in range(self.place_count):
            self.weights[index] = by_place[self.places[index]]

    @cfunc
    def sort(self, first: size, stop: size, depth: size, shorter: u32) -> cython.void:
        """Sort places that agree in `depth` letters, and list their candidates."""
        kinds: size = self.sort_by_letter(first, stop, depth)
        if depth > 1 and (kinds > 1 or self.keys[first] == WORD_END):
            shorter = self.add_candidate(first, stop, depth, shorter)
        if depth == 1:
            PyErr_CheckSignals()
        while first < stop:
            end: size = first + 1
            while end < stop and self.keys[end] == self.keys[first]:
                end += 1
            if self.keys[first] != WORD_END and end - first > 1:
                self.sort(first, end, depth + 1, shorter)
            elif self.keys[first] != WORD_END and first < self.words:
                self.add_whole_word(first, depth + 1, shorter)
            first = end

    @cfunc
    @nogil
    @exceptval(check=False)
    def sort_by_letter(self, first: size, stop: size, depth: size) -> size:
        """Sort by the letter at `depth`, leave that in `keys`, and return how many letters differ."""
        places: Positions = self.places
        keys: Points = self.keys
        tallies: Positions = self.tallies
        kinds: size = 0
        index: size
        for index in range(first, stop):
            prefetch(self.text + places[index + LOOK_AHEAD] + depth)
            keys[index] = self.text[places[index] + depth]
            self.tallied[kinds] = keys[index]
            kinds += tallies[keys[index]] == 0
            tallies[keys[index]] += 1
        sort_letters(self.tallied, kinds)
        start: size = first
        for index in range(kinds):  # each tally becomes the index for the letter's next place
            tallies[self.tallied[index]], start = start, start + tallies[self.tallied[index]]
        for index in range(first, stop):
            self.moved[tallies[keys[index]]] = places[index]
            tallies[keys[index]] += 1
        memcpy(places + first, self.moved + first, 4 * (stop - first))
        for index in range(kinds):
            while first < tallies[self.tallied[index]]:
                keys[first] = self.tallied[index]
                first += 1
            tallies[self.tallied[index]] = 0
        return kinds

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def add_candidate(self, first: size, stop: size, length: size, shorter: u32) -> u32:
        candidate: CandidateRef = self.candidates + self.count
        candidate.first, candidate.stop, candidate.length, candidate.shorter = first, stop, length, shorter
        self.count += 1
        return self.count - 1

    @cfunc
    @nogil
    @exceptval(check=False)
    def add_whole_word(self, index: size, length: size, shorter: u32) -> cython.void:
        while self.text[self.places[index] + length] != WORD_END:
            length += 1
        if length > 1:
            self.add_candidate(index, index + 1, length, shorter)

    @cfunc
    def find(self, piece: str, inner: cython.bint) -> PlaceRange:
        """The sorted places where `piece` occurs."""
        found = declare(PlaceRange)
        found.first, found.stop = self.words if inner else 0, self.place_count if inner else self.words
        depth: size
        for depth in range(len(piece)):
            found.first = self.first_from(found, depth, ord(piece[depth]) + 1)
            found.stop = self.first_from(found, depth, ord(piece[depth]) + 2)
        return found

    @cfunc
    @exceptval(check=False)
    def first_from(self, within: PlaceRange, depth: size, letter: u32) -> size:
        """The first of some sorted places whose letter at `depth` is not below `letter`."""
        while within.first < within.stop:
            middle: size = (within.first + within.stop) // 2
            if self.text[self.places[middle] + depth] < letter:
                within.first = middle + 1
            else:
                within.stop = middle
        return within.first

    @cfunc
    @exceptval(check=False)
    def first_candidate_from(self, index: size) -> CandidateRef:
        low: size = 0
        high: size = self.count
        while low < high:
            middle: size = (low + high) // 2
            low, high = (middle + 1, high) if self.candidates[middle].first < index else (low, middle)
        return self.candidates + low
