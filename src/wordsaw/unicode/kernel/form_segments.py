"""The three steps of a normal form, on one segment: a starter and whatever may move or join it.

A form's table has decompositions as images, compositions as joint rules, and combining classes as classes.
`spans` is NULL, or holds for each character `end << 32 | start` in the original. Spans stay in the order of
the text even when marks do not.
"""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.wordsaw.columns.cpu import likely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Points, size, u8, u32, u64
    from wordsaw.unicode.kernel.point_tables import (
        POINT_BITS,
        PointTableRef,
        image_place,
        joint_key,
        joint_rule,
        point_class,
        point_entry,
    )

FORM_CHANGES = declare(cython.const[u32], 0x100)  # the character never stands in text of this form
FORM_JOINS = declare(cython.const[u32], 0x200)  # it can compose with a character before it
FORM_TRAITS = declare(cython.const[u32], 0x3FF)  # those two and the combining class

# Hangul is composed and decomposed by arithmetic.
SYLLABLES = declare(cython.const[u32], 0xAC00)
SYLLABLE_COUNT = declare(cython.const[u32], 11172)
JAMO_LEADS = declare(cython.const[u32], 0x1100)
JAMO_LEAD_COUNT = declare(cython.const[u32], 19)
JAMO_VOWELS = declare(cython.const[u32], 0x1161)
JAMO_VOWEL_COUNT = declare(cython.const[u32], 21)
JAMO_TAILS = declare(cython.const[u32], 0x11A7)
JAMO_TAIL_COUNT = declare(cython.const[u32], 28)  # tail 0 stands for none


@cfunc
@inline
@nogil
@exceptval(check=False)
def form_part(point: u32, taken: u32, combining_class: u32) -> u32:
    """A character between the steps. `taken` is how many of the original it uses up: 0 to 4."""
    return combining_class << 24 | taken << POINT_BITS | point


@cfunc
@inline
@nogil
@exceptval(check=False)
def part_point(part: u32) -> u32:
    return part & (1 << POINT_BITS) - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def part_taken(part: u32) -> u32:
    return part >> POINT_BITS & 7


@cfunc
@inline
@nogil
@exceptval(check=False)
def part_class(part: u32) -> u8:
    return part >> 24


@cfunc
@inline
@nogil
@exceptval(check=False)
def unit_span(index: size) -> u64:
    return cast(u64, index + 1) << 32 | index


@cfunc
@inline
@nogil
@exceptval(check=False)
def next_out_of_form(form: PointTableRef, source: Points, index: size, count: size) -> size:
    """The first character from `index` on that changes, may join another or is out of order; or `count`."""
    while index < count:
        entry: u32 = point_entry(form, source[index])
        if likely(not entry & FORM_TRAITS):
            index += 1
        elif entry & (FORM_CHANGES | FORM_JOINS) or (
            index and point_class(form, source[index - 1]) > cast(u8, entry)
        ):
            break
        else:
            index += 1
    return index


@cfunc
@inline
@nogil
@exceptval(check=False)
def segment_room(form: PointTableRef, source: Points, start: size, end: size) -> size:
    """What `normalize_segment` needs: room for the parts, and as much again to sort them."""
    parts: size = 0
    index: size
    for index in range(start, end):
        parts += max(form.images[image_place(form, source[index])], 3)  # a syllable has up to three
    return 2 * parts


@cfunc
@inline
@nogil
@exceptval(check=False)
def decompose_point(form: PointTableRef, point: u32, out: Points) -> size:
    place: u32 = image_place(form, point)
    if place:
        out[0] = form.images[place + 1]  # most have no more, and are not worth a call
        if form.images[place] > 1:
            memcpy(out, form.images + place + 1, form.images[place] * cython.sizeof(u32))
        return form.images[place]
    number: u32 = point - SYLLABLES
    if number >= SYLLABLE_COUNT or not point_entry(form, point) & FORM_CHANGES:
        out[0] = point
        return 1
    out[0] = JAMO_LEADS + number // JAMO_TAIL_COUNT // JAMO_VOWEL_COUNT
    out[1] = JAMO_VOWELS + number // JAMO_TAIL_COUNT % JAMO_VOWEL_COUNT
    out[2] = JAMO_TAILS + number % JAMO_TAIL_COUNT
    return 2 if out[2] == JAMO_TAILS else 3


@cfunc
@inline
@nogil
@exceptval(check=False)
def decompose_segment(
    form: PointTableRef, source: Points, start: size, end: size, out: Points, spans: pointer[u64]
) -> size:
    count: size = 0
    index: size
    part: size
    for index in range(start, end):
        first: size = count
        count += decompose_point(form, source[index], out + first)
        for part in range(first, count):
            out[part] = form_part(out[part], part == first, point_class(form, out[part]))
            if spans:
                spans[part] = unit_span(index)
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
        starts[part_class(marks[index]) + 1] += 1
    for index in range(256):
        starts[index + 1] += starts[index]
    for index in range(count):
        spare[starts[part_class(marks[index])]] = marks[index]
        starts[part_class(marks[index])] += 1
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
        while place and part_class(marks[place - 1]) > part_class(mark):
            marks[place] = marks[place - 1]
            place -= 1
        marks[place] = mark


@cfunc
@inline
@nogil
@exceptval(check=False)
def order_parts(parts: Points, count: size) -> cython.void:
    """Sort each run of marks by class. As much room again follows the parts."""
    start: size = 0
    while start < count:
        end: size = start
        while end < count and part_class(parts[end]):
            end += 1
        if end - start > 32:
            sort_by_counting(parts + start, end - start, parts + count)
        else:
            sort_by_insertion(parts + start, end - start)
        start = end + 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def composite_of(form: PointTableRef, first: u32, second: u32) -> u32:
    """The character that two make, or 0."""
    if first - JAMO_LEADS < JAMO_LEAD_COUNT and second - JAMO_VOWELS < JAMO_VOWEL_COUNT:
        return SYLLABLES + ((first - JAMO_LEADS) * JAMO_VOWEL_COUNT + second - JAMO_VOWELS) * JAMO_TAIL_COUNT
    if first - SYLLABLES < SYLLABLE_COUNT and second - JAMO_TAILS - 1 < JAMO_TAIL_COUNT - 1:
        return 0 if (first - SYLLABLES) % JAMO_TAIL_COUNT else first + second - JAMO_TAILS
    place: u32 = joint_rule(form, joint_key(first, second)).place
    return form.images[place + 1] if place else 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def compose_segment(form: PointTableRef, parts: Points, count: size, spans: pointer[u64]) -> size:
    kept: size = 0
    starter: size = -1
    index: size
    for index in range(count):
        part: u32 = parts[index]
        unblocked: cython.bint = starter >= 0 and (
            kept == starter + 1 or part_class(parts[kept - 1]) < part_class(part)
        )
        composite: u32 = 0
        if unblocked and point_entry(form, part_point(part)) & FORM_JOINS:
            composite = composite_of(form, part_point(parts[starter]), part_point(part))
        if composite:
            parts[starter] = form_part(composite, part_taken(parts[starter]) + part_taken(part), 0)
            if spans:
                spans[kept - 1] = spans[index] >> 32 << 32 | cast(u32, spans[kept - 1])
            continue
        starter = starter if part_class(part) else kept
        parts[kept] = part
        if spans:
            spans[kept] = spans[index]
        kept += 1
    return kept


@cfunc
@inline
@nogil
@exceptval(check=False)
def normalize_segment(
    form: PointTableRef, source: Points, start: size, end: size, out: Points, spans: pointer[u64]
) -> size:
    """Write the segment in form, each character as a `form_part`, and return how many there are."""
    count: size = decompose_segment(form, source, start, end, out, spans)
    order_parts(out, count)
    return compose_segment(form, out, count, spans) if form.joint_mask else count
