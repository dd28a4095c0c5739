"""The passes over UTF-8 that take 16 bytes at a time: convert ASCII, validate, and find what has case."""

import cython
from cython import cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    add8,
    differing,
    either,
    equal8,
    excess8,
    greater8,
    load,
    prefetch,
    repeat8,
    store,
    top_bits,
)

if not cython.compiled:
    from wordsaw.columns.kernel.native import ONES, Bytes, load64, size, store64, u8, u16, u64
    from wordsaw.columns.kernel.utf8_rules import leads_from, masked, misplaced


@cfunc
@inline
@nogil
@exceptval(check=False)
def among(sixteen: Vector, first: u8, count: u8) -> Vector:
    """The bytes that have one of the `count` values from `first` on."""
    return greater8(add8(sixteen, repeat8(0x80 - count - first)), repeat8(0x7F - count))


@cfunc
@inline
@nogil
@exceptval(check=False)
def flip_sixteen(source: Bytes, out: Bytes, first_letter: u8) -> cython.void:
    sixteen: Vector = load(source)
    # This counts down from 0x39 at the first letter to 0x20 at the last, and is lower for all other bytes.
    countdown: Vector = excess8(repeat8(0x20 + 25), add8(sixteen, repeat8(0x100 - first_letter)))
    store(out, differing(sixteen, masked(countdown, 0x20)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def flip_eight(source: Bytes, out: Bytes, first_letter: u8) -> cython.void:
    word: u64 = load64(source)
    low: u64 = word & ONES * 0x7F
    letters: u64 = (low + ONES * (0x80 - first_letter) ^ low + ONES * (0x80 - 26 - first_letter)) & ~word
    store64(out, word ^ letters >> 2 & ONES * 0x20)


@cfunc
@inline
@nogil
@exceptval(check=False)
def flip_bytes(source: Bytes, count: size, out: Bytes, first_letter: u8) -> cython.void:
    """Copy bytes, and change the case of the 26 letters from `first_letter` on. The last steps overlap."""
    index: size
    step: size
    if count > 64:
        for index in range(0, count - 64, 64):
            for step in range(index, index + 64, 16):
                flip_sixteen(source + step, out + step, first_letter)
    if count >= 16:
        for step in range(4):
            index = max(count - 64 + 16 * step, 0)
            flip_sixteen(source + index, out + index, first_letter)
    elif count >= 8:
        flip_eight(source, out, first_letter)
        flip_eight(source + count - 8, out + count - 8, first_letter)
    else:
        for index in range(count):
            out[index] = source[index] ^ (cast(u8, source[index] - first_letter) < 26) << 5


@cfunc
@inline
@nogil
@exceptval(check=False)
def may_have_case(sixteen: Vector) -> Vector:
    """The first bytes of all characters but ASCII, Hebrew to Tibetan, kana, ideographs and most of Hangul."""
    alphabets: Vector = either(among(sixteen, 0xC0, 23), equal8(sixteen, repeat8(0xE1)))
    symbols: Vector = equal8(masked(sixteen, 0xF7), repeat8(0xE2))  # and 0xEA
    return either(either(alphabets, symbols), leads_from(sixteen, 0xEF))


@cfunc
@nogil
@exceptval(check=False)
def list_mixed(text: Bytes, length: size, mixed: pointer[u16], ahead: Bytes, out: Bytes) -> size:
    """List the windows of 64 bytes that hold or directly follow anything but ASCII, and count them.

    The text has zeros before and after it. Meanwhile the memory of the next two copies, at `ahead` and
    `out`, is fetched.
    """
    count: size = 0
    window: size
    index: size
    for window in range(0, length, 64):
        prefetch(ahead + window)
        prefetch(out + window)
        seen: Vector = load(text + window - 3)
        for index in range(4):
            seen = either(seen, load(text + window + 16 * index))
        mixed[count] = window  # always written, so that the loop has no branch to mispredict
        count += top_bits(seen) != 0
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def mark_windows(text: Bytes, mixed: pointer[u16], count: size, candidates: pointer[u64]) -> cython.bint:
    """Write a bit for each byte of each listed window that starts a character to look up. False if invalid.

    Overlong forms of two bytes, and the range of four, are checked when those characters are looked up.
    """
    wrong: Vector = repeat8(0)
    number: size
    index: size
    for number in range(count):
        for index in range(4):
            wrong = either(wrong, misplaced(text + mixed[number] + 16 * index))
    for number in range(count):  # a loop of its own, so that each keeps its constants in registers
        window: Bytes = text + mixed[number]
        found: u64 = 0
        for index in range(4):
            found |= cast(u64, top_bits(may_have_case(load(window + 16 * index)))) << 16 * index
        candidates[number] = found
    return not top_bits(wrong)
