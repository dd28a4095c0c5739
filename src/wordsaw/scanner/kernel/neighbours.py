"""The normalising that no table can do, because it depends on a character's neighbours."""

import cython
from cython import address, cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    both,
    either,
    equal8,
    load,
    repeat8,
    top_bits,
    unlikely,
)

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import NO_MEMORY
    from wordsaw.columns.kernel.native import Bytes, size, u8, u32
    from wordsaw.columns.kernel.utf8 import decoded_point, decoded_width
    from wordsaw.scanner.kernel.characters import (
        ADDED,
        DROPPED,
        GAP,
        ROW_END,
        SPACE,
        WIDE_SPACE,
        are_between,
        byte_of,
        is_between,
        is_expansion,
        payload_of,
    )
    from wordsaw.scanner.kernel.cursor import CursorRef, advance, peek, peek_back
    from wordsaw.scanner.kernel.layout import ScanRef, StageRef, TablesRef
    from wordsaw.scanner.kernel.memory import is_in
    from wordsaw.scanner.kernel.stage import before_white_space, copy_entry, make_room, push, take_back
    from wordsaw.unicode.kernel.stretches import Stretch, is_attached, normalize_stretch, reserve_stretch


@cfunc
@nogil
@exceptval(check=False)
def read_stretch(scan: ScanRef, start: size, end: size, first_index: size) -> cython.bint:
    """Put the text from `start` to `end` through the chain, into the scan's stretch."""
    stretch: pointer[Stretch] = scan.stretch
    stretch.length = 0
    if reserve_stretch(stretch, end - start):
        while start < end:
            found: u32 = peek(address(scan.cursor.text), start)
            stretch.points[stretch.length] = decoded_point(found)
            stretch.origins[stretch.length] = first_index + stretch.length
            stretch.length += 1
            start += max(1, decoded_width(found))
        if normalize_stretch(scan.tables.chain, stretch):
            return True
    scan.job.fault = NO_MEMORY
    return False


@cfunc
@nogil
@exceptval(check=False)
def length_by_table(scan: ScanRef, start: size) -> size:
    """How many characters the rules make of the text from `start` to the cursor."""
    length: size = 0
    while start < scan.cursor.position:
        found: u32 = peek(address(scan.cursor.text), start)
        rule: u32 = scan.tables.rules[decoded_point(found)]
        length += (
            scan.tables.expansions[payload_of(rule)].left
            if is_expansion(rule)
            else cast(u8, not rule & DROPPED)
        )
        start += max(1, decoded_width(found))
    return length


@cfunc
@nogil
@exceptval(check=False)
def normal_length(scan: ScanRef, start: size) -> size:
    """How many characters the normaliser makes of the text from `start` to the cursor."""
    if scan.tables.chain and read_stretch(scan, start, scan.cursor.position, 0):
        return scan.stretch.length
    return length_by_table(scan, start)


@cfunc
@nogil
@exceptval(check=False)
def is_attached_at(scan: ScanRef, position: size) -> cython.bint:
    """Whether the characters on both sides of `position` must be normalised together."""
    if not scan.tables.chain or position <= scan.cursor.floor:
        return False
    before: u32 = peek_back(address(scan.cursor.text), position)
    after: u32 = peek(address(scan.cursor.text), position)
    return before and after and is_attached(scan.tables.chain, decoded_point(before), decoded_point(after))


@cfunc
@nogil
@exceptval(check=False)
def stage_stretch(scan: ScanRef, end: size) -> cython.void:
    """Stage the text up to `end` through the chain, and with it again what is attached before the cursor."""
    cursor: CursorRef = address(scan.cursor)
    start: size = cursor.position
    first_index: size = cursor.index
    while is_attached_at(scan, start):
        start -= decoded_width(peek_back(address(cursor.text), start))
        first_index -= 1
    take_back(scan, length_by_table(scan, start))
    if not read_stretch(scan, start, end, first_index) or not make_room(scan, scan.stretch.length):
        return
    index: size
    for index in range(scan.stretch.length):
        code: u32 = scan.stretch.points[index]
        rule: u32 = scan.tables.unmapped_rules[code]
        push(scan.stage, byte_of(rule), code ^ payload_of(rule), scan.stretch.origins[index])
        scan.stage.count -= rule >= DROPPED
    advance(cursor, end)


@cfunc
@inline
@nogil
@exceptval(check=False)
def end_segment(scan: ScanRef) -> cython.void:
    """A segment ends with its row, or at a raw added token."""
    if unlikely(scan.tables.strip_right):
        take_back(scan, scan.stage.count - before_white_space(scan, scan.stage.count))


@cfunc
@inline
@nogil
@exceptval(check=False)
def may_be_blank(sixteen: Vector) -> Vector:
    """White space, and the markers between segments."""
    return either(are_between(sixteen, WIDE_SPACE, SPACE), equal8(sixteen, repeat8(GAP)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def may_be_spare(staged: Bytes) -> u32:
    """Bits for the 16 characters that may be white space after more of it, or at a segment's start."""
    return top_bits(both(may_be_blank(load(staged - 1)), may_be_blank(load(staged))))


@cfunc
@nogil
@exceptval(check=False)
def drop_spare_spaces(scan: ScanRef, begin: size) -> cython.void:
    """From `begin` on, keep only the last space of each run, and none that opens a segment, as is asked."""
    stage: StageRef = scan.stage
    tables: TablesRef = scan.tables
    while begin < stage.count and not may_be_spare(stage.bytes + begin):
        begin += 16
    count: size = min(begin, stage.count)
    index: size
    for index in range(begin, stage.count):
        code: u32 = stage.codes[index]
        opens: cython.bint = is_between(stage.bytes[count - 1], ADDED, ROW_END)
        if tables.strip_left and opens and is_in(address(tables.space), code):
            continue
        if tables.collapse_spaces and code == SPACE and count > stage.searched:
            count -= stage.codes[count - 1] == SPACE
        copy_entry(stage, index, stage, count)
        count += 1
    stage.count = count
