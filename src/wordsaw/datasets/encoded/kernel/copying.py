"""Copies rows of int32 tokens, whose bounds are int64. Bounds come from files, so each is checked."""

import cython
from cython import cast, cfunc, exceptval, inline, nogil, pointer
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from wordsaw.columns.kernel.native import Memory, i32, i64, memory_of, size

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


def pad_rows(target: object, values: object, splits: object, fill: i64, left: bool) -> None:
    """Write a line of the int64 `target` for each row. With None for `values`, each token is a 1."""
    into: Memory = memory_of(target)
    source: Memory = memory_of(b"" if values is None else values)
    bounds: pointer[i64] = cast(pointer[i64], memory_of(splits).data)
    rows: size = memory_of(splits).length // 8 - 1
    width: size = into.length // 8 // max(rows, 1)
    row: size
    place: size
    for row in range(rows):
        line: pointer[i64] = cast(pointer[i64], into.data) + row * width
        length: size = bounds[row + 1] - bounds[row]
        if not 0 <= length <= width or not (values is None or fits(bounds[row], length, source)):
            raise ValueError(OUT_OF_BOUNDS)
        repeat(line if left else line + length, width - length, fill)
        line += width - length if left else 0
        if values is None:
            repeat(line, length, 1)
        else:
            tokens: pointer[i32] = cast(pointer[i32], source.data) + bounds[row]
            for place in range(length):
                line[place] = tokens[place]


@cfunc
@inline
@nogil
@exceptval(check=False)
def fits(start: i64, length: i64, tokens: Memory) -> cython.bint:
    return 0 <= start <= tokens.length // 4 and 0 <= length <= tokens.length // 4 - start


@cfunc
@inline
@nogil
@exceptval(check=False)
def repeat(target: pointer[i64], count: size, value: i64) -> cython.void:
    place: size
    for place in range(count):
        target[place] = value
