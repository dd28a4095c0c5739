"""Carries out tasks: threads read in turn, encode side by side, and write in order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from threading import Condition, Lock, Thread
from typing import TYPE_CHECKING, Any, NamedTuple

from wordsaw.datasets.encoding import Encoding
from wordsaw.datasets.readers.base import Block, Reader, Reading
from wordsaw.datasets.rows import Rows, lanes, row_count
from wordsaw.datasets.shards.folder import Folder, Receipt, size_of
from wordsaw.datasets.shards.plan import Bundle, Task, bundles, chained
from wordsaw.datasets.shards.writers import WRITERS

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

#: Hears of input bytes that are dealt with, and whether an earlier run did the work. Any thread may call it.
Progress = Callable[[int, bool], None]


class Job(NamedTuple):
    """All that a process needs, beside a task, to make that task's shards."""

    tokenizer: "Tokenizer"
    reading: Reading
    encoding: Encoding
    pair: str | None
    keep: tuple[str, ...]
    format: str
    compression: str | None
    shard_bytes: int
    folder: Folder

    def encode(self, rows: Rows) -> Rows:
        pairs = rows[self.pair] if self.pair else None
        return self.encoding.encode(
            self.tokenizer, rows[""], pairs, {name: rows[name] for name in self.keep}, 1
        )


class Encoded(NamedTuple):
    """A bundle, ready for its writer."""

    shard: str
    prepared: Any  # None if it has no rows
    counts: tuple[int, int, int, int]  # rows, null rows, tokens and input bytes
    checksum: int


def encoded(job: Job, bundle: Bundle) -> Encoded:
    parts = list(filter(None, (_encoded_block(job, reader, block) for reader, block in bundle.blocks)))
    ids = [lanes(part["input_ids"]) for part in parts]
    counts = (
        sum(map(row_count, parts)),
        sum(len(nulls) for _, _, nulls in ids),
        sum(len(values) // 4 for values, _, _ in ids),
        sum(block.size for _, block in bundle.blocks),
    )
    prepared = WRITERS[job.format].prepare(parts) if parts else None
    return Encoded(bundle.shard, prepared, counts, bundle.checksum())


def _encoded_block(job: Job, reader: Reader, block: Block) -> Rows | None:
    rows = reader.rows(block)
    try:
        return job.encode(rows) if row_count(rows) else None
    except ValueError as error:
        raise reader.fault_at(block.position, f"counting from here as row 0, {error}") from None


class Shard:
    """A shard while it is written. One with no rows never reaches the disk."""

    def __init__(self, job: Job, name: str) -> None:
        self.job, self.name = job, name
        self.writer: Any = None
        self.counts, self.checksum = [0, 0, 0, 0], 0

    def write(self, part: Encoded) -> None:
        self.counts = [total + more for total, more in zip(self.counts, part.counts, strict=True)]
        self.checksum = chained(self.checksum, part.checksum)
        if part.prepared is not None:
            if self.writer is None:
                draft = self.job.folder.draft(self.name)
                self.writer = WRITERS[self.job.format](draft, self.job.compression)
            self.writer.write(part.prepared)

    def commit(self, last: bool) -> None:
        if self.writer:
            self.writer.close()
            rows, nulls, tokens, read = self.counts
            name, size = self.name + self.job.folder.ending, size_of(self.writer.paths[0])
            receipt = Receipt(name, rows, nulls, tokens, size, read, self.checksum, last)
            self.job.folder.commit(self.writer.paths, receipt)

    def discard(self) -> None:
        with suppress(Exception):  # whatever stopped the writing would only be raised again
            if self.writer:
                self.writer.close()


class Relay:
    """One task, on which any number of threads can `work`."""

    def __init__(self, crew: "Crew", task: Task, number: int) -> None:
        self.crew, self.job, self.number = crew, crew.job, number
        self.bundles = self.bundles_to_do(task)
        self.reading, self.turns = Lock(), Condition()
        self.ready: dict[int, Encoded | None] = {}  # None ends the task
        self.taken = self.written = self.workers = 0
        self.ended = self.writing = False
        self.shard: Shard | None = None

    def bundles_to_do(self, task: Task) -> Iterator[Bundle]:
        if self.job.folder.is_done(task.name):
            self.crew.progress(task.bytes, True)
            return
        shard, done, left = "", False, task.bytes
        for bundle in bundles(task, self.job.reading, self.job.shard_bytes):
            if bundle.shard != shard:
                shard, done = bundle.shard, self.job.folder.receipt(bundle.shard) is not None
            consumed = min(sum(block.consumed for _, block in bundle.blocks), left)
            left -= consumed
            self.crew.progress(consumed, done)
            if not done:
                yield bundle
            elif self.crew.errors:
                return
        self.crew.progress(left, done)

    def work(self) -> None:
        while not self.ended:
            with self.turns:  # reading waits for writing, which bounds the memory
                while self.taken - self.written > self.workers + 1 and not self.crew.errors:
                    self.turns.wait(0.05)
            turn = self.taken
            try:
                with self.reading:
                    if self.ended or self.crew.errors:
                        return
                    turn, self.taken = self.taken, self.taken + 1
                    bundle = self.next_bundle(turn)
                self.hand_in(turn, bundle and encoded(self.job, bundle))
            except BaseException as error:
                self.crew.errors[self.number, turn] = error
                return

    def next_bundle(self, turn: int) -> Bundle | None:
        try:
            bundle = next(self.bundles, None)
        except BaseException as error:  # noted before the next reader can take the silence for the end
            self.crew.errors[self.number, turn] = error
            raise
        self.ended = bundle is None
        return bundle

    def hand_in(self, turn: int, part: Encoded | None) -> None:
        """Whoever finds the next part ready, and nobody writing, writes it, so that no thread waits."""
        with self.turns:
            self.ready[turn] = part
            if self.writing:
                return
            self.writing = True
        while True:
            with self.turns:
                self.turns.notify_all()
                if self.written not in self.ready or self.crew.errors:
                    self.writing = False
                    return
                part = self.ready.pop(self.written)
            self.write(part)
            self.written += 1

    def write(self, part: Encoded | None) -> None:
        if self.shard and (part is None or part.shard != self.shard.name):
            whole, self.shard = self.shard, None
            self.crew.commit_later(whole, last=part is None)
        if part:
            self.shard = self.shard or Shard(self.job, part.shard)
            self.shard.write(part)


class Crew:
    """Each thread takes tasks while there are any, and then helps with those that are left."""

    def __init__(self, job: Job, tasks: Sequence[Task], threads: int, progress: Progress) -> None:
        self.job, self.threads, self.progress = job, threads, progress
        self.waiting = enumerate(tasks)
        self.running: list[Relay] = []
        self.choosing, self.committing = Lock(), Lock()
        self.commits: list[Thread] = []
        self.errors: dict[tuple[int, int], BaseException] = {}

    def run(self) -> None:
        helpers = [Thread(target=self.work, name="wordsaw") for _ in range(self.threads - 1)]
        try:
            for helper in helpers:
                helper.start()
            self.work()
            self.wait(helpers)
        except BaseException as error:
            self.errors[-1, 0] = error
            self.wait(helpers)
        for relay in self.running:
            if relay.shard:
                relay.shard.discard()
        if self.errors:
            raise self.errors[min(self.errors)]

    def wait(self, helpers: list[Thread]) -> None:
        for threads in (helpers, self.commits):
            for thread in filter(Thread.is_alive, threads):
                thread.join()

    def work(self) -> None:
        while not self.errors and (relay := self.next_relay()):
            relay.work()

    def next_relay(self) -> Relay | None:
        with self.choosing:
            self.running = [relay for relay in self.running if relay.written < relay.taken or not relay.ended]
            if following := next(self.waiting, None):
                self.running.append(relay := Relay(self, following[1], following[0]))
            elif unfinished := [relay for relay in self.running if not relay.ended]:
                relay = min(unfinished, key=lambda relay: relay.workers)
            else:
                return None
            relay.workers += 1
            return relay

    def commit_later(self, shard: Shard, last: bool) -> None:
        """Waiting for the disk takes no core, so it is done on the side."""

        def commit() -> None:
            try:
                shard.commit(last)
            except BaseException as error:
                self.errors[-1, 1] = error

        with self.committing:
            while len(self.commits) >= self.threads:
                self.commits.pop(0).join()
            self.commits.append(Thread(target=commit, name="wordsaw"))
            self.commits[-1].start()
