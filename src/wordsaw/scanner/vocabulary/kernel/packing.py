"""Tokens end to end in one pool of UTF-8, with no Python object for each."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, exceptval, inline, pointer
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memchr, memcpy
from cython.cimports.wordsaw.columns.cpu import unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size, u32

ByteStack: Any = cython.struct(data=Bytes, used=size, room=size)  # bytes that grow at their end


@cfunc
def enlarge(stack: pointer[ByteStack], more: size) -> cython.int:
    room: size = 2 * (stack.used + more) + 256
    if stack.used + more > 0x7FFFFFFF:
        raise ValueError("the vocabulary is too large: its tokens take over 2 GB")
    data: Bytes = cast(Bytes, realloc(stack.data, room))
    if not data:
        raise MemoryError
    stack.data, stack.room = data, room
    return 0


@cfunc
@inline
@exceptval(-1, check=False)
def push(stack: pointer[ByteStack], data: cython.p_void, length: size) -> cython.int:
    if unlikely(stack.used + length >= stack.room):
        enlarge(stack, length)
    memcpy(stack.data + stack.used, data, length)
    stack.used += length
    return 0


@cfunc
def stack_bytes(stack: pointer[ByteStack]) -> bytes:
    return cast(cython.p_char, stack.data)[: stack.used] if stack.used else b""


@cython.final
@cclass
class TokenList:
    """Tokens in order. A reader may add a number for each: its id as uint32, or its score as float64."""

    letters: ByteStack
    bounds: ByteStack  # as uint32: a zero, then where each token ends
    values: ByteStack

    def __cinit__(self) -> None:
        self.end_token()

    def __init__(self, tokens: Any = ()) -> None:
        for token in tokens:
            utf8: bytes = str.encode(token, "utf-8", "surrogatepass")
            push(address(self.letters), cast(cython.p_char, utf8), len(utf8))
            self.end_token()

    def __dealloc__(self) -> None:
        free(self.letters.data)
        free(self.bounds.data)
        free(self.values.data)

    def __len__(self) -> int:
        return self.bounds.used // 4 - 1

    @cfunc
    @inline
    @exceptval(-1, check=False)
    def end_token(self) -> cython.int:
        end: u32 = self.letters.used
        return push(address(self.bounds), address(end), 4)

    def pool(self) -> bytes:
        return stack_bytes(address(self.letters))

    def ends(self) -> bytes:
        return stack_bytes(address(self.bounds))

    def numbers(self) -> bytes:
        return stack_bytes(address(self.values))


def lines_of(text: bytes, blanks: str) -> TokenList:
    """The lines of valid UTF-8, without the `blanks` at their ends. Only a line feed ends a line."""
    tokens: TokenList = TokenList()
    line: Bytes = cast(Bytes, cast(cython.p_char, text))
    stop: Bytes = line + len(text)
    while line < stop:
        feed: Bytes = cast(Bytes, memchr(line, ord("\n"), stop - line))
        length: size = (feed if feed else stop) - line
        push(address(tokens.letters), line, stripped_length(line, length, blanks))
        tokens.end_token()
        line += length + 1
    return tokens


@cfunc
@inline
def stripped_length(line: Bytes, length: size, blanks: str) -> size:
    while length and not ord("!") <= line[length - 1] <= ord("~"):
        start: size = length - 1  # of the last character
        while start and line[start] & 0xC0 == 0x80:
            start -= 1
        if cast(cython.p_char, line)[start:length].decode() not in blanks:
            break
        length = start
    return length
