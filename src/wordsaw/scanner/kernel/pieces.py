"""WordPiece for the words that the cache lacks.

All of them walk the trie together, one character each per round and with no branch, so that the CPU
overlaps their loads. A piece is `its end on the stage << 32 | id + 1`, and a word's pieces are listed from
the place of its first character on.
"""

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import prefetch, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Points, size, u8, u32, u64
    from wordsaw.scanner.kernel.layout import (
        BITS_21,
        CACHE_BITS,
        PUNCTUATION,
        ROW_END,
        ModelRef,
        Slot,
        StageRef,
        Tokens,
        Trie,
        Walk,
    )
    from wordsaw.scanner.kernel.runs import Key16, is_cacheable, key_of, slot_of
    from wordsaw.scanner.kernel.stage import end_before_spaces
    from wordsaw.scanner.kernel.trie import base_of


@cfunc
@inline
@nogil
@exceptval(check=False)
def keep_words(stage: StageRef, missed: size) -> size:
    """Drop from the misses what is not a word, and mark that for the emitter. Return how many are left."""
    misses: Points = stage.misses
    words: size = 0
    index: size
    for index in range(missed):
        run: u32 = misses[index]
        stage.tokens[run].items[0] = 0
        misses[words] = run
        words += cast(u8, stage.bytes[stage.starts[run]] - PUNCTUATION) > ROW_END - PUNCTUATION
    return words


@cfunc
@inline
@nogil
@exceptval(check=False)
def aim(walk: pointer[Walk], trie: pointer[Trie], base: u32, code: u32) -> cython.void:
    """Start to fetch the slot that the walk will try in the next round."""
    slot: u32 = base + trie.labels[code]
    walk.slot = slot
    prefetch(trie.edges + slot)


@cfunc
@inline
@nogil
@exceptval(check=False)
def start_walks(model: ModelRef, stage: StageRef, words: size) -> size:
    """Set up a walk for each word, and list in `misses` those that are short enough to try."""
    misses: Points = stage.misses
    active: size = 0
    index: size
    for index in range(words):
        run: u32 = misses[index]
        start: u32 = stage.starts[run]
        end: u32 = end_before_spaces(stage, start, stage.starts[run + 1])
        walk: pointer[Walk] = stage.walks + index
        walk.best, walk.position, walk.end, walk.cursor, walk.run = 0, start, end, start, run
        walk.node = 0
        aim(walk, address(model.pieces), model.pieces.first, stage.codes[start])
        misses[active] = index
        active += end - start <= model.max_word
    return active


@cfunc
@inline
@nogil
@exceptval(check=False)
def step(walk: pointer[Walk], trie: pointer[Trie], codes: Points, pieces: pointer[u64]) -> cython.bint:
    """Follow one character. Where the path stops, take the longest piece on it. False at the word's end."""
    position: u64 = cast(u64, walk.position) + 1
    end: u64 = walk.end
    cursor: u32 = walk.cursor
    slot: u32 = walk.slot
    edge: u64 = trie.edges[slot]
    edge &= -cast(u64, cast(u32, edge >> 43) ^ walk.node < 1)
    token: u64 = edge & BITS_21
    best: u64 = max(walk.best, position << 32 & -token | token)
    base: u32 = base_of(edge) & -cast(u32, position < end)
    stops: u64 = -cast(u64, base < 1)
    pieces[cursor] = best
    position = position & ~stops | (best & stops) >> 32  # 0 if there is no piece
    walk.best, walk.position, walk.cursor = best & ~stops, position, cursor - stops
    walk.node = slot & ~stops | trie.later & stops
    aim(walk, trie, base | trie.later_base & stops, codes[position])
    return position - 1 < end - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def prefetch_below(slot: pointer[u64]) -> cython.void:
    """A few walks cannot hide each other's waits, so they fetch what follows a node: mostly its subtree."""
    line: size
    for line in range(1, 5):
        prefetch(slot + 8 * line)


@cfunc
@inline
@nogil
@exceptval(check=False)
def walk_together(model: ModelRef, stage: StageRef, active: size) -> cython.void:
    trie: Trie = model.pieces
    walks: pointer[Walk] = stage.walks
    walking: Points = stage.misses
    codes: Points = stage.codes
    pieces: pointer[u64] = stage.pieces
    index: size
    while active:
        going_on: size = 0
        for index in range(active):
            number: u32 = walking[index]
            walking[going_on] = number
            going_on += step(walks + number, address(trie), codes, pieces)
        active = going_on
        for index in range(active if active <= 4 else 0):
            prefetch_below(trie.edges + walks[walking[index]].slot)


@cfunc
@inline
@nogil
@exceptval(check=False)
def finish_walk(model: ModelRef, stage: StageRef, walk: pointer[Walk]) -> cython.void:
    """Give a word's run its tokens, and cache them if they fit."""
    start: u32 = stage.starts[walk.run]
    pieces: pointer[u64] = stage.pieces + start
    count: u32 = walk.cursor - start
    if unlikely(walk.position != walk.end):
        pieces[0], count = cast(u64, walk.end) << 32 | model.unknown + 1, 1
    tokens: pointer[Tokens] = stage.tokens + walk.run
    if unlikely((count > 4) | (walk.end - start > 255)):
        tokens.items[1], tokens.items[2] = start, start + count
        return
    packed = declare(Tokens)
    index: size
    for index in range(4):
        packed.items[index] = cast(u32, (pieces[index] >> 32) - start) << 21 | cast(u32, pieces[index]) - 1
    packed.items[0] |= count << 29
    tokens[0] = packed
    key: Key16 = key_of(stage.bytes + start, walk.end - start)
    # The slot after the cache's last takes what must not be kept.
    slot: pointer[Slot] = slot_of(stage.cache, key) if is_cacheable(key) else stage.cache + (1 << CACHE_BITS)
    slot.low, slot.high, slot.tokens = key.low, key.high, packed


@cfunc
@inline
@nogil
@exceptval(check=False)
def match_missed_words(model: ModelRef, stage: StageRef, missed: size) -> cython.void:
    words: size = keep_words(stage, missed)
    walk_together(model, stage, start_walks(model, stage, words))
    index: size
    for index in range(words):
        finish_walk(model, stage, stage.walks + index)
