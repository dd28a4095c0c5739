"""Chooses the cheapest cuts for a whole text: a shortest path over the places where it could be cut."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.stdlib import free, malloc

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import checked_text
    from wordsaw.columns.kernel.native import i32, i64, memory_of, size
    from wordsaw.tokenizer.kernel.boundaries import (
        AT_SPACE,
        INSIDE_WORD,
        ScannedRef,
        ScannedText,
        can_cut,
        continues_word,
        follows_punctuation,
        punctuation_cost,
        start_of,
        word_cost,
    )

# In the units of `boundaries.py`. A scrap is a chunk with less than a quarter of the tokens it could have.
CHUNK_COST = declare(cython.const[i32], 10)
SCRAP_COST = declare(cython.const[i32], 15)
LAST_SCRAP_COST = declare(cython.const[i32], 100)

# A place before a token. `cost` is first that of cutting there, and then that of the best way to get there,
# whose last cut is number `previous`.
CutPlace: Any = cython.struct(cost=i64, token=i32, previous=i32)
# The numbers of the places that may yet be the cheapest of a sliding window, cheapest first.
Cheapest: Any = cython.struct(numbers=pointer[i32], first=size, end=size)
CutPlan: Any = cython.struct(
    scanned=ScannedText, room=size, overlap=size, places=pointer[CutPlace], count=size, scratch=pointer[i32]
)
CutPlanRef: Any = cython.typedef(pointer[CutPlan])


@cfunc
@inline
@nogil
@exceptval(check=False)
def add_place(plan: CutPlanRef, token: size, cost: i32) -> cython.void:
    plan.places[plan.count].token, plan.places[plan.count].cost = token, cost
    plan.count += 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def starts_word(scanned: ScannedRef, token: size) -> cython.bint:
    return can_cut(scanned, token) and word_cost(scanned, token) < INSIDE_WORD


@cfunc
@nogil
@exceptval(check=False)
def add_words(plan: CutPlanRef, end: size) -> cython.void:
    """Add the words between the last place and `end`, and the pieces of any that is longer than a chunk."""
    scanned: ScannedRef = address(plan.scanned)
    token: size
    piece: size
    for token in range(plan.places[plan.count - 1].token + 1, end + 1):
        if token == end or starts_word(scanned, token):
            word: size = plan.places[plan.count - 1].token
            for piece in range(word + 1, token if token - word > plan.room else 0):
                if can_cut(scanned, piece):
                    add_place(plan, piece, INSIDE_WORD)
            if token < end:
                add_place(plan, token, word_cost(scanned, token))


@cfunc
@inline
@nogil
@exceptval(check=False)
def add_end(plan: CutPlanRef, token: size, cost: i32) -> cython.void:
    """Words are worth a look only in a long clause."""
    if 2 * (token - plan.places[plan.count - 1].token) > plan.room - plan.overlap:
        add_words(plan, token)
    add_place(plan, token, cost)


@cfunc
@nogil
@exceptval(check=False)
def find_places(plan: CutPlanRef) -> cython.void:
    scanned: ScannedText = plan.scanned
    plan.count = 0
    add_place(plan, 0, 0)
    token: size
    for token in range(1, scanned.count):
        if follows_punctuation(address(scanned), token) and can_cut(address(scanned), token):
            cost: i32 = punctuation_cost(address(plan.scanned), token)
            if cost < AT_SPACE:
                add_end(plan, token, cost)
    add_end(plan, scanned.count, 0)


@cfunc
@inline
@nogil
@exceptval(check=False)
def counted_from(scanned: ScannedRef, token: size) -> size:
    """A chunk that starts inside a word may well get one more token, such as Unigram's `▁`."""
    return token - (token > 0 and continues_word(scanned, token))


@cfunc
@inline
@nogil
@exceptval(check=False)
def admit(plan: CutPlanRef, window: pointer[Cheapest], number: size) -> cython.void:
    """Of equal places the later stays, so that the earlier chunks are the fuller."""
    while (
        window.end > window.first
        and plan.places[window.numbers[window.end - 1]].cost >= plan.places[number].cost
    ):
        window.end -= 1
    window.numbers[window.end] = number
    window.end += 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def cheapest_start(plan: CutPlanRef, window: pointer[Cheapest], end: size) -> size:
    """The cheapest place after which a chunk, with its overlap, reaches the token `end`; or -1."""
    while window.first < window.end:
        start: size = counted_from(address(plan.scanned), plan.places[window.numbers[window.first]].token)
        if end - max(start - plan.overlap, 0) <= plan.room:
            return window.numbers[window.first]
        window.first += 1
    return -1


@cfunc
@nogil
@exceptval(check=False)
def find_cheapest_ways(plan: CutPlanRef) -> cython.void:
    """A place out of all reach follows the one before it. The overlap then shrinks, or it is cut again."""
    places: pointer[CutPlace] = plan.places
    every = declare(Cheapest, Cheapest(plan.scratch, 0, 0))
    distant = declare(Cheapest, Cheapest(plan.scratch + plan.count, 0, 0))  # those that leave no scrap
    admitted: size = 0
    number: size
    for number in range(1, plan.count):
        token: size = places[number].token
        admit(plan, address(every), number - 1)
        while 4 * (token - places[admitted].token) >= plan.room - plan.overlap:
            admit(plan, address(distant), admitted)
            admitted += 1
        previous: size = cheapest_start(plan, address(every), token)
        previous = previous if previous >= 0 else number - 1
        cost: i64 = places[previous].cost + (SCRAP_COST if number + 1 < plan.count else LAST_SCRAP_COST)
        far: size = cheapest_start(plan, address(distant), token)
        if far >= 0 and places[far].cost <= cost:
            previous, cost = far, places[far].cost
        places[number].previous = previous
        places[number].cost += cost + CHUNK_COST


@cfunc
@nogil
@exceptval(check=False)
def choose_cuts(plan: CutPlanRef) -> size:
    """Leave in `scratch` the token at which each chunk ends, the last first. Return how many there are."""
    find_places(plan)
    find_cheapest_ways(plan)
    count: size = 0
    number: size = plan.count - 1
    while number:
        plan.scratch[count] = plan.places[number].token
        number = plan.places[number].previous
        count += 1
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def overlap_start(plan: CutPlanRef, earliest: size, cut: size, end: size) -> size:
    """The first word of the overlap before `cut`, from `earliest` on, with which a chunk reaches `end`."""
    scanned: ScannedRef = address(plan.scanned)
    token: size
    for token in range(max(earliest, cut - plan.overlap), cut):
        if starts_word(scanned, token) and end - counted_from(scanned, token) <= plan.room:
            return token
    return cut


@cfunc
def planned_spans(plan: CutPlanRef) -> list[tuple[int, int]]:
    scanned: ScannedRef = address(plan.scanned)
    count: size
    with nogil:
        count = choose_cuts(plan)
    spans = []
    first: size = 0
    start: size = 0
    index: size
    for index in range(count - 1, 0, -1):
        spans.append((start, start_of(scanned, plan.scratch[index])))
        first = overlap_start(plan, first + 1, plan.scratch[index], plan.scratch[index - 1])
        start = start_of(scanned, first)
    spans.append((start, scanned.text.length))
    return spans


def plan_chunks(texts: list[str], tokens: Any, room: size, overlap: size) -> tuple[list[Any], list[int]]:
    """The spans of each text's chunks, and the rows that have more than `room` tokens.

    `tokens` are those of the texts, with spans and word ids.
    """
    splits: pointer[i64] = cast(pointer[i64], memory_of(tokens.row_splits).data)
    spans: pointer[i32] = cast(pointer[i32], memory_of(tokens.spans).data)
    word_ids: pointer[i32] = cast(pointer[i32], memory_of(tokens.word_ids).data)
    most: size = 0
    row: size
    for row in range(len(texts)):
        most = max(most, splits[row + 1] - splits[row] + 1)
    plan = declare(CutPlan)
    plan.room, plan.overlap = room, overlap
    plan.places = cast(
        pointer[CutPlace], malloc(most * (cython.sizeof(CutPlace) + 2 * cython.sizeof(i32)) + 1)
    )
    if not plan.places:
        raise MemoryError
    plan.scratch = cast(pointer[i32], plan.places + most)
    rows, long_rows = [], []
    try:
        for row in range(len(texts)):
            plan.scanned.text, plan.scanned.count = checked_text(texts[row]), splits[row + 1] - splits[row]
            plan.scanned.spans, plan.scanned.word_ids = spans + 2 * splits[row], word_ids + splits[row]
            if plan.scanned.count > room:
                long_rows.append(row)
                rows.append(planned_spans(address(plan)))
            else:
                rows.append([(0, plan.scanned.text.length)] if plan.scanned.text.length else [])
        return rows, long_rows
    finally:
        free(plan.places)
