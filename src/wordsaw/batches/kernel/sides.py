"""One side of a batch: the tokens of all first texts, or of all second texts, as the engine left them."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, inline, pointer

if not cython.compiled:
    from wordsaw.batches.kernel.few_texts import FewLanes
    from wordsaw.batches.kernel.plans import Ints
    from wordsaw.columns.kernel.jobs import LaneRef
    from wordsaw.columns.kernel.native import Memory, i32, i64, memory_of, size, u32

# `spans` and `words` are NULL unless the side is `aligned`.
Side: Any = cython.struct(
    ids=Ints, splits=pointer[i64], spans=Ints, words=Ints, count=size, aligned=cython.bint
)


@cfunc
@inline
def lane_memory(lanes: Any, index: size) -> Memory:
    if type(lanes) is not FewLanes:
        return memory_of(lanes[index])
    lane: LaneRef = cast(FewLanes, lanes).job.lanes + index
    memory = declare(Memory)
    memory.data, memory.length = lane.data, lane.used * lane.width
    return memory


@cfunc
def read_side(lanes: Any, side: pointer[Side]) -> cython.void:
    """View the lanes of `Engine.encode_column`, once it is sure that they fit each other."""
    ids: Memory = lane_memory(lanes, 0)
    splits: Memory = lane_memory(lanes, 1)
    spans: Memory = lane_memory(lanes, 2)
    words: Memory = lane_memory(lanes, 3)
    side.ids, side.splits = cast(Ints, ids.data), cast(pointer[i64], splits.data)
    side.count = splits.length // 8 - 1
    side.aligned = spans.length == 2 * ids.length and words.length == ids.length
    side.spans = cast(Ints, spans.data) if side.aligned else cython.NULL
    side.words = cast(Ints, words.data) if side.aligned else cython.NULL
    ordered: cython.bint = side.count >= 0 and side.splits[0] == 0
    row: size
    for row in range(side.count):
        ordered &= side.splits[row] <= side.splits[row + 1]
    if not ordered or side.splits[side.count] != ids.length // 4:
        raise ValueError("the row splits do not fit the ids")


def rows_at_limit(first_lanes: Any, second_lanes: Any, limit: size) -> list[int]:
    """The rows in which the scan of both texts stopped at `limit`, so that either may be the longer."""
    first = declare(Side)
    second = declare(Side)
    read_side(first_lanes, address(first))
    read_side(second_lanes, address(second))
    rows = []
    row: size
    for row in range(min(first.count, second.count)):
        if (
            min(first.splits[row + 1] - first.splits[row], second.splits[row + 1] - second.splits[row])
            >= limit
        ):
            rows.append(row)
    return rows


def join_items(lanes: Any, counts: Any) -> Any:
    """From lanes with a row for each pre-split word, make lanes with a row for each `count` of them."""
    side = declare(Side)
    read_side(lanes, address(side))
    splits, words = bytearray(8 * len(counts) + 8), bytearray(len(lanes[3]))
    ends: pointer[i64] = cast(pointer[i64], memory_of(splits).data)
    numbers: Ints = cast(Ints, memory_of(words).data)
    item: size = 0
    row: size
    word: size
    token: size
    for row in range(len(counts)):
        count: size = counts[row]
        if not 0 <= count <= side.count - item:
            raise ValueError("the counts of words do not fit the lanes")
        for word in range(count if side.aligned else 0):
            for token in range(side.splits[item + word], side.splits[item + word + 1]):
                numbers[token] = cast(i32, word)
        item += count
        ends[row + 1] = side.splits[item]
    return [lanes[0], splits, lanes[2], words]


def positions_of(lanes: Any, wanted: bytes) -> list[int]:
    """Where the ids stand whose byte in `wanted` is set."""
    side = declare(Side)
    read_side(lanes, address(side))
    flags: Memory = memory_of(wanted)
    positions = []
    position: size
    for position in range(side.splits[side.count]):
        if cast(u32, side.ids[position]) < flags.length and flags.data[side.ids[position]]:
            positions.append(position)
    return positions
