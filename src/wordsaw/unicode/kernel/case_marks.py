"""The passes over UTF-8 that vector instructions can do: convert ASCII, validate, and find what has case.

They are written as arithmetic on bytes, without comparisons, which compilers turn into far shorter code.
The text has zeros before and after it, so that whole windows of 64 bytes can be read.
"""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, load32, load64, size, u8, u16, u64
    from wordsaw.unicode.kernel.case_points import ONES, flip_bytes

PACK_BITS = declare(cython.const[u64], 0x0102040810204080)  # brings the low bit of each byte to the top byte


@cfunc
@inline
@nogil
@exceptval(check=False)
def excess(value: u8, limit: u8) -> u8:
    return max(value, limit) - limit


@cfunc
@inline
@nogil
@exceptval(check=False)
def least(first: u8, second: u8) -> u8:
    return min(first, second)


@cfunc
@inline
@nogil
@exceptval(check=False)
def misplaced(at: Bytes) -> u8:
    """The top bit is set if this byte cannot follow those before it.

    Overlong forms of two bytes, and the range of four, are checked when those characters are looked up.
    """
    byte: u8 = at[0]
    must_continue: u8 = excess((at - 1)[0], 0x40) | excess((at - 2)[0], 0x60) | excess((at - 3)[0], 0x70)
    # E0 80..9F is overlong and ED A0..BF is a surrogate.
    forbidden: u8 = (at - 1)[0] ^ 0xE0 ^ least(byte & 0x20, 0x0D)
    return must_continue ^ (byte & ~(byte + byte)) | (forbidden - 1) & ~forbidden


@cfunc
@inline
@nogil
@exceptval(check=False)
def caseless(byte: u8) -> u8:
    """0 if the byte starts a character that may have case, else 1.

    That leaves out continuation bytes, Hebrew to Tibetan, kana, the ideographs and most of Hangul.
    """
    alphabets: u8 = least(excess(byte - 0xC0, 0xD6 - 0xC0), excess(byte - 0xE1, 1))
    return least(least(alphabets, 1), least(byte ^ 0xEA, excess(~byte, 0xFF - 0xEF)))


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
@nogil
@exceptval(check=False)
def mark_windows(text: Bytes, mixed: pointer[u16], count: size, marks: Bytes) -> cython.void:
    """For each byte of the listed windows: the top bit if it is misplaced, and the low bit if caseless."""
    number: size
    index: size
    for number in range(count):
        window: Bytes = text + mixed[number]
        for index in range(64):
            marks[64 * number + index] = misplaced(window + index) & 0x80 | caseless(window[index])


@cfunc
@inline
@nogil
@exceptval(check=False)
def candidates_in(marks: Bytes, seen: pointer[u64]) -> u64:
    """A bit for each byte of a window that starts a character to look up. The marks are ORed into `seen`."""
    bits: u64 = 0
    index: size
    for index in range(8):
        eight: u64 = load64(marks + 8 * index)
        seen[0] |= eight
        bits = bits >> 8 | (eight * PACK_BITS & cast(u64, 0xFF) << 56)
    return ~bits
