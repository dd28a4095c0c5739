"""Takes a job's rows through the stage, chunk by chunk."""

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import prefetch, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import JobRef, Text
    from wordsaw.columns.kernel.native import size, u8, u32
    from wordsaw.scanner.kernel.emit import emit_tokens
    from wordsaw.scanner.kernel.fill import fill
    from wordsaw.scanner.kernel.layout import (
        BARRIER,
        CHUNK,
        IDEOGRAPH,
        IDS,
        ROW_END,
        SPACE,
        ModelRef,
        ReaderRef,
        ScanRef,
        StageRef,
    )
    from wordsaw.scanner.kernel.normalized_tokens import find_normalized_tokens
    from wordsaw.scanner.kernel.reader import characters_between, peek
    from wordsaw.scanner.kernel.rows import open_row, reserve_tokens, set_token_count
    from wordsaw.scanner.kernel.runs import cut_runs
    from wordsaw.scanner.kernel.stage import (
        carry_tail,
        clear_stage,
        last_word_start,
        make_room,
        push,
    )
    from wordsaw.scanner.kernel.words import before_unused, emit_words

NO_LIMIT = declare(cython.const[size], 0x7FFFFFFFFFFF)


@cfunc
@nogil
@exceptval(check=False)
def flush(scan: ScanRef, row_is_open: cython.bint) -> cython.void:
    """Emit what is staged, apart from the end of an open row, which stays."""
    stage: StageRef = scan.stage
    settled: size = find_normalized_tokens(scan, row_is_open) if scan.model.normalized.first else stage.count
    done: size = last_word_start(stage, settled) if row_is_open else stage.count
    if row_is_open and scan.model.digits.count:
        done = before_unused(stage, done)
    runs: size = cut_runs(stage, done)
    if scan.words_only:
        emit_words(scan, done, runs)
    else:
        emit_tokens(scan, done, runs)
    if row_is_open:
        carry_tail(stage, done, settled, NO_LIMIT if scan.words_only else scan.model.max_word)
    else:
        clear_stage(stage)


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
def open_reader(reader: ReaderRef, text: pointer[Text]) -> cython.void:
    reader.text = text[0]
    reader.position = reader.index = reader.searched = reader.floor = reader.floor_index = 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def scan_rest(scan: ScanRef, wanted: size) -> cython.void:
    """Stage the rest of the reader's text and the row's end, but stop once the row has `wanted` tokens."""
    stage: StageRef = scan.stage
    reader: ReaderRef = address(scan.reader)
    target: size = CHUNK + CHUNK // 4
    missing: size = wanted
    while True:
        if missing < reader.text.length:
            target = min(
                target, stage.count + max(likely_length(scan, missing), stage.count - stage.row_begin)
            )
        if not make_room(scan, target - stage.count):
            return
        fill(scan, target)
        if reader.position >= reader.text.length or scan.job.fault:
            break
        flush(scan, True)
        missing = wanted - (scan.job.lanes[IDS].used - scan.row_start) if wanted < NO_LIMIT else wanted
        if missing <= 0:
            clear_stage(stage)
            break
        target = max(CHUNK, 2 * stage.count)
    if make_room(scan, 1):
        push(stage, ROW_END, BARRIER, 0)
        stage.row_begin = stage.count
        stage.rows += 1


@cfunc
@nogil
@exceptval(check=False)
def break_before(model: ModelRef, text: pointer[Text], position: size) -> size:
    """The last place before `position` from which scanning gives the same tokens as from the start."""
    while position > 0:
        position -= 1
        found: u32 = peek(text, position)
        kind: u8 = cast(u8, model.rules[found >> 3])
        if found and (kind == SPACE or (kind == IDEOGRAPH and model.break_at_ideograph)):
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
        start: size = break_before(scan.model, text, text.length - length)
        open_reader(address(scan.reader), text)
        scan.reader.position = scan.reader.floor = start
        scan.reader.index = scan.reader.floor_index = characters_between(text, 0, start) if scan.spans else 0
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
    from_end: cython.bint = scan.keep_end and scan.model.break_at_space and not scan.word_ids
    row: size
    for row in range(job.count):
        text: pointer[Text] = job.rows + row
        if row + 3 < job.count:
            prefetch_text(text + 3)
        if unlikely(from_end) and text.length > 2 * likely_length(scan, scan.limit):
            scan_suffix(scan, text)
        else:
            open_reader(address(scan.reader), text)
            scan_rest(scan, NO_LIMIT if scan.keep_end else scan.limit)
        if job.fault:
            return
        if scan.stage.count >= CHUNK or row + 1 == job.count:
            flush(scan, False)
