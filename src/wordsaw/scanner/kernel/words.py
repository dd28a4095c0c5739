"""Writes the runs as words, for those who want basic tokens and no pieces."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.wordsaw.columns.cpu import (
    greater8,
    likely,
    load,
    repeat8,
    top_bits,
    trailing_zeros,
    unlikely,
)

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import JobRef, LaneRef, mark_end, reserve
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, i64, size, u8, u32
    from wordsaw.columns.kernel.utf8 import write_utf8
    from wordsaw.scanner.kernel.characters import ADDED, ROW_END, SPACE, is_solo
    from wordsaw.scanner.kernel.cut.bert import joins_letters
    from wordsaw.scanner.kernel.layout import AddedEntry, AddedPlace, ScanRef, Stage, StageRef
    from wordsaw.scanner.kernel.memory import is_in
    from wordsaw.scanner.kernel.stage import end_before_gap


# The lanes of a job that gives words.
UTF8_LANE = declare(cython.const[size], 0)
WORD_ENDS = declare(cython.const[size], 1)
WORD_SPLITS = declare(cython.const[size], 2)
WORD_SPANS = declare(cython.const[size], 3)


# Where the next word's bytes, end and span go.
WordLanes: Any = cython.struct(utf8=Bytes, out=Bytes, ends=pointer[i64], spans=Positions)
WordLanesRef: Any = cython.typedef(pointer[WordLanes])


@cfunc
@inline
@nogil
@exceptval(check=False)
def open_words(scan: ScanRef, words: WordLanesRef, characters: size, more_bytes: size) -> cython.bint:
    job: JobRef = scan.job
    words.out = cast(Bytes, reserve(job, UTF8_LANE, 4 * characters + more_bytes + 16))
    words.ends = cast(pointer[i64], reserve(job, WORD_ENDS, characters))
    words.spans = cast(Positions, reserve(job, WORD_SPANS, characters)) if scan.spans else cython.NULL
    words.utf8 = job.lanes[UTF8_LANE].data
    return not job.fault


@cfunc
@inline
@nogil
@exceptval(check=False)
def count_words(scan: ScanRef, words: WordLanesRef) -> size:
    """Bring the lanes' counts up to date, and return the number of words so far."""
    lanes: LaneRef = scan.job.lanes
    lanes[UTF8_LANE].used = words.out - words.utf8
    lanes[WORD_ENDS].used = words.ends - cast(pointer[i64], lanes[WORD_ENDS].data)
    if words.spans:
        lanes[WORD_SPANS].used = lanes[WORD_ENDS].used - 1
    return lanes[WORD_ENDS].used - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def end_word(words: WordLanesRef, start: u32, end: u32) -> cython.void:
    words.ends[0] = words.out - words.utf8
    words.ends += 1
    if words.spans:
        words.spans[0], words.spans[1] = start, end
        words.spans += 2


@cfunc
@inline
@nogil
@exceptval(check=False)
def put_word(stage: StageRef, words: WordLanesRef, start: size, end: size) -> cython.void:
    codes: Points = stage.codes
    index: size
    for index in range(start, end):
        words.out = write_utf8(words.out, codes[index])
    end_word(words, stage.origins[start], stage.origins[end - 1] + 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_short_ascii(staged: Bytes, length: size) -> cython.bint:
    """Whether the staged bytes are the word's UTF-8 and one copy moves them all."""
    return trailing_zeros(~top_bits(greater8(load(staged), repeat8(SPACE)))) >= length


@cfunc
@nogil
@exceptval(check=False)
def end_of_unused(scan: ScanRef, start: size, length: size) -> size:
    """The end of "[unused", digits and "]" if they are staged at `start`, or else 0."""
    staged: Bytes = scan.stage.bytes
    if start + 8 >= length or memcmp(staged + start, b"[unused", 7):
        return 0
    end: size = start + 7
    while end < length and is_in(address(scan.tables.digits), scan.stage.codes[end]):
        end += 1
    return end + 1 if start + 7 < end < length and staged[end] == ord("]") else 0


@cfunc
@nogil
@exceptval(check=False)
def before_unused(stage: StageRef, cut: size) -> size:
    """`cut`, moved back so that it cannot fall inside "[unused1]"."""
    if cut < stage.count and stage.bytes[cut] == ord("]"):
        while cut > stage.row_begin and joins_letters(stage.bytes[cut - 1]):
            cut -= 1
    return cut - (cut > stage.row_begin and stage.bytes[cut - 1] == ord("["))


@cfunc
@inline
@nogil
@exceptval(check=False)
def put_added_word(scan: ScanRef, words: WordLanesRef, start: size, rest: size) -> cython.bint:
    found: AddedPlace = scan.stage.added[start]
    token: pointer[AddedEntry] = scan.tables.added + found.entry
    count_words(scan, words)
    if not open_words(scan, words, rest, token.content_size):
        return False
    memcpy(words.out, token.content, token.content_size)
    words.out += token.content_size
    end_word(words, scan.stage.origins[start], found.end)
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def put_run(scan: ScanRef, words: WordLanesRef, start: size, end: size, length: size) -> cython.bint:
    """Write a run that is not plain ASCII. False if there is no memory."""
    byte: u8 = scan.stage.bytes[start]
    if byte == ROW_END:
        return mark_end(scan.job, WORD_SPLITS, count_words(scan, words))
    if byte == ADDED:
        return put_added_word(scan, words, start, length - start)
    index: size
    if is_solo(byte):
        for index in range(start, end):
            put_word(scan.stage, words, index, index + 1)
    else:
        put_word(scan.stage, words, start, end)
    return True


@cfunc
@nogil
@exceptval(check=False)
def emit_words(scan: ScanRef, length: size, runs: size) -> cython.void:
    stage: Stage = scan.stage[0]  # a copy, which the stores below cannot alias
    gaps_are_words: cython.bint = scan.tables.gaps_are_words
    bracket: cython.int = ord("[") if scan.tables.digits.count else -1
    words = declare(WordLanes)
    if not open_words(scan, address(words), length, 0):
        return
    if gaps_are_words and stage.starts[0]:
        put_word(address(stage), address(words), 0, stage.starts[0])
    run: size = 0
    while run < runs:
        start: size = stage.starts[run]
        run += 1
        end: size = end_before_gap(address(stage), start, stage.starts[run])
        if unlikely(stage.bytes[start] == bracket) and end_of_unused(scan, start, length):
            end = end_of_unused(scan, start, length)
            while stage.starts[run] < end:
                run += 1
        if likely(is_short_ascii(stage.bytes + start, end - start)):
            memcpy(words.out, stage.bytes + start, 16)
            words.out += end - start
            end_word(address(words), stage.origins[start], stage.origins[end - 1] + 1)
        elif not put_run(scan, address(words), start, end, length):
            return
        if gaps_are_words and end < stage.starts[run]:
            put_word(address(stage), address(words), end, stage.starts[run])
    count_words(scan, address(words))
