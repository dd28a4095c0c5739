"""Cuts a corpus into tasks. The cuts depend on the files and options alone, so every run makes the same."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from wordsaw.datasets.readers.base import BLOCK_BYTES, RawBlock, Reader, Reading
from wordsaw.datasets.readers.formats import reader_for


class Input(NamedTuple):
    path: str
    bytes: int
    modified_ns: int

    @classmethod
    def of(cls, path: str) -> "Input":
        status = os.stat(path)
        return cls(os.path.realpath(path), status.st_size, status.st_mtime_ns)


class Span(NamedTuple):
    """The rows of a file that begin in a range of its bytes."""

    path: str
    start: int
    stop: int | None  # None for the end


class Task(NamedTuple):
    """Work that one process does from start to end. It makes one shard, or several if it cannot be cut."""

    name: str
    spans: list[Span]
    bytes: int


class Bundle(NamedTuple):
    """What a thread takes at a time: one block, or those of several small files."""

    shard: str
    blocks: list[tuple[Reader, RawBlock]]

    def checksum(self) -> int:
        from isal.isal_zlib import crc32

        checksum = 0
        for _, block in self.blocks:
            for data in [block.data] if isinstance(block.data, bytes) else _text_buffers(block.data):
                checksum = crc32(data, checksum)
        return checksum


def chained(checksum: int, following: int) -> int:
    """One checksum for a shard from those of its bundles, which threads work out side by side."""
    return (checksum * 0x01000193 + following) & 0xFFFFFFFF


def _text_buffers(batch: Any) -> Iterator[Any]:
    """The text in a record batch. The rest of its buffers may hold padding that differs between reads."""
    for column in batch.columns:
        if str(column.type) in ("string", "large_string"):
            import numpy

            _, offsets, text = column.buffers()
            width = "int32" if str(column.type) == "string" else "int64"
            ends = numpy.frombuffer(offsets, width, column.offset + len(column) + 1)[column.offset :]
            yield numpy.diff(ends)
            yield memoryview(text or b"")[ends[0] : ends[-1]]


def plan(paths: Sequence[str], sizes: Sequence[int], reading: Reading, shard_bytes: int) -> list[Task]:
    groups: list[list[Span]] = [[]]
    totals = [0]
    for path, size in zip(paths, sizes, strict=True):
        cut = size > shard_bytes and reader_for(path, reading).splittable()
        starts = range(0, size, shard_bytes) if cut else range(1)
        for start in starts:
            stop = None if start == starts[-1] else start + shard_bytes
            length = (stop or size) - start
            if groups[-1] and totals[-1] + length > shard_bytes:
                groups.append([])
                totals.append(0)
            groups[-1].append(Span(path, start, stop))
            totals[-1] += length
    digits = max(5, len(str(len(groups))))
    return [Task(f"part-{number:0{digits}}", spans, totals[number]) for number, spans in enumerate(groups)]


def bundles(task: Task, reading: Reading, shard_bytes: int) -> Iterator[Bundle]:
    """The task's blocks in order. A shard ends with the bundle that takes it to `shard_bytes` of content."""
    blocks: list[tuple[Reader, RawBlock]] = []
    number = in_shard = in_bundle = 0
    for span in task.spans:
        reader = reader_for(span.path, reading)
        for block in reader.blocks(span.start, span.stop):
            blocks.append((reader, block))
            in_bundle += block.size + 256  # a block costs something however small it is
            if in_bundle >= min(BLOCK_BYTES // 2, shard_bytes):
                yield Bundle(f"{task.name}-{number:06}", blocks)
                in_shard += sum(block.size for _, block in blocks)
                if in_shard >= shard_bytes:
                    number, in_shard = number + 1, 0
                blocks, in_bundle = [], 0
    if blocks:
        yield Bundle(f"{task.name}-{number:06}", blocks)
