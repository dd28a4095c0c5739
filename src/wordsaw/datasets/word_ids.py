"""Where the segmenter's words begin in some texts, for word ids in which a Chinese word is one word."""

from functools import cache
from typing import Any

import numpy

from wordsaw.chinese.segmenter import Segmenter
from wordsaw.datasets._tokens import renumber_words

#: The ideographs that the segmenter joins into words.
FIRST_IDEOGRAPH, LAST_IDEOGRAPH = 0x4E00, 0x9FFF
_segmenter = cache(Segmenter)


class SegmentedTexts:
    def __init__(self, texts: list[str], threads: int | None) -> None:
        self.starts = numpy.cumsum([0, *map(len, texts)], dtype="int64")
        points = numpy.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
        is_ideograph = (points >= FIRST_IDEOGRAPH) & (points <= LAST_IDEOGRAPH)
        #: For each character: 1 if a word begins with it, plus 2 if it is an ideograph.
        self.marks = is_ideograph.view("uint8") << 1 | _word_starts(texts, threads)

    def renumber(self, word_ids: bytearray, texts: Any, spans: Any, row_splits: Any) -> None:
        """`texts` has the number of each token's text."""
        renumber_words(word_ids, texts, spans, row_splits, self.starts, self.marks)


def _word_starts(texts: list[str], threads: int | None) -> Any:
    """The segmenter drops no character, so its words spell the texts."""
    utf8, _, word_ends = _segmenter().cut_batch(texts, threads).buffers()
    begins_word = numpy.zeros(len(utf8) + 1, bool)
    begins_word[numpy.frombuffer(word_ends or bytes(8), "int64")] = True
    return begins_word[:-1][numpy.frombuffer(utf8, "uint8") & 0xC0 != 0x80]
