"""Words made from runs of lone characters: Chinese ones by the hidden Markov model, the others by rule."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memset
from cython.cimports.wordsaw.columns.cpu import prefetch, unlikely

if not cython.compiled:
    from wordsaw.chinese.kernel.lattice import Lattice, LatticeRef, Nodes, Shorts, join_pairs
    from wordsaw.chinese.kernel.trie import (
        ALPHANUMERIC,
        DIGIT,
        FIRST_HAN,
        HAN,
        IN_BLOCK,
        SPLITS,
        SYMBOL,
        WORDS,
        Doubles,
        TrieRef,
        holds,
    )
    from wordsaw.columns.kernel.native import Bytes, Positions, size, u8, u32, u64

# A state is two bits: the character starts a word, and it ends one. The model's tables are in this order.
MIDDLE = declare(cython.const[u32], 0)
BEGIN = declare(cython.const[u32], 1)
END = declare(cython.const[u32], 2)
SINGLE = declare(cython.const[u32], 3)
# The tables: for each state, the transition from a character that did not start a word and from one that did;
# the same again holding the start probabilities; then the emissions of each character.
STARTS = declare(cython.const[size], 8)
EMISSIONS = declare(cython.const[size], 16)
LAST_CHOICE = declare(cython.const[u32], 4)  # the bit of a choice that counts only at the end of a run


@cfunc
@inline
@nogil
@exceptval(check=False)
def emissions_of(hmm: Doubles, unit: u32) -> Doubles:
    return hmm + EMISSIONS + 4 * (unit - FIRST_HAN)


@cfunc
@inline
@nogil
@exceptval(check=False)
def score_states(hmm: Doubles, lattice: Lattice, han: Positions, count: size, choices: Bytes) -> cython.void:
    """Viterbi's forward pass over all runs at once.

    Bit `state` of a choice says that the character before starts a word, and bit `LAST_CHOICE` that this one
    does. Sums and ties are jieba's: they decide often, as a missing emission absorbs all else.
    """
    middle: cython.double = 0
    begin: cython.double = 0
    end: cython.double = 0
    single: cython.double = 0
    index: size
    for index in range(count):
        position: size = han[index]
        goes_on: u32 = lattice.alone[position - 1] & HAN
        moves: Doubles = hmm + STARTS - STARTS * goes_on
        emissions: Doubles = emissions_of(hmm, lattice.units[position])
        keep: cython.double = goes_on
        middle, begin, end, single = middle * keep, begin * keep, end * keep, single * keep
        middle_0: cython.double = middle + moves[MIDDLE] + emissions[MIDDLE]
        middle_1: cython.double = begin + moves[4 + MIDDLE] + emissions[MIDDLE]
        begin_0: cython.double = end + moves[BEGIN] + emissions[BEGIN]
        begin_1: cython.double = single + moves[4 + BEGIN] + emissions[BEGIN]
        end_0: cython.double = middle + moves[END] + emissions[END]
        end_1: cython.double = begin + moves[4 + END] + emissions[END]
        single_0: cython.double = end + moves[SINGLE] + emissions[SINGLE]
        single_1: cython.double = single + moves[4 + SINGLE] + emissions[SINGLE]
        middle, begin = max(middle_0, middle_1), max(begin_0, begin_1)
        end, single = max(end_0, end_1), max(single_0, single_1)
        choices[index] = (
            (middle_1 > middle_0) << MIDDLE
            | (begin_1 >= begin_0) << BEGIN
            | (end_1 > end_0) << END
            | (single_1 >= single_0) << SINGLE
            | (single >= end) << LAST_CHOICE
        )


@cfunc
@inline
@nogil
@exceptval(check=False)
def trace_states(lattice: Lattice, han: Positions, count: size, choices: Bytes) -> cython.void:
    """Viterbi's backward pass, which sets the cuts."""
    state: u32 = 0
    index: size
    for index in range(count - 1, -1, -1):
        position: size = han[index]
        choice: u32 = choices[index]
        goes_on: u32 = -cast(u32, lattice.alone[position + 1] & HAN)
        state = state & goes_on | (END | choice >> LAST_CHOICE) & ~goes_on
        lattice.cuts[position] = (state | ~lattice.alone[position - 1]) & 1
        state = (state & BEGIN) << 1 | choice >> state & 1


@cfunc
@nogil
@exceptval(check=False)
def split_deleted(trie: TrieRef, lattice: LatticeRef, han: Positions, count: size) -> cython.void:
    index: size
    for index in range(count):
        start: size = han[index]
        if lattice.cuts[start] and not lattice.cuts[start + 1]:
            end: size = start + 2
            while not lattice.cuts[end]:
                end += 1
            if holds(trie, SPLITS, lattice.points + start, end - start):
                memset(lattice.cuts + start, 1, end - start)


@cfunc
@inline
@nogil
@exceptval(check=False)
def skip_kinds(alone: Bytes, position: size, kinds: u8) -> size:
    while alone[position] & kinds:
        position += 1
    return position


@cfunc
@inline
@nogil
@exceptval(check=False)
def join_number(lattice: LatticeRef, position: size) -> cython.void:
    """Letters and digits end before the symbol at `position`. Add a decimal part and a per cent sign."""
    alone: Bytes = lattice.alone
    if lattice.cuts[position] == 0:
        return  # the number before took it
    end: size = position
    if lattice.units[end] == ord(".") and alone[end + 1] == DIGIT:
        end = skip_kinds(alone, end + 1, DIGIT)
    end += alone[end] == SYMBOL and lattice.units[end] == ord("%")
    if end > position:
        memset(lattice.cuts + position, 0, end - position)
        lattice.cuts[end] = 1
        alone[end - 1] = 0  # so that a symbol after it starts no further decimal part


@cfunc
@nogil
@exceptval(check=False)
def whole_word_length(trie: TrieRef, lattice: LatticeRef, start: size) -> size:
    """The length of the run at `start` if all of it is one word, which the route has turned down; or 0."""
    length: size = skip_kinds(lattice.alone, start, IN_BLOCK) - start
    return length if holds(trie, WORDS, lattice.points + start, length) else 0


@cfunc
@nogil
@exceptval(check=False)
def join_unknown(trie: TrieRef, lattice: LatticeRef, count: size) -> cython.void:
    """Join the `count` lone characters that `follow_steps` listed."""
    lone: Positions = cast(Positions, lattice.probes)
    symbols: Positions = lone + lattice.length + 1
    alone: Bytes = lattice.alone
    pairs: Doubles = lattice.pairs
    triples: Nodes = lattice.triples
    units: Shorts = lattice.units
    hmm: Doubles = trie.hmm
    han_count: size = 0
    symbol_count: size = 0
    index: size
    for index in range(count):
        position: size = lone[index]
        after: u32 = alone[position + 1]
        before: u32 = alone[position - 1]
        starts_word: u32 = (pairs[position] > -INFINITY) + triples[position]
        if unlikely(cast(u64, starts_word) * after != 0) and not before:
            memset(alone + position, 0, whole_word_length(trie, lattice, position))
        kind: u32 = alone[position]
        lone[han_count] = symbols[symbol_count] = position
        joins: u32 = kind & (before | after) & HAN
        prefetch(hmm + (4 * (units[position] - FIRST_HAN) & -joins) + EMISSIONS)
        han_count += joins
        symbol_count += (kind == SYMBOL) & (before & ALPHANUMERIC != 0)
    choices: Bytes = cast(Bytes, lattice.steps)
    score_states(hmm, lattice[0], lone, han_count, choices)
    trace_states(lattice[0], lone, han_count, choices)
    if trie.has_splits:
        split_deleted(trie, lattice, lone, han_count)
    join_pairs(lattice, alone, ALPHANUMERIC, ALPHANUMERIC)
    join_pairs(lattice, alone, SYMBOL, SYMBOL)
    for index in range(symbol_count):
        if alone[symbols[index] - 1]:
            join_number(lattice, symbols[index])
