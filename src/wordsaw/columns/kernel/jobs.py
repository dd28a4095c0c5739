"""What a kernel sees: a job with a block of rows to read, and lanes to append its results to."""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.unicode import (
    PyUnicode_Check,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_KIND,
)
from cython.cimports.libc.stdlib import realloc
from cython.cimports.wordsaw.columns.cpu import likely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, i64, size, u8

# The forms of a text. The three that `str` has equal the width of a unit. UCS2 and UCS4 may hold lone
# surrogates. UTF8 is not validated: `utf8.py` does that as it reads. A null has length 0.
LATIN1 = declare(cython.const[u8], 1)
UCS2 = declare(cython.const[u8], 2)
UCS4 = declare(cython.const[u8], 4)
UTF8 = declare(cython.const[u8], 8)
NULL_TEXT = declare(cython.const[u8], 0)

# Why a job failed. The kernel sets one and returns; the runner raises the error.
NO_MEMORY = declare(cython.const[u8], 1)
BAD_UTF8 = declare(cython.const[u8], 2)

Text: Any = cython.struct(data=Bytes, length=size, form=u8)  # the length is in units; no padding follows
Lane: Any = cython.struct(data=Bytes, used=size, capacity=size, width=size)  # counted in items
Job: Any = cython.struct(rows=pointer[Text], count=size, first=size, lanes=Lane[8], fault=u8)
LaneRef: Any = cython.typedef(pointer[Lane])
JobRef: Any = cython.typedef(pointer[Job])

# A few short texts take less time to work through than to make into a column.
FEW_TEXTS = declare(cython.const[size], 256)
FEW_CHARACTERS = declare(cython.const[size], 1 << 15)


@cfunc
@inline
def job_of(block: Any) -> JobRef:
    """The job inside a `Block`, which the caller keeps alive."""
    return cast(JobRef, cast(cython.size_t, block.address))


@cfunc
@inline
@exceptval(check=False)
def text_of(string: object) -> Text:
    """View a `str`, or an instance of a subclass, in place. The caller has checked the type."""
    text = declare(Text)
    text.data = cast(Bytes, PyUnicode_DATA(string))
    text.length = PyUnicode_GET_LENGTH(string)
    text.form = PyUnicode_KIND(string)
    return text


@cfunc
@inline
def checked_text(text: object) -> Text:
    if not PyUnicode_Check(text):
        fix = ". Pass several texts to a batch method." if isinstance(text, (list, tuple)) else ""
        raise TypeError(f"text must be a str, not {type(text).__name__}{fix}")
    return text_of(text)


@cfunc
@nogil
@exceptval(check=False)
def grow(lane: LaneRef, capacity: size) -> cython.bint:
    data: Bytes = cast(Bytes, realloc(lane.data, capacity * lane.width))
    if not data:
        return False
    lane.data, lane.capacity = data, capacity
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def reserve(job: JobRef, index: size, items: size) -> cython.p_void:
    """The end of a lane, with room for `items` more; or NULL, with the job's fault set.

    Earlier pointers into the lane are void after this. The caller adds what it wrote to `used`.
    """
    lane: LaneRef = job.lanes + index
    if likely(items < lane.capacity - lane.used) or grow(lane, lane.used + max(items + 64, lane.used // 2)):
        return lane.data + lane.used * lane.width
    job.fault = NO_MEMORY
    return cython.NULL


@cfunc
@inline
@nogil
@exceptval(check=False)
def mark_end(job: JobRef, ends: size, count: size) -> cython.bint:
    """Append `count`, the number of items so far, to a counting lane. False if there is no memory."""
    end: pointer[i64] = cast(pointer[i64], reserve(job, ends, 1))
    if not end:
        return False
    end[0] = count
    job.lanes[ends].used += 1
    return True


@cfunc
def few_strings(texts: object) -> object:
    """The texts as a tuple, which no other thread can change, or None unless they are a few `str`."""
    if not (type(texts) is list or type(texts) is tuple) or len(texts) > FEW_TEXTS:
        return None
    strings: tuple[Any, ...] = tuple(texts)
    characters: size = 0
    for text in strings:
        if not PyUnicode_Check(text):
            return None
        characters += PyUnicode_GET_LENGTH(text)
    return strings if characters <= FEW_CHARACTERS and len(strings) <= FEW_TEXTS else None
