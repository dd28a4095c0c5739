"""The forms in which texts reach a call: one or many, alone or in pairs, whole or split into words."""

from bisect import bisect_right
from itertools import accumulate, chain
from typing import Any

from wordsaw.batches._kernel import UNPAIRED_MARK, Samples
from wordsaw.columns.texts import Texts


class SplitTexts(Texts):
    """Texts that come split into words. Each word is a row of the column; `counts` groups them."""

    __slots__ = ("counts", "starts")

    def __init__(self, texts: list[Any]) -> None:
        texts = [
            words if type(words) is list else listed_words(row, words) for row, words in enumerate(texts)
        ]
        self.counts = list(map(len, texts))
        self.starts = list(accumulate(self.counts, initial=0))
        words = list(chain.from_iterable(texts))
        try:
            super().__init__(words)
            self.without_nulls()
        except TypeError:
            bad = next(number for number, word in enumerate(words) if not isinstance(word, str))
            row = bisect_right(self.starts, bad) - 1
            raise TypeError(
                f"word {bad - self.starts[row]} of row {row} is {type(words[bad]).__name__}, not str. "
                "Convert it to text or leave it out."
            ) from None


def read_texts(text: Any, text_pair: Any) -> Samples:
    """For the forms that `plain_samples` leaves."""
    if isinstance(text, str):
        raise TypeError(
            f"text is one str, so text_pair must be one too, not {type(text_pair).__name__}. "
            "To pair it with each of several texts, pass [text] * len(text_pair)."
        )
    try:
        first = Texts(text).without_nulls()
    except TypeError:
        if text_pair is not None or not isinstance(text, (list, tuple)):
            raise
        firsts, seconds, marks = unzip(text, [isinstance(row, (list, tuple)) for row in text], "")
        return Samples(Texts(firsts).without_nulls(), Texts(seconds).without_nulls(), marks)
    if text_pair is None:
        return Samples(first)
    try:
        second = Texts(text_pair).without_nulls()
    except TypeError as error:
        raise TypeError(f"text_pair: {error}") from None
    check_same_count(len(first), len(second))
    return Samples(first, second)


def read_split_texts(text: Any, text_pair: Any) -> Samples:
    firsts = listed_words(0, text)
    seconds = None if text_pair is None else listed_words(0, text_pair)
    if not firsts or isinstance(firsts[0], str):
        return Samples(SplitTexts([firsts]), SplitTexts([seconds]) if seconds else None, None, False)
    if seconds is not None:
        check_same_count(len(firsts), len(seconds))
        return Samples(SplitTexts(firsts), SplitTexts(seconds))
    paired = [
        isinstance(row, (list, tuple)) and bool(row) and isinstance(row[0], (list, tuple)) for row in firsts
    ]
    if not any(paired):
        return Samples(SplitTexts(firsts))
    firsts, seconds, marks = unzip(firsts, paired, [])
    return Samples(SplitTexts(firsts), SplitTexts(seconds), marks)


def listed_words(row: int, words: Any) -> list[Any]:
    for method in ("to_pylist", "to_list", "tolist"):  # pyarrow; Polars and pandas; NumPy
        if hasattr(words, method) and not isinstance(words, str):
            words = getattr(words, method)()
            break
    if isinstance(words, (str, bytes)) or not hasattr(words, "__iter__"):
        raise TypeError(
            f"with is_split_into_words=True each text is a list of words, but row {row} is "
            f"{type(words).__name__}. Split it, or leave the option out."
        )
    return list(words)


def unzip(rows: Any, paired: list[bool], nothing: Any) -> tuple[list[Any], list[Any], bytes]:
    """Two columns from rows of which some or all are pairs, and the marks of those that are not."""
    firsts, seconds = [], []
    for number, (row, is_pair) in enumerate(zip(rows, paired, strict=True)):
        if is_pair and len(row) != 2:
            raise ValueError(
                f"row {number} has {len(row)} items, but a pair has 2. If they are the words of one text, "
                "pass is_split_into_words=True."
            )
        firsts.append(row[0] if is_pair else row)
        seconds.append(row[1] if is_pair else nothing)
    return firsts, seconds, bytes(0 if is_pair else UNPAIRED_MARK for is_pair in paired)


def check_same_count(firsts: int, seconds: int) -> None:
    if firsts != seconds:
        raise ValueError(
            f"text has {firsts} rows and text_pair has {seconds}, so row {min(firsts, seconds)} has no "
            "partner. Pass one second text for each first text."
        )
