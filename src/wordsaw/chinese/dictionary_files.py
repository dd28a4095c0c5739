"""Dictionaries from users' files: a main dictionary of their own, and user dictionaries."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from wordsaw.chinese._segmenter import Dictionary, Entries
from wordsaw.chinese.shipped import empty_dictionary

#: A path, an open file, or the lines of one.
WordFile: TypeAlias = str | os.PathLike[str] | Iterable[str] | Iterable[bytes]

MOST_DOUBTS_SHOWN = 5


def read_file(source: WordFile, unnamed: str = "the dictionary") -> tuple[str, str]:
    """The name of a file, for messages, and its text."""
    content: str | bytes
    name = str(getattr(source, "name", unnamed))
    try:
        if isinstance(source, (str, bytes, os.PathLike)):
            name = os.fsdecode(source)
            with open(source, "rb") as file:
                content = file.read()
        elif hasattr(source, "read"):
            content = source.read()
        else:
            lines = (line if isinstance(line, bytes) else line.encode() for line in source)
            content = b"\n".join(line.rstrip(b"\r\n") for line in lines)
        return name, content if isinstance(content, str) else content.decode()
    except UnicodeDecodeError as error:
        line = len((error.object[: error.start] + b".").splitlines())
        raise ValueError(f"{name} is not UTF-8 at line {line} ({error.reason}). Save it as UTF-8.") from None


@contextmanager
def entries_of(name: str, text: str) -> Iterator[Entries]:
    """A cursor over the lines, which names the one at which an error is raised."""
    entries = Entries(text)
    try:
        yield entries
    except ValueError as error:
        raise ValueError(f"{name}, line {entries.line}: {error}") from None


def main_dictionary(source: WordFile) -> Dictionary:
    name, text = read_file(source)
    dictionary = empty_dictionary()
    with entries_of(name, text) as entries:
        entries.add_main_words(dictionary)
    if not dictionary.total:
        raise ValueError(f"{name} has no word with a frequency above 0")
    return dictionary


def with_user_words(dictionary: Dictionary, name: str, text: str) -> Dictionary:
    """A copy with the entries added, so that an error changes nothing. One warning names doubtful lines."""
    doubts = []

    def read(line: str) -> Iterable[tuple[str, int | None, str | None]]:
        from wordsaw.chinese.user_lines import read_line

        words, doubt = read_line(line)
        if doubt:
            doubts.append(f"line {entries.line}: {doubt}")
        return words

    edited: Dictionary = dictionary.copy()
    with entries_of(name, text) as entries:
        entries.add_user_words(edited, read)
    if doubts:
        from wordsaw.advice import warn

        more = f"; and {len(doubts) - MOST_DOUBTS_SHOWN:,} more" * (len(doubts) > MOST_DOUBTS_SHOWN)
        fix = "Write each line as the word, a whole number and a tag, with spaces or tabs between them."
        warn(f"{name}, {'; '.join(doubts[:MOST_DOUBTS_SHOWN])}{more}. {fix}")
    return edited
