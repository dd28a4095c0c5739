"""Checksums of a shard's input, by which a later run knows that the shard still stands for it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from wordsaw.datasets.shards.plan import Bundle

TEXT_OFFSETS = {"string": "int32", "large_string": "int64"}
FNV_PRIME = 0x01000193


class Checksums(NamedTuple):
    text: int = 0  # of a file's bytes, or of a table's string columns: all that 0.1.0 recorded
    rest: int = 0  # of a table's other columns, and of what tells the columns apart, such as a header

    def then(self, following: "Checksums") -> "Checksums":
        """Those of a shard come from those of its bundles, which threads work out side by side."""
        pairs = zip(self, following, strict=True)
        return Checksums(*((ours * FNV_PRIME + theirs) & 0xFFFFFFFF for ours, theirs in pairs))


def checksums_of(bundle: Bundle) -> Checksums:
    from isal.isal_zlib import crc32

    text = rest = 0
    for block in bundle.blocks:
        rest = crc32(ascii(block.reader.context(block)).encode(), rest)
        if isinstance(block.data, bytes):
            text = crc32(block.data, text)
            continue
        for column in block.data.columns:
            if str(column.type) in TEXT_OFFSETS:
                for data in _text(column):
                    text = crc32(data, text)
            if str(column.type) not in TEXT_OFFSETS or column.null_count:
                for data in _values(column):
                    rest = crc32(data, rest)
    return Checksums(text, rest)


def _text(column: Any) -> Iterator[Any]:
    import numpy

    _, offsets, text = column.buffers()
    width = TEXT_OFFSETS[str(column.type)]
    ends = numpy.frombuffer(offsets, width, column.offset + len(column) + 1)[column.offset :]
    yield numpy.diff(ends)
    yield memoryview(text or b"")[ends[0] : ends[-1]]


def _values(column: Any) -> Iterator[Any]:
    """What an Arrow array holds. Its buffers also have padding, which can differ between two reads."""
    from pyarrow import types

    if column.null_count:
        yield from _values(column.is_null())
        column = column.drop_null()
    if not len(column):
        return
    kind = column.type
    if types.is_boolean(kind):
        yield from _values(column.cast("uint8"))
    elif types.is_primitive(kind):
        yield column.buffers()[1].slice(column.offset * kind.byte_width, len(column) * kind.byte_width)
    elif str(kind) in TEXT_OFFSETS:
        yield from _text(column)
    elif types.is_struct(kind):
        for field in column.flatten():
            yield from _values(field)
    elif types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        yield from _values(column.value_lengths())
        yield from _values(column.flatten())
    else:
        yield ascii(column.to_pylist()).encode()
