"""Writes the token ids of the runs, and their spans and word ids if those are wanted."""

import cython
from cython import cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import likely, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, load64, size, store64, u8, u32, u64
    from wordsaw.scanner.kernel.layout import (
        ADDED,
        BITS_21,
        IDS,
        ROW_END,
        SPANS,
        WORD_IDS,
        ScanRef,
        StageRef,
        Tokens,
    )
    from wordsaw.scanner.kernel.pieces import match_missed_words
    from wordsaw.scanner.kernel.rows import (
        close_row,
        ids_of,
        put_alignment,
        reserve_tokens,
        set_token_count,
    )
    from wordsaw.scanner.kernel.runs import look_up_runs
    from wordsaw.scanner.kernel.stage import end_before_spaces, is_solo


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_solos(scan: ScanRef, run: size, place: size, aligned: cython.bint) -> size:
    stage: StageRef = scan.stage
    start: size = stage.starts[run]
    count: size = end_before_spaces(stage, start, stage.starts[run + 1]) - start
    solo_ids: Points = scan.model.solo_ids
    unknown: u32 = scan.model.unknown
    codes: Points = stage.codes + start
    ids: Points = ids_of(scan) + place
    done: size
    index: size
    for done in range(0, count, 8):  # the next run overwrites what is too much
        for index in range(8):
            (ids + done)[index] = solo_ids[(codes + done)[index]] ^ unknown
    if aligned and scan.spans:
        origins: Points = stage.origins + start
        spans: Points = cast(Points, scan.job.lanes[SPANS].data) + 2 * place
        for index in range(count):
            spans[2 * index], spans[2 * index + 1] = origins[index], origins[index] + 1
    if aligned and scan.word_ids:
        words: Points = cast(Points, scan.job.lanes[WORD_IDS].data) + place
        word: u32 = scan.word
        for index in range(count):
            words[index] = word + cast(u32, index)
    scan.word += count
    return place + count


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_long_word(scan: ScanRef, run: size, place: size, aligned: cython.bint) -> size:
    stage: StageRef = scan.stage
    ids: Points = ids_of(scan)
    start: size = stage.starts[run]
    index: size
    for index in range(stage.tokens[run].items[1], stage.tokens[run].items[2]):
        end: size = stage.pieces[index] >> 32
        ids[place] = cast(u32, stage.pieces[index]) - 1
        if aligned:
            put_alignment(scan, place, stage.origins[start], stage.origins[end - 1] + 1, scan.word)
        start = end
        place += 1
    scan.word += 1
    return place


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_other(scan: ScanRef, run: size, place: size, aligned: cython.bint) -> size:
    """Emit a run that has no packed tokens."""
    stage: StageRef = scan.stage
    start: size = stage.starts[run]
    byte: u8 = stage.bytes[start]
    if byte == ROW_END:
        return close_row(scan, place)
    if is_solo(byte):
        return emit_solos(scan, run, place, aligned)
    if byte != ADDED:
        return emit_long_word(scan, run, place, aligned)
    ids_of(scan)[place] = scan.model.added[cast(u32, stage.found[start])].id
    put_alignment(scan, place, stage.origins[start], stage.found[start] >> 32, scan.word)
    scan.word += 1
    return place + 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def put_ids(ids: Points, tokens: pointer[Tokens]) -> cython.void:
    """Write all four, whatever the count: the next run overwrites the rest."""
    two_ids: u64 = cast(u64, BITS_21) << 32 | BITS_21
    low: u64 = load64(tokens)
    high: u64 = load64(cast(Bytes, tokens) + 8)
    store64(ids, low & two_ids)
    store64(ids + 2, high & two_ids)


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_ids(scan: ScanRef, runs: size, place: size) -> size:
    tokens: pointer[Tokens] = scan.stage.tokens
    ids: Points = ids_of(scan)
    run: size
    for run in range(runs):
        count: size = tokens[run].items[0] >> 29
        if likely(count):
            put_ids(ids + place, tokens + run)
            place += count
        else:
            place = emit_other(scan, run, place, False)
    return place


@cfunc
@inline
@nogil
@exceptval(check=False)
def put_spans(spans: Points, tokens: pointer[Tokens], count: size, origins: Points) -> cython.void:
    end: size = tokens.items[0] >> 21 & 0xFF
    spans[0], spans[1] = origins[0], origins[end - 1] + 1
    index: size
    if unlikely(count > 1):
        for index in range(1, 4):
            start: size = end
            end = tokens.items[index] >> 21 & 0xFF if index < count else 1
            spans[2 * index], spans[2 * index + 1] = origins[start], origins[end - 1] + 1


@cfunc
@nogil
@exceptval(check=False)
def emit_aligned(scan: ScanRef, runs: size, place: size) -> size:
    tokens: pointer[Tokens] = scan.stage.tokens
    starts: Points = scan.stage.starts
    origins: Points = scan.stage.origins
    ids: Points = ids_of(scan)
    spans: Points = cast(Points, scan.job.lanes[SPANS].data) if scan.spans else cython.NULL
    words: Points = cast(Points, scan.job.lanes[WORD_IDS].data) if scan.word_ids else cython.NULL
    word: u32 = scan.word
    run: size
    index: size
    for run in range(runs):
        count: size = tokens[run].items[0] >> 29
        if unlikely(not count):
            scan.word = word
            place = emit_other(scan, run, place, True)
            word = scan.word
            continue
        put_ids(ids + place, tokens + run)
        if spans:
            put_spans(spans + 2 * place, tokens + run, count, origins + starts[run])
        if words:
            for index in range(4):
                words[place + index] = word
        word += 1
        place += count
    scan.word = word
    return place


@cfunc
@inline
@nogil
@exceptval(check=False)
def emit_tokens(scan: ScanRef, length: size, runs: size) -> cython.void:
    if not reserve_tokens(scan, length, scan.stage.rows):
        return
    match_missed_words(scan.model, scan.stage, look_up_runs(scan.stage, runs))
    first: size = scan.job.lanes[IDS].used
    place: size = (
        emit_aligned(scan, runs, first) if scan.spans | scan.word_ids else emit_ids(scan, runs, first)
    )
    set_token_count(scan, place)
    scan.staged += length
    scan.emitted += place - first
