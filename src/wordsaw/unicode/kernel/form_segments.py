"""The three steps of normalisation, on one segment: a starter and whatever may move or join it.

Between the steps a character is `combining class << 24 | point`. `spans` is NULL, or holds for each character
`end << 32 | start` in the original. Spans stay in the order of the text even when marks do not.
"""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy, memset

if not cython.compiled:
    from wordsaw.columns.kernel.native import Points, size, u32, u64
    from wordsaw.unicode.kernel.form_tables import JOINS, FormRef, composed, entry_of

POINT = declare(cython.const[u32], 0xFFFFFF)


@cfunc
@inline
@nogil
@exceptval(check=False)
def span_of(index: size) -> u64:
    return cast(u64, index + 1) << 32 | index


@cfunc
@inline
@nogil
@exceptval(check=False)
def decomposed_length(entry: u32) -> size:
    return entry >> 10 & 63


@cfunc
@inline
@nogil
@exceptval(check=False)
def decompose(
    form: FormRef, source: Points, start: size, end: size, out: Points, spans: pointer[u64]
) -> size:
    count: size = 0
    index: size
    part: size
    for index in range(start, end):
        entry: u32 = entry_of(form, source[index])
        length: size = decomposed_length(entry)
        parts: Points = cython.address(form.parts[entry >> 16]) if length else source + index
        for part in range(max(length, 1)):
            out[count] = entry_of(form, parts[part]) << 24 | parts[part]
            if spans:
                spans[count] = span_of(index)
            count += 1
    return count


@cfunc
@nogil
@exceptval(check=False)
def sort_by_counting(marks: Points, count: size, spare: Points) -> cython.void:
    """For the endless runs of marks that insertion would take quadratic time over."""
    starts = declare(size[257])
    memset(starts, 0, cython.sizeof(starts))
    index: size
    for index in range(count):
        starts[(marks[index] >> 24) + 1] += 1
    for index in range(256):
        starts[index + 1] += starts[index]
    for index in range(count):
        spare[starts[marks[index] >> 24]] = marks[index]
        starts[marks[index] >> 24] += 1
    memcpy(marks, spare, 4 * count)


@cfunc
@inline
@nogil
@exceptval(check=False)
def sort_by_insertion(marks: Points, count: size) -> cython.void:
    index: size
    for index in range(1, count):
        mark: u32 = marks[index]
        place: size = index
        while place and marks[place - 1] >> 24 > mark >> 24:
            marks[place] = marks[place - 1]
            place -= 1
        marks[place] = mark


@cfunc
@inline
@nogil
@exceptval(check=False)
def put_in_order(characters: Points, count: size) -> cython.void:
    """Sort each run of marks by class. As much room again follows the characters."""
    start: size = 0
    while start < count:
        end: size = start
        while end < count and characters[end] > POINT:
            end += 1
        if end - start > 32:
            sort_by_counting(characters + start, end - start, characters + count)
        else:
            sort_by_insertion(characters + start, end - start)
        start = end + 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def compose(form: FormRef, characters: Points, count: size, spans: pointer[u64]) -> size:
    kept: size = 0
    starter: size = -1
    index: size
    for index in range(count):
        character: u32 = characters[index]
        unblocked: cython.bint = starter >= 0 and (
            kept == starter + 1 or characters[kept - 1] >> 24 < character >> 24
        )
        joined: u32 = 0
        if unblocked and entry_of(form, character & POINT) & JOINS:
            joined = composed(form, characters[starter], character & POINT)
        if joined:
            characters[starter] = joined
            if spans:
                spans[kept - 1] = spans[index] >> 32 << 32 | cast(u32, spans[kept - 1])
            continue
        starter = kept if character <= POINT else starter
        characters[kept] = character
        if spans:
            spans[kept] = spans[index]
        kept += 1
    return kept


@cfunc
@inline
@nogil
@exceptval(check=False)
def normalize_segment(
    form: FormRef, source: Points, start: size, end: size, out: Points, spans: pointer[u64]
) -> size:
    count: size = decompose(form, source, start, end, out, spans)
    put_in_order(out, count)
    if form.composes:
        count = compose(form, out, count, spans)
    index: size
    for index in range(count):
        out[index] &= POINT
    return count
