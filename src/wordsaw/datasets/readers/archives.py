"""Zip and tar archives, whose members are read as the files of a folder are, without unpacking them."""

import os
from collections.abc import Callable, Generator

from wordsaw.datasets.files import warn_of_left_out
from wordsaw.datasets.names import is_hidden, names_an_archive, why_left_out
from wordsaw.datasets.readers.base import RawBlock, Reader, Reading
from wordsaw.datasets.shards.manifest import SKIPPED
from wordsaw.datasets.unpacking import members

#: Workbooks, Word documents and e-books are zips with one of these.
DOCUMENT_MARKS = ("[Content_Types].xml", "mimetype")
#: What `wordsaw encode` and Hugging Face datasets keep beside their rows.
RECORDS = (SKIPPED, "state.json")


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
                steps = [step for step in name.split("/") if step not in ("", ".", "..")]
                if any(map(is_hidden, steps)):
                    continue
                if why := self.why_left_out(name):
                    left_out[name] = why
                    continue
                any_read, path = True, os.path.join(self.path, *steps)
                for block in self.reader_class(path, self.reading)(path, self.reading, member).blocks():
                    consumed = max(file.tell() - accounted, 0)
                    accounted += consumed
                    yield block._replace(consumed=consumed)
        if not any_read:
            shown = ", ".join(list(left_out)[:3]) or "nothing"
            raise self.fault(f"no file in it has a name that gives a format: it holds {shown}. Pass format=.")
        warn_of_left_out(left_out, self.path)

    def why_left_out(self, name: str) -> str | None:
        if names_an_archive(name):
            raise self.fault(f"it holds another archive, {name}. Unpack the outer one.")
        if os.path.basename(name) in RECORDS:
            return "this describes the data"
        return why_left_out(name, any_name=self.reading.format is not None)
