"""Scans a few short texts into lanes that the other steps of a call read in place."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, pointer
from cython.cimports.libc.stdlib import free

if not cython.compiled:
    from wordsaw.batches.kernel.plans import Plan
    from wordsaw.columns.kernel.jobs import FewRows, Job, mark_end, reserve, view_strings
    from wordsaw.columns.kernel.native import size


@cython.final
@cython.freelist(4)
@cclass
class FewLanes:
    """A block for the engine to fill, and afterwards the four lanes of `Engine.encode_column`."""

    job: Job
    address = declare(cython.size_t, visibility="readonly")

    def __dealloc__(self) -> None:
        lane: size
        for lane in range(4):
            free(self.job.lanes[lane].data)

    def __getitem__(self, lane: size) -> Any:
        if not 0 <= lane < 4:
            raise IndexError(lane)
        length: size = self.job.lanes[lane].used * self.job.lanes[lane].width
        return cast(cython.p_char, self.job.lanes[lane].data)[:length] if length else b""

    def __reduce__(self) -> Any:
        return list, (list(self),)  # type: ignore[call-overload]


@cfunc
def scan_strings(engine: Any, plan: Plan, strings: tuple[Any, ...], split_special: object) -> FewLanes:
    lanes: FewLanes = FewLanes.__new__(FewLanes)
    job: pointer[Job] = address(lanes.job)
    rows = declare(FewRows)
    characters: size = view_strings(strings, rows)
    lanes.address, job.rows, job.count = cast(cython.size_t, job), address(rows[0]), len(strings)
    job.lanes[0].width, job.lanes[1].width, job.lanes[2].width, job.lanes[3].width = 4, 8, 8, 4
    if reserve(job, 0, min(characters, 4096)) and reserve(job, 1, job.count) and mark_end(job, 1, 0):
        engine.scan_block(
            (False, split_special, plan.limit, plan.keep_end, plan.offsets, plan.offsets, False, False), lanes
        )
    job.rows, job.count = cython.NULL, 0
    if job.fault:
        raise MemoryError("no memory for the result")
    return lanes
