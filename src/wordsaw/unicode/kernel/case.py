"""One direction and mode of case conversion."""

from typing import Any

import cython
from cython import cast, cclass, cfunc, declare, exceptval, inline, nogil
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_New
from cython.cimports.libc.stdlib import calloc, free

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import JobRef
    from wordsaw.columns.kernel.native import Bytes, Points, size
    from wordsaw.columns.kernel.rewriting import Rewriter
    from wordsaw.unicode.kernel.case_marks import flip_bytes
    from wordsaw.unicode.kernel.case_points import convert_points
    from wordsaw.unicode.kernel.case_tables import (
        SIGMA,
        CaseTable,
        CaseTableRef,
        add_change,
        refuse_invalid_heads,
    )
    from wordsaw.unicode.kernel.case_utf8 import convert_rows


@cfunc
@inline
@exceptval(check=False)
def header_size(string: object) -> size:
    return cast(Bytes, PyUnicode_DATA(string)) - cast(Bytes, cast(cython.p_void, string))


# Only ASCII has the short header, and Cython declares no macro that asks. A miss would just take longer.
ASCII_HEADER = declare(size, header_size(PyUnicode_New(2, 127)))


@cython.final
@cclass
class Case(Rewriter):
    """Converts the characters in `changes`, ASCII among them; with `final_sigma`, Σ at a word's end is ς."""

    table: CaseTableRef
    ascii_only: cython.bint

    def __init__(self, lower: bool, changes: Any, final_sigma: bool = False) -> None:
        self.table = cast(CaseTableRef, calloc(1, cython.sizeof(CaseTable)))
        if not self.table:
            raise MemoryError
        self.table.first_letter = ord("A") if lower else ord("a")
        self.ascii_only = max(changes) < 0x80
        for point, result in changes.items():
            add_change(self.table, point, result, final_sigma and point == SIGMA)
        refuse_invalid_heads(self.table)

    def __dealloc__(self) -> None:
        free(self.table)

    @cfunc
    @nogil
    @exceptval(check=False)
    def points(self, source: Points, count: size, out: Points) -> size:
        return convert_points(self.table, source, count, out)

    @cfunc
    def rewritten(self, string: object) -> object:
        if header_size(string) != ASCII_HEADER:
            return Rewriter.rewritten(self, string)
        count: size = PyUnicode_GET_LENGTH(string)
        result: object = PyUnicode_New(count, 127)
        source: Bytes = cast(Bytes, PyUnicode_DATA(string))
        flip_bytes(source, count, cast(Bytes, PyUnicode_DATA(result)), self.table.first_letter)
        return result

    @cfunc
    @nogil
    @exceptval(check=False)
    def utf8_rows(self, job: JobRef, units: size) -> cython.void:
        convert_rows(self.table, job, units, self.ascii_only)
