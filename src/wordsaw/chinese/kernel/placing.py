"""Finding free slots for the nodes of a trie."""

import cython
from cython import cast, cfunc, exceptval, inline, nogil
from cython.cimports.libc.stdlib import calloc

if not cython.compiled:
    from wordsaw.chinese.kernel.trie import (
        CHILD_MARKS,
        EDITED,
        LAST_ATTEMPT,
        PASSED_MARKS,
        RANK,
        SPLITS,
        UNIT,
        Slots,
        TrieRef,
        home_of,
        new_slot,
        parent_of,
    )
    from wordsaw.columns.kernel.native import Points, size, u32, u64


@cfunc
@inline
@nogil
@exceptval(check=False)
def mark_for(marks: u32, unit: u32) -> u64:
    """The bit that `has_mark` tests."""
    return cast(u64, 1) << (marks + (unit & 7))


@cfunc
@inline
@nogil
@exceptval(check=False)
def payload_of(slot: u64) -> u64:
    """The fields that do not depend on where the node lies: `EDITED` and the rank."""
    return slot & -EDITED


@cfunc
@inline
@nogil
@exceptval(check=False)
def with_rank(slot: u64, rank: u64, edited: cython.bint) -> u64:
    return slot - payload_of(slot) | EDITED * edited | rank << RANK


@cfunc
def new_slots(count: size) -> Slots:
    slots: Slots = cast(Slots, calloc(count, cython.sizeof(u64))) if count <= 0x80000000 else cython.NULL
    if not slots:
        raise MemoryError("no memory for a dictionary of this size")
    root: u32
    for root in range(SPLITS + 1):
        slots[root] = new_slot(LAST_ATTEMPT + 1, 0)  # taken, at an attempt that no search gets to
    return slots


@cfunc
@inline
@exceptval(check=False)
def place(slots: Slots, mask: u32, parent: u32, unit: u32) -> u32:
    """Add a child that `parent` does not have yet. 0 if it finds no free slot."""
    node: u32 = home_of(parent, unit, mask)
    attempt: u32 = 1
    while slots[node]:
        slots[node] |= mark_for(PASSED_MARKS, unit)
        if attempt == LAST_ATTEMPT:
            return 0
        node = (node + attempt) & mask
        attempt += 1
    slots[node] = new_slot(attempt, unit)
    slots[parent] |= mark_for(CHILD_MARKS, unit)
    return node


@cfunc
@exceptval(check=False)
def move_node(old: TrieRef, node: u32, slots: Slots, mask: u32, moved: Points) -> u32:
    """Copy a node and its ancestors to another table. Return its number there, or 0 as `place` does."""
    if node <= SPLITS:
        return node
    if not moved[node]:
        slot: u64 = old.slots[node]
        parent: u32 = move_node(old, parent_of(node, slot, old.mask), slots, mask, moved)
        moved[node] = place(slots, mask, parent, slot & UNIT) if parent else 0
        slots[moved[node]] |= payload_of(slot)
    return moved[node]
