"""Finding free slots for the nodes of a trie."""

import cython
from cython import cast, cfunc, exceptval, inline
from cython.cimports.libc.stdlib import calloc

if not cython.compiled:
    from wordsaw.chinese.kernel.trie import (
        ATTEMPT,
        CHILD_MARKS,
        EDITED,
        PASSED_MARKS,
        SPLITS,
        UNIT,
        Slots,
        TrieRef,
        home_of,
        parent_of,
    )
    from wordsaw.columns.kernel.native import Points, size, u32, u64


@cfunc
def new_slots(count: size) -> Slots:
    slots: Slots = cast(Slots, calloc(count, 8)) if count <= 0x80000000 else cython.NULL
    if not slots:
        raise MemoryError("no memory for a dictionary of this size")
    root: u32
    for root in range(SPLITS + 1):
        slots[root] = 255 * ATTEMPT  # taken, at an attempt that no search gets to
    return slots


@cfunc
@inline
@exceptval(check=False)
def place(slots: Slots, mask: u32, parent: u32, unit: u32) -> u32:
    """Add a child that `parent` does not have yet. 0 if it finds no free slot."""
    node: u32 = home_of(parent, unit, mask)
    attempt: u32 = 1
    while slots[node]:
        slots[node] |= cast(u64, 1) << (PASSED_MARKS + (unit & 7))
        if attempt == 254:
            return 0
        node = (node + attempt) & mask
        attempt += 1
    slots[node] = attempt * ATTEMPT | unit
    slots[parent] |= cast(u64, 1) << (CHILD_MARKS + (unit & 7))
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
        slots[moved[node]] |= slot & -EDITED
    return moved[node]
