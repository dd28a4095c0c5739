"""What the readers share: their options, their blocks, and the choice of columns."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from wordsaw.datasets.errors import InputError
from wordsaw.datasets.files import codec_of, decompressed
from wordsaw.datasets.rows import Rows, find_column, row_count, with_type

#: A block and its ids stay in the CPU's cache, and the Python around a block costs a few percent.
BLOCK_BYTES = 1 << 20
#: Ten times War and Peace. A row is held whole, with up to four bytes of ids for each of its bytes.
ROW_LIMIT = 32 << 20
TOO_LONG = f"the row is longer than the limit of {ROW_LIMIT >> 20} MiB. Split it into shorter rows."


class Reading(NamedTuple):
    """How to read the files of a corpus. `TextDataset` describes the options."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    quoting: bool | None = None
    column: str | None = None  # the text
    columns: tuple[str | None, ...] | None = None  # those to read, or all; None in it stands for the text
    texts: tuple[str | None, ...] = ()  # those of `columns` that must hold text
    types: Mapping[str, Any] = {}  # pyarrow types


class Block(NamedTuple):
    """Whole rows that are read but not yet parsed."""

    data: Any  # bytes, or a record batch
    position: int  # of its first byte in the decoded text, or of its first row in a table
    size: int  # in memory
    consumed: int  # the bytes of the file that it accounts for


class Reader:
    """One file. `blocks` runs on one thread at a time, and `rows` on any number."""

    #: Whether `blocks` can start anywhere in a file that is not compressed.
    seeks = False

    def __init__(self, path: str, reading: Reading) -> None:
        self.path, self.reading = path, reading
        #: For each column to read, its name in our rows and in the file. None for all columns.
        self.chosen: dict[str, str] | None = None

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Block]:
        """The rows that begin in a range of the file's bytes."""
        raise NotImplementedError

    def parse(self, block: Block) -> Rows:
        """The chosen columns at least, by their names in the file."""
        raise NotImplementedError

    def fault_at(self, position: int, cause: str) -> ValueError:
        """An error that names the file, and the place that a block's `position` stands for."""
        return InputError(self.path, position + 1, cause, "row")

    def splittable(self) -> bool:
        with open(self.path, "rb") as file:
            return self.seeks and not self.reading.encoding and not codec_of(file)

    def rows(self, block: Block) -> Rows:
        found = self.parse(block)
        if self.chosen is not None:
            absent = [None] * row_count(found) if self.chosen.values() - found.keys() else None
            found = {ours: found.get(theirs, absent) for ours, theirs in self.chosen.items()}
        elif len(spellings := [name for name in found if name.lower() == "text"]) == 1:
            found = {"text" if name in spellings else name: column for name, column in found.items()}
        for name, kind in self.reading.types.items():
            if name in found:
                try:
                    found[name] = with_type(found[name], kind, name)
                except ValueError as error:
                    raise self.fault(str(error)) from None
        return found

    def choose(self, names: Iterable[str], hint: str = "") -> None:
        """Find the wanted columns among the file's."""
        if self.reading.columns is None:
            return
        names = list(names)
        try:
            self.chosen = {
                wanted or "": find_column(names, wanted or self.reading.column)
                for wanted in self.reading.columns
            }
        except LookupError as error:
            raise self.fault(f"{error}{hint}") from None

    def text_columns(self) -> list[str]:
        """The file's names for the columns that must hold text."""
        return [self.chosen[name or ""] for name in self.reading.texts] if self.chosen else []

    def fault(self, cause: str, line: int | None = None) -> InputError:
        return InputError(self.path, line, cause)

    @contextmanager
    def opened(self) -> Iterator[tuple[Any, Any]]:
        """The file and its content. Errors from libraries name no file, so the name is added here."""
        with open(self.path, "rb", 1 << 13) as file:
            codec = codec_of(file)
            try:
                yield file, decompressed(file, codec) if codec else file
            except UnicodeError as error:
                raise self.fault(f"{error}. State the file's real encoding.") from None
            except Exception as error:
                if type(error) in (
                    InputError,
                    ValueError,
                    MemoryError,
                ):  # ours, and not the kinds that pyarrow derives
                    raise
                raise self.fault(f"cannot be read, so it may be damaged or cut short: {error}") from error
