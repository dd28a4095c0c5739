"""WordPiece: the longest piece each time. It uses `trie`, `solo_ids`, `unknown` and `max_word`.

All words walk the trie together, one character each per round and with no branch, so that the CPU overlaps
their loads. A word's pieces are listed from the place of its first character on.
"""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.wordsaw.columns.cpu import prefetch, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, size, u32, u64
    from wordsaw.scanner.kernel.layout import NO_LIMIT, WORDPIECE, ScanRef, StageRef
    from wordsaw.scanner.kernel.match.matcher import Matcher, TokenPool, checked_id, pool_of
    from wordsaw.scanner.kernel.spellings import MissRef, Piece, as_piece, piece_end
    from wordsaw.scanner.kernel.stage import CACHE_LINE, borrow_scratch
    from wordsaw.scanner.kernel.trie import MOST_NODES, Trie, base_of, edge_from, follow, mark_of, ones_if


FEW_WALKS = declare(cython.const[size], 4)

# A word on its way through the trie. `slot` is where the child of `node` for its next character would lie.
# `best` is the longest piece on the path so far, plus one, or 0. `listed` is where the next piece goes.
Walk: Any = cython.struct(best=Piece, position=u32, end=u32, slot=u32, node=u32, listed=u32)
WalkRef: Any = cython.typedef(pointer[Walk])


@cython.final
@cclass
class WordPieceMatcher(Matcher):
    def __init__(self, vocab: Any, unknown: size, prefix: str, max_word: Any) -> None:
        self.pieces.matcher, self.pieces.unknown = WORDPIECE, checked_id(unknown)
        self.pieces.max_word = max(0, min(max_word, NO_LIMIT))
        pool: TokenPool = pool_of(vocab)
        self.build_trie(address(pool))
        trie: pointer[Trie] = address(self.pieces.trie)
        for character in prefix:
            trie.inner = follow(trie, trie.inner, ord(character))
            if not trie.inner:
                trie.inner = MOST_NODES  # the parent of nothing
                return
        trie.inner_base = base_of(trie.edges[trie.inner])


@cfunc
@inline
@nogil
@exceptval(check=False)
def aim(walk: WalkRef, trie: pointer[Trie], base: u32, code: u32) -> cython.void:
    """Start to fetch the slot that the walk will try in the next round."""
    slot: u32 = base + trie.labels[code]
    walk.slot = slot
    prefetch(trie.edges + slot)


@cfunc
@inline
@nogil
@exceptval(check=False)
def start_walks(scan: ScanRef, walks: WalkRef, count: size) -> size:
    """Set up a walk for each word, and list in `places` those that are short enough to try."""
    stage: StageRef = scan.stage
    trie: Trie = scan.tables.pieces.trie
    active: size = 0
    index: size
    for index in range(count):
        word: MissRef = stage.misses + index
        walk: WalkRef = walks + index
        walk.best, walk.position, walk.end, walk.listed, walk.node = 0, word.start, word.end, word.start, 0
        aim(walk, address(trie), trie.root_base, stage.codes[word.start])
        stage.places[active] = index
        active += word.end - word.start <= scan.tables.pieces.max_word
    return active


@cfunc
@inline
@nogil
@exceptval(check=False)
def step(walk: WalkRef, trie: pointer[Trie], codes: Points, pieces: pointer[Piece]) -> cython.bint:
    """Follow one character. Where the path stops, take the longest piece on it. False at the word's end."""
    position: u64 = cast(u64, walk.position) + 1
    end: u64 = walk.end
    listed: u32 = walk.listed
    slot: u32 = walk.slot
    edge: u64 = edge_from(trie.edges, slot, walk.node)
    mark: u64 = mark_of(edge)
    best: Piece = max(
        walk.best, as_piece(position, 0) & -mark | mark
    )  # `-mark` has its high bits if it is not 0
    base: u32 = base_of(edge) & ones_if(position < end)
    stops: u64 = ones_if(base < 1)
    pieces[listed] = best - 1
    position = position & ~stops | piece_end(best & stops)  # 0 if there is no piece
    walk.best, walk.position, walk.listed = best & ~stops, position, listed - stops
    walk.node = slot & ~stops | trie.inner & stops
    aim(walk, trie, base | trie.inner_base & stops, codes[position])
    return position - 1 < end - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def prefetch_below(slot: pointer[u64]) -> cython.void:
    """A few walks cannot hide each other's waits, so they fetch what follows a node: mostly its subtree."""
    line: size
    for line in range(1, 5):
        prefetch(cast(Bytes, slot) + CACHE_LINE * line)


@cfunc
@inline
@nogil
@exceptval(check=False)
def walk_together(scan: ScanRef, walks: WalkRef, active: size) -> cython.void:
    trie: Trie = scan.tables.pieces.trie
    walking: Positions = scan.stage.places
    codes: Points = scan.stage.codes
    pieces: pointer[Piece] = scan.stage.pieces
    index: size
    while active:
        going_on: size = 0
        for index in range(active):
            number: u32 = walking[index]
            walking[going_on] = number
            going_on += step(walks + number, address(trie), codes, pieces)
        active = going_on
        for index in range(active if active <= FEW_WALKS else 0):
            prefetch_below(trie.edges + walks[walking[index]].slot)


@cfunc
@inline
@nogil
@exceptval(check=False)
def match_longest(scan: ScanRef, count: size) -> cython.void:
    walks: WalkRef = cast(WalkRef, borrow_scratch(scan, count * sizeof(Walk)))
    if not walks:
        return
    walk_together(scan, walks, start_walks(scan, walks, count))
    index: size
    for index in range(count):
        word: MissRef = scan.stage.misses + index
        word.pieces, word.count = scan.stage.pieces + word.start, walks[index].listed - word.start
        if unlikely(walks[index].position != word.end):
            word.pieces[0], word.count = as_piece(word.end, scan.tables.pieces.unknown), 1
