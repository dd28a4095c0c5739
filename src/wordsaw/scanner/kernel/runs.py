"""Cuts the stage into runs and looks them up in the word cache. No loop here has a branch.

A run is a word, an ASCII punctuation mark, a stretch of other one-character words, an added token or a
row's end; with the spaces that follow it.
"""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memset
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.columns.kernel.flags import list_flags
    from wordsaw.columns.kernel.native import ONES, Bytes, Points, load64, size, u8, u64
    from wordsaw.scanner.kernel.layout import (
        CACHE_BITS,
        GOLDEN,
        SILVER,
        SPACE,
        Slot,
        StageRef,
        Tokens,
    )
    from wordsaw.scanner.kernel.stage import is_letter, is_solo

Key16: Any = cython.struct(low=u64, high=u64)

key_padding = declare(Key16[17])  # for each length, SPACE bytes from there on


@cfunc
@exceptval(check=False)
def make_key_padding() -> cython.void:
    length: size
    for length in range(17):
        memset(cast(Bytes, key_padding + length) + length, SPACE, 16 - length)


if cython.compiled:
    make_key_padding()


@cfunc
@inline
@nogil
@exceptval(check=False)
def flag_run_starts(stage: StageRef, length: size) -> cython.void:
    staged: Bytes = stage.bytes
    classes: Bytes = stage.classes
    flags: Bytes = stage.flags
    rounded: size = length + 15 & ~15
    index: size
    for index in range(rounded):
        byte: u8 = staged[index]
        classes[index] = -is_letter(byte) & 1 | -is_solo(byte) & 2 | -cast(u8, byte == SPACE) & 4
    for index in range(rounded):
        flags[index] = classes[index] & (classes[index - 1] | 4) == 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def cut_runs(stage: StageRef, length: size) -> size:
    """Write where each run in the first `length` characters starts, then `length`. Return their number."""
    flag_run_starts(stage, length)
    runs: size = list_flags(stage.flags, length, stage.starts)
    stage.starts[runs] = length
    return runs


@cfunc
@inline
@nogil
@exceptval(check=False)
def key_of(staged: Bytes, length: size) -> Key16:
    key: Key16 = key_padding[min(length, 16)]
    key.low |= load64(staged)
    key.high |= load64(staged + 8)
    return key


@cfunc
@inline
@nogil
@exceptval(check=False)
def slot_of(cache: pointer[Slot], key: Key16) -> pointer[Slot]:
    return cache + (key.low * GOLDEN + key.high * SILVER >> 64 - CACHE_BITS)


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_slots(stage: StageRef, runs: size) -> cython.void:
    """Put each run's key where its tokens will go, and start to fetch its slot."""
    staged: Bytes = stage.bytes
    starts: Points = stage.starts
    cache: pointer[Slot] = stage.cache
    keys: pointer[Key16] = cast(pointer[Key16], stage.tokens)
    slots: pointer[pointer[Slot]] = cast(pointer[pointer[Slot]], stage.pieces)
    end: size = starts[0]
    run: size
    for run in range(runs):
        start: size = end
        end = starts[run + 1]
        key: Key16 = key_of(staged + start, end - start)
        slot: pointer[Slot] = slot_of(cache, key)
        prefetch(slot)
        keys[run], slots[run] = key, slot


@cfunc
@inline
@nogil
@exceptval(check=False)
def look_up_runs(stage: StageRef, runs: size) -> size:
    """Copy each run's tokens from its slot, and list the runs whose slot held another word."""
    find_slots(stage, runs)
    slots: pointer[pointer[Slot]] = cast(pointer[pointer[Slot]], stage.pieces)
    tokens: pointer[Tokens] = stage.tokens
    misses: Points = stage.misses
    missed: size = 0
    run: size
    for run in range(runs):
        slot: pointer[Slot] = slots[run]
        key: Bytes = cast(Bytes, tokens + run)
        misses[missed] = run
        missed += (slot.low ^ load64(key)) | (slot.high ^ load64(key + 8)) != 0
        tokens[run] = slot.tokens
    return missed


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_cacheable(key: Key16) -> cython.bint:
    """Whether the key tells its word from all others: it ends in a space, and has no WIDE byte."""
    zero_bytes: u64 = ((key.low - ONES) & ~key.low | (key.high - ONES) & ~key.high) & ONES << 7
    return (key.high >> 56 == SPACE) & (zero_bytes == 0)
