"""Parquet and Arrow IPC, which keep their columns' types."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow

from wordsaw.datasets.readers.base import BLOCK_BYTES, ROW_LIMIT, TOO_LONG, Block, Reader
from wordsaw.datasets.rows import Rows

TEXT_TYPES = ("string", "large_string", "null", "binary", "large_binary")


class TableReader(Reader):
    def batches(self, source: Any, start: int, stop: int | None) -> Iterator[tuple[Any, int, int]]:
        """Record batches, each with the number of its first row and the bytes that it accounts for."""
        raise NotImplementedError

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Block]:
        with self.opened_table() as source:
            for batch, first, consumed in self.batches(source, start, stop):
                batch = self.checked(batch.select(self.wanted()) if self.chosen else batch, first)
                for row, part in self.parts(batch, first):
                    yield Block(part, row, part.nbytes, consumed * len(part) // len(batch))

    @contextmanager
    def opened_table(self) -> Iterator[Any]:
        """A local file: given a name, pyarrow might take it for the address of a cloud store."""
        with self.opened() as (file, stream):
            if stream is file:
                with pyarrow.OSFile(self.path) as source:
                    yield source
            else:
                with tempfile.TemporaryFile() as unpacked:  # both formats are read from their end
                    shutil.copyfileobj(stream, unpacked)
                    unpacked.seek(0)
                    yield pyarrow.PythonFile(unpacked, "r")

    def wanted(self) -> list[str] | None:
        return list(dict.fromkeys(self.chosen.values())) if self.chosen else None

    def parts(self, batch: Any, first: int) -> Iterator[tuple[int, Any]]:
        """Halves of halves, until each is about a block."""
        if len(batch) > 1 and batch.nbytes > 2 * BLOCK_BYTES:
            half = len(batch) // 2
            yield from self.parts(batch[:half], first)
            yield from self.parts(batch[half:], first + half)
        elif batch.nbytes > ROW_LIMIT + 64:  # offsets and validity count too
            raise self.fault_at(first, TOO_LONG)
        elif len(batch):
            yield first, batch

    def parse(self, block: Block) -> Rows:
        return dict(zip(block.data.schema.names, block.data.columns, strict=True))

    def checked(self, batch: Any, first: int) -> Any:
        batch.validate()
        texts, columns = self.text_columns(), []
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            self.check(column, name, first)
            column = _plain(column)
            if name in texts and str(column.type) not in TEXT_TYPES:
                raise self.fault(f"column {name!r} is {column.type}, not text.")
            if name in texts and "binary" in str(column.type):  # as old writers store strings
                column = column.cast(pyarrow.large_binary()).view(pyarrow.large_string())
                self.check(column, name, first)
            columns.append(column)
        return pyarrow.RecordBatch.from_arrays(columns, batch.schema.names)

    def check(self, column: Any, name: str, first: int) -> None:
        """Neither format's reader checks offsets or UTF-8."""
        try:
            column.validate(full=True)
        except pyarrow.ArrowException as error:
            if len(column) > 1:
                half = len(column) // 2
                self.check(column[:half], name, first)
                self.check(column[half:], name, first + half)
            cause = "not valid UTF-8" if "UTF8" in str(error) else f"damaged: {error}"
            raise self.fault_at(first, f"column {name!r} is {cause}.") from None


def _plain(column: Any) -> Any:
    """A column whose slices own their values, and which every Arrow function takes."""
    if pyarrow.types.is_dictionary(column.type):
        return _plain(column.dictionary).take(column.indices)
    if pyarrow.types.is_string_view(column.type):
        return column.cast(pyarrow.large_string())
    return column.cast(pyarrow.large_binary()) if pyarrow.types.is_binary_view(column.type) else column


class ParquetReader(TableReader):
    seeks = True

    def batches(self, source: Any, start: int, stop: int | None) -> Iterator[tuple[Any, int, int]]:
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(source, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True)
        self.choose(file.schema_arrow.names)
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        total, size, first = sum(group.num_rows for group in groups), source.size(), 0
        for number, group in enumerate(groups):
            # A range of bytes stands for the same share of the rows, and owns the groups that begin there.
            place, row = first * size // max(total, 1), first
            first += group.num_rows
            if place < start or (stop is not None and place >= stop) or not group.num_rows:
                continue
            count = min(max(BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1), 1), 8192)
            for batch in file.iter_batches(count, [number], self.wanted(), use_threads=False):
                yield batch, row, len(batch) * size // total
                row += len(batch)
            if row != first:
                raise self.fault(f"row group {number} does not have the rows it claims, so it is damaged.")


class ArrowReader(TableReader):
    def batches(self, source: Any, start: int, stop: int | None) -> Iterator[tuple[Any, int, int]]:
        is_file = source.read(6) == b"ARROW1"
        source.seek(0)
        options = pyarrow.ipc.IpcReadOptions(use_threads=False)
        reader = (pyarrow.ipc.open_file if is_file else pyarrow.ipc.open_stream)(source, options=options)
        self.choose(reader.schema.names)
        row = 0
        for batch in map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader:
            if is_file:
                consumed = source.size() // reader.num_record_batches
            else:
                consumed = -start + (start := source.tell())
            yield batch, row, consumed
            row += len(batch)
