"""The options of keyword extraction: the words that are never keywords, and how rare each word is."""

import re
from collections.abc import Iterator, Mapping
from math import isfinite
from typing import Self

from wordsaw.chinese._segmenter import IDF_SCALE, LONGEST_WORD, list_entries
from wordsaw.chinese.dictionary_files import WordFile, read_file
from wordsaw.chinese.shipped import shipped_idf

IDF_LINE = re.compile(r"([^\t]*?\S)(?:\s*[,;]\s*|\s+)([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
SECOND_NUMBER = re.compile(r"\D[\s,;][\d.]+$")  # or the first half of one with a decimal comma


class Idf:
    """The inverse document frequency of words. A word that `values` lacks gets their median.

    >>> Idf({"北京": 4.5, "大学": 5.0, "清华": 8.0}).median
    5.0
    """

    __module__ = "wordsaw.chinese"  # what pickles name

    def __init__(self, values: Mapping[str, float]) -> None:
        if not values or not all(map(isfinite, values.values())):
            raise ValueError("an IDF table needs at least one word, and a finite number for each")
        self.values = dict(values)
        self.median = sorted(values.values())[len(values) // 2]

    @classmethod
    def read(cls, file: WordFile) -> Self:
        """The lines `word value` of a UTF-8 file, given as a path, an open file or its lines."""
        name, text = read_file(file, "the IDF table")
        values = {}
        for number, line in numbered_lines(name, text):
            line = re.sub('"([^"]+)"', r"\1", line) if line[0] == '"' else line  # a spreadsheet's quotes
            entry = IDF_LINE.fullmatch(line) if len(line) <= 2 * LONGEST_WORD else None
            if not entry or SECOND_NUMBER.search(entry[1]) or not isfinite(float(entry[2])):
                expected = "a word, a space, tab or comma, and one number such as 11.95"
                raise ValueError(f"{name}, line {number}: expected {expected}, not {line[:60]!r}")
            values[entry[1]] = float(entry[2])
        if not values:
            raise ValueError(f"{name} has no words")
        return cls(values)


def shipped_idf_values() -> dict[str, float]:
    """jieba's table as a `dict`, which is far larger than the form in which it is used."""
    return {word: value / IDF_SCALE for word, value, *_ in list_entries(shipped_idf()[0], False) if value}


def read_stop_words(file: WordFile) -> frozenset[str]:
    """The words of a UTF-8 file with one on each line.

    >>> sorted(read_stop_words(["我们", "", " 一个 "]))
    ['一个', '我们']
    """
    name, text = read_file(file, "the stop words")
    lines = list(numbered_lines(name, text))
    for number, line in lines:
        if re.search(r"\w\t+\w|^(?:[一-鿕]+[,;，、 ]+){3}[一-鿕]", line):
            raise ValueError(f"{name}, line {number}: expected one word on each line, not {line[:60]!r}")
    return frozenset(line for _, line in lines)


def numbered_lines(name: str, text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, trimmed."""
    for number, line in enumerate(re.split("\r\n?|\n", text), 1):
        if "\0" in line:
            raise ValueError(f"{name}, line {number}: it has a NUL, as UTF-16 does. Save it as UTF-8.")
        if line := line.lstrip("\ufeff").strip():
            yield number, line
