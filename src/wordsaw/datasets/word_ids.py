"""Numbers the words of encoded texts so that a Chinese word is one, whatever the tokenizer sees."""

from functools import cache
from typing import Any

import numpy

from wordsaw.chinese.segmenter import Segmenter
from wordsaw.columns.ragged import Ragged

#: The ideographs that the segmenter joins into words.
FIRST_IDEOGRAPH, LAST_IDEOGRAPH = 0x4E00, 0x9FFF
_segmenter = cache(Segmenter)


def segmented_word_ids(
    texts: list[str], text_numbers: Any, word_ids: Ragged, spans: Any, threads: int | None
) -> Ragged:
    """`word_ids`, with the segmenter deciding whether a word ends at each token that meets an ideograph.

    `text_numbers` has the text of each token, and `spans` its characters there. Tokens with the word id -1
    keep it. In each row, the words of each text count from 0.
    """
    real = numpy.flatnonzero(word_ids.values >= 0)
    words, numbers = word_ids.values[real], text_numbers[real]
    text_starts = numpy.cumsum([0, *map(len, texts)])
    starts, ends = (spans[real] + text_starts[numbers, None]).T
    points = numpy.frombuffer(f"{''.join(texts)} ".encode("utf-32-le", "surrogatepass"), "<u4")
    is_ideograph = (points >= FIRST_IDEOGRAPH) & (points <= LAST_IDEOGRAPH)
    is_chinese = is_ideograph[starts[1:]] | is_ideograph[ends[:-1] - 1]
    # The byte pieces of one character share its span, and a space between two tokens always ends a word.
    cut_here = _word_starts(texts, len(points), threads)[starts[1:]] & (starts[1:] != starts[:-1])
    begins_word = numpy.where(is_chinese, cut_here | (starts[1:] > ends[:-1]), words[1:] != words[:-1])
    rows = word_ids.row_splits.searchsorted(real, "right")
    begins_text = (rows[1:] != rows[:-1]) | (numbers[1:] != numbers[:-1])
    counts = begins_word.cumsum()
    renumbered = numpy.full(len(word_ids.values), -1, "int32")
    renumbered[real[:1]] = 0
    renumbered[real[1:]] = counts - numpy.maximum.accumulate(counts * begins_text)
    return Ragged(renumbered, word_ids.row_splits)


def _word_starts(texts: list[str], length: int, threads: int | None) -> Any:
    """For each character of the joined texts, whether one of the segmenter's words begins with it."""
    utf8, _, word_ends = _segmenter().cut_batch(texts, threads).buffers()
    begins_character = numpy.append(numpy.frombuffer(utf8, "uint8") & 0xC0 != 0x80, True)
    begins_word = numpy.zeros(len(begins_character), bool)
    begins_word[numpy.frombuffer(word_ends or bytes(8), "int64")] = True
    return begins_word[begins_character][:length]
