"""Canonical order of combining marks: the one step of normalisation that is not per character.

It matters only for the few marks that survive accent stripping. The reference sorts a sequence of marks
by class, hands out the source positions in order, and then strips.
"""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.stdlib import free, malloc, qsort

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import NO_MEMORY
    from wordsaw.columns.kernel.native import Points, i64, size, u8, u32, u64
    from wordsaw.columns.kernel.utf8 import decoded_point, decoded_width
    from wordsaw.scanner.kernel.characters import (
        BARRIER,
        DROPPED,
        MARK,
        REMOVED,
        STRIPPED,
        TRIGGER,
        WIDE,
        Expansion,
        byte_of,
        payload_of,
    )
    from wordsaw.scanner.kernel.cursor import CursorRef, peek, peek_back
    from wordsaw.scanner.kernel.layout import ScanRef
    from wordsaw.scanner.kernel.raw_tokens import raw_token_at
    from wordsaw.scanner.kernel.stage import make_room, push
    from wordsaw.scanner.kernel.trie import compare_keys


CLASS_SHIFT = declare(cython.const[u32], 56)
# `order` is the class above the place in the sequence. A mark that its character's decomposition does not
# start with uses up no source position, and has -1 as its index.
PlacedMark: Any = cython.struct(order=u64, index=size, code=u32)
MarkList: Any = cython.struct(items=pointer[PlacedMark], count=size)


@cfunc
@inline
@nogil
@exceptval(check=False)
def continues_marks(rule: u32) -> cython.bint:
    kind: u8 = byte_of(rule)
    return kind in (REMOVED, MARK) or (kind == STRIPPED and payload_of(rule) != 0)


@cfunc
@nogil
@exceptval(check=False)
def rewind_over_marks(scan: ScanRef) -> cython.void:
    """Go back to the start of the sequence. All that is passed was dropped, so nothing of it is staged."""
    cursor: CursorRef = address(scan.cursor)
    while cursor.position > cursor.floor:
        found: u32 = peek_back(address(cursor.text), cursor.position)
        rule: u32 = scan.tables.rules[decoded_point(found)]
        if not found or not rule & DROPPED or not continues_marks(rule):
            break
        cursor.position -= decoded_width(found)
        cursor.index -= 1


@cfunc
@nogil
@exceptval(check=False)
def end_of_marks(scan: ScanRef, position: size) -> size:
    while True:
        found: u32 = peek(address(scan.cursor.text), position)
        rule: u32 = scan.tables.rules[decoded_point(found)]
        if not found or not continues_marks(rule) or (rule & TRIGGER and raw_token_at(scan, position).end):
            return position
        position += decoded_width(found)


@cfunc
@inline
@nogil
@exceptval(check=False)
def note_mark(marks: pointer[MarkList], rule: u32, code: u32, index: size) -> cython.void:
    mark: pointer[PlacedMark] = marks.items + marks.count
    mark.order = cast(u64, payload_of(rule)) << CLASS_SHIFT | marks.count
    mark.index, mark.code = index, code if byte_of(rule) == MARK else BARRIER
    marks.count += 1


@cfunc
@nogil
@exceptval(check=False)
def stage_marks(scan: ScanRef, inherited: pointer[Expansion], end: size) -> cython.void:
    """Stage in order the marks that end an expansion (or NULL), and those from the cursor to `end`."""
    cursor: CursorRef = address(scan.cursor)
    rules: Points = scan.tables.rules
    leading: size = inherited.left if inherited else 0
    most: size = leading + end - cursor.position
    marks = declare(MarkList)
    marks.items, marks.count = cast(pointer[PlacedMark], malloc(most * (cython.sizeof(PlacedMark) + 8))), 0
    if not marks.items or not make_room(scan, most):
        scan.job.fault = NO_MEMORY
        free(marks.items)
        return
    sources: pointer[i64] = cast(pointer[i64], marks.items + most)
    origin: size = cursor.index - 1
    place: size
    for place in range(leading):
        note_mark(address(marks), rules[inherited[place].code], inherited[place].code, -1)
    while cursor.position < end:
        found: u32 = peek(address(cursor.text), cursor.position)
        if byte_of(rules[decoded_point(found)]) != REMOVED:
            sources[marks.count - leading] = cursor.index
            note_mark(address(marks), rules[decoded_point(found)], decoded_point(found), cursor.index)
        cursor.position += max(1, decoded_width(found))
        cursor.index += 1
    qsort(marks.items, marks.count, cython.sizeof(PlacedMark), compare_keys)
    for place in range(marks.count):
        if marks.items[place].index >= 0:
            origin = sources[0]
            sources += 1
        if marks.items[place].code != BARRIER:
            push(scan.stage, WIDE, marks.items[place].code, origin)
    free(marks.items)
