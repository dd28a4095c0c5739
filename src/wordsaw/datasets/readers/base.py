"""What the readers share: their options, their blocks, the choice of columns, and finding a bad row."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple, TypeVar

from wordsaw.datasets.errors import CorpusError, MissingColumnError
from wordsaw.datasets.names import partitions
from wordsaw.datasets.rows import Rows, column_at, find_path, row_count
from wordsaw.datasets.unpacking import decompressed

#: A block and its ids stay in the CPU's cache, and the Python around a block costs a few percent.
BLOCK_BYTES = 1 << 20
#: Ten times War and Peace. A row is held whole, with up to four bytes of ids for each of its bytes.
ROW_LIMIT = 32 << 20
TOO_LONG = f"the row is longer than the limit of {ROW_LIMIT >> 20} MiB. Split it into shorter rows."
Outcome = TypeVar("Outcome")


class Reading(NamedTuple):
    """How to read the files of a corpus. `TextDataset` describes the options.

    In a tuple of columns, None stands for the text.
    """

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    quoting: bool | None = None
    column: str | None = None  # the text
    columns: tuple[str | None, ...] | None = None  # those to read, or all
    texts: tuple[str | None, ...] = ()  # those of `columns` that must hold text
    types: Mapping[str, Any] = {}  # pyarrow types
    needed: tuple[str | None, ...] = ()  # when all are read, those that every file must have
    # What `formats.settled` has learnt from the first rows:
    found_text: str | None = None  # the name of the text column, if none was stated
    guessed: tuple[str, ...] = ()  # those of `types` that nobody stated

    @property
    def wanted(self) -> tuple[str | None, ...]:
        return self.needed if self.columns is None else self.columns


class RawBlock(NamedTuple):
    """Whole rows that are read but not yet parsed."""

    reader: "Reader"  # that parses it: the file's, or in an archive the member's
    data: Any  # bytes, or a record batch
    position: int  # the lines before it in its range, or the rows before it in a table
    size: int  # in memory
    consumed: int = 0  # the bytes of the file that it accounts for
    refusal: str | None = None  # the cause, if it stands for one bad row that was not read


class Reader:
    """One range of one file. `blocks` runs on one thread at a time, and `process` on any number."""

    def __init__(self, path: str, reading: Reading, member: Any = None) -> None:
        """`member` is the open content, if `path` lies within an archive."""
        self.path, self.reading, self.member = path, reading, member
        self.partitions = partitions(path)
        #: For each wanted column, its name in our rows ("" for the text) and the names that lead to it.
        self.chosen: dict[str, tuple[str, ...]] = {}
        self.has_chosen = False  # by the file's own names

    def blocks(self, start: int = 0, stop: int | None = None) -> Generator[RawBlock, None, None]:
        """The rows that begin in a range of the file's bytes."""
        raise NotImplementedError

    def parse(self, block: RawBlock) -> Rows:
        """The chosen columns at least, by their names in the file. A ValueError stands for a bad row."""
        raise NotImplementedError

    def halves(self, block: RawBlock) -> tuple[RawBlock, ...]:
        """The block in two parts of whole rows, or no parts if it is one row."""
        raise NotImplementedError

    def fault_at(self, position: int, cause: str) -> CorpusError:
        """An error that names the file, and the place that a block's `position` stands for."""
        return CorpusError(self.path, position + 1, cause, "row")

    def splittable(self) -> bool:
        """Whether `blocks` can start anywhere in the file."""
        return False

    def context(self, block: RawBlock) -> str:
        """All that decides the block's rows, beside its data and the options."""
        return repr((block.reader.chosen, block.reader.partitions, block.reader.form_of(block)))

    def form_of(self, block: RawBlock) -> object:
        return None

    def process(
        self, block: RawBlock, work: Callable[[Rows], Outcome], bad_rows: list[CorpusError] | None = None
    ) -> list[Outcome]:
        """`work(rows)` for the block's rows, if it has any.

        If parsing or `work` raises a ValueError, both halves are tried, and so on down to the row at fault.
        Its error is raised, or is added to `bad_rows` while the work goes on with the other rows.
        """
        cause, reader = block.refusal, block.reader
        if cause is None:
            try:
                return [work(rows)] if row_count(rows := reader.rows(block)) else []
            except CorpusError:
                raise
            except ValueError as error:
                cause = str(error)
            if halves := reader.halves(block):
                return [outcome for half in halves for outcome in self.process(half, work, bad_rows)]
        fault = reader.fault_at(block.position, cause)
        fault.skippable = True
        if bad_rows is None:
            raise fault
        bad_rows.append(fault)
        return []

    def rows(self, block: RawBlock) -> Rows:
        found, reading = self.parse(block), self.reading
        count = row_count(found)
        found |= {name: [value] * count for name, value in self.partitions.items() if name not in found}
        if reading.columns is not None:
            found = {ours: column_at(found, path) for ours, path in self.chosen.items()}
        else:
            for ours, path in self.chosen.items():
                found[ours or reading.column or path[0] if path[1:] else path[0]] = column_at(found, path)
            if len(spellings := [name for name in found if name.lower() == "text"]) == 1:
                found = {"text" if name in spellings else name: column for name, column in found.items()}
        for name in reading.types.keys() & found.keys():
            from wordsaw.datasets.column_types import with_type

            found[name] = with_type(found[name], reading.types[name], name, name in reading.guessed)
        return found

    def choose(self, fields: Mapping[str, Any], hint: str = "") -> None:
        """Find the wanted columns among the file's. The value of a record is a mapping of its fields."""
        reading, with_partitions = self.reading, {**self.partitions, **fields}
        try:
            self.chosen = {
                wanted or "": find_path(
                    with_partitions if wanted or reading.column else fields, wanted or reading.column
                )
                for wanted in reading.wanted
            }
        except LookupError as error:
            raise MissingColumnError(self.path, None, f"{error}{hint}") from None
        self.has_chosen = True
        if reading.found_text and (here := self.chosen[""][0]).lower() != reading.found_text.lower():
            cause = (
                f"the text of the corpus is the column {reading.found_text!r}, as in its first file, but "
                f"here it would be {here!r}. Leave out files that are no part of it, or state column=."
            )
            raise MissingColumnError(self.path, None, cause)

    def choose_among(self, names: list[str], fields: list[Any], hint: str = "") -> list[str]:
        """Choose among columns whose names may repeat. Returns them told apart: `a`, `a.1`, `a.2`."""
        counts, taken, distinct = Counter(names), set(names), []
        numbers: Counter[str] = Counter()
        for name in names:
            other = name
            while numbers[name] and (other := f"{name}.{numbers[name]}") in taken:
                numbers[name] += 1
            numbers[name] += 1
            distinct.append(other)
        self.choose(dict(zip(distinct, fields, strict=True)), hint)
        for name in ("text", *(path[0] for path in self.chosen.values())):
            if counts[name] > 1 and (name != "text" or self.reading.column is None):
                raise self.fault(f"two columns are called {name!r}. Rename one.{hint}")
        return distinct

    def text_paths(self) -> list[tuple[str, ...]]:
        """What leads to each column that must hold text."""
        return [self.chosen[name or ""] for name in self.reading.texts]

    def fault(self, cause: str) -> CorpusError:
        return CorpusError(self.path, None, cause)

    @contextmanager
    def opened(self) -> Iterator[tuple[Any, Any]]:
        """The file and its content. Errors from libraries name no file, so the name is added here."""
        with open(self.path, "rb", 1 << 13) if self.member is None else nullcontext(self.member) as file:
            try:
                yield file, decompressed(file, self.path)
            except (CorpusError, MemoryError, Warning):
                raise
            except UnicodeError as error:
                raise self.fault(f"{error}. State the file's real encoding with encoding=.") from None
            except Exception as error:
                raise self.damaged(error) from error

    def damaged(self, error: object) -> CorpusError:
        return self.fault(f"cannot be read, so it may be damaged or cut short: {error}")
