"""Writes one field of the rows, such as the ids or the attention mask, as integers."""

from typing import Any

import cython
from cython import cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memset

if not cython.compiled:
    from wordsaw.batches.kernel.plans import (
        ATTENTION,
        IDS,
        OFFSETS,
        SEQUENCES,
        SPECIAL,
        TYPES,
        WORDS,
        Frame,
        Ints,
    )
    from wordsaw.batches.kernel.windows import ArrangementRef, PlacementRef
    from wordsaw.columns.kernel.native import i32, i64, size

# Integers that are blanked at a time, so that they stay in the cache.
TILE = declare(cython.const[size], 2048)

# Runs up to this long go four at a time, the last four overlapping. The compiler's own vector loop ends in
# more branches, which are mispredicted when rows differ in length.
SHORT_RUN = declare(cython.const[size], 48)

Out: Any = cython.fused_type(cython.p_int, cython.p_longlong)


@cfunc
@inline
@nogil
@exceptval(check=False)
def repeat(out: Out, count: size, value: i32) -> cython.void:
    index: size
    if not 4 <= count <= SHORT_RUN:
        for index in range(count):
            out[index] = value
        return
    for index in range(0, count, 4):
        at: size = min(index, count - 4)
        out[at] = out[at + 1] = out[at + 2] = out[at + 3] = value


@cfunc
@inline
@nogil
@exceptval(check=False)
def copy(out: Out, count: size, values: Ints) -> cython.void:
    index: size
    if not 4 <= count <= SHORT_RUN:
        for index in range(count):
            out[index] = values[index]
        return
    for index in range(0, count, 4):
        at: size = min(index, count - 4)
        out[at], out[at + 1], out[at + 2], out[at + 3] = (
            values[at],
            values[at + 1],
            values[at + 2],
            values[at + 3],
        )


@cfunc
@inline
@nogil
@exceptval(check=False)
def padded_length(layout: ArrangementRef, window: PlacementRef) -> size:
    return max(layout.width, window.length)


@cfunc
@inline
@nogil
@exceptval(check=False)
def left_padding(layout: ArrangementRef, window: PlacementRef) -> size:
    return padded_length(layout, window) - window.length if layout.pad_left else 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def text_start(layout: ArrangementRef, window: PlacementRef, side: size) -> size:
    """Where the tokens of one text start in a row."""
    frame: pointer[Frame] = layout.frames + window.paired
    return left_padding(layout, window) + frame.before + side * (window.lengths[0] + frame.between)


@cfunc
@inline
@nogil
@exceptval(check=False)
def span_at(layout: ArrangementRef, window: PlacementRef, side: size, index: size) -> Ints:
    """The span of a token, counted from the start of its text in the row."""
    spans: Ints = layout.sides[side].spans if index else layout.sides[side].opening_spans
    return spans + 2 * (window.starts[side] + index)


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_blank(layout: ArrangementRef, field: i32, out: Out, count: size) -> cython.void:
    """Write what the field has for padding. Most fields have the same for the template."""
    value: i32 = layout.pad_id if field == IDS else -1 if field >= WORDS else field == SPECIAL
    if value == 0 or value == -1:
        memset(out, value, count * cython.sizeof(out[0]))
    else:
        repeat(out, count, value)


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_template(frame: pointer[Frame], window: PlacementRef, values: Ints, out: Out) -> cython.void:
    index: size
    for index in range(frame.total):
        shift: size = window.lengths[0] if index >= frame.before else 0
        shift += window.lengths[1] if index >= frame.before + frame.between else 0
        out[index + shift] = values[index]


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_text(layout: ArrangementRef, window: PlacementRef, side: size, field: i32, out: Out) -> cython.void:
    at: size = text_start(layout, window, side)
    start: size = window.starts[side]
    count: size = window.lengths[side]
    if field == IDS:
        copy(out + at, count, layout.sides[side].ids + start)
    elif field == OFFSETS:
        copy(out + 2 * at, 2 * count, layout.sides[side].spans + 2 * start)
        if count:
            copy(out + 2 * at, 2, span_at(layout, window, side, 0))
    elif field == WORDS:
        copy(out + at, count, layout.sides[side].words + start)
    elif field == TYPES:
        frame: pointer[Frame] = layout.frames + window.paired
        repeat(out + at, count, frame.later_types[side] if window.is_later[side] else frame.text_types[side])
    else:
        repeat(out + at, count, side if field == SEQUENCES else 0)


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_row(layout: ArrangementRef, window: PlacementRef, field: i32, out: Out) -> cython.void:
    """Write over a blank row."""
    frame: pointer[Frame] = layout.frames + window.paired
    if field == ATTENTION:
        repeat(out + left_padding(layout, window), window.length, 1)
    elif field != TYPES or frame.has_types:
        if field <= TYPES:
            values: Ints = frame.ids if field == IDS else frame.types
            write_template(frame, window, values, out + left_padding(layout, window))
        write_text(layout, window, 0, field, out)
        if window.paired:
            write_text(layout, window, 1, field, out)


@cfunc
@nogil
@exceptval(check=False)
def write_rows(layout: ArrangementRef, start: size, stop: size, field: i32, out: Out) -> cython.void:
    """Write rows `start` to `stop`, one after the other."""
    scale: size = 2 if field == OFFSETS else 1
    row: size
    while start < stop:
        end: size = start
        count: size = 0
        while end < stop and count < TILE:
            count += scale * padded_length(layout, layout.windows + end)
            end += 1
        write_blank(layout, field, out, count)
        for row in range(start, end):
            write_row(layout, layout.windows + row, field, out)
            out += scale * padded_length(layout, layout.windows + row)
        start = end


@cfunc
@nogil
@exceptval(check=False)
def write_splits(layout: ArrangementRef, start: size, stop: size, splits: pointer[i64]) -> size:
    """Write the row splits of rows `start` to `stop`, and return the last."""
    splits[0] = 0
    row: size
    for row in range(stop - start):
        splits[row + 1] = splits[row] + padded_length(layout, layout.windows + start + row)
    return splits[stop - start]
