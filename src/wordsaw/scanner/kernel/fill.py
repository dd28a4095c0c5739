"""Fills the stage from a text: sixteen ASCII characters at a time, by table, or with care."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.wordsaw.columns.cpu import likely, trailing_zeros

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import BAD_UTF8, LATIN1, UCS2, UTF8, Text
    from wordsaw.columns.kernel.native import Bytes, Points, load64, size, u8, u16, u32, u64
    from wordsaw.columns.kernel.utf8_windows import Window, decode_window
    from wordsaw.scanner.kernel.layout import (
        BITS_21,
        CAREFUL,
        DROPPED,
        EXPANDS,
        IDEOGRAPH,
        MARK,
        SHORT_EXPANSION,
        SPACE,
        TRIGGER,
        Expansion,
        Model,
        ModelRef,
        ReaderRef,
        ScanRef,
        StageRef,
    )
    from wordsaw.scanner.kernel.marks import end_of_marks, rewind_over_marks, stage_marks
    from wordsaw.scanner.kernel.raw_tokens import take_raw_token, take_unsplit_word
    from wordsaw.scanner.kernel.reader import peek
    from wordsaw.scanner.kernel.rules import payload_of
    from wordsaw.scanner.kernel.stage import make_room, push

Unit: Any = cython.fused_type(u8, u16, u32)


@cfunc
@inline
@nogil
@exceptval(check=False)
def count_staged(scan: ScanRef, count: size) -> cython.void:
    """Take in the `count` entries after the stage's end, which are one for each character read."""
    index: u32
    if scan.spans:
        origins: Points = scan.stage.origins + scan.stage.count
        first: u32 = scan.reader.index
        for index in range(count):
            origins[index] = first + index
    scan.stage.count += count
    scan.reader.index += count


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_sixteen(units: pointer[Unit], model: ModelRef, bytes_out: Bytes, codes: Points) -> size:
    """Stage 16 units as if they were plain ASCII, and return how many of them are. The loops vectorise."""
    narrow = declare(u8[16])
    staged = declare(u8[16])
    odd = declare(u8[16])
    lower_bit: u8 = model.lower_bit
    trigger: u8 = model.triggers[0]
    other_trigger: u8 = model.triggers[1]
    index: size
    for index in range(16):
        narrow[index] = cast(u8, units[index]) | -cast(u8, units[index] > 0xFF)
    for index in range(16):
        unit: u8 = narrow[index]
        space: u8 = -cast(u8, (unit == 0x20) | (cast(u8, unit - 9) < 2) | (unit == 13))
        unusual: u8 = (cast(u8, unit - 0x21) >= 0x5E) | (unit == trigger) | (unit == other_trigger)
        unit |= lower_bit & -cast(u8, cast(u8, unit - 0x41) < 26)
        odd[index] = -unusual & ~space
        staged[index] = unit | space
        narrow[index] = max(unit, cast(u8, 0x20))
    memcpy(bytes_out, staged, 16)
    for index in range(16):
        codes[index] = narrow[index]
    low: u64 = load64(odd)
    high: u64 = load64(odd + 8)
    if likely(not low | high):
        return 16
    return trailing_zeros(low) >> 3 if low else 8 + (trailing_zeros(high) >> 3)


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_ascii(scan: ScanRef, units: pointer[Unit], length: size) -> size:
    """Stage plain ASCII from the front of at least 16 units, and return how much there was."""
    stage: StageRef = scan.stage
    bytes_out: Bytes = stage.bytes + stage.count
    codes: Points = stage.codes + stage.count
    model: Model = scan.model[0]  # a copy, which the stores below cannot alias
    done: size = 0
    while done < length:
        done = min(done, length - 16)  # the last block overlaps the one before it
        plain: size = stage_sixteen(units + done, address(model), bytes_out + done, codes + done)
        if plain < 16:
            done += plain
            break
        done += 16
    count_staged(scan, done)
    scan.reader.position += done
    return done


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_short_expansion(scan: ScanRef, rule: u32, count: size, origin: size) -> size:
    """Write four entries whatever the length, which is returned: Hangul is too mixed to predict."""
    stage: StageRef = scan.stage
    entries: pointer[Expansion] = scan.model.expansions + payload_of(rule)
    bytes_out: Bytes = stage.bytes + count
    codes: Points = stage.codes + count
    origins: Points = stage.origins + count
    index: size
    for index in range(4):
        bytes_out[index], codes[index], origins[index] = entries[index].byte, entries[index].code, origin
    return entries.left


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_block(units: pointer[Unit], rules: Points, bytes_out: Bytes, codes: Points) -> cython.bint:
    """Stage 16 units by their rules, with no branch. False if one of them is dropped or needs care."""
    flags: u32 = 0
    index: size
    for index in range(16):
        point: u32 = units[index] & BITS_21
        rule: u32 = rules[point]
        flags |= rule
        bytes_out[index], codes[index] = rule, point ^ rule >> 8
    if likely(flags < DROPPED):
        return True
    memset(codes, 0, 64)  # loops read codes past the stage's end, so none may keep a flag
    return False


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_blocks(scan: ScanRef, units: pointer[Unit], length: size) -> size:
    """Stage ordinary characters from the front of at least 16, and return how many."""
    rules: Points = scan.model.rules
    bytes_out: Bytes = scan.stage.bytes + scan.stage.count
    codes: Points = scan.stage.codes + scan.stage.count
    done: size = 0
    while done < length:
        start: size = min(done, length - 16)  # the last block overlaps the one before it
        if not stage_block(units + start, rules, bytes_out + start, codes + start):
            done = start
            break
        done = start + 16
    count_staged(scan, done)
    return done


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_singly(scan: ScanRef, units: pointer[Unit], length: size) -> size:
    """Stage characters up to the first that needs care, and return how many."""
    stage: StageRef = scan.stage
    rules: Points = scan.model.rules
    bytes_out: Bytes = stage.bytes
    codes: Points = stage.codes
    origins: Points = stage.origins
    count: size = stage.count
    first: size = scan.reader.index
    done: size = 0
    while done < length:
        point: u32 = units[done] & BITS_21
        rule: u32 = rules[point]
        if likely(rule < CAREFUL):
            bytes_out[count], codes[count], origins[count] = rule, point ^ payload_of(rule), first + done
            count += rule < DROPPED
        elif rule & (TRIGGER | 0xFF) == SHORT_EXPANSION:
            count += stage_short_expansion(scan, rule, count, first + done)
        else:
            break
        done += 1
    stage.count = count
    scan.reader.index += done
    return done


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_by_table(scan: ScanRef, units: pointer[Unit], length: size) -> cython.bint:
    """Stage `length` characters. False if one needs care. The caller moves the reader's position."""
    done: size = stage_blocks(scan, units, length) if length >= 16 else 0
    return done == length or done + stage_singly(scan, units + done, length - done) == length


@cfunc
@nogil
@exceptval(check=False)
def stage_utf8(scan: ScanRef, length: size) -> cython.bint:
    """Stage about `length` bytes. False if a character needs care or is invalid, and is next."""
    reader: ReaderRef = address(scan.reader)
    window = declare(Window)
    left: size = reader.text.length - reader.position
    count: size = decode_window(reader.text.data + reader.position, length, left, address(window))
    first: size = reader.index
    done: cython.bint = count and stage_by_table(scan, cast(Points, window.points), count)
    reader.position += window.starts[reader.index - first]
    return done


@cfunc
@nogil
@exceptval(check=False)
def stage_expansion(scan: ScanRef, entry: pointer[Expansion]) -> cython.void:
    """Stage what the character before the reader becomes."""
    last: pointer[Expansion] = entry + entry.left - 1
    if not make_room(scan, entry.left):
        return
    while entry <= last and entry.byte != MARK:
        push(scan.stage, entry.byte, entry.code, scan.reader.index - 1)
        entry += 1
    if entry <= last:
        stage_marks(scan, entry, end_of_marks(scan, scan.reader.position))


@cfunc
@nogil
@exceptval(check=False)
def stage_with_care(scan: ScanRef, pad_ideographs: cython.bint) -> cython.void:
    """Stage whatever is next, under every rule."""
    reader: ReaderRef = address(scan.reader)
    found: u32 = peek(address(reader.text), reader.position)
    if not found:
        scan.job.fault = BAD_UTF8
        return
    rule: u32 = scan.model.rules[found >> 3]
    kind: u8 = cast(u8, rule)
    if (rule & TRIGGER and (take_raw_token(scan) or take_unsplit_word(scan))) or not make_room(scan, 3):
        return
    if kind == MARK:
        end: size = end_of_marks(scan, reader.position + (found & 7))
        rewind_over_marks(scan)
        stage_marks(scan, cython.NULL, end)
        return
    origin: size = reader.index
    reader.position += found & 7
    reader.index += 1
    if kind in (EXPANDS, SHORT_EXPANSION):
        stage_expansion(scan, scan.model.expansions + payload_of(rule))
    elif kind == IDEOGRAPH and pad_ideographs:
        push(scan.stage, SPACE, 0x20, origin)
        push(scan.stage, kind, found >> 3 ^ payload_of(rule), origin)
        push(scan.stage, SPACE, 0x20, origin)
    elif not rule & DROPPED:
        push(scan.stage, kind, found >> 3 ^ payload_of(rule), origin)


@cfunc
@inline
@nogil
@exceptval(check=False)
def fill_from(scan: ScanRef, units: pointer[Unit], utf8: cython.bint, target: size) -> cython.void:
    reader: ReaderRef = address(scan.reader)
    stage: StageRef = scan.stage
    reach: size = 256  # of a pass by table; it shrinks where characters that need care are frequent
    while reader.position < reader.text.length and stage.count < target and not scan.job.fault:
        length: size = min(reader.text.length - reader.position, target - stage.count)
        plain: size = 0
        if length >= 16 and scan.model.plain_ascii:
            plain = stage_ascii(scan, units + reader.position, length)
            if plain == length:
                continue
            if scan.model.rules[min(units[reader.position], 0x80)] & TRIGGER:
                stage_with_care(scan, scan.model.padded)
                continue
        # After a long stretch of ASCII, more is likely to follow soon.
        length = min(length - plain, 4 if plain >= 32 else reach)
        if not make_room(scan, 4 * length + 4):
            return
        first: size = reader.index
        if utf8:
            done: cython.bint = stage_utf8(scan, length)
        else:
            done = stage_by_table(scan, units + reader.position, length)
            reader.position += reader.index - first
        reach = min(4 * (reach if done else reader.index - first + 1), 256)
        if not done:
            stage_with_care(scan, scan.model.padded)


@cfunc
@inline
@nogil
@exceptval(check=False)
def fill(scan: ScanRef, target: size) -> cython.void:
    """Stage characters until the text ends or there are `target` of them, which must fit."""
    text: pointer[Text] = address(scan.reader.text)
    if text.form == LATIN1:
        fill_from(scan, text.data, False, target)
    elif text.form == UTF8:
        fill_from(scan, text.data, True, target)
    elif text.form == UCS2:
        fill_from(scan, cast(pointer[u16], text.data), False, target)
    else:
        fill_from(scan, cast(Points, text.data), False, target)
