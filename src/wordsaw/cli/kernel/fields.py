"""Lines of output from ragged results, without a Python object for each item."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, pointer
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize

from wordsaw.columns._kernel import check_splits

if not cython.compiled:
    from wordsaw.cli.kernel.spelling import spell_bytes, spell_json_string, spell_number
    from wordsaw.columns.kernel.native import Bytes, Memory, i64, memory_of, size, u32

PAGE_BYTES = declare(cython.const[size], 1 << 17)
SLACK = declare(cython.const[size], 32)  # for the longest number, or the quotes of a string


@cython.final
@cclass
class Page:
    """The lines that have not been written yet."""

    content: bytearray
    start: Bytes
    end: Bytes
    limit: Bytes

    @cfunc
    @cython.inline
    def room(self, length: size) -> Bytes:
        """The end, with space for `length` more bytes and the slack."""
        if self.limit - self.end < length + SLACK:
            self.grow(length + SLACK)
        return self.end

    @cfunc
    def grow(self, length: size) -> Any:
        used: size = self.end - self.start
        larger: bytearray = bytearray(2 * used + length + 2 * PAGE_BYTES)
        start: Bytes = cast(Bytes, cast(cython.p_char, larger))
        self.end = spell_bytes(start, self.start, used) if used else start
        self.content, self.start, self.limit = larger, start, start + len(larger)

    @cfunc
    @cython.inline
    def add(self, text: bytes) -> Any:
        self.end = spell_bytes(self.room(len(text)), cast(Bytes, cast(cython.p_char, text)), len(text))

    @cfunc
    def take(self) -> bytes:
        lines: bytes = cast(cython.p_char, self.start)[: self.end - self.start]
        self.end = self.start
        return lines


@cclass
class Field:
    """A part of each line: `opening`, a row's items with `separator` between them, and `closing`."""

    held: list[memoryview]
    values: Memory
    bounds: pointer[i64]
    rows: size
    opening: bytes
    separator: bytes
    closing: bytes
    quoted: cython.bint

    @cfunc
    def hold(self, owner: Any) -> Memory:
        """The bytes of `owner`, which stay in place for as long as this field lives."""
        self.held = [*(self.held or ()), memoryview(owner)]
        return memory_of(owner)

    @cfunc
    def take_rows(self, row_splits: object, items: size, frame: tuple[bytes, bytes, bytes]) -> Any:
        splits: Memory = self.hold(row_splits)
        check_splits(row_splits, items)
        self.bounds, self.rows = cast(pointer[i64], splits.data), splits.length // 8 - 1
        self.opening, self.separator, self.closing = frame

    @cfunc
    def spell_items(self, page: Page, start: size, stop: size) -> Any:
        raise NotImplementedError

    @cython.final
    @cfunc
    @cython.inline
    def spell_string(self, page: Page, text: Bytes, length: size, last: cython.bint) -> Any:
        gap: size = len(self.separator)
        out: Bytes = page.room(6 * length + gap)
        out = spell_json_string(out, text, length) if self.quoted else spell_bytes(out, text, length)
        separator: Bytes = cast(Bytes, cast(cython.p_char, self.separator))
        if gap == 1:
            out[0] = separator[0]
        else:
            spell_bytes(out, separator, gap)
        page.end = out if last else out + gap


@cclass
class NumberField(Field):
    """Integers of 32 bits that are not negative. With `pairs` an item is two: `1:4`, or `quoted`, `[1,4]`."""

    pairs: cython.bint

    def __init__(self, values: Any, row_splits: Any, frame: Any, pairs: bool, quoted: bool) -> None:
        self.values, self.pairs, self.quoted = self.hold(values), pairs, quoted
        self.take_rows(row_splits, self.values.length // (8 if pairs else 4), frame)
        if len(self.separator) != 1:
            raise ValueError("numbers are separated by one ASCII character")

    @cfunc
    def spell_items(self, page: Page, start: size, stop: size) -> Any:
        numbers: pointer[u32] = cast(pointer[u32], self.values.data)
        separator: cython.char = cast(cython.p_char, self.separator)[0]
        out: Bytes = page.room((stop - start) * (24 if self.pairs else 11))
        for index in range(start, stop):
            if self.pairs:
                out[0] = ord("[")
                out = spell_number(out + self.quoted, numbers[2 * index])
                out[0] = ord(",") if self.quoted else ord(":")
                out = spell_number(out + 1, numbers[2 * index + 1])
                out[0] = ord("]")
                out += self.quoted
            else:
                out = spell_number(out, numbers[index])
            out[0] = separator
            out += 1
        page.end = out - (stop > start)


@cclass
class TokenField(Field):
    """The token of each id. `quoted` ones are JSON strings."""

    tokens: tuple  # type: ignore[type-arg]

    def __init__(self, ids: Any, row_splits: Any, frame: Any, tokens: Any, quoted: bool) -> None:
        self.values, self.tokens, self.quoted = self.hold(ids), tokens, quoted
        self.take_rows(row_splits, self.values.length // 4, frame)

    @cfunc
    def spell_items(self, page: Page, start: size, stop: size) -> Any:
        ids: pointer[u32] = cast(pointer[u32], self.values.data)
        length: size = 0
        for index in range(start, stop):
            if ids[index] >= len(self.tokens):
                raise ValueError(f"the id {ids[index]} has no token")
            text: Bytes = cast(Bytes, PyUnicode_AsUTF8AndSize(self.tokens[ids[index]], address(length)))
            self.spell_string(page, text, length, index == stop - 1)


@cclass
class WordField(Field):
    """Strings that lie end to end as UTF-8. `quoted` ones are JSON strings."""

    word_bounds: pointer[i64]

    def __init__(self, utf8: Any, row_splits: Any, frame: Any, word_ends: Any, quoted: bool) -> None:
        self.values, self.quoted = self.hold(utf8), quoted
        ends: Memory = self.hold(word_ends)
        check_splits(word_ends, self.values.length)
        self.word_bounds = cast(pointer[i64], ends.data)
        self.take_rows(row_splits, ends.length // 8 - 1, frame)

    @cfunc
    def spell_items(self, page: Page, start: size, stop: size) -> Any:
        utf8: Bytes = self.values.data
        for index in range(start, stop):
            first: size = self.word_bounds[index]
            self.spell_string(page, utf8 + first, self.word_bounds[index + 1] - first, index == stop - 1)


def spell_lines(fields: Any, write: Any) -> None:
    """Call `write` with one line for each row of the `fields`, a page of whole lines at a time."""
    page: Page = Page()
    field: Field
    parts: tuple = tuple(fields)  # type: ignore[type-arg]
    (rows,) = {cast(Field, part, typecheck=True).rows for part in parts}
    row: size
    for row in range(rows):
        for field in parts:
            page.add(field.opening)
            field.spell_items(page, field.bounds[row], field.bounds[row + 1])
            page.add(field.closing)
        page.add(b"\n")
        if page.end - page.start >= PAGE_BYTES:
            write(page.take())
    if page.end > page.start:
        write(page.take())
