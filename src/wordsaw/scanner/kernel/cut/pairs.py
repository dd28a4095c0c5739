"""The cut for every other pipeline: a table gives each pair of neighbouring bytes its flags.

`scanner/cuts.py` fills that table.
"""

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, sizeof
from cython.cimports.libc.string import memcpy, memmove
from cython.cimports.wordsaw.columns.cpu import load, shift_left16, top_bits, trailing_zeros

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Positions, size, u8, u16, u32, u64
    from wordsaw.scanner.kernel.characters import SPACE
    from wordsaw.scanner.kernel.cut.bits import bits_below, list_few
    from wordsaw.scanner.kernel.layout import AddedPlace, ScanRef, StageRef
    from wordsaw.scanner.kernel.stage import make_room


RUN = declare(cython.const[u8], 0x80)  # a run starts here
WORD = declare(cython.const[u8], 0x40)  # and so does a word
PREFIX = declare(cython.const[u8], 0x20)  # a space goes before this character
LOOK_AROUND = declare(cython.const[u8], 0x10)  # two characters do not settle it
MAY_PART = declare(cython.const[u8], 0x08)  # a run can start inside the word if no piece spans the pair
STARTS = declare(cython.const[u8], 0xC0)  # RUN and WORD
PAIR_FLAGS: dict[str, int] = {
    "start": STARTS,
    "prefix": PREFIX,
    "look around": LOOK_AROUND,
    "may part": MAY_PART,
}


@cfunc
@inline
@nogil
@exceptval(check=False)
def flags_of_pair(scan: ScanRef, place: size) -> u8:
    return scan.tables.pair_flags[load16(scan.stage.bytes + place - 1)]


@cfunc
@inline
@nogil
@exceptval(check=False)
def load16(source: Bytes) -> u16:
    value: u16 = 0
    memcpy(address(value), source, sizeof(u16))
    return value


@cfunc
@inline
@nogil
@exceptval(check=False)
def flag_pairs(scan: ScanRef, length: size) -> cython.void:
    table: Bytes = scan.tables.pair_flags
    before: Bytes = scan.stage.bytes - 1
    flags: Bytes = scan.stage.flags
    block: size
    index: size
    for block in range(0, length, 16):
        for index in range(16):
            flags[block + index] = table[load16(before + block + index)]


@cfunc
@inline
@nogil
@exceptval(check=False)
def flagged_bits(flags: Bytes, flag: u8) -> u64:
    """A bit for each of 64 characters that has `flag`."""
    bits: u64 = 0
    part: size
    for part in range(0, 64, 16):
        bits |= cast(u64, top_bits(shift_left16(load(flags + part), 7 - trailing_zeros(flag)))) << part
    return bits


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_flagged(stage: StageRef, length: size, flag: u8, places: Positions) -> size:
    """Write the place of each of the few characters that have `flag`, and return their number."""
    end: Positions = places
    block: size
    for block in range(0, length, 64):
        bits: u64 = flagged_bits(stage.flags + block, flag) & bits_below(length - block)
        end = list_few(bits, block, end)
    return end - places


@cfunc
@inline
@nogil
@exceptval(check=False)
def mark_flagged(stage: StageRef, flag: u8) -> cython.void:
    """Set the bit in `begins` of each character that has `flag`."""
    block: size
    for block in range(0, stage.searched, 64):
        stage.begins[block // 64] = flagged_bits(stage.flags + block, flag)


@cfunc
@nogil
@exceptval(check=False)
def move_entries(scan: ScanRef, start: size, end: size, distance: size) -> cython.void:
    stage: StageRef = scan.stage
    if stage.has_added:
        memmove(stage.added + start + distance, stage.added + start, (end - start) * sizeof(AddedPlace))
    if scan.spans | scan.tables.prefix_at_origin:
        memmove(stage.origins + start + distance, stage.origins + start, (end - start) * sizeof(u32))
    memmove(stage.codes + start + distance, stage.codes + start, (end - start) * sizeof(u32))
    memmove(stage.bytes + start + distance, stage.bytes + start, end - start)
    memmove(stage.flags + start + distance, stage.flags + start, end - start)


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_prefixes(scan: ScanRef) -> size:
    stage: StageRef = scan.stage
    count: size = list_flagged(stage, stage.searched, PREFIX, stage.places)
    if not scan.tables.prefix_at_origin:
        return count
    kept: size = 0
    index: size
    for index in range(count):
        stage.places[kept] = stage.places[index]
        kept += stage.origins[stage.places[index]] == 0
    return kept


@cfunc
@nogil
@exceptval(check=False)
def insert_prefixes(scan: ScanRef) -> cython.bint:
    """Put a space before each character that needs one, with that character's origin."""
    stage: StageRef = scan.stage
    count: size = list_prefixes(scan)
    if stage.count + count > stage.capacity and not (make_room(scan, count) and list_prefixes(scan)):
        return False
    end: size = stage.count
    row_begin: size = stage.row_begin
    floor: size = stage.floor
    index: size
    for index in range(count - 1, -1, -1):
        place: size = stage.places[index]
        move_entries(scan, place, end, index + 1)
        space: size = place + index
        stage.bytes[space], stage.codes[space], stage.flags[space] = scan.tables.prefix_byte, SPACE, STARTS
        stage.origins[space], stage.flags[space + 1] = (
            stage.origins[space + 1],
            flags_of_pair(scan, space + 1),
        )
        stage.row_begin += place < row_begin
        stage.floor += place < floor
        end = place
    stage.count += count
    stage.searched += count
    return True
