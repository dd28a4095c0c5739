"""The outline of JSON, by its quotes and brackets alone. Parsing is left to pyarrow and to Python."""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, sizeof
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.string import memcpy, memset

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size, u8, u32
    from wordsaw.datasets.kernel.records import QUOTE, next_quote


def separated_objects(data: bytes, start: size, stop: size, commas: cython.bint) -> tuple[bytes, int]:
    """The whole objects that follow each other from `start` and before `stop`, and where the last one ends.

    In the copy a CR, and no comma, stands before each but the first, and no other CR is outside a string.
    """
    if not 0 <= start <= stop <= len(data):
        raise IndexError("the objects lie outside the data")
    source: Bytes = cast(Bytes, cast(cython.p_char, data))
    copy: bytes = PyBytes_FromStringAndSize(cython.NULL, 2 * (stop - start) + 2)  # room for a CR to each byte
    target: Bytes = cast(Bytes, cast(cython.p_char, copy))
    position: size = start
    end: size = start  # of the last whole object
    written: size = 0
    kept: size = 0  # what was written at `end`
    depth: size = 0
    needs_comma: cython.bint = False
    with nogil:
        while position < stop:
            byte: u8 = source[position]
            if byte == QUOTE and depth:
                length: size = min(closing_quote(source, position, stop) + 1, stop) - position
                memcpy(target + written, source + position, length)
                position, written = position + length, written + length
                continue
            if not depth and byte == ord(",") and needs_comma:
                byte, needs_comma = ord(" "), False
            elif not depth and byte > ord(" "):
                if byte != ord("{") or needs_comma:
                    break
                target[written] = ord("\r")
                written += kept > 0
            target[written] = ord(" ") if byte == ord("\r") else byte
            position, written = position + 1, written + 1
            depth += (byte == ord("{")) - (byte == ord("}"))
            if not depth and byte == ord("}"):
                end, kept, needs_comma = position, written, commas
    return copy[:kept], end


def json_cells(data: bytes) -> int:
    """About how many cells a table of the JSON has at most: its objects times its different keys.

    It is -1 for what some releases of pyarrow crash on or misread: a row that is no object, a list that
    starts with null, and deep nesting.
    """
    start: Bytes = cast(Bytes, cast(cython.p_char, data))
    length: size = len(data)
    with nogil:
        cells: size = count_cells(start, length)
    return cells


@cfunc
@nogil
@exceptval(check=False)
def count_cells(data: Bytes, length: size) -> size:
    seen = declare(u8[16384])  # by the hash of a key together with the keys above it
    above = declare(u32[64])  # at each depth, the hash of the key that leads there
    memset(seen, 0, sizeof(seen))
    key: u32 = 0
    previous: u8 = 0
    depth: size = 0
    objects: size = 0
    keys: size = 0
    position: size = 0
    opening: size = 0  # of the last string
    closing: size = 0
    while position < length:
        byte: u8 = data[position]
        if byte > ord(" "):
            if (not depth and byte != ord("{")) or (previous == ord("[") and byte == ord("n")):
                return -1
            if byte == QUOTE:
                opening, closing = position, closing_quote(data, position, length)
                position = closing
            elif byte == ord(":") and previous == QUOTE:
                key = key_hash(above[depth], data + opening, closing - opening)
                keys += not seen[key % sizeof(seen)]
                seen[key % sizeof(seen)] = True
            elif byte == ord("{") or byte == ord("["):
                if (depth + 1) * sizeof(u32) == sizeof(above):
                    return -1
                objects += byte == ord("{")
                above[depth + 1] = key if depth else 0
                depth += 1
            elif byte == ord("}") or byte == ord("]"):
                key = above[depth]
                depth -= 1
            previous = byte
        position += 1
    return objects * keys


@cfunc
@inline
@nogil
@exceptval(check=False)
def closing_quote(data: Bytes, opening: size, length: size) -> size:
    """The first quote that no backslash escapes, or `length`."""
    position: size = opening
    while (position := next_quote(data, position + 1, length)) < length:
        slashes: size = 0
        while data[position - 1 - slashes] == ord("\\"):  # it stops at the opening quote at the latest
            slashes += 1
        if slashes % 2 == 0:
            break
    return position


@cfunc
@inline
@nogil
@exceptval(check=False)
def key_hash(seed: u32, name: Bytes, length: size) -> u32:
    """FNV-1a, with the high bits folded into the low ones."""
    index: size
    for index in range(length):
        seed = (seed ^ name[index]) * 0x01000193
    return seed ^ seed >> 16
