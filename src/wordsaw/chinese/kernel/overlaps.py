"""The modes whose words overlap: full mode and search mode."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.math import INFINITY

if not cython.compiled:
    from wordsaw.chinese.kernel.lattice import MARGIN, LatticeRef, Shorts, extend
    from wordsaw.chinese.kernel.trie import (
        ALPHANUMERIC,
        LINE_FEED,
        WORDS,
        TrieRef,
        character_of,
        holds,
        is_word,
    )
    from wordsaw.columns.kernel.jobs import JobRef, LaneRef, reserve
    from wordsaw.columns.kernel.native import Points, size, u32

# The lanes of a scratch job. After the text's own code points come those of words that full mode glues.
POINTS = declare(cython.const[size], 0)
LATTICE = declare(cython.const[size], 1)
BOUNDS = declare(cython.const[size], 2)  # the cuts of accurate mode
SPANS = declare(cython.const[size], 3)  # the start and end of each overlapping word
KEYS = declare(cython.const[size], 4)  # of the words, in the store of recent strings
TAGS = declare(cython.const[size], 5)  # of the words
HIDDEN = declare(cython.const[size], 6)  # the stretch's code points as the tagger sees them
ORIGINS = declare(cython.const[size], 7)  # for each character of a run, the state before each state
ROW_END = declare(cython.const[u32], 0x110000)  # no character, so a word by itself in every mode
WordBounds: Any = cython.typedef(pointer[size])


@cfunc
@inline
@nogil
@exceptval(check=False)
def add_span(scratch: JobRef, start: size, end: size) -> cython.void:
    span: WordBounds = cast(WordBounds, reserve(scratch, SPANS, 2))
    if span:
        span[0], span[1] = start, end
        scratch.lanes[SPANS].used += 2


@cfunc
@inline
@nogil
@exceptval(check=False)
def points_of(scratch: JobRef) -> Points:
    return cast(Points, scratch.lanes[POINTS].data)


@cfunc
@nogil
@exceptval(check=False)
def add_search_words(trie: TrieRef, scratch: JobRef, bounds: WordBounds, count: size) -> cython.void:
    """Before each of `count` words, put the shorter words of two and of three characters within it."""
    points: Points = points_of(scratch)
    index: size
    length: size
    start: size
    for index in range(count):
        end: size = bounds[index + 1]
        for length in range(2, min(end - bounds[index], 4)):
            for start in range(bounds[index], end - length + 1):
                node: u32 = character_of(trie, points[start]).node
                if (node or not character_of(trie, points[start]).unit) and holds(
                    trie, node or WORDS, points + start + (node != 0), length - (node != 0)
                ):
                    add_span(scratch, start, start + length)
        add_span(scratch, bounds[index], end)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_space(point: u32) -> cython.bint:
    """As `str.isspace`, which Cython calls only with the GIL."""
    if point < 0x1680:
        return point - 9 < 5 or point - 0x1C < 5 or point in (0x85, 0xA0)
    return point - 0x2000 < 11 or point in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


@cfunc
@nogil
@exceptval(check=False)
def add_gap(scratch: JobRef, lattice: LatticeRef, offset: size, position: size) -> size:
    """Split the text up to the next block round its white space, keeping empty parts. Return its end."""
    points: Points = points_of(scratch) + offset
    start: size = position
    while position < lattice.length and not lattice.units[position] and points[position] != ROW_END:
        if is_space(points[position]):
            width: size = 1 + (points[position] == ord("\r") and lattice.kinds[position + 1] & LINE_FEED != 0)
            add_span(scratch, offset + start, offset + position)
            add_span(scratch, offset + position, offset + position + width)
            position = start = position + width
        else:
            position += 1
    add_span(scratch, offset + start, offset + position)
    return position


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_candidates(trie: TrieRef, lattice: LatticeRef, position: size, lengths: Shorts) -> size:
    """Write the lengths of the words of several characters at `position`, and return their number."""
    lengths[0] = 2
    count: size = lattice.pairs[position] > -INFINITY
    node: u32 = lattice.triples[position]
    length: size = 3
    while node:
        lengths[count] = length
        count += is_word(trie, node)
        node = extend(trie, node, lattice.units[position + length])
        length += 1
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def glue(scratch: JobRef, start: size, length: size) -> cython.void:
    end: Points = cast(Points, reserve(scratch, POINTS, length + MARGIN))
    index: size
    if end:
        for index in range(length):
            end[index] = points_of(scratch)[start + index]
        scratch.lanes[POINTS].used += length


@cfunc
@nogil
@exceptval(check=False)
def add_block(trie: TrieRef, scratch: JobRef, lattice: LatticeRef, offset: size, position: size) -> size:
    """Add every word of the block at `position`, in jieba's order, and return the block's end."""
    glued: LaneRef = scratch.lanes + POINTS
    pending: size = glued.used  # where the ASCII text starts that is not yet added
    covered: size = position  # the end of the word last used
    index: size
    while True:
        is_ascii: cython.bint = lattice.kinds[position] & ALPHANUMERIC
        if glued.used > pending and not is_ascii:
            add_span(scratch, pending, glued.used)
            pending = glued.used
        if not lattice.units[position]:
            return position
        count: size = list_candidates(trie, lattice, position, lattice.steps)
        only: cython.bint = count == 0 or (
            count == 1 and not is_word(trie, trie.characters[lattice.units[position]].node)
        )
        if only and position >= covered:
            covered = position + (lattice.steps[0] if count else 1)
            if is_ascii:
                glue(scratch, offset + position, covered - position)
            else:
                add_span(scratch, offset + position, offset + covered)
        else:
            for index in range(count):
                covered = position + lattice.steps[index]
                add_span(scratch, offset + position, offset + covered)
        position += 1


@cfunc
@nogil
@exceptval(check=False)
def add_all_words(trie: TrieRef, scratch: JobRef, lattice: LatticeRef, offset: size) -> cython.void:
    """Full mode, for the stretch that starts at `offset` in the text."""
    position: size = 0
    while position < lattice.length:
        if lattice.units[position]:
            position = add_block(trie, scratch, lattice, offset, position)
        elif points_of(scratch)[offset + position] == ROW_END:
            add_span(scratch, offset + position, offset + position + 1)
            position += 1
        else:
            position = add_gap(scratch, lattice, offset, position)
