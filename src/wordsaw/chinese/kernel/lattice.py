"""The words that a stretch of text could be cut into, and the most probable route through them.

Each step is a loop over the whole stretch that seldom branches on the text, so that loads overlap.
"""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer, sizeof
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memset
from cython.cimports.wordsaw.columns.cpu import (
    Vector,
    both,
    either,
    equal8,
    load,
    prefetch,
    repeat8,
    store,
    unlikely,
)

if not cython.compiled:
    from wordsaw.chinese.kernel.trie import (
        CHILD_MARKS,
        IN_BLOCK,
        LAST_ATTEMPT,
        PASSED_MARKS,
        SYMBOL,
        Character,
        Doubles,
        Slots,
        TrieRef,
        WordTrie,
        character_of,
        child_by_unit,
        has_mark,
        home_of,
        is_placed,
        is_word,
        rank_in,
        rank_of,
    )
    from wordsaw.columns.kernel.native import Bytes, Points, Positions, size, u8, u16, u32, u64

Probe: Any = cython.struct(position=u32, node=u32)
Probes: Any = cython.typedef(pointer[Probe])
Nodes: Any = cython.typedef(pointer[u32])
Shorts: Any = cython.typedef(pointer[u16])
# Arrays with an item for each character, and a margin at both ends.
# Later passes borrow arrays that earlier ones are done with: `probes` and `found` for the positions of lone
# characters, and `steps` for the HMM's choices or for full mode's lengths.
Lattice: Any = cython.struct(
    points=Points,
    length=size,
    singles=Doubles,  # the weight of the character as a word; later the score of the best route from here
    pairs=Doubles,  # the weight of the word of two characters, or minus infinity
    pair_nodes=Nodes,  # the node of that word, where there is one
    triples=Nodes,  # the node of three characters, or 0
    probes=Probes,
    found=Probes,
    units=Shorts,  # 0 outside blocks
    steps=Shorts,  # the length of the best route's first word
    kinds=Bytes,
    alone=Bytes,  # the kind of a block's character that the route takes as a word by itself, or 0
    cuts=Bytes,  # 1 where a word starts
    guesses=Bytes,  # the tag of the word that starts here, if it is not the dictionary that gives it
    all_kinds=u8,
)
LatticeRef: Any = cython.typedef(pointer[Lattice])
MARGIN = declare(cython.const[size], 32)


@cfunc
@inline
@nogil
@exceptval(check=False)
def bytes_per_character() -> size:
    """The widths of the arrays that `lay_out` places."""
    return 2 * sizeof(cython.double) + 2 * sizeof(Probe) + 2 * sizeof(u32) + 2 * sizeof(u16) + 4 * sizeof(u8)


@cfunc
@inline
@nogil
@exceptval(check=False)
def lay_out(lattice: LatticeRef, memory: Bytes, room: size) -> cython.void:
    """Share out `bytes_per_character() * (room + 1)` bytes. `room` includes a margin."""
    lattice.singles = cast(Doubles, memory)
    lattice.pairs = lattice.singles + room
    lattice.probes = cast(Probes, lattice.pairs + room)
    lattice.found = lattice.probes + room
    lattice.pair_nodes = cast(Nodes, lattice.found + room)
    lattice.triples = lattice.pair_nodes + room
    lattice.units = cast(Shorts, lattice.triples + room)
    lattice.steps = lattice.units + room
    lattice.kinds = cast(Bytes, lattice.steps + room) + 1
    lattice.alone = lattice.kinds + room
    lattice.cuts = lattice.alone + room
    lattice.guesses = lattice.cuts + room
    (lattice.kinds - 1)[0] = (lattice.alone - 1)[0] = 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def read_characters(trie: WordTrie, lattice: Lattice, all_kinds: Bytes) -> size:
    """Weigh each character, and list the homes of the pairs to look for. Return their number."""
    kinds: u8 = 0
    count: size = 0
    previous: u32 = 0
    position: size
    for position in range(lattice.length):
        character: Character = character_of(address(trie), lattice.points[position])[0]
        lattice.singles[position] = character.log - trie.log_total
        lattice.pairs[position] = -INFINITY
        lattice.units[position], lattice.kinds[position] = character.unit, character.kind
        home: u32 = home_of(previous, character.unit, trie.mask)
        prefetch(trie.slots + home)
        lattice.probes[count].position, lattice.probes[count].node = position - 1, home
        count += (previous != 0) & (character.unit != 0)
        previous = character.node
        kinds |= character.kind
    all_kinds[0] = kinds
    lattice.units[lattice.length] = lattice.kinds[lattice.length] = 0
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def look_up(trie: TrieRef, probes: Probes, count: size, units: Shorts, found: Probes) -> size:
    """List the nodes that exist among the homes in `probes`, in any order, and return their number.

    Each round makes one attempt for every probe that is left.
    """
    slots: Slots = trie.slots
    mask: u32 = trie.mask
    hits: size = 0
    attempt: u32 = 1
    index: size
    while count and attempt <= LAST_ATTEMPT:
        left: size = 0
        for index in range(count):
            position: u32 = probes[index].position
            node: u32 = probes[index].node
            slot: u64 = slots[node]
            unit: u32 = units[position]
            hit: u32 = is_placed(slot, attempt, unit)
            found[hits] = probes[index]
            hits += hit
            probes[left].position, probes[left].node = position, (node + attempt) & mask
            left += has_mark(slot, PASSED_MARKS, unit) > hit
        count = left
        attempt += 1
    return hits


@cfunc
@nogil
@exceptval(check=False)
def drop_unknown_single(trie: TrieRef, lattice: LatticeRef, position: size) -> cython.void:
    """A character that is no word may stand alone only if no word starts with it, and one does."""
    if not is_word(trie, trie.characters[lattice.units[position]].node):
        lattice.singles[position] = -INFINITY


@cfunc
@inline
@nogil
@exceptval(check=False)
def weigh_pairs(trie: TrieRef, lattice: LatticeRef, count: size) -> size:
    """Weigh the pairs that were found, and list the homes of the triples to look for."""
    slots: Slots = trie.slots
    logs: Doubles = trie.logs
    log_total: cython.double = trie.log_total
    mask: u32 = trie.mask
    probes: Probes = lattice.probes
    longer: size = 0
    index: size
    for index in range(count):
        probe: Probe = lattice.found[index]
        slot: u64 = slots[probe.node]
        lattice.pairs[probe.position] = logs[rank_in(slot)] - log_total
        lattice.pair_nodes[probe.position] = probe.node
        if unlikely(lattice.singles[probe.position] <= -log_total) and is_word(trie, probe.node):
            drop_unknown_single(trie, lattice, probe.position)
        unit: u32 = lattice.units[probe.position + 2]
        wanted: u32 = has_mark(slot, CHILD_MARKS, unit) & (unit != 0)
        probe.node = home_of(probe.node, unit, mask & -wanted)
        prefetch(slots + probe.node)
        probes[longer] = probe
        longer += wanted
    return longer


@cfunc
@nogil
@exceptval(check=False)
def find_words(trie: TrieRef, lattice: LatticeRef) -> cython.bint:
    """Fill `singles`, `pairs` and `triples`, where the few longer words start. False if no pair is found."""
    count: size = read_characters(trie[0], lattice[0], address(lattice.all_kinds))
    memset(lattice.triples, 0, 4 * lattice.length)
    count = look_up(trie, lattice.probes, count, lattice.units + 1, lattice.found)
    if not count:
        return False
    count = weigh_pairs(trie, lattice, count)
    index: size
    for index in range(look_up(trie, lattice.probes, count, lattice.units + 2, lattice.found)):
        probe: Probe = lattice.found[index]
        lattice.triples[probe.position] = probe.node
        prefetch(trie.slots + home_of(probe.node, lattice.units[probe.position + 3], trie.mask))
    return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def extend(trie: TrieRef, node: u32, unit: u32) -> u32:
    """The child of `node` within a block, or 0."""
    return child_by_unit(trie, node, unit) if unit else 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def weigh_long_words(
    trie: TrieRef, lattice: LatticeRef, position: size, pair: cython.double
) -> cython.double:
    """Choose among all words at a position with a triple. `pair` is the score of a step of two."""
    best: cython.double = pair
    step: size = 2
    node: u32 = lattice.triples[position]
    length: size = 3
    while node:
        score: cython.double = trie.logs[rank_of(trie, node)] - trie.log_total
        score += lattice.singles[position + length]
        step = length if score >= best else step
        best = max(best, score)
        node = extend(trie, node, lattice.units[position + length])
        length += 1
    if unlikely(lattice.singles[position] <= -trie.log_total) and best > -INFINITY:
        drop_unknown_single(trie, lattice, position)
    score = lattice.singles[position] + lattice.singles[position + 1]
    lattice.steps[position] = step if best >= score else 1
    return max(best, score)


@cfunc
@nogil
@exceptval(check=False)
def choose_steps(trie: TrieRef, lattice: LatticeRef) -> cython.void:
    """Score the routes from right to left. The sums have jieba's order, and a tie goes to the longer word."""
    singles: Doubles = lattice.singles
    pairs: Doubles = lattice.pairs
    triples: Nodes = lattice.triples
    steps: Shorts = lattice.steps
    zero: cython.double = trie.characters[0].unit  # not a constant, or the compiler would branch on it
    after_one: cython.double = 0
    after_two: cython.double = 0
    singles[lattice.length] = 0
    position: size
    for position in range(lattice.length - 1, -1, -1):
        pair: cython.double = pairs[position] + after_two
        after_two = after_one
        if unlikely(triples[position] != 0):
            after_one = weigh_long_words(trie, lattice, position, pair)
        else:
            # Scores are never positive, so the infinite weight outside blocks resets them.
            single: cython.double = min(singles[position] + after_one, zero)
            steps[position] = 1 + (pair >= single)
            after_one = max(pair, single)
        singles[position] = after_one


@cfunc
@nogil
@exceptval(check=False)
def follow_steps(lattice: Lattice) -> size:
    """Fill `cuts` and `alone` along the best route. List and count the lone characters in `probes`."""
    lone: Positions = cast(Positions, lattice.probes)
    memset(lattice.cuts, 0, lattice.length)
    memset(lattice.alone, 0, lattice.length + 2)
    count: size = 0
    position: size = 0
    while position < lattice.length:
        step: size = lattice.steps[position]
        alone: u8 = lattice.kinds[position] & IN_BLOCK & (step - 2) >> 16  # all ones if the step is 1
        lattice.cuts[position], lattice.alone[position], lone[count] = 1, alone, position
        count += alone != 0
        position += step
    lattice.cuts[position] = 1
    return count


@cfunc
@nogil
@exceptval(check=False)
def take_single_steps(lattice: Lattice) -> size:
    """`follow_steps` for text with no words and no Chinese. Of the lone characters only symbols matter."""
    lone: Positions = cast(Positions, lattice.probes)
    memset(lattice.cuts, 1, lattice.length + 1)
    count: size = 0
    position: size
    for position in range(0, lattice.length + 1, 16):
        store(lattice.alone + position, both(load(lattice.kinds + position), repeat8(IN_BLOCK)))
    for position in range(lattice.length if lattice.all_kinds & SYMBOL else 0):
        lone[count] = position
        count += lattice.alone[position] == SYMBOL
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def lacks_kind(kinds: Bytes, wanted: u8) -> Vector:
    return equal8(both(load(kinds), repeat8(wanted)), repeat8(0))


@cfunc
@nogil
@exceptval(check=False)
def join_pairs(lattice: LatticeRef, kinds: Bytes, left: u8, right: u8) -> cython.void:
    """Remove the cuts between a character of a kind in `left` and one of a kind in `right`."""
    cuts: Bytes = lattice.cuts
    position: size
    if lattice.all_kinds & left:
        for position in range(0, lattice.length, 16):  # on into the margin
            apart: Vector = either(
                lacks_kind(kinds + position - 1, left), lacks_kind(kinds + position, right)
            )
            store(cuts + position, both(load(cuts + position), apart))
