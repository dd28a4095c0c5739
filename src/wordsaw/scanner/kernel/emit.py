"""Writes the token ids of the runs, and their spans and word ids if those are wanted."""

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import Vector, differing, four32, repeat8, repeat32, store, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Ids, Points, Positions, size, u8, u32
    from wordsaw.scanner.kernel.characters import ADDED, ROW_END, is_solo
    from wordsaw.scanner.kernel.cut.pairs import WORD
    from wordsaw.scanner.kernel.layout import ScanRef, StageRef
    from wordsaw.scanner.kernel.match.words import spell_runs
    from wordsaw.scanner.kernel.rows import (
        IDS,
        SPANS,
        WORD_IDS,
        close_row,
        ids_of,
        put_alignment,
        reserve_tokens,
        set_token_count,
    )
    from wordsaw.scanner.kernel.spellings import (
        SHORT_PIECES,
        LongSpelling,
        Spelling,
        last_character,
        next_start,
        piece_edge,
        piece_id,
        short_count,
        short_edge,
        short_ids,
    )
    from wordsaw.scanner.kernel.stage import end_before_gap


@cfunc
@inline
@nogil
@exceptval(check=False)
def starts_word(scan: ScanRef, start: size) -> cython.bint:
    return not scan.tables.pieces.joined or scan.stage.flags[start] & WORD != 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_solos(scan: ScanRef, run: size, place: size, aligned: cython.bint) -> size:
    stage: StageRef = scan.stage
    start: size = stage.starts[run]
    count: size = end_before_gap(stage, start, stage.starts[run + 1]) - start
    solo_ids: Ids = scan.tables.pieces.solo_ids
    unknown: u32 = scan.tables.pieces.unknown
    codes: Points = stage.codes + start
    ids: Ids = ids_of(scan) + place
    done: size
    index: size
    for done in range(0, count, 8):  # the next run overwrites what is too much
        for index in range(0, 8, 4):
            at: Points = codes + done + index
            four: Vector = four32(solo_ids[at[0]], solo_ids[at[1]], solo_ids[at[2]], solo_ids[at[3]])
            store(ids + done + index, differing(four, repeat32(unknown)))
    if aligned:
        for index in range(count):
            origin: u32 = stage.origins[start + index]
            put_alignment(scan, place + index, origin, origin + 1, scan.word + 1 + index)
        scan.word += count
    return place + count


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_long_word(scan: ScanRef, run: size, place: size, aligned: cython.bint) -> size:
    spelling = declare(LongSpelling)
    memcpy(address(spelling), scan.stage.spellings + run, sizeof(LongSpelling))
    ids: Ids = ids_of(scan) + place
    index: size
    for index in range(spelling.count):
        ids[index] = piece_id(spelling.pieces[index])
    if aligned:
        origins: Positions = scan.stage.origins + scan.stage.starts[run]
        scan.word += starts_word(scan, scan.stage.starts[run])
        edge: u32 = 0
        for index in range(spelling.count):
            start: u32 = origins[next_start(edge)]
            edge = piece_edge(spelling.pieces[index])
            put_alignment(scan, place + index, start, origins[last_character(edge)] + 1, scan.word)
    return place + spelling.count


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_other(scan: ScanRef, run: size, place: size, aligned: cython.bint) -> size:
    """Emit a run that has no short spelling."""
    stage: StageRef = scan.stage
    start: size = stage.starts[run]
    byte: u8 = stage.bytes[start]
    if byte == ROW_END:
        return close_row(scan, place)
    if is_solo(byte):
        return emit_solos(scan, run, place, aligned)
    if byte != ADDED:
        return emit_long_word(scan, run, place, aligned)
    scan.word += 1
    ids_of(scan)[place] = scan.tables.added[stage.added[start].entry].id
    put_alignment(scan, place, stage.origins[start], stage.added[start].end, scan.word)
    return place + 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_short(spelling: pointer[Spelling], end: pointer[Ids]) -> pointer[Spelling]:
    """Write ids at `end` up to the first spelling that is not short, and return that one.

    All four items are written each time, and the next overwrites those that are too many.
    """
    index: size
    while True:
        for index in range(8):
            count: size = short_count(spelling + index)
            if unlikely(not count):
                return spelling + index
            store(end[0], short_ids(spelling + index))
            end[0] += count
        spelling += 8


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_ids(scan: ScanRef, runs: size, place: size) -> size:
    spellings: pointer[Spelling] = scan.stage.spellings
    ids: Ids = ids_of(scan)
    store(spellings + runs, repeat8(0))  # so that one test ends both a series of short spellings and all
    spelling: pointer[Spelling] = spellings
    while True:
        end: Ids = ids + place
        spelling = emit_short(spelling, address(end))
        if spelling == spellings + runs:
            return end - ids
        place = emit_other(scan, spelling - spellings, end - ids, False)
        spelling += 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def put_spans(spans: Positions, spelling: pointer[Spelling], origins: Positions) -> cython.void:
    edge: u8 = short_edge(spelling, 0)
    spans[0], spans[1] = origins[0], origins[last_character(edge)] + 1
    index: size
    if unlikely(short_count(spelling) > 1):
        for index in range(1, SHORT_PIECES):
            spans[2 * index] = origins[next_start(edge)]
            edge = short_edge(spelling, index) if index < short_count(spelling) else edge
            spans[2 * index + 1] = origins[last_character(edge)] + 1


@cfunc
@nogil
@exceptval(check=False)
def emit_aligned(scan: ScanRef, runs: size, place: size) -> size:
    spellings: pointer[Spelling] = scan.stage.spellings
    starts: Positions = scan.stage.starts
    origins: Positions = scan.stage.origins
    flags: Bytes = scan.stage.flags if scan.tables.pieces.joined else cython.NULL
    ids: Ids = ids_of(scan)
    spans: Positions = cast(Positions, scan.job.lanes[SPANS].data) if scan.spans else cython.NULL
    words: Positions = cast(Positions, scan.job.lanes[WORD_IDS].data) if scan.word_ids else cython.NULL
    word: u32 = scan.word
    run: size
    for run in range(runs):
        count: size = short_count(spellings + run)
        if unlikely(not count):
            scan.word = word
            place = emit_other(scan, run, place, True)
            word = scan.word
            continue
        store(ids + place, short_ids(spellings + run))
        if spans:
            put_spans(spans + 2 * place, spellings + run, origins + starts[run])
        if words:
            word += not flags or flags[starts[run]] & WORD != 0
            store(words + place, repeat32(word))
        place += count
    scan.word = word
    return place


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_tokens(scan: ScanRef, runs: size) -> cython.void:
    length: size = scan.stage.starts[runs]
    if not reserve_tokens(scan, length, scan.stage.rows) or not spell_runs(scan, runs):
        return
    first: size = scan.job.lanes[IDS].used
    place: size = (
        emit_aligned(scan, runs, first) if scan.spans | scan.word_ids else emit_ids(scan, runs, first)
    )
    set_token_count(scan, place)
    scan.staged += length
    scan.emitted += place - first
