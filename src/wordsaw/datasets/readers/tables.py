"""Parquet and Arrow IPC, which keep their columns' types."""

import io
import mmap
import os
import shutil
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow

from wordsaw.datasets.readers.base import BLOCK_BYTES, ROW_LIMIT, TOO_LONG, RawBlock, Reader
from wordsaw.datasets.rows import Rows, column_at

STRING_TYPES = {pyarrow.string(): pyarrow.binary(), pyarrow.large_string(): pyarrow.large_binary()}
#: A value that a file stores once may stand in many rows. They are spelled out this much at a time.
SPELLED_BYTES = 32 << 20
#: A larger record batch is mapped, so that only the rows in hand take memory.
MAPPED_BYTES = 16 << 20


class TableReader(Reader):
    #: The names of the file's columns, told apart.
    names: list[str]

    def batches(self, source: Any, start: int, stop: int | None) -> Iterator[tuple[Any, int, int]]:
        """Record batches, each with the number of its first row and the bytes that it accounts for."""
        raise NotImplementedError

    def source_of(self, file: Any) -> Any:
        """The open file as pyarrow reads it."""
        is_own = file.name == self.path
        return pyarrow.OSFile(self.path) if is_own else pyarrow.PythonFile(file, "r")

    def release(self) -> None:
        """Give back the memory of the rows that were read so far."""

    def blocks(self, start: int = 0, stop: int | None = None) -> Generator[RawBlock, None, None]:
        with self.opened_table() as file:
            try:
                source = self.source_of(file)
                for batch, first, consumed in self.batches(source, start, stop):
                    for part in self.parts(RawBlock(self, self.checked(batch), first, 0)):
                        yield part._replace(consumed=consumed * len(part.data) // len(batch))
                        self.release()
            except pyarrow.ArrowMemoryError as error:  # a damaged length asks for petabytes
                raise self.damaged(error) from None

    @contextmanager
    def opened_table(self) -> Iterator[Any]:
        """A file that can seek. Given a name, pyarrow might take it for the address of a cloud store."""
        with self.opened() as (file, stream):
            if stream is file and self.member is None:
                yield file
            else:
                with tempfile.TemporaryFile() as unpacked:  # both formats are read from their end
                    shutil.copyfileobj(stream, unpacked)
                    unpacked.flush()
                    yield unpacked

    def choose_in(self, schema: Any) -> list[str] | None:
        """Choose the columns, and return those that have to be read, or None for all."""
        self.names = self.choose_among(schema.names, list(map(_fields_of, schema.types)))
        if self.reading.columns is None or self.names != schema.names:
            return None
        wanted = [path[0] for path in self.chosen.values() if path[0] in self.names]
        self.names = list(dict.fromkeys(wanted)) or self.names[:1]
        return self.names

    def checked(self, batch: Any) -> Any:
        """Neither format's reader checks offsets or UTF-8. The UTF-8 of a text is left to `parse`."""
        batch.validate()
        for column in batch.columns:
            (column.view(STRING_TYPES[column.type]) if column.type in STRING_TYPES else column).validate(
                full=True
            )
        return batch.rename_columns(self.names)

    def parts(self, block: RawBlock) -> Iterator[RawBlock]:
        """Halves of halves, until each is about a block."""
        batch = block.data
        if len(batch) == 1 or sum(map(_spelled_size, batch.columns)) <= SPELLED_BYTES:
            batch = pyarrow.RecordBatch.from_arrays(list(map(_plain, batch.columns)), self.names)
            block = block._replace(data=batch, size=batch.nbytes)
            if len(batch) <= 1 or block.size <= 2 * BLOCK_BYTES:
                too_long = block.size > ROW_LIMIT + 64  # offsets and validity count too
                yield from [block._replace(refusal=TOO_LONG if too_long else None)] * min(len(batch), 1)
                return
        for half in self.halves(block):
            yield from self.parts(half)

    def halves(self, block: RawBlock) -> tuple[RawBlock, ...]:
        if not (half := len(block.data) // 2):
            return ()
        second = RawBlock(self, block.data[half:], block.position + half, 0)
        return RawBlock(self, block.data[:half], block.position, 0), second

    def parse(self, block: RawBlock) -> Rows:
        rows = dict(zip(self.names, block.data.columns, strict=True))
        for name, column in rows.items():
            if column.type in STRING_TYPES:
                _check_utf8(column, name)
        for path in self.text_paths():
            column, name = column_at(rows, path), ".".join(path)
            if isinstance(column, list) or column.type in (*STRING_TYPES, pyarrow.null()):
                continue
            if path[1:] or column.type not in STRING_TYPES.values():
                raise self.fault(f"column {name!r} is {column.type}, not text.")
            # Old writers store strings as bytes.
            rows[name] = column.cast(pyarrow.large_binary()).view(pyarrow.large_string())
            _check_utf8(rows[name], name)
        return rows


def _check_utf8(column: Any, name: str) -> None:
    with suppress(pyarrow.ArrowInvalid):
        return column.validate(full=True)  # type: ignore[no-any-return]
    raise ValueError(f"column {name!r} is not valid UTF-8.")


def _fields_of(kind: Any) -> dict[str, Any] | None:
    return {field.name: _fields_of(field.type) for field in kind} if pyarrow.types.is_struct(kind) else None


def _spelled_size(column: Any) -> int:
    """The bytes of text that `_plain` makes of a dictionary column."""
    if not pyarrow.types.is_dictionary(column.type) or column.type.value_type not in STRING_TYPES:
        return 0
    from pyarrow import compute

    return compute.sum(compute.binary_length(column.dictionary).take(column.indices)).as_py() or 0


def _plain(column: Any) -> Any:
    """A column whose slices own their values, and which every Arrow function takes."""
    if pyarrow.types.is_dictionary(column.type):
        return _plain(column.dictionary).take(column.indices)
    if pyarrow.types.is_string_view(column.type):
        return column.cast(pyarrow.large_string())
    return column.cast(pyarrow.large_binary()) if pyarrow.types.is_binary_view(column.type) else column


def _is_joined(source: Any, last_group: Any) -> bool:
    """Whether another file starts soon after the last row. Its footer would be applied to the first file."""
    columns = map(last_group.column, range(last_group.num_columns))
    ends = [
        (part.dictionary_page_offset or part.data_page_offset) + part.total_compressed_size
        for part in columns
    ]
    source.seek(min(max([0, *ends]), source.size()))
    return b"\0PAR1PAR1" in source.read(BLOCK_BYTES)  # the footer's length ends in a zero byte


class ParquetReader(TableReader):
    def splittable(self) -> bool:
        with self.opened() as (file, stream):
            return stream is file

    def batches(self, source: Any, start: int, stop: int | None) -> Iterator[tuple[Any, int, int]]:
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(source, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True)
        wanted = self.choose_in(file.schema_arrow)
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        total, size, first, row_bytes = sum(group.num_rows for group in groups), source.size(), 0, 0
        if total != file.metadata.num_rows:
            raise self.damaged("its row groups do not have the rows that it claims")
        if groups and not start and _is_joined(source, groups[-1]):
            raise self.damaged(
                "it is several Parquet files end to end. Keep them apart, and name their folder"
            )
        for number, group in enumerate(groups):
            # A range of bytes stands for the same share of the rows, and owns the groups that begin there.
            place, row = first * size // max(total, 1), first
            first += group.num_rows
            if place < start or (stop is not None and place >= stop) or not group.num_rows:
                continue
            count = min(max(BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1), 1), 8192)
            if not row_bytes:  # the stored size counts a repeated value once, so a few rows are measured
                few = next(file.iter_batches(16, [number], wanted, use_threads=False))
                row_bytes = few.get_total_buffer_size() // len(few) + 1
            if count * row_bytes > SPELLED_BYTES:
                count = max(BLOCK_BYTES // row_bytes, 1)
            for batch in file.iter_batches(count, [number], wanted, use_threads=False):
                yield batch.select(wanted) if wanted else batch, row, len(batch) * size // total
                row, row_bytes = row + len(batch), batch.get_total_buffer_size() // max(len(batch), 1) + 1
            if row != first:
                raise self.damaged(f"row group {number} does not have the rows that it claims")


class MappingFile(io.FileIO):
    """pyarrow reads a record batch in one piece, by `read_buffer`, and a batch may be a whole table."""

    mapped: mmap.mmap | None = None

    def read_buffer(self, size: int) -> Any:
        start = self.tell()
        size = max(min(size, os.fstat(self.fileno()).st_size - start), 0)
        if size <= MAPPED_BYTES:
            self.mapped = None
            return self.read(size)
        before = start % mmap.ALLOCATIONGRANULARITY
        self.mapped = mmap.mmap(self.fileno(), before + size, access=mmap.ACCESS_READ, offset=start - before)
        self.seek(start + size)
        return memoryview(self.mapped)[before:]


class ArrowReader(TableReader):
    def source_of(self, file: Any) -> Any:
        self.file = MappingFile(file.fileno(), closefd=False)
        self.file.seek(0)
        return pyarrow.PythonFile(self.file, "r")

    def release(self) -> None:
        if self.file.mapped and hasattr(mmap, "MADV_DONTNEED"):  # a page that is used again is read again
            self.file.mapped.madvise(mmap.MADV_DONTNEED)

    def batches(self, source: Any, start: int, stop: int | None) -> Iterator[tuple[Any, int, int]]:
        is_file = source.read(6) == b"ARROW1"
        source.seek(0)
        options = pyarrow.ipc.IpcReadOptions(use_threads=False)
        reader = (pyarrow.ipc.open_file if is_file else pyarrow.ipc.open_stream)(source, options=options)
        wanted, row, end = self.choose_in(reader.schema), 0, source.tell()
        for batch in map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader:
            consumed = (
                source.size() // reader.num_record_batches if is_file else -end + (end := source.tell())
            )
            yield batch.select(wanted) if wanted else batch, row, consumed
            row += len(batch)
        # pyarrow needs no end mark, and stops at one.
        if not is_file and not end < source.tell() == source.size():
            raise self.damaged("the mark that ends an Arrow stream is not at its end")
