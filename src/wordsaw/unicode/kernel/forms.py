"""NFC, NFD, NFKC and NFKD as a pass before another kernel. Text that is already in form is not copied."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import likely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import BAD_UTF8, LATIN1, UCS4, UTF8, JobRef, Text, job_of, reserve
    from wordsaw.columns.kernel.native import Bytes, Points, size, u8, u32, u64
    from wordsaw.columns.kernel.utf8 import read_points
    from wordsaw.unicode.kernel.form_segments import decomposed_length, normalize_segment, span_of
    from wordsaw.unicode.kernel.form_tables import CHANGES, CLASS, JOINS, Form, FormRef, entry_of, fill_form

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
def next_offender(form: FormRef, source: Points, index: size, count: size) -> size:
    """The first character from `index` on that changes, may join another or is out of order; or `count`."""
    while index < count:
        entry: u32 = entry_of(form, source[index])
        if likely(not entry & (CHANGES | JOINS | CLASS)):
            index += 1
        elif entry & (CHANGES | JOINS) or (
            index and entry_of(form, source[index - 1]) & CLASS > entry & CLASS
        ):
            break
        else:
            index += 1
    return index


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_boundary(form: FormRef, point: u32) -> cython.bint:
    return not entry_of(form, point) & (CHANGES | JOINS | CLASS)


@cfunc
@inline
@nogil
@exceptval(check=False)
def append(
    form: FormRef, job: JobRef, source: Points, done: size, start: size, end: size, spans: cython.bint
) -> cython.bint:
    """Append the text from `done` to `start` as it is, and the segment from there to `end` normalised."""
    room: size = end - done
    index: size
    for index in range(start, end):
        room += 2 * decomposed_length(entry_of(form, source[index])) + 1
    out: Points = cast(Points, reserve(job, NORMAL, room))
    origins: pointer[u64] = cast(pointer[u64], reserve(job, ORIGINS, room)) if spans else cython.NULL
    if job.fault:
        return False
    count: size = start - done
    memcpy(out, source + done, 4 * count)
    for index in range(count if spans else 0):
        origins[index] = span_of(done + index)
    count += normalize_segment(form, source, start, end, out + count, origins + count if spans else origins)
    job.lanes[NORMAL].used += count
    job.lanes[ORIGINS].used += count * spans
    return True


@cfunc
@nogil
@exceptval(check=False)
def normalize_row(form: FormRef, job: JobRef, text: Text, spans: cython.bint) -> cython.bint:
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
        start: size = next_offender(form, source, done, count)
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
def normalize_rows(form: FormRef, job: JobRef, spans: cython.bint) -> cython.void:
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


@cython.final
@cclass
class Normalizer:
    """One form, by name, from the tables of `normal-forms.json`."""

    form: FormRef

    def __init__(self, name: str, tables: Any) -> None:
        self.form = cast(FormRef, calloc(1, cython.sizeof(Form)))
        if not self.form:
            raise MemoryError
        fill_form(self.form, name, tables)

    def __dealloc__(self) -> None:
        free(self.form)

    def normalize_block(self, block: Any, spans: cython.bint) -> None:
        """Replace the block's rows by their normal forms, which last until its next rows are normalised.

        With `spans`, lane 4 gets the span in the original of each character of the rows that were replaced.
        """
        job: JobRef = job_of(block)
        with nogil:
            normalize_rows(self.form, job, spans)
        block.check()
