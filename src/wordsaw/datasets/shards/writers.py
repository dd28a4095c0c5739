"""Writes one shard in one format, some rows at a time."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from wordsaw.columns.ragged import validity_bitmap
from wordsaw.datasets._kernel import shifted_ends
from wordsaw.datasets.encoding import MADE, PER_TOKEN
from wordsaw.datasets.rows import Column, Rows, from_numpy, lanes, to_arrow

#: What follows a shard's name. A NumPy shard is a folder.
ENDINGS = {"parquet": ".parquet", "arrow": ".arrow", "numpy": ""}


class ArrowWriter:
    """An Arrow IPC file."""

    def __init__(self, path: str, compression: str | None) -> None:
        import pyarrow

        self.paths, self.compression = [path], compression
        self.sink = pyarrow.OSFile(path, "wb")
        self.writer: Any = None

    @staticmethod
    def prepare(parts: Sequence[Rows]) -> Any:
        """The work that can be done out of turn."""
        import pyarrow

        batches = [
            pyarrow.RecordBatch.from_arrays([_stored(name, rows[name]) for name in rows], list(rows))
            for rows in parts
        ]
        return batches[0] if len(batches) == 1 else pyarrow.concat_batches(batches)

    def start(self, schema: Any) -> Any:
        from pyarrow import ipc

        options = ipc.IpcWriteOptions(compression=self.compression, use_threads=False)
        return ipc.new_file(self.sink, schema, options=options)

    def write(self, batch: Any) -> None:
        self.writer = self.writer or self.start(batch.schema)
        if len(batch):
            self.writer.write_batch(batch)

    def close(self) -> None:
        with self.sink:
            if self.writer:
                self.writer.close()


class ParquetWriter(ArrowWriter):
    """One row group for each block."""

    def start(self, schema: Any) -> Any:
        from pyarrow import parquet

        leaves = {
            "input_ids": "input_ids.list.element",
            "offset_mapping": "offset_mapping" + 2 * ".list.element",
        }
        # Splitting ids into byte streams makes zstd twice as fast, and the file smaller than any other way.
        split = {leaf: "BYTE_STREAM_SPLIT" for name, leaf in leaves.items() if name in schema.names}
        kept = [name for name in schema.names if name not in MADE]
        return parquet.ParquetWriter(
            self.sink,
            schema,
            compression=self.compression or "none",
            column_encoding=split if self.compression else None,
            use_dictionary=False,
            write_statistics=kept,
            write_batch_size=1 << 14,
        )


def _stored(name: str, column: Column) -> Any:
    """Token columns as plain lists, which more readers take than large ones."""
    import pyarrow

    if name not in PER_TOKEN:
        return to_arrow(column)
    items = from_numpy(column.values.ravel())
    if name == "offset_mapping":
        items = pyarrow.FixedSizeListArray.from_arrays(items, 2)
    bounds = validity_bitmap(len(column), lanes(column)[2]), column.row_splits.astype("int32")
    buffers = [None if buffer is None else pyarrow.py_buffer(buffer) for buffer in bounds]
    return pyarrow.Array.from_buffers(pyarrow.list_(items.type), len(column), buffers, children=[items])


class NpyFile:
    """A .npy file whose length is filled in at the end. Importing NumPy would take as long as a shard."""

    def __init__(self, path: str, item_bytes: int, width: int = 1) -> None:
        self.item_bytes, self.width, self.count = item_bytes, width, 0
        self.file = open(path, "xb")  # noqa: SIM115
        self.file.seek(128)

    def append(self, data: Any) -> None:
        self.file.write(data)
        self.count += memoryview(data).nbytes // self.item_bytes // self.width

    def close(self) -> None:
        shape = (self.count,) if self.width == 1 else (self.count, self.width)
        header = f"{{'descr': '<i{self.item_bytes}', 'fortran_order': False, 'shape': {shape}, }}"
        with self.file:
            self.file.seek(0)
            self.file.write(b"\x93NUMPY\1\0\x76\0" + header.encode().ljust(117) + b"\n")


class NumpyWriter:
    """A folder with the tokens of all rows end to end, their row splits, and other columns as Arrow."""

    def __init__(self, path: str, compression: str | None) -> None:
        os.mkdir(path)
        self.folder, self.paths = path, [path]
        self.arrays: dict[str, NpyFile] = {}
        self.others: ArrowWriter | None = None
        self.array("row_splits", 8).append(bytes(8))

    @staticmethod
    def prepare(parts: Sequence[Rows]) -> Any:
        tokens = [{name: lanes(rows[name]) for name in PER_TOKEN if name in rows} for rows in parts]
        others = [{name: rows[name] for name in rows if name not in PER_TOKEN} for rows in parts]
        return tokens, ArrowWriter.prepare(others) if others[0] else None

    def array(self, name: str, item_bytes: int) -> NpyFile:
        if name not in self.arrays:
            self.paths.append(os.path.join(self.folder, f"{name}.npy"))
            self.arrays[name] = NpyFile(self.paths[-1], item_bytes, 2 if name == "offset_mapping" else 1)
        return self.arrays[name]

    def write(self, prepared: Any) -> None:
        parts, others = prepared
        splits = self.arrays["row_splits"]
        for tokens in parts:
            _, row_splits, nulls = tokens["input_ids"]
            if nulls:
                from array import array

                self.array("null_rows", 8).append(array("q", [splits.count - 1 + row for row in nulls]))
            splits.append(shifted_ends(bytes(row_splits), self.array("input_ids", 4).count))
            for name, (values, _, _) in tokens.items():
                self.array(name, 4).append(values)
        if others is not None:
            if self.others is None:
                self.paths.append(os.path.join(self.folder, "columns.arrow"))
                self.others = ArrowWriter(self.paths[-1], None)
            self.others.write(others)

    def close(self) -> None:
        with ExitStack() as files:
            for file in filter(None, [*self.arrays.values(), self.others]):
                files.callback(file.close)


WRITERS: dict[str, Any] = {"parquet": ParquetWriter, "arrow": ArrowWriter, "numpy": NumpyWriter}
