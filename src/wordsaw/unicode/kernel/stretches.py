"""Runs the passes of a normaliser over a stretch of text, and keeps track of where each character came from.

A pass reads the stretch and, if it has anything to change, writes a draft that then takes its place.
Each returns False if there is no memory.
"""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcmp, memset

if not cython.compiled:
    from wordsaw.columns.kernel.native import Points, size, u8, u32, u64
    from wordsaw.unicode.kernel.clusters import SHORT_CLUSTER, continues_cluster, utf8_bytes
    from wordsaw.unicode.kernel.form_segments import (
        next_out_of_form,
        normalize_segment,
        part_point,
        part_taken,
        segment_room,
    )
    from wordsaw.unicode.kernel.point_tables import (
        PointTableRef,
        image_place,
        joint_key,
        joint_rule,
        point_class,
    )

MAP_PASS = declare(cython.const[u8], 0)  # each character becomes its image
FORM_PASS = declare(cython.const[u8], 1)
CLUSTER_PASS = declare(cython.const[u8], 2)  # SentencePiece's character map
STRING_PASS = declare(cython.const[u8], 3)  # `pattern` becomes `content`
BLANKS_PASS = declare(cython.const[u8], 4)  # a run of blanks does; a class is the length of the shortest run

# The classes of a chain's `attachments`.
ATTACHED_TO_PREVIOUS = declare(cython.const[u8], 1)
ATTACHED_TO_NEXT = declare(cython.const[u8], 2)

Origins: Any = cython.typedef(pointer[size])
Pass: Any = cython.struct(
    kind=u8, table=PointTableRef, pattern=Points, pattern_length=size, content=Points, content_length=size
)
Chain: Any = cython.struct(passes=pointer[Pass], count=size, attachments=PointTableRef)
ChainRef: Any = cython.typedef(pointer[Chain])
# It starts as all zeros. The four arrays have room for `capacity` characters.
Stretch: Any = cython.struct(
    points=Points,
    origins=Origins,
    length=size,
    draft_points=Points,
    draft_origins=Origins,
    draft_length=size,
    capacity=size,
)
StretchRef: Any = cython.typedef(pointer[Stretch])


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_attached(chain: ChainRef, before: u32, point: u32) -> cython.bint:
    """False if a text may always be cut between these two characters, and its halves normalised apart."""
    return (point_class(chain.attachments, point) & ATTACHED_TO_PREVIOUS) | (
        point_class(chain.attachments, before) & ATTACHED_TO_NEXT
    ) != 0


@cfunc
@nogil
@exceptval(check=False)
def grow_stretch(stretch: StretchRef, capacity: size) -> cython.bint:
    points: Points = cast(Points, realloc(stretch.points, capacity * cython.sizeof(u32)))
    stretch.points = points if points else stretch.points
    draft_points: Points = cast(Points, realloc(stretch.draft_points, capacity * cython.sizeof(u32)))
    stretch.draft_points = draft_points if draft_points else stretch.draft_points
    origins: Origins = cast(Origins, realloc(stretch.origins, capacity * cython.sizeof(size)))
    stretch.origins = origins if origins else stretch.origins
    draft_origins: Origins = cast(Origins, realloc(stretch.draft_origins, capacity * cython.sizeof(size)))
    stretch.draft_origins = draft_origins if draft_origins else stretch.draft_origins
    if not points or not draft_points or not origins or not draft_origins:
        return False
    stretch.capacity = capacity
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def reserve_stretch(stretch: StretchRef, count: size) -> cython.bint:
    """Make room for `count` characters in all, and keep those that are there."""
    return count < stretch.capacity or grow_stretch(stretch, max(count + 64, stretch.capacity * 3 // 2))


@cfunc
@nogil
@exceptval(check=False)
def free_stretch(stretch: StretchRef) -> cython.void:
    free(stretch.points)
    free(stretch.origins)
    free(stretch.draft_points)
    free(stretch.draft_origins)
    memset(stretch, 0, cython.sizeof(Stretch))


@cfunc
@inline
@nogil
@exceptval(check=False)
def adopt_draft(stretch: StretchRef) -> cython.bint:
    stretch.points, stretch.draft_points = stretch.draft_points, stretch.points
    stretch.origins, stretch.draft_origins = stretch.draft_origins, stretch.origins
    stretch.length = stretch.draft_length
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def draft_replacement(
    stretch: StretchRef, points: Points, count: size, first: size, last: size
) -> cython.bint:
    """Draft `points`. They take the origins of the characters `first` to `last`, and repeat the last."""
    if not reserve_stretch(stretch, stretch.draft_length + count):
        return False
    index: size
    for index in range(count):
        stretch.draft_points[stretch.draft_length + index] = points[index]
        stretch.draft_origins[stretch.draft_length + index] = stretch.origins[min(first + index, last)]
    stretch.draft_length += count
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def draft_image(
    stretch: StretchRef, table: PointTableRef, place: u32, first: size, last: size
) -> cython.bint:
    """Draft the image at `place`, or if that is 0 the character `first` as it is."""
    point: u32 = stretch.points[first]  # a copy, since the stretch may move
    if place:
        return draft_replacement(stretch, table.images + place + 1, table.images[place], first, last)
    return draft_replacement(stretch, cython.address(point), 1, first, first)


@cfunc
@inline
@nogil
@exceptval(check=False)
def draft_each(stretch: StretchRef, table: PointTableRef, start: size, end: size) -> cython.bint:
    index: size
    for index in range(start, end):
        if not draft_image(stretch, table, image_place(table, stretch.points[index]), index, index):
            return False
    return True


@cfunc
@nogil
@exceptval(check=False)
def run_map_pass(table: PointTableRef, stretch: StretchRef) -> cython.bint:
    index: size
    for index in range(stretch.length):
        if image_place(table, stretch.points[index]):
            return draft_each(stretch, table, 0, stretch.length) and adopt_draft(stretch)
    return True


@cfunc
@nogil
@exceptval(check=False)
def run_form_pass(form: PointTableRef, stretch: StretchRef) -> cython.bint:
    """Origins are handed out in the order of the text, to each character as many as it has taken."""
    if next_out_of_form(form, stretch.points, 0, stretch.length) == stretch.length:
        return True
    if not reserve_stretch(stretch, segment_room(form, stretch.points, 0, stretch.length)):
        return False
    parts: Points = stretch.draft_points
    stretch.draft_length = normalize_segment(form, stretch.points, 0, stretch.length, parts, cython.NULL)
    used: size = 0
    index: size
    for index in range(stretch.draft_length):
        taken: u32 = part_taken(parts[index])
        stretch.draft_origins[index] = stretch.origins[used if taken else max(used - 1, 0)]
        parts[index] = part_point(parts[index])
        used += taken
    return adopt_draft(stretch)


@cfunc
@inline
@nogil
@exceptval(check=False)
def shortest_rule(table: PointTableRef, cluster: Points, count: size) -> u32:
    """The place of the image of the shortest start of a cluster that has one, or 0."""
    key: u64 = cluster[0]
    place: u32 = image_place(table, cluster[0])
    index: size
    for index in range(1, count):
        key = joint_key(key, cluster[index])
        place = place or joint_rule(table, key).place
    return place


@cfunc
@nogil
@exceptval(check=False)
def run_cluster_pass(table: PointTableRef, stretch: StretchRef) -> cython.bint:
    """One rule replaces the whole of a short cluster, even if it is a rule for less than that."""
    start: size = 0
    while start < stretch.length:
        end: size = start + 1
        width: size = utf8_bytes(stretch.points[start])
        while end < stretch.length and continues_cluster(table, stretch.points, end):
            width += utf8_bytes(stretch.points[end])
            end += 1
        place: u32 = (
            shortest_rule(table, stretch.points + start, end - start) if width <= SHORT_CLUSTER else 0
        )
        if not (
            draft_image(stretch, table, place, start, end - 1)
            if place
            else draft_each(stretch, table, start, end)
        ):
            return False
        start = end
    return adopt_draft(stretch)


@cfunc
@inline
@nogil
@exceptval(check=False)
def match_length(step: pointer[Pass], points: Points, left: size) -> size:
    """How many of the `left` characters at `points` are to be replaced together; mostly 0."""
    length: size = step.pattern_length
    if step.kind == STRING_PASS:
        return (
            length if length <= left and not memcmp(points, step.pattern, length * cython.sizeof(u32)) else 0
        )
    length = 0
    while length < left and point_class(step.table, points[length]):
        length += 1
    return length if length >= point_class(step.table, points[0]) else 0


@cfunc
@nogil
@exceptval(check=False)
def run_replacing_pass(step: pointer[Pass], stretch: StretchRef) -> cython.bint:
    """All that replaces a match has the origin of the match's last character."""
    start: size = 0
    while start < stretch.length:
        last: size = start + match_length(step, stretch.points + start, stretch.length - start) - 1
        if not (
            draft_replacement(stretch, step.content, step.content_length, last, last)
            if last >= start
            else draft_image(stretch, step.table, 0, start, start)
        ):
            return False
        start = max(start, last) + 1
    return adopt_draft(stretch)


@cfunc
@nogil
@exceptval(check=False)
def normalize_stretch(chain: ChainRef, stretch: StretchRef) -> cython.bint:
    """Replace the stretch's points, origins and length by those of the normalised text."""
    index: size
    for index in range(chain.count):
        step: pointer[Pass] = chain.passes + index
        stretch.draft_length = 0
        done: cython.bint
        if step.kind == MAP_PASS:
            done = run_map_pass(step.table, stretch)
        elif step.kind == FORM_PASS:
            done = run_form_pass(step.table, stretch)
        elif step.kind == CLUSTER_PASS:
            done = run_cluster_pass(step.table, stretch)
        else:
            done = run_replacing_pass(step, stretch)
        if not done:
            return False
    return True
