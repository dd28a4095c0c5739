"""Lines of text as the two buffers of an Arrow string column."""

from typing import Any

import cython
from cython import cast, cclass, cfunc, declare, exceptval, nogil, pointer
from cython.cimports.libc.stdlib import free, malloc, realloc
from cython.cimports.libc.string import memchr, memcpy

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, i32, size, u8

COUNTED_AT_ONCE = declare(cython.const[size], 224)  # whole vectors, and few enough to count in one byte


@cclass
class SplitLines:
    """The lines of `data` that are not empty, without LF or CRLF. It has the fields of an Arrow array."""

    text: Bytes
    ends: pointer[i32]
    length = declare(size, visibility="readonly")
    units = declare(size, visibility="readonly")
    offset = declare(size, visibility="readonly")
    null_count = declare(size, visibility="readonly")

    def __init__(self, data: bytes) -> None:
        if self.text:
            raise TypeError("the lines are already split")
        start: Bytes = cast(Bytes, cast(cython.p_char, data))
        length: size = len(data)
        if length >> 31:
            raise ValueError("a block of lines must be shorter than 2 GiB")
        self.text = cast(Bytes, malloc(length + 1))
        done: cython.bint = False
        if self.text:
            with nogil:
                done = self.split(start, start + length)
        if not done:
            raise MemoryError

    def __dealloc__(self) -> None:
        free(self.text)
        free(self.ends)

    @property
    def buffers(self) -> Any:
        return 0, cast(cython.size_t, self.ends), cast(cython.size_t, self.text)

    @cython.final
    @cfunc
    @nogil
    @exceptval(check=False)
    def split(self, line: Bytes, stop: Bytes) -> cython.bint:
        """False if there is no memory."""
        room: size = 1024
        count: size = 0
        used: size = 0
        if not self.resize(room):
            return False
        self.ends[0] = 0
        while line < stop:
            end: Bytes = cast(Bytes, memchr(line, 10, stop - line))
            if not end:
                end = stop
            length: size = end - line - (end > line and (end - 1)[0] == 13)
            if length <= 64 and stop - line >= 64:
                memcpy(self.text + used, line, 64)  # a fixed size needs no call and no branch on the length
            else:
                memcpy(self.text + used, line, length)
            used += length
            count += length > 0
            if count == room:
                room *= 4
                if not self.resize(room):
                    return False
            self.ends[count] = used
            line = end + 1
        self.length, self.units = count, used
        return True

    @cython.final
    @cfunc
    @nogil
    @exceptval(check=False)
    def resize(self, room: size) -> cython.bint:
        ends: pointer[i32] = cast(pointer[i32], realloc(self.ends, 4 * room))
        if ends:
            self.ends = ends
        return ends != cython.NULL


def count_byte(data: bytes, wanted: u8) -> int:
    """`data.count(wanted)`, many times as fast, so that counting the lines of every block costs nothing."""
    start: Bytes = cast(Bytes, cast(cython.p_char, data))
    length: size = len(data)
    total: size = 0
    position: size = 0
    index: size
    with nogil:
        while position + COUNTED_AT_ONCE <= length:
            count: u8 = 0
            for index in range(COUNTED_AT_ONCE):
                count += start[position + index] == wanted
            total += count
            position += COUNTED_AT_ONCE
        for index in range(position, length):
            total += start[index] == wanted
    return total
