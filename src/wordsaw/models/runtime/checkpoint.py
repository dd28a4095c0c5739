"""Finds the tensors in safetensors files, and checks that the files hold what their headers say."""

import json
import math
import mmap
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

LARGEST_HEADER = 100_000_000  # the format's own limit
#: How each supported type is read. NumPy has no bfloat16, which is the upper half of a float32.
STORED_AS: dict[str, np.dtype[Any]] = {
    "F32": np.dtype("<f4"),
    "F16": np.dtype("<f2"),
    "BF16": np.dtype("<u2"),
}


class Stored(NamedTuple):
    """Where a tensor lies."""

    file: str
    dtype: str
    shape: tuple[int, ...]
    offset: int
    size: int

    def slices(self, rows: int) -> Iterator["Stored"]:
        """The tensor in parts of up to `rows` rows."""
        total, *others = self.shape
        row_size = self.size // total
        for first in range(0, total, rows):
            count = min(rows, total - first)
            yield Stored(
                self.file, self.dtype, (count, *others), self.offset + first * row_size, count * row_size
            )

    def read(self) -> NDArray[np.float32]:
        values = np.fromfile(self.file, STORED_AS[self.dtype], math.prod(self.shape), offset=self.offset)
        return self.as_float32(values).reshape(self.shape)

    def as_float32(self, values: NDArray[Any]) -> NDArray[np.float32]:
        if self.dtype == "BF16":
            values = np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        return values.astype(np.float32, copy=False)


class MappedTable:
    """A matrix whose rows are read from its file as they are needed.

    If the graph has a copy of it, then pages that stayed would in time hold it twice: pass `release`.
    """

    def __init__(self, stored: Stored, release: bool) -> None:
        self._release = release and hasattr(mmap, "MADV_DONTNEED")
        with open(stored.file, "rb") as file:
            self._pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._stored = stored
        self._values: NDArray[Any] = np.ndarray(
            stored.shape, STORED_AS[stored.dtype], self._pages, stored.offset
        )

    def rows(self, numbers: NDArray[np.int32]) -> NDArray[np.float32]:
        rows = self._stored.as_float32(self._values[numbers])
        if self._release:
            self._pages.madvise(mmap.MADV_DONTNEED)
        return rows


class Checkpoint:
    """The tensors of one model, under the names that they have without the `prefix` of its encoder."""

    def __init__(self, name: str, files: Iterable[str], prefix: str = "") -> None:
        self.name = name
        self.tensors: dict[str, Stored] = {}
        # The hub's cache holds links, which ONNX Runtime does not follow out of a folder.
        shown = {os.path.realpath(file): file for file in files}
        self._stamps = {file: _stamp(file) for file in shown}
        self.files = list(shown)
        self.folder = os.path.commonpath([os.path.dirname(file) for file in shown])
        for file in shown:
            try:
                header = _read_header(file)
            except (ValueError, RecursionError) as error:
                raise ValueError(
                    f"{shown[file]} is damaged or not a safetensors file: {error}. "
                    "Save it again, or delete it and download it again."
                ) from None
            self.tensors.update((_plain_name(key.removeprefix(prefix)), header[key]) for key in header)

    def choose(self, *names: str) -> str:
        """The first of `names` that is stored, or else the last."""
        return next((name for name in names if name in self.tensors), names[-1])

    def locate(self, name: str, *shape: int) -> Stored:
        """The tensor `name`, which must have `shape`."""
        stored = self.tensors.get(name)
        if stored is None:
            raise ValueError(f"{self.name} lacks the tensor {name}, which its config.json calls for")
        if stored.dtype not in STORED_AS:
            raise ValueError(
                f"{self.name} stores {name} as {stored.dtype!r}. Save it as float32, float16 or bfloat16."
            )
        if stored.shape != shape:
            raise ValueError(
                f"{self.name} stores {name} with the shape {stored.shape}, "
                f"but its config.json calls for {shape}"
            )
        expected = STORED_AS[stored.dtype].itemsize * math.prod(shape)
        if stored.size != expected:
            raise ValueError(f"{self.name} is damaged: {name} has {stored.size} bytes instead of {expected}")
        return stored

    def can_reread(self) -> bool:
        """Whether the paths still lead to the files that were loaded.

        Mapped weights outlive a file that is deleted or replaced, but not one that is written over: reading
        them then would give wrong results or kill the process, so that is an error.
        """
        same = True
        for file, (identity, version) in self._stamps.items():
            identity_now, version_now = _stamp(file)
            if identity_now == identity and version_now != version:
                raise RuntimeError(f"{file} has been written to since it was loaded. Load the model again.")
            same &= identity_now == identity
        return same


def _stamp(file: str) -> tuple[object, object]:
    try:
        status = os.stat(file)
    except OSError:
        return None, None
    return (status.st_dev, status.st_ino), (status.st_size, status.st_mtime_ns)


def _plain_name(name: str) -> str:
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def _read_header(file: str) -> dict[str, Stored]:
    with open(file, "rb") as stream:
        file_size = os.fstat(stream.fileno()).st_size
        prefix = stream.read(8)
        if prefix == b"version ":
            raise ValueError("it is a Git LFS pointer, which `git lfs pull` replaces with the weights")
        start = 8 + int.from_bytes(prefix, "little")
        if start > min(file_size, LARGEST_HEADER):
            raise ValueError(f"its header is cut short, or longer than {LARGEST_HEADER:,} bytes")
        header = json.loads(stream.read(start - 8).decode("utf-8"))
    if not isinstance(header, dict):
        raise ValueError("its header is not a JSON object")
    header.pop("__metadata__", None)
    tensors = {name: _entry(file, start, name, entry) for name, entry in header.items()}
    end = start
    for offset, size in sorted((stored.offset, stored.size) for stored in tensors.values()):
        if offset != end:
            raise ValueError(f"its tensors overlap or leave a gap at byte {end}")
        end += size
    if end != file_size:
        fault = "it is truncated: " * (file_size < end)
        raise ValueError(f"{fault}it has {file_size:,} bytes where its header describes {end:,}")
    return tensors


def _entry(file: str, start: int, name: str, entry: Any) -> Stored:
    match entry:
        case {"dtype": str(dtype), "shape": list(shape), "data_offsets": [begin, end]} if (
            all(type(number) is int and number >= 0 for number in (begin, end, *shape)) and begin <= end
        ):
            return Stored(file, dtype, tuple(shape), start + begin, end - begin)
    raise ValueError(f"its entry for {name!r} is not a type, a shape and two offsets")
