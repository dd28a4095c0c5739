"""Unigram: of all ways to spell a word, the one whose scores have the highest sum.

It uses `trie`, `longest`, `solo_ids`, `unknown`, `scores`, `unknown_mark`, `space_label` and `joined`. The
trie holds the tokens backwards, and `scores` goes by its marks. The words lie end to end in a lattice, with a
spare place before each. The trie is walked back from many places together, a character per round, which finds
the pieces that end at each. Then each place takes the best of them.
"""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.libc.math import INFINITY
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Text
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, i64, memory_of, size, u32, u64
    from wordsaw.columns.kernel.utf8 import decoded_point, decoded_width
    from wordsaw.scanner.kernel.characters import BARRIER, INSERTED, SPACE
    from wordsaw.scanner.kernel.cursor import peek, peek_back
    from wordsaw.scanner.kernel.layout import GOLDEN, UNIGRAM, PiecesRef, PieceTables, ScanRef
    from wordsaw.scanner.kernel.match.matcher import (
        Matcher,
        TokenPool,
        TokenPoolRef,
        checked_id,
        join,
        pool_of,
        token_text,
    )
    from wordsaw.scanner.kernel.memory import Zeros, allocate
    from wordsaw.scanner.kernel.spellings import ID_BITS, NO_ID, MissRef, Piece, as_piece
    from wordsaw.scanner.kernel.stage import borrow_scratch, carve
    from wordsaw.scanner.kernel.trie import base_of, edge_from, mark_of, ones_if


PAIR_BITS = declare(cython.const[size], 20)
MOST_MARKS = declare(cython.const[size], 8000)  # for one batch of places, unless a single place can have more
UNKNOWN_PENALTY = declare(cython.const[size], 10)
EXACT_STEPS = declare(
    cython.const[size], 16777216
)  # sums are exact if all scores are so many-ths, and at most EXACT_SCORE
EXACT_SCORE = declare(cython.const[size], 128)
LARGEST_SCORE = declare(cython.double, 1e290)  # so that no sum is infinite, and every place has a best path

Arc: Any = cython.struct(mark=u32, length=u32)  # a piece that ends at some place of the lattice
ArcWalk: Any = cython.struct(end=u32, node=u32, slot=u32)  # like WordPiece's `Walk`
WordLattice: Any = cython.struct(
    # By place. A path is at a place once it has spelled the character there.
    labels=Points,
    best=pointer[cython.double],  # the highest sum of a path to here, which for a spare place is 0
    last=pointer[Arc],  # of that path
    # For a batch of `width` places. The piece of `length` that ends at one has `marks[length * width + end]`.
    width=size,
    walks=pointer[ArcWalk],
    lengths=Positions,  # no piece that ends here is longer
    marks=Positions,
)
WordLatticeRef: Any = cython.typedef(pointer[WordLattice])


@cfunc
@inline
@nogil
@exceptval(check=False)
def character_pair(pieces: PiecesRef, before: u32, code: u32) -> u32:
    """A hash, in which all characters that are no piece count as one."""
    return (cast(u64, pieces.solo_ids[before]) << ID_BITS | pieces.solo_ids[code]) * GOLDEN >> 64 - PAIR_BITS


@cython.final
@cclass
class UnigramMatcher(Matcher):
    """`scores` has a float64 for each id. Tokens spell a space as `replacement`."""

    def __init__(self, vocab: Any, scores: Any, unknown: size, replacement: str) -> None:
        pieces: PiecesRef = address(self.pieces)
        pieces.matcher, pieces.unknown = UNIGRAM, checked_id(unknown)
        pool: TokenPool = pool_of(vocab)
        self.build_trie(address(pool))
        pieces.space_label, pieces.longest = pieces.trie.labels[ord(replacement)], max(pieces.longest, 1)
        count: size = memory_of(scores).length // sizeof(cython.double)
        if self.end > count or unknown >= count:
            raise ValueError("the Unigram model has an id without a score")
        if self.keep_scores(cast(pointer[cython.double], memory_of(scores).data), count):
            self.join_characters(address(pool))

    @cfunc
    def keep_scores(self, scores: pointer[cython.double], count: size) -> cython.bint:
        """Keep them between those of no piece and of an unknown character. True if all sums are exact."""
        kept: Zeros = Zeros(sizeof(cython.double) * (count + 2), dense=True)
        self.owners.append(kept)
        self.pieces.scores = cast(pointer[cython.double], kept.data)
        lowest: cython.double = INFINITY
        exact: cython.bint = True
        token: size
        for token in range(count):
            score: cython.double = scores[token]
            if not abs(score) < LARGEST_SCORE:
                raise ValueError(f"the score of id {token} is {score}, which is no log-probability")
            self.pieces.scores[token + 1], lowest = score, min(lowest, score)
            exact &= abs(score) <= EXACT_SCORE and cast(i64, score * EXACT_STEPS) == score * EXACT_STEPS
        self.pieces.unknown_mark = count + 1
        self.pieces.scores[0], self.pieces.scores[count + 1] = -INFINITY, lowest - UNKNOWN_PENALTY
        return exact

    @cfunc
    def join_characters(self, pool: TokenPoolRef) -> cython.void:
        """Note each pair of characters in a piece. Unknown pieces fuse, so they too are joined."""
        pieces: PiecesRef = address(self.pieces)
        pieces.joined = cast(Bytes, allocate(self.owners, (1 << PAIR_BITS) // 8))
        join(pieces.joined, character_pair(pieces, BARRIER, BARRIER))
        entry: size
        for entry in range(pool.count):
            text: Text = token_text(pool, entry)
            found: u32 = peek(address(text), 0)
            if pool.ids[entry] == pieces.unknown:
                self.join_unknown(decoded_point(found), decoded_point(peek_back(address(text), text.length)))
            position: size = decoded_width(found)
            while found and position < text.length:
                before: u32 = decoded_point(found)
                found = peek(address(text), position)
                join(pieces.joined, character_pair(pieces, before, decoded_point(found)))
                position += decoded_width(found)

    @cfunc
    @exceptval(check=False)
    def join_unknown(self, first: u32, last: u32) -> cython.void:
        """A text can spell the unknown piece out, from its `first` character to its `last`."""
        pieces: PiecesRef = address(self.pieces)
        join(pieces.joined, character_pair(pieces, BARRIER, first))
        join(pieces.joined, character_pair(pieces, last, BARRIER))
        join(pieces.joined, character_pair(pieces, last, first))


@cfunc
@inline
@nogil
@exceptval(check=False)
def lay_out_lattice(lattice: WordLatticeRef, start: Bytes, places: size, longest: size) -> size:
    rest: Bytes = start
    lattice.width = max(1, MOST_MARKS // longest)
    lattice.best = cast(pointer[cython.double], carve(address(rest), places * sizeof(cython.double)))
    lattice.last = cast(pointer[Arc], carve(address(rest), places * sizeof(Arc)))
    lattice.labels = cast(Points, carve(address(rest), places * sizeof(u32)))
    lattice.marks = cast(Positions, carve(address(rest), lattice.width * (longest + 1) * sizeof(u32)))
    lattice.walks = cast(pointer[ArcWalk], carve(address(rest), lattice.width * sizeof(ArcWalk)))
    lattice.lengths = cast(Positions, carve(address(rest), lattice.width * sizeof(u32)))
    return rest - start


@cfunc
@inline
@nogil
@exceptval(check=False)
def spread_words(scan: ScanRef, lattice: WordLatticeRef, count: size) -> size:
    """Write the labels of the words, and return the number of places."""
    labels: Points = scan.tables.pieces.trie.labels
    staged: Bytes = scan.stage.bytes
    codes: Points = scan.stage.codes
    place: size = 0
    index: size
    character: size
    for index in range(count):
        word: MissRef = scan.stage.misses + index
        spare: size = place
        for character in range(word.start, word.end):
            place += 1
            lattice.labels[place], lattice.best[place] = labels[codes[character]], -INFINITY
        if (staged[word.start] == SPACE) | (staged[word.start] == INSERTED):
            lattice.labels[spare + 1] = scan.tables.pieces.space_label
        lattice.labels[spare], lattice.best[spare] = 0, 0
        place += 1
    return place


@cfunc
@inline
@nogil
@exceptval(check=False)
def start_arcs(pieces: PiecesRef, lattice: WordLatticeRef, first: size, ends: size) -> size:
    """Note the piece or the unknown character of length 1 at each place. Return how many walks go on."""
    labels: Points = lattice.labels + first
    walk: pointer[ArcWalk] = lattice.walks
    end: size
    for end in range(ends):
        slot: u32 = pieces.trie.root_base + labels[end]
        edge: u64 = edge_from(pieces.trie.edges, slot, 0)
        lattice.marks[lattice.width + end] = mark_of(edge) | pieces.unknown_mark & ones_if(mark_of(edge) < 1)
        lattice.lengths[end] = lattice.best[first + end] < 0
        walk += aim_back(pieces, walk, end, slot, edge, (labels + end - 1)[0])
    return walk - lattice.walks


@cfunc
@inline
@nogil
@exceptval(check=False)
def aim_back(pieces: PiecesRef, walk: pointer[ArcWalk], end: u32, node: u32, edge: u64, label: u32) -> size:
    """Set a walk on the character with `label`. Return 1 if its path can go on, and otherwise 0."""
    base: u32 = base_of(edge)
    slot: size = base + label
    walk.end, walk.node, walk.slot = end, node, slot
    prefetch(pieces.trie.edges + slot)
    return min(base, label) != 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def lengthen_arcs(
    pieces: PiecesRef, lattice: WordLatticeRef, first: size, length: size, active: size
) -> size:
    """Note the pieces of `length`, and return how many walks go on."""
    labels: Points = lattice.labels + first - length
    marks: Positions = lattice.marks + length * lattice.width
    lengths: Positions = lattice.lengths
    going: pointer[ArcWalk] = lattice.walks
    index: size
    for index in range(active):
        walk: ArcWalk = lattice.walks[index]
        edge: u64 = edge_from(pieces.trie.edges, walk.slot, walk.node)
        marks[walk.end], lengths[walk.end] = mark_of(edge), length - (mark_of(edge) < 1)
        prefetch(pieces.scores + mark_of(edge))
        going += aim_back(pieces, going, walk.end, walk.slot, edge, labels[walk.end])
    return going - lattice.walks


@cfunc
@inline
@nogil
@exceptval(check=False)
def choose_arcs(pieces: PiecesRef, lattice: WordLatticeRef, first: size, ends: size) -> cython.void:
    """Only a strictly better sum wins, so a tie keeps the longer last piece."""
    end: size
    length: size
    for end in range(ends):
        best: pointer[cython.double] = lattice.best + first + end
        marks: Positions = lattice.marks + end
        highest: cython.double = best[0]
        chosen: size = 1
        for length in range(lattice.lengths[end], 0, -1):
            total: cython.double = (best - length)[0] + pieces.scores[marks[length * lattice.width]]
            chosen = length if total > highest else chosen
            highest = max(highest, total)
        best[0] = highest
        lattice.last[first + end].mark, lattice.last[first + end].length = (
            marks[chosen * lattice.width],
            chosen,
        )


@cfunc
@inline
@nogil
@exceptval(check=False)
def trace_back(pieces: PiecesRef, last: pointer[Arc], word: MissRef, listed: pointer[Piece]) -> cython.void:
    """List the best path's pieces backwards from `listed`. Of unknown neighbours, the last stands for all."""
    piece: pointer[Piece] = listed
    place: size = word.end - word.start
    later: u32 = NO_ID
    while place:
        token: u32 = pieces.unknown if last[place].mark == pieces.unknown_mark else last[place].mark - 1
        if token != pieces.unknown or later != token:
            piece -= 1
            piece[0] = as_piece(word.start + place, token)
        place, later = place - last[place].length, token
    word.pieces, word.count = piece, listed - piece


@cfunc
@nogil
@exceptval(check=False)
def match_by_scores(scan: ScanRef, count: size) -> cython.void:
    pieces: PieceTables = scan.tables.pieces  # a copy, which the stores below cannot change
    lattice = declare(WordLattice)
    most: size = scan.stage.searched + count
    room: Bytes = borrow_scratch(
        scan, lay_out_lattice(address(lattice), scan.stage.bytes, most, pieces.longest)
    )
    if not room:
        return
    lay_out_lattice(address(lattice), room, most, pieces.longest)
    (lattice.labels - 1)[0] = 0
    places: size = spread_words(scan, address(lattice), count)
    first: size = 0
    while first < places:
        ends: size = min(lattice.width, places - first)
        active: size = start_arcs(address(pieces), address(lattice), first, ends)
        length: size = 1
        while active:
            length += 1
            active = lengthen_arcs(address(pieces), address(lattice), first, length, active)
        choose_arcs(address(pieces), address(lattice), first, ends)
        first += ends
    first = 0
    index: size
    for index in range(count):
        word: MissRef = scan.stage.misses + index
        trace_back(address(pieces), lattice.last + first, word, scan.stage.pieces + word.end)
        first += word.end - word.start + 1
