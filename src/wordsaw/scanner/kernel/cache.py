"""The cache of short words, where a word's bytes are its key and one slot holds up to four pieces.

A key belongs to a pair of slots, which share a cache line. A new word takes the second, and changes places
with the first when it comes again, so words that come only once push out none but each other.

Where much of the text is not ASCII, a word of up to seven characters with a wide one among them has a *code
key*: 16 bits of each code, and its length.
"""

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.libc.string import memset
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    add8,
    add32,
    both,
    either,
    equal8,
    equal16,
    likely,
    load,
    low_half,
    narrow32,
    prefetch,
    repeat8,
    repeat16,
    repeat32,
    store,
    swap_halves,
    top_bits,
    trailing_zeros,
)

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, size, u8, u16, u32, u64
    from wordsaw.scanner.kernel.blocks import ALL_SIXTEEN
    from wordsaw.scanner.kernel.characters import GAP, WIDE, WIDE_SPACE, are_between
    from wordsaw.scanner.kernel.layout import GOLDEN, Slot, SlotRef, StageRef
    from wordsaw.scanner.kernel.spellings import Spelling
    from wordsaw.scanner.kernel.stage import is_mixed


CACHE_BITS = declare(cython.const[size], 17)
KEY_BYTES = declare(cython.const[size], 16)
# A key has this in place of its last gap where the word has more pieces, and so is in the long cache.
ELSEWHERE = declare(cython.const[u8], 0x12)
CODE_KEY = declare(
    cython.const[u8], 0x19
)  # the last byte of a code key. Neither is the byte of any character.
KEY_CODES = declare(cython.const[size], 8)

code_masks = declare(u16[16])  # ones and then zeros: the eight from `KEY_CODES - length` on keep a word's
code_tails = declare(u8[144])  # for each length, 16 bytes that are zeros but for that length and CODE_KEY


@cfunc
@exceptval(check=False)
def make_code_key_parts() -> cython.void:
    memset(code_masks, 0xFF, KEY_BYTES)
    length: size
    for length in range(KEY_CODES):
        code_tails[KEY_BYTES * (length + 1) - 2], code_tails[KEY_BYTES * (length + 1) - 1] = length, CODE_KEY


if cython.compiled:
    make_code_key_parts()


@cfunc
@inline
@nogil
@exceptval(check=False)
def key_of(staged: Bytes, padding: Bytes, start: size, end: size) -> Vector:
    return either(load(staged + start), load(padding + (start - end)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def wide_bits(key: Vector) -> u32:
    return top_bits(are_between(key, WIDE, WIDE_SPACE))


@cfunc
@inline
@nogil
@exceptval(check=False)
def better_key(key: Vector, codes: Points) -> Vector:
    """The code key, if the word has one. Codes from 0xFFFF on all come out as 0x7FFF."""
    length: size = trailing_zeros(top_bits(equal8(key, repeat8(GAP))) | 1 << KEY_CODES)
    signed: Vector = repeat32(0xFFFF8000)
    eight: Vector = narrow32(add32(load(codes), signed), add32(load(codes + 4), signed))
    both_keys = declare(Spelling[2])
    store(both_keys, key)
    store(
        both_keys + 1,
        either(both(eight, load(code_masks + KEY_CODES - length)), load(code_tails + KEY_BYTES * length)),
    )
    return load(both_keys + ((wide_bits(key) != 0) & (length < KEY_CODES)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def pair_offset(key: Vector) -> u64:
    """The place of a key's slots, in bytes. A key of zeros has the first."""
    return (low_half(add8(key, swap_halves(key))) * GOLDEN >> 65 - CACHE_BITS) * 2 * sizeof(Slot)


@cfunc
@inline
@nogil
@exceptval(check=False)
def pair_of(stage: StageRef, run: size) -> SlotRef:
    return cast(SlotRef, cast(Bytes, stage.cache) + stage.slots[run])


@cfunc
@inline
@nogil
@exceptval(check=False)
def same_bits(slot: SlotRef, key: Vector) -> u32:
    return top_bits(equal8(load(slot.key), key))


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_slots(stage: StageRef, runs: size, by_codes: cython.bint) -> cython.void:
    """Put each run's key where its spelling will go, and start to fetch its slots."""
    staged: Bytes = stage.bytes
    codes: Points = stage.codes
    padding: Bytes = stage.padding
    starts: Positions = stage.starts
    cache: Bytes = cast(Bytes, stage.cache)
    keys: pointer[Spelling] = stage.spellings
    slots: Positions = stage.slots
    end: size = starts[0]
    store(starts + runs, repeat32(starts[runs]))  # empty runs, to make up the last four
    index: size
    for _ in range(0, runs, 4):
        for index in range(4):
            start: size = end
            end = starts[index + 1]
            key: Vector = key_of(staged, padding, start, end)
            if by_codes:
                key = better_key(key, codes + start)
            offset: size = pair_offset(key)
            prefetch(cache + offset)
            store(keys + index, key)
            slots[index] = offset
        starts += 4
        keys += 4
        slots += 4


@cfunc
@inline
@nogil
@exceptval(check=False)
def try_second_slot(pair: SlotRef, key: Vector) -> cython.bint:
    """Make the second slot the first, if it has this key."""
    if same_bits(pair + 1, key) != ALL_SIXTEEN:
        return False
    spelling: Vector = load(address(pair[1].spelling))
    pair[1] = pair[0]
    store(pair.key, key)
    store(address(pair.spelling), spelling)
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def look_up_runs(stage: StageRef, runs: size) -> size:
    """Put each cached run's spelling in place of its key, and list the other runs in `places`."""
    if is_mixed(stage):
        find_slots(stage, runs, True)
    else:
        find_slots(stage, runs, False)
    cache: Bytes = cast(Bytes, stage.cache)
    slots: Positions = stage.slots
    spellings: pointer[Spelling] = stage.spellings
    missed: Positions = stage.places
    first: size
    index: size
    for first in range(0, runs, 4):
        for index in range(4):
            pair: SlotRef = cast(SlotRef, cache + (slots + first)[index])
            key: Vector = load(spellings + index)
            if likely(same_bits(pair, key) == ALL_SIXTEEN) or try_second_slot(pair, key):
                store(spellings + index, load(address(pair.spelling)))
            elif first < runs - index:
                missed[0] = cast(u32, first) + index
                missed += 1
        spellings += 4
    return missed - stage.places


@cfunc
@inline
@nogil
@exceptval(check=False)
def tells_apart(key: Vector) -> cython.bint:
    """Whether only one word has this key."""
    last: u8 = low_half(swap_halves(key)) >> 56
    if last == CODE_KEY:
        return not top_bits(equal16(key, repeat16(0x7FFF)))
    return (last == GAP) & (wide_bits(key) == 0)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_elsewhere(pair: SlotRef, key: Vector) -> cython.bint:
    """Whether a slot has all of this key but its last byte."""
    return (same_bits(pair, key) == ALL_SIXTEEN >> 1) | (same_bits(pair + 1, key) == ALL_SIXTEEN >> 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def remember(pair: SlotRef, key: Vector, spelling: Vector) -> SlotRef:
    """An empty first slot takes the word at once."""
    slot: SlotRef = pair + (pair.key[KEY_BYTES - 1] != 0)
    store(slot.key, key)
    store(address(slot.spelling), spelling)
    return slot
