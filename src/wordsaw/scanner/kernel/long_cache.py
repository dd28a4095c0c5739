"""The cache of the other words: those that are longer, have wide characters or have more pieces.

Records lie end to end: a spelling, the word's codes in groups of eight, and a long spelling's pieces. An
index finds them by hash. When the room is used up all are forgotten, and the common words soon return.
"""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.libc.string import memset
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    add32,
    both,
    either,
    equal8,
    load,
    low_half,
    prefetch,
    shift_left32,
    store,
    swap_halves,
    top_bits,
    unlikely,
)

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, size, u32, u64
    from wordsaw.scanner.kernel.blocks import ALL_SIXTEEN
    from wordsaw.scanner.kernel.characters import BARRIER
    from wordsaw.scanner.kernel.layout import GOLDEN, SILVER, LongCache, StageRef
    from wordsaw.scanner.kernel.memory import Zeros, allocate
    from wordsaw.scanner.kernel.spellings import MissRef, Piece, Spelling, is_short, spell_long, spell_short
    from wordsaw.scanner.kernel.stage import CACHE_LINE
    from wordsaw.scanner.kernel.trie import ones_if


INDEX_BITS = declare(cython.const[size], 16)
# An entry of the index is a record's place, in steps, under the low bits of the word's hash.
PLACE_BITS = declare(cython.const[size], 17)
RECORD_STEP = declare(cython.const[size], 16)
RECORD_BYTES = declare(cython.const[size], 2097152)  # as many steps as the places can name
LONGEST_CACHED = declare(cython.const[size], 255)  # characters
LARGEST_RECORD = declare(cython.const[size], 10240)  # bytes, for that many codes with four pieces each
GROUP = declare(cython.const[size], 8)

code_padding = declare(u32[16])  # zeros and then ones, as `key_padding` has them
if cython.compiled:
    memset(code_padding + GROUP, 0xFF, GROUP * sizeof(u32))


@cfunc
@inline
@nogil
@exceptval(check=False)
def padded_codes(codes: Points, left: size, half: size) -> Vector:
    """One half of a group. All bits are set after the word's end, of which every key has a part."""
    return either(load(codes + 4 * half), load(code_padding + max(GROUP - left, 0) + 4 * half))


@cfunc
@inline
@nogil
@exceptval(check=False)
def hash_of(codes: Points, length: size) -> u32:
    state: u64 = 0
    done: size
    for done in range(0, length + 1, 8):
        second: Vector = shift_left32(padded_codes(codes + done, length - done, 1), 15)
        mixed: Vector = add32(padded_codes(codes + done, length - done, 0), second)
        state = ((state >> 32 ^ state) + low_half(mixed)) * GOLDEN + low_half(swap_halves(mixed)) * SILVER
    return (state >> 32 ^ state) * GOLDEN >> 32


@cfunc
@inline
@nogil
@exceptval(check=False)
def entry_for(cache: pointer[LongCache], word: MissRef) -> Positions:
    return cache.index + (word.hash >> 32 - INDEX_BITS)


@cfunc
@inline
@nogil
@exceptval(check=False)
def as_entry(word: MissRef, place: size) -> u32:
    return word.hash << PLACE_BITS | place // RECORD_STEP


@cfunc
@inline
@nogil
@exceptval(check=False)
def record_for(cache: pointer[LongCache], word: MissRef) -> Bytes:
    """The record that may be this word's. Failing that it is the first, which has the key of no word."""
    steps: u32 = entry_for(cache, word)[0] ^ as_entry(word, 0)
    return cache.records + RECORD_STEP * (steps & ones_if(steps < 1 << PLACE_BITS))


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_key(record: Bytes, codes: Points, length: size) -> cython.bint:
    key: Points = cast(Points, record + sizeof(Spelling))
    done: size
    for done in range(0, length + 1, 8):
        first: Vector = equal8(load(key + done), padded_codes(codes + done, length - done, 0))
        second: Vector = equal8(load(key + done + 4), padded_codes(codes + done, length - done, 1))
        if top_bits(both(first, second)) != ALL_SIXTEEN:
            return False
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def forget_if_full(cache: pointer[LongCache]) -> cython.void:
    """Only between stages, as their spellings point into the records."""
    if unlikely(cache.used > RECORD_BYTES - LARGEST_RECORD):
        memset(cache.index, 0, sizeof(u32) << INDEX_BITS)
        cache.used = CACHE_LINE


@cfunc
@inline
@nogil
@exceptval(check=False)
def look_up_long(stage: StageRef, words: MissRef, count: size, others: MissRef) -> size:
    """Give their spellings to the words that have a record. Move the rest to `others`, and count them."""
    forget_if_full(address(stage.long_cache))
    cache: LongCache = stage.long_cache  # a copy, which the stores below cannot change
    codes: Points = stage.codes
    index: size
    for index in range(count):
        word: MissRef = words + index
        word.hash = hash_of(codes + word.start, min(word.end - word.start, LONGEST_CACHED))
        prefetch(entry_for(address(cache), word))
    for index in range(count):
        record: Bytes = record_for(address(cache), words + index)
        prefetch(record)
        prefetch(record + CACHE_LINE - 1)
    left: size = 0
    for index in range(count):
        word = words + index
        record = record_for(address(cache), word)
        if has_key(record, codes + word.start, word.end - word.start):
            store(stage.spellings + word.run, load(record))
        else:
            others[left] = word[0]
            left += 1
    return left


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_worth_keeping(cache: pointer[LongCache], word: MissRef) -> cython.bint:
    """Most words come only once, so at first sight the index just notes the hash."""
    if not word.hash or word.end - word.start > LONGEST_CACHED:
        return False
    entry: u32 = entry_for(cache, word)[0]
    if (entry ^ as_entry(word, 0)) >> PLACE_BITS:
        entry_for(cache, word)[0] = as_entry(word, 0)
        return False
    return entry == as_entry(word, 0) and cache.used <= RECORD_BYTES - LARGEST_RECORD


@cfunc
@inline
@nogil
@exceptval(check=False)
def record_word(stage: StageRef, word: MissRef) -> Vector:
    """Return a word's spelling, and keep it if that is worth the room."""
    cache: pointer[LongCache] = address(stage.long_cache)
    if not is_worth_keeping(cache, word):
        return spell_short(word) if is_short(word) else spell_long(word, word.pieces)
    record: Bytes = cache.records + cache.used
    entry_for(cache, word)[0] = as_entry(word, cache.used)
    end: Bytes = record + sizeof(Spelling)
    length: size = word.end - word.start
    done: size
    for done in range(0, length + 1, 8):
        store(end, padded_codes(stage.codes + word.start + done, length - done, 0))
        store(end + sizeof(Vector), padded_codes(stage.codes + word.start + done, length - done, 1))
        end += 2 * sizeof(Vector)
    spelling: Vector = spell_short(word) if is_short(word) else spell_long(word, cast(pointer[Piece], end))
    store(record, spelling)
    cache.used = end - cache.records + (0 if is_short(word) else (word.count + 1) // 2 * RECORD_STEP)
    return spelling


@cfunc
def new_long_cache(owners: Any, dense: cython.bint) -> LongCache:
    cache = declare(LongCache)
    cache.index = cast(Positions, allocate(owners, sizeof(u32) << INDEX_BITS))
    records: Zeros = Zeros(RECORD_BYTES, dense)
    owners.append(records)
    cache.records, cache.used = records.data, CACHE_LINE
    cast(Points, cache.records + sizeof(Spelling))[0] = BARRIER
    return cache
