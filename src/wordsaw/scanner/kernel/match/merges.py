"""BPE's tables: `byte_ids`, `byte_ranks`, `pairs` with its shift, `merged` and `joined`.

`pairs` is a hash table of buckets. A bucket has two entries, each a pair's key plus its rank. A pair that
finds its bucket full marks it as overflowed, and tries the next.
"""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.wordsaw.columns.cpu import unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Text
    from wordsaw.columns.kernel.native import Bytes, Ids, Positions, memory_of, size, u8, u32, u64
    from wordsaw.columns.kernel.utf8 import decoded_point
    from wordsaw.scanner.kernel.characters import CODES
    from wordsaw.scanner.kernel.cursor import peek, peek_back
    from wordsaw.scanner.kernel.layout import BPE, GOLDEN, PiecesRef
    from wordsaw.scanner.kernel.match.matcher import (
        Matcher,
        TokenPool,
        TokenPoolRef,
        checked_id,
        join,
        pool_of,
        token_text,
    )
    from wordsaw.scanner.kernel.memory import Zeros, allocate, copy_integers
    from wordsaw.scanner.kernel.spellings import ID_BITS
    from wordsaw.scanner.kernel.stage import MOST_PIECES


NO_RANK = declare(cython.const[u32], 0x1FFFFF)
RANK_SHIFT = declare(cython.const[u32], 1)
KEY_SHIFT = declare(cython.const[u32], 22)
OVERFLOWED = declare(cython.const[u64], 1)  # a bit of the bucket's first entry
BYTE_PAIRS = declare(cython.const[size], 65536)

Merge: Any = cython.struct(left=u32, right=u32, result=u32)


@cfunc
@inline
@nogil
@exceptval(check=False)
def pair_key(left: u64, right: u64) -> u64:
    """An empty entry has all bits set but OVERFLOWED, and so gives two NO_IDs the rank NO_RANK."""
    return (left << ID_BITS | right) << KEY_SHIFT


@cfunc
@inline
@nogil
@exceptval(check=False)
def bucket_of(pieces: PiecesRef, key: u64) -> pointer[u64]:
    return pieces.pairs + 2 * ((key >> KEY_SHIFT) * GOLDEN >> pieces.pair_shift)


@cfunc
@inline
@nogil
@exceptval(check=False)
def rank_in(bucket: pointer[u64], key: u64) -> u32:
    """Only this pair's entry leaves as little as a rank when the key is taken out."""
    rank: u64 = min(bucket[0] ^ key, bucket[1] ^ key) >> RANK_SHIFT
    while unlikely(bucket[0] & OVERFLOWED) and rank >= NO_RANK:
        bucket += 2
        rank = min(bucket[0] ^ key, bucket[1] ^ key) >> RANK_SHIFT
    return min(rank, cast(u64, NO_RANK))


@cfunc
@inline
@nogil
@exceptval(check=False)
def insert_pair(bucket: pointer[u64], key: u64, rank: u64) -> cython.void:
    while bucket[1] != ~OVERFLOWED:
        bucket[0] |= OVERFLOWED
        bucket += 2
    bucket[bucket[0] != ~OVERFLOWED] = key | rank << RANK_SHIFT


@cfunc
@inline
@nogil
@exceptval(check=False)
def as_byte_pair(first: u8, second: u8) -> u32:
    return first << 8 | second


@cfunc
@inline
@nogil
@exceptval(check=False)
def byte_pair(before: u32, code: u32) -> u32:
    """The two bytes of UTF-8 that meet between two characters."""
    last: u32 = before if before < 0x80 else 0x80 | before & 0x3F
    if code < 0x800:
        return as_byte_pair(last, code if code < 0x80 else 0xC0 | code >> 6)
    return as_byte_pair(last, 0xE0 | code >> 12 if code < 0x10000 else 0xF0 | code >> 18)


@cython.final
@cclass
class BpeMatcher(Matcher):
    """`merges` has three int32 for each merge, in the order of rank: the two ids, and the id they make.

    `byte_ids` has the id of each byte, which for one that no text has may be any. Tokens spell a byte as the
    character at that place of `alphabet`.
    """

    def __init__(self, vocab: Any, merges: Any, byte_ids: Any, alphabet: str, common: str) -> None:
        self.pieces.matcher, self.pieces.most_for_a_character, self.common = BPE, MOST_PIECES, common
        pool: TokenPool = pool_of(vocab)
        entry: size
        for entry in range(pool.count):
            self.end = max(self.end, checked_id(pool.ids[entry]) + 1)
        self.pieces.byte_ids = copy_integers(self.owners, [checked_id(number) for number in byte_ids])
        listed: pointer[Merge] = cast(pointer[Merge], memory_of(merges).data)
        count: size = memory_of(merges).length // sizeof(Merge)
        self.keep_results(listed, count)
        self.rank_pairs(listed, count)
        self.rank_byte_pairs()
        self.join_bytes(address(pool), listed, count, alphabet)

    @cfunc
    def keep_results(self, merges: pointer[Merge], count: size) -> cython.void:
        if count >= NO_RANK:
            raise ValueError(f"there are {count:,} merges, and a tokenizer can have {NO_RANK - 1:,}")
        self.pieces.merged = cast(Ids, allocate(self.owners, sizeof(u32) * count))
        rank: size
        for rank in range(count):
            if max(merges[rank].left, merges[rank].right, merges[rank].result) >= self.end:
                raise ValueError(f"merge {rank + 1} has an id that is not in the vocabulary")
            self.pieces.merged[rank] = merges[rank].result

    @cfunc
    def rank_pairs(self, merges: pointer[Merge], count: size) -> cython.void:
        """Of two equal pairs the later counts, as in the reference."""
        pieces: PiecesRef = address(self.pieces)
        bits: size = 4
        while 1 << bits < 2 * count:
            bits += 1
        entries: size = (2 << bits) + count + 2  # so that even if all overflow the last bucket, they fit
        table: Zeros = Zeros(sizeof(u64) * entries, dense=True)
        self.owners.append(table)
        pieces.pairs, pieces.pair_shift = cast(pointer[u64], table.data), 64 - bits
        index: size
        for index in range(entries):
            pieces.pairs[index] = ~OVERFLOWED
        for index in range(count - 1, -1, -1):
            key: u64 = pair_key(merges[index].left, merges[index].right)
            if rank_in(bucket_of(pieces, key), key) == NO_RANK:
                insert_pair(bucket_of(pieces, key), key, index)

    @cfunc
    def rank_byte_pairs(self) -> cython.void:
        pieces: PiecesRef = address(self.pieces)
        pieces.byte_ranks = cast(Positions, allocate(self.owners, sizeof(u32) * BYTE_PAIRS))
        first: size
        second: size
        for first in range(256):
            for second in range(256):
                key: u64 = pair_key(pieces.byte_ids[first], pieces.byte_ids[second])
                pieces.byte_ranks[as_byte_pair(first, second)] = rank_in(bucket_of(pieces, key), key)

    @cfunc
    def join_bytes(
        self, pool: TokenPoolRef, merges: pointer[Merge], count: size, alphabet: str
    ) -> cython.void:
        """Note each pair of bytes that meets in a merge. If two tokens share an id, any pair may."""
        scratch: list[Any] = []
        bytes_of: Bytes = cast(Bytes, allocate(scratch, CODES))
        index: size
        for index in range(len(alphabet)):
            bytes_of[ord(alphabet[index])] = index
        firsts: Bytes = cast(Bytes, allocate(scratch, 3 * self.end))
        lasts: Bytes = firsts + self.end
        seen: Bytes = lasts + self.end
        for index in range(pool.count):
            text: Text = token_text(pool, index)
            token: u32 = pool.ids[index]
            if seen[token]:
                return
            firsts[token], seen[token] = bytes_of[decoded_point(peek(address(text), 0))], True
            lasts[token] = bytes_of[decoded_point(peek_back(address(text), text.length))]
        self.pieces.joined = cast(Bytes, allocate(self.owners, BYTE_PAIRS // 8))
        for index in range(count):
            join(self.pieces.joined, as_byte_pair(lasts[merges[index].left], firsts[merges[index].right]))
