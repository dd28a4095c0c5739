"""What one thread needs to scan."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, sizeof
from cython.cimports.libc.stdlib import free
from cython.cimports.wordsaw.columns.cpu import unlikely

if not cython.compiled:
    from wordsaw.columns.kernel.jobs import Job, LaneRef, grow
    from wordsaw.columns.kernel.native import i64, size, u32
    from wordsaw.scanner.kernel.cache import CACHE_BITS, ELSEWHERE
    from wordsaw.scanner.kernel.layout import CHUNK, Slot, SlotRef, Stage
    from wordsaw.scanner.kernel.long_cache import new_long_cache
    from wordsaw.scanner.kernel.memory import Zeros
    from wordsaw.scanner.kernel.rows import IDS, SPLITS, WORD_IDS
    from wordsaw.scanner.kernel.stage import clear_stage, resize_stage
    from wordsaw.scanner.kernel.words import UTF8_LANE, WORD_ENDS, WORD_SPLITS
    from wordsaw.unicode.kernel.stretches import Stretch, free_stretch


KEPT_ITEMS = declare(
    cython.const[size], 262144
)  # room beyond this, which an unusual text needed, is given back
LIGHT_USE = declare(cython.const[size], 32768)  # characters


@cython.final
@cclass
class Workspace:
    """A stage, the word caches, and lanes for the results of one text.

    A program that encodes a few lines should not wait for huge pages. So a workspace starts without them,
    and once it has scanned its `allowance` of characters, a `dense` one takes its place.
    """

    stage: Stage
    stretch: Stretch
    job: Job
    word_job: Job
    owners: list[Any]
    allowance: i64
    below: Any  # the next in the stack of spare ones

    def __init__(self, dense: cython.bint) -> None:
        self.allowance = 0x7FFFFFFFFFFFFFFF if dense else LIGHT_USE
        slots: Zeros = Zeros(sizeof(Slot) << CACHE_BITS, dense)
        self.owners, self.stage.cache = [slots], cast(SlotRef, slots.data)
        # A key of zeros comes to the first pair, and must not pass for an empty slot's.
        self.stage.cache[0].key[0] = self.stage.cache[1].key[0] = ELSEWHERE
        self.stage.long_cache = new_long_cache(self.owners, dense)
        self.stage.scratch.width = 1
        self.job.lanes[IDS].width, self.job.lanes[SPLITS].width = sizeof(u32), sizeof(i64)
        lanes: LaneRef = self.word_job.lanes
        lanes[UTF8_LANE].width, lanes[WORD_ENDS].width, lanes[WORD_SPLITS].width = 1, sizeof(i64), sizeof(i64)
        if not resize_stage(address(self.stage), 2 * CHUNK):
            raise MemoryError("no memory for the tokenizer's workspace")
        clear_stage(address(self.stage))

    def __dealloc__(self) -> None:
        free(self.stage.memory)
        free(self.stage.scratch.data)
        free_stretch(address(self.stretch))
        lane: size
        for lane in range(WORD_IDS + 1):
            free(self.job.lanes[lane].data)
            free(self.word_job.lanes[lane].data)

    @cfunc
    @inline
    @exceptval(check=False)
    def tidy(self) -> cython.void:
        clear_stage(address(self.stage))
        if unlikely(self.stage.capacity > 8 * CHUNK):
            resize_stage(address(self.stage), 2 * CHUNK)
            grow(address(self.stage.scratch), CHUNK)
            free_stretch(address(self.stretch))
        if unlikely(self.job.lanes[IDS].capacity > KEPT_ITEMS):
            grow(self.job.lanes + IDS, CHUNK)
        if unlikely(self.word_job.lanes[UTF8_LANE].capacity > KEPT_ITEMS):
            grow(self.word_job.lanes + UTF8_LANE, CHUNK)
            grow(self.word_job.lanes + WORD_ENDS, CHUNK)
