"""Zip and tar archives, whose members are read as the files of a folder are, without unpacking them."""

from collections.abc import Callable, Generator

from wordsaw.datasets.files import warn_of_left_out, why_not_read
from wordsaw.datasets.names import format_by_name, names_an_archive
from wordsaw.datasets.readers.base import RawBlock, Reader, Reading
from wordsaw.datasets.unpacking import members

#: Workbooks, Word documents and e-books are zips with one of these.
DOCUMENT_MARKS = ("[Content_Types].xml", "mimetype")


class ArchiveReader(Reader):
    def __init__(
        self, path: str, reading: Reading, reader_class: Callable[[str, Reading], type[Reader]]
    ) -> None:
        super().__init__(path, reading)
        self.reader_class = reader_class

    def blocks(self, start: int = 0, stop: int | None = None) -> Generator[RawBlock, None, None]:
        left_out: dict[str, str] = {}
        any_read, accounted = False, 0
        with self.opened() as (file, content):
            for name, member in members(file, content):
                if name in DOCUMENT_MARKS:
                    raise self.fault("this is a workbook or a document. Save it as CSV or as text.")
                if why := why_not_read(self.path, name, self.reading.format is not None):
                    left_out[name] = why
                    continue
                if names_an_archive(name) and not format_by_name(name):
                    raise self.fault(f"it holds another archive, {name}. Unpack the outer one.")
                any_read, path = True, f"{self.path}/{name.removeprefix('./').lstrip('/')}"
                reader = self.reader_class(name if format_by_name(name) else self.path, self.reading)
                for block in reader(path, self.reading, member).blocks():
                    consumed = max(file.tell() - accounted, 0)
                    accounted += consumed
                    yield block._replace(consumed=consumed)
        if not any_read:
            shown = ", ".join(list(left_out)[:3]) or "nothing"
            raise self.fault(f"no file in it has a name that gives a format: it holds {shown}. Pass format=.")
        warn_of_left_out(left_out, self.path)
