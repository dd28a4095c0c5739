"""Counts words. A table keeps them as records, end to end, which is also how they travel between tables."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.stdlib import calloc, free, realloc
from cython.cimports.libc.string import memcmp, memcpy

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import JobRef, job_of
    from wordsaw.columns.kernel.native import Bytes, Memory, i64, load64, memory_of, size, u32, u64
    from wordsaw.columns.kernel.utf8 import decode_at, decoded_point, decoded_width

#: The word's UTF-8 follows it, padded to a multiple of `ALIGNMENT`.
WordRecord: Any = cython.struct(count=u64, hash=u32, length=u32)
WordRecordRef: Any = cython.typedef(pointer[WordRecord])
ALIGNMENT = declare(cython.const[size], 8)
LONGEST_WORD = declare(cython.const[size], 100)  # in letters
CODE_POINTS = declare(cython.const[size], 0x110000)
MIXER = declare(cython.const[u64], 0x2545F4914F6CDD1D)
PARTS = declare(cython.const[size], 256)
TIE_BITS = declare(cython.const[u32], 16)  # of the hash, which rank words that have the same count
# The lanes of `RaggedWords`.
SPELLINGS_LANE = declare(cython.const[size], 0)
ENDS_LANE = declare(cython.const[size], 1)
ROWS_LANE = declare(cython.const[size], 2)


@cfunc
@inline
@nogil
@exceptval(check=False)
def word_in(record: WordRecordRef) -> Bytes:
    return cast(Bytes, record + 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def record_size(length: size) -> size:
    return cython.sizeof(WordRecord) + (length + ALIGNMENT - 1) // ALIGNMENT * ALIGNMENT


@cfunc
@inline
@nogil
@exceptval(check=False)
def rank_of(record: WordRecordRef) -> u64:
    return record.count << TIE_BITS | record.hash & (1 << TIE_BITS) - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def hash_word(word: Bytes, length: size) -> u32:
    mixed: u64 = length
    index: size
    for index in range(0, length - 7, 8):
        mixed = (mixed ^ load64(word + index)) * MIXER
        mixed ^= mixed >> 32
    tail: u64 = 0
    for index in range(length & ~7, length):
        tail = tail << 8 | word[index]
    mixed = (mixed * MIXER ^ tail) * MIXER
    return (mixed ^ mixed >> 32) * MIXER >> 32


@cfunc
@nogil
@exceptval(check=False)
def note_letters(word: Bytes, length: size, letters: Bytes) -> size:
    """Mark the word's letters as seen and return their number, or 0 at a lone surrogate."""
    count: size = 0
    index: size = 0
    while index < length:
        decoded: u32 = decode_at(word + index, length - index)
        if not decoded:
            return 0
        letters[decoded_point(decoded) + (CODE_POINTS if count else 0)] = True
        index += decoded_width(decoded)
        count += 1
    return count


@cython.final
@cclass
class WordTable:
    """Distinct words with their counts. One thread may use it at a time.

    `letters`, which tables may share, has two bytes for each code point. One is set in the first half for a
    letter that starts a word, and in the second half for one inside a word. Words of over `longest` letters
    give only their letters, and the `ignored` words give nothing.
    """

    letters: Any
    seen: Bytes
    longest: size
    pool: Bytes  # the records
    used: size
    capacity: size
    start: size  # of the records after those of the ignored words
    slots: pointer[u32]  # where a record starts, in units of `ALIGNMENT`; 0 is an empty slot
    slot_bits: u32
    stored: size
    #: The bytes of the distinct words, and one more for each.
    spelled = declare(size, visibility="readonly")

    def __init__(self, letters: Any, longest: size, ignored: list[bytes]) -> None:
        if len(letters) != 2 * CODE_POINTS:
            raise ValueError("letters must have two bytes for each code point")
        self.letters, self.seen, self.longest = letters, memory_of(letters).data, min(longest, LONGEST_WORD)
        self.used, self.slot_bits = ALIGNMENT, 8
        if not self.more_slots():
            raise MemoryError
        for word in ignored:
            view: Memory = memory_of(word)
            if not self.add(view.data, view.length, 0, True):
                raise MemoryError
        self.start, self.spelled = self.used, 0

    def __dealloc__(self) -> None:
        free(self.pool)
        free(self.slots)

    def count(self, block: Any) -> None:
        """Count the words in the lanes of a block, and empty those. The runner reports a fault."""
        job: JobRef = job_of(block)
        utf8: Bytes = job.lanes[SPELLINGS_LANE].data
        ends: pointer[i64] = cast(pointer[i64], job.lanes[ENDS_LANE].data)
        fits: cython.bint = True
        index: size
        with nogil:
            for index in range(0 if job.fault else job.lanes[ENDS_LANE].used - 1):
                fits = fits and self.add(utf8 + ends[index], ends[index + 1] - ends[index], 1, False)
        job.lanes[SPELLINGS_LANE].used, job.lanes[ENDS_LANE].used, job.lanes[ROWS_LANE].used = 0, 1, 1
        if not fits:
            raise MemoryError

    def absorb(self, records: bytes) -> None:
        """Add the counts that another table gave."""
        view: Memory = memory_of(records)
        fits: cython.bint = True
        place: size = 0
        with nogil:
            while fits and place < view.length:
                record: WordRecordRef = cast(WordRecordRef, view.data + place)
                fits = self.add(word_in(record), record.length, record.count, True)
                place += record_size(record.length)
        if not fits:
            raise MemoryError

    def records(self, least_rank: u64 = 0) -> bytes:
        """Those of the words from a rank up. Ranks go by count, and then by hash."""
        return self.dealt(1, least_rank)[0]

    def parts(self) -> list[bytes]:
        """The records in several parts. A word is in the same part of every table."""
        return self.dealt(PARTS, 0)

    def spelled_from(self, least_rank: u64) -> int:
        """What `spelled` would be without the words below a rank."""
        total: size = 0
        place: size = self.start
        while place < self.used:
            record: WordRecordRef = cast(WordRecordRef, self.pool + place)
            total += record.length + 1 if rank_of(record) >= least_rank else 0
            place += record_size(record.length)
        return total

    @cfunc
    def dealt(self, count: size, least_rank: u64) -> list[bytes]:
        parts: list[bytearray] = [bytearray() for _ in range(count)]
        place: size = self.start
        while place < self.used:
            record: WordRecordRef = cast(WordRecordRef, self.pool + place)
            if rank_of(record) >= least_rank:
                whole: bytes = cast(cython.p_char, record)[: record_size(record.length)]
                parts[cast(u64, record.hash) * count >> 32] += whole
            place += record_size(record.length)
        return list(map(bytes, parts))

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def add(self, word: Bytes, length: size, count: u64, is_checked: cython.bint) -> cython.bint:
        """False if there is no memory."""
        hashed: u32 = hash_word(word, length)
        slot: pointer[u32] = self.slot_of(word, length, hashed)
        if slot[0]:
            cast(WordRecordRef, self.pool + slot[0] * ALIGNMENT).count += count
            return True
        if not is_checked and not 0 < note_letters(word, length, self.seen) <= self.longest:
            return True
        record: WordRecordRef = self.new_record(length)
        if not record:
            return False
        record.count, record.hash, record.length = count, hashed, length
        memcpy(word_in(record), word, length)
        slot[0] = (cast(Bytes, record) - self.pool) // ALIGNMENT
        self.stored += 1
        self.spelled += length + 1
        return self.stored >> self.slot_bits - 1 == 0 or self.more_slots()

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def slot_of(self, word: Bytes, length: size, hashed: u32) -> pointer[u32]:
        """The slot that has the word, or else the empty one where it belongs."""
        index: u64 = hashed * MIXER >> 64 - self.slot_bits
        while self.slots[index]:
            record: WordRecordRef = cast(WordRecordRef, self.pool + self.slots[index] * ALIGNMENT)
            if (
                record.hash == hashed
                and record.length == length
                and not memcmp(word_in(record), word, length)
            ):
                break
            index = index + 1 & (cast(u64, 1) << self.slot_bits) - 1
        return address(self.slots[index])

    @cfunc
    @nogil
    @exceptval(check=False)
    def new_record(self, length: size) -> WordRecordRef:
        end: size = self.used + record_size(length)
        if end > self.capacity:
            pool: Bytes = (
                cast(Bytes, realloc(self.pool, 2 * end)) if end // ALIGNMENT >> 31 == 0 else cython.NULL
            )
            if not pool:
                return cython.NULL
            self.pool, self.capacity = pool, 2 * end
        self.used = end
        return cast(WordRecordRef, self.pool + end - record_size(length))

    @cfunc
    @nogil
    @exceptval(check=False)
    def more_slots(self) -> cython.bint:
        slots: pointer[u32] = cast(pointer[u32], calloc(cast(size, 2) << self.slot_bits, 4))
        if not slots:
            return False
        free(self.slots)
        self.slots, self.slot_bits = slots, self.slot_bits + 1
        place: size = ALIGNMENT
        while place < self.used:
            record: WordRecordRef = cast(WordRecordRef, self.pool + place)
            self.slot_of(word_in(record), record.length, record.hash)[0] = place // ALIGNMENT
            place += record_size(record.length)
        return True
