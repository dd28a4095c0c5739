"""Double-array tries, and how to build one.

A node is a slot, and its child for a character is at the node's base plus the character's label. The slot
there belongs to the node only if it names that node as its parent. The root is slot 0, and a leaf has
the base 0.
"""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import trailing_zeros

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Text, checked_text, text_of
    from wordsaw.columns.kernel.native import Points, size, u32, u64
    from wordsaw.columns.kernel.utf8 import read_points
    from wordsaw.scanner.kernel.characters import BARRIER, CODE_MASK, CODES
    from wordsaw.scanner.kernel.memory import Zeros, allocate


# `inner` is the node from which WordPiece matches inside a word: that of the prefix "##", or if no
# token has that prefix, the empty slot `childless`.
Trie: Any = cython.struct(
    edges=pointer[u64], labels=Points, root_base=u32, inner=u32, inner_base=u32, childless=u32
)
MOST_NODES = declare(cython.const[u32], 0x1FFFFF)
BASE_SHIFT = declare(cython.const[u32], 21)
PARENT_SHIFT = declare(cython.const[u32], 43)
KEY_END = declare(cython.const[u32], 0x80000000)
TrieKey: Any = cython.struct(
    at=u32, next=u32
)  # its next character in the pool, and a link in its node's list
TrieNode: Any = cython.struct(keys=u32, slot=u32)


@cfunc
@inline
@nogil
@exceptval(check=False)
def as_edge(parent: u64, base: u64, mark: u64) -> u64:
    return parent << PARENT_SHIFT | base << BASE_SHIFT | mark


@cfunc
@inline
@nogil
@exceptval(check=False)
def parent_of(edge: u64) -> u32:
    return edge >> PARENT_SHIFT


@cfunc
@inline
@nogil
@exceptval(check=False)
def base_of(edge: u64) -> u32:
    return edge >> BASE_SHIFT & (1 << PARENT_SHIFT - BASE_SHIFT) - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def mark_of(edge: u64) -> u32:
    """One more than the value of the key that ends here, or 0 if none does."""
    return edge & (1 << BASE_SHIFT) - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def ones_if(condition: cython.bint) -> u64:
    """A mask, with which a loop chooses without a branch."""
    return -cast(u64, condition)


@cfunc
@inline
@nogil
@exceptval(check=False)
def edge_from(edges: pointer[u64], slot: u32, node: u32) -> u64:
    """The edge in `slot` if it leads from `node`, or else 0."""
    return edges[slot] & ones_if(parent_of(edges[slot]) ^ node < 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def follow(trie: pointer[Trie], node: u32, point: u32) -> u32:
    """The child of `node` for `point`, or 0."""
    child: u32 = base_of(trie.edges[node]) + trie.labels[point]
    return child if edge_from(trie.edges, child, node) else 0


@cfunc
@inline
@exceptval(check=False)
def bits_from(bitmap: pointer[u64], position: size) -> u64:
    word: pointer[u64] = bitmap + (position >> 6)
    return word[0] >> (position & 63) | word[1] << 1 << (63 - (position & 63))


@cfunc
@inline
@exceptval(check=False)
def set_bit(bitmap: pointer[u64], position: size) -> cython.void:
    bitmap[position >> 6] |= cast(u64, 1) << (position & 63)


@cfunc
@nogil
@exceptval(check=False)
def compare_keys(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    a: u64 = cast(pointer[u64], left)[0]
    b: u64 = cast(pointer[u64], right)[0]
    return (a > b) - (a < b)


@cython.final
@cclass
class TrieTables:
    """A finished trie, and its characters from the commonest to the rarest."""

    trie: Trie
    owners: list[Any]
    alphabet: pointer[u64]
    letters: size


@cython.final
@cclass
class TrieBuilder:
    """Takes keys, then places each node's edges in the first gap that fits them all."""

    tables: TrieTables
    scratch: list[Any]
    pool: Points  # each key's characters, then `KEY_END | value`
    keys: pointer[TrieKey]
    pooled: size
    key_count: size
    lists: Points  # by label, while a node's keys are dealt out to its children
    children: Points
    pending: pointer[TrieNode]
    edges: pointer[u64]
    taken: pointer[u64]
    gap: size  # the search for room starts here
    top: size

    def __init__(self, keys: size, characters: size) -> None:
        if keys + characters >= KEY_END:
            raise ValueError("the vocabulary is too large: its tokens may have 1 billion characters in all")
        self.tables, self.scratch = TrieTables(), []
        self.tables.owners = []
        self.tables.trie.labels = cast(Points, allocate(self.tables.owners, 4 * CODES))
        self.tables.alphabet = cast(pointer[u64], allocate(self.tables.owners, 8 * min(characters, BARRIER)))
        self.pool = cast(Points, allocate(self.scratch, 4 * (keys + characters)))
        self.keys = cast(pointer[TrieKey], allocate(self.scratch, 8 * (keys + 1)))
        self.pending = cast(pointer[TrieNode], allocate(self.scratch, 8 * (keys + 1)))

    @cfunc
    @exceptval(check=False)
    def add(self, text: Text, value: u32, backwards: cython.bint) -> size:
        """Add a key that differs from all others, and return its length. Its characters go to the pool."""
        points: Points = self.pool + self.pooled
        length: size = read_points(address(text), points, text.length)
        if length < 0:
            return 0  # it has a lone surrogate, which no word has
        counts: Points = self.tables.trie.labels
        index: size
        for index in range(length):
            if not counts[points[index]]:
                self.tables.alphabet[self.tables.letters] = points[index]
                self.tables.letters += 1
            counts[points[index]] += 1
        for index in range(length // 2 if backwards else 0):
            points[index], points[length - 1 - index] = points[length - 1 - index], points[index]
        points[length] = KEY_END | value
        self.key_count += 1
        self.keys[self.key_count].at, self.keys[self.key_count].next = self.pooled, self.key_count - 1
        self.pooled += length + 1
        return length

    @cfunc
    def finish(self) -> TrieTables:
        self.label_by_frequency()
        letters: size = self.tables.letters + 1
        slots: size = MOST_NODES + 2 * letters + 256
        self.lists = cast(Points, allocate(self.scratch, 4 * letters))
        self.children = cast(Points, allocate(self.scratch, 4 * letters))
        self.edges = cast(pointer[u64], allocate(self.scratch, 8 * slots))
        self.taken = cast(pointer[u64], allocate(self.scratch, slots // 8))
        self.place_all()
        self.tables.trie.root_base, self.tables.trie.childless = base_of(self.edges[0]), self.top + letters
        edges: Zeros = Zeros(8 * (self.top + letters + 1), dense=True)
        memcpy(edges.data, self.edges, 8 * (self.top + letters))
        self.tables.owners.append(edges)
        self.tables.trie.edges = cast(pointer[u64], edges.data)
        return self.tables

    @cfunc
    @exceptval(check=False)
    def label_by_frequency(self) -> cython.void:
        labels: Points = self.tables.trie.labels
        alphabet: pointer[u64] = self.tables.alphabet
        index: size
        for index in range(self.tables.letters):
            alphabet[index] |= cast(u64, ~labels[alphabet[index]]) << 32
        qsort(alphabet, self.tables.letters, 8, compare_keys)
        for index in range(self.tables.letters):
            alphabet[index] &= CODE_MASK
            labels[alphabet[index]] = index + 1

    @cfunc
    def place_all(self) -> cython.void:
        """Place the nodes depth first, so that the end of a word lies in one or two cache lines."""
        self.pending[0].keys, self.pending[0].slot = self.key_count, 0
        waiting: size = 1
        index: size
        while waiting:
            waiting -= 1
            node: TrieNode = self.pending[waiting]
            if node.keys and not self.keys[node.keys].next:
                self.place_tail(self.pool + self.keys[node.keys].at, node.slot)
                continue
            count: size = self.deal(node)
            if not count:
                continue
            base: size = self.find_base(count)
            for index in range(count):
                label: u32 = self.children[index]
                self.pending[waiting].slot = self.link(node.slot, base, label)
                self.pending[waiting].keys, self.lists[label] = self.lists[label], 0
                waiting += 1

    @cfunc
    @inline
    def place_tail(self, rest: Points, slot: u32) -> cython.void:
        """Most nodes lie on the path of one key alone. Place the `rest` of it, with nothing to deal."""
        while rest[0] < KEY_END:
            self.children[0] = self.tables.trie.labels[rest[0]]
            base: size = self.find_base(1)
            slot = self.link(slot, base, self.children[0])
            rest += 1
        self.edges[slot] |= as_edge(0, 0, rest[0] - KEY_END + 1)

    @cfunc
    @inline
    @exceptval(check=False)
    def link(self, parent: u32, base: size, label: u32) -> u32:
        """Give `parent` a child, and return the child's slot."""
        self.edges[parent] |= as_edge(0, base, 0)
        self.edges[base + label] = as_edge(parent, 0, 0)
        set_bit(self.taken, base + label)
        return base + label

    @cfunc
    @inline
    @exceptval(check=False)
    def deal(self, node: TrieNode) -> size:
        """Deal a node's keys to its children by their next character. Return how many children it has."""
        count: size = 0
        key: u32 = node.keys
        while key:
            following: u32 = self.keys[key].next
            point: u32 = self.pool[self.keys[key].at]
            if point < KEY_END:
                label: u32 = self.tables.trie.labels[point]
                self.children[count] = label
                count += not self.lists[label]
                self.keys[key].at += 1
                self.keys[key].next, self.lists[label] = self.lists[label], key
            else:
                self.edges[node.slot] |= as_edge(0, 0, point - KEY_END + 1)
            key = following
        return count

    @cfunc
    @inline
    def find_base(self, count: size) -> size:
        """The first base at which the children's slots are free, trying 64 at a time."""
        lowest: size = self.children[0]
        highest: size = lowest
        index: size
        for index in range(1, count):
            lowest, highest = min(lowest, self.children[index]), max(highest, self.children[index])
        base: size = max(1, self.gap - lowest)
        while True:
            clashes: u64 = 0
            for index in range(count):
                clashes |= bits_from(self.taken, base + self.children[index])
                if not ~clashes:
                    break
            base += trailing_zeros(~clashes) if ~clashes else 64
            if base + highest >= MOST_NODES:
                raise ValueError("the vocabulary is too large: its tokens may have about 2 million prefixes")
            if ~clashes:
                break
        self.top = max(self.top, base)
        # One child takes the first hole. Holes left far behind are given up, to keep the search short.
        self.gap = max(self.gap, base + lowest if count == 1 and base > 1 else base - 4096)
        return base


@cfunc
def total_length(keys: Any) -> size:
    total: size = 0
    for key in keys:
        total += checked_text(key).length
    return total


@cfunc
def trie_of(values: Any) -> TrieTables:
    builder: TrieBuilder = TrieBuilder(len(values), total_length(values))
    for key, value in values.items():
        builder.add(text_of(key), value, False)
    return builder.finish()
