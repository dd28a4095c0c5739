"""Counts the words of several pieces in rows of ids."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Ids, Memory, i64, memory_of, size, u8, u32, u64

# What a token can do, as bits of its entry in `roles`.
CONTINUES = declare(cython.const[u8], 1)  # a word
LEADS_ON = declare(cython.const[u8], 2)  # to a further piece
LONGEST = declare(cython.const[size], 100)  # in pieces; the start of a longer word stands for it
MULTIPLIER = declare(cython.const[u64], 0x2545F4914F6CDD1D)

#: Words are told apart by 64 bits of hash alone. Among 400,000 two collide once in 200 million corpora.
Tally: Any = cython.struct(hash=u64, count=i64)
Sighting: Any = cython.struct(hash=u64, start=size, length=size)
#: Words are found some way ahead of being counted, so that their slots can be fetched meanwhile.
Sightings: Any = cython.typedef(Sighting[128])
AHEAD = declare(size, cython.sizeof(Sightings) // cython.sizeof(Sighting))
Marks: Any = cython.typedef(u32[257])  # a whole stretch of tokens may be marked, and one more is written
STRETCH = declare(size, cython.sizeof(Marks) // 4 - 1)


@cclass
class SplitWords:
    """A table for up to `most` words. `roles` has a byte for each id. One thread may use it at a time."""

    roles: bytes
    slots: pointer[Tally]
    slot_mask: size
    # For the words in the order in which they were met: their ids, where each ends there, and its slot.
    pieces: Ids
    ends: pointer[i64]
    slot_numbers: Ids
    count: size
    most: size
    most_pieces: size

    def __init__(self, roles: bytes, most: size) -> None:
        if not 0 < most < 1 << 28:
            raise ValueError("the table's size is out of range")
        self.roles, self.most, self.most_pieces = roles, most, 8 * most + 2 * LONGEST
        self.slot_mask = (1 << int(most + most // 4).bit_length()) - 1
        self.slots = cast(pointer[Tally], calloc(self.slot_mask + 1, cython.sizeof(Tally)))
        self.pieces = cast(Ids, calloc(self.most_pieces, 4))
        self.ends = cast(pointer[i64], calloc(most + 1, 8))
        self.slot_numbers = cast(Ids, calloc(most, 4))
        if not (self.slots and self.pieces and self.ends and self.slot_numbers):
            raise MemoryError

    def __dealloc__(self) -> None:
        free(self.slots)
        free(self.pieces)
        free(self.ends)
        free(self.slot_numbers)

    def add(self, values: object, row_splits: object, start: size) -> size:
        """Count from token `start` on. Return where the table was full, or else the number of tokens."""
        memory: Memory = memory_of(values)
        ids: Ids = cast(Ids, memory.data)
        total: size = memory.length // 4
        joins: bytearray = self.joins(ids, total, memory_of(row_splits))
        joined: Bytes = cast(Bytes, cast(cython.p_char, joins))
        found = declare(Sightings)
        place: size = max(start, 0)
        number: size
        while place < total:
            count: size = self.find(ids, joined, total, address(place), found)
            for number in range(count):
                if not self.tally(ids, found[number], 1):
                    return found[number].start
        return total

    @cython.final
    @cfunc
    def joins(self, ids: Ids, total: size, row_splits: Memory) -> bytearray:
        """For each token, and for one more, whether it belongs to the word of the token before it."""
        result: bytearray = bytearray(total + 1)
        joined: Bytes = cast(Bytes, cast(cython.p_char, result))
        roles: Bytes = cast(Bytes, cast(cython.p_char, self.roles))
        known: size = len(self.roles)  # a `bytes` ends with a zero, which is the role of any other id
        leads_on: u8 = 0
        place: size
        for place in range(total):
            role: u8 = roles[min(cast(size, ids[place]), known)]
            joined[place] = role & CONTINUES & leads_on
            leads_on = role // LEADS_ON
        for place in range(row_splits.length // 8):
            joined[max(min(cast(pointer[i64], row_splits.data)[place], total), 0)] = 0
        return result

    @cython.final
    @cfunc
    @exceptval(check=False)
    def find(
        self, ids: Ids, joined: Bytes, total: size, place: pointer[size], found: pointer[Sighting]
    ) -> size:
        """The words that begin in the next stretch of tokens, of which there are at most `AHEAD`."""
        starts = declare(Marks)
        count: size = 0
        stop: size = min(place[0] + STRETCH, total)
        token: size
        for token in range(place[0], stop):
            starts[count] = token - place[0]  # always written, so that the loop has no branch to mispredict
            count += joined[token + 1] > joined[token]
        number: size
        for number in range(count):
            found[number] = word_from(ids, joined, place[0] + starts[number])
            prefetch(self.slots + (found[number].hash & self.slot_mask))
        place[0] = stop
        return count

    @cython.final
    @cfunc
    @inline
    @exceptval(check=False)
    def tally(self, ids: Ids, word: Sighting, times: i64) -> cython.bint:
        """False if the word is new and there is no room for it."""
        slot: size = word.hash & self.slot_mask
        while self.slots[slot].count and self.slots[slot].hash != word.hash:
            slot = slot + 1 & self.slot_mask
        if not self.slots[slot].count:
            used: size = self.ends[self.count]
            if self.count == self.most or used + word.length > self.most_pieces:
                return False
            memcpy(self.pieces + used, ids + word.start, 4 * word.length)
            self.slots[slot].hash, self.slot_numbers[self.count] = word.hash, slot
            self.count += 1
            self.ends[self.count] = used + word.length
        self.slots[slot].count += times
        return True

    def words(self) -> tuple[bytes, bytes, bytes]:
        """The int32 ids of all words, their int64 row splits, and their int64 counts."""
        counts: bytearray = bytearray(8 * self.count)
        number: size
        for number in range(self.count):
            cast(pointer[i64], cast(cython.p_char, counts))[number] = self.slots[
                self.slot_numbers[number]
            ].count
        pieces: bytes = cast(cython.p_char, self.pieces)[: 4 * self.ends[self.count]]
        return pieces, cast(cython.p_char, self.ends)[: 8 * self.count + 8], bytes(counts)

    def keep(self, wanted: bytes) -> None:
        """Forget each word whose byte in `wanted` is zero."""
        pieces, ends, counts = self.words()
        ids: Ids = cast(Ids, memory_of(pieces).data)
        bounds: pointer[i64] = cast(pointer[i64], memory_of(ends).data)
        times: pointer[i64] = cast(pointer[i64], memory_of(counts).data)
        before: size = min(self.count, len(wanted))
        memset(self.slots, 0, (self.slot_mask + 1) * cython.sizeof(Tally))
        self.count = 0
        number: size
        for number in range(before):
            if wanted[number]:
                self.tally(
                    ids, hashed(ids, bounds[number], bounds[number + 1] - bounds[number]), times[number]
                )


@cfunc
@inline
@nogil
@exceptval(check=False)
def word_from(ids: Ids, joined: Bytes, start: size) -> Sighting:
    length: size = 2
    while joined[start + length] and length < LONGEST:
        length += 1
    return hashed(ids, start, length)


@cfunc
@inline
@nogil
@exceptval(check=False)
def hashed(ids: Ids, start: size, length: size) -> Sighting:
    word = declare(Sighting)
    word.hash, word.start, word.length = MULTIPLIER, start, length
    token: size
    for token in range(start, start + length):
        word.hash = (word.hash ^ ids[token]) * MULTIPLIER
        word.hash ^= word.hash >> 32
    return word
