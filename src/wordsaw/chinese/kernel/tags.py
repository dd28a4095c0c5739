"""The tagger's words and tags. It takes the cutter's route, but joins lone characters in its own way."""

import cython
from cython import address, cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memset
from cython.cimports.wordsaw.columns.cpu import Vector, repeat8, store, unlikely, without

if not cython.compiled:
    from wordsaw.chinese.kernel.lattice import Lattice, LatticeRef, join_pairs, lacks_kind
    from wordsaw.chinese.kernel.overlaps import HIDDEN, WordBounds
    from wordsaw.chinese.kernel.tag_model import STATES, Routes, TagModelRef, tag_run
    from wordsaw.chinese.kernel.trie import (
        ALPHANUMERIC,
        BY_USER,
        DIGIT,
        ENGLISH,
        HAN,
        LETTER,
        NO_TAG,
        NUMERAL,
        SYMBOL,
        UNKNOWN,
        WORDS,
        TrieRef,
        descend,
        tag_of,
    )
    from wordsaw.chinese.kernel.unknown_words import skip_kinds, whole_word_length
    from wordsaw.columns.kernel.jobs import JobRef, reserve
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, size, u32


@cfunc
@nogil
@exceptval(check=False)
def hide_symbols(scratch: JobRef, lattice: LatticeRef) -> cython.bint:
    """The tagger's blocks lack `%` and `-`, so give the lattice a copy that has NUL in their place."""
    hidden: Points = cast(Points, reserve(scratch, HIDDEN, lattice.length))
    if not hidden:
        return False
    points: Points = lattice.points
    position: size
    for position in range(lattice.length):
        hidden[position] = points[position] * (
            (points[position] != ord("%")) & (points[position] != ord("-"))
        )
    lattice.points = hidden
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_numeric(lattice: LatticeRef, position: size) -> cython.bint:
    return lattice.alone[position] == DIGIT or (
        lattice.alone[position] and lattice.units[position] == ord(".")
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def tag_ascii(lattice: LatticeRef, start: size) -> size:
    """Join and tag the number, the letters and digits, or the other symbols at `start`. Return their end."""
    end: size = start + 1
    if is_numeric(lattice, start):
        lattice.guesses[start] = NUMERAL
        while is_numeric(lattice, end):
            end += 1
    elif lattice.alone[start] == LETTER:
        lattice.guesses[start] = ENGLISH
        end = skip_kinds(lattice.alone, end, ALPHANUMERIC)
    else:
        lattice.guesses[start] = UNKNOWN
        while lattice.alone[end] == SYMBOL and not is_numeric(lattice, end):
            end += 1
    memset(lattice.cuts + start + 1, 0, end - start - 1)
    return end


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_runs(alone: Bytes, lone: Positions, count: size) -> size:
    """Keep those of the `lone` characters at which two or more start, and return their number."""
    runs: size = 0
    index: size
    for index in range(count):
        position: size = lone[index]
        lone[runs] = position
        runs += (alone[position - 1] == 0) & (alone[position + 1] != 0)
    return runs


@cfunc
@nogil
@exceptval(check=False)
def guess_ascii(lattice: LatticeRef) -> cython.void:
    """Without the HMM, lone letters and digits are joined as English, and nothing else is guessed."""
    join_pairs(lattice, lattice.alone, ALPHANUMERIC, ALPHANUMERIC)
    position: size
    for position in range(0, lattice.length, 16):
        guesses: Vector = without(repeat8(ENGLISH), lacks_kind(lattice.alone + position, ALPHANUMERIC))
        store(lattice.guesses + position, guesses)


@cfunc
@nogil
@exceptval(check=False)
def guess_tags(
    trie: TrieRef, model: TagModelRef, scratch: JobRef, lattice: LatticeRef, count: size
) -> cython.void:
    """Join the `count` lone characters that `follow_steps` listed, and fill `guesses`."""
    alone: Bytes = lattice.alone
    starts: Positions = cast(Positions, lattice.probes)
    memset(lattice.guesses, NO_TAG, lattice.length)
    count = list_runs(alone, starts, count)
    routes = cython.declare(Routes[2])
    index: size
    for index in range(STATES if count else 0):
        routes[0].scores[index] = routes[1].scores[index] = -INFINITY
    for index in range(count):
        position: size = starts[index]
        starts_word: cython.bint = (lattice.pairs[position] > -INFINITY) | (lattice.triples[position] != 0)
        if unlikely(starts_word) and whole_word_length(trie, lattice, position):
            continue
        while alone[position]:
            if alone[position] == HAN:
                end: size = skip_kinds(alone, position, HAN)
                tag_run(model, routes, scratch, lattice, position, end)
                position = end
            else:
                position = tag_ascii(lattice, position)


@cfunc
@inline
@nogil
@exceptval(check=False)
def node_of_word(trie: TrieRef, lattice: LatticeRef, start: size, length: size) -> u32:
    """The node of a word that the route took. For any other word it is 0, or does not count."""
    if unlikely(length > 3):
        return 0 if lattice.guesses[start] else descend(trie, WORDS, lattice.points + start, length)
    nodes = cython.declare(u32[4])
    nodes[1], nodes[3] = trie.characters[lattice.units[start]].node, lattice.triples[start]
    nodes[2] = lattice.pair_nodes[start] & -cast(u32, lattice.pairs[start] > -INFINITY)
    return nodes[length]


@cfunc
@nogil
@exceptval(check=False)
def look_up_tags(
    trie: TrieRef, model: TagModelRef, lattice: Lattice, bounds: WordBounds, count: size, tags: pointer[u32]
) -> cython.void:
    """Give each word its guess, or else the dictionary's tag."""
    index: size
    for index in range(count):
        start: size = bounds[index] - bounds[0]
        length: size = bounds[index + 1] - bounds[index]
        tag: u32 = tag_of(trie, node_of_word(trie, address(lattice), start, length)) & ~BY_USER
        if unlikely(not trie.has_tags) and not tag and lattice.units[start]:
            tag = tag_of(model.shipped, descend(model.shipped, WORDS, lattice.points + start, length))
        guess: u32 = lattice.guesses[start]
        tags[index] = guess | tag & -cast(u32, guess == NO_TAG)
