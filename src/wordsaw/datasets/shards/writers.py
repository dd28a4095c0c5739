"""Writes one shard in one format, some rows at a time."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, Protocol

from wordsaw.columns.ragged import Ragged, RaggedSpans, validity_bitmap
from wordsaw.datasets._kernel import shifted_ends
from wordsaw.datasets.rows import Column, Rows, from_numpy, to_arrow
from wordsaw.datasets.shards.job import Output

#: What follows a shard's name. A NumPy shard is a folder.
ENDINGS = {"parquet": ".parquet", "arrow": ".arrow", "numpy": ""}
#: Ends the names of the files in a NumPy shard until the job is finished, so that no glob finds them.
UNSEEN = ".part"
NPY_HEADER_BYTES = 128


class Vectors:
    """A column of float32 vectors, as one array with a line for each row. That of a null row is zeros."""

    def __init__(self, values: Any, null_rows: list[int]) -> None:
        self.values, self.null_rows = values, null_rows

    def __len__(self) -> int:
        return len(self.values)


class ShardWriter(Protocol):
    #: The shard, and the files in it if it is a folder.
    paths: list[str]

    def __init__(self, path: str, output: Output) -> None: ...

    @staticmethod
    def prepare(parts: Sequence[Rows]) -> Any:
        """The work that can be done out of turn."""

    def write(self, prepared: Any) -> None: ...

    def close(self) -> None: ...


class ArrowWriter:
    """An Arrow IPC file."""

    def __init__(self, path: str, output: Output) -> None:
        import pyarrow

        self.paths, self.output = [path], output
        self.sink = pyarrow.OSFile(path, "wb")
        self.writer: Any = None

    @staticmethod
    def prepare(parts: Sequence[Rows]) -> Any:
        import pyarrow

        batches = [
            pyarrow.RecordBatch.from_arrays(list(map(_stored, rows.values())), list(rows)) for rows in parts
        ]
        return batches[0] if len(batches) == 1 else pyarrow.concat_batches(batches)

    def start(self, schema: Any) -> Any:
        from pyarrow import ipc

        options = ipc.IpcWriteOptions(compression=self.output.compression, use_threads=False)
        return ipc.new_file(self.sink, schema, options=options)

    def write(self, prepared: Any) -> None:
        self.writer = self.writer or self.start(prepared.schema)
        if len(prepared):
            self.writer.write_batch(prepared)

    def close(self) -> None:
        with self.sink:
            if self.writer:
                self.writer.close()


class ParquetWriter(ArrowWriter):
    """One row group for each block."""

    def write(self, prepared: Any) -> None:
        if "embedding" in self.output.keep or "embedding" not in prepared.schema.names:
            return super().write(prepared)
        # pyarrow 21 cannot write a null in a list of fixed size. Parquet stores all lists alike, so the
        # vectors are written as plain ones, under the schema that gives their size.
        from base64 import b64encode

        place = prepared.schema.get_field_index("embedding")
        plain = prepared.set_column(place, "embedding", _as_plain_lists(prepared[place]))
        if self.writer is None:
            self.writer = self.start(plain.schema, store_schema=False)
            self.writer.add_key_value_metadata({"ARROW:schema": b64encode(prepared.schema.serialize())})
        super().write(plain)

    def start(self, schema: Any, store_schema: bool = True) -> Any:
        from pyarrow import parquet

        depths = {"input_ids": 1, "embedding": 1, "offset_mapping": 2}
        made = [name for name in depths if name in schema.names and name not in self.output.keep]
        # Splitting ids into byte streams makes zstd twice as fast, and the file smaller than any other way.
        split = {name + ".list.element" * depths[name]: "BYTE_STREAM_SPLIT" for name in made}
        return parquet.ParquetWriter(
            self.sink,
            schema,
            compression=self.output.compression or "none",
            column_encoding=split if self.output.compression else None,
            use_dictionary=False,
            write_statistics=list(self.output.keep),
            write_batch_size=1 << 14,
            store_schema=store_schema,
        )


def _stored(column: Column) -> Any:
    """Token columns as plain lists, which more readers take than large ones, and vectors with their size."""
    import pyarrow

    if not isinstance(column, (Ragged, Vectors)):
        return to_arrow(column)
    items, bounds = from_numpy(column.values.ravel()), [validity_bitmap(len(column), column.null_rows)]
    if isinstance(column, RaggedSpans):
        items = pyarrow.FixedSizeListArray.from_arrays(items, 2)
    if isinstance(column, Vectors):
        kind = pyarrow.list_(items.type, column.values.shape[1])
    else:
        kind, bounds = pyarrow.list_(items.type), [*bounds, column.row_splits.astype("int32")]
    buffers = [None if buffer is None else pyarrow.py_buffer(buffer) for buffer in bounds]
    return pyarrow.Array.from_buffers(kind, len(column), buffers, children=[items])


def _as_plain_lists(vectors: Any) -> Any:
    import pyarrow

    sizes = vectors.value_lengths().fill_null(0).to_numpy()
    offsets = pyarrow.concat_arrays([pyarrow.array([0], "int32"), from_numpy(sizes.cumsum(dtype="int32"))])
    return pyarrow.ListArray.from_arrays(offsets, vectors.flatten(), mask=vectors.is_null())


class NpyFile:
    """A .npy file whose length is filled in at the end. Importing NumPy would take as long as a shard."""

    def __init__(self, path: str, dtype: str, width: int | None) -> None:
        self.dtype, self.width, self.count = dtype, width, 0
        self.file = open(path, "xb")  # noqa: SIM115
        self.file.seek(NPY_HEADER_BYTES)

    def append(self, data: Any) -> None:
        self.count += self.file.write(data) // int(self.dtype[1:]) // (self.width or 1)

    def close(self) -> None:
        shape = (self.count,) if self.width is None else (self.count, self.width)
        header = f"{{'descr': '<{self.dtype}', 'fortran_order': False, 'shape': {shape}, }}"
        start = b"\x93NUMPY\1\0\x76\0"  # the mark, version 1.0, and the length of the rest of the header
        with self.file:
            self.file.seek(0)
            self.file.write((start + header.encode()).ljust(NPY_HEADER_BYTES - 1) + b"\n")


class NumpyWriter:
    """A folder with the tokens or vectors of all rows end to end, and other columns as Arrow."""

    def __init__(self, path: str, output: Output) -> None:
        os.mkdir(path)
        self.folder, self.paths, self.output, self.rows = path, [path], output, 0
        self.arrays: dict[str, NpyFile] = {}
        self.others: ArrowWriter | None = None

    @staticmethod
    def prepare(parts: Sequence[Rows]) -> Any:
        flat = [name for name, column in parts[0].items() if isinstance(column, (Ragged, Vectors))]
        others = [{name: rows[name] for name in rows if name not in flat} for rows in parts]
        arrays = [{name: rows[name] for name in flat} for rows in parts]
        return arrays, ArrowWriter.prepare(others) if others[0] else None

    def new_path(self, name: str) -> str:
        self.paths.append(os.path.join(self.folder, name + UNSEEN))
        return self.paths[-1]

    def array(self, name: str, dtype: str, width: int | None = None) -> NpyFile:
        if name not in self.arrays:
            self.arrays[name] = NpyFile(self.new_path(f"{name}.npy"), dtype, width)
        return self.arrays[name]

    def write(self, prepared: Any) -> None:
        parts, others = prepared
        for columns in parts:
            self.write_rows(next(iter(columns.values())))
            for name, column in columns.items():
                if isinstance(column, Vectors):
                    self.array(name, "f4", column.values.shape[1]).append(column.values.ravel())
                else:
                    width = 2 if isinstance(column, RaggedSpans) else None
                    self.array(name, "i4", width).append(column.buffers().values)
        if others is not None:
            self.others = self.others or ArrowWriter(self.new_path("columns.arrow"), self.output)
            self.others.write(others)

    def write_rows(self, column: Ragged | Vectors) -> None:
        """Which rows are null, and where those of tokens end."""
        if column.null_rows:
            from array import array

            self.array("null_rows", "i8").append(array("q", [self.rows + row for row in column.null_rows]))
        if isinstance(column, Ragged):
            splits = self.array("row_splits", "i8")
            splits.append(b"" if splits.count else bytes(8))
            splits.append(
                shifted_ends(bytes(column.buffers().row_splits), self.array("input_ids", "i4").count)
            )
        self.rows += len(column)

    def close(self) -> None:
        with ExitStack() as files:
            for file in filter(None, [*self.arrays.values(), self.others]):
                files.callback(file.close)


WRITERS: dict[str, type[ShardWriter]] = {"parquet": ParquetWriter, "arrow": ArrowWriter, "numpy": NumpyWriter}
