"""jieba's tables as they ship. Each is loaded at its first use, and shared by all segmenters."""

import os
import zlib
from functools import cache

from wordsaw.chinese._segmenter import IDF_SCALE, Dictionary, Entries, Tagger


def read_tables(name: str, count: int | None = None) -> list[bytes]:
    """The tables of a data file, or the first few. Each follows its two sizes: deflated, and whole."""
    tables: list[bytes] = []
    with open(os.path.join(os.path.dirname(__file__), "data", f"jieba_{name}.bin"), "rb") as file:
        while len(tables) != count and (sizes := file.read(8)):
            deflated, whole = memoryview(sizes).cast("I")
            tables.append(zlib.decompress(file.read(deflated), bufsize=whole))
    return tables


@cache
def hmm_table() -> bytes:
    return read_tables("hmm")[0]


def empty_dictionary() -> Dictionary:
    return Dictionary(hmm_table())


@cache
def shipped_dictionary() -> Dictionary:
    """It has a reader for good, so it is never edited."""
    units, children, ranks, total, frequencies, tags = read_tables("words")
    dictionary = empty_dictionary()
    dictionary.load_nodes(int(total), frequencies, tags, [units, ranks, children])
    return dictionary.__enter__()


@cache
def shipped_tagger() -> Tagger:
    return Tagger(read_tables("tagger"), shipped_dictionary())


@cache
def shipped_idf() -> tuple[Dictionary, float]:
    """The IDF of each word, and their median. Most are words of the dictionary, whose trie serves again."""
    units, children = read_tables("words", 2)
    ranks, median, values, other_words = read_tables("idf")
    table = empty_dictionary()
    table.load_nodes(1, values, bytes(len(values) // 8), [units, ranks, children])
    Entries(other_words.decode()).add_main_words(table)
    return table, int(median) / IDF_SCALE
