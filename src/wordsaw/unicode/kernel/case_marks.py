"""The passes over UTF-8 that vector instructions can do: convert ASCII, validate, and find what has case.

Each expression is spelled so that it becomes few SSE2 or NEON instructions. The text has zeros before and
after it, so that whole windows of 64 bytes can be read.
"""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memset
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.columns.kernel.native import ONES, Bytes, load32, load64, size, u8, u16, u64
    from wordsaw.columns.kernel.utf8 import misplaced
    from wordsaw.unicode.kernel.case_points import flip_bytes

# The byte of its window that each bit of `candidates_in` stands for.
bit_places = declare(u8[64], [16 * (bit & 3) + 8 * (bit >> 2 & 1) + (bit >> 3) for bit in range(64)])


@cfunc
@inline
@nogil
@exceptval(check=False)
def may_have_case(byte: u8) -> u8:
    """All bits, or none for ASCII, continuations, Hebrew to Tibetan, kana, ideographs and most of Hangul."""
    alphabets: u8 = -cast(u8, cast(cython.schar, byte + 0x7F - 0xD6) > 0x7F - 23)
    last_leads: u8 = -cast(u8, cast(cython.schar, byte ^ 0x80) > 0xEE - 0x80)
    return alphabets | last_leads | -cast(u8, byte == 0xE1) | -cast(u8, cast(u8, byte | 8) == 0xEA)


@cfunc
@nogil
@exceptval(check=False)
def flip_windows(
    text: Bytes, length: size, first_letter: u8, mixed: pointer[u16], ahead: Bytes, out: Bytes
) -> size:
    """Convert ASCII in place. List the windows that hold or directly follow anything else, and count them.

    Meanwhile the memory of the next two copies, at `ahead` and `out`, is fetched.
    """
    count: size = 0
    window: size
    index: size
    for window in range(0, length, 64):
        prefetch(ahead + window)
        prefetch(out + window)
        bits: u64 = load32(text + window - 4)
        for index in range(8):
            bits |= load64(text + window + 8 * index)
        flip_bytes(text + window, 64, text + window, first_letter)
        mixed[count] = window  # always written, so that the loop has no branch to mispredict
        count += bits & ONES << 7 != 0
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def mark_windows(text: Bytes, mixed: pointer[u16], count: size, marks: Bytes) -> cython.bint:
    """Write 16 bytes for each listed window, with a bit for each of its quarters. False if it is not UTF-8.

    Overlong forms of two bytes, and the range of four, are checked when those characters are looked up.
    """
    wrong = declare(u8[16])
    memset(wrong, 0, 16)
    number: size
    index: size
    quarter: size
    for number in range(count):
        window: Bytes = text + mixed[number]
        for index in range(16):
            found: u8 = 0
            for quarter in range(4):
                wrong[index] |= misplaced(window + 16 * quarter + index)
                found |= may_have_case(window[16 * quarter + index]) & 1 << quarter
            marks[16 * number + index] = found
    return (load64(wrong) | load64(cast(Bytes, wrong) + 8)) & ONES << 7 == 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def candidates_in(marks: Bytes) -> u64:
    """A bit for each byte of a window that starts a character to look up, in the order of `bit_places`."""
    return load64(marks) | load64(marks + 8) << 4
