"""The cache of short words, where a word's bytes are its key and one slot holds up to four pieces."""

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.libc.string import memset
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    add8,
    either,
    equal8,
    load,
    low_half,
    prefetch,
    repeat8,
    store,
    swap_halves,
    top_bits,
)

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Positions, size, u8, u32
    from wordsaw.scanner.kernel.blocks import ALL_SIXTEEN
    from wordsaw.scanner.kernel.characters import GAP, WIDE, WIDE_SPACE, are_between
    from wordsaw.scanner.kernel.layout import GOLDEN, Slot, StageRef
    from wordsaw.scanner.kernel.spellings import Spelling


CACHE_BITS = declare(cython.const[size], 16)
KEY_BYTES = declare(cython.const[size], 16)

key_padding = declare(u8[32])  # zeros and then gaps: the 16 bytes from `KEY_BYTES - length` on pad a key
if cython.compiled:
    memset(key_padding + KEY_BYTES, GAP, KEY_BYTES)


@cfunc
@inline
@nogil
@exceptval(check=False)
def key_of(staged: Bytes, length: size) -> Vector:
    return either(load(staged), load(key_padding + max(KEY_BYTES - length, 0)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def slot_offset(key: Vector) -> u32:
    """The place of a key's slot, in bytes. A key of zeros has the first."""
    return (low_half(add8(key, swap_halves(add8(key, key)))) * GOLDEN >> 64 - CACHE_BITS) * sizeof(Slot)


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_slots(stage: StageRef, runs: size) -> cython.void:
    """Put each run's key where its spelling will go, and start to fetch its slot."""
    staged: Bytes = stage.bytes
    starts: Positions = stage.starts
    cache: Bytes = cast(Bytes, stage.cache)
    keys: pointer[Spelling] = stage.spellings
    slots: Positions = stage.slots
    run: size
    for run in range(runs):
        start: size = starts[run]
        key: Vector = key_of(staged + start, starts[run + 1] - start)
        slot: u32 = slot_offset(key)
        prefetch(cache + slot)
        store(keys + run, key)
        slots[run] = slot


@cfunc
@inline
@nogil
@exceptval(check=False)
def look_up_runs(stage: StageRef, runs: size) -> size:
    """Copy each run's spelling from its slot, and list in `places` the runs whose slot had another key."""
    find_slots(stage, runs)
    cache: Bytes = cast(Bytes, stage.cache)
    slots: Positions = stage.slots
    spellings: pointer[Spelling] = stage.spellings
    missed: Positions = stage.places
    count: size = 0
    run: size
    for run in range(runs):
        slot: pointer[Slot] = cast(pointer[Slot], cache + slots[run])
        missed[count] = run
        count += top_bits(equal8(load(slot.key), load(spellings + run))) < ALL_SIXTEEN
        store(spellings + run, load(address(slot.spelling)))
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def tells_apart(key: Vector) -> cython.bint:
    """Whether only one word has this key: it has no wide byte, and it ends in a gap."""
    wide: u32 = top_bits(are_between(key, WIDE, WIDE_SPACE))
    return (wide == 0) & (top_bits(equal8(key, repeat8(GAP))) >> KEY_BYTES - 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def remember(stage: StageRef, run: size, key: Vector, spelling: Vector) -> cython.void:
    slot: pointer[Slot] = cast(pointer[Slot], cast(Bytes, stage.cache) + stage.slots[run])
    store(slot.key, key)
    store(address(slot.spelling), spelling)
