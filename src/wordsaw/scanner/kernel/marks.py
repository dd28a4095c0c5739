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
    from wordsaw.scanner.kernel.layout import (
        BARRIER,
        DROPPED,
        MARK,
        REMOVED,
        STRIPPED,
        TRIGGER,
        WIDE,
        Expansion,
        ReaderRef,
        ScanRef,
    )
    from wordsaw.scanner.kernel.raw_tokens import raw_token_at
    from wordsaw.scanner.kernel.reader import peek, peek_back
    from wordsaw.scanner.kernel.rules import payload_of
    from wordsaw.scanner.kernel.stage import make_room, push
    from wordsaw.scanner.kernel.trie import compare_keys

# `order` is `class << 56 | place in the sequence`. A mark that its character's decomposition does not
# start with uses up no source position, and has -1 as its index.
Mark: Any = cython.struct(order=u64, index=size, code=u32)
Marks: Any = cython.struct(items=pointer[Mark], count=size)


@cfunc
@inline
@nogil
@exceptval(check=False)
def continues_marks(rule: u32) -> cython.bint:
    kind: u8 = cast(u8, rule)
    return kind in (REMOVED, MARK) or (kind == STRIPPED and payload_of(rule) != 0)


@cfunc
@nogil
@exceptval(check=False)
def rewind_over_marks(scan: ScanRef) -> cython.void:
    """Go back to the start of the sequence. All that is passed was dropped, so nothing of it is staged."""
    reader: ReaderRef = address(scan.reader)
    while reader.position > reader.floor:
        found: u32 = peek_back(address(reader.text), reader.position)
        rule: u32 = scan.model.rules[found >> 3]
        if not found or not rule & DROPPED or not continues_marks(rule):
            break
        reader.position -= found & 7
        reader.index -= 1


@cfunc
@nogil
@exceptval(check=False)
def end_of_marks(scan: ScanRef, position: size) -> size:
    while True:
        found: u32 = peek(address(scan.reader.text), position)
        rule: u32 = scan.model.rules[found >> 3]
        if not found or not continues_marks(rule) or (rule & TRIGGER and raw_token_at(scan, position).end):
            return position
        position += found & 7


@cfunc
@inline
@nogil
@exceptval(check=False)
def note_mark(marks: pointer[Marks], rule: u32, code: u32, index: size) -> cython.void:
    mark: pointer[Mark] = marks.items + marks.count
    mark.order = cast(u64, payload_of(rule)) << 56 | marks.count
    mark.index, mark.code = index, code if cast(u8, rule) == MARK else BARRIER
    marks.count += 1


@cfunc
@nogil
@exceptval(check=False)
def stage_marks(scan: ScanRef, inherited: pointer[Expansion], end: size) -> cython.void:
    """Stage in order the marks that end an expansion (or NULL), and those from the reader to `end`."""
    reader: ReaderRef = address(scan.reader)
    rules: Points = scan.model.rules
    leading: size = inherited.left if inherited else 0
    most: size = leading + end - reader.position
    marks = declare(Marks)
    marks.items, marks.count = cast(pointer[Mark], malloc(most * (cython.sizeof(Mark) + 8))), 0
    if not marks.items or not make_room(scan, most):
        scan.job.fault = NO_MEMORY
        free(marks.items)
        return
    sources: pointer[i64] = cast(pointer[i64], marks.items + most)
    origin: size = reader.index - 1
    place: size
    for place in range(leading):
        note_mark(address(marks), rules[inherited[place].code], inherited[place].code, -1)
    while reader.position < end:
        found: u32 = peek(address(reader.text), reader.position)
        if cast(u8, rules[found >> 3]) != REMOVED:
            sources[marks.count - leading] = reader.index
            note_mark(address(marks), rules[found >> 3], found >> 3, reader.index)
        reader.position += max(1, found & 7)
        reader.index += 1
    qsort(marks.items, marks.count, cython.sizeof(Mark), compare_keys)
    for place in range(marks.count):
        if marks.items[place].index >= 0:
            origin = sources[0]
            sources += 1
        if marks.items[place].code != BARRIER:
            push(scan.stage, WIDE, marks.items[place].code, origin)
    free(marks.items)
