"""Cuts the settled part of the stage into runs, by the cut that the tables name."""

import cython
from cython import address, cfunc, declare, exceptval, inline, nogil

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, size, u32
    from wordsaw.scanner.kernel.characters import is_solo
    from wordsaw.scanner.kernel.cut.bert import cut_like_bert
    from wordsaw.scanner.kernel.cut.bits import list_many
    from wordsaw.scanner.kernel.cut.byte_level import mend_byte_level
    from wordsaw.scanner.kernel.cut.metaspace import drop_space, give_spaces_their_words_origins
    from wordsaw.scanner.kernel.cut.pairs import (
        LOOK_AROUND,
        MAY_PART,
        RUN,
        flag_pairs,
        insert_prefixes,
        list_flagged,
        mark_flagged,
    )
    from wordsaw.scanner.kernel.layout import BPE, PieceTables, ScanRef, StageRef
    from wordsaw.scanner.kernel.match.matcher import is_joined
    from wordsaw.scanner.kernel.match.merges import byte_pair
    from wordsaw.scanner.kernel.match.unigram import character_pair
    from wordsaw.scanner.kernel.stage import before_gap, is_mixed
    from wordsaw.scanner.kernel.words import before_unused


HELD_RUNS = declare(
    cython.const[size], 3
)  # that more text may change under GPT-2's pattern, as "'l" becomes "'ll"


@cfunc
@inline
@nogil
@exceptval(check=False)
def part_words(scan: ScanRef) -> cython.void:
    """Start runs inside words, where no piece can span two characters. Such parts repeat far more often."""
    stage: StageRef = scan.stage
    pieces: PieceTables = scan.tables.pieces  # a copy, which the stores below cannot change
    places: Positions = stage.places
    codes: Points = stage.codes
    flags: Bytes = stage.flags
    index: size
    mark_flagged(stage, MAY_PART)
    for index in range(list_many(stage.begins, stage.searched, places)):
        place: size = places[index]
        pair: u32 = (
            byte_pair(codes[place - 1], codes[place])
            if pieces.matcher == BPE
            else character_pair(address(pieces), codes[place - 1], codes[place])
        )
        flags[place] |= RUN * (not is_joined(pieces.joined, pair))


@cfunc
@nogil
@exceptval(check=False)
def cut_by_pairs(scan: ScanRef) -> cython.void:
    stage: StageRef = scan.stage
    flag_pairs(scan, stage.searched)
    if scan.tables.prefix_byte and not insert_prefixes(scan):
        return
    if stage.inside_word:
        stage.flags[0] = RUN
    index: size
    for index in range(list_flagged(stage, stage.searched, LOOK_AROUND, stage.places)):
        if scan.tables.pieces.matcher == BPE:
            mend_byte_level(stage, stage.places[index])
        else:
            drop_space(stage, stage.places[index])
    if scan.tables.pieces.joined and is_mixed(stage) and not scan.words_only:
        part_words(scan)
    mark_flagged(stage, RUN)


@cfunc
@nogil
@exceptval(check=False)
def hold_back(scan: ScanRef, runs: size) -> size:
    """Leave out the open row's last runs, which more text may yet change. Return how many are left."""
    stage: StageRef = scan.stage
    starts: Positions = stage.starts
    if not runs or starts[runs - 1] < stage.row_begin:
        starts[runs] = stage.row_begin
        return runs
    if is_solo(stage.bytes[starts[runs - 1]]):  # their run has no bound, so only the last of them waits
        starts[runs] = before_gap(stage, 0, starts[runs]) - 1
        return runs - (starts[runs] == starts[runs - 1])
    fewest: size = max(0, runs - (HELD_RUNS if scan.tables.pieces.matcher == BPE else 1))
    while runs > fewest and starts[runs - 1] >= stage.row_begin:
        runs -= 1
    done: size = before_unused(stage, starts[runs]) if scan.tables.digits.count else starts[runs]
    while starts[runs] > done:
        runs -= 1
    return runs


@cfunc
@inline
@nogil
@exceptval(check=False)
def cut_runs(scan: ScanRef, row_is_open: cython.bint) -> size:
    """Write where each run that can be emitted starts, and where the last one ends. Return their number."""
    stage: StageRef = scan.stage
    if scan.tables.pair_flags:
        cut_by_pairs(scan)
    else:
        cut_like_bert(stage, stage.searched)
    runs: size = list_many(stage.begins, stage.searched, stage.starts)
    stage.starts[runs] = stage.searched
    if row_is_open:
        runs = hold_back(scan, runs)
    if scan.spans and scan.tables.spaces_are_prefixes:
        give_spaces_their_words_origins(stage, runs)
    return runs
