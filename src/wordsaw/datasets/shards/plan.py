"""Cuts a corpus into tasks. The cuts depend on the files and options alone, so every run makes the same."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wordsaw.datasets.readers.base import BLOCK_BYTES, RawBlock, Reading
from wordsaw.datasets.readers.formats import reader_for


class Input(NamedTuple):
    path: str
    bytes: int
    modified_ns: int

    @classmethod
    def of(cls, path: str) -> "Input":
        status = os.stat(path)
        return cls(os.path.realpath(path), status.st_size, status.st_mtime_ns)


class FileRange(NamedTuple):
    """The rows of a file that begin in a range of its bytes."""

    file: int  # its place among the inputs
    path: str
    start: int
    stop: int | None  # None for the end


class ShardTask(NamedTuple):
    """Work that one process does from start to end. It makes one shard, or several if it cannot be cut."""

    name: str
    ranges: list[FileRange]
    bytes: int


class Bundle(NamedTuple):
    """What a thread takes at a time: one block, or those of several small files."""

    shard: str
    blocks: list[RawBlock]
    consumed: int  # the bytes of the files that it accounts for

    @property
    def size(self) -> int:
        return sum(block.size for block in self.blocks)


def plan(paths: Sequence[str], sizes: Sequence[int], reading: Reading, shard_bytes: int) -> list[ShardTask]:
    groups: list[list[FileRange]] = [[]]
    totals = [0]
    for file, (path, size) in enumerate(zip(paths, sizes, strict=True)):
        cut = size > shard_bytes and reader_for(path, reading).splittable()
        starts = range(0, size, shard_bytes) if cut else range(1)
        for start in starts:
            stop = None if start == starts[-1] else start + shard_bytes
            length = (stop or size) - start
            if groups[-1] and totals[-1] + length > shard_bytes:
                groups.append([])
                totals.append(0)
            groups[-1].append(FileRange(file, path, start, stop))
            totals[-1] += length
    digits = max(5, len(str(len(groups))))
    return [
        ShardTask(f"part-{number:0{digits}}", ranges, totals[number]) for number, ranges in enumerate(groups)
    ]


def bundles(task: ShardTask, reading: Reading, shard_bytes: int) -> Iterator[Bundle]:
    """The task's blocks in order. A shard ends with the bundle that takes it to `shard_bytes` of content."""
    blocks: list[RawBlock] = []
    number = in_shard = in_bundle = 0
    left = task.bytes

    def bundle() -> Bundle:
        nonlocal left
        consumed = min(sum(block.consumed for block in blocks), left)
        left -= consumed
        return Bundle(f"{task.name}-{number:06}", blocks, consumed)

    for part in task.ranges:
        for block in reader_for(part.path, reading).blocks(part.start, part.stop):
            blocks.append(block)
            in_bundle += block.size + 256  # a block costs something however small it is
            if in_bundle >= min(BLOCK_BYTES // 2, shard_bytes):
                yield bundle()
                in_shard += sum(block.size for block in blocks)
                if in_shard >= shard_bytes:
                    number, in_shard = number + 1, 0
                blocks, in_bundle = [], 0
    if blocks:
        yield bundle()
