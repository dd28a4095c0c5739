"""Zip and tar archives, whose members are read as the files of a folder are, without unpacking them."""

from collections.abc import Callable, Generator, Iterator
from typing import Any

from wordsaw.datasets.files import warn_of_left_out, why_not_read
from wordsaw.datasets.names import format_by_name, names_an_archive, why_beside, without_codec
from wordsaw.datasets.readers.base import RawBlock, Reader, Reading
from wordsaw.datasets.unpacking import listed_names, members

#: Workbooks, Word documents and e-books are zips with one of these.
DOCUMENT_MARKS = ("[Content_Types].xml", "mimetype")
UNPACK = "Unpack the archive, and read the folder."


class ArchiveReader(Reader):
    def __init__(
        self, path: str, reading: Reading, reader_class: Callable[[str, Reading], type[Reader]]
    ) -> None:
        super().__init__(path, reading)
        self.reader_class = reader_class

    def blocks(self, start: int = 0, stop: int | None = None) -> Generator[RawBlock, None, None]:
        accounted = 0
        with self.opened() as (file, content):
            for name, member in self.chosen_members(file, content):
                reader = self.reader_class(name if format_by_name(name) else self.path, self.reading)
                for block in reader(f"{self.path}/{name}", self.reading, member).blocks():
                    consumed = max(file.tell() - accounted, 0)
                    accounted += consumed
                    yield block._replace(consumed=consumed)

    def chosen_members(self, file: Any, content: Any) -> Iterator[tuple[str, Any]]:
        """A zip lists its files beforehand. In a tar, what rules a member out may come only after it."""
        left_out: dict[str, str] = {}
        names, read = listed_names(file, content), dict[str, str]()  # by the name without a codec
        for name, member in members(file, content):
            names.add(name)
            if name in DOCUMENT_MARKS:
                raise self.fault("this is a workbook or a document. Save it as CSV or as text.")
            why = why_not_read(self.path, name, self.reading.format is not None)
            if why := why or why_beside(name, names.__contains__):
                left_out[name] = why
                continue
            if names_an_archive(name) and not format_by_name(name):
                raise self.fault(f"it holds another archive, {name}. Unpack the outer one.")
            if earlier := read.get(without_codec(name)):
                raise self.fault(f"it holds both {earlier} and {name}, which may be the same rows. {UNPACK}")
            read[without_codec(name)] = name
            yield name, member
        for name in read.values():
            if why := why_beside(name, names.__contains__):
                raise self.fault(f"it holds {name}, and {why}. {UNPACK}")
        if not read:
            shown = ", ".join(list(left_out)[:3]) or "nothing"
            raise self.fault(f"no file in it has a name that gives a format: it holds {shown}. Pass format=.")
        warn_of_left_out(left_out, self.path)
