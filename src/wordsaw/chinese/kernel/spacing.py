"""Spaces round Chinese characters, and sacreBLEU's `zh` tokens in one pass."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_New
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import UCS2, Text, text_of
    from wordsaw.columns.kernel.native import Points, size, store64, u8, u16, u32, u64
    from wordsaw.columns.kernel.rewriting import Rewriter

LAST_KIND = declare(cython.const[u32], 0x2FFFF)  # all characters from here up are ordinary
BLANK = declare(cython.const[u32], 0x20)
BLANKS = declare(cython.const[u64], 0x2000000020)  # two-byte spaces on both sides of a gap

# A character's kind is a sum of these. BLEU reads no CHINESE, and the plain split reads no ALONE.
ALONE = declare(cython.const[u8], 1)
SPACE = declare(cython.const[u8], 2)
CHINESE = declare(cython.const[u8], 4)
NUMERIC_MARK = declare(cython.const[u8], 8)  # . , and -, which numbers may hold


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_digit(point: u32) -> cython.bint:
    return 0x30 <= point <= 0x39


@cclass
class Spacing(Rewriter):
    """The kind of each character, given the inclusive `ranges` of the Chinese ones."""

    kinds: u8[0x30000]

    def __init__(self, ranges: Any) -> None:
        point: u32
        for first, last in ranges:
            for point in range(first, min(last + 1, LAST_KIND)):
                self.kinds[point] = CHINESE | ALONE
        for point in b'!"#$%&()*+/:;<=>?@[\\]^_`{|}~':
            self.kinds[point] = ALONE
        for point in b".,-":
            self.kinds[point] = NUMERIC_MARK
        for point in range(0x3001):
            if cast(cython.Py_UCS4, point).isspace():
                self.kinds[point] = self.kinds[point] & CHINESE | SPACE

    @cython.final
    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def kind(self, point: u32) -> u32:
        return self.kinds[min(point, LAST_KIND)]

    @cython.final
    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def strip(self, source: Points, count: pointer[size]) -> Points:
        while count[0] and self.kind(source[count[0] - 1]) & SPACE:
            count[0] -= 1
        while count[0] and self.kind(source[0]) & SPACE:
            source += 1
            count[0] -= 1
        return source


@cython.final
@cclass
class CharacterSplit(Spacing):
    """Strips white space, then puts a space on each side of every Chinese character."""

    @cfunc
    @nogil
    @exceptval(check=False)
    def points(self, source: Points, count: size, out: Points) -> size:
        source = self.strip(source, address(count))
        end: Points = out
        index: size
        for index in range(count):
            point: u64 = source[index]
            chinese: size = self.kind(point) >> 2 & 1
            store64(end, point << 32 | BLANK if chinese else point)
            end[2] = BLANK  # always written, so that the loop has no branch to mispredict
            end += 1 + 2 * chinese
        return end - out

    @cfunc
    def rewritten(self, string: object) -> object:
        """A paragraph of Chinese has units of two bytes, and so does its result: it need not be widened."""
        text: Text = text_of(string)
        units: pointer[u16] = cast(pointer[u16], text.data)
        if (
            text.form != UCS2
            or text.length > 2000
            or (self.kind(units[0]) | self.kind(units[text.length - 1])) & SPACE
        ):
            return Rewriter.rewritten(self, string)
        spaced = declare(u16[6004])
        count: size = 0
        index: size
        for index in range(text.length):
            unit: u64 = units[index]
            chinese: size = self.kinds[unit] >> 2 & 1
            store64(address(spaced[count]), unit << 16 | BLANKS if chinese else unit)
            count += 1 + 2 * chinese
        result: object = PyUnicode_New(count, 0xFFFF)
        memcpy(PyUnicode_DATA(result), spaced, 2 * count)
        return result


@cclass
class BleuSplit(Spacing):
    """What sacreBLEU's split, four substitutions and final join come to, character by character."""

    @cfunc
    @nogil
    @exceptval(check=False)
    def points(self, source: Points, count: size, out: Points) -> size:
        source = self.strip(source, address(count))
        end: Points = out
        in_word: u32 = 0
        paired: size = -1
        index: size
        for index in range(count):
            point: u32 = source[index]
            kind: u32 = self.kind(point)
            if unlikely(kind & NUMERIC_MARK):
                kind = ALONE if stands_alone(source, count, index, address(paired)) else 0
            alone: u32 = kind & 1
            space: u32 = kind >> 1 & 1
            end[0] = BLANK
            end += in_word & (alone | space)
            end[0], end[1] = point, BLANK
            end += 1 + alone - space
            in_word = (alone | space) ^ 1
        return end - out - (count > 0 and not in_word)


@cfunc
@inline
@nogil
@exceptval(check=False)
def stands_alone(source: Points, count: size, index: size, paired: pointer[size]) -> cython.bint:
    """Whether the period, comma or dash at `index` is a token of its own.

    sacreBLEU's pattern for "a non-digit, then a period or comma" consumes both, so a mark that ended one
    match cannot begin the next. `paired` is where the last match ended.
    """
    after_digit: cython.bint = index > 0 and is_digit(source[index - 1])
    if source[index] == 0x2D:
        return after_digit
    if not after_digit and paired[0] != index - 1:
        paired[0] = index
        return True
    return index + 1 < count and not is_digit(source[index + 1])
