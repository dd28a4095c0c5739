"""The tokens of a vocabulary and their ids, with a hash index from the one to the other."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, pointer
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import (
    PyUnicode_AsUTF8AndSize,
    PyUnicode_Check,
    PyUnicode_DecodeUTF8,
)
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memcmp

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Ids, Positions, load32, load64, size, u32, u64
    from wordsaw.scanner.vocabulary.kernel.packing import TokenList

MIXER = declare(cython.const[u64], 0x5851F42D4C957F2D)
SEED = declare(u64, hash("wordsaw") & 0x7FFFFFFFFFFFFFFF)  # new in each process, so no file can aim at it


@cfunc
@inline
@exceptval(check=False)
def mixed(state: u64, word: u64) -> u64:
    state = (state ^ word) * MIXER
    return state ^ state >> 32


@cfunc
@inline
@exceptval(check=False)
def hash_of(token: Bytes, length: size) -> u32:
    state: u64 = mixed(SEED, length)
    at: size
    if length >= 8:
        for at in range(0, length - 8, 8):
            state = mixed(state, load64(token + at))
        state = mixed(state, load64(token + length - 8))
    elif length >= 4:
        state = mixed(state, cast(u64, load32(token)) << 32 | load32(token + length - 4))
    elif length:
        state = mixed(state, token[0] << 16 | token[length // 2] << 8 | token[length - 1])
    return state * MIXER >> 32


@cclass
class TokenTable:
    """Entry `n` is the token `pool[ends[n]:ends[n + 1]]` with the id `ids[n]`; both are uint32.

    The pool is UTF-8 that may hold lone surrogates. Without `ids`, each entry's id is its number.
    """

    pool = declare(bytes, visibility="readonly")
    ends = declare(bytes, visibility="readonly")
    ids = declare(bytes, visibility="readonly")
    end = declare(size, visibility="readonly")  # one more than the highest id
    has_duplicates = declare(cython.bint, visibility="readonly")
    letters: Bytes
    bounds: Positions
    numbers: Ids
    count: size
    slots: Positions  # the number of an entry plus one, or zero
    slot_mask: u32

    def __cinit__(self, pool: bytes, ends: bytes, ids: bytes | None = None) -> None:
        self.count = len(ends) // 4 - 1
        if self.count < 0 or (ids is not None and len(ids) != 4 * self.count):
            raise ValueError("the vocabulary is damaged: it needs one id for each token")
        self.pool, self.ends = pool, ends
        self.ids = PyBytes_FromStringAndSize(cython.NULL, 4 * self.count) if ids is None else ids
        self.letters, self.bounds = (
            cast(Bytes, cast(cython.p_char, pool)),
            cast(Positions, cast(cython.p_char, ends)),
        )
        self.numbers = cast(Ids, cast(cython.p_char, self.ids))
        entry: size
        for entry in range(self.count):
            if ids is None:
                self.numbers[entry] = entry
            self.end = max(self.end, cast(size, self.numbers[entry]) + 1)
        self.check_pool()
        self.make_index()

    def __init__(self, pool: bytes, ends: bytes, ids: bytes | None = None) -> None:
        """`__cinit__` has done the work, and cannot be called again."""

    def __dealloc__(self) -> None:
        free(self.slots)

    @cfunc
    def check_pool(self) -> cython.void:
        """Each token is whole characters, so that nobody else needs to check."""
        fits: cython.bint = self.bounds[0] == 0 and self.bounds[self.count] == len(self.pool)
        entry: size
        for entry in range(self.count):
            fits &= self.bounds[entry] <= self.bounds[entry + 1]
        for entry in range(self.count if fits else 0):
            fits &= self.letters[self.bounds[entry]] & 0xC0 != 0x80
        if not fits:
            raise ValueError("the vocabulary is damaged: its tokens are not whole characters")
        for entry in range(0, self.count, 4096):  # in parts, to need little memory
            self.text_of(entry, min(entry + 4096, self.count))

    @cfunc
    def make_index(self) -> cython.void:
        capacity: size = 16
        while capacity < 2 * self.count:
            capacity *= 2
        self.slots, self.slot_mask = cast(Positions, calloc(capacity, 4)), capacity - 1
        if not self.slots:
            raise MemoryError
        entry: size
        for entry in range(self.count):
            start: u32 = self.bounds[entry]
            slot: Positions = self.slot_of(self.letters + start, self.bounds[entry + 1] - start)
            self.has_duplicates |= slot[0] != 0
            slot[0] = entry + 1

    @cython.final
    @cfunc
    @inline
    @exceptval(check=False)
    def slot_of(self, token: Bytes, length: size) -> Positions:
        """The token's slot, or the empty one where it belongs."""
        place: u32 = hash_of(token, length) & self.slot_mask
        while self.slots[place]:
            start: u32 = self.bounds[self.slots[place] - 1]
            if self.bounds[self.slots[place]] - start == length and not memcmp(
                self.letters + start, token, length
            ):
                break
            place = place + 1 & self.slot_mask
        return self.slots + place

    @cython.final
    @cfunc
    @inline
    @exceptval(check=False)
    def id_of_bytes(self, token: Bytes, length: size) -> size:
        """The token's id, or -1."""
        found: u32 = self.slot_of(token, length)[0]
        return cast(size, self.numbers[found - 1]) if found else -1

    @cython.final
    @cfunc
    @exceptval(-2, check=False)
    def id_of(self, token: object) -> size:
        if not PyUnicode_Check(token):
            return -1
        length: size = 0
        try:
            utf8: Bytes = cast(Bytes, PyUnicode_AsUTF8AndSize(token, address(length)))
        except UnicodeEncodeError:
            odd: bytes = str.encode(token, "utf-8", "surrogatepass")  # type: ignore[arg-type]
            return self.id_of_bytes(cast(Bytes, cast(cython.p_char, odd)), len(odd))
        return self.id_of_bytes(utf8, length)

    @cython.final
    @cfunc
    @inline
    def text_of(self, first: size, stop: size) -> object:
        start: cython.p_char = cast(cython.p_char, self.letters + self.bounds[first])
        return PyUnicode_DecodeUTF8(start, self.bounds[stop] - self.bounds[first], "surrogatepass")

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Any:
        return iter([self.text_of(entry, entry + 1) for entry in range(self.count)])

    def __contains__(self, token: object) -> bool:
        return self.id_of(token) >= 0

    def __getitem__(self, token: object) -> int:
        number: size = self.id_of(token)
        if number < 0:
            raise KeyError(token)
        return number

    def get(self, token: object, default: Any = None) -> Any:
        number: size = self.id_of(token)
        return default if number < 0 else number

    def ids_of(self, tokens: Any, known: dict[Any, Any], unknown_id: Any) -> list[int]:
        """The id of each token, be it among the `known` or in this table.

        Those found here become known, as a `dict` is quicker with a string that it has hashed before.
        """
        ids: list[int] = []
        for token in tokens:
            if not PyUnicode_Check(token):
                raise TypeError(f"token {len(ids)} is {type(token).__name__}, not str")
            found = known.get(token)
            if found is None:
                number: size = self.id_of(token)
                found = unknown_id if number < 0 else known.setdefault(str.__str__(token), number)
            ids.append(found)
        return ids

    def tokens_by_id(self) -> list[str | None]:
        """None for an id that no entry has."""
        tokens: list[str | None] = [None] * self.end
        entry: size
        for entry in range(self.count):
            tokens[self.numbers[entry]] = self.text_of(entry, entry + 1)
        return tokens

    def merge_triples(self, halves: TokenList) -> bytes:
        """For each two of `halves`, their ids and that of the token that they join to, as uint32."""
        count: size = len(halves) // 2
        triples: bytes = PyBytes_FromStringAndSize(cython.NULL, 12 * count)
        out: Ids = cast(Ids, cast(cython.p_char, triples))
        merge: size
        part: size
        for merge in range(count):
            bounds: Positions = cast(Positions, halves.bounds.data) + 2 * merge
            for part in range(3):  # the left half, the right half, and both
                start: u32 = bounds[part == 1]
                token: pointer[cython.uchar] = halves.letters.data + start
                length: size = bounds[1 + (part > 0)] - start
                number: size = self.id_of_bytes(token, length)
                if number < 0:
                    missing = PyUnicode_DecodeUTF8(cast(cython.p_char, token), length, "replace")
                    raise ValueError(
                        f"merge {merge + 1} needs the token {missing!r:.60}, which the vocabulary lacks"
                    )
                out[3 * merge + part] = number
        return triples
