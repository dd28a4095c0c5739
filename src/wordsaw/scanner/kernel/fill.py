"""Fills the stage from a text: by blocks where it can, then singly, and with care where it must."""

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import likely, repeat32, store, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import BAD_UTF8, LATIN1, UCS2, UTF8, Text
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, size, u16, u32
    from wordsaw.columns.kernel.utf8 import WINDOW, Decoded, decode_window, decoded_point, decoded_width
    from wordsaw.scanner.kernel.blocks import Unit, count_staged, stage_ascii, stage_blocks
    from wordsaw.scanner.kernel.characters import (
        CAREFUL,
        CODE_MASK,
        DROPPED,
        GAP,
        IDEOGRAPH,
        MARK,
        SHORT_EXPANSION,
        SPACE,
        TRIGGER,
        Expansion,
        byte_of,
        is_expansion,
        payload_of,
    )
    from wordsaw.scanner.kernel.cursor import CursorRef, peek
    from wordsaw.scanner.kernel.layout import ScanRef, StageRef
    from wordsaw.scanner.kernel.marks import end_of_marks, rewind_over_marks, stage_marks
    from wordsaw.scanner.kernel.memory import is_in
    from wordsaw.scanner.kernel.neighbours import drop_spare_spaces, is_attached_at, stage_stretch
    from wordsaw.scanner.kernel.raw_tokens import raw_token_at, take_raw_token, take_unsplit_word
    from wordsaw.scanner.kernel.stage import make_room, push


# Where a block fails, the next ones may fail too, so some characters are staged singly. After a long
# stretch without trouble, only a few are.
SINGLY = declare(cython.const[size], 128)
LONG_STRETCH = declare(cython.const[size], 32)
FEW = declare(cython.const[size], 4)


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_short_expansion(scan: ScanRef, rule: u32, count: size, origin: size) -> size:
    """Write four entries whatever the length, which is returned: Hangul is too mixed to predict."""
    stage: StageRef = scan.stage
    entries: pointer[Expansion] = scan.tables.expansions + payload_of(rule)
    staged: Bytes = stage.bytes + count
    codes: Points = stage.codes + count
    store(stage.origins + count, repeat32(origin))
    index: size
    for index in range(4):
        staged[index], codes[index] = entries[index].byte, entries[index].code
    return entries.left


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_singly(scan: ScanRef, units: pointer[Unit], length: size) -> size:
    """Stage characters up to the first that needs care, and return how many. Each may need four entries."""
    stage: StageRef = scan.stage
    rules: Points = scan.tables.rules
    staged: Bytes = stage.bytes
    codes: Points = stage.codes
    origins: Positions = stage.origins
    count: size = stage.count
    first: size = scan.cursor.index
    done: size = 0
    while done < length:
        point: u32 = units[done] & CODE_MASK
        rule: u32 = rules[point]
        if likely(rule < CAREFUL):
            staged[count], codes[count], origins[count] = (
                byte_of(rule),
                point ^ payload_of(rule),
                first + done,
            )
            count += rule < DROPPED
        elif rule & (TRIGGER | 0xFF) == SHORT_EXPANSION:
            count += stage_short_expansion(scan, rule, count, first + done)
        else:
            break
        done += 1
    stage.count = count
    stage.by_rules += done
    scan.cursor.index += done
    return done


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_by_table(scan: ScanRef, units: pointer[Unit], length: size) -> cython.bint:
    """Stage blocks, then some characters singly. False if one needs care. The caller moves the position."""
    done: size = stage_blocks(scan, units, length) if length >= 16 else 0
    singly: size = min(FEW if done >= LONG_STRETCH else SINGLY, length - done)
    return not singly or (make_room(scan, 4 * singly) and stage_singly(scan, units + done, singly) == singly)


@cfunc
@nogil
@exceptval(check=False)
def stage_window(scan: ScanRef, length: size) -> cython.bint:
    """Stage about `length` bytes of UTF-8. False if a character needs care or is invalid, and is next."""
    cursor: CursorRef = address(scan.cursor)
    window = declare(Decoded)
    left: size = cursor.text.length - cursor.position
    count: size = decode_window(cursor.text.data + cursor.position, length, left, address(window))
    first: size = cursor.index
    done: cython.bint = count and stage_by_table(scan, cast(Points, window.points), count)
    cursor.position += window.starts[cursor.index - first]
    return done


@cfunc
@nogil
@exceptval(check=False)
def stage_expansion(scan: ScanRef, entry: pointer[Expansion]) -> cython.void:
    """Stage what the character before the cursor becomes."""
    last: pointer[Expansion] = entry + entry.left - 1
    if not make_room(scan, entry.left):
        return
    while entry <= last and entry.byte != MARK:
        push(scan.stage, entry.byte, entry.code, scan.cursor.index - 1)
        entry += 1
    if entry <= last:
        stage_marks(scan, entry, end_of_marks(scan, scan.cursor.position))


@cfunc
@nogil
@exceptval(check=False)
def end_of_stretch(scan: ScanRef, position: size) -> size:
    """The first place from `position` on where the text can be normalised in two parts."""
    while is_attached_at(scan, position) and not raw_token_at(scan, position).end:
        position += decoded_width(peek(address(scan.cursor.text), position))
    return position


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_alone(scan: ScanRef, found: u32, pad_ideographs: cython.bint) -> cython.void:
    """Stage the character at the cursor by its rule."""
    cursor: CursorRef = address(scan.cursor)
    rule: u32 = scan.tables.rules[decoded_point(found)]
    code: u32 = decoded_point(found) ^ payload_of(rule)
    origin: size = cursor.index
    cursor.position += decoded_width(found)
    cursor.index += 1
    if is_expansion(rule):
        stage_expansion(scan, scan.tables.expansions + payload_of(rule))
    elif byte_of(rule) == IDEOGRAPH and pad_ideographs:
        push(scan.stage, GAP, SPACE, origin)
        push(scan.stage, IDEOGRAPH, code, origin)
        push(scan.stage, GAP, SPACE, origin)
    elif not rule & DROPPED:
        push(scan.stage, byte_of(rule), code, origin)


@cfunc
@nogil
@exceptval(check=False)
def stage_with_care(scan: ScanRef, pad_ideographs: cython.bint) -> cython.void:
    """Stage whatever is next, under every rule."""
    cursor: CursorRef = address(scan.cursor)
    found: u32 = peek(address(cursor.text), cursor.position)
    if not found:
        scan.job.fault = BAD_UTF8
        return
    rule: u32 = scan.tables.rules[decoded_point(found)]
    if (rule & TRIGGER and (take_raw_token(scan) or take_unsplit_word(scan))) or not make_room(scan, 3):
        return
    after: size = cursor.position + decoded_width(found)
    if byte_of(rule) == MARK:
        after = end_of_marks(scan, after)
        rewind_over_marks(scan)
        stage_marks(scan, cython.NULL, after)
    elif is_attached_at(scan, cursor.position) or is_attached_at(scan, after):
        stage_stretch(scan, end_of_stretch(scan, after))
    else:
        stage_alone(scan, found, pad_ideographs)


@cfunc
@inline
@nogil
@exceptval(check=False)
def fill_from_units(scan: ScanRef, units: pointer[Unit], target: size) -> cython.void:
    cursor: CursorRef = address(scan.cursor)
    while cursor.position < cursor.text.length and scan.stage.count < target and not scan.job.fault:
        length: size = min(cursor.text.length - cursor.position, target - scan.stage.count)
        first: size = cursor.index
        done: cython.bint = stage_by_table(scan, units + cursor.position, length)
        cursor.position += cursor.index - first
        if not done:
            stage_with_care(scan, scan.tables.padded)


@cfunc
@inline
@nogil
@exceptval(check=False)
def fill_from_utf8(scan: ScanRef, target: size) -> cython.void:
    cursor: CursorRef = address(scan.cursor)
    reach: size = WINDOW  # it shrinks where characters that need care are frequent
    while cursor.position < cursor.text.length and scan.stage.count < target and not scan.job.fault:
        length: size = min(cursor.text.length - cursor.position, target - scan.stage.count)
        plain: size = 0
        if length >= 16 and scan.tables.plain_ascii:
            plain = stage_ascii(scan, cursor.text.data + cursor.position, 0, length)
            count_staged(scan, plain)
            cursor.position += plain
            if plain == length:
                continue
        first: size = cursor.index
        done: cython.bint = stage_window(scan, min(length - plain, FEW if plain >= LONG_STRETCH else reach))
        reach = min(4 * (reach if done else cursor.index - first + 1), WINDOW)
        if not done:
            stage_with_care(scan, scan.tables.padded)


@cfunc
@nogil
@exceptval(check=False)
def fill_to(scan: ScanRef, target: size) -> cython.void:
    text: pointer[Text] = address(scan.cursor.text)
    if not make_room(scan, target - scan.stage.count):
        return
    if text.form == LATIN1:
        fill_from_units(scan, text.data, target)
    elif text.form == UTF8:
        fill_from_utf8(scan, target)
    elif text.form == UCS2:
        fill_from_units(scan, cast(pointer[u16], text.data), target)
    else:
        fill_from_units(scan, cast(Points, text.data), target)


@cfunc
@nogil
@exceptval(check=False)
def may_be_taken_back(scan: ScanRef) -> cython.bint:
    """Whether what follows in the text may yet change the last character that is staged."""
    if scan.tables.spaces_matter and is_in(
        address(scan.tables.space), scan.stage.codes[scan.stage.count - 1]
    ):
        return True
    return is_attached_at(scan, scan.cursor.position)


@cfunc
@inline
@nogil
@exceptval(check=False)
def fill(scan: ScanRef, target: size) -> cython.void:
    """Stage characters until the text ends, or there are at least `target` and the last is final."""
    begin: size = scan.stage.count
    fill_to(scan, target)
    while scan.cursor.position < scan.cursor.text.length and not scan.job.fault and may_be_taken_back(scan):
        fill_to(scan, scan.stage.count + 1)
    if unlikely(scan.tables.collapse_spaces | scan.tables.strip_left):
        drop_spare_spaces(scan, min(begin, scan.stage.count))
