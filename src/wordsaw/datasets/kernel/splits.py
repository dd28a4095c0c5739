"""Row splits of one block as part of a longer file, so that writing ids needs no NumPy."""

import cython
from cython import cast
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize

if not cython.compiled:
    from wordsaw.columns.kernel.native import Bytes, i64, load64, size, store64


def shifted_ends(row_splits: bytes, shift: i64) -> bytes:
    """All of the int64 `row_splits` but the first, each `shift` greater."""
    splits: Bytes = cast(Bytes, cast(cython.p_char, row_splits))
    count: size = max(len(row_splits) // 8 - 1, 0)
    result: bytes = PyBytes_FromStringAndSize(cython.NULL, 8 * count)
    ends: Bytes = cast(Bytes, cast(cython.p_char, result))
    row: size
    for row in range(count):
        store64(ends + 8 * row, load64(splits + 8 * row + 8) + shift)
    return result
