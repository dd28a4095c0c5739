"""Dictionaries from files: the shipped one, a user's own main dictionary, and user dictionaries."""

import os
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeAlias

from wordsaw.chinese._segmenter import Dictionary, Entries

#: A path, an open file, or the lines of one.
DictionaryFile: TypeAlias = str | os.PathLike[str] | Iterable[str] | Iterable[bytes]

# The parts of speech in jieba's dictionary and documentation.
TAG_NAMES = (
    "a ad ag an b c d df dg e eng f g h i j k l m mg mq n ng nr nrfg nrt ns nt nw nx nz o p q r rg rr rz s t "
    "tg u ud ug uj ul uv uz v vd vg vi vn vq w x xc y z zg"
)
KNOWN_TAGS = frozenset(TAG_NAMES.split())
# Without a frequency after it, such an ending is more likely a misspelled field than a part of the word.
MISSPELLED_FIELDS = (
    r"(?:[^\0-\x7f]\s+[-+]?\d[\d.,eE+]*(?:\s+(?:[A-Z_]+\d*|[a-z][a-z\d_]*))?"  # 云计算 5.0, 云计算 5 NR
    r"|\s-\d+"  # cloud -5
    r"|\D[,;，|][\s\"]*\d+[\s\"]*(?:[,;，|][\sa-z\"]*)?"  # 云计算,5,n
    r"|[^\0-\x7f][,;|]+[a-z]*)$"  # 云计算,n
)


def read_data(name: str) -> bytes:
    with open(os.path.join(os.path.dirname(__file__), "data", name), "rb") as file:
        size = int.from_bytes(file.read(4), "little")
        return zlib.decompress(file.read(), bufsize=size)


@cache
def hmm_tables() -> bytes:
    return read_data("jieba_hmm.bin")


@cache
def shipped_dictionary() -> Dictionary:
    """jieba's dictionary. All segmenters share it, so it has a reader for good and is never edited."""
    total, *frequencies = memoryview(read_data("jieba_frequencies.bin")).cast("I")
    dictionary = Dictionary(hmm_tables())
    dictionary.load_nodes(total, frequencies, read_data("jieba_words.bin"))
    dictionary.__enter__()
    return dictionary


def empty_dictionary() -> Dictionary:
    return Dictionary(hmm_tables())


def read_source(source: DictionaryFile) -> tuple[str, str]:
    """The name of a dictionary file, for messages, and its text."""
    content: str | bytes
    name = str(getattr(source, "name", "the dictionary"))
    try:
        if isinstance(source, (str, bytes, os.PathLike)):
            name = os.fsdecode(source)
            with open(source, "rb") as file:
                content = file.read()
        elif hasattr(source, "read"):
            content = source.read()
        else:
            lines = (line.decode() if isinstance(line, bytes) else line for line in source)
            content = "\n".join(line.rstrip("\r\n") for line in lines)
        return name, content if isinstance(content, str) else content.decode()
    except UnicodeDecodeError as error:
        raise ValueError(f"{name} is not UTF-8 ({error.reason}). Save it as UTF-8.") from None


def check_phrase(word: str, has_frequency: bool) -> None:
    import re

    if "\t" in word or (not has_frequency and re.search(MISSPELLED_FIELDS, word)):
        raise ValueError(
            f"cannot read {word!r}. Write the word, a whole number and a lower-case tag, with spaces or tabs "
            "between them. If all of this is one word, put its frequency after it."
        )


def entries_of(text: str) -> Entries:
    return Entries(text, KNOWN_TAGS, check_phrase)


def add_entries(name: str, text: str, add: Callable[[Entries, Dictionary], None], target: Dictionary) -> None:
    entries = entries_of(text)
    try:
        add(entries, target)
    except ValueError as error:
        raise ValueError(f"{name}, line {entries.line}: {error}") from None


def main_dictionary(source: DictionaryFile) -> Dictionary:
    name, text = read_source(source)
    dictionary = empty_dictionary()
    add_entries(name, text, Entries.add_main_words, dictionary)
    if not dictionary.total:
        raise ValueError(f"{name} has no word with a frequency above 0")
    return dictionary


def with_user_words(dictionary: Dictionary, name: str, text: str) -> Dictionary:
    """A copy with the entries added, so that a bad line changes nothing."""
    dictionary = dictionary.copy()
    add_entries(name, text, Entries.add_user_words, dictionary)
    return dictionary
