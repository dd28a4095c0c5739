"""Carries out tasks: threads read in turn, work side by side, and write in order."""

from collections.abc import Iterator, Sequence
from threading import Condition, Lock, Thread

from wordsaw.datasets.readers.base import BLOCK_BYTES
from wordsaw.datasets.shards.budget import MANY_TOKENS, Budget, trim_heap
from wordsaw.datasets.shards.folder import Folder
from wordsaw.datasets.shards.job import CorpusJob, Progress
from wordsaw.datasets.shards.plan import Bundle, ShardTask, bundles
from wordsaw.datasets.shards.shard import ShardDraft, Worked, worked

#: In place of a task's number, for an error that stops all tasks at once.
EVERYWHERE = -1


class TaskRun:
    """One task, on which any number of threads can `work`."""

    def __init__(self, pool: "ShardPool", task: ShardTask, number: int) -> None:
        self.pool, self.job, self.number = pool, pool.job, number
        self.bundles = self.bundles_to_do(task)
        self.reading, self.turns = Lock(), Condition()
        self.ready: dict[int, Worked | None] = {}  # None ends the task
        self.taken = self.written = self.workers = 0
        self.ended = self.writing = self.given_up = False
        self.shard: ShardDraft | None = None
        self.expected_bytes = (
            2 * BLOCK_BYTES
        )  # of the next bundle: as the last, and at first as long rows give

    def bundles_to_do(self, task: ShardTask) -> Iterator[Bundle]:
        if self.pool.folder.is_done(task.name):
            self.pool.progress(task.bytes, True)
            return
        shard, done, left = "", False, task.bytes
        for bundle in bundles(task, self.job.reading, self.job.output.shard_bytes):
            if bundle.shard != shard:
                shard, done = bundle.shard, self.pool.folder.receipt(bundle.shard) is not None
            left -= bundle.consumed
            if not done:
                yield bundle
            elif self.pool.errors:
                return
            else:
                self.pool.progress(bundle.consumed, True)
        self.pool.progress(left, done)

    def halts_at(self, turn: int) -> bool:
        """An error stops what comes after it. What comes before goes on to the end of its shard."""
        return self.given_up or any(place < (self.number, turn) for place in tuple(self.pool.errors))

    def work(self) -> None:
        while not self.ended:
            with self.turns:  # reading waits for writing, so that other tasks get their share
                while self.taken - self.written > self.workers + 1 and not self.halts_at(self.taken):
                    self.turns.wait(0.05)
            turn = self.taken
            try:
                with self.reading:
                    if self.ended:
                        return
                    turn = self.taken
                    self.pool.budget.claim((self, turn), self.expected_bytes, self.pool.errors)
                    if self.halts_at(turn):
                        return
                    self.taken += 1
                    bundle = self.next_bundle(turn)
                self.hand_in(turn, bundle and self.worked(turn, bundle))
                del bundle
            except BaseException as error:
                self.pool.errors[self.number if isinstance(error, Exception) else EVERYWHERE, turn] = error
                return

    def worked(self, turn: int, bundle: Bundle) -> Worked:
        try:
            part = worked(self.job, bundle)
        except ValueError as error:
            self.pool.errors[self.number, turn] = error
            return Worked(bundle.shard, iter(()))  # whose turn still ends the shard before it
        self.pool.budget.revise((self, turn), bundle.size, part.tokens)
        return part

    def next_bundle(self, turn: int) -> Bundle | None:
        try:
            bundle = next(self.bundles, None)
        except BaseException as error:  # noted before the next reader can take the silence for the end
            self.pool.errors[self.number, turn] = error
            raise
        self.ended, self.expected_bytes = bundle is None, bundle.size if bundle else 0
        self.pool.budget.revise((self, turn), self.expected_bytes, self.expected_bytes)
        return bundle

    def hand_in(self, turn: int, part: Worked | None) -> None:
        """Whoever finds the next part ready, and nobody writing, writes it, so that no thread waits."""
        with self.turns:
            self.ready[turn] = part
            if self.writing:
                return
            self.writing = True
        while True:
            with self.turns:
                self.turns.notify_all()
                if self.written not in self.ready or self.halts_at(self.written):
                    self.writing = False
                    return
                part = self.ready.pop(self.written)
            self.write(part)
            # An open shard keeps its writer's buffers, so a task holds a claim until it ends.
            heir, tokens, part = part and (self, self.written + 1), part.tokens if part else 0, None
            if tokens > MANY_TOKENS:
                trim_heap()
            self.pool.budget.release((self, self.written), heir)
            self.written += 1

    def write(self, part: Worked | None) -> None:
        if self.shard and (part is None or part.shard != self.shard.name):
            whole, self.shard = self.shard, None
            whole.close()
            self.pool.commit_later(whole, last=part is None)
            self.given_up = bool(self.pool.errors)
        if part and not self.given_up:
            self.shard = self.shard or ShardDraft(self.pool.folder, self.job.output, part.shard)
            self.shard.write(part, lambda size: self.pool.progress(size, False))


class ShardPool:
    """Each thread takes tasks while there are any, and then helps with those that are left."""

    def __init__(self, job: CorpusJob, tasks: Sequence[ShardTask], threads: int, progress: Progress) -> None:
        self.job, self.threads, self.progress = job, threads, progress
        self.folder = Folder(job.output.folder, job.output.format)
        self.waiting, self.budget = enumerate(tasks), Budget(job.work.token_bytes)
        self.running: list[TaskRun] = []
        self.choosing, self.committing = Lock(), Lock()
        self.commits: list[Thread] = []
        #: By the number of the task and the turn in it. The first is raised.
        self.errors: dict[tuple[int, int], BaseException] = {}

    def run(self) -> None:
        helpers = [Thread(target=self.work, name="wordsaw") for _ in range(self.threads - 1)]
        try:
            for helper in helpers:
                helper.start()
            self.work()
            self.wait(helpers)
        except BaseException as error:
            self.errors[EVERYWHERE, 0] = error
            self.wait(helpers)
        for run in self.running:
            if run.shard:
                run.shard.discard()
        if self.errors:
            raise self.errors[min(self.errors)]

    def wait(self, helpers: list[Thread]) -> None:
        for threads in (helpers, self.commits):
            for thread in filter(Thread.is_alive, threads):
                thread.join()

    def work(self) -> None:
        while not self.errors and (run := self.next_run()):
            run.work()

    def next_run(self) -> TaskRun | None:
        with self.choosing:
            self.running = [run for run in self.running if run.written < run.taken or not run.ended]
            if following := next(self.waiting, None):
                self.running.append(run := TaskRun(self, following[1], following[0]))
            elif unfinished := [run for run in self.running if not run.ended]:
                run = min(unfinished, key=lambda run: run.workers)
            else:
                return None
            run.workers += 1
            return run

    def commit_later(self, shard: ShardDraft, last: bool) -> None:
        """Waiting for the disk takes no core, so it is done on the side."""

        def commit() -> None:
            try:
                shard.commit(last)
            except BaseException as error:
                self.errors[EVERYWHERE, 1] = error

        with self.committing:
            while len(self.commits) >= self.threads:
                self.commits.pop(0).join()
            self.commits.append(Thread(target=commit, name="wordsaw"))
            self.commits[-1].start()
