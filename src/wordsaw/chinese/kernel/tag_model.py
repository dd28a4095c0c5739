"""The tagger's hidden Markov model, and Viterbi's search through it with jieba's sums and ties.

A state is a tag and a character's place in its word. States are numbered in jieba's order, in which the
greatest wins a tie. Scores are logarithms. jieba's for an emission or a start that it never saw is -3.14e100,
which absorbs every ordinary term; a move that it never saw is impossible.
"""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, final, inline, nogil, pointer, sizeof
from cython.cimports.libc.math import INFINITY

if not cython.compiled:
    from wordsaw.chinese.kernel.dictionary import Dictionary, numbers_in
    from wordsaw.chinese.kernel.lattice import LatticeRef, Shorts
    from wordsaw.chinese.kernel.overlaps import ORIGINS
    from wordsaw.chinese.kernel.trie import FIRST_HAN, PAST_HAN, Doubles, TrieRef
    from wordsaw.chinese.kernel.unknown_words import BEGIN, END
    from wordsaw.columns.kernel.jobs import JobRef, reserve
    from wordsaw.columns.kernel.native import Bytes, Positions, memory_of, size, u8, u16, u32

STATES = declare(cython.const[size], 163)  # those of jieba's 256 that a route can pass through
ABSORBED = declare(cython.const[cython.double], -1e100)  # a score below this has a term that was never seen
StateBytes: Any = cython.struct(of=u8[163])

# `place` is BEGIN, MIDDLE, END or SINGLE. Within a word a state follows the `begin` or `middle` of its tag.
TagState: Any = cython.struct(tag=u8, place=u8, begin=u8, middle=u8)
# The states that may emit a character, in order, each with the rank of its score.
Candidates: Any = cython.struct(states=Bytes, ranks=Shorts, count=size)
TagModel: Any = cython.struct(
    states=pointer[TagState],
    starts=Doubles,  # by state
    moves=Doubles,  # by state, and then by the state before
    scores=Doubles,  # of emissions, by rank; rank 0 is for one that was never seen
    firsts=Positions,  # by Chinese character: where its emissions start in the next two
    emitters=Bytes,
    ranks=Shorts,
    allowed=Bytes,  # by Chinese character: to how many of its emitters jieba limits it, or 0 for no limit
    shipped=TrieRef,  # whose tags serve a main dictionary that has none
)
TagModelRef: Any = cython.typedef(pointer[TagModel])
# The best routes up to one character.
Routes: Any = cython.struct(
    scores=cython.double[163],  # by last state
    best=u32,  # the last state of the best route
    enders=u8[164],  # the last states that end a word, in order
    ender_count=size,
    ender_score=cython.double,  # the best among them
)
RoutesRef: Any = cython.typedef(pointer[Routes])


@final
@cclass
class Tagger:
    """The owner of the model's memory."""

    model: TagModel
    owned: object

    def __init__(self, tables: list[bytes], shipped: Dictionary) -> None:
        """`tables` are the fields of `TagModel`, in its order."""
        states, starts, moves, scores, firsts, emitters, ranks, allowed = tables
        self.owned = (*tables, shipped)
        if len(states) != STATES * sizeof(TagState) or len(allowed) != PAST_HAN - FIRST_HAN:
            raise ValueError("the tagger's tables are damaged. Install wordsaw again.")
        self.model.states = cast(pointer[TagState], memory_of(states).data)
        self.model.starts = cast(Doubles, memory_of(starts).data)
        self.model.moves = cast(Doubles, memory_of(moves).data)
        self.model.scores = cast(Doubles, memory_of(scores).data)
        self.model.firsts = cast(Positions, memory_of(firsts).data)
        self.model.emitters, self.model.ranks = memory_of(emitters).data, numbers_in(ranks)
        self.model.allowed, self.model.shipped = memory_of(allowed).data, address(shipped.trie)


@cfunc
@inline
@exceptval(check=False)
def model_of(tagger: Tagger | None) -> TagModelRef:
    return cython.NULL if tagger is None else address(tagger.model)


@cfunc
@inline
@nogil
@exceptval(check=False)
def emitters_of(model: TagModelRef, han: size) -> Candidates:
    """The states that were seen to emit a character. Those to which jieba limits it come first."""
    first: size = model.firsts[han]
    return Candidates(model.emitters + first, model.ranks + first, model.firsts[han + 1] - first)


@cfunc
@inline
@nogil
@exceptval(check=False)
def follow_ender(moves: Doubles, before: RoutesRef, emission: cython.double, origin: Bytes) -> cython.double:
    """The best score of a state that starts a word. `origin` gets the state before it."""
    ceiling: cython.double = before.ender_score + emission
    best: cython.double = -INFINITY
    chosen: u32 = 0
    index: size
    for index in range(before.ender_count - 1, -1, -1):
        ender: u32 = before.enders[index]
        score: cython.double = before.scores[ender] + moves[ender] + emission
        chosen = ender if score > best else chosen
        best = max(best, score)
        if score >= ceiling:  # as it soon is among absorbed scores, where most states tie
            break
    origin[0] = chosen
    return best


@cfunc
@inline
@nogil
@exceptval(check=False)
def continue_word(
    moves: Doubles, before: RoutesRef, state: TagState, emission: cython.double, origin: Bytes
) -> cython.double:
    """The same for a state that does not."""
    from_begin: cython.double = before.scores[state.begin] + moves[state.begin] + emission
    from_middle: cython.double = before.scores[state.middle] + moves[state.middle] + emission
    origin[0] = state.middle if from_middle >= from_begin else state.begin
    return max(from_begin, from_middle)


@cfunc
@nogil
@exceptval(check=False)
def advance(
    model: TagModelRef,
    before: RoutesRef,
    candidates: Candidates,
    floor: cython.double,
    after: RoutesRef,
    origins: Bytes,
) -> cython.bint:
    """Extend the routes by a character, or start them if `before` is NULL. False if none beats `floor`."""
    index: size
    for index in range(STATES):
        after.scores[index] = -INFINITY
    best_score: cython.double = -INFINITY
    ender_score: cython.double = -INFINITY
    best: u32 = 0
    enders: size = 0
    for index in range(candidates.count):
        number: u32 = candidates.states[index]
        state: TagState = model.states[number]
        emission: cython.double = model.scores[candidates.ranks[index]]
        moves: Doubles = model.moves + STATES * number
        score: cython.double
        if not before:
            score = model.starts[number] + emission
        elif state.place & BEGIN:
            score = follow_ender(moves, before, emission, origins + number)
        else:
            score = continue_word(moves, before, state, emission, origins + number)
        after.scores[number], after.enders[enders] = score, number
        enders += (score > floor) & (state.place & END != 0)
        ender_score = max(ender_score, score if state.place & END else -INFINITY)
        best = number if score >= best_score else best
        best_score = max(best_score, score)
    after.best, after.ender_count, after.ender_score = best, enders, ender_score
    return best_score > floor


@cfunc
@nogil
@exceptval(check=False)
def advance_all(
    model: TagModelRef, before: RoutesRef, han: size, after: RoutesRef, origins: Bytes
) -> cython.bint:
    """`advance` with every state as a candidate."""
    states = declare(u8[163])
    ranks = declare(u16[163])
    every: Candidates = Candidates(address(states[0]), address(ranks[0]), STATES)
    seen: Candidates = emitters_of(model, han)
    index: size
    for index in range(STATES):
        states[index], ranks[index] = index, 0
    for index in range(seen.count):
        ranks[seen.states[index]] = seen.ranks[index]
    return advance(model, before, every, -INFINITY, after, origins)


@cfunc
@nogil
@exceptval(check=False)
def search_routes(
    model: TagModelRef, units: Shorts, length: size, floor: cython.double, origins: pointer[StateBytes]
) -> size:
    """The last state of the best route, or -1 if none scores over `floor`.

    jieba tries every state for a character that it has no limit for, or whose limit leaves no route. Only a
    state that was seen to emit it can score over `ABSORBED`, so with that floor the rest are skipped.
    """
    routes = declare(Routes[2])
    before: RoutesRef = cython.NULL
    position: size
    for position in range(length):
        han: size = units[position] - FIRST_HAN
        after: RoutesRef = address(routes[position & 1])
        candidates: Candidates = emitters_of(model, han)
        if model.allowed[han] or floor < ABSORBED:
            candidates.count = model.allowed[han]
        if not advance(model, before, candidates, floor, after, origins[position].of):
            if floor == ABSORBED:
                return -1
            advance_all(model, before, han, after, origins[position].of)
        before = after
    return before.best


@cfunc
@nogil
@exceptval(check=False)
def tag_run(model: TagModelRef, scratch: JobRef, lattice: LatticeRef, start: size, end: size) -> cython.void:
    """Cut a run of Chinese characters into words, and guess their tags."""
    origins: pointer[StateBytes] = cast(pointer[StateBytes], reserve(scratch, ORIGINS, end - start))
    if not origins:
        return
    # Nearly every run has a route that is not absorbed, and then no absorbed one matters.
    state: size = search_routes(model, lattice.units + start, end - start, ABSORBED, origins)
    if state < 0:
        state = search_routes(model, lattice.units + start, end - start, -INFINITY, origins)
    position: size
    for position in range(end - 1, start, -1):
        lattice.cuts[position] = model.states[state].place & BEGIN
        lattice.guesses[position] = model.states[state].tag
        state = origins[position - start].of[state]
    lattice.guesses[start] = model.states[state].tag
