"""WordPiece: the longest piece each time. It uses `trie`, `solo_ids`, `unknown` and `max_word`.

All words walk the trie together, one character each per round and with no branch, so that the CPU overlaps
their loads. Where a path stops, the walk backs up to the last piece on it, and starts again from there.
A word's pieces are listed from the place of its first character on.
"""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.wordsaw.columns.cpu import Vector, load, prefetch, store, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, size, u32, u64
    from wordsaw.scanner.kernel.characters import BARRIER
    from wordsaw.scanner.kernel.layout import NO_LIMIT, WORDPIECE, ScanRef, StageRef
    from wordsaw.scanner.kernel.match.matcher import Matcher, TokenPool, checked_id, pool_of
    from wordsaw.scanner.kernel.spellings import MissRef, as_piece
    from wordsaw.scanner.kernel.stage import CACHE_LINE, borrow_scratch
    from wordsaw.scanner.kernel.trie import Trie, base_of, follow, mark_of, ones_if, parent_of


FEW_WALKS = declare(cython.const[size], 4)

# A word on its way through the trie. It has come to `node`, whose child for the character at `position`
# would lie in `slot`.
Walk: Any = cython.struct(slot=u32, node=u32, position=u32, word=u32)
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
                trie.inner = trie.childless
                return
        trie.inner_base = base_of(trie.edges[trie.inner])


@cfunc
@inline
@nogil
@exceptval(check=False)
def aim(walk: WalkRef, trie: pointer[Trie], node: u32, base: u32, code: u32) -> cython.void:
    """Start to fetch the slot that the walk will try in the next round."""
    slot: size = base + trie.labels[code]
    walk.slot, walk.node = slot, node
    prefetch(trie.edges + slot)


@cfunc
@inline
@nogil
@exceptval(check=False)
def start_walks(scan: ScanRef, walks: WalkRef, count: size) -> WalkRef:
    """Set up a walk for each word that is short enough to try, and return their end."""
    stage: StageRef = scan.stage
    trie: Trie = scan.tables.pieces.trie
    index: size
    for index in range(count):
        word: MissRef = stage.misses + index
        word.pieces, word.count, word.reached = stage.pieces + word.start, 0, word.start
        word.after = stage.codes[word.end]
        walks.position, walks.word = word.start, index
        aim(walks, address(trie), 0, trie.root_base, stage.codes[word.start])
        walks += word.end - word.start <= scan.tables.pieces.max_word
    for index in range(count):  # no walk reads a first character again, so this harms no neighbour
        stage.codes[stage.misses[index].end] = BARRIER
    return walks


@cfunc
@inline
@nogil
@exceptval(check=False)
def step_all(trie: pointer[Trie], codes: Points, walks: WalkRef, count: size, stopped: WalkRef) -> size:
    """Follow one character in each walk. Keep and count those that can, and move the others to `stopped`."""
    going: WalkRef = walks
    walk: WalkRef = walks
    while walk < walks + count:
        slot: u32 = walk.slot
        edge: u64 = trie.edges[slot]
        position: size = cast(size, walk.position) + 1
        advance: size = ones_if(parent_of(edge) ^ walk.node < 1) & sizeof(Walk)
        whole: Vector = load(walk)
        store(cast(Bytes, stopped) + (cast(Bytes, walk) - cast(Bytes, going)), whole)
        store(going, whole)
        going.position = position
        aim(going, trie, slot, base_of(edge), codes[position])
        going = cast(WalkRef, cast(Bytes, going) + advance)
        walk += 1
    return going - walks


@cfunc
@inline
@nogil
@exceptval(check=False)
def take_piece(stage: StageRef, trie: pointer[Trie], stopped: WalkRef, walk: WalkRef) -> cython.bint:
    """List the longest piece on a stopped path, and set `walk` on the next. False if the word is done."""
    word: MissRef = stage.misses + stopped.word
    start: size = word.reached
    edge: u64 = trie.edges[stopped.node]
    backs: u64 = ones_if(mark_of(edge) < 1)  # one step back is so common that it must take no branch
    end: size = stopped.position + backs
    edge = trie.edges[stopped.node ^ (stopped.node ^ parent_of(edge)) & backs]
    while unlikely(not mark_of(edge)) and end > start:
        edge = trie.edges[parent_of(edge)]
        end -= 1
    if unlikely(end <= start):
        return False
    word.pieces[word.count] = as_piece(end, mark_of(edge) - 1)
    word.count += 1
    word.reached, walk.position, walk.word = end, end, stopped.word
    aim(walk, trie, trie.inner, trie.inner_base, stage.codes[end])
    return end < word.end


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
    stopped: WalkRef = walks + active
    index: size
    while active:
        going: size = step_all(address(trie), scan.stage.codes, walks, active, stopped)
        for index in range(active - going):
            going += take_piece(scan.stage, address(trie), stopped + index, walks + going)
        active = going
        for index in range(active if active <= FEW_WALKS else 0):
            prefetch_below(trie.edges + walks[index].slot)


@cfunc
@inline
@nogil
@exceptval(check=False)
def match_longest(scan: ScanRef, count: size) -> cython.void:
    walks: WalkRef = cast(WalkRef, borrow_scratch(scan, 2 * (count + 1) * sizeof(Walk)))
    if not walks:
        return
    walk_together(scan, walks, start_walks(scan, walks, count) - walks)
    index: size
    for index in range(count):
        word: MissRef = scan.stage.misses + index
        scan.stage.codes[word.end] = word.after
        if unlikely(word.reached != word.end):
            word.pieces[0], word.count = as_piece(word.end, scan.tables.pieces.unknown), 1
