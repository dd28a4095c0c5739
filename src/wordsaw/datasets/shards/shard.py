"""The work on one bundle, and the shard that it is written to."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from wordsaw.datasets.rows import row_count
from wordsaw.datasets.shards.folder import Folder, Receipt, size_of
from wordsaw.datasets.shards.job import Job, Output, Results
from wordsaw.datasets.shards.plan import Bundle, chained
from wordsaw.datasets.shards.writers import WRITERS


class Worked(NamedTuple):
    """A bundle, ready for its shard."""

    shard: str
    results: Iterator[tuple[Results, Any]]  # each with what its writer has prepared
    input_bytes: int = 0
    checksum: int = 0


def worked(job: Job, bundle: Bundle) -> Worked:
    started = [begun for reader, block in bundle.blocks for begun in reader.process(block, job.start)]
    size = sum(block.size for _, block in bundle.blocks)
    return Worked(bundle.shard, prepared(job, started), size, bundle.checksum())


def prepared(job: Job, started: list[Any]) -> Iterator[tuple[Results, Any]]:
    """The first results are made now, out of turn. Any others wait for the writer, which bounds memory."""
    prepare = WRITERS[job.output.format].prepare
    steps = ((results, prepare(results.parts)) for results in (job.work.finish(started) if started else ()))
    return chain(list(islice(steps, 1)), steps)


class Shard:
    """A shard while it is written. One with no rows never reaches the disk."""

    def __init__(self, folder: Folder, output: Output, name: str) -> None:
        self.folder, self.output, self.name = folder, output, name
        self.writer: Any = None
        self.counts: Counter[str] = Counter()
        self.checksum = 0

    def write(self, part: Worked) -> None:
        self.counts["input_bytes"] += part.input_bytes
        self.checksum = chained(self.checksum, part.checksum)
        for results, batch in part.results:
            if self.writer is None:
                draft = self.folder.draft(self.name)
                self.writer = WRITERS[self.output.format](draft, self.output.compression)
            self.writer.write(batch)
            rows = sum(map(row_count, results.parts))
            self.counts.update(rows=rows, null_rows=results.null_rows, tokens=results.tokens)

    def commit(self, last: bool) -> None:
        if self.writer:
            self.writer.close()
            name, size = self.name + self.folder.ending, size_of(self.writer.paths[0])
            receipt = Receipt(
                name, bytes=size, input_checksum=self.checksum, last_of_task=last, **self.counts
            )
            self.folder.commit(self.writer.paths, receipt)

    def discard(self) -> None:
        with suppress(Exception):  # whatever stopped the writing would only be raised again
            if self.writer:
                self.writer.close()
