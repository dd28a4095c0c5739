"""The owners of a job's memory: a block while kernels fill it, and buffers afterwards."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, nogil, pointer
from cython.cimports.cpython.buffer import PyBuffer_FillInfo
from cython.cimports.libc.stdlib import free, malloc, realloc
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import NO_MEMORY, Job, Lane, LaneRef, Text, grow, reserve
    from wordsaw.columns.kernel.native import Bytes, i64, size
    from wordsaw.columns.kernel.sources import Source

MAX_BLOCK_ROWS = declare(cython.const[size], 8192)
SMALL_LANE = declare(cython.const[size], 1024)  # bytes; allocators are quickest up to a kilobyte
ROW_COST = declare(cython.const[size], 16)  # the work of a row itself, in units of text


@cython.final
@cython.freelist(16)
@cclass
class Buffer:
    """Bytes that a kernel wrote, for NumPy and Arrow to view without a copy."""

    data: Bytes
    length: size

    def __init__(self, content: bytes) -> None:
        self.data = cast(Bytes, malloc(len(content) + 1))
        if not self.data:
            raise MemoryError
        self.length = len(content)
        memcpy(self.data, cast(cython.p_char, content), self.length)

    def __dealloc__(self) -> None:
        free(self.data)

    def __len__(self) -> int:
        return self.length

    def __getbuffer__(self, view: pointer[cython.Py_buffer], flags: cython.int) -> None:
        PyBuffer_FillInfo(view, self, self.data, self.length, False, flags)

    if not cython.compiled:

        def __buffer__(self, flags: int) -> memoryview:
            """The same, as type checkers know it."""
            raise NotImplementedError

    def __reduce__(self) -> Any:
        return Buffer, (cast(cython.p_char, self.data)[: self.length],)


@cython.final
@cython.no_gc
@cclass
class Block:
    """A job. Each lane of `layout` is `(bytes per item, the lane whose items it counts or -1)`.

    A counting lane holds int64 ends and starts with a 0, like Arrow's offsets.
    """

    job: Job
    address = declare(cython.size_t, visibility="readonly")
    source = declare(object, visibility="readonly")
    units = declare(size, visibility="readonly")  # of the rows now loaded
    lanes: size
    counted: size[8]
    room: size

    def __init__(self, layout: Any) -> None:
        self.lay_out(layout)

    @cfunc
    def lay_out(self, layout: Any) -> cython.void:
        self.address = cast(cython.size_t, address(self.job))
        if len(layout) > cast(size, cython.sizeof(self.job.lanes) // cython.sizeof(Lane)):
            raise ValueError("a job has no room for so many lanes")
        width: size
        counted: size
        for width, counted in layout:
            self.job.lanes[self.lanes].width, self.counted[self.lanes] = width, counted
            self.lanes += 1
            if not grow(self.job.lanes + self.lanes - 1, max(SMALL_LANE // max(width, 1), 1)):
                raise MemoryError
        self.clear()

    def __dealloc__(self) -> None:
        free(self.job.rows)
        index: size
        for index in range(self.lanes):
            free(self.job.lanes[index].data)

    @cfunc
    @exceptval(check=False)
    def clear(self) -> cython.void:
        index: size
        for index in range(self.lanes):
            self.job.lanes[index].used = self.counted[index] >= 0
            if self.counted[index] >= 0:
                cast(pointer[i64], self.job.lanes[index].data)[0] = 0

    @cython.ccall
    def load(self, source: Source, start: size, budget: size) -> size:
        """Load rows from `start` on, until they make `budget` units of work. Return the next row."""
        most: size = min(source.count - start, MAX_BLOCK_ROWS)
        if most > self.room:
            rows: pointer[Text] = cast(pointer[Text], realloc(self.job.rows, most * cython.sizeof(Text)))
            if not rows:
                raise MemoryError
            self.job.rows, self.room = rows, most
        count: size = 0
        units: size = 0
        while count < most and units + count * ROW_COST < budget:
            source.view(start + count, self.job.rows + count)
            units += self.job.rows[count].length
            count += 1
        self.source, self.units, self.job.first, self.job.count = source, units, source.first + start, count
        return start + count

    @cython.ccall
    def check(self) -> Any:
        """Raise the error that the kernel met, if any."""
        if self.job.fault == NO_MEMORY:
            raise MemoryError("no memory for the result. Pass fewer texts at a time.")
        row: size
        for row in range(self.job.count if self.job.fault else 0):
            try:
                cast(cython.p_char, self.job.rows[row].data)[: self.job.rows[row].length].decode()
            except UnicodeDecodeError as error:
                raise ValueError(
                    f"row {self.job.first + row} is not valid UTF-8 at byte {error.start}. "
                    "Decode the data with its real encoding first."
                ) from None

    @cfunc
    @exceptval(check=False)
    def expect(self, factor: cython.double) -> cython.void:
        """Make room for `factor` times what the lanes hold, so that they need not move again."""
        index: size
        for index in range(self.lanes):
            lane: LaneRef = self.job.lanes + index
            if lane.used * factor > lane.capacity:
                grow(lane, cast(size, lane.used * factor))  # a guess, so a failure is no error

    @cfunc
    def absorb(self, block: Any) -> cython.void:
        """Move the results of `block`, which has the same layout, to the end of ours."""
        other: Block = block
        with nogil:
            self.append(address(other.job))
        self.check()
        other.clear()

    @cfunc
    @nogil
    @exceptval(check=False)
    def append(self, other: pointer[Job]) -> cython.void:
        index: size
        item: size
        for index in range(self.lanes):
            theirs: LaneRef = other.lanes + index
            end: cython.p_void = reserve(address(self.job), index, theirs.used)
            if not end:
                return
            if self.counted[index] < 0:
                memcpy(end, theirs.data, theirs.used * theirs.width)
                continue
            shift: i64 = self.job.lanes[self.counted[index]].used - (self.counted[self.counted[index]] >= 0)
            for item in range(1, theirs.used):
                cast(pointer[i64], end)[item - 1] = cast(pointer[i64], theirs.data)[item] + shift
        for index in range(self.lanes):
            self.job.lanes[index].used += other.lanes[index].used - (self.counted[index] >= 0)

    @cython.ccall
    def take(self) -> list[Buffer]:
        """Hand over the lanes. The block is of no use after this."""
        buffers = []
        index: size
        for index in range(self.lanes):
            lane: LaneRef = self.job.lanes + index
            if (lane.capacity - 2 * lane.used) * lane.width > 2 * SMALL_LANE:
                grow(lane, lane.used + 1)
            buffer: Buffer = Buffer.__new__(Buffer)
            buffer.data, buffer.length, lane.data = lane.data, lane.used * lane.width, cython.NULL
            buffers.append(buffer)
        self.lanes = 0
        return buffers
