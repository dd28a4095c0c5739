"""Takes the spaces at the ends of tokens out of their spans, as RoBERTa and MPNet do."""

from typing import Any

import cython
from cython import address, cast, cfunc, declare, exceptval, inline

if not cython.compiled:
    from wordsaw.batches.kernel.plans import Ints
    from wordsaw.batches.kernel.sides import Side, read_side
    from wordsaw.columns.kernel.native import Memory, i32, i64, memory_of, size, u32


@cfunc
@inline
@exceptval(check=False)
def trim_span(span: Ints, leading: i32, trailing: i32, keeps_one: cython.bint, out: Ints) -> cython.void:
    start: i64 = span[0] if keeps_one and leading == 1 else min(cast(i64, span[0]) + leading, span[1])
    out[0] = start
    out[1] = max(cast(i64, span[1]) - trailing, start) if span[1] >= trailing else span[1]


def trim_spans(tokens: Any, blanks: Any, unusual: dict[int, tuple[int, int]], keep_first: cython.bint) -> Any:
    """`tokens` with trimmed spans. With `keep_first`, one that opens a text or window keeps a single space.

    `blanks` has two int32 for each id: the spaces at its token's start and at its end. `unusual` has others
    for some positions.
    """
    side = declare(Side)
    read_side(tokens, address(side))
    if not side.aligned:
        raise ValueError("the tokens have no spans")
    count: size = side.splits[side.count]
    spans, opening_spans = bytearray(8 * count), bytearray(8 * count * keep_first)
    usual: Ints = cast(Ints, memory_of(spans).data)
    opening: Ints = cast(Ints, memory_of(opening_spans).data)
    table: Memory = memory_of(blanks)
    position: size
    for position in range(count):  # first each place holds its token's two counts
        number: size = cast(u32, side.ids[position])
        if number < table.length // 8:
            cast(cython.p_longlong, usual)[position] = cast(cython.p_longlong, table.data)[number]
    for position, counts in unusual.items():
        if 0 <= position < count:
            usual[2 * position], usual[2 * position + 1] = counts
    for position in range(0, 2 * count, 2):
        span: Ints = side.spans + position
        leading: i32 = usual[position]
        trailing: i32 = usual[position + 1]
        trim_span(span, leading, trailing, keep_first and span[0] == 0, usual + position)
        if keep_first:
            trim_span(span, leading, trailing, True, opening + position)
    return tokens._replace(spans=spans, opening_spans=opening_spans)
