"""Writes the runs as words, for those who want basic tokens and no WordPiece."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import JobRef, LaneRef, mark_end, reserve
    from wordsaw.columns.kernel.native import Bytes, i64, size, u8, u32, u64
    from wordsaw.columns.kernel.utf8 import write_utf8
    from wordsaw.wordpiece.kernel.scanner.layout import ADDED, ROW_END, AddedEntry, ScanRef, StageRef
    from wordsaw.wordpiece.kernel.scanner.stage import before_spaces, is_solo

# The lanes of a job that gives words.
UTF8_LANE = declare(cython.const[size], 0)
WORD_ENDS = declare(cython.const[size], 1)
WORD_SPLITS = declare(cython.const[size], 2)
WORD_SPANS = declare(cython.const[size], 3)


@cfunc
@inline
@nogil
@exceptval(check=False)
def end_word(scan: ScanRef, out: Bytes, start: u32, end: u32) -> cython.void:
    """Note a word whose UTF-8 reaches `out`, with its span."""
    lanes: LaneRef = scan.job.lanes
    lanes[UTF8_LANE].used = out - lanes[UTF8_LANE].data
    cast(pointer[i64], lanes[WORD_ENDS].data)[lanes[WORD_ENDS].used] = lanes[UTF8_LANE].used
    lanes[WORD_ENDS].used += 1
    if scan.spans:
        cast(pointer[u64], lanes[WORD_SPANS].data)[lanes[WORD_SPANS].used] = cast(u64, end) << 32 | start
        lanes[WORD_SPANS].used += 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def put_word(scan: ScanRef, start: size, end: size) -> cython.void:
    stage: StageRef = scan.stage
    out: Bytes = scan.job.lanes[UTF8_LANE].data + scan.job.lanes[UTF8_LANE].used
    index: size
    for index in range(start, end):
        out = write_utf8(out, stage.codes[index])
    end_word(scan, out, stage.origins[start], stage.origins[end - 1] + 1)


@cfunc
@nogil
@exceptval(check=False)
def put_added_word(scan: ScanRef, start: size, rest: size) -> cython.void:
    found: u64 = scan.stage.found[start]
    token: pointer[AddedEntry] = scan.model.added + cast(u32, found)
    out: Bytes = cast(Bytes, reserve(scan.job, UTF8_LANE, token.content_size + 4 * rest))
    if out:
        memcpy(out, token.content, token.content_size)
        end_word(scan, out + token.content_size, scan.stage.origins[start], found >> 32)


@cfunc
@nogil
@exceptval(check=False)
def emit_words(scan: ScanRef, length: size, runs: size) -> cython.void:
    stage: StageRef = scan.stage
    job: JobRef = scan.job
    if not reserve(job, UTF8_LANE, 4 * length) or not reserve(job, WORD_ENDS, length):
        return
    if scan.spans and not reserve(job, WORD_SPANS, length):
        return
    run: size
    index: size
    for run in range(runs):
        start: size = stage.starts[run]
        end: size = before_spaces(stage, start, stage.starts[run + 1])
        byte: u8 = stage.bytes[start]
        if byte == ROW_END:
            mark_end(job, WORD_SPLITS, job.lanes[WORD_ENDS].used - 1)
        elif byte == ADDED:
            put_added_word(scan, start, length - start)
        elif is_solo(byte):
            for index in range(start, end):
                put_word(scan, index, index + 1)
        else:
            put_word(scan, start, end)
