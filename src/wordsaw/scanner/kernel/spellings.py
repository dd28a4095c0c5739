"""How the scanner writes down a piece, and the pieces of a word."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.wordsaw.columns.cpu import Vector, both, four32, load, repeat32

if not cython.compiled:
    from wordsaw.columns.kernel.native import size, u8, u32, u64


ID_BITS = declare(cython.const[u32], 21)
ID_MASK = declare(cython.const[u32], 0x1FFFFF)
NO_ID = declare(cython.const[u32], 0x1FFFFF)

# A piece is its id under its edge. An edge is where the piece ends, in characters, and whether it shares
# its last character with the next piece, as the bytes of one character do.
Piece: Any = cython.typedef(u64)

# A word's pieces. A short spelling has up to four, each a byte of edge above an id, with their count in the
# top bits of the first. Where that count is 0, this is a `LongSpelling`, or the run is no word.
Spelling: Any = cython.struct(items=u32[4])
LongSpelling: Any = cython.struct(zero=u32, count=u32, pieces=pointer[Piece])
SHORT_PIECES = declare(cython.const[size], 4)
SHORT_CHARACTERS = declare(cython.const[size], 127)
COUNT_SHIFT = declare(cython.const[u32], 29)

# A word that the caches lack. A matcher gives it `count` pieces, whose ends are places on the stage.
Miss: Any = cython.struct(
    pieces=pointer[Piece],
    count=u32,
    run=u32,
    start=u32,
    end=u32,
    hash=u32,  # if the long cache was tried, and otherwise 0
    reached=u32,  # for WordPiece: where the pieces so far end
    after=u32,  # and the code after the word, which gives way to a barrier meanwhile
)
MissRef: Any = cython.typedef(pointer[Miss])


@cfunc
@inline
@nogil
@exceptval(check=False)
def as_piece_edge(end: u32, shares: cython.bint) -> u32:
    return 2 * end + shares


@cfunc
@inline
@nogil
@exceptval(check=False)
def at_edge(edge: u64, token: u32) -> Piece:
    return edge << 32 | token


@cfunc
@inline
@nogil
@exceptval(check=False)
def as_piece(end: u32, token: u32) -> Piece:
    """One that shares no character."""
    return at_edge(as_piece_edge(end, False), token)


@cfunc
@inline
@nogil
@exceptval(check=False)
def piece_id(piece: Piece) -> u32:
    return cast(u32, piece)


@cfunc
@inline
@nogil
@exceptval(check=False)
def piece_edge(piece: Piece) -> u32:
    return piece >> 32


@cfunc
@inline
@nogil
@exceptval(check=False)
def last_character(edge: u32) -> size:
    return cast(size, edge >> 1) - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def next_start(edge: u32) -> size:
    """The first character of the piece that follows."""
    return (edge >> 1) - (edge & 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def short_count(spelling: pointer[Spelling]) -> size:
    return cast(u64, spelling.items[0]) >> COUNT_SHIFT


@cfunc
@inline
@nogil
@exceptval(check=False)
def short_edge(spelling: pointer[Spelling], index: size) -> u8:
    return cast(u8, spelling.items[index] >> ID_BITS)


@cfunc
@inline
@nogil
@exceptval(check=False)
def short_ids(spelling: pointer[Spelling]) -> Vector:
    return both(load(spelling), repeat32(ID_MASK))


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_short(word: MissRef) -> cython.bint:
    return (word.count <= SHORT_PIECES) & (word.end - word.start <= SHORT_CHARACTERS)


@cfunc
@inline
@nogil
@exceptval(check=False)
def spell_short(word: MissRef) -> Vector:
    """The `Spelling` of a short word. The items after its last piece mean nothing."""
    items = declare(u32[4])
    index: size
    for index in range(SHORT_PIECES):
        piece: Piece = word.pieces[index] - as_piece(word.start, 0)
        items[index] = piece_edge(piece) << ID_BITS | piece_id(piece)
    return four32(items[0] | word.count << COUNT_SHIFT, items[1], items[2], items[3])


@cfunc
@inline
@nogil
@exceptval(check=False)
def spell_long(word: MissRef, pieces: pointer[Piece]) -> Vector:
    """The `LongSpelling` of a word, whose pieces move to `pieces` and now count from its start."""
    index: size
    for index in range(word.count):
        pieces[index] = word.pieces[index] - as_piece(word.start, 0)
    spelling = declare(LongSpelling)
    spelling.zero, spelling.count, spelling.pieces = 0, word.count, pieces
    return load(address(spelling))
