"""The stage: a chunk of normalised characters from one row or many, with room to work on them."""

import cython
from cython import address, cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.wordsaw.columns.cpu import likely, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import NO_MEMORY
    from wordsaw.columns.kernel.native import Bytes, Points, size, u8, u32, u64
    from wordsaw.scanner.kernel.layout import (
        ADDED,
        IDEOGRAPH,
        SLACK,
        SPACE,
        WIDE,
        ScanRef,
        Stage,
        StageRef,
        Tokens,
        Walk,
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_letter(byte: u8) -> u8:
    digit: u8 = cast(u8, byte - 0x30) < 10
    return (cast(u8, (byte | 0x20) - 0x61) < 26) | digit | (cast(u8, byte - 0x80) < 0x7F) | (byte == WIDE)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_solo(byte: u8) -> u8:
    """Whether the character is a word by itself, and not ASCII."""
    return byte | 1 == IDEOGRAPH


@cfunc
@inline
@nogil
@exceptval(check=False)
def carve(rest: pointer[Bytes], length: size) -> cython.p_void:
    lane: Bytes = rest[0]
    rest[0] += length
    return lane


@cfunc
@nogil
@exceptval(check=False)
def resize_stage(stage: StageRef, capacity: size) -> cython.bint:
    """Make room for `capacity` characters and keep those staged. False if there is no memory."""
    entries: size = (capacity + SLACK + 63) // 64 * 64
    memory: Bytes = cast(Bytes, calloc(entries + 2, 91)) if capacity < 0x7FFF0000 else cython.NULL
    if not memory:
        return False
    old: Stage = stage[0]
    rest: Bytes = memory + 128 - cast(cython.size_t, memory) % 64
    stage.memory, stage.capacity = memory, capacity
    stage.classes = cast(Bytes, carve(address(rest), entries))  # one entry before it is used too
    stage.bytes = cast(Bytes, carve(address(rest), entries))
    stage.flags = cast(Bytes, carve(address(rest), entries))
    stage.codes = cast(Points, carve(address(rest), 4 * entries))
    stage.origins = cast(Points, carve(address(rest), 4 * entries))
    stage.starts = cast(Points, carve(address(rest), 4 * entries))
    stage.misses = cast(Points, carve(address(rest), 4 * entries))
    stage.found = cast(pointer[u64], carve(address(rest), 8 * entries))
    stage.pieces = cast(pointer[u64], carve(address(rest), 16 * entries))
    stage.tokens = cast(pointer[Tokens], carve(address(rest), 16 * entries))
    stage.walks = cast(pointer[Walk], carve(address(rest), 32 * entries))
    index: size
    for index in range(stage.count):
        copy_entry(address(old), index, stage, index)
    free(old.memory)
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def copy_entry(source: StageRef, index: size, target: StageRef, place: size) -> cython.void:
    target.bytes[place], target.codes[place] = source.bytes[index], source.codes[index]
    target.origins[place] = source.origins[index]
    if source.bytes[index] == ADDED:
        target.found[place] = source.found[index]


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
def push(stage: StageRef, byte: u8, code: u32, origin: size) -> cython.void:
    count: size = stage.count
    stage.codes[count], stage.origins[count] = code, origin
    stage.bytes[count] = byte
    stage.count = count + 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def before_spaces(stage: StageRef, begin: size, end: size) -> size:
    """Where the spaces that run up to `end` begin."""
    while end > begin and stage.bytes[end - 1] == SPACE:
        end -= 1
    return end


@cfunc
@inline
@nogil
@exceptval(check=False)
def end_before_spaces(stage: StageRef, start: size, end: size) -> size:
    """`before_spaces` for a run, with no branch on whether one space follows it or none."""
    end -= stage.bytes[end - 1] == SPACE
    return before_spaces(stage, start, end) if unlikely(stage.bytes[end - 1] == SPACE) else end


@cfunc
@nogil
@exceptval(check=False)
def last_word_start(stage: StageRef, settled: size) -> size:
    """The start of the open row's last word before `settled`: more text may yet change that word."""
    start: size = before_spaces(stage, stage.row_begin, settled)
    start -= start > stage.row_begin
    while start > stage.row_begin and is_letter(stage.bytes[start]) and is_letter(stage.bytes[start - 1]):
        start -= 1
    return start


@cfunc
@nogil
@exceptval(check=False)
def carry_tail(stage: StageRef, done: size, settled: size, longest: size) -> cython.void:
    """Move what follows `done` to the front.

    Of a settled word or gap that is over `longest`, only the ends can matter, so an endless one stays small.
    """
    count: size = 0
    streak: size = 0
    searched: size = 0
    floor: size = 0
    index: size
    for index in range(done, stage.count):
        alike: cython.bint = index + 1 < settled and (stage.bytes[index] == SPACE) == (
            stage.bytes[index + 1] == SPACE
        )
        streak = streak + 1 if alike and index != stage.floor else 0
        if streak - 2 <= longest:
            copy_entry(stage, index, stage, count)
            count += 1
        searched = count if index < settled else searched
        floor = count if index < stage.floor else floor
    stage.count, stage.searched, stage.floor, stage.row_begin, stage.rows = count, searched, floor, 0, 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def clear_stage(stage: StageRef) -> cython.void:
    stage.count = stage.searched = stage.floor = stage.row_begin = stage.rows = 0
