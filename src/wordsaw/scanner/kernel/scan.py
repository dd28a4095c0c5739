"""Takes a job's rows through the stage, chunk by chunk."""

import cython
from cython import address, cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import prefetch, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import JobRef, Text
    from wordsaw.columns.kernel.native import size, u8, u32
    from wordsaw.columns.kernel.utf8 import decoded_point
    from wordsaw.scanner.kernel.characters import (
        BARRIER,
        DROPPED,
        GAP,
        IDEOGRAPH,
        ROW_END,
        SPACE,
        byte_of,
        is_between,
    )
    from wordsaw.scanner.kernel.cursor import CursorRef, characters_between, open_cursor, peek, peek_back
    from wordsaw.scanner.kernel.cut.runs import cut_runs
    from wordsaw.scanner.kernel.emit import emit_tokens, starts_word
    from wordsaw.scanner.kernel.fill import fill
    from wordsaw.scanner.kernel.layout import CHUNK, NO_LIMIT, ScanRef, StageRef, TablesRef
    from wordsaw.scanner.kernel.memory import is_in
    from wordsaw.scanner.kernel.neighbours import end_segment, is_attached_at
    from wordsaw.scanner.kernel.normalized_tokens import find_normalized_tokens
    from wordsaw.scanner.kernel.rows import IDS, expect_tokens, open_row, reserve_tokens, set_token_count
    from wordsaw.scanner.kernel.stage import carry_tail, clear_stage, make_room, push
    from wordsaw.scanner.kernel.words import emit_words


@cfunc
@nogil
@exceptval(check=False)
def flush(scan: ScanRef, row_is_open: cython.bint) -> cython.void:
    """Emit what is staged, apart from the end of an open row, which stays."""
    stage: StageRef = scan.stage
    has_tokens: cython.bint = scan.tables.normalized.root_base
    stage.searched = find_normalized_tokens(scan, row_is_open) if has_tokens else stage.count
    runs: size = cut_runs(scan, row_is_open)
    done: size = stage.starts[runs]
    if scan.job.fault:
        return
    if scan.words_only:
        emit_words(scan, done, runs)
    else:
        emit_tokens(scan, runs)
    if not row_is_open:
        clear_stage(stage)
        return
    if done:
        stage.inside_word = done > stage.row_begin and not starts_word(scan, done)
    carry_tail(stage, done, NO_LIMIT if scan.words_only else scan.tables.pieces.max_word)


@cfunc
@inline
@nogil
@exceptval(check=False)
def likely_length(scan: ScanRef, tokens: size) -> size:
    """A little more than the characters that `tokens` tokens have taken so far."""
    return cast(size, tokens * 1.125 * (scan.staged + 256) / (max(scan.emitted, 0) + 64)) + 32


@cfunc
@inline
@nogil
@exceptval(check=False)
def scan_rest(scan: ScanRef, wanted: size) -> cython.void:
    """Stage the rest of the cursor's text and the row's end, but stop once the row has `wanted` tokens."""
    stage: StageRef = scan.stage
    cursor: CursorRef = address(scan.cursor)
    target: size = CHUNK + CHUNK // 4
    missing: size = wanted
    while True:
        if missing < cursor.text.length:
            target = min(
                target, stage.count + max(likely_length(scan, missing), stage.count - stage.row_begin)
            )
        fill(scan, target)
        if cursor.position >= cursor.text.length or scan.job.fault:
            break
        flush(scan, True)
        missing = wanted - (scan.job.lanes[IDS].used - scan.row_start) if wanted < NO_LIMIT else wanted
        if missing <= 0:
            clear_stage(stage)
            break
        target = max(CHUNK, 2 * stage.count)
    end_segment(scan)
    if make_room(scan, 1):
        push(stage, ROW_END, BARRIER, 0)
        stage.row_begin = stage.count
        stage.rows += 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_lone_space(scan: ScanRef, position: size) -> cython.bint:
    """Whether a space at `position` has plain ASCII on both sides, so that it starts a word in any cut."""
    text: pointer[Text] = address(scan.cursor.text)
    before: u32 = scan.tables.rules[decoded_point(peek_back(text, position))]
    after: u32 = scan.tables.rules[decoded_point(peek(text, position + 1))]
    plain: cython.bint = before < DROPPED and after < DROPPED
    plain &= is_between(byte_of(before), ord("0"), ord("z")) and is_between(
        byte_of(after), ord("0"), ord("z")
    )
    return plain and decoded_point(peek(text, position)) == SPACE


@cfunc
@nogil
@exceptval(check=False)
def break_before(scan: ScanRef, position: size) -> size:
    """The last place before `position` from which scanning gives the same tokens as from the start."""
    tables: TablesRef = scan.tables
    while position > 0:
        position -= 1
        found: u32 = peek(address(scan.cursor.text), position)
        byte: u8 = byte_of(tables.rules[decoded_point(found)])
        if not found or is_attached_at(scan, position):
            continue
        if byte == GAP and is_in(address(tables.space), decoded_point(found)):
            break
        if (byte == IDEOGRAPH and tables.break_at_ideograph) or (
            byte == SPACE and is_lone_space(scan, position)
        ):
            break
    return max(position, 0)


@cfunc
@nogil
@exceptval(check=False)
def scan_suffix(scan: ScanRef, text: pointer[Text]) -> cython.void:
    """Scan ever longer suffixes of a row, until one has enough tokens."""
    flush(scan, False)
    length: size = likely_length(scan, scan.limit + 1)
    scan.too_short = True
    while scan.too_short and not scan.job.fault:
        open_cursor(address(scan.cursor), text)
        start: size = break_before(scan, text.length - length)
        scan.cursor.position = scan.cursor.floor = start
        scan.cursor.index = scan.cursor.floor_index = (
            characters_between(text, 0, start) if scan.spans else start
        )
        scan.too_short = start > 0
        scan_rest(scan, NO_LIMIT)
        flush(scan, False)
        length = 2 * (text.length - start)


@cfunc
@inline
@nogil
@exceptval(check=False)
def prefetch_text(text: pointer[Text]) -> cython.void:
    """Fetch the start of a text. The CPU finds the rest of a long one by itself."""
    prefetch(text.data)
    prefetch(text.data + 64)
    offset: size
    for offset in range(128, min(text.length << (text.form >> 1 & 3), 2048), 64):
        prefetch(text.data + offset)


@cfunc
@nogil
@exceptval(check=False)
def scan_job(scan: ScanRef) -> cython.void:
    job: JobRef = scan.job
    clear_stage(scan.stage)
    if not scan.words_only:
        if not reserve_tokens(scan, 0, 0):
            return
        set_token_count(scan, open_row(scan, job.lanes[IDS].used))
    from_end: cython.bint = scan.keep_end and scan.tables.break_at_space and not scan.word_ids
    is_sized: cython.bint = scan.words_only or scan.counts_only
    first: size = job.lanes[IDS].used
    row: size
    for row in range(job.count):
        text: pointer[Text] = job.rows + row
        if row + 3 < job.count:
            prefetch_text(text + 3)
        if unlikely(from_end) and text.length > 2 * likely_length(scan, scan.limit):
            scan_suffix(scan, text)
        else:
            open_cursor(address(scan.cursor), text)
            scan_rest(scan, NO_LIMIT if scan.keep_end else scan.limit)
        if job.fault:
            return
        if scan.stage.count >= CHUNK or row + 1 == job.count:
            flush(scan, False)
            if not is_sized and row + 1 < job.count:
                is_sized = expect_tokens(scan, job.lanes[IDS].used - first, row + 1)
