"""Picks the reader for a file, checks the options for reading, and settles what they leave open."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from importlib import import_module
from operator import index
from typing import Literal

from wordsaw.advice import OptionError
from wordsaw.datasets.errors import CorpusError
from wordsaw.datasets.names import format_by_name, names_an_archive
from wordsaw.datasets.readers.base import Reader, Reading
from wordsaw.datasets.rows import Rows, join_rows
from wordsaw.datasets.unpacking import is_archive

InputFormat = Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"]
# By name, since only text can be read without loading pyarrow.
READERS = {
    "text": ("lines", "TextReader"),
    "jsonl": ("json_lines", "JsonReader"),
    "json": ("json_lines", "JsonReader"),
    "csv": ("delimited", "CsvReader"),
    "tsv": ("delimited", "TsvReader"),
    "parquet": ("tables", "ParquetReader"),
    "arrow": ("tables", "ArrowReader"),
}


def reader_for(path: str, reading: Reading) -> Reader:
    archive = names_an_archive(path)
    if not archive and not format_by_name(path):  # such as a pipe's content
        with Reader(path, reading).opened() as (_, content):
            archive = is_archive(content.read(512))
    if not archive:
        return _reader_class(path, reading)(path, reading)
    from wordsaw.datasets.readers.archives import ArchiveReader

    return ArchiveReader(path, reading, _reader_class)


def _reader_class(path: str, reading: Reading) -> type[Reader]:
    module, name = READERS[reading.format or format_by_name(path) or "text"]
    found: type[Reader] = getattr(import_module(f"wordsaw.datasets.readers.{module}"), name)
    return found


def read_rows(
    paths: Iterable[str], reading: Reading, bad_rows: list[CorpusError] | None = None
) -> Iterator[Rows]:
    """All rows in order. With a list of `bad_rows`, those are added to it instead of being raised."""
    for path in paths:
        reader = reader_for(path, reading)
        for parts in map(partial(reader.process, work=dict, bad_rows=bad_rows), reader.blocks()):
            yield from parts


def settled(paths: Sequence[str], reading: Reading, skip_bad_rows: bool = False) -> Reading:
    """`reading` with what the first rows decide for the whole corpus.

    That is which column is the text, and for a job, which has `texts`, the type of each other column.
    """
    if None in reading.wanted and reading.column is None:
        reading = reading._replace(found_text=_first_text_column(paths, reading))
    # The texts come first.
    wanted = reading.wanted[len(reading.texts) :] if reading.texts and reading.columns else ()
    if untyped := tuple(dict.fromkeys(name for name in wanted if name and name not in reading.types)):
        from wordsaw.datasets.column_types import column_type
        from wordsaw.datasets.stages import first_parts

        parts = read_rows(paths, reading, [] if skip_bad_rows else None)
        sample = join_rows(first_parts({name: rows[name] for name in untyped} for rows in parts))
        guesses = {name: column_type(sample.get(name, [])) for name in untyped}
        reading = reading._replace(types={**reading.types, **guesses}, guessed=untyped)
    return reading


def _first_text_column(paths: Sequence[str], reading: Reading) -> str | None:
    for path in paths:
        with closing(reader_for(path, reading).blocks()) as blocks:
            for block in blocks:
                if block.reader.has_chosen:
                    return block.reader.chosen[""][0]
    return None


def checked(reading: Reading) -> Reading:
    """`reading` with its options in their one spelling, or an error."""
    if reading.format not in (None, *READERS):
        raise OptionError(f"format must be one of {', '.join(READERS)}, not {reading.format!r}")
    delimiter = "\t" if reading.delimiter in ("\\t", "tab") else reading.delimiter
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n\0'):
        raise OptionError(
            f"delimiter must be one ASCII character, and no quote or line end, not {delimiter!r}"
        )
    if reading.header_line is not None and index(reading.header_line) < 0:
        raise OptionError(f"header_line counts from 1, with 0 for no header, so not {reading.header_line}")
    encoding = codecs.lookup(reading.encoding or "utf-8").name
    types = dict(reading.types)
    for name, kind in types.items():
        if isinstance(kind, str):
            import pyarrow

            try:
                types[name] = pyarrow.type_for_alias({"int": "int64", "str": "string"}.get(kind, kind))
            except ValueError:
                raise OptionError(f"{kind!r} is no type. Try string, int64, float64 or bool.") from None
    return reading._replace(
        encoding=None if encoding.startswith("utf-8") else encoding, delimiter=delimiter, types=types
    )
