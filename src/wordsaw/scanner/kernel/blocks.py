"""Stages 16 characters at a time: as plain ASCII if they are, or else by their rules."""

from typing import Any

import cython
from cython import address, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    add32,
    both,
    differing,
    either,
    equal8,
    four32,
    greater8,
    greater32,
    likely,
    load,
    max8,
    narrow16,
    narrow32,
    repeat8,
    repeat32,
    shift_right32,
    store,
    top_bits,
    trailing_zeros,
    unlikely,
    without,
    zip_high8,
    zip_high16,
    zip_low8,
    zip_low16,
)

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, size, u8, u16, u32
    from wordsaw.columns.kernel.utf8 import store_points
    from wordsaw.scanner.kernel.characters import (
        CODE_MASK,
        DROPPED,
        FIRST_COMMON,
        GAP,
        PAYLOAD_SHIFT,
        SPACE,
        are_between,
        as_rule,
        byte_of,
        payload_of,
    )
    from wordsaw.scanner.kernel.layout import AsciiRules, ScanRef
    from wordsaw.scanner.kernel.stage import low_bytes_of


Unit: Any = cython.fused_type(u8, u16, u32)
ALL_SIXTEEN = declare(cython.const[u32], 0xFFFF)


@cfunc
@inline
@nogil
@exceptval(check=False)
def as_bytes(units: pointer[Unit]) -> Vector:
    """16 units, of which those above 0xFF come out as no printable ASCII."""
    if Unit is u8:
        return load(units)
    elif Unit is u16:
        return narrow16(load(units), load(units + 8))
    else:
        return narrow16(narrow32(load(units), load(units + 4)), narrow32(load(units + 8), load(units + 12)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def plain_bits(sixteen: Vector, ascii: pointer[AsciiRules]) -> u32:
    """Bits for the characters that are printable ASCII, tabs or line feeds, and start no added token."""
    usual: Vector = either(
        are_between(sixteen, ord(" "), ord("~")), are_between(sixteen, ord("\t"), ord("\n"))
    )
    stops: Vector = either(equal8(sixteen, load(ascii.stop)), equal8(sixteen, load(ascii.other_stop)))
    return top_bits(without(usual, stops))


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_plain(sixteen: Vector, ascii: pointer[AsciiRules], staged: Bytes, codes: Points) -> cython.void:
    lower_bits: Vector = both(are_between(sixteen, ord("A"), ord("Z")), load(ascii.lower_bit))
    normal: Vector = max8(either(sixteen, lower_bits), load(ascii.lowest))  # tabs may become spaces
    store(staged, either(normal, greater8(load(ascii.gaps_below), sixteen)))
    store_points(codes, normal, repeat8(0))


@cfunc
@inline
@nogil
@exceptval(check=False)
def look_up_four(table: Points, keys: pointer[Unit]) -> Vector:
    if Unit is u32:
        return four32(
            table[keys[0] & CODE_MASK],
            table[keys[1] & CODE_MASK],
            table[keys[2] & CODE_MASK],
            table[keys[3] & CODE_MASK],
        )
    else:
        return four32(table[keys[0]], table[keys[1]], table[keys[2]], table[keys[3]])


@cfunc
@inline
@nogil
@exceptval(check=False)
def widened(units: pointer[Unit], first: size) -> Vector:
    """Four of 16 units, from the `first` on."""
    if Unit is u32:
        return load(units + first)
    else:
        zeros: Vector = repeat8(0)
        if Unit is u16:
            eight: Vector = load(units + (first & 8))
        else:
            eight = zip_high8(load(units), zeros) if first & 8 else zip_low8(load(units), zeros)
        return zip_high16(eight, zeros) if first & 4 else zip_low16(eight, zeros)


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_by_rules(units: pointer[Unit], rules: Points, staged: Bytes, codes: Points) -> size:
    """Stage 16 units, and return how many come before the first that is dropped or needs care."""
    found = declare(Vector[4])
    flags: Vector = repeat8(0)
    part: size
    for part in range(4):
        found[part] = look_up_four(rules, units + 4 * part)
        payloads: Vector = shift_right32(found[part], PAYLOAD_SHIFT)
        store(codes + 4 * part, both(differing(widened(units, 4 * part), payloads), repeat32(CODE_MASK)))
        flags = either(flags, payloads)
    store(staged, low_bytes_of(found[0], found[1], found[2], found[3]))
    if likely(not top_bits(greater32(flags, repeat32(CODE_MASK)))):
        return 16
    ordinary: size = 0
    while ordinary < 15 and rules[units[ordinary] & CODE_MASK] < DROPPED:
        ordinary += 1
    return ordinary


@cfunc
@inline
@nogil
@exceptval(check=False)
def count_staged(scan: ScanRef, count: size) -> cython.void:
    """Take in the `count` entries after the stage's end, which are one for each character read."""
    first_four = declare(u32[4], [0, 1, 2, 3])
    index: size
    if scan.spans | scan.tables.prefix_at_origin:
        origins: Positions = scan.stage.origins + scan.stage.count
        four: Vector = add32(load(first_four), repeat32(scan.cursor.index))
        for index in range(0, count, 4):
            store(origins + index, four)
            four = add32(four, repeat32(4))
    scan.stage.count += count
    scan.cursor.index += count


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_ascii(scan: ScanRef, units: pointer[Unit], start: size, length: size) -> size:
    """Stage plain ASCII from `start` on, and return where it ends. The last block overlaps the one before."""
    ascii: AsciiRules = scan.tables.ascii  # a copy, which the stores below cannot change
    staged: Bytes = scan.stage.bytes + scan.stage.count
    codes: Points = scan.stage.codes + scan.stage.count
    last: size = length - 16
    while start < last:
        sixteen: Vector = as_bytes(units + start)
        stage_plain(sixteen, address(ascii), staged + start, codes + start)
        plain: u32 = plain_bits(sixteen, address(ascii))
        if unlikely(plain != ALL_SIXTEEN):
            return start + trailing_zeros(~plain)
        start += 16
    sixteen = as_bytes(units + last)
    stage_plain(sixteen, address(ascii), staged + last, codes + last)
    return last + trailing_zeros(~plain_bits(sixteen, address(ascii)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def stage_blocks(scan: ScanRef, units: pointer[Unit], length: size) -> size:
    """Stage ordinary characters from the front of at least 16 units, and return how many."""
    rules: Points = scan.tables.rules
    staged: Bytes = scan.stage.bytes + scan.stage.count
    codes: Points = scan.stage.codes + scan.stage.count
    done: size = 0
    while done < length:
        if scan.tables.plain_ascii and (units[done] | units[min(done + 15, length - 1)]) < FIRST_COMMON:
            done = stage_ascii(scan, units, done, length)
            if done == length:
                break
        done = min(done, length - 16)
        ordinary: size = stage_by_rules(units + done, rules, staged + done, codes + done)
        done += ordinary
        scan.stage.by_rules += ordinary
        if ordinary < 16:
            break
    count_staged(scan, done)
    return done


@cfunc
@exceptval(check=False)
def learn_ascii(rules: Points, ascii: pointer[AsciiRules]) -> cython.bint:
    """Set the vector loop up to do what `rules` do. False if they differ on more than its two stops."""
    store(ascii.lower_bit, repeat8(0x20 if byte_of(rules[ord("A")]) == ord("a") else 0))
    store(ascii.lowest, repeat8(SPACE if payload_of(rules[ord("\n")]) == ord("\n") ^ SPACE else 0))
    store(ascii.gaps_below, repeat8(SPACE + 1 if rules[SPACE] == GAP else 0))
    staged = declare(u8[16])
    codes = declare(u32[16])
    stops: size = 0
    point: u32
    for point in range(FIRST_COMMON):
        stage_plain(repeat8(point), ascii, staged, codes)
        if plain_bits(repeat8(point), ascii) and rules[point] != as_rule(point ^ codes[0], staged[0]):
            store(ascii.other_stop, load(ascii.stop))
            store(ascii.stop, repeat8(point))
            stops += 1
    return stops <= 2
