"""Numbers and strings as bytes. Each function returns the end of what it wrote, and may touch 8 more."""

import cython
from cython import cast, cfunc, declare, exceptval, inline
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import likely, trailing_zeros

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size, store64, u8, u32, u64

ZEROS = declare(cython.const[u64], 0x3030303030303030)
LAST_DIGIT = declare(cython.const[u64], 0x0100000000000000)
four_digits = declare(u32[10000])  # of each number, one to a byte, the first in the lowest


@cfunc
@exceptval(check=False)
def fill_digits() -> cython.void:
    n: u32
    for n in range(10000):
        four_digits[n] = n // 1000 | n // 100 % 10 << 8 | n // 10 % 10 << 16 | n % 10 << 24


fill_digits()


@cfunc
@inline
@exceptval(check=False)
def eight_digits(number: u32) -> u64:
    return four_digits[number // 10000] | cast(u64, four_digits[number % 10000]) << 32


@cfunc
@inline
@exceptval(check=False)
def spell_short_number(out: Bytes, number: u32) -> Bytes:
    digits: u64 = eight_digits(number)
    leading: cython.int = trailing_zeros(digits | LAST_DIGIT) & 56
    store64(out, (digits + ZEROS) >> leading)
    return out + 8 - leading // 8


@cfunc
@inline
@exceptval(check=False)
def spell_number(out: Bytes, number: u32) -> Bytes:
    if likely(number < 100_000_000):
        return spell_short_number(out, number)
    out = spell_short_number(out, number // 100_000_000)
    store64(out, eight_digits(number % 100_000_000) + ZEROS)
    return out + 8


@cfunc
@inline
@exceptval(check=False)
def spell_bytes(out: Bytes, text: Bytes, length: size) -> Bytes:
    memcpy(out, text, length)
    return out + length


@cfunc
@exceptval(check=False)
def spell_json_string(out: Bytes, text: Bytes, length: size) -> Bytes:
    """At most six bytes for each of `text`, and two quotes."""
    out[0] = ord('"')
    out += 1
    for index in range(length):
        byte: u8 = text[index]
        if likely(byte >= 0x20):
            out[0] = ord("\\")
            out += byte == ord('"') or byte == ord("\\")
            out[0] = byte
            out += 1
        else:
            memcpy(out, cast(cython.p_char, b"\\u00"), 4)
            out[4] = ord("0") + (byte >> 4)
            out[5] = cast(cython.p_char, b"0123456789abcdef")[byte & 15]
            out += 6
    out[0] = ord('"')
    return out + 1
