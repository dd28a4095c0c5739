"""Copies rows of int32 tokens, whose bounds are int64. Bounds come from files, so each is checked."""

import cython
from cython import cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from wordsaw.columns.kernel.native import Memory, i64, memory_of, size

OUT_OF_BOUNDS = "a row lies outside its tokens"


def gather_rows(target: object, values: object, starts: object, lengths: object) -> None:
    """Lay the rows end to end in `target`."""
    into: Memory = memory_of(target)
    source: Memory = memory_of(values)
    firsts: pointer[i64] = cast(pointer[i64], memory_of(starts).data)
    counts: pointer[i64] = cast(pointer[i64], memory_of(lengths).data)
    used: size = 0
    row: size
    for row in range(min(memory_of(starts).length, memory_of(lengths).length) // 8):
        if not (fits(firsts[row], counts[row], source) and fits(used, counts[row], into)):
            raise ValueError(OUT_OF_BOUNDS)
        memcpy(into.data + 4 * used, source.data + 4 * firsts[row], 4 * counts[row])
        used += counts[row]


@cfunc
@inline
@nogil
@exceptval(check=False)
def fits(start: i64, length: i64, tokens: Memory) -> cython.bint:
    return 0 <= start <= tokens.length // 4 and 0 <= length <= tokens.length // 4 - start
