"""The stage: a chunk of normalised characters from one row or many, with room to work on them."""

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    both,
    likely,
    narrow16,
    narrow32,
    repeat8,
    repeat32,
    store,
    unlikely,
)

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import NO_MEMORY, LaneRef, grow
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, size, u8, u32, u64
    from wordsaw.scanner.kernel.characters import ADDED, GAP, RESUMED, ROW_END
    from wordsaw.scanner.kernel.layout import SLACK, AddedPlace, ScanRef, Stage, StageRef
    from wordsaw.scanner.kernel.memory import is_in
    from wordsaw.scanner.kernel.spellings import Miss, MissRef, Piece, Spelling


MOST_PIECES = declare(cython.const[size], 4)  # for one character, which has up to four bytes
CACHE_LINE = declare(cython.const[size], 64)
LARGEST_STAGE = declare(cython.const[size], 0x3FFF0000)  # so that a word's pieces can be counted in 32 bits


@cfunc
@inline
@nogil
@exceptval(check=False)
def carve(rest: pointer[Bytes], length: size) -> cython.p_void:
    """The next `length` bytes. A line before them is spare, as loops look at the entry before the first."""
    lane: Bytes = rest[0] + CACHE_LINE
    rest[0] = lane + length
    return lane


@cfunc
@nogil
@exceptval(check=False)
def lay_out(stage: StageRef, start: Bytes, entries: size) -> size:
    """Put the lanes one after another from `start`, and return their size."""
    rest: Bytes = start
    stage.bytes = cast(Bytes, carve(address(rest), entries))
    stage.flags = cast(Bytes, carve(address(rest), entries))
    stage.begins = cast(pointer[u64], carve(address(rest), entries))
    stage.padding = cast(Bytes, carve(address(rest), entries)) + entries - sizeof(Vector)
    stage.codes = cast(Points, carve(address(rest), entries * sizeof(u32)))
    stage.origins = cast(Positions, carve(address(rest), entries * sizeof(u32)))
    stage.starts = cast(Positions, carve(address(rest), entries * sizeof(u32)))
    stage.slots = cast(Positions, carve(address(rest), entries * sizeof(u32)))
    stage.places = cast(Positions, carve(address(rest), entries * sizeof(u32)))
    stage.added = cast(pointer[AddedPlace], carve(address(rest), entries * sizeof(AddedPlace)))
    stage.spellings = cast(pointer[Spelling], carve(address(rest), entries * sizeof(Spelling)))
    stage.misses = cast(MissRef, carve(address(rest), entries * sizeof(Miss)))
    stage.pieces = cast(pointer[Piece], carve(address(rest), entries * MOST_PIECES * sizeof(Piece)))
    return rest - start


@cfunc
@nogil
@exceptval(check=False)
def resize_stage(stage: StageRef, capacity: size) -> cython.bint:
    """Make room for `capacity` characters and keep those staged. False if there is no memory."""
    entries: size = (capacity + SLACK) // CACHE_LINE * CACHE_LINE + CACHE_LINE
    old: Stage = stage[0]
    length: size = lay_out(stage, cast(Bytes, stage), entries) + CACHE_LINE  # only to measure it
    stage.memory = cast(Bytes, calloc(length, 1)) if capacity < LARGEST_STAGE else cython.NULL
    if not stage.memory:
        stage[0] = old
        return False
    lay_out(stage, stage.memory + -cast(cython.size_t, stage.memory) % CACHE_LINE, entries)
    stage.capacity = capacity
    store(stage.padding, repeat8(GAP))
    index: size
    for index in range(-1, stage.count if old.memory else -1):
        copy_entry(address(old), index, stage, index)
    free(old.memory)
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def copy_entry(source: StageRef, index: size, target: StageRef, place: size) -> cython.void:
    target.bytes[place], target.codes[place] = source.bytes[index], source.codes[index]
    target.origins[place], target.flags[place] = source.origins[index], source.flags[index]
    if source.bytes[index] == ADDED:
        target.added[place] = source.added[index]


@cfunc
@inline
@nogil
@exceptval(check=False)
def make_room(scan: ScanRef, more: size) -> cython.bint:
    stage: StageRef = scan.stage
    if likely(stage.count + more <= stage.capacity) or resize_stage(stage, 2 * (stage.count + more)):
        return True
    scan.job.fault = NO_MEMORY
    return False


@cfunc
@inline
@nogil
@exceptval(check=False)
def borrow_scratch(scan: ScanRef, length: size) -> Bytes:
    """Bytes for a matcher's own use; or NULL, with the job's fault set."""
    scratch: LaneRef = address(scan.stage.scratch)
    if likely(length < scratch.capacity) or grow(scratch, length + length // 4 + 1):
        return scratch.data
    scan.job.fault = NO_MEMORY
    return cython.NULL


@cfunc
@inline
@nogil
@exceptval(check=False)
def push(stage: StageRef, byte: u8, code: u32, origin: size) -> cython.void:
    count: size = stage.count
    stage.codes[count], stage.origins[count] = code, origin
    stage.bytes[count] = byte
    stage.count = count + 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def note_added(stage: StageRef, place: size, entry: u32, end: u32) -> cython.void:
    stage.added[place].entry, stage.added[place].end, stage.has_added = entry, end, True


@cfunc
@inline
@nogil
@exceptval(check=False)
def take_back(scan: ScanRef, count: size) -> cython.void:
    stage: StageRef = scan.stage
    stage.count = max(stage.count - count, stage.row_begin, stage.searched)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_mixed(stage: StageRef) -> cython.bint:
    """Whether enough of the stage may be wide to repay the work that is done for wide characters."""
    return 4 * stage.by_rules > stage.count


@cfunc
@inline
@nogil
@exceptval(check=False)
def low_bytes_of(a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    """The low bytes of 16 items."""
    low: Vector = repeat32(0xFF)
    return narrow16(narrow32(both(a, low), both(b, low)), narrow32(both(c, low), both(d, low)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def before_gap(stage: StageRef, begin: size, end: size) -> size:
    """Where the gap that runs up to `end` begins."""
    while end > begin and stage.bytes[end - 1] == GAP:
        end -= 1
    return end


@cfunc
@inline
@nogil
@exceptval(check=False)
def end_before_gap(stage: StageRef, start: size, end: size) -> size:
    """`before_gap` for a run, with no branch on whether one space follows it or none."""
    end -= stage.bytes[end - 1] == GAP
    return before_gap(stage, start, end) if unlikely(stage.bytes[end - 1] == GAP) else end


@cfunc
@nogil
@exceptval(check=False)
def before_white_space(scan: ScanRef, end: size) -> size:
    """Where the open row's white space that runs up to `end` begins."""
    while end > scan.stage.row_begin and is_in(address(scan.tables.space), scan.stage.codes[end - 1]):
        end -= 1
    return end


@cfunc
@nogil
@exceptval(check=False)
def carry_tail(stage: StageRef, done: size, longest: size) -> cython.void:
    """Move what follows `done` to the front.

    Of a settled word or gap that is over `longest`, only the ends can matter, so an endless one stays small.
    """
    count: size = 0
    streak: size = 0
    searched: size = 0
    floor: size = 0
    if done:
        (stage.bytes - 1)[0] = ROW_END if done == stage.row_begin else RESUMED
    index: size
    for index in range(done, stage.count):
        alike: cython.bint = index + 1 < stage.searched and (stage.bytes[index] == GAP) == (
            stage.bytes[index + 1] == GAP
        )
        streak = streak + 1 if alike and index != stage.floor else 0
        if streak - 2 <= longest:
            copy_entry(stage, index, stage, count)
            count += 1
        searched = count if index < stage.searched else searched
        floor = count if index < stage.floor else floor
    stage.count, stage.searched, stage.floor, stage.row_begin, stage.rows = count, searched, floor, 0, 0
    stage.by_rules = 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def clear_stage(stage: StageRef) -> cython.void:
    stage.count = stage.searched = stage.floor = stage.row_begin = stage.rows = stage.by_rules = 0
    (stage.bytes - 1)[0], stage.inside_word, stage.has_added = ROW_END, False, False
