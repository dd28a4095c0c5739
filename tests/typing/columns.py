"""The types of `Ragged`, and of the calls that turn texts into texts."""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray

from wordsaw import Ragged, lower, upper
from wordsaw.chinese import bleu_tokenize, is_chinese_char, split_chars


def rows(ids: Ragged, words: Ragged[str]) -> None:
    assert_type(ids[0], list[int])
    assert_type(words[:2], list[list[str]])
    assert_type(next(iter(words)), list[str])
    assert_type(ids.to_list(), list[list[int]])
    assert_type(ids.values, NDArray[np.int32])
    assert_type(ids.row_splits, NDArray[np.int64])
    assert_type(ids.null_rows, list[int])
    assert_type(ids.padded().mask, NDArray[np.int64])


def rewriting(texts: list[str], nested: list[list[str | None]], array: NDArray[np.str_]) -> None:
    assert_type(lower("A"), str)
    assert_type(upper(texts, "ascii"), list[str])
    assert_type(lower(nested), list[list[str | None]])
    assert_type(lower(array, threads=2), NDArray[np.str_])
    assert_type(lower(iter(texts)), list[str])
    assert_type(split_chars("中"), str)
    assert_type(bleu_tokenize(texts), list[str])
    assert_type(is_chinese_char("中"), bool)
    lower("A", "simpel")  # type: ignore[call-overload]
    upper(3)  # type: ignore[call-overload]
