"""Byte-level BPE: from a word's bytes, join the pair of lowest rank, leftmost first, until none has a rank.

All words merge together, one pair each per round, so that the CPU overlaps their look-ups. The ranks of a
word's pairs are the leaves of a tree in which each node has 16 children and holds the least of them. Most
words need only the leaves, and a word of any length takes a few steps for each merge.
"""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    likely,
    load,
    low_half,
    min32,
    repeat32,
    rotate32,
    store,
    swap_halves,
    unlikely,
)

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, size, u8, u32, u64
    from wordsaw.columns.kernel.utf8 import write_utf8
    from wordsaw.scanner.kernel.characters import FIRST_COMMON
    from wordsaw.scanner.kernel.layout import PiecesRef, PieceTables, ScanRef, StageRef
    from wordsaw.scanner.kernel.match.merges import NO_RANK, as_byte_pair, pair_key, prefetch_rank, rank_of
    from wordsaw.scanner.kernel.spellings import (
        NO_ID,
        MissRef,
        Piece,
        as_piece,
        as_sharing,
        piece_id,
        with_id,
    )
    from wordsaw.scanner.kernel.stage import MOST_PIECES, borrow_scratch


FAN = declare(cython.const[size], 16)
# A node is a rank above its place among its siblings, plus the least number that `min32` takes.
LEAST_NODE = declare(cython.const[u32], 0x00800000)
NO_PAIR = declare(cython.const[u32], 0x027FFFF0)  # the node for NO_RANK

# The parts of a word so far, in a list. Symbols 0 and the last stand outside the word, and have no pair.
Symbol: Any = cython.struct(piece=Piece, previous=u32, next=u32)
# `changed` is the symbol that the last merge made, whose two pairs still lack their ranks.
Merging: Any = cython.struct(symbols=pointer[Symbol], tree=Positions, first_leaf=u32, changed=u32)
MergingRef: Any = cython.typedef(pointer[Merging])
# So many words merge together that their symbols stay in the CPU's nearest cache.
MergeGroup: Any = cython.struct(words=Merging[64], active=MergingRef[64])
GROUP_WORDS = declare(size, sizeof(MergeGroup) // (sizeof(Merging) + sizeof(MergingRef)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def as_node(rank: u32, place: size) -> u32:
    return LEAST_NODE + rank * FAN + (place & FAN - 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def node_rank(node: u32) -> u32:
    return (node - LEAST_NODE) // FAN


@cfunc
@inline
@nogil
@exceptval(check=False)
def node_place(node: u32) -> size:
    return node & FAN - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def least_of(siblings: Positions) -> u32:
    four: Vector = min32(
        min32(load(siblings), load(siblings + 4)), min32(load(siblings + 8), load(siblings + 12))
    )
    two: Vector = min32(four, swap_halves(four))
    return cast(u32, low_half(min32(two, rotate32(two))))


@cfunc
@inline
@nogil
@exceptval(check=False)
def set_rank(word: MergingRef, symbol: size, rank: u32) -> cython.void:
    """The children of node `n` start at `FAN * (n + 1)`."""
    place: size = word.first_leaf + symbol
    word.tree[place] = as_node(rank, place)
    while unlikely(place >= FAN):
        rank = node_rank(least_of(word.tree + (place & -FAN)))
        place = place // FAN - 1
        word.tree[place] = as_node(rank, place)


@cfunc
@inline
@nogil
@exceptval(check=False)
def symbol_of(word: MergingRef, least: u32) -> size:
    """The first symbol whose pair has the rank of the tree's `least` top node."""
    place: size = node_place(least)
    while unlikely(place < word.first_leaf):
        place = FAN * (place + 1) + node_place(least_of(word.tree + FAN * (place + 1)))
    return place - word.first_leaf


@cfunc
@inline
@nogil
@exceptval(check=False)
def room_for(length: size) -> size:
    """Bytes for the symbols of a word of `length` bytes, and for a tree of twice as many nodes."""
    return (length + 2) * sizeof(Symbol) + (2 * length + 4 * FAN) * sizeof(u32)


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_bytes(scan: ScanRef, word: MissRef, symbols: pointer[Symbol]) -> size:
    """Write the word's bytes from symbol 1 on, each in place of an id, and return their number."""
    codes: Points = scan.stage.codes
    utf8 = declare(u8[4])
    count: size = 0
    place: size
    index: size
    for place in range(word.start, word.end):
        if likely(codes[place] < FIRST_COMMON):
            count += 1
            symbols[count].piece = as_piece(place + 1, codes[place])
            continue
        length: size = write_utf8(utf8, codes[place]) - cast(Bytes, utf8)
        for index in range(length):
            count += 1
            symbols[count].piece = as_sharing(as_piece(place + 1, utf8[index]), index + 1 < length)
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def plant_tree(word: MergingRef, leaves: size) -> cython.void:
    word.first_leaf = 0
    while FAN * (word.first_leaf + 1) - word.first_leaf < leaves:
        word.first_leaf = FAN * (word.first_leaf + 1)
    place: size
    part: size
    for place in range(0, word.first_leaf + leaves, 16):
        for part in range(0, FAN, 4):
            store(word.tree + place + part, repeat32(NO_PAIR))


@cfunc
@inline
@nogil
@exceptval(check=False)
def start_merging(scan: ScanRef, miss: MissRef, word: MergingRef, room: Bytes) -> Bytes:
    """Set a word up in `room`, and return where its room ends."""
    pieces: PiecesRef = address(scan.tables.pieces)
    symbols: pointer[Symbol] = cast(pointer[Symbol], room)
    count: size = list_bytes(scan, miss, symbols)
    word.symbols, word.tree = symbols, cast(Positions, symbols + count + 2)
    plant_tree(word, count + 1)
    index: size
    for index in range(1, count):
        set_rank(word, index, pieces.byte_ranks[as_byte_pair(symbols[index].piece, symbols[index + 1].piece)])
    for index in range(1, count + 1):
        symbols[index].piece = with_id(symbols[index].piece, pieces.byte_ids[cast(u8, symbols[index].piece)])
        symbols[index].previous, symbols[index].next = index - 1, index + 1
    symbols[0].piece, symbols[0].next = NO_ID, 1
    symbols[count + 1].piece, symbols[count + 1].next = NO_ID, 0
    return cast(Bytes, word.tree + word.first_leaf + (count + FAN) // FAN * FAN)


@cfunc
@inline
@nogil
@exceptval(check=False)
def key_after(word: MergingRef, symbol: size) -> u64:
    left: pointer[Symbol] = word.symbols + symbol
    return pair_key(piece_id(left.piece), piece_id(word.symbols[left.next].piece))


@cfunc
@inline
@nogil
@exceptval(check=False)
def merge_best(pieces: PiecesRef, word: MergingRef) -> cython.bint:
    """Join the best pair, and start to fetch the ranks of the two that this makes. False if none is left."""
    least: u32 = least_of(word.tree)
    if least >= NO_PAIR:
        return False
    word.changed = symbol_of(word, least)
    left: pointer[Symbol] = word.symbols + word.changed
    right: pointer[Symbol] = word.symbols + left.next
    set_rank(word, left.next, NO_RANK)
    left.piece, left.next = with_id(right.piece, pieces.merged[node_rank(least)]), right.next
    word.symbols[right.next].previous = word.changed
    prefetch_rank(pieces, key_after(word, left.previous))
    prefetch_rank(pieces, key_after(word, word.changed))
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def merge_together(scan: ScanRef, group: pointer[MergeGroup], active: size) -> cython.void:
    pieces: PieceTables = scan.tables.pieces  # a copy, which the stores below cannot change
    merging: pointer[MergingRef] = group.active
    index: size
    for index in range(active):
        merging[index] = group.words + index
    while active:
        going_on: size = 0
        for index in range(active):
            merging[going_on] = merging[index]
            going_on += merge_best(address(pieces), merging[index])
        active = going_on
        for index in range(active):
            word: MergingRef = merging[index]
            previous: size = word.symbols[word.changed].previous
            set_rank(word, previous, rank_of(address(pieces), key_after(word, previous)))
            set_rank(word, word.changed, rank_of(address(pieces), key_after(word, word.changed)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_symbols(stage: StageRef, miss: MissRef, symbols: pointer[Symbol]) -> cython.void:
    pieces: pointer[Piece] = stage.pieces + MOST_PIECES * cast(size, miss.start)
    count: size = 0
    symbol: pointer[Symbol] = symbols + 1
    while symbol.next:
        pieces[count] = symbol.piece
        count += 1
        symbol = symbols + symbol.next
    miss.pieces, miss.count = pieces, count


@cfunc
@nogil
@exceptval(check=False)
def match_by_merges(scan: ScanRef, count: size) -> cython.void:
    group = declare(MergeGroup)
    first: size = 0
    index: size
    while first < count:
        misses: MissRef = scan.stage.misses + first
        words: size = min(GROUP_WORDS, count - first)
        characters: size = 0
        for index in range(words):
            characters += misses[index].end - misses[index].start
        room: Bytes = borrow_scratch(scan, room_for(MOST_PIECES * characters) + words * room_for(0))
        if not room:
            return
        for index in range(words):
            room = start_merging(scan, misses + index, group.words + index, room)
        merge_together(scan, address(group), words)
        for index in range(words):
            list_symbols(scan.stage, misses + index, group.words[index].symbols)
        first += words
