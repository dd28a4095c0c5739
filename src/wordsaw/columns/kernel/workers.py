"""Runs a kernel over a column, block by block, on one thread or several.

The GIL is the only lock on the shared state. A thread holds it for about a microsecond between two blocks.
"""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import cython
from cython import cast, cclass, cfunc, declare, exceptval, nogil, pointer
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.pythread import (
    NOWAIT_LOCK,
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_release_lock,
    PyThread_start_new_thread,
    PyThread_type_lock,
)
from cython.cimports.cpython.ref import PyObject
from cython.cimports.libc.string import memset

from wordsaw.checks import at_least

if not cython.compiled:
    from wordsaw.columns.kernel.blocks import Block, Buffer
    from wordsaw.columns.kernel.native import size
    from wordsaw.columns.kernel.sources import Source
    from wordsaw.columns.kernel.texts import Texts

# In units of text. A block is short enough to stay in the CPU's cache and to let Ctrl-C through soon.
LARGEST_BLOCK = declare(cython.const[size], 1 << 19)
# What the tokenizer does in about 0.1 ms, which is the least that repays waking a thread.
GRAIN = 1 << 16
# How often a thread tries a lock before it sleeps. That takes about as long as to sleep and be woken.
TRIES = declare(cython.const[size], 30000)

# A helper is a thread that sleeps until `wake` is released, works for `workers`, and then releases `done`.
Helper: Any = cython.struct(
    wake=PyThread_type_lock, done=PyThread_type_lock, workers=pointer[PyObject], started=cython.bint
)
helpers = declare(Helper[255])
MOST_HELPERS = declare(size, cython.sizeof(helpers) // cython.sizeof(Helper))


@cython.ccall
def thread_count(threads: Any) -> int:
    """`threads` if it is valid, or for None the cores that this process may run on."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return threads if type(threads) is int and threads > 0 else at_least(1, "threads", threads)


@cython.ccall
def run(
    kernel: Callable[[Block], object],
    texts: Texts,
    layout: Sequence[tuple[int, int]],
    threads: object,
    grain: size = GRAIN,
) -> list[Buffer]:
    """The lanes that `kernel` fills for all rows of `texts`, in order. Each thread needs `grain` units."""
    useful: size = min(texts.units // max(grain, 1), texts.count)
    workers: Workers = Workers.__new__(Workers)
    workers.kernel, workers.texts, workers.layout = kernel, texts, layout
    workers.result = Block.__new__(Block)
    workers.result.lay_out(layout)
    workers.left, workers.smallest = texts.units, max(grain // 4, 1)
    workers.count = 1 if threads is None and useful < 2 else min(thread_count(threads), max(useful, 1))
    if workers.count > 1 and not sys.is_finalizing():  # a finalizing Python lets no other thread run
        workers.work_together()
    else:
        workers.count = 1
        workers.work()
    if workers.error is not None:
        try:
            raise workers.error
        finally:
            workers.error = None
    return workers.result.take()


@cython.final
@cython.no_gc
@cclass
class Workers:
    """Threads take blocks in turn. Whoever finds the next block finished appends it, so none waits."""

    kernel: Any
    texts: Texts
    layout: object
    result: Block
    count: size  # of threads
    smallest: size  # units in a block
    left: size  # units that no block has taken
    source: size  # where the next block starts
    row: size
    taken: size  # blocks are numbered as they are taken
    appended: size
    finished: dict[int, Block | None]  # those that wait for a block before them
    spare: list[Block]
    error: BaseException | None  # the first row's, as on one thread
    failed: size  # the number of its block

    @cfunc
    def work_together(self) -> cython.void:
        self.finished, self.spare = {}, []
        hired: size = 0
        index: size
        for index in range(MOST_HELPERS):
            if hired < self.count - 1 and not helpers[index].workers:
                if not hire(helpers + index, cast(pointer[PyObject], self)):
                    break
                hired += 1
        self.work()
        for index in range(MOST_HELPERS):
            if helpers[index].workers == cast(pointer[PyObject], self):
                with nogil:
                    if not PyThread_acquire_lock(helpers[index].wake, NOWAIT_LOCK):  # else it never woke
                        wait_for(helpers[index].done)
                helpers[index].workers = cython.NULL

    @cfunc
    @exceptval(check=False)
    def work(self) -> cython.void:
        number: size = 0
        try:
            while True:
                if self.count > 1 and not self.spare:  # made first, as a collection may let other threads in
                    self.spare.append(Block(self.layout))
                if self.error is not None or self.source == len(self.texts.sources):
                    return
                number = self.taken
                block: Block = self.take()
                self.kernel(block)
                block.check()
                self.finish(number, block)
                PyErr_CheckSignals()
        except BaseException as error:
            if self.error is None or number < self.failed:
                self.error, self.failed = error, number

    @cfunc
    def take(self) -> Block:
        """Load the next rows. If all before them are in the result, the kernel writes straight to it."""
        block: Block = self.spare.pop() if self.taken > self.appended else self.result
        budget: size = LARGEST_BLOCK
        if self.count > 1:  # blocks shrink towards the end, so that the threads finish together
            budget = max(self.smallest, min(budget, self.left // (2 * self.count)))
        source: Source = self.texts.sources[self.source]
        self.row = block.load(source, self.row, budget)
        if self.row == source.count:
            self.source, self.row = self.source + 1, 0
        self.left -= block.units
        self.taken += 1
        return block

    @cfunc
    def finish(self, number: size, block: Block | None) -> cython.void:
        if number > self.appended:
            self.finished[number] = block
            return
        while block is not None:
            if block is not self.result:
                self.result.absorb(block)
                if block.units <= 2 * LARGEST_BLOCK:  # the room that one huge row took is given back
                    self.spare.append(block)
            elif number == 0 and self.left and block.units >= 2 * self.smallest:
                self.result.expect(1.25 * self.texts.units / block.units)
            self.appended += 1
            block = self.finished.pop(self.appended, None) if self.finished else None


@cfunc
@nogil
@exceptval(check=False)
def wait_for(lock: PyThread_type_lock) -> cython.void:
    _: size
    for _ in range(TRIES):
        if PyThread_acquire_lock(lock, NOWAIT_LOCK):
            return
    PyThread_acquire_lock(lock, WAIT_LOCK)


@cfunc
@exceptval(check=False)
def hire(helper: pointer[Helper], workers: pointer[PyObject]) -> cython.bint:
    """Wake a helper, which is started at its first use. False if the system has no more threads."""
    if not helper.started:
        helper.wake = helper.wake or held_lock()
        helper.done = helper.done or held_lock()
        if not helper.wake or not helper.done:
            return False
        if cast(cython.long, PyThread_start_new_thread(start_helping, helper)) == -1:
            return False
    helper.started, helper.workers = True, workers
    PyThread_release_lock(helper.wake)
    return True


@cfunc
@exceptval(check=False)
def held_lock() -> PyThread_type_lock:
    lock: PyThread_type_lock = PyThread_allocate_lock()
    if lock:
        PyThread_acquire_lock(lock, WAIT_LOCK)
    return lock


@cfunc
@nogil
@exceptval(check=False)
def start_helping(helper: cython.p_void) -> cython.void:
    """A helper touches Python only while a caller waits for it, so it is safe while Python shuts down."""
    wait_for(cast(pointer[Helper], helper).wake)
    keep_helping(cast(pointer[Helper], helper))


@cfunc
@cython.with_gil
@nogil
@exceptval(check=False)
def keep_helping(helper: pointer[Helper]) -> cython.void:
    while True:
        cast(Workers, helper.workers).work()
        with nogil:
            PyThread_release_lock(helper.done)
            wait_for(helper.wake)


def forget_helpers() -> None:
    """A forked child has none of its parent's threads."""
    memset(helpers, 0, cython.sizeof(helpers))


if cython.compiled and hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=forget_helpers)
