"""NFC, NFD, NFKC and NFKD as a pass before another kernel. Text that is already in form is not copied."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import BAD_UTF8, LATIN1, UCS4, UTF8, JobRef, Text, job_of, reserve
    from wordsaw.columns.kernel.native import Bytes, Points, size, u8, u32, u64
    from wordsaw.columns.kernel.utf8 import read_points
    from wordsaw.unicode.kernel.chains import CompiledTable
    from wordsaw.unicode.kernel.form_segments import (
        FORM_TRAITS,
        next_out_of_form,
        normalize_segment,
        part_point,
        segment_room,
        unit_span,
    )
    from wordsaw.unicode.kernel.point_tables import PointTableRef, point_entry

# The lanes that follow the next kernel's own four. Only ORIGINS is left with anything marked as used.
ORIGINS = declare(cython.const[size], 4)
WIDENED = declare(cython.const[size], 5)
NORMAL = declare(cython.const[size], 6)
MOVED = declare(cython.const[u8], 0xFF)  # the form of a row in NORMAL, until that lane has stopped growing


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_ascii(text: pointer[Text]) -> cython.bint:
    if text.form != LATIN1 and text.form != UTF8:
        return not text.length
    data: Bytes = text.data
    bits: u8 = 0
    index: size
    for index in range(text.length):
        bits |= data[index]
    return bits < 0x80


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_boundary(form: PointTableRef, point: u32) -> cython.bint:
    return not point_entry(form, point) & FORM_TRAITS


@cfunc
@inline
@nogil
@exceptval(check=False)
def append(
    form: PointTableRef, job: JobRef, source: Points, done: size, start: size, end: size, spans: cython.bint
) -> cython.bint:
    """Append the text from `done` to `start` as it is, and the segment from there to `end` normalised."""
    room: size = start - done + segment_room(form, source, start, end)
    out: Points = cast(Points, reserve(job, NORMAL, room))
    origins: pointer[u64] = cast(pointer[u64], reserve(job, ORIGINS, room)) if spans else cython.NULL
    if job.fault:
        return False
    count: size = start - done
    memcpy(out, source + done, 4 * count)
    index: size
    for index in range(count if spans else 0):
        origins[index] = unit_span(done + index)
    count += normalize_segment(form, source, start, end, out + count, origins + count if spans else origins)
    for index in range(start - done, count):
        out[index] = part_point(out[index])
    job.lanes[NORMAL].used += count
    job.lanes[ORIGINS].used += count * spans
    return True


@cfunc
@nogil
@exceptval(check=False)
def normalize_row(form: PointTableRef, job: JobRef, text: Text, spans: cython.bint) -> cython.bint:
    """Append the row in form to NORMAL. False if it already was in form, or on a fault."""
    source: Points = cast(Points, reserve(job, WIDENED, text.length))
    if not source:
        return False
    count: size = read_points(address(text), source, text.length)
    if count < 0:
        job.fault = BAD_UTF8
        return False
    done: size = 0
    while done < count:
        start: size = next_out_of_form(form, source, done, count)
        end: size = start
        if start < count:
            while start > done and not is_boundary(form, source[start]):
                start -= 1
            while end < count and not is_boundary(form, source[end]):
                end += 1
        elif not done:
            return False
        if not append(form, job, source, done, start, end, spans):
            return False
        done = end
    return True


@cfunc
@nogil
@exceptval(check=False)
def normalize_rows(form: PointTableRef, job: JobRef, spans: cython.bint) -> cython.void:
    row: size
    for row in range(job.count):
        text: pointer[Text] = job.rows + row
        before: size = job.lanes[NORMAL].used
        if not is_ascii(text) and normalize_row(form, job, text[0], spans):
            text.form, text.length = MOVED, job.lanes[NORMAL].used - before
        if job.fault:
            break
    data: Bytes = job.lanes[NORMAL].data
    for row in range(job.count):
        text = job.rows + row
        if text.form == MOVED:
            # After a fault the rows are searched for invalid UTF-8, which this one is not.
            text.form, text.data, text.length = UCS4, data, 0 if job.fault else text.length
            data += 4 * text.length
    job.lanes[NORMAL].used = 0


def normalize_block(form: CompiledTable, block: Any, spans: cython.bint) -> None:
    """Replace the block's rows by their normal forms, which last until its next rows are normalised.

    With `spans`, lane 4 gets the span in the original of each character of the rows that were replaced.
    """
    job: JobRef = job_of(block)
    with nogil:
        normalize_rows(address(form.table), job, spans)
    block.check()
