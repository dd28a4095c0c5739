"""The owner of a trie's memory, which fills it and copies it."""

from typing import Any, Self

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, final, inline, pointer, sizeof
from cython.cimports.libc.math import INFINITY, log
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memcpy
from cython.cimports.wordsaw.columns.cpu import prefetch

if not cython.compiled:
    from wordsaw.chinese.kernel.lattice import Nodes, Shorts
    from wordsaw.chinese.kernel.placing import move_node, new_slots, payload_of, place, with_rank
    from wordsaw.chinese.kernel.trie import (
        BY_USER,
        DIGIT,
        EDITED,
        FIRST_HAN,
        HAN,
        IN_BLOCK,
        LETTER,
        LINE_FEED,
        NO_TAG,
        PAST_HAN,
        PHRASES,
        RETURN,
        SPLITS,
        STARTS_PHRASE,
        SYMBOL,
        TAG_NAMES,
        UNIT,
        WORDS,
        Character,
        Doubles,
        Slots,
        WordTrie,
        character_of,
        child_by_unit,
        home_of,
        plane_unit,
        rank_of,
        tag_of,
        takes_two_units,
    )
    from wordsaw.chinese.kernel.unknown_words import EMISSIONS
    from wordsaw.columns.kernel.native import Points, load64, size, u8, u16, u32, u64

MOST_RANKS = declare(cython.const[size], 0x800000)
SAME_TAG = declare(cython.const[u32], 0xFFFFFFFF)  # in an edit: the word keeps the tag that it has


@cfunc
@inline
def numbers_in(column: bytes) -> Shorts:
    return cast(Shorts, cast(cython.p_char, column))


@cfunc
@exceptval(check=False)
def list_parents(children: Shorts, count: size, parents: Nodes) -> cython.void:
    """Fill `count + 1` zeros with each row's parent, from the numbers of children."""
    row: size
    end: size = 1
    for row in range(count):
        end = min(end + children[row], count)
        parents[end] += 1
    for row in range(1, count):
        parents[row] += parents[row - 1]


@cfunc
@inline
@exceptval(check=False)
def kind_of(point: u32) -> u8:
    if point >= 0x80:
        return HAN if FIRST_HAN <= point < PAST_HAN else 0
    if ord("a") <= point | 0x20 <= ord("z"):
        return LETTER
    if ord("0") <= point <= ord("9"):
        return DIGIT
    if cast(cython.char, point) in b"+#&._%-":
        return SYMBOL
    return RETURN if point == ord("\r") else LINE_FEED if point == ord("\n") else 0


@final
@cclass
class Dictionary:
    """Words with their frequencies and tags, and the HMM's tables.

    Inside a `with` block threads may read it without the GIL, because edits then go to a copy.
    """

    trie: WordTrie
    nodes: size
    readers: size
    total = declare(u64, visibility="readonly")
    hmm: bytes
    characters: bytearray
    logs: bytearray
    tags: bytearray
    frequencies: bytearray
    rank_count: size
    ranks: dict[object, int]  # those that edits have made, by frequency and tag
    tag_names: list[str]
    tag_numbers: dict[str, int]

    def __init__(self, hmm: bytes) -> None:
        """An empty dictionary."""
        if len(hmm) != sizeof(cython.double) * (EMISSIONS + 4 * (PAST_HAN - FIRST_HAN)):
            raise ValueError("the HMM's tables are damaged. Install wordsaw again.")
        self.hmm, self.ranks = hmm, {}
        self.tag_names, self.tag_numbers = list(TAG_NAMES), {name: tag for tag, name in enumerate(TAG_NAMES)}
        self.characters = bytearray(sizeof(Character) * (PAST_HAN + 1))
        self.frequencies, self.logs = bytearray(sizeof(u64)), bytearray(sizeof(cython.double))
        self.tags = bytearray(sizeof(u32))
        self.trie.slots, self.trie.mask = new_slots(1024), 1023
        self.point_to_buffers()
        self.rank_for(0, NO_TAG)
        point: u32
        for point in range(PAST_HAN + 1):
            character: pointer[Character] = self.trie.characters + point
            character.kind = kind_of(point)
            character.log, character.unit = INFINITY, 0
            if character.kind & IN_BLOCK:
                character.log, character.unit = 0, point

    def __dealloc__(self) -> None:
        free(self.trie.slots)

    def __enter__(self) -> Self:
        self.readers += 1
        return self

    def __exit__(self, *error: Any) -> None:
        self.readers -= 1

    @cfunc
    def point_to_buffers(self) -> cython.void:
        self.trie.characters = cast(pointer[Character], cast(cython.p_char, self.characters))
        self.trie.frequencies = cast(pointer[u64], cast(cython.p_char, self.frequencies))
        self.trie.logs = cast(Doubles, cast(cython.p_char, self.logs))
        self.trie.tags = cast(pointer[u32], cast(cython.p_char, self.tags))
        self.trie.hmm = cast(Doubles, cast(cython.p_char, self.hmm))

    def copy(self) -> Any:
        twin: Dictionary = Dictionary.__new__(Dictionary)
        twin.frequencies, twin.ranks = self.frequencies.copy(), self.ranks.copy()
        twin.rank_count = self.rank_count
        twin.tag_names, twin.tag_numbers = self.tag_names.copy(), self.tag_numbers.copy()
        twin.characters, twin.logs, twin.tags = self.characters.copy(), self.logs.copy(), self.tags.copy()
        twin.trie, twin.nodes, twin.total, twin.hmm = self.trie, self.nodes, self.total, self.hmm
        twin.trie.slots = cast(Slots, malloc(sizeof(u64) * self.capacity()))
        if not twin.trie.slots:
            raise MemoryError("no memory for a copy of the dictionary")
        memcpy(twin.trie.slots, self.trie.slots, sizeof(u64) * self.capacity())
        twin.point_to_buffers()
        return twin

    @cfunc
    @inline
    @exceptval(check=False)
    def capacity(self) -> size:
        return cast(size, self.trie.mask) + 1

    @cfunc
    @inline
    def make_room(self, nodes: size) -> cython.void:
        """Make sure that `nodes` more will fit. This may renumber all nodes."""
        capacity: size = self.capacity()
        while 8 * (self.nodes + nodes) > 7 * capacity:
            capacity *= 2
        if capacity > self.capacity():
            self.rehash(capacity)

    @cfunc
    def rehash(self, capacity: size) -> cython.void:
        numbers: bytearray = bytearray(4 * self.capacity())
        moved: Nodes = cast(Nodes, cast(cython.p_char, numbers))
        slots: Slots = new_slots(capacity)
        slots[WORDS] |= payload_of(self.trie.slots[WORDS])
        node: size
        for node in range(SPLITS + 1, self.capacity()):
            if self.trie.slots[node] and not move_node(address(self.trie), node, slots, capacity - 1, moved):
                free(slots)
                raise MemoryError("the dictionary's hash table is full")
        free(self.trie.slots)
        self.trie.slots, self.trie.mask = slots, capacity - 1
        for node in range(PAST_HAN):
            self.trie.characters[node].node = moved[self.trie.characters[node].node]

    @cfunc
    @inline
    @exceptval(0)
    def add_child(self, parent: u32, unit: u32) -> u32:
        node: u32 = place(self.trie.slots, self.trie.mask, parent, unit)
        if not node:
            raise MemoryError("the dictionary's hash table is full")
        self.nodes += 1
        return node

    @cfunc
    @inline
    @exceptval(0)
    def make_child(self, parent: u32, unit: u32) -> u32:
        return child_by_unit(address(self.trie), parent, unit) or self.add_child(parent, unit)

    @cfunc
    def add_rank(self, frequency: u64, tag: u32) -> u32:
        rank: size = self.rank_count
        if rank == MOST_RANKS:
            raise ValueError(f"a dictionary can have at most {MOST_RANKS:,} pairs of a frequency and a tag")
        if rank == cast(size, len(self.tags) // sizeof(u32)):
            self.frequencies, self.logs, self.tags = self.frequencies * 2, self.logs * 2, self.tags * 2
            self.point_to_buffers()
        self.trie.logs[rank], self.trie.tags[rank] = log(frequency), tag
        self.trie.has_tags |= NO_TAG < tag < BY_USER
        self.trie.frequencies[rank] = frequency
        self.rank_count += 1
        return rank

    @cfunc
    def rank_for(self, frequency: u64, tag: u32) -> u32:
        key: object = cast(u64, tag) << 32 | frequency  # quicker than a tuple
        if frequency >> 32:
            key = frequency, tag
        rank: object = self.ranks.get(key)
        if rank is None:
            self.ranks[key] = rank = self.add_rank(frequency, tag)
        return rank

    @cfunc
    def tag_for(self, name: Any, by_user: cython.bint) -> u32:
        """The tag of this name. None stands for the tag that a word has, and "" for none."""
        if not name:
            return SAME_TAG if name is None else NO_TAG
        number: object = self.tag_numbers.get(name)
        if number is None:
            name.encode()  # refuses a lone surrogate, which a column could not hold
            self.tag_numbers[name] = number = len(self.tag_names)
            self.tag_names.append(name)
        return cast(u32, number) | BY_USER * by_user

    @cfunc
    @inline
    @exceptval(check=False)
    def set_total(self, total: u64) -> cython.void:
        self.total, self.trie.log_total = total, log(cast(cython.double, total))

    @cfunc
    @inline
    @exceptval(check=False)
    def index_character(self, point: u32) -> cython.void:
        character: pointer[Character] = character_of(address(self.trie), point)
        if character.unit:
            character.node = child_by_unit(address(self.trie), WORDS, point)
            character.log = max(self.trie.logs[rank_of(address(self.trie), character.node)], 0)

    @cfunc
    def store(self, root: u32, points: Points, length: size, frequency: u64, tag: u32) -> cython.void:
        """Set the frequency and tag of a word in one of the tries, and leave the total alone."""
        self.make_room(2 * length)
        node: u32 = root
        index: size
        for index in range(length):
            if takes_two_units(points[index]):
                node = self.make_child(node, plane_unit(points[index]))
            node = self.make_child(node, points[index] & UNIT)
        rank: u32 = self.rank_for(frequency, tag_of(address(self.trie), node) if tag == SAME_TAG else tag)
        self.trie.slots[node] = with_rank(self.trie.slots[node], rank, True)
        if root == SPLITS:
            self.trie.has_splits = True
        elif length and root == PHRASES:
            self.trie.has_phrases = True
            character_of(address(self.trie), points[0]).kind |= STARTS_PHRASE
        elif length and (length == 1 or not character_of(address(self.trie), points[0]).node):
            self.index_character(points[0])

    def load_nodes(self, total: u64, frequencies: bytes, tags: bytes, columns: list[bytes]) -> None:
        """Fill an empty dictionary from three columns of 16-bit numbers with a row for each node.

        The rows go level by level from the root. The columns are the node's unit, its rank among the 64-bit
        `frequencies` and the `tags`, and the number of its children.
        """
        (count,) = {len(column) // sizeof(u16) for column in columns}
        rank: size
        for rank in range(1, min(len(frequencies) // 8, len(tags))):
            self.add_rank(load64(cast(cython.p_char, frequencies) + 8 * rank), tags[rank])
        self.place_rows(count, numbers_in(columns[0]), numbers_in(columns[1]), numbers_in(columns[2]))
        self.set_total(total)

    @cfunc
    def place_rows(self, count: size, units: Shorts, ranks: Shorts, children: Shorts) -> cython.void:
        self.make_room(count)
        numbers: bytearray = bytearray(4 * count + 4)
        nodes: Nodes = cast(Nodes, cast(cython.p_char, numbers))  # until a row is placed, its parent's row
        list_parents(children, count, nodes)
        nodes[0] = WORDS
        row: size
        for row in range(1, count):
            ahead: size = min(row + 24, count - 1)
            prefetch(self.trie.slots + home_of(nodes[nodes[ahead]], units[ahead], self.trie.mask))
            if nodes[row] >= row or ranks[row] >= self.rank_count:
                raise ValueError("the shipped dictionary is damaged. Install wordsaw again.")
            nodes[row] = self.add_child(nodes[nodes[row]], units[row])
            self.trie.slots[nodes[row]] = with_rank(self.trie.slots[nodes[row]], ranks[row], False)
        for row in range(1, min(1 + children[0], count)):
            self.index_character(units[row])

    @cfunc
    @inline
    def frequency_at(self, node: u32) -> Any:
        if node > WORDS or self.trie.slots[node] & EDITED:
            return self.trie.frequencies[rank_of(address(self.trie), node)]
        return None
