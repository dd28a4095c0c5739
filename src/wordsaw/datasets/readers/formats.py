"""Picks the reader for a file, and checks the options for reading."""

import codecs
from collections.abc import Iterable, Iterator
from importlib import import_module
from operator import index

from wordsaw.datasets.files import format_by_name
from wordsaw.datasets.readers.base import Reader, Reading
from wordsaw.datasets.rows import Rows, row_count

# By name, since only text can be read without loading pyarrow.
READERS = {
    "text": ("lines", "TextReader"),
    "jsonl": ("json_lines", "JsonReader"),
    "csv": ("delimited", "CsvReader"),
    "tsv": ("delimited", "TsvReader"),
    "parquet": ("tables", "ParquetReader"),
    "arrow": ("tables", "ArrowReader"),
}


def reader_for(path: str, reading: Reading) -> Reader:
    module, name = READERS[reading.format or format_by_name(path) or "text"]
    reader: Reader = getattr(import_module(f"wordsaw.datasets.readers.{module}"), name)(path, reading)
    return reader


def read_rows(paths: Iterable[str], reading: Reading) -> Iterator[Rows]:
    for path in paths:
        reader = reader_for(path, reading)
        yield from filter(row_count, map(reader.rows, reader.blocks()))


def checked(reading: Reading) -> Reading:
    """`reading` with its options in their one spelling, or an error."""
    if reading.format not in (None, *READERS):
        raise ValueError(f"format must be one of {', '.join(READERS)}, not {reading.format!r}")
    delimiter = "\t" if reading.delimiter in ("\\t", "tab") else reading.delimiter
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n\0'):
        raise ValueError(
            f"delimiter must be one ASCII character, and no quote or line end, not {delimiter!r}"
        )
    if reading.header_line is not None and index(reading.header_line) < 0:
        raise ValueError(f"header_line counts from 1, with 0 for no header, so not {reading.header_line}")
    encoding = codecs.lookup(reading.encoding or "utf-8").name
    types = dict(reading.types)
    for name, kind in types.items():
        if isinstance(kind, str):
            import pyarrow

            try:
                types[name] = pyarrow.type_for_alias({"int": "int64", "str": "string"}.get(kind, kind))
            except ValueError:
                raise ValueError(f"{kind!r} is no type. Try string, int64, float64 or bool.") from None
    return reading._replace(
        encoding=None if encoding.startswith("utf-8") else encoding, delimiter=delimiter, types=types
    )
