"""Runs a scanner over columns of texts. A program that encodes single texts never imports this."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from wordsaw.columns.ragged import ID_LANES, WORD_LANES, Ragged, RaggedWords, view
from wordsaw.columns.texts import Texts, TextsLike
from wordsaw.columns.threads import run, thread_count
from wordsaw.scanner._kernel import Scanner, scan_few

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

TOKEN_LANES = (*ID_LANES, (8, -1), (4, -1))
COUNT_LANES = ((4, -1), (8, -1))


class ColumnScanner:
    """Its `options` are `ScanOptions`. A few strings are scanned in place, and all else block by block."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner

    def tokens(self, texts: TextsLike | Texts, options: Sequence[int], threads: int | None) -> Any:
        """The fields of `Tokens`."""
        if (threads is None or thread_count(threads)) and (
            few := scan_few(self.scanner, texts, options, False)
        ):
            return few
        kernel = partial(self.scanner.scan_block, options, False, False)
        return run(kernel, Texts(texts), TOKEN_LANES, threads)

    def ids(self, texts: TextsLike, options: Sequence[int], threads: int | None) -> Ragged[int]:
        """The ids of each text. A null stays a null."""
        if (threads is None or thread_count(threads)) and (
            few := scan_few(self.scanner, texts, options, False)
        ):
            return Ragged(few[0], few[1])
        column = Texts(texts)
        ids, row_splits, *_ = self.tokens(column, options, threads)
        return Ragged(ids, row_splits, column.null_rows())

    def counts(self, texts: TextsLike | Texts, options: Sequence[int], threads: int | None) -> Any:
        """A buffer with the number of tokens in each text, as int64. A null is an error."""
        if (threads is None or thread_count(threads)) and (
            few := scan_few(self.scanner, texts, options, True)
        ):
            return few
        kernel = partial(self.scanner.scan_block, options, True, False)
        return run(kernel, Texts(texts).without_nulls(), COUNT_LANES, threads)[1]

    def count_array(
        self, texts: TextsLike, options: Sequence[int], threads: int | None
    ) -> "NDArray[np.int64]":
        return view(self.counts(texts, options, threads), "int64")

    def words(self, texts: TextsLike, options: Sequence[int], threads: int | None) -> RaggedWords:
        column, kernel = Texts(texts), partial(self.scanner.scan_block, options, False, True)
        utf8, ends, row_splits = run(kernel, column, WORD_LANES, threads)
        return RaggedWords(utf8, ends, row_splits, column.null_rows())
