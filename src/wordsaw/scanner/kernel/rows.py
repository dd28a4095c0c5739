"""Opens and closes rows of token ids: the template, the limit and the row splits."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memmove
from cython.cimports.wordsaw.columns.cpu import load, store, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import NULL_TEXT, JobRef, LaneRef, reserve
    from wordsaw.columns.kernel.native import Bytes, Ids, Positions, i64, size, u32
    from wordsaw.scanner.kernel.layout import CHUNK, SLACK, ScanRef


# The lanes of a job that gives token ids.
IDS = declare(cython.const[size], 0)
SPLITS = declare(cython.const[size], 1)
SPANS = declare(cython.const[size], 2)
WORD_IDS = declare(cython.const[size], 3)
MOST_EXPECTED = declare(cython.const[size], 1048576)  # tokens for which room is made on a guess
NO_WORD = declare(cython.const[u32], 0xFFFFFFFF)  # -1, which is also the word before a row's first


@cfunc
@inline
@nogil
@exceptval(check=False)
def ids_of(scan: ScanRef) -> Ids:
    return cast(Ids, scan.job.lanes[IDS].data)


@cfunc
@inline
@nogil
@exceptval(check=False)
def put_alignment(scan: ScanRef, place: size, start: u32, end: u32, word: u32) -> cython.void:
    if scan.spans:
        span: Positions = cast(Positions, scan.job.lanes[SPANS].data) + 2 * place
        span[0], span[1] = start, end
    if scan.word_ids:
        cast(Positions, scan.job.lanes[WORD_IDS].data)[place] = word


@cfunc
@inline
@nogil
@exceptval(check=False)
def set_token_count(scan: ScanRef, count: size) -> cython.void:
    lanes: LaneRef = scan.job.lanes
    lanes[IDS].used = count
    lanes[SPANS].used = count if scan.spans else 0
    lanes[WORD_IDS].used = count if scan.word_ids else 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def reserve_tokens(scan: ScanRef, characters: size, rows: size) -> cython.bint:
    """Make room for all that the stage can give: the tokens of its characters, and the rows' templates."""
    job: JobRef = scan.job
    templates: size = (rows + 1) * (scan.tables.before + scan.tables.after)
    most: size = characters * scan.tables.pieces.most_for_a_character + templates + SLACK
    if not reserve(job, IDS, most) or not reserve(job, SPLITS, rows):
        return False
    if scan.spans and not reserve(job, SPANS, most):
        return False
    return not scan.word_ids or reserve(job, WORD_IDS, most) != cython.NULL


@cfunc
@nogil
@exceptval(check=False)
def expect_tokens(scan: ScanRef, tokens: size, rows: size) -> cython.bint:
    """Make room for what the job's other rows will likely give, so that the lanes need not move again."""
    done: size = rows
    rest: size = scan.job.count - rows
    row: size
    for row in range(scan.job.count):
        length: size = min(scan.job.rows[row].length, scan.limit * 8)
        done += length * (row < rows)
        rest += length * (row >= rows)
    likely_tokens: size = min(cast(size, 1.125 * tokens * rest / done), MOST_EXPECTED)
    return reserve_tokens(scan, likely_tokens // scan.tables.pieces.most_for_a_character + 2 * CHUNK, 0)


@cfunc
@inline
@nogil
@exceptval(check=False)
def put_template(scan: ScanRef, place: size, template: Ids, length: size) -> size:
    if not scan.add_special or scan.job.rows[scan.row].form == NULL_TEXT:
        return place
    store(ids_of(scan) + place, load(template))  # which is all of a usual one
    index: size
    if unlikely(length > 4 or scan.spans | scan.word_ids):
        for index in range(length):
            ids_of(scan)[place + index] = template[index]
            put_alignment(scan, place + index, 0, 0, NO_WORD)
    return place + length


@cfunc
@inline
@nogil
@exceptval(check=False)
def open_row(scan: ScanRef, place: size) -> size:
    if scan.row < scan.job.count:
        place = put_template(scan, place, scan.tables.template, scan.tables.before)
    scan.row_start, scan.word = place, NO_WORD
    return place


@cfunc
@nogil
@exceptval(check=False)
def keep_last_tokens(scan: ScanRef, end: size) -> cython.void:
    index: size
    for index in range(WORD_IDS + 1):
        lane: LaneRef = scan.job.lanes + index
        if index == IDS or (index == SPANS and scan.spans) or (index == WORD_IDS and scan.word_ids):
            kept: Bytes = lane.data + (end - scan.limit) * lane.width
            memmove(lane.data + scan.row_start * lane.width, kept, scan.limit * lane.width)


@cfunc
@inline
@nogil
@exceptval(check=False)
def close_row(scan: ScanRef, place: size) -> size:
    """End the row whose tokens reach `place`, open the next, and return where its tokens go."""
    if unlikely(scan.too_short):
        if place - scan.row_start <= scan.limit:  # the first token of a suffix may have the wrong span
            return scan.row_start
        scan.too_short = False
    if place - scan.row_start > scan.limit:
        scan.emitted += place - scan.row_start - scan.limit
        if scan.keep_end:
            keep_last_tokens(scan, place)
        place = scan.row_start + scan.limit
    place = put_template(scan, place, scan.tables.template + scan.tables.before, scan.tables.after)
    splits: LaneRef = scan.job.lanes + SPLITS
    cast(pointer[i64], splits.data)[splits.used] = place
    splits.used += 1
    scan.row += 1
    return open_row(scan, 0 if scan.counts_only else place)
