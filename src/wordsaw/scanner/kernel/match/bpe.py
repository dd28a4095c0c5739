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
    prefetch,
    repeat32,
    rotate32,
    store,
    swap_halves,
    unlikely,
)

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, Ids, Points, Positions, size, u8, u32, u64
    from wordsaw.columns.kernel.utf8 import write_utf8
    from wordsaw.scanner.kernel.characters import FIRST_COMMON
    from wordsaw.scanner.kernel.layout import PiecesRef, PieceTables, ScanRef, StageRef
    from wordsaw.scanner.kernel.match.merges import NO_RANK, as_byte_pair, bucket_of, pair_key, rank_in
    from wordsaw.scanner.kernel.spellings import NO_ID, MissRef, Piece, as_piece_edge, at_edge
    from wordsaw.scanner.kernel.stage import MOST_PIECES, borrow_scratch


FAN = declare(cython.const[size], 16)
# A node is a rank above its place among its siblings, plus the least number that `min32` takes.
LEAST_NODE = declare(cython.const[u32], 0x00800000)
NO_PAIR = declare(cython.const[u32], 0x027FFFF0)  # the node for NO_RANK

# The parts of a word so far, in a list. The first and the last stand outside the word, and have no pair.
Symbol: Any = cython.struct(token=u32, edge=u32, previous=u32, next=u32)
NewPair: Any = cython.struct(key=u64, bucket=pointer[u64], symbol=size)  # one whose rank is on its way
Merging: Any = cython.struct(symbols=pointer[Symbol], tree=Positions, first_leaf=size, new=NewPair[2])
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
@nogil
@exceptval(check=False)
def update_ancestors(tree: Positions, place: size) -> cython.void:
    """The children of node `n` start at `FAN * (n + 1)`."""
    while place >= FAN:
        rank: u32 = node_rank(least_of(tree + (place & -FAN)))
        place = place // FAN - 1
        tree[place] = as_node(rank, place)


@cfunc
@inline
@nogil
@exceptval(check=False)
def set_rank(word: MergingRef, symbol: size, rank: u32, is_flat: cython.bint) -> cython.void:
    """A flat tree has only leaves."""
    if is_flat:
        word.tree[symbol] = LEAST_NODE + rank * FAN + symbol
    else:
        word.tree[word.first_leaf + symbol] = as_node(rank, symbol)
        update_ancestors(word.tree, word.first_leaf + symbol)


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
def list_bytes(codes: Points, word: MissRef, symbols: pointer[Symbol]) -> size:
    """Write the word's bytes from symbol 1 on, each in place of a token, and return their number."""
    utf8 = declare(u8[4])
    symbol: pointer[Symbol] = symbols
    place: size
    index: size
    for place in range(word.start, word.end):
        if likely(codes[place] < FIRST_COMMON):
            symbol += 1
            symbol.token, symbol.edge = codes[place], as_piece_edge(place + 1, False)
            continue
        length: size = write_utf8(utf8, codes[place]) - cast(Bytes, utf8)
        for index in range(length):
            symbol += 1
            symbol.token, symbol.edge = utf8[index], as_piece_edge(place + 1, index + 1 < length)
    return symbol - symbols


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
    count: size = list_bytes(scan.stage.codes, miss, symbols)
    word.symbols, word.tree = symbols, cast(Positions, symbols + count + 2)
    plant_tree(word, count + 1)
    leaves: Positions = word.tree + word.first_leaf
    byte_ranks: Positions = pieces.byte_ranks
    byte_ids: Ids = pieces.byte_ids
    symbols[count + 1].token = 0
    index: size
    for index in range(1, count + 1):
        byte: u32 = symbols[index].token
        leaves[index] = as_node(byte_ranks[as_byte_pair(byte, symbols[index + 1].token)], index)
        symbols[index].token, symbols[index].previous, symbols[index].next = (
            byte_ids[byte],
            index - 1,
            index + 1,
        )
    leaves[count] = NO_PAIR
    symbols[0].token, symbols[count + 1].token, symbols[count + 1].next = NO_ID, NO_ID, 0
    for index in range(0, count + 1 if word.first_leaf else 0, 16):
        update_ancestors(word.tree, word.first_leaf + index)
    return cast(Bytes, leaves + (count + FAN) // FAN * FAN)


@cfunc
@inline
@nogil
@exceptval(check=False)
def ask_for_rank(
    pieces: PiecesRef, pair: pointer[NewPair], symbol: size, left: u32, right: u32
) -> cython.void:
    key: u64 = pair_key(left, right)
    bucket: pointer[u64] = bucket_of(pieces, key)
    prefetch(bucket)
    pair.key, pair.bucket, pair.symbol = key, bucket, symbol


@cfunc
@inline
@nogil
@exceptval(check=False)
def merge_best(pieces: PiecesRef, word: MergingRef, is_flat: cython.bint) -> cython.bint:
    """Join the best pair, and ask for the ranks of the two that this makes. False if none is left."""
    least: u32 = least_of(word.tree)
    if least >= NO_PAIR:
        return False
    symbols: pointer[Symbol] = word.symbols
    left: size = node_place(least) if is_flat else symbol_of(word, least)
    before: size = symbols[left].previous
    right: size = symbols[left].next
    after: size = symbols[right].next
    token: u32 = pieces.merged[node_rank(least)]
    set_rank(word, right, NO_RANK, is_flat)
    symbols[left].token, symbols[left].edge, symbols[left].next = token, symbols[right].edge, after
    symbols[after].previous = left
    ask_for_rank(pieces, word.new, before, symbols[before].token, token)
    ask_for_rank(pieces, word.new + 1, left, token, symbols[after].token)
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def merge_together(
    pieces: PiecesRef, words: pointer[MergingRef], active: size, is_flat: cython.bint
) -> cython.void:
    index: size
    side: size
    while active:
        going_on: size = 0
        for index in range(active):
            word: MergingRef = words[index]
            if merge_best(pieces, word, is_flat):
                words[going_on] = word
                going_on += 1
        active = going_on
        for index in range(active):
            word = words[index]
            for side in range(2):
                set_rank(
                    word, word.new[side].symbol, rank_in(word.new[side].bucket, word.new[side].key), is_flat
                )


@cfunc
@inline
@nogil
@exceptval(check=False)
def merge_group(scan: ScanRef, group: pointer[MergeGroup], count: size) -> cython.void:
    """The flat trees go apart from the others, in a loop that need not ask."""
    pieces: PieceTables = scan.tables.pieces  # a copy, which the stores below cannot change
    flat: size = 0
    tall: size = count
    index: size
    for index in range(count):
        is_flat: cython.bint = not group.words[index].first_leaf
        tall -= not is_flat
        group.active[flat if is_flat else tall] = group.words + index
        flat += is_flat
    merge_together(address(pieces), group.active, flat, True)
    merge_together(address(pieces), group.active + flat, count - flat, False)


@cfunc
@inline
@nogil
@exceptval(check=False)
def list_symbols(stage: StageRef, miss: MissRef, symbols: pointer[Symbol]) -> cython.void:
    pieces: pointer[Piece] = stage.pieces + MOST_PIECES * cast(size, miss.start)
    count: size = 0
    symbol: pointer[Symbol] = symbols + 1
    while symbol.next:
        pieces[count] = at_edge(symbol.edge, symbol.token)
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
        merge_group(scan, address(group), words)
        for index in range(words):
            list_symbols(scan.stage, misses + index, group.words[index].symbols)
        first += words
