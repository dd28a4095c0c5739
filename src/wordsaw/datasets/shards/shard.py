"""The work on one bundle, and the shard that it is written to."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from wordsaw.datasets.errors import CorpusError
from wordsaw.datasets.rows import row_count
from wordsaw.datasets.shards.budget import MANY_STEPS, trim_heap
from wordsaw.datasets.shards.checksums import Checksums, checksums_of
from wordsaw.datasets.shards.folder import Folder
from wordsaw.datasets.shards.job import CorpusJob, Output, Results
from wordsaw.datasets.shards.manifest import Receipt, size_of
from wordsaw.datasets.shards.plan import Bundle
from wordsaw.datasets.shards.writers import WRITERS, ShardWriter


class Worked(NamedTuple):
    """A bundle, ready for its shard."""

    shard: str
    results: Iterator[tuple[Results, Any]]  # each with what its writer has prepared
    input_bytes: int = 0
    consumed: int = 0
    checksums: Checksums = Checksums()
    bad_rows: Sequence[CorpusError] = ()
    tokens: int = 0  # the most that it holds


def worked(job: CorpusJob, bundle: Bundle) -> Worked:
    bad_rows: list[CorpusError] | None = [] if job.output.skip_bad_rows else None
    started = [part for block in bundle.blocks for part in block.reader.process(block, job.start, bad_rows)]
    rest = prepared(job, started)
    first = list(
        islice(rest, 1)
    )  # made now, out of turn; any others wait for the writer, which bounds memory
    tokens = sum(results.tokens if results.done == 1 else bundle.size for results, _ in first)
    results, sums = chain(first, rest), checksums_of(bundle)
    return Worked(bundle.shard, results, bundle.size, bundle.consumed, sums, bad_rows or (), tokens)


def prepared(job: CorpusJob, started: list[Any]) -> Iterator[tuple[Results, Any]]:
    prepare = WRITERS[job.output.format].prepare
    return ((results, prepare(results.parts)) for results in (job.work.finish(started) if started else ()))


class ShardDraft:
    """A shard while it is written. One with no rows never reaches the disk."""

    def __init__(self, folder: Folder, output: Output, name: str) -> None:
        self.folder, self.output, self.name = folder, output, name
        self.writer: ShardWriter | None = None
        self.paths: list[str] = []  # what the writer has written, once it is closed
        self.skipped: str | None = None  # the draft of the list of skipped rows
        self.counts: Counter[str] = Counter()
        self.checksums = Checksums()

    def write(self, part: Worked, advance: Callable[[int], None]) -> None:
        """`advance` hears of the bytes of the input files that are dealt with."""
        self.counts["input_bytes"] += part.input_bytes
        self.checksums = self.checksums.then(part.checksums)
        if part.bad_rows:
            self.note_skipped(part.bad_rows)
        told = 0
        for step, (results, batch) in enumerate(part.results, 1):
            self.writer = self.writer or WRITERS[self.output.format](
                self.folder.draft(self.name), self.output
            )
            self.writer.write(batch)
            if step % MANY_STEPS == 0:
                trim_heap()
            self.counts.update(
                rows=sum(map(row_count, results.parts)),
                null_rows=results.null_rows,
                tokens=results.tokens,
                special_tokens_in_text=results.special_tokens_in_text,
            )
            advance(-told + (told := int(part.consumed * results.done)))
        advance(part.consumed - told)

    def note_skipped(self, bad_rows: Sequence[CorpusError]) -> None:
        self.skipped = self.skipped or self.folder.draft(self.name)
        with open(self.skipped, "a", encoding="utf-8") as file:
            for row in bad_rows:
                entry = {"file": row.file, "line": row.line, "cause": row.cause, "shard": self.name}
                file.write(json.dumps(entry) + "\n")

    def close(self) -> None:
        """End the writing, which frees the writer's buffers."""
        if writer := self.writer:
            self.writer, self.paths = None, writer.paths
            writer.close()

    def commit(self, last: bool) -> None:
        self.close()
        if self.skipped:
            self.folder.commit_skipped_rows(self.skipped, self.name)
        if self.paths:
            receipt = Receipt(
                self.name + self.folder.ending,
                bytes=size_of(self.paths[0]),
                input_checksum=self.checksums.text,
                columns_checksum=self.checksums.rest,
                last_of_task=last,
                **self.counts,
            )
            self.folder.commit(self.paths, receipt)

    def discard(self) -> None:
        with suppress(Exception):  # whatever stopped the writing would only be raised again
            self.close()
