"""Chooses pieces one at a time, each by what it saves beside those chosen so far.

A choice changes the worth of few other candidates. So they wait in a heap under the worth that they last had,
and only the one on top is priced again.
"""

from typing import Any

import cython
from cython import cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.stdlib import free

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, i64, size
    from wordsaw.training.kernel.cuts import TENTHS, WordCuts, cut_by_fixed_pieces, toggle, worth_of
    from wordsaw.training.kernel.substrings import CandidateRef, Substrings, zeroed

#: `gain` is what the corpus saves if the candidate with this `number` is chosen, or given up.
Bid: Any = cython.struct(gain=i64, number=size)
BidRef: Any = cython.typedef(pointer[Bid])
LOWEST_GAIN = declare(cython.const[i64], -(1 << 62))
STEPS_BETWEEN_SIGNALS = declare(cython.const[size], 1 << 16)  # so that Ctrl-C is soon heard


@cfunc
@inline
@nogil
@exceptval(check=False)
def outbids(bid: Bid, other: Bid) -> cython.bint:
    return (bid.gain > other.gain) | (bid.gain == other.gain) & (bid.number < other.number)


@cfunc
@nogil
@exceptval(check=False)
def sink(heap: BidRef, count: size, hole: size) -> cython.void:
    """Move a bid down the heap until it outbids those below it."""
    bid: Bid = heap[hole]
    while 2 * hole + 1 < count:
        child: size = 2 * hole + 1
        child += child + 1 < count and outbids(heap[child + 1], heap[child])
        if outbids(bid, heap[child]):
            break
        heap[hole], hole = heap[child], child
    heap[hole] = bid


@cython.final
@cclass
class PieceSearch:
    """A choice among the candidates of `words`, whose fixed pieces must all be known. It starts empty."""

    words: Substrings
    cuts: WordCuts
    heap: BidRef
    chosen = declare(size, visibility="readonly")

    def __init__(self, words: Substrings) -> None:
        self.words = words
        self.cuts.seen = cast(Bytes, zeroed(words.length, 1))
        self.cuts.unseen = cast(Bytes, zeroed(words.length, 1))
        self.heap = cast(BidRef, zeroed(words.count, cython.sizeof(Bid)))
        cut_by_fixed_pieces(words, self.cuts.seen)
        cut_by_fixed_pieces(words, self.cuts.unseen)

    def __dealloc__(self) -> None:
        free(self.cuts.seen)
        free(self.cuts.unseen)
        free(self.heap)

    def grow(self, goal: size) -> None:
        """Choose pieces until there are `goal`, or none saves anything."""
        with nogil:
            while self.chosen < goal and self.change(False, goal - self.chosen, 1):
                pass

    def shrink(self, goal: size) -> None:
        """Give up the pieces that save least, until `goal` are left."""
        with nogil:
            if self.chosen > goal:
                self.change(True, self.chosen - goal, LOWEST_GAIN)

    def add_stems(self, goal: size) -> None:
        """Fill spare room with the substrings that most words share, which will serve words not yet seen."""
        count: size = 0
        number: size
        for number in range(self.words.count):
            piece: CandidateRef = self.words.candidates + number
            if not piece.chosen and piece.fixed < piece.length and piece.stop - piece.first > 1:
                self.heap[count].gain, self.heap[count].number = piece.stop - piece.first, number
                count += 1
        self.make_heap(count)
        while count and self.chosen < goal:
            self.toggle_top()
            count = self.pop(count)

    def pieces(self, prefix: str) -> list[tuple[str, float]]:
        """The chosen pieces, each with the tokens that it saves."""
        found = []
        number: size
        for number in range(self.words.count):
            piece: CandidateRef = self.words.candidates + number
            if piece.chosen:
                worth: cython.double = worth_of(self.words, self.cuts, piece)
                found.append((self.words.spelling(piece, prefix), worth / TENTHS))
        return found

    @cfunc
    @nogil
    @exceptval(-1)
    def change(self, chosen: cython.bint, most: size, least_gain: i64) -> size:
        """Toggle up to `most` of the candidates that are `chosen`, or that are not. Return how many."""
        count: size = self.collect_bids(chosen, least_gain)
        changed: size = 0
        steps: size = 0
        while count and changed < most:
            steps += 1
            if steps % STEPS_BETWEEN_SIGNALS == 0:
                with cython.gil:
                    PyErr_CheckSignals()
            number: size = self.heap[0].number
            self.heap[0].gain = self.gain_of(number)
            if self.heap[0].gain < least_gain:
                count = self.pop(count)
                continue
            sink(self.heap, count, 0)
            if self.heap[0].number == number:
                self.toggle_top()
                count = self.pop(count)
                changed += 1
        return changed

    @cfunc
    @nogil
    @exceptval(check=False)
    def collect_bids(self, chosen: cython.bint, least_gain: i64) -> size:
        count: size = 0
        number: size
        for number in range(self.words.count):
            piece: CandidateRef = self.words.candidates + number
            if piece.chosen == chosen and piece.fixed < piece.length:
                self.heap[count].gain, self.heap[count].number = self.gain_of(number), number
                count += self.heap[count].gain >= least_gain
        self.make_heap(count)
        return count

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def gain_of(self, number: size) -> i64:
        piece: CandidateRef = self.words.candidates + number
        worth: i64 = worth_of(self.words, self.cuts, piece)
        return -worth if piece.chosen else worth

    @cfunc
    @nogil
    @exceptval(check=False)
    def toggle_top(self) -> cython.void:
        piece: CandidateRef = self.words.candidates + self.heap[0].number
        toggle(self.words, self.cuts, piece)
        self.chosen += 1 if piece.chosen else -1

    @cfunc
    @nogil
    @exceptval(check=False)
    def make_heap(self, count: size) -> cython.void:
        hole: size
        for hole in range(count // 2 - 1, -1, -1):
            sink(self.heap, count, hole)

    @cfunc
    @nogil
    @exceptval(check=False)
    def pop(self, count: size) -> size:
        self.heap[0] = self.heap[count - 1]
        sink(self.heap, count - 1, 0)
        return count - 1
