"""A task's texts as token ids, and errors that name a bad one."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar, cast

from wordsaw.advice import InputError
from wordsaw.columns.ragged import view
from wordsaw.columns.texts import Texts, TextsLike
from wordsaw.models.runtime.batching import Integers
from wordsaw.scanner.engine import Engine, ScanOptions

Item = TypeVar("Item", bound=Hashable)

CHARACTERS_AT_ONCE = 1 << 18  # scanned together, which bounds the memory of their tokens


class TextError(InputError):
    """One text of a call cannot be used. `row` says which, counting from 0."""

    def __init__(self, kind: str, row: int, text: str, problem: str) -> None:
        super().__init__(kind, row, text, problem)
        self.kind, self.row, self.text, self.problem = kind, row, text, problem

    def described_as(self, place: str) -> str:
        excerpt = self.text if len(self.text) <= 60 else self.text[:57] + "..."
        return f"{place} ({excerpt!r}) {self.problem}"

    def __str__(self) -> str:
        return self.described_as(f"{self.kind} {self.row}")


class Aligned(NamedTuple):
    """One text's tokens, without the special ones round them, and where each lies."""

    ids: Integers
    spans: Integers
    word_ids: Integers


def as_strings(texts: TextsLike) -> Sequence[str]:
    """One text, or the rows of any column of texts."""
    return [texts] if isinstance(texts, str) else cast(list[str], list(Texts(texts).without_nulls()))


def paired(
    first: TextsLike, second: TextsLike, kinds: tuple[str, str]
) -> tuple[Sequence[str], Sequence[str]]:
    """Two columns of one length. One `str` goes with every row of the other column."""
    left, right = as_strings(first), as_strings(second)
    if isinstance(first, str):
        return [first] * len(right), right
    if isinstance(second, str):
        return left, [second] * len(left)
    if len(left) != len(right):
        counts = f"{len(left)} {kinds[0]} and {len(right)} {kinds[1]}"
        raise ValueError(f"got {counts}. Pass as many of each, or one str.")
    return left, right


def aligned(engine: Engine, texts: Sequence[str]) -> list[Aligned]:
    """The tokens of each text. Equal texts are scanned once."""
    distinct = list(dict.fromkeys(texts))
    tokens = engine.scan(distinct, ScanOptions(spans=True, word_ids=True), threads=1)
    lanes = (
        view(tokens.ids, "int32"),
        view(tokens.spans, "int32").reshape(-1, 2),
        view(tokens.word_ids, "int32"),
    )
    rows = zip(distinct, pairwise(view(tokens.row_splits, "int64").tolist()), strict=True)
    found = {text: Aligned(*(lane[start:end] for lane in lanes)) for text, (start, end) in rows}
    return [found[text] for text in texts]


def first_rows(items: Iterable[Item]) -> tuple[dict[Item, int], list[int]]:
    """The row at which each distinct item first stands, and that row for every item."""
    rows: dict[Item, int] = {}
    return rows, [rows.setdefault(item, row) for row, item in enumerate(items)]


def parts(texts: Iterable[str]) -> Iterator[list[str]]:
    """The texts in lists of bounded size."""
    part, size = [], 0
    for text in texts:
        part.append(text)
        size += len(text) + 8  # an empty text takes memory too
        if size >= CHARACTERS_AT_ONCE:
            yield part
            part, size = [], 0
    if part:
        yield part


def token_ids(engine: Engine, texts: Iterable[str], limit: int = -1) -> Iterator[Integers]:
    """The ids of each text, or its first `limit`, without the special ones round them."""
    for part in parts(texts):
        tokens = engine.scan(part, ScanOptions(limit=limit), threads=1)
        ids = view(tokens.ids, "int32")
        yield from (ids[start:end] for start, end in pairwise(view(tokens.row_splits, "int64").tolist()))
