"""The words of a block of rows, as the lanes of `RaggedWords`, and lanes for their tags or positions."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.stdint import INT32_MAX
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import likely, unlikely

if not cython.compiled:
    from wordsaw.chinese.kernel.cutter import (
        CUTS_ONLY,
        SEARCH_MODE,
        STRETCH,
        WITH_POSITIONS,
        Cutter,
        borrow_cutter,
        return_cutter,
    )
    from wordsaw.chinese.kernel.dictionary import Dictionary
    from wordsaw.chinese.kernel.overlaps import ROW_END, WordBounds
    from wordsaw.chinese.kernel.tag_model import Tagger, TagModelRef, model_of
    from wordsaw.columns.kernel.jobs import NO_MEMORY, JobRef, LaneRef, job_of, mark_end, reserve
    from wordsaw.columns.kernel.native import Bytes, Points, i32, i64, size, store64, u32, u64
    from wordsaw.columns.kernel.utf8 import write_utf8

WORD_BYTES = declare(cython.const[size], 0)
WORD_ENDS = declare(cython.const[size], 1)
ROW_ENDS = declare(cython.const[size], 2)
# Two more lanes: for tags, like the first two; or for positions, as int32.
TAG_BYTES = declare(cython.const[size], 3)
TAG_ENDS = declare(cython.const[size], 4)
SPAN_STARTS = declare(cython.const[size], 3)
SPAN_ENDS = declare(cython.const[size], 4)

# The UTF-8 of a tag. `head` is its first eight bytes, which are usually all.
TagText: Any = cython.struct(head=u64, data=Bytes, length=size)


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_character(out: Bytes, point: u32) -> Bytes:
    """`write_utf8`, quickest for Chinese. It needs room for eight bytes."""
    if likely(point - 0x800 < 0xF800):
        store64(out, 0x8080E0 | point >> 12 | point << 2 & 0x3F00 | point << 16 & 0x3F0000)
        return out + 3
    return write_utf8(out, point)


@cfunc
@nogil
@exceptval(check=False)
def write_words(job: JobRef, points: Points, bounds: WordBounds, stride: size, count: size) -> cython.void:
    """Append words that may overlap."""
    lane: LaneRef = job.lanes + WORD_BYTES
    index: size
    position: size
    for index in range(count):
        start: size = bounds[index * stride]
        end: size = bounds[index * stride + 1]
        if points[start] == ROW_END and end > start:
            mark_end(job, ROW_ENDS, job.lanes[WORD_ENDS].used - 1)
            continue
        out: Bytes = cast(Bytes, reserve(job, WORD_BYTES, 4 * (end - start) + 8))
        if not out:
            return
        for position in range(start, end):
            out = write_character(out, points[position])
        lane.used = out - lane.data
        mark_end(job, WORD_ENDS, lane.used)


@cfunc
@nogil
@exceptval(check=False)
def write_stretch(job: JobRef, points: Points, cuts: Bytes, length: size) -> cython.void:
    """Append the words of accurate mode, which are the text itself with an end at each cut."""
    out: Bytes = cast(Bytes, reserve(job, WORD_BYTES, 4 * length + 8))
    if not out or not reserve(job, WORD_ENDS, length):
        return
    base: Bytes = job.lanes[WORD_BYTES].data
    ends: pointer[i64] = cast(pointer[i64], job.lanes[WORD_ENDS].data)
    count: size = job.lanes[WORD_ENDS].used
    position: size
    for position in range(length):
        if likely(points[position] != ROW_END):
            out = write_character(out, points[position])
            ends[count] = out - base
            count += cuts[position + 1]
        else:
            mark_end(job, ROW_ENDS, count - 1)
    job.lanes[WORD_BYTES].used, job.lanes[WORD_ENDS].used = out - base, count


@cfunc
def tag_texts(names: list[str]) -> bytearray:
    """A `TagText` for each name, valid while the names are."""
    table: bytearray = bytearray(sizeof(TagText) * len(names))
    text: pointer[TagText] = cast(pointer[TagText], cast(cython.p_char, table))
    for name in names:
        text.data = cast(Bytes, PyUnicode_AsUTF8AndSize(name, address(text.length)))
        memcpy(address(text.head), text.data, min(text.length, 8))
        text += 1
    return table


@cfunc
@nogil
@exceptval(check=False)
def write_tags(job: JobRef, cutter: Cutter, texts: pointer[TagText]) -> cython.void:
    """Append the tag of each word."""
    points: Points = cutter.points()
    bounds: WordBounds = cutter.bounds
    tags: pointer[u32] = cutter.tags
    ends: pointer[i64] = cast(pointer[i64], reserve(job, TAG_ENDS, cutter.count))
    if not ends or not reserve(job, TAG_BYTES, 8 * cutter.count):
        return
    lane: LaneRef = job.lanes + TAG_BYTES
    utf8: Bytes = lane.data
    used: size = lane.used
    count: size = 0
    index: size
    for index in range(cutter.count):
        text: TagText = texts[tags[index]]
        store64(utf8 + used, text.head)
        if unlikely(text.length > 8):
            lane.used = used
            if not reserve(job, TAG_BYTES, text.length + 8 * cutter.count):
                return
            utf8 = lane.data
            memcpy(utf8 + used, text.data, text.length)
        if likely(points[bounds[index]] != ROW_END):
            used += text.length
            ends[count] = used
            count += 1
    lane.used = used
    job.lanes[TAG_ENDS].used += count


@cfunc
@nogil
@exceptval(check=False)
def write_spans(job: JobRef, cutter: Cutter, row_start: size) -> size:
    """Append where each word lies in its row. Return where the row starts that the stretch ends in."""
    starts: pointer[i32] = cast(pointer[i32], reserve(job, SPAN_STARTS, cutter.count))
    ends: pointer[i32] = cast(pointer[i32], reserve(job, SPAN_ENDS, cutter.count))
    if not starts or not ends or cutter.end - row_start > INT32_MAX:
        job.fault = NO_MEMORY
        return row_start
    points: Points = cutter.points()
    count: size = 0
    index: size
    for index in range(cutter.count):
        span: WordBounds = cutter.bounds + index * cutter.stride
        if points[span[0]] == ROW_END:
            row_start = span[1]
        else:
            starts[count], ends[count] = span[0] - row_start, span[1] - row_start
            count += 1
    job.lanes[SPAN_STARTS].used += count
    job.lanes[SPAN_ENDS].used += count
    return row_start


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_rows(job: JobRef, cutter: Cutter, tags: pointer[TagText]) -> cython.void:
    """Cut the rows that the cutter holds, and append all that its mode asks for."""
    row_start: size = 0
    while cutter.next_stretch():
        if cutter.has_cuts:
            write_stretch(job, cutter.points() + cutter.start, cutter.lattice.cuts, cutter.lattice.length)
        else:
            write_words(job, cutter.points(), cutter.bounds, cutter.stride, cutter.count)
        if cutter.model:
            write_tags(job, cutter, tags)
        elif cutter.mode & WITH_POSITIONS:
            row_start = write_spans(job, cutter, row_start)
    job.fault = job.fault or cutter.scratch.fault


def cut_block(dictionary: Dictionary, mode: u32, tagger: Tagger | None, block: Any) -> None:
    job: JobRef = job_of(block)
    model: TagModelRef = model_of(tagger)
    table: bytearray = tag_texts(dictionary.tag_names if model else [])
    tags: pointer[TagText] = cast(pointer[TagText], cast(cython.p_char, table))
    if not model and not mode & (SEARCH_MODE | WITH_POSITIONS):
        mode |= CUTS_ONLY
    cutter: Cutter = borrow_cutter()
    row: size = 0
    with dictionary, nogil:
        while row < job.count and not job.fault:
            cutter.begin(address(dictionary.trie), model, mode)
            while row < job.count and cutter.length < STRETCH // 2:
                cutter.append(job.rows[row], True)
                row += 1
            write_rows(job, cutter, tags)
    if not job.fault:
        return_cutter(cutter)
