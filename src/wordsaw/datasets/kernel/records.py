"""Where the records of a CSV end. Only quotes decide that, so the scan leaps from one to the next."""

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memchr

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, size, u8

QUOTE = declare(cython.const[u8], 34)


def whole_records(data: bytes, delimiter: u8, quoting: cython.bint) -> tuple[int, int, int]:
    """Three positions in `data`, which starts a record: `(end, open quote, bad quote)`.

    `end` follows the last line end outside quotes. The open quote starts a field that `data` does not close.
    The bad quote starts one with text after its closing quote, and stops the scan. Each is -1 if absent.
    """
    start: Bytes = cast(Bytes, cast(cython.p_char, data))
    length: size = len(data)
    found = declare(size[3])
    found[0], found[1], found[2] = -1, -1, -1
    with nogil:
        if quoting:
            scan_quotes(start, length, delimiter, found)
        else:
            note_line_end(start, 0, length, address(found[0]))
    return found[0], found[1], found[2]


def next_record(data: bytes, position: size, delimiter: u8, quoting: cython.bint) -> tuple[int, int]:
    """Where the record at `position` ends, after its line end, and how many fields it has."""
    start: Bytes = cast(Bytes, cast(cython.p_char, data))
    length: size = len(data)
    fields: size = 0
    if not 0 <= position <= length:
        raise IndexError("the record lies outside the data")
    while True:
        fields += 1
        if quoting and position < length and start[position] == QUOTE:
            position = after_quoted(start, position, length)
        while position < length and not ends_field(start[position], delimiter):
            position += 1
        position += 1
        if position >= length + 1:
            return length, fields
        if start[position - 1] != delimiter:
            return position + (
                start[position - 1] == 13 and position < length and start[position] == 10
            ), fields


@cfunc
@nogil
@exceptval(check=False)
def scan_quotes(data: Bytes, length: size, delimiter: u8, found: pointer[size]) -> cython.void:
    position: size = 0
    while position < length:
        opening: size = next_quote(data, position, length)
        note_line_end(data, position, opening, found)
        position = opening + 1
        if opening == length or (opening and not ends_field(data[opening - 1], delimiter)):
            continue  # a quote inside a bare field is text
        position = after_quoted(data, opening, length)
        if position > length:
            found[1] = opening
        elif position < length and not ends_field(data[position], delimiter):
            found[2] = opening
            return


@cfunc
@inline
@nogil
@exceptval(check=False)
def after_quoted(data: Bytes, opening: size, length: size) -> size:
    """The position after the quote that closes a field, or `length + 1` if none does."""
    position: size = next_quote(data, opening + 1, length) + 1
    while position < length and data[position] == QUOTE:
        position = next_quote(data, position + 1, length) + 1
    return position


@cfunc
@inline
@nogil
@exceptval(check=False)
def next_quote(data: Bytes, start: size, stop: size) -> size:
    quote: Bytes = cast(Bytes, memchr(data + start, QUOTE, stop - start))
    return quote - data if quote else stop


@cfunc
@inline
@nogil
@exceptval(check=False)
def ends_field(byte: u8, delimiter: u8) -> cython.bint:
    return (byte == delimiter) | (byte == 10) | (byte == 13)


@cfunc
@inline
@nogil
@exceptval(check=False)
def note_line_end(data: Bytes, start: size, stop: size, end: pointer[size]) -> cython.void:
    while stop > start and data[stop - 1] != 10 and data[stop - 1] != 13:
        stop -= 1
    if stop > start:
        end[0] = stop
