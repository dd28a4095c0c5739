"""Code points from texts of any form, and UTF-8 from code points."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    add32,
    both,
    either,
    equal8,
    greater8,
    likely,
    load,
    repeat8,
    repeat16,
    shift_left16,
    shift_right16,
    store,
    swap_halves,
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
    from wordsaw.columns.kernel.jobs import LATIN1, UCS2, UCS4, UTF8, Text
    from wordsaw.columns.kernel.native import (
        Bytes,
        Points,
        load32,
        size,
        u8,
        u16,
        u32,
        u64,
    )
    from wordsaw.columns.kernel.utf8_rules import continuations, leads_from, masked, misplaced, overlong_leads

WINDOW = declare(cython.const[size], 720)  # bytes, which is a whole number of steps of three-byte characters
# Character `i` starts at byte `starts[i]`, and `starts[count]` is where the last one ends. Steps of 16 may
# write past the end of each.
Decoded: Any = cython.struct(points=u32[736], starts=u16[752])
# To start a run takes as long as to decode this many characters of mixed text.
RUN_COST = declare(cython.const[size], 6)
# For each byte, the places of its set bits, and their number.
places_of_bits = declare(u16[2048])
counts_of_bits = declare(u8[256])
THREE_APART = declare(u16[8], [0, 3, 6, 9, 12, 15, 18, 21])
ONE_APART = declare(u16[8], [0, 1, 2, 3, 4, 5, 6, 7])


@cfunc
@exceptval(check=False)
def list_bits() -> cython.void:
    byte: size
    bit: size
    for byte in range(256):
        for bit in range(8):
            if byte >> bit & 1:
                places_of_bits[8 * byte + counts_of_bits[byte]] = bit
                counts_of_bits[byte] += 1


if cython.compiled:
    list_bits()


@cfunc
@inline
@nogil
@exceptval(check=False)
def as_decoded(point: u32, width: u32) -> u32:
    """A character and the number of units that it takes, in one integer. 0 stands for invalid text."""
    return point << 3 | width


@cfunc
@inline
@nogil
@exceptval(check=False)
def decoded_point(decoded: u32) -> u32:
    return decoded >> 3


@cfunc
@inline
@nogil
@exceptval(check=False)
def decoded_width(decoded: u32) -> u32:
    return decoded & 7


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_head(head: u32) -> u32:
    """The character that starts four bytes of UTF-8, `as_decoded`, or 0 if it is not valid."""
    point: u32
    if head & 0x80 == 0:
        return as_decoded(head & 0x7F, 1)
    if head & 0xC0C0F0 == 0x8080E0:
        point = (head & 0x0F) << 12 | (head >> 2) & 0xFC0 | (head >> 16) & 0x3F
        return as_decoded(point, 3) if (point >= 0x800) & (point >> 11 != 0x1B) else 0
    if head & 0xC0E0 == 0x80C0:
        point = (head & 0x1F) << 6 | (head >> 8) & 0x3F
        return as_decoded(point, 2) if point >= 0x80 else 0
    point = (head & 7) << 18 | (head << 4) & 0x3F000 | (head >> 10) & 0xFC0 | (head >> 24) & 0x3F
    if head & 0xC0C0F8 == 0x8080F0 and head >> 30 == 2 and 0x10000 <= point <= 0x10FFFF:
        return as_decoded(point, 4)
    return 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_at(data: Bytes, left: size) -> u32:
    """`decode_head` of the character at `data`, where `left` bytes may be read."""
    if left >= 4:
        return decode_head(load32(data))
    head: u32 = 0
    index: size
    for index in range(left):
        head |= cast(u32, data[index]) << 8 * index
    return decode_head(head)


@cfunc
@nogil
@exceptval(check=False)
def read_points(text: pointer[Text], points: Points, room: size) -> size:
    """Take up to `room` code points off the front of `text`. Return how many, or -1 at invalid UTF-8."""
    if text.form == UTF8:
        return read_utf8(text, points, room)
    data: Bytes = text.data
    units: pointer[u16] = cast(pointer[u16], data)
    count: size = min(room, text.length)
    index: size
    if text.form == LATIN1 and count >= 16:
        for index in range(0, count, 16):  # the last step overlaps the one before it
            store_points(points + min(index, count - 16), load(data + min(index, count - 16)), repeat8(0))
    elif text.form == UCS2 and count >= 8:
        for index in range(0, count, 8):
            widen_units(points + min(index, count - 8), load(units + min(index, count - 8)))
    elif text.form == UCS4:
        memcpy(points, data, 4 * count)
    else:
        for index in range(count):
            points[index] = data[index] if text.form == LATIN1 else units[index]
    text.data += count * text.form
    text.length -= count
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def read_utf8(text: pointer[Text], points: Points, room: size) -> size:
    window = declare(Decoded)
    count: size = 0
    while text.length and count < room:
        more: size = decode_window(text.data, min(text.length, room - count), text.length, address(window))
        if not more:
            return -1
        memcpy(points + count, window.points, 4 * more)
        count += more
        text.data += window.starts[more]
        text.length -= window.starts[more]
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_utf8(out: Bytes, point: u32) -> Bytes:
    """Write one to four bytes and return their end. A lone surrogate takes three, as in `surrogatepass`."""
    if point < 0x80:
        out[0] = point
        return out + 1
    if point < 0x800:
        out[0], out[1] = 0xC0 | point >> 6, 0x80 | point & 0x3F
        return out + 2
    if point < 0x10000:
        out[0], out[1], out[2] = 0xE0 | point >> 12, 0x80 | point >> 6 & 0x3F, 0x80 | point & 0x3F
        return out + 3
    out[0], out[1] = 0xF0 | point >> 18, 0x80 | point >> 12 & 0x3F
    out[2], out[3] = 0x80 | point >> 6 & 0x3F, 0x80 | point & 0x3F
    return out + 4


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_continuation(byte: u8) -> cython.bint:
    return byte & 0xC0 == 0x80


@cfunc
@inline
@nogil
@exceptval(check=False)
def low_halves(before: Vector, last: Vector) -> Vector:
    """Bits 0 to 7 of the characters that end with these two bytes."""
    return either(shift_left16(masked(before, 0x03), 6), masked(last, 0x7F))


@cfunc
@inline
@nogil
@exceptval(check=False)
def high_halves(lead: Vector, middle: Vector) -> Vector:
    """Bits 8 to 15 of the characters that start with these two of their three bytes."""
    return either(shift_left16(masked(lead, 0x0F), 4), masked(shift_right16(middle, 2), 0x0F))


@cfunc
@inline
@nogil
@exceptval(check=False)
def widen_units(points: Points, eight: Vector) -> cython.void:
    store(points, zip_low16(eight, repeat8(0)))
    store(points + 4, zip_high16(eight, repeat8(0)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def store_points(points: Points, low: Vector, high: Vector) -> cython.void:
    """Write 16 code points, given as two bytes each."""
    widen_units(points, zip_low8(low, high))
    widen_units(points + 8, zip_high8(low, high))


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_triples(text: Bytes, points: Points) -> u32:
    """Decode 48 bytes as if all characters had three. Return a bit for each that really is one."""
    # To interleave the two halves of 48 bytes four times over sorts them into three of every third.
    lead: Vector = zip_low8(load(text), load(text + 24))
    middle: Vector = zip_high8(load(text), load(text + 24))
    last: Vector = zip_low8(load(text + 16), load(text + 40))
    for _ in range(3):
        lead, middle, last = (
            zip_low8(lead, swap_halves(middle)),
            zip_low8(swap_halves(lead), last),
            zip_low8(middle, swap_halves(last)),
        )
    high: Vector = high_halves(lead, middle)
    store_points(points, low_halves(middle, last), high)
    formed: Vector = both(
        equal8(masked(lead, 0xF0), repeat8(0xE0)), both(continuations(middle), continuations(last))
    )
    page: Vector = masked(high, 0xF8)
    overlong_or_surrogate: Vector = either(equal8(page, repeat8(0)), equal8(page, repeat8(0xD8)))
    return top_bits(without(formed, overlong_or_surrogate))


@cfunc
@inline
@nogil
@exceptval(check=False)
def store_starts(starts: pointer[u16], first: Vector, apart: size) -> Vector:
    """Write 16 places that are `apart`, given the first eight. Return the eight that follow."""
    store(starts, first)
    store(starts + 8, add32(first, repeat16(8 * apart)))  # no sum carries into its neighbour
    return add32(first, repeat16(16 * apart))


@cfunc
@inline
@nogil
@exceptval(check=False)
def three_byte_run(text: Bytes, position: size, points: Points, starts: pointer[u16]) -> size:
    """Decode the three-byte characters from `position` on, and count them.

    The loop ends on the sight of ASCII, which the CPU knows long before it knows what is valid.
    """
    places: Vector = add32(load(THREE_APART), repeat16(position))
    at: Bytes = text + position
    count: size = 0
    while True:
        places = store_starts(starts + count, places, 3)
        wide: u64 = top_bits(load(at)) | top_bits(load(at + 16)) << 16
        wide |= cast(u64, top_bits(load(at + 32))) << 32
        wrong: u32 = ~decode_triples(at, points + count)
        if wide != (cast(u64, 1) << 48) - 1:
            run: size = cast(u32, trailing_zeros(~wide)) // 3
            if likely(not wrong & (1 << run) - 1):
                return count + run
        if unlikely(wrong & 0xFFFF):
            return count + trailing_zeros(wrong)
        count += 16
        at += 48


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_runs(text: Bytes, length: size, window: pointer[Decoded]) -> size:
    """Decode as long as ASCII and three-byte characters come in long runs, as in Chinese. Count them."""
    count: size = 0
    position: size = 0
    due: size = -3 * RUN_COST  # the characters that would repay the runs so far
    while position < length and count > due:
        due += RUN_COST
        if text[position] < 0x80:
            store_points(window.points + count, load(text + position), repeat8(0))
            store_starts(window.starts + count, add32(load(ONE_APART), repeat16(position)), 1)
            run: size = min(trailing_zeros(top_bits(load(text + position)) | 1 << 16), length - position)
            position += run
        elif text[position] & 0xF0 == 0xE0:
            run = three_byte_run(text, position, window.points + count, window.starts + count)
            position += 3 * run
        else:
            decoded: u32 = decode_head(load32(text + position))
            window.points[count], window.starts[count] = decoded_point(decoded), position
            run = decoded != 0
            position += decoded_width(decoded)
        count += run
    window.starts[count] = position
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_mixed(text: Bytes, length: size, window: pointer[Decoded], done: size) -> size:
    """Decode what follows `done` characters with no branch on their widths, and return the new count.

    It stays the same if a character is invalid or has four bytes.
    """
    ending = declare(u32[744])  # for each place, the character that would end just before it
    wrong: Vector = repeat8(0)
    index: size
    count: size = done
    start: size = window.starts[done]
    place: size = start
    places: Vector = repeat16(place)
    while place <= length:  # the zero after the end shows a character that is cut short
        here: Vector = load(text + place)
        before: Vector = without(load(text + place - 1), greater8(here, repeat8(0xFF)))  # 0 before ASCII
        unusual: Vector = either(leads_from(here, 0xF0), overlong_leads(here))
        wrong = either(wrong, either(misplaced(text + place), unusual))
        low: Vector = low_halves(before, here)
        high: Vector = high_halves(both(load(text + place - 2), continuations(before)), before)
        store_points(address(ending[place + 1]), low, high)
        starts: size = top_bits(continuations(here)) ^ 0xFFFF
        for _ in range(2):
            store(window.starts + count, add32(load(places_of_bits + 8 * (starts & 0xFF)), places))
            count += counts_of_bits[starts & 0xFF]
            starts >>= 8
            places = add32(places, repeat16(8))
        place += 16
    if top_bits(wrong):
        window.starts[done] = start
        return done
    count -= place - length  # the zeros
    store(window.starts + count, repeat16(length))
    window.starts[count + 8] = length
    while window.starts[done] < length:  # compilers make a counted loop slower by vectorising it
        for index in range(8):
            window.points[done + index] = ending[window.starts[done + index + 1]]
        done += 8
    return count


@cfunc
@nogil
@exceptval(check=False)
def decode_together(data: Bytes, length: size, window: pointer[Decoded]) -> size:
    """Decode as much of 16 bytes or more as vectors can, and count the characters."""
    padded = declare(u8[800])  # with zeros on both sides, so that whole vectors can be read
    text: Bytes = cast(Bytes, padded) + 16
    store(padded, repeat8(0))
    index: size
    for index in range(0, length - 16, 16):  # `memcpy` would become a string instruction, slow on many CPUs
        store(text + index, load(data + index))
    store(text + length - 16, load(data + length - 16))
    store(text + length, repeat8(0))
    count: size = decode_runs(text, length, window)
    return count if window.starts[count] == length else decode_mixed(text, length, window, count)


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_window(data: Bytes, length: size, left: size, window: pointer[Decoded]) -> size:
    """Decode about `length` of the `left` bytes at `data`, up to an invalid character, and count them."""
    length = min(length, WINDOW)
    count: size = 0
    position: size = 0
    if length >= 18:
        if length < left:  # end before a character of up to three bytes that would be cut
            length -= is_continuation(data[length]) << is_continuation(data[length - 1])
        count = decode_together(data, length, window)
        position = window.starts[count]
    while position < length:
        decoded: u32 = decode_at(data + position, left - position)
        if not decoded:
            break
        window.points[count], window.starts[count] = decoded_point(decoded), position
        position += decoded_width(decoded)
        count += 1
    window.starts[count] = position
    return count
