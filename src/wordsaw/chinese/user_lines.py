"""The lines of a user dictionary that are not plain: phrases, rows of a spreadsheet, and mistakes."""

import csv
import re
from typing import NamedTuple

from wordsaw.chinese._segmenter import LARGEST_TOTAL, LONGEST_WORD, TAG_NAMES

KNOWN_TAGS = frozenset(TAG_NAMES) - {"in"}  # which would take the end off `log in 5`
# A tag of one case, as in `iPhone15 10 PRODUCT`. With two it may as well end a name: `小米 14 Pro`.
TAG = re.compile(r"[a-z][a-z\d_-]*|[A-Z][A-Z\d_-]*", re.ASCII)
WHOLE_NUMBER = re.compile(r"(\d+)(?:\.0*)?")  # a spreadsheet may write 5.0
NUMBER_LIKE = re.compile(r"[-+]?\d[\d.,]*(?:[A-Za-z][-+]?\d*)?")
SEPARATORS = ",;|，；"


class UserWord(NamedTuple):
    word: str
    frequency: int | None = None
    tag: str | None = None


def read_line(line: str) -> tuple[list[UserWord], str | None]:
    """The words that a line adds, and what is doubtful about it."""
    if len(line) > 2 * LONGEST_WORD:
        raise ValueError(f"a word may have at most {LONGEST_WORD} characters, but this line has {len(line)}")
    if "\0" in line:
        raise ValueError("it has a NUL character, as UTF-16 does. Save the file as UTF-8.")
    for separator in SEPARATORS:
        if separator in line and is_row(cells := cells_of(line, separator), separator):
            return read_cells(cells)
    entry = take_fields(line)
    if "\t" in entry.word or ("\t" in line and line.startswith('"')):
        word, *rest = cells_of(line, "\t")
        return read_cells([word, *" ".join(rest).split()])
    if re.fullmatch('"[^"]+"', entry.word):
        return [entry._replace(word=entry.word[1:-1])], None
    number = re.search(r"\s+[-+]?\d", entry.word)
    if entry.frequency is None and number:
        short = entry._replace(word=entry.word[: number.start()])
        return [entry, short], f"added both {entry.word!r} and {short.word!r}, as it has no clear frequency"
    return [entry], None


def take_fields(line: str) -> UserWord:
    """Take the fields off from the right, since the word may have spaces."""
    *_, before, last = "", "", *line.split()[1:]
    frequency = tag = None
    if is_frequency(before) and TAG.fullmatch(last):
        frequency, tag = before, last
    elif is_frequency(last):  # before a frequency only a known tag is one: `new york 5` has none
        frequency, tag = last, before if before in KNOWN_TAGS else None
    elif re.fullmatch("[a-z]+", last):
        tag = last
    word = line.rsplit(maxsplit=bool(frequency) + bool(tag))[0]
    return UserWord(word, int(frequency) if frequency else None, tag)


def is_frequency(field: str) -> bool:
    return field.isdecimal() and int(field) <= LARGEST_TOTAL


def cells_of(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def is_row(cells: list[str], separator: str) -> bool:
    """Whether the cells are a word and its fields, unlike those of `1,000`, `hello,world` or `你好，`."""
    word, *rest = cells
    fields = list(filter(None, rest))
    if "\t" in word or re.fullmatch(r".*\s\d+,\d{3}", separator.join(cells)):  # `云计算 1,000`
        return False
    if not fields:
        return bool(rest) and separator.isascii()
    if word.isdecimal() and not TAG.fullmatch(fields[-1]):
        return False
    if NUMBER_LIKE.fullmatch(fields[0]) or (len(rest) == 2 and rest[1] in KNOWN_TAGS):
        return True
    is_tag = fields[0] in KNOWN_TAGS or (TAG.fullmatch(fields[0]) and (not word.isascii() or not rest[0]))
    return bool(is_tag) and len(fields) <= 2 and all(map(NUMBER_LIKE.fullmatch, fields[1:]))


def read_cells(cells: list[str]) -> tuple[list[UserWord], str | None]:
    """The first cell is the word. Among the rest are its frequency and tag, in either order."""
    word, *fields = cells
    frequency = tag = None
    unread = []
    for field in sorted(filter(None, fields), key=lambda field: field not in KNOWN_TAGS):
        number = WHOLE_NUMBER.fullmatch(field)
        if frequency is None and number and is_frequency(number[1]):
            frequency = int(number[1])
        elif tag is None and field[0].isalpha():
            tag = field
        else:
            unread.append(field)
    if not word:
        return [], f"it has no word before {' '.join(fields)!r}" if any(fields) else None
    return [
        UserWord(word, frequency, tag)
    ], f"added {word!r} without {' '.join(unread)!r}" if unread else None
