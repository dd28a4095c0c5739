"""Joins the pieces of ids into a `str`.

Pieces lie in one pool of UTF-16. Each is copied to a draft in steps of fixed size, and the draft is then
narrowed to the width that `str` wants, which the pieces' flags tell without another look at the text.
"""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, pointer
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_DecodeUTF16, PyUnicode_New
from cython.cimports.libc.stdlib import calloc, free, malloc
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import likely, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, i32, i64, size, u16, u32, u64
    from wordsaw.scanner.vocabulary.kernel.lookups import checked_id, out_of_range, plain_id

Units: Any = cython.typedef(pointer[u16])
PooledPiece: Any = cython.struct(start=u32, size_and_flags=u32)
Draft: Any = cython.struct(units=Units, used=size, room=size, flags=u32, spare=u16[2048])
CheckedIds: Any = cython.typedef(i32[256])
IDS_AT_ONCE = declare(size, cython.sizeof(CheckedIds) // cython.sizeof(i32))

# A piece's flags: the widest kind of character in it, and the two reasons to leave it out.
LATIN = declare(cython.const[u32], 1)
WIDE = declare(cython.const[u32], 2)
ASTRAL = declare(cython.const[u32], 4)
SPECIAL = declare(cython.const[u32], 8)
UNUSED = declare(cython.const[u32], 16)
OPENED = declare(cython.const[u32], 32)  # all pieces have it, so a draft has it after its first
FLAG_BITS = declare(cython.const[u32], 6)
STEP = declare(cython.const[size], 16)  # units copied at once; pool and draft have this much to spare


@cfunc
@inline
@exceptval(check=False)
def start_draft(draft: pointer[Draft]) -> cython.void:
    draft.units, draft.room, draft.used, draft.flags = draft.spare, 2048, 0, 0


@cfunc
@inline
@exceptval(check=False)
def drop_draft(draft: pointer[Draft]) -> cython.void:
    if draft.room > 2048:
        free(draft.units)


@cfunc
def widen_draft(draft: pointer[Draft], more: size) -> cython.int:
    room: size = 2 * (draft.used + more + STEP)
    units: Units = cast(Units, malloc(2 * room))
    if not units:
        raise MemoryError
    memcpy(units, draft.units, 2 * draft.used)
    drop_draft(draft)
    draft.units, draft.room = units, room
    return 0


@cfunc
def take_text(draft: pointer[Draft]) -> object:
    """The draft as a `str`. It is empty afterwards."""
    units: Units = draft.units
    count: size = draft.used
    flags: u32 = draft.flags
    draft.used = draft.flags = 0
    little_endian: cython.int = -1
    if flags & ASTRAL:
        return PyUnicode_DecodeUTF16(
            cast(cython.p_char, units), 2 * count, "surrogatepass", address(little_endian)
        )
    text: object = PyUnicode_New(count, 0xFFFF if flags & WIDE else 0xFF if flags & LATIN else 0x7F)
    narrow: Bytes = cast(Bytes, PyUnicode_DATA(text))
    position: size
    if flags & WIDE:
        memcpy(narrow, units, 2 * count)
    else:
        for position in range(count):
            narrow[position] = cast(cython.uchar, units[position])
    return text


@cfunc
def put_piece(piece: pointer[PooledPiece], text: str, pool: Units, start: size) -> size:
    """Write `text` to the pool at `start`, describe it in `piece`, and return its end."""
    end: size = start
    seen: u32 = 0
    character: cython.Py_UCS4
    for character in text:
        point: u32 = cast(u32, character)
        seen |= point
        if point > 0xFFFF:
            pool[end] = 0xD7C0 + (point >> 10)
            point = 0xDC00 | point & 0x3FF
            end += 1
        pool[end] = point
        end += 1
    flags: u32 = ASTRAL if seen > 0xFFFF else WIDE if seen > 0xFF else LATIN if seen > 0x7F else 0
    piece.start, piece.size_and_flags = start, (end - start) << FLAG_BITS | flags | OPENED
    return end


@cfunc
def flat_buffer(view: Any) -> pointer[cython.Py_buffer]:
    if not view.c_contiguous or view.itemsize not in (4, 8):
        raise TypeError("expected a contiguous array of int32 or int64")
    return PyMemoryView_GET_BUFFER(view)


@cython.final
@cclass
class Joiner:
    """For each id, what it adds at the start of a text and what it adds later; None if the id is unused."""

    pieces: pointer[PooledPiece]  # those that follow, then those that open
    pool: Units
    count: size

    def __init__(self, opening: list[Any], following: list[Any], special: list[int]) -> None:
        texts = following + opening
        longest: size = max([len(text) for text in texts if text], default=0)
        units: size = 2 * sum([len(text) for text in texts if text])
        if longest >= 1 << 24 or units >= 1 << 31 or len(opening) != len(following) or self.pool:
            raise ValueError("cannot decode: the vocabulary's tokens are too long")
        self.pieces = cast(pointer[PooledPiece], calloc(len(texts) + 1, cython.sizeof(PooledPiece)))
        self.pool = cast(Units, calloc(units + STEP, 2))
        if not self.pieces or not self.pool:
            raise MemoryError
        end: size = 0
        number: size
        for number in range(len(texts)):
            if texts[number] is None:
                self.pieces[number].size_and_flags = UNUSED
            else:
                end = put_piece(self.pieces + number, texts[number], self.pool, end)
        self.count = len(following)
        for item in special:
            number = checked_id(item, self.count)
            self.pieces[number].size_and_flags |= SPECIAL
            self.pieces[number + self.count].size_and_flags |= SPECIAL

    def __dealloc__(self) -> None:
        free(self.pieces)
        free(self.pool)

    @cfunc
    def append(self, draft: pointer[Draft], ids: pointer[i32], count: size, left_out: u32) -> cython.int:
        """Add the pieces of ids that are in range. The draft's fields are copied, to stay in registers."""
        pieces: pointer[PooledPiece] = self.pieces
        pool: Units = self.pool
        units: Units = draft.units
        used: size = draft.used
        room: size = draft.room
        flags: u32 = draft.flags
        place: size
        for place in range(count):
            piece: PooledPiece = pieces[ids[place] if likely(flags) else ids[place] + self.count]
            if unlikely(piece.size_and_flags & left_out):
                continue
            length: size = piece.size_and_flags >> FLAG_BITS
            if unlikely(used + length + STEP > room):
                draft.used = used
                widen_draft(draft, length)
                units, room = draft.units, draft.room
            memcpy(units + used, pool + piece.start, 2 * STEP)
            if unlikely(length > STEP):
                memcpy(units + used, pool + piece.start, 2 * length)
            used += length
            flags |= piece.size_and_flags
        draft.used, draft.flags = used, flags
        return 0

    @cfunc
    def list_text(self, draft: pointer[Draft], ids: list[Any], left_out: u32) -> object:
        checked = declare(CheckedIds)
        count: size = 0
        known: size = self.count
        for item in ids:
            number: u64 = plain_id(item)
            checked[count] = number if likely(number < cast(u64, known)) else checked_id(item, known)
            count += 1
            if unlikely(count == IDS_AT_ONCE):
                self.append(draft, address(checked[0]), count, left_out)
                count = 0
        self.append(draft, address(checked[0]), count, left_out)
        return take_text(draft)

    @cfunc
    def array_text(
        self, draft: pointer[Draft], ids: pointer[cython.Py_buffer], start: size, stop: size, left_out: u32
    ) -> object:
        checked = declare(CheckedIds)
        narrow: pointer[i32] = cast(pointer[i32], ids.buf) if ids.itemsize == 4 else cython.NULL
        wide: pointer[i64] = cast(pointer[i64], ids.buf)
        place: size
        while start < stop:
            count: size = min(stop - start, IDS_AT_ONCE)
            for place in range(count):
                number: i64 = narrow[start + place] if narrow else wide[start + place]
                if unlikely(cast(u64, number) >= cast(u64, self.count)):
                    raise out_of_range(number, self.count)
                checked[place] = number
            self.append(draft, address(checked[0]), count, left_out)
            start += count
        return take_text(draft)

    def join_list(self, ids: list[Any], skip_special: cython.bint) -> Any:
        draft = declare(Draft)
        start_draft(address(draft))
        try:
            return self.list_text(address(draft), ids, UNUSED | SPECIAL * skip_special)
        finally:
            drop_draft(address(draft))

    def join_lists(self, rows: list[Any], skip_special: cython.bint, as_list: Any) -> Any:
        """The text of each row. One that is no list goes through `as_list(row, number)`."""
        draft = declare(Draft)
        start_draft(address(draft))
        texts: list[Any] = []
        try:
            for row in rows:
                if row is None:
                    texts.append(None)
                    continue
                ids = row if type(row) is list else as_list(row, len(texts))
                texts.append(self.list_text(address(draft), ids, UNUSED | SPECIAL * skip_special))
                if len(texts) % 1024 == 0:
                    PyErr_CheckSignals()
        finally:
            drop_draft(address(draft))
        return texts

    def join_array(self, values: Any, bounds: Any, skip_special: cython.bint) -> Any:
        """The text of each row of `values`, int32 or int64, from one of the int64 `bounds` to the next."""
        views = memoryview(values), memoryview(bounds)  # which keep the arrays from being resized
        ids: pointer[cython.Py_buffer] = flat_buffer(views[0])
        ends: pointer[cython.Py_buffer] = flat_buffer(views[1])
        draft = declare(Draft)
        start_draft(address(draft))
        texts: list[Any] = []
        row: size
        try:
            for row in range(ends.len // 8 - 1):
                start: size = cast(pointer[i64], ends.buf)[row]
                stop: size = cast(pointer[i64], ends.buf)[row + 1]
                if not 0 <= start <= stop <= ids.len // ids.itemsize:
                    raise ValueError(f"the bounds of row {row} are out of order or beyond the ids")
                texts.append(
                    self.array_text(address(draft), ids, start, stop, UNUSED | SPECIAL * skip_special)
                )
                if row % 1024 == 1023:
                    PyErr_CheckSignals()
        finally:
            drop_draft(address(draft))
        return texts
