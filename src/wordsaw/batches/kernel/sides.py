"""One side of a batch: the tokens of all first texts, or of all second texts, as the engine left them."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, pointer
from cython.cimports.libc.string import memset

if not cython.compiled:
    from wordsaw.batches.kernel.plans import Ints
    from wordsaw.columns.kernel.native import Memory, i32, i64, memory_of, size

# Only a side that is `aligned` has spans and words.
Side: Any = cython.struct(
    ids=Ints, splits=pointer[i64], spans=Ints, opening_spans=Ints, words=Ints, count=size, aligned=cython.bint
)


@cfunc
def read_side(tokens: Any, side: pointer[Side]) -> cython.void:
    """View the buffers of `Tokens`, once it is sure that they fit each other."""
    id_buffer, split_buffer, span_buffer, word_buffer, opening_buffer = tokens
    ids: Memory = memory_of(id_buffer)
    splits: Memory = memory_of(split_buffer)
    spans: Memory = memory_of(span_buffer)
    side.ids, side.splits = cast(Ints, ids.data), cast(pointer[i64], splits.data)
    side.count = splits.length // 8 - 1
    side.spans = side.opening_spans = side.words = cython.NULL
    side.aligned = False
    if spans.length == 2 * ids.length:
        words: Memory = memory_of(word_buffer)
        openings: Memory = memory_of(opening_buffer)
        side.aligned = words.length == ids.length
        side.spans, side.words = cast(Ints, spans.data), cast(Ints, words.data)
        side.opening_spans = cast(Ints, openings.data) if openings.length == spans.length else side.spans
    ordered: cython.bint = side.count >= 0 and side.splits[0] == 0
    row: size
    for row in range(side.count):
        ordered &= side.splits[row] <= side.splits[row + 1]
    if not ordered or side.splits[side.count] != ids.length // 4:
        raise ValueError("the row splits do not fit the ids")


def rows_at_limit(first_tokens: Any, second_tokens: Any, limit: size) -> list[int]:
    """The rows in which the scan of both texts stopped at `limit`, so that either may be the longer."""
    first = declare(Side)
    second = declare(Side)
    read_side(first_tokens, address(first))
    read_side(second_tokens, address(second))
    rows = []
    row: size
    for row in range(min(first.count, second.count)):
        if (
            min(first.splits[row + 1] - first.splits[row], second.splits[row + 1] - second.splits[row])
            >= limit
        ):
            rows.append(row)
    return rows


def join_items(tokens: Any, counts: Any) -> Any:
    """From `Tokens` with a row for each pre-split word, make some with a row for each `count` of them."""
    side = declare(Side)
    read_side(tokens, address(side))
    splits, words = bytearray(8 * len(counts) + 8), bytearray(4 * side.splits[side.count] * side.aligned)
    ends: pointer[i64] = cast(pointer[i64], memory_of(splits).data)
    numbers: Ints = cast(Ints, memory_of(words).data)
    item: size = 0
    row: size
    word: size
    token: size
    for row in range(len(counts)):
        count: size = counts[row]
        if not 0 <= count <= side.count - item:
            raise ValueError("the counts of words do not fit the tokens")
        for word in range(count if side.aligned else 0):
            for token in range(side.splits[item + word], side.splits[item + word + 1]):
                numbers[token] = cast(i32, word)
        item += count
        ends[row + 1] = side.splits[item]
    return tokens._replace(row_splits=splits, word_ids=words)


def positions_of(tokens: Any, wanted: Any) -> list[int]:
    """Where the ids stand that are among the `wanted`."""
    side = declare(Side)
    read_side(tokens, address(side))
    sieve = declare(cython.char[4096])  # by the low bits of an id, whether it may be wanted
    memset(sieve, 0, cython.sizeof(sieve))
    low_bits: i32 = cython.sizeof(sieve) - 1
    number: i32
    for number in wanted:
        sieve[number & low_bits] = True
    positions = []
    position: size
    for position in range(side.splits[side.count]):
        if sieve[side.ids[position] & low_bits] and side.ids[position] in wanted:
            positions.append(position)
    return positions
