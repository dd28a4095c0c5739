"""Unigram: of all ways to spell a word, the one whose scores have the highest sum.

It uses `trie`, `longest`, `solo_ids`, `unknown`, `scores`, `unknown_edge`, `space_label` and `joined`.
The words lie end to end in a lattice, with a spare place after each. The trie is walked from many places
together, a character per round, and then their pieces are tried in the order of their starts.
"""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Text
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, i64, load64, memory_of, size, u32, u64
    from wordsaw.columns.kernel.utf8 import decoded_point, decoded_width
    from wordsaw.scanner.kernel.characters import BARRIER, CODE_MASK, INSERTED, SPACE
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
MOST_ARCS = declare(
    cython.const[size], 8192
)  # in the table for one batch of starts, unless a single start can have more
UNKNOWN_PENALTY = declare(cython.const[size], 10)
EXACT_STEPS = declare(
    cython.const[size], 16777216
)  # sums are exact if all scores are so many-ths, and at most EXACT_SCORE
EXACT_SCORE = declare(cython.const[size], 128)
LARGEST_SCORE = declare(cython.double, 1e290)  # so that no sum is infinite, and every place has a best path
SPARE = declare(
    cython.const[u32], 0x80000000
)  # the label of a spare place, which under the mask is that of no character

Arc: Any = cython.struct(token=u32, length=u32)  # a piece, at some place of the lattice
ArcWalk: Any = cython.struct(start=u32, node=u32, slot=u32)  # like a `Walk`, but it lists every piece
WordLattice: Any = cython.struct(
    # By place.
    labels=Points,
    best=pointer[cython.double],  # the highest sum of a path that ends here
    last=pointer[u64],  # the last `Arc` of that path
    # For a batch of `width` starts. The k-th arc from a start is at `k * width + start`.
    width=size,
    probes=pointer[ArcWalk],
    counts=Positions,
    arcs=pointer[Arc],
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
        pieces.unknown_edge = memory_of(scores).length // sizeof(cython.double)
        if self.end > pieces.unknown_edge or unknown >= pieces.unknown_edge:
            raise ValueError("the Unigram model has an id without a score")
        if self.keep_scores(cast(pointer[cython.double], memory_of(scores).data), pieces.unknown_edge):
            self.join_characters(address(pool))

    @cfunc
    def keep_scores(self, scores: pointer[cython.double], count: size) -> cython.bint:
        """Add the score of an unknown character after them, and return whether all their sums are exact."""
        kept: Zeros = Zeros(sizeof(cython.double) * (count + 1), dense=True)
        self.owners.append(kept)
        self.pieces.scores = cast(pointer[cython.double], kept.data)
        lowest: cython.double = INFINITY
        exact: cython.bint = True
        token: size
        for token in range(count):
            score: cython.double = scores[token]
            if not abs(score) < LARGEST_SCORE:
                raise ValueError(f"the score of id {token} is {score}, which is no log-probability")
            self.pieces.scores[token], lowest = score, min(lowest, score)
            exact &= abs(score) <= EXACT_SCORE and cast(i64, score * EXACT_STEPS) == score * EXACT_STEPS
        self.pieces.scores[count] = lowest - UNKNOWN_PENALTY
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
    lattice.width = max(1, MOST_ARCS // longest)
    lattice.best = cast(pointer[cython.double], carve(address(rest), places * sizeof(cython.double)))
    lattice.last = cast(pointer[u64], carve(address(rest), places * sizeof(Arc)))
    lattice.arcs = cast(pointer[Arc], carve(address(rest), lattice.width * (longest + 1) * sizeof(Arc)))
    lattice.labels = cast(Points, carve(address(rest), places * sizeof(u32)))
    lattice.probes = cast(pointer[ArcWalk], carve(address(rest), lattice.width * sizeof(ArcWalk)))
    lattice.counts = cast(Positions, carve(address(rest), lattice.width * sizeof(u32)))
    return rest - start


@cfunc
@inline
@nogil
@exceptval(check=False)
def spread_words(scan: ScanRef, lattice: WordLatticeRef, count: size) -> size:
    """Write the labels of the words, and return the number of places. No path leads from a spare place."""
    labels: Points = scan.tables.pieces.trie.labels
    staged: Bytes = scan.stage.bytes
    codes: Points = scan.stage.codes
    place: size = 0
    index: size
    character: size
    for index in range(count):
        word: MissRef = scan.stage.misses + index
        first: size = place
        for character in range(word.start, word.end):
            lattice.labels[place], lattice.best[place + 1] = labels[codes[character]], -INFINITY
            place += 1
        if (staged[word.start] == SPACE) | (staged[word.start] == INSERTED):
            lattice.labels[first] = scan.tables.pieces.space_label
        lattice.best[first], lattice.labels[place] = 0, SPARE
        place += 1
    return place


@cfunc
@inline
@nogil
@exceptval(check=False)
def start_probes(pieces: PiecesRef, lattice: WordLatticeRef, labels: Points, starts: size) -> size:
    active: size = 0
    start: size
    for start in range(starts):
        probe: pointer[ArcWalk] = lattice.probes + active
        probe.start, probe.node, probe.slot = start, 0, pieces.trie.root_base + (labels[start] & CODE_MASK)
        lattice.counts[start] = 0
        active += labels[start] != SPARE
    return active


@cfunc
@inline
@nogil
@exceptval(check=False)
def probe_round(
    pieces: PiecesRef, lattice: WordLatticeRef, labels: Points, length: u32, active: size
) -> size:
    """Follow one more character from each start. A first one that is no piece makes an unknown arc."""
    if_none: u32 = pieces.unknown_edge + 1 if length == 1 else 0
    going_on: size = 0
    index: size
    for index in range(active):
        start: u32 = lattice.probes[index].start
        slot: u32 = lattice.probes[index].slot
        edge: u64 = edge_from(pieces.trie.edges, slot, lattice.probes[index].node)
        mark: u32 = mark_of(edge) | if_none & ones_if(mark_of(edge) < 1)
        count: size = lattice.counts[start]
        arc: pointer[Arc] = lattice.arcs + count * lattice.width + start
        arc.token, arc.length, lattice.counts[start] = mark - 1, length, count + (mark != 0)
        prefetch(pieces.scores + mark - 1)
        label: u32 = labels[start + length] & CODE_MASK
        probe: pointer[ArcWalk] = lattice.probes + going_on
        probe.start, probe.node, probe.slot = start, slot, base_of(edge) + label
        prefetch(pieces.trie.edges + base_of(edge) + label)
        going_on += (base_of(edge) != 0) & (label != 0)
    return going_on


@cfunc
@inline
@nogil
@exceptval(check=False)
def try_arcs(pieces: PiecesRef, lattice: WordLatticeRef, first: size, starts: size) -> cython.void:
    """Only a strictly better sum wins, so a tie keeps the longer last piece."""
    start: size
    index: size
    for start in range(starts):
        best: pointer[cython.double] = lattice.best + first + start
        last: pointer[u64] = lattice.last + first + start
        so_far: cython.double = best[0]
        for index in range(lattice.counts[start]):
            arc: pointer[Arc] = lattice.arcs + index * lattice.width + start
            length: size = arc.length
            total: cython.double = so_far + pieces.scores[arc.token]
            last[length] ^= (last[length] ^ load64(arc)) & ones_if(total > best[length])
            best[length] = max(best[length], total)


@cfunc
@inline
@nogil
@exceptval(check=False)
def trace_back(pieces: PiecesRef, last: pointer[u64], word: MissRef, listed: pointer[Piece]) -> cython.void:
    """List the best path's pieces backwards from `listed`. Of unknown neighbours, the last stands for all."""
    arc = declare(Arc)
    word.pieces = listed
    place: size = word.end - word.start
    later: u32 = NO_ID
    while place:
        memcpy(address(arc), last + place, sizeof(Arc))
        token: u32 = pieces.unknown if arc.token == pieces.unknown_edge else arc.token
        if token != pieces.unknown or later != token:
            word.pieces -= 1
            word.pieces[0] = as_piece(word.start + place, token)
        place, later = place - arc.length, token
    word.count = listed - word.pieces


@cfunc
@nogil
@exceptval(check=False)
def match_by_scores(scan: ScanRef, count: size) -> cython.void:
    pieces: PieceTables = scan.tables.pieces  # a copy, which the stores below cannot change
    lattice = declare(WordLattice)
    most: size = scan.stage.searched + count + 1
    room: Bytes = borrow_scratch(
        scan, lay_out_lattice(address(lattice), scan.stage.bytes, most, pieces.longest)
    )
    if not room:
        return
    lay_out_lattice(address(lattice), room, most, pieces.longest)
    places: size = spread_words(scan, address(lattice), count)
    first: size = 0
    while first < places:
        starts: size = min(lattice.width, places - first)
        active: size = start_probes(address(pieces), address(lattice), lattice.labels + first, starts)
        length: u32 = 0
        while active:
            length += 1
            active = probe_round(address(pieces), address(lattice), lattice.labels + first, length, active)
        try_arcs(address(pieces), address(lattice), first, starts)
        first += starts
    first = 0
    index: size
    for index in range(count):
        word: MissRef = scan.stage.misses + index
        trace_back(address(pieces), lattice.last + first, word, scan.stage.pieces + word.end)
        first += word.end - word.start + 1
