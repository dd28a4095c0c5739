"""The rows of one call, from which any field can be made in any form."""

import gc
from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, nogil, pointer
from cython.cimports.cpython.bytearray import PyByteArray_FromStringAndSize
from cython.cimports.cpython.list import PyList_New
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memcmp

if not cython.compiled:
    from wordsaw.batches.kernel.fields import padded_length, span_at, text_start, write_rows, write_splits
    from wordsaw.batches.kernel.objects import field_list
    from wordsaw.batches.kernel.plans import FIELDS, OFFSETS, WORDS, CallPlan, Ints
    from wordsaw.batches.kernel.sides import read_side
    from wordsaw.batches.kernel.windows import Arrangement, PlacementRef, lay_out
    from wordsaw.columns.kernel.native import Bytes, i32, i64, memory_of, size
    from wordsaw.columns.kernel.objects import put_item

WORTH_RELEASING_GIL = declare(cython.const[size], 1 << 16)  # integers

empty_array: Any = None
int64_type: Any = None


@cfunc
def new_array(shape: object) -> object:
    global empty_array, int64_type
    if empty_array is None:
        import numpy

        int64_type, empty_array = numpy.dtype("int64"), numpy.empty
    return empty_array(shape, int64_type)


@cython.final
@cclass
class BatchRows:
    """`first` and `second` (or None) have the fields of `Tokens`. `marks` is None, or one byte a sample."""

    plan = declare(CallPlan, visibility="readonly")
    first = declare(object, visibility="readonly")
    second = declare(object, visibility="readonly")
    marks = declare(object, visibility="readonly")
    layout: Arrangement

    def __init__(self, plan: CallPlan, first: Any, second: Any, marks: Any) -> None:
        self.plan, self.first, self.second, self.marks = plan, first, second, marks
        read_side(first, self.layout.sides)
        samples: size = self.layout.sides[0].count
        if second is not None:
            read_side(second, self.layout.sides + 1)
        if (second is not None and self.layout.sides[1].count != samples) or (
            marks is not None and memory_of(marks).length != samples
        ):
            raise ValueError("the two sides and their marks must have the same number of rows")
        flags: Bytes = cython.NULL if marks is None else memory_of(marks).data
        lay_out(plan, address(self.layout), second is not None, flags)

    def __dealloc__(self) -> None:
        free(self.layout.windows)

    def __len__(self) -> int:
        return self.layout.count

    @property
    def longest(self) -> int:
        """The length of the longest row, with its padding."""
        return max(self.layout.longest, self.layout.width)

    @cfunc
    def window(self, row: size) -> PlacementRef:
        if not 0 <= row < self.layout.count:
            raise IndexError(f"row {row} is out of range for {self.layout.count} rows")
        return self.layout.windows + row

    @cfunc
    def check_field(self, field: i32) -> cython.void:
        aligned: cython.bint = self.layout.sides[0].aligned and (
            self.second is None or self.layout.sides[1].aligned
        )
        if OFFSETS <= field <= WORDS and not aligned:
            raise ValueError("these rows have no spans and no word ids")

    def field_of(self, name: str, row: size) -> list[Any]:
        """A field of one row."""
        return self.lists(FIELDS[name], row, row + 1)[0]

    @cfunc
    def lists(self, field: i32, start: size, stop: size) -> Any:
        self.check_field(field)
        result: object = PyList_New(stop - start)
        values: Ints = cast(Ints, malloc(8 * max(self.layout.longest, self.layout.width) + 8))
        if not values:
            raise MemoryError
        row: size
        try:
            for row in range(start, stop):
                count: size = padded_length(address(self.layout), self.window(row))
                write_rows(address(self.layout), row, row + 1, field, values)
                put_item(result, row - start, field_list(field, values, count))
        finally:
            free(values)
        return result

    @cython.ccall
    def put_lists(self, target: Any, batched: cython.bint) -> Any:
        """Store the plan's fields as lists of rows, or just the one row."""
        pause: cython.bint = self.layout.count * self.layout.longest > 4096 and gc.isenabled()
        if pause:
            gc.disable()  # these lists can hold no cycle, and collections would take most of the time
        try:
            for name, field in self.plan.fields:
                rows = self.lists(field, 0, self.layout.count)
                target[name] = rows if batched else rows[0]
        finally:
            if pause:
                gc.enable()

    @cython.ccall
    def put_arrays(self, target: Any) -> cython.bint:
        """Store the plan's fields as int64 arrays. False if the rows differ in length."""
        if self.layout.longest > max(self.layout.shortest, self.layout.width):
            return False
        count: size = self.layout.count
        width: size = max(self.layout.longest, self.layout.width)
        shape: object = (count, width)
        field: i32
        for name, field in self.plan.fields:
            self.check_field(field)
            target[name] = array = new_array((count, width, 2) if field == OFFSETS else shape)
            out: cython.p_longlong = cast(cython.p_longlong, memory_of(array).data)
            if count * width < WORTH_RELEASING_GIL:
                write_rows(address(self.layout), 0, count, field, out)
            else:
                with nogil:
                    write_rows(address(self.layout), 0, count, field, out)
        return True

    def flat(self, name: str, start: size = 0, stop: Any = None) -> tuple[bytearray, bytearray]:
        """A field of rows `start` to `stop` as int32, and their row splits."""
        field: i32 = FIELDS[name]
        self.check_field(field)
        end: size = self.layout.count if stop is None else max(0, min(stop, self.layout.count))
        start = max(0, min(start, end))
        splits = PyByteArray_FromStringAndSize(cython.NULL, 8 * (end - start + 1))
        ends: pointer[i64] = cast(pointer[i64], memory_of(splits).data)
        total: size = write_splits(address(self.layout), start, end, ends) * (2 if field == OFFSETS else 1)
        values = PyByteArray_FromStringAndSize(cython.NULL, 4 * total)
        out: cython.p_int = cast(cython.p_int, memory_of(values).data)
        with nogil:
            write_rows(address(self.layout), start, end, field, out)
        return values, splits

    def lengths(self) -> list[int]:
        return [padded_length(address(self.layout), self.layout.windows + row) for row in range(len(self))]

    def samples(self) -> list[int]:
        return [self.layout.windows[row].sample for row in range(len(self))]

    def describe(self, row: size) -> tuple[int, int, list[tuple[int, int, int]]]:
        """A row's sample and length, and for each text its start and stop there and start in its `Tokens`."""
        window: PlacementRef = self.window(row)
        texts = []
        side: size
        for side in range(1 + window.paired):
            start: size = text_start(address(self.layout), window, side)
            texts.append((start, start + window.lengths[side], window.starts[side]))
        return window.sample, padded_length(address(self.layout), window), texts

    def find_char(self, row: size, side: size, char: size) -> int | None:
        """The first token of one text of a row whose span holds `char`."""
        self.check_field(OFFSETS)
        window: PlacementRef = self.window(row)
        index: size
        for index in range(window.lengths[side] if 0 <= side <= window.paired else 0):
            span: Ints = span_at(address(self.layout), window, side, index)
            if span[0] <= char < span[1]:
                return text_start(address(self.layout), window, side) + index
        return None

    def find_token(self, row: size, token: size) -> tuple[int, int, int] | None:
        """The word and span of a token, if it belongs to a text."""
        self.check_field(OFFSETS)
        window: PlacementRef = self.window(row)
        side: size
        for side in range(1 + window.paired):
            first: size = text_start(address(self.layout), window, side)
            if first <= token < first + window.lengths[side]:
                span: Ints = span_at(address(self.layout), window, side, token - first)
                return self.layout.sides[side].words[window.starts[side] + token - first], span[0], span[1]
        return None

    def find_word(self, row: size, side: size, word: size) -> tuple[int, int, int, int] | None:
        """Where the tokens of a word start and stop in a row, then where their characters do."""
        self.check_field(OFFSETS)
        window: PlacementRef = self.window(row)
        if not 0 <= side <= window.paired:
            return None
        words: Ints = self.layout.sides[side].words + window.starts[side]
        start: size = 0
        while start < window.lengths[side] and words[start] != word:
            start += 1
        stop: size = start
        while stop < window.lengths[side] and words[stop] == word:
            stop += 1
        if start == stop:
            return None
        first: size = text_start(address(self.layout), window, side)
        opening: Ints = span_at(address(self.layout), window, side, start)
        return (
            first + start,
            first + stop,
            opening[0],
            span_at(address(self.layout), window, side, stop - 1)[1],
        )

    def has_same_ids(self, rows: Any) -> bool:
        """Whether each of the other `rows` holds the same tokens of text."""
        other: BatchRows = rows
        same: cython.bint = self.layout.count == other.layout.count
        row: size
        side: size
        for row in range(self.layout.count if same else 0):
            ours: PlacementRef = self.layout.windows + row
            theirs: PlacementRef = other.layout.windows + row
            for side in range(2):
                if ours.lengths[side] != theirs.lengths[side]:
                    return False
                if ours.lengths[side] and memcmp(
                    self.layout.sides[side].ids + ours.starts[side],
                    other.layout.sides[side].ids + theirs.starts[side],
                    4 * ours.lengths[side],
                ):
                    return False
        return same
