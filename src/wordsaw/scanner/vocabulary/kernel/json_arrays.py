"""Reads the vocabulary and the merges of a tokenizer.json straight from its bytes.

It takes only what the usual writers write. At anything else it gives up, and `json` reads the whole file and
says what is wrong. The bytes end in a NUL, at which every loop stops.
"""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline
from cython.cimports.cpython.conversion import PyOS_string_to_double
from cython.cimports.libc.string import memchr, strncmp

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size, u8, u32
    from wordsaw.scanner.vocabulary.kernel.packing import TokenList, push

ESCAPED = {
    b'"': b'"',
    b"\\": b"\\",
    b"/": b"/",
    b"b": b"\b",
    b"f": b"\f",
    b"n": b"\n",
    b"r": b"\r",
    b"t": b"\t",
}


@cython.final
@cclass
class JsonCursor:
    """Each method reads on from `at`, and raises `ValueError` if it meets something unusual."""

    at: Bytes

    @cfunc
    @inline
    @exceptval(check=False)
    def peek(self) -> u8:
        """The next byte that is no white space."""
        at: Bytes = self.at
        while at[0] in b" \n\r\t":
            at += 1
        self.at = at
        return at[0]

    @cfunc
    @inline
    @exceptval(check=False)
    def takes(self, byte: u8) -> cython.bint:
        found: cython.bint = self.peek() == byte
        self.at += found
        return found

    @cfunc
    @inline
    @exceptval(-1, check=False)
    def expect(self, byte: u8) -> cython.int:
        if not self.takes(byte):
            raise ValueError
        return 0

    @cfunc
    @inline
    @exceptval(-1, check=False)
    def goes_on(self, closing: u8) -> cython.bint:
        """After an item: whether another follows, and if not read the `closing` bracket."""
        return self.takes(ord(",")) or self.expect(closing)

    @cfunc
    @exceptval(-1, check=False)
    def skip_string(self) -> cython.int:
        self.expect(ord('"'))
        at: Bytes = self.at
        while at[0] and at[0] != ord('"'):
            at += 1 + (at[0] == ord("\\") and at[1] != 0)
        self.at = at
        return self.expect(ord('"'))

    @cfunc
    @exceptval(-1, check=False)
    def skip_value(self) -> cython.int:
        """Go to the comma or bracket after a value. `json` will check the value itself."""
        depth: size = 0
        while depth or self.at[0] not in b",]}":
            if self.at[0] == ord('"'):
                self.skip_string()
            elif self.at[0]:
                depth += (self.at[0] in b"[{") - (self.at[0] in b"]}")
                self.at += 1
            else:
                raise ValueError
        return 0

    @cfunc
    def key(self) -> bytes:
        self.peek()
        start: Bytes = self.at
        self.skip_string()
        name: bytes = cast(cython.p_char, start)[1 : self.at - start - 1]
        if b"\\" in name:
            raise ValueError
        self.expect(ord(":"))
        return name

    @cfunc
    @exceptval(-1, check=False)
    def string(self, tokens: TokenList) -> cython.int:
        """Add the characters of a string to the token that is not yet ended."""
        self.expect(ord('"'))
        while True:
            at: Bytes = self.at
            while at[0] >= 0x20 and at[0] != ord('"') and at[0] != ord("\\"):
                at += 1
            push(address(tokens.letters), self.at, at - self.at)
            self.at = at + 1
            if at[0] == ord('"'):
                return 0
            if at[0] != ord("\\"):
                raise ValueError
            utf8: bytes = self.escape()
            push(address(tokens.letters), cast(cython.p_char, utf8), len(utf8))

    @cfunc
    def escape(self) -> bytes:
        """What stands after a backslash, as UTF-8."""
        letter: bytes = cast(cython.p_char, self.at)[:1]
        if letter in ESCAPED:
            self.at += 1
            return ESCAPED[letter]
        point: u32 = self.escaped_unit()
        if 0xD800 <= point < 0xDC00 and not strncmp(cast(cython.p_char, self.at), b"\\u", 2):
            self.at += 1
            low: u32 = self.escaped_unit()
            if not 0xDC00 <= low < 0xE000:
                raise ValueError
            point = 0x10000 + (point - 0xD800 << 10) + low - 0xDC00
        return chr(point).encode()

    @cfunc
    def escaped_unit(self) -> u32:
        if self.at[0] != ord("u"):
            raise ValueError
        unit: u32 = 0
        place: size
        for place in range(1, 5):
            digit: u8 = self.at[place]
            if digit not in b"0123456789abcdefABCDEF":
                raise ValueError
            unit = 16 * unit + (digit - ord("0") if digit <= ord("9") else (digit | 0x20) - ord("a") + 10)
        self.at += 5
        return unit

    @cfunc
    def ids(self) -> TokenList:
        """An object from tokens to their ids."""
        tokens: TokenList = TokenList()
        self.expect(ord("{"))
        while True:
            self.string(tokens)
            tokens.end_token()
            self.expect(ord(":"))
            self.peek()
            start: Bytes = self.at
            number: u32 = 0
            while ord("0") <= self.at[0] <= ord("9"):
                number = 10 * number + self.at[0] - ord("0")
                self.at += 1
            if not 1 <= self.at - start <= (1 if start[0] == ord("0") else 9):
                raise ValueError
            push(address(tokens.values), address(number), 4)
            if not self.goes_on(ord("}")):
                return tokens

    @cfunc
    def scores(self) -> TokenList:
        """An array of `[token, score]`."""
        tokens: TokenList = TokenList()
        end = declare(cython.p_char)
        self.expect(ord("["))
        while True:
            self.expect(ord("["))
            self.string(tokens)
            tokens.end_token()
            self.expect(ord(","))
            has_sign: size = self.peek() == ord("-")
            if not ord("0") <= self.at[has_sign] <= ord("9"):
                raise ValueError
            score: cython.double = PyOS_string_to_double(
                cast(cython.p_char, self.at), address(end), cython.NULL
            )
            self.at = cast(Bytes, end)
            push(address(tokens.values), address(score), 8)
            self.expect(ord("]"))
            if not self.goes_on(ord("]")):
                return tokens

    @cfunc
    def merges(self) -> TokenList:
        """An array of `[left, right]`, or in older files of `"left right"`, as two tokens for each."""
        halves: TokenList = TokenList()
        self.expect(ord("["))
        while True:
            if self.takes(ord("[")):
                self.string(halves)
                halves.end_token()
                self.expect(ord(","))
                self.string(halves)
                self.expect(ord("]"))
            else:
                start: size = halves.letters.used
                self.string(halves)
                cut_at_space(halves, start)
            halves.end_token()
            if not self.goes_on(ord("]")):
                return halves


@cfunc
@exceptval(-1, check=False)
def cut_at_space(halves: TokenList, start: size) -> cython.int:
    """End a token at the first space from `start` on, and leave that space out of the next."""
    data: Bytes = halves.letters.data
    stop: size = halves.letters.used
    space: Bytes = cast(Bytes, memchr(data + start, ord(" "), stop - start))
    if not space or memchr(space + 1, ord(" "), data + stop - space - 1):
        raise ValueError
    halves.letters.used = space - data
    halves.end_token()
    place: size
    for place in range(space - data, stop - 1):
        data[place] = data[place + 1]
    halves.letters.used = stop - 1
    return 0


def cut_out_arrays(text: bytes) -> tuple[bytes, dict[str, Any]]:
    """The file with null for its model's large arrays, and a `TokenList` for each by what it holds."""
    first: Bytes = cast(Bytes, cast(cython.p_char, text))
    cursor: JsonCursor = JsonCursor()
    cursor.at = first
    cursor.expect(ord("{"))
    while cursor.key() != b"model":
        cursor.skip_value()
        cursor.expect(ord(","))
    cursor.expect(ord("{"))
    kept, arrays = [], {}
    done: size = 0
    while True:
        name: bytes = cursor.key()
        start: size = cursor.at - first
        if name in (b"vocab", b"merges"):
            if name == b"merges":
                arrays["merges"] = cursor.merges()
            elif cursor.peek() == ord("{"):
                arrays["ids"] = cursor.ids()
            else:
                arrays["scores"] = cursor.scores()
            kept.append(text[done:start])
            done = cursor.at - first
        else:
            cursor.skip_value()
        if not cursor.goes_on(ord("}")):
            if len(kept) != len(arrays) or b'"model"' in text[cursor.at - first :]:
                raise ValueError  # a key that comes twice
            return b"null".join([*kept, text[done:]]), arrays
