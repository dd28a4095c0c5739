"""Keeps all words cut as WordPiece would cut them, while pieces come and go.

Each place has a byte: the length of the longest piece that matches there, and whether a token starts there.
The byte after a word is 0.

New text has words that the corpus lacks, and a vocabulary of whole words would spell those badly. So each
word is cut twice: as itself, and as a stand-in for an unseen word, which gets only pieces that words share.
"""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, i64, size, u8
    from wordsaw.training.kernel.substrings import (
        LOOK_AHEAD,
        NO_CANDIDATE,
        WORD_END,
        CandidateRef,
        Substrings,
    )

ON_CUT = declare(cython.const[u8], 0x80)
TENTHS = declare(cython.const[i64], 10)  # worths are in tenths of a token
UNSEEN_SHARE = declare(cython.const[i64], 9)  # the tenths of one occurrence that a word gives its stand-in
SHARED = declare(cython.const[size], 3)  # the least occurrences among the distinct words of a shared piece

#: The bytes of the words, and of their stand-ins.
WordCuts: Any = cython.struct(seen=Bytes, unseen=Bytes)
#: Tokens saved: over all occurrences of the words, with each word counted once, and at the best one place.
Savings: Any = cython.struct(in_corpus=i64, in_words=i64, best=i64)


@cfunc
@inline
@nogil
@exceptval(check=False)
def reach_of(state: u8) -> size:
    return state & ~ON_CUT


@cfunc
@inline
@nogil
@exceptval(check=False)
def tokens_saved(better: Bytes, worse: Bytes) -> i64:
    """How many fewer tokens the rest of a word takes from one place than from another."""
    saved: i64 = 0
    while better != worse:  # both ways meet, at the word's end if not before
        if better < worse:
            better += reach_of(better[0])
            saved -= 1
        else:
            worse += reach_of(worse[0])
            saved += 1
    return saved


@cfunc
@inline
@nogil
@exceptval(check=False)
def set_reach(state: Bytes, reach: size) -> cython.void:
    """Change the longest match at a place, and move the cuts that follow from it."""
    old: Bytes = state + reach_of(state[0])
    new: Bytes = state + reach
    state[0] = state[0] & ON_CUT | reach
    while state[0] & ON_CUT and old != new:
        if old < new:
            old[0] &= ~ON_CUT
            old += reach_of(old[0])
        else:
            new[0] |= ON_CUT
            new += reach_of(new[0])


@cfunc
@nogil
@exceptval(check=False)
def cut_by_fixed_pieces(words: Substrings, states: Bytes) -> cython.void:
    """A letter that no piece matches counts as a token, since it may get one."""
    cut: size = 0
    place: size
    for place in range(words.length):
        if words.text[place] == WORD_END:
            cut = place + 1
            continue
        states[place] = max(words.fixed[place], 1)
        if place == cut:
            cut += states[place]
            states[place] |= ON_CUT


@cfunc
@inline
@nogil
@exceptval(check=False)
def fallback_of(words: Substrings, piece: CandidateRef) -> size:
    """The length of the longest match where `piece` occurs, if it and all longer ones were missing."""
    fixed: size = max(piece.fixed, 1)
    while piece.shorter != NO_CANDIDATE:
        piece = words.candidates + piece.shorter
        if piece.chosen:
            return max(piece.length, fixed)
    return fixed


@cfunc
@inline
@nogil
@exceptval(check=False)
def savings_of(words: Substrings, states: Bytes, piece: CandidateRef) -> Savings:
    """The tokens saved by having `piece` beside the other chosen ones. That can be negative."""
    length: size = piece.length
    fallback: size = fallback_of(words, piece) if piece.chosen else 0
    savings = declare(Savings)
    savings.in_corpus = savings.in_words = savings.best = 0
    index: size
    for index in range(piece.first, piece.stop):
        prefetch(states + words.places[index + LOOK_AHEAD])
        state: Bytes = states + words.places[index]
        if cast(u8, state[0] - ON_CUT) <= length:  # a token starts here, and is no longer than the piece
            saved: i64 = tokens_saved(state + length, state + (fallback or reach_of(state[0])))
            savings.in_corpus += saved * cast(i64, words.weights[index])
            savings.in_words += saved
            savings.best = max(savings.best, saved)
    return savings


@cfunc
@nogil
@exceptval(check=False)
def worth_of(words: Substrings, cuts: WordCuts, piece: CandidateRef) -> i64:
    """What `piece` should save on new text. Its best stand-in is left out, as the reason for its choice."""
    seen: Savings = savings_of(words, cuts.seen, piece)
    worth: i64 = TENTHS * seen.in_corpus - UNSEEN_SHARE * seen.in_words
    if piece.stop - piece.first >= SHARED:
        unseen: Savings = savings_of(words, cuts.unseen, piece)
        worth += UNSEEN_SHARE * (unseen.in_words - unseen.best)
    return worth


@cfunc
@nogil
@exceptval(check=False)
def recut(words: Substrings, states: Bytes, piece: CandidateRef, reach: size) -> cython.void:
    """Set the longest match wherever `piece` occurs and no longer piece does."""
    length: size = piece.length
    index: size
    for index in range(piece.first, piece.stop):
        prefetch(states + words.places[index + LOOK_AHEAD])
        state: Bytes = states + words.places[index]
        if reach_of(state[0]) <= length:
            set_reach(state, reach)


@cfunc
@nogil
@exceptval(check=False)
def toggle(words: Substrings, cuts: WordCuts, piece: CandidateRef) -> cython.void:
    """Choose `piece`, or give it up."""
    reach: size = fallback_of(words, piece) if piece.chosen else piece.length
    piece.chosen = not piece.chosen
    recut(words, cuts.seen, piece, reach)
    if piece.stop - piece.first >= SHARED:
        recut(words, cuts.unseen, piece, reach)
