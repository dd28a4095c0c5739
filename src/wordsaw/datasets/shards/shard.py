"""The work on one bundle, and the shard that it is written to."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from wordsaw.datasets.errors import CorpusError
from wordsaw.datasets.rows import row_count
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


def worked(job: CorpusJob, bundle: Bundle) -> Worked:
    bad_rows: list[CorpusError] | None = [] if job.output.skip_bad_rows else None
    started = [part for block in bundle.blocks for part in block.reader.process(block, job.start, bad_rows)]
    size = sum(block.size for block in bundle.blocks)
    results = prepared(job, started)
    return Worked(bundle.shard, results, size, bundle.consumed, checksums_of(bundle), bad_rows or ())


def prepared(job: CorpusJob, started: list[Any]) -> Iterator[tuple[Results, Any]]:
    """The first results are made now, out of turn. Any others wait for the writer, which bounds memory."""
    prepare = WRITERS[job.output.format].prepare
    steps = ((results, prepare(results.parts)) for results in (job.work.finish(started) if started else ()))
    return chain(list(islice(steps, 1)), steps)


class ShardDraft:
    """A shard while it is written. One with no rows never reaches the disk."""

    def __init__(self, folder: Folder, output: Output, name: str) -> None:
        self.folder, self.output, self.name = folder, output, name
        self.writer: ShardWriter | None = None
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
        for results, batch in part.results:
            self.writer = self.writer or WRITERS[self.output.format](
                self.folder.draft(self.name), self.output
            )
            self.writer.write(batch)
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

    def commit(self, last: bool) -> None:
        if self.skipped:
            self.folder.commit_skipped_rows(self.skipped, self.name)
        if self.writer:
            self.writer.close()
            receipt = Receipt(
                self.name + self.folder.ending,
                bytes=size_of(self.writer.paths[0]),
                input_checksum=self.checksums.text,
                columns_checksum=self.checksums.rest,
                last_of_task=last,
                **self.counts,
            )
            self.folder.commit(self.writer.paths, receipt)

    def discard(self) -> None:
        with suppress(Exception):  # whatever stopped the writing would only be raised again
            if self.writer:
                self.writer.close()
