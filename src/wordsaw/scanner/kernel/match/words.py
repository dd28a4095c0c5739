"""Gives every run its spelling: from either cache, or from the matcher that the tables name."""

import cython
from cython import cfunc, exceptval, inline, nogil
from cython.cimports.wordsaw.columns.cpu import Vector, load, repeat8, store, unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.native import size, u32
    from wordsaw.scanner.kernel.cache import (
        ELSEWHERE,
        KEY_BYTES,
        is_elsewhere,
        look_up_runs,
        pair_of,
        remember,
        tells_apart,
    )
    from wordsaw.scanner.kernel.characters import ROW_END, SOLO, is_between
    from wordsaw.scanner.kernel.layout import BPE, WORDPIECE, ScanRef, StageRef
    from wordsaw.scanner.kernel.long_cache import look_up_long, record_word
    from wordsaw.scanner.kernel.match.bpe import match_by_merges
    from wordsaw.scanner.kernel.match.unigram import match_by_scores
    from wordsaw.scanner.kernel.match.wordpiece import match_longest
    from wordsaw.scanner.kernel.spellings import MissRef, is_short, spell_short
    from wordsaw.scanner.kernel.stage import end_before_gap


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_missed_words(stage: StageRef, missed: size) -> size:
    """Describe the missed runs that are words, and return the number of those that no cache has."""
    new: MissRef = stage.misses
    long_words: MissRef = stage.misses + missed  # listed backwards
    index: size
    for index in range(missed):
        run: u32 = stage.places[index]
        start: u32 = stage.starts[run]
        key: Vector = load(stage.spellings + run)
        if unlikely(is_between(stage.bytes[start], SOLO, ROW_END)):
            store(stage.spellings + run, repeat8(0))
            remember(pair_of(stage, run), key, repeat8(0))
            continue
        if tells_apart(key) and not is_elsewhere(pair_of(stage, run), key):
            word: MissRef = new
            new += 1
        else:
            long_words -= 1
            word = long_words
        word.run, word.start, word.end = run, start, end_before_gap(stage, start, stage.starts[run + 1])
        word.hash = 0
    return new - stage.misses + look_up_long(stage, long_words, stage.misses + missed - long_words, new)


@cfunc
@inline
@nogil
@exceptval(check=False)
def keep_spelling(stage: StageRef, word: MissRef) -> cython.void:
    """Put a word's spelling in place of its key, and in the cache that suits it."""
    key: Vector = load(stage.spellings + word.run)
    if tells_apart(key) & is_short(word):
        spelling: Vector = spell_short(word)
        remember(pair_of(stage, word.run), key, spelling)
    else:
        spelling = record_word(stage, word)
        if tells_apart(key):
            remember(pair_of(stage, word.run), key, spelling).key[KEY_BYTES - 1] = ELSEWHERE
    store(stage.spellings + word.run, spelling)


@cfunc
@nogil
@exceptval(check=False)
def spell_missed_runs(scan: ScanRef, missed: size) -> cython.void:
    stage: StageRef = scan.stage
    count: size = list_missed_words(stage, missed)
    if scan.tables.pieces.matcher == WORDPIECE:
        match_longest(scan, count)
    elif scan.tables.pieces.matcher == BPE:
        match_by_merges(scan, count)
    else:
        match_by_scores(scan, count)
    index: size
    for index in range(0 if scan.job.fault else count):
        keep_spelling(stage, stage.misses + index)


@cfunc
@inline
@nogil
@exceptval(check=False)
def spell_runs(scan: ScanRef, runs: size) -> cython.bint:
    """False if there is no memory."""
    missed: size = look_up_runs(scan.stage, runs)
    if missed:
        spell_missed_runs(scan, missed)
    return not scan.job.fault
