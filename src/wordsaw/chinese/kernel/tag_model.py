"""The tagger's hidden Markov model, and Viterbi's search through it with jieba's sums and ties.

A state is a tag and a character's place in its word. States are numbered in jieba's order, in which the
greatest wins a tie. Scores are logarithms. jieba's for an emission or a start that it never saw is -3.14e100,
which absorbs every ordinary term; a move that it never saw is impossible.
"""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, final, inline, nogil, pointer, sizeof
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memset

if not cython.compiled:
    from wordsaw.chinese.kernel.dictionary import Dictionary, numbers_in
    from wordsaw.chinese.kernel.lattice import LatticeRef, Shorts
    from wordsaw.chinese.kernel.overlaps import ORIGINS
    from wordsaw.chinese.kernel.trie import FIRST_HAN, PAST_HAN, Doubles, TrieRef
    from wordsaw.chinese.kernel.unknown_words import BEGIN, END, SINGLE
    from wordsaw.columns.kernel.jobs import JobRef, reserve
    from wordsaw.columns.kernel.native import Bytes, memory_of, size, u8, u16, u32

STATES = declare(cython.const[size], 163)  # those of jieba's 256 that a route can pass through
ABSORBED = declare(cython.const[cython.double], -1e100)  # a score below this has a term that was never seen
StateBytes: Any = cython.struct(of=u8[163])

# `place` is BEGIN, MIDDLE, END or SINGLE. Within a word a state follows the `begin` or `middle` of its tag.
TagState: Any = cython.struct(tag=u8, place=u8, begin=u8, middle=u8)
# The states that may emit a character, each with the rank of its score: first `inner` states that go on with
# a word, then those that start one. Both groups are in order.
Candidates: Any = cython.struct(states=Bytes, ranks=Shorts, inner=size, count=size)
# Where a character's emitters start, and how many are candidates. jieba limits most characters to those, and
# the few other emitters follow them.
Emissions: Any = cython.struct(first=u32, inner=u8, count=u8, total=u8, is_limited=u8)
TagModel: Any = cython.struct(
    states=pointer[TagState],
    starts=Doubles,  # by state
    moves=Doubles,  # by state, and then by the state before
    scores=Doubles,  # of emissions, by rank; rank 0 is for one that was never seen
    emissions=pointer[Emissions],  # by Chinese character, into the next two
    emitters=Bytes,
    ranks=Shorts,
    shipped=TrieRef,  # whose tags serve a main dictionary that has none
)
TagModelRef: Any = cython.typedef(pointer[TagModel])
# The best routes up to one character.
Routes: Any = cython.struct(
    scores=cython.double[163],  # by last state; minus infinity for those that are no candidates
    enders=u8[164],  # the last states that end a word, in order
    ender_count=size,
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
        states, starts, moves, scores, emissions, emitters, ranks = tables
        self.owned = (*tables, shipped)
        if len(states) != STATES * sizeof(TagState) or len(emissions) != (PAST_HAN - FIRST_HAN) * sizeof(
            Emissions
        ):
            raise ValueError("the tagger's tables are damaged. Install wordsaw again.")
        self.model.states = cast(pointer[TagState], memory_of(states).data)
        self.model.starts = cast(Doubles, memory_of(starts).data)
        self.model.moves = cast(Doubles, memory_of(moves).data)
        self.model.scores = cast(Doubles, memory_of(scores).data)
        self.model.emissions = cast(pointer[Emissions], memory_of(emissions).data)
        self.model.emitters, self.model.ranks = memory_of(emitters).data, numbers_in(ranks)
        self.model.shipped = address(shipped.trie)


@cfunc
@inline
@exceptval(check=False)
def model_of(tagger: Tagger | None) -> TagModelRef:
    return cython.NULL if tagger is None else address(tagger.model)


@cfunc
@inline
@nogil
@exceptval(check=False)
def candidates_of(model: TagModelRef, unit: u32) -> Candidates:
    listed: Emissions = model.emissions[unit - FIRST_HAN]
    return Candidates(model.emitters + listed.first, model.ranks + listed.first, listed.inner, listed.count)


@cfunc
@nogil
@exceptval(check=False)
def all_states(model: TagModelRef, unit: u32, states: Bytes, ranks: Shorts) -> Candidates:
    """Every state as a candidate, in the memory given."""
    seen: Candidates = candidates_of(model, unit)
    by_state = declare(u16[163])
    memset(by_state, 0, sizeof(by_state))
    index: size
    for index in range(model.emissions[unit - FIRST_HAN].total):
        by_state[seen.states[index]] = seen.ranks[index]
    inner: size = 0
    count: size = 0
    starts_word: u32
    for starts_word in range(2):
        inner = count
        for index in range(STATES):
            if model.states[index].place & BEGIN == starts_word:
                states[count], ranks[count] = index, by_state[index]
                count += 1
    return Candidates(states, ranks, inner, count)


@cfunc
@inline
@nogil
@exceptval(check=False)
def follow_ender(
    moves: Doubles, before: RoutesRef, emission: cython.double, ceiling: cython.double, origin: Bytes
) -> cython.double:
    """The best score of a state that starts a word, at most `ceiling`. `origin` gets the state before it."""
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
@inline
@nogil
@exceptval(check=False)
def start_routes(
    model: TagModel, candidates: Candidates, floor: cython.double, routes: RoutesRef
) -> cython.void:
    """Only a state that starts a word was ever seen to start a run."""
    enders: size = 0
    index: size
    for index in range(candidates.inner if floor == ABSORBED else 0, candidates.count):
        state: u32 = candidates.states[index]
        score: cython.double = model.starts[state] + model.scores[candidates.ranks[index]]
        routes.scores[state], routes.enders[enders] = score, state
        enders += (score > floor) & (model.states[state].place & END != 0)
    routes.ender_count = enders


@cfunc
@inline
@nogil
@exceptval(check=False)
def extend_routes(
    model: TagModel,
    before: RoutesRef,
    candidates: Candidates,
    floor: cython.double,
    after: RoutesRef,
    origins: Bytes,
) -> cython.bint:
    """Extend the routes by one character. False if none scores over `floor`."""
    best: cython.double = -INFINITY
    enders: size = 0
    index: size
    for index in range(candidates.inner):
        state: u32 = candidates.states[index]
        moves: Doubles = model.moves + STATES * state
        emission: cython.double = model.scores[candidates.ranks[index]]
        score: cython.double = continue_word(moves, before, model.states[state], emission, origins + state)
        after.scores[state], after.enders[enders], best = score, state, max(best, score)
        enders += (score > floor) & (model.states[state].place == END)
    best_ender: cython.double = -INFINITY
    for index in range(before.ender_count):
        best_ender = max(best_ender, before.scores[before.enders[index]])
    for index in range(candidates.inner, candidates.count):
        state = candidates.states[index]
        moves, emission = model.moves + STATES * state, model.scores[candidates.ranks[index]]
        score = follow_ender(moves, before, emission, best_ender + emission, origins + state)
        after.scores[state], after.enders[enders], best = score, state, max(best, score)
        enders += (score > floor) & (model.states[state].place == SINGLE)
    after.ender_count = enders
    return best > floor


@cfunc
@inline
@nogil
@exceptval(check=False)
def best_state(routes: RoutesRef, candidates: Candidates, floor: cython.double) -> size:
    best: cython.double = floor
    index: size
    for index in range(candidates.count):
        best = max(best, routes.scores[candidates.states[index]])
    chosen: size = -1
    for index in range(candidates.count if best > floor else 0):
        state: size = candidates.states[index]
        chosen = max(chosen, state | -cast(size, routes.scores[state] < best))
    return chosen


@cfunc
@inline
@nogil
@exceptval(check=False)
def forget(routes: RoutesRef, candidates: Candidates) -> cython.void:
    index: size
    for index in range(candidates.count):
        routes.scores[candidates.states[index]] = -INFINITY


@cfunc
@nogil
@exceptval(check=False)
def search_routes(
    model: TagModelRef,
    units: Shorts,
    length: size,
    floor: cython.double,
    routes: RoutesRef,
    origins: pointer[StateBytes],
) -> size:
    """The last state of the best route, or -1 if none scores over `floor`. The two `routes` are left empty.

    jieba tries every state for a character that it has no limit for, or whose limit leaves no route. Only a
    state that was seen to emit it can score over `ABSORBED`, so with that floor the rest are skipped.
    """
    states = declare(u8[163])
    ranks = declare(u16[163])
    before: RoutesRef = routes
    after: RoutesRef = routes + 1
    candidates: Candidates = candidates_of(model, units[0])
    if floor < ABSORBED and not model.emissions[units[0] - FIRST_HAN].is_limited:
        candidates = all_states(model, units[0], states, ranks)
    start_routes(model[0], candidates, floor, after)
    position: size
    for position in range(1, length):
        before, after = after, before
        earlier: Candidates = candidates
        candidates = candidates_of(model, units[position])
        is_limited: cython.bint = floor == ABSORBED or model.emissions[units[position] - FIRST_HAN].is_limited
        found: cython.bint = is_limited and extend_routes(
            model[0], before, candidates, floor, after, origins[position].of
        )
        if not found and floor < ABSORBED:
            candidates = all_states(model, units[position], states, ranks)
            extend_routes(model[0], before, candidates, floor, after, origins[position].of)
        forget(before, earlier)
    last: size = best_state(after, candidates, floor)
    forget(after, candidates)
    return last


@cfunc
@nogil
@exceptval(check=False)
def tag_run(
    model: TagModelRef, routes: RoutesRef, scratch: JobRef, lattice: LatticeRef, start: size, end: size
) -> cython.void:
    """Cut a run of Chinese characters into words, and guess their tags."""
    origins: pointer[StateBytes] = cast(pointer[StateBytes], reserve(scratch, ORIGINS, end - start))
    if not origins:
        return
    # Nearly every run has a route that is not absorbed, and then no absorbed one matters.
    state: size = search_routes(model, lattice.units + start, end - start, ABSORBED, routes, origins)
    if state < 0:
        state = search_routes(model, lattice.units + start, end - start, -INFINITY, routes, origins)
    position: size
    for position in range(end - 1, start, -1):
        lattice.cuts[position] = model.states[state].place & BEGIN
        lattice.guesses[position] = model.states[state].tag
        state = origins[position - start].of[state]
    lattice.guesses[start] = model.states[state].tag
