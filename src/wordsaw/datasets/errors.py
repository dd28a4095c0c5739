"""The errors for a corpus that cannot be read."""

from typing import Any

from wordsaw.advice import InputError


class CorpusError(InputError):
    """A file of a corpus, or one of its rows, cannot be read.

    `file` is the path, and for a member of an archive the archive's path and the member's name. `line`
    counts from 1, and is None if the fault is not in one row. In Parquet and Arrow files it counts rows.
    `cause` says what is wrong and how to mend it.

    >>> print(CorpusError("a.jsonl", 7, "broken JSON."))
    a.jsonl, line 7: broken JSON.
    """

    file: str
    #: Whether it is the fault of one row, which a job can go on without.
    skippable = False

    def __init__(self, file: str, line: int | None, cause: str, unit: str = "line") -> None:
        super().__init__(f"{file}: {cause}" if line is None else f"{file}, {unit} {line}: {cause}")
        self.file, self.line, self.cause, self.unit = file, line, cause, unit

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self.line, self.cause, self.unit), vars(self)


class MissingColumnError(CorpusError, LookupError):
    """A file lacks a column that is needed."""
