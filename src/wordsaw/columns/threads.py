"""Runs a kernel over a column, block by block, on one thread or several."""

import os
from _thread import allocate_lock
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from wordsaw.checks import at_least
from wordsaw.columns._kernel import Block, Buffer
from wordsaw.columns.texts import Texts

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

#: For each lane of results: bytes per item, and the lane whose items it counts (or -1).
Layout: TypeAlias = Sequence[tuple[int, int]]
#: Appends the results for a block's rows to its lanes, with the GIL released.
Kernel: TypeAlias = Callable[[Block], object]

# In units of text. A block is short enough to stay in the CPU's cache and to let Ctrl-C through soon,
# and long enough to hide the cost of calling it.
LARGEST_BLOCK = 1 << 19
# What the tokenizer does in about 0.2 ms, which is the least that repays waking a thread.
GRAIN = 1 << 16


def thread_count(threads: int | None) -> int:
    """`threads` if it is valid, or for None the cores that this process may run on."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return at_least(1, "threads", threads)


def run(
    kernel: Kernel, texts: Texts, layout: Layout, threads: int | None, grain: int = GRAIN
) -> list[Buffer]:
    """The lanes that `kernel` fills for all rows of `texts`, in order. Each thread needs `grain` units."""
    useful = min(texts.units // grain, texts.count)
    workers = 1 if threads is None and useful < 2 else min(thread_count(threads), useful)
    result = Block(layout)
    if workers > 1:
        Workers(kernel, texts, layout, result, workers, grain // 2).run()
        return result.take()
    unsized = texts.units > 2 * LARGEST_BLOCK
    for source in texts.sources:
        row = 0
        while row < source.count:
            row = result.load(source, row, LARGEST_BLOCK)
            kernel(result)
            result.check()
            if unsized:
                unsized = _size_ahead(result, result.units, texts)
    return result.take()


def _size_ahead(result: Block, done: int, texts: Texts) -> bool:
    """Size the result from its first part. False, as no more sizing is needed."""
    if done >= GRAIN // 2:
        result.expect(1.25 * texts.units / done)
    return False


class Workers:
    """Threads take blocks in turn. Whoever finds the next block finished appends it, so none waits."""

    def __init__(
        self, kernel: Kernel, texts: Texts, layout: Layout, result: Block, workers: int, smallest: int
    ) -> None:
        self.kernel, self.texts, self.layout, self.result = kernel, texts, layout, result
        self.workers, self.smallest = workers, smallest
        self.sources = texts.sources[::-1]
        self.row = self.taken = self.appended = 0
        self.left = texts.units
        self.finished: dict[int, Block] = {}
        self.spare: list[Block] = []
        self.taking, self.appending = allocate_lock(), allocate_lock()
        self.errors: dict[int, Exception] = {}
        self.stopped = False

    def run(self) -> None:
        helpers = [_pool().submit(self.work) for _ in range(self.workers - 1)]
        try:
            self.work()
        finally:
            self.stopped = True
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        if self.errors:
            raise self.errors[min(self.errors)]  # the first row's, as on one thread
        self.append_finished()

    def work(self) -> None:
        while turn := self.take():
            number, block = turn
            try:
                self.kernel(block)
                block.check()
                self.finished[number] = block
                self.append_finished()
            except Exception as error:
                self.errors[number] = error
                self.stopped = True

    def take(self) -> tuple[int, Block] | None:
        with self.taking:
            if self.stopped or not self.sources:
                return None
            block = self.spare.pop() if self.spare else Block(self.layout)
            # Blocks shrink towards the end, so that the threads finish together.
            budget = max(self.smallest, min(LARGEST_BLOCK, self.left // (2 * self.workers)))
            self.row = block.load(self.sources[-1], self.row, budget)
            if self.row == self.sources[-1].count:
                self.sources.pop()
                self.row = 0
            self.left -= block.units
            self.taken += 1
            return self.taken - 1, block

    def append_finished(self) -> None:
        if not self.appending.acquire(blocking=False):
            return
        try:
            while block := self.finished.pop(self.appended, None):
                self.result.absorb(block)
                if not self.appended:
                    _size_ahead(self.result, block.units, self.texts)
                self.appended += 1
                if block.units <= 2 * LARGEST_BLOCK:  # the room that one huge row took is given back
                    self.spare.append(block)
        finally:
            self.appending.release()


_pools: "dict[int, ThreadPoolExecutor]" = {}


def _pool() -> "ThreadPoolExecutor":
    """This process's threads. A forked child has none of its parent's, so it makes its own."""
    process = os.getpid()
    if process not in _pools:
        from concurrent.futures import ThreadPoolExecutor

        _pools.clear()
        _pools[process] = ThreadPoolExecutor(max_workers=256, thread_name_prefix="wordsaw")
    return _pools[process]
