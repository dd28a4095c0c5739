"""The dictionary as kernels read it: a trie in a hash table, with one 8-byte slot for each node.

A node's number is its slot's. The slot follows from the parent and the node's last code unit by a hash that
can be inverted, so it need not hold the parent: the unit and the attempt at which it was placed identify it.
"""

from typing import Any

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.math import INFINITY

if not cython.compiled:
    from wordsaw.columns.kernel.native import Points, size, u8, u16, u32, u64

# The fields of a slot. A mark is one bit in eight, chosen by a unit, so that most searches need not start.
UNIT = declare(cython.const[u64], 0xFFFF)
ATTEMPT = declare(cython.const[u32], 16)  # shift: from 1 to `LAST_ATTEMPT`; an empty slot has 0
IDENTITY = declare(cython.const[u64], 0xFFFFFF)  # the unit and the attempt
PASSED_MARKS = declare(cython.const[u32], 24)  # shift: the units that found this slot taken and went on
CHILD_MARKS = declare(cython.const[u32], 32)  # shift: the units of the node's children
EDITED = declare(cython.const[u64], 0x10000000000)  # not as in the shipped dictionary
RANK = declare(cython.const[u32], 41)  # shift: where the node's frequency and tag are listed; 0 for neither
LAST_ATTEMPT = declare(cython.const[u32], 254)

# Node 0 stands for "none". Three tries share the table.
WORDS = declare(cython.const[u32], 1)
PHRASES = declare(cython.const[u32], 2)  # the user's words that have characters outside blocks
SPLITS = declare(cython.const[u32], 3)  # deleted words, which the HMM may not put together again

# The kinds of character. The first four make up blocks, the only text in which jieba looks for words.
HAN = declare(cython.const[u8], 1)
LETTER = declare(cython.const[u8], 2)
DIGIT = declare(cython.const[u8], 4)
SYMBOL = declare(cython.const[u8], 8)
RETURN = declare(cython.const[u8], 16)
LINE_FEED = declare(cython.const[u8], 32)
STARTS_PHRASE = declare(cython.const[u8], 64)
ALPHANUMERIC = declare(cython.const[u8], 6)
IN_BLOCK = declare(cython.const[u8], 15)
FIRST_HAN = declare(cython.const[u32], 0x4E00)
PAST_HAN = declare(cython.const[u32], 0x9FD6)  # its entry serves all higher characters too

# A tag is its place in the dictionary's list of names, with the bit `BY_USER` if the user gave it.
NO_TAG = declare(cython.const[u32], 0)
NUMERAL = declare(cython.const[u32], 1)
ENGLISH = declare(cython.const[u32], 2)
UNKNOWN = declare(cython.const[u32], 3)
BY_USER = declare(cython.const[u32], 0x80000000)
# Every list starts so: the four above, then the rest of jieba's. A word with no tag is tagged as unknown.
TAG_NAMES = tuple(
    "x m eng x a ad ag an b c d df dg e f g h i j k l mg mq n ng nr nrfg nrt ns nt nw nx nz o p q r "  # noqa: SIM905
    "rg rr rz s t tg u ud ug uj ul uv uz v vd vg vi vn vq w xc y z zg bg in jn ln qe qg yg".split()
)

# Outside blocks, `log` is infinite and `node` and `unit` are 0. Inside, `log` is 0 unless it is a word.
Character: Any = cython.struct(log=cython.double, node=u32, unit=u16, kind=u8)
Doubles: Any = cython.typedef(pointer[cython.double])
Slots: Any = cython.typedef(pointer[u64])
WordTrie: Any = cython.struct(
    slots=Slots,
    mask=u32,
    characters=pointer[Character],
    frequencies=pointer[u64],  # by rank, like the next two
    logs=Doubles,  # of the frequencies
    tags=pointer[u32],
    log_total=cython.double,
    hmm=Doubles,
    has_phrases=cython.bint,
    has_splits=cython.bint,
    has_tags=cython.bint,  # in its main dictionary
)
TrieRef: Any = cython.typedef(pointer[WordTrie])


@cfunc
@inline
@nogil
@exceptval(check=False)
def new_slot(attempt: u32, unit: u32) -> u64:
    return attempt << ATTEMPT | unit


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_placed(slot: u64, attempt: u32, unit: u32) -> cython.bint:
    """Whether this is the node that a search for `unit` looks for at this attempt."""
    return slot & IDENTITY == new_slot(attempt, unit)


@cfunc
@inline
@nogil
@exceptval(check=False)
def rank_in(slot: u64) -> u32:
    return slot >> RANK


@cfunc
@inline
@nogil
@exceptval(check=False)
def character_of(trie: TrieRef, point: u32) -> pointer[Character]:
    return trie.characters + min(point, PAST_HAN)


@cfunc
@inline
@nogil
@exceptval(check=False)
def scatter(unit: u32) -> u32:
    return cast(u32, unit * cast(u64, 0x9E3779B97F4A7C15) >> 32)


@cfunc
@inline
@nogil
@exceptval(check=False)
def home_of(parent: u32, unit: u32, mask: u32) -> u32:
    """The first slot to try. Attempt `n` is followed by a step of `n` slots."""
    return (parent * cast(u32, 0x2C1B3C6D) + scatter(unit)) & mask


@cfunc
@inline
@nogil
@exceptval(check=False)
def parent_of(node: u32, slot: u64, mask: u32) -> u32:
    attempt: u32 = cast(u8, slot >> ATTEMPT)
    home: u32 = node - attempt * (attempt - 1) // 2
    return (home - scatter(slot & UNIT)) * cast(u32, 0x64EA2D65) & mask  # the inverse of home_of's factor


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_mark(slot: u64, marks: u32, unit: u32) -> u32:
    return slot >> (marks + (unit & 7)) & 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def search_from(trie: TrieRef, node: u32, unit: u32) -> u32:
    """The node with `unit` whose home is `node`, or 0."""
    attempt: u32 = 1
    while not is_placed(trie.slots[node], attempt, unit):
        if not has_mark(trie.slots[node], PASSED_MARKS, unit) or attempt == LAST_ATTEMPT:
            return 0
        node = (node + attempt) & trie.mask
        attempt += 1
    return node


@cfunc
@inline
@nogil
@exceptval(check=False)
def child_by_unit(trie: TrieRef, parent: u32, unit: u32) -> u32:
    if not has_mark(trie.slots[parent], CHILD_MARKS, unit):
        return 0
    return search_from(trie, home_of(parent, unit, trie.mask), unit)


@cfunc
@inline
@nogil
@exceptval(check=False)
def takes_two_units(point: u32) -> cython.bint:
    """Such a character is spelled as its `plane_unit`, then its low 16 bits. Lone surrogates are such too."""
    return point > 0xFFFF or point >> 11 == 0x1B


@cfunc
@inline
@nogil
@exceptval(check=False)
def plane_unit(point: u32) -> u32:
    return 0xD800 + (point >> 16)


@cfunc
@inline
@nogil
@exceptval(check=False)
def child(trie: TrieRef, parent: u32, point: u32) -> u32:
    if takes_two_units(point):
        parent = child_by_unit(trie, parent, plane_unit(point))
    return child_by_unit(trie, parent, point & UNIT)


@cfunc
@nogil
@exceptval(check=False)
def descend(trie: TrieRef, node: u32, points: Points, length: size) -> u32:
    """The node that `points` lead to from `node`, or 0."""
    index: size
    for index in range(length):
        node = child(trie, node, points[index])
        if not node:
            break
    return node


@cfunc
@inline
@nogil
@exceptval(check=False)
def rank_of(trie: TrieRef, node: u32) -> u32:
    return rank_in(trie.slots[node])


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_word(trie: TrieRef, node: u32) -> cython.bint:
    """Whether the node has a frequency. A deleted word has none, but keeps its tag."""
    return trie.logs[rank_of(trie, node)] > -INFINITY


@cfunc
@inline
@nogil
@exceptval(check=False)
def tag_of(trie: TrieRef, node: u32) -> u32:
    return trie.tags[rank_of(trie, node)]


@cfunc
@inline
@nogil
@exceptval(check=False)
def holds(trie: TrieRef, root: u32, points: Points, length: size) -> cython.bint:
    return is_word(trie, descend(trie, root, points, length))
