"""What a tokenizer makes of a corpus: how long the rows are, and which words it splits or does not know."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from wordsaw.columns.ragged import Ragged
from wordsaw.columns.texts import Texts
from wordsaw.datasets.costly_words import CostlyWords
from wordsaw.datasets.rows import Column

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

#: Past this many distinct unknown words the rarer half is forgotten, so that memory stays flat.
MOST_WORDS = 200_000
#: Unknown characters are counted in bulk if more than one token in so many is unknown.
DENSE = 20
LONGEST_WORD = 100  # in characters; the start of a longer one stands for it


class Cut(NamedTuple):
    """What truncating to `max_length` would do."""

    max_length: int
    rows: int
    tokens: int


class Statistics:
    """Totals over the rows that were added. The length of each counts `special` tokens round its text."""

    def __init__(self, tokenizer: "Tokenizer", special: int, threads: int | None) -> None:
        self.tokenizer, self.special, self.threads = tokenizer, special, threads
        self.unknown_id = -1 if tokenizer.unk_token_id is None else tokenizer.unk_token_id
        self.costly_words = CostlyWords(tokenizer)
        self.lengths: Counter[int] = Counter()
        self.unknown_words: Counter[str] = Counter()
        self.null_rows = self.unknown_tokens = 0
        self.exact_words = True

    def add_texts(self, texts: Column) -> None:
        ids = self.tokenizer.encode_batch(texts, add_special_tokens=False, threads=self.threads)
        if len(unknown := self.add_ids(ids, special=0)):
            rows = _tally(ids.row_splits.searchsorted(unknown, "right") - 1)
            column = Texts(texts)
            self.add_unknown_words([column[row] or "" for row in rows])

    def add_ids(self, ids: Ragged, special: int) -> Any:
        """Rows that each have `special` tokens round their text. Return the places of the unknown tokens."""
        lengths = numpy.delete(numpy.diff(ids.row_splits), ids.null_rows)
        self.null_rows += len(ids) - len(lengths)
        self.lengths.update(_tally(lengths + (self.special - special)))
        self.costly_words.add(ids)
        unknown = numpy.flatnonzero(ids.values == self.unknown_id)
        self.unknown_tokens += len(unknown)
        return unknown

    def add_unknown_words(self, texts: list[str]) -> None:
        """Only rows that hold an unknown token pay for offsets."""
        batch = self.tokenizer(
            texts, return_offsets_mapping=True, return_tensors="ragged", verbose=False, threads=self.threads
        )
        ids = batch["input_ids"]
        unknown = numpy.flatnonzero(ids.values == self.unknown_id)
        rows = ids.row_splits.searchsorted(unknown, "right") - 1
        starts, ends = batch["offset_mapping"].values[unknown].T
        ends = numpy.minimum(ends, starts + LONGEST_WORD)
        if len(unknown) * DENSE > len(ids.values):
            # Chinese that the vocabulary lacks gives an unknown token for each character: count in bulk.
            single, row_starts = ends - starts == 1, numpy.cumsum([0, *map(len, texts)])
            points = numpy.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
            tally = _tally(points[(row_starts[rows] + starts)[single]])
            self.unknown_words.update({chr(point): count for point, count in tally.items()})
            rows, starts, ends = rows[~single], starts[~single], ends[~single]
        spans = zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True)
        self.unknown_words.update([texts[row][start:end] for row, start, end in spans])
        if len(self.unknown_words) > MOST_WORDS:
            self.unknown_words = Counter(dict(self.unknown_words.most_common(MOST_WORDS // 2)))
            self.exact_words = False

    @property
    def rows(self) -> int:
        return self.lengths.total()

    @property
    def tokens(self) -> int:
        return sum(length * rows for length, rows in self.lengths.items())

    @property
    def unknown_rate(self) -> float:
        """The share of the texts' own tokens, without the special ones round them."""
        return self.unknown_tokens / max(self.tokens - self.special * self.rows, 1)

    def percentile(self, percent: int) -> int:
        """The least length that `percent` of the rows do not exceed."""
        needed, seen = max(-(-percent * self.rows // 100), 1), 0
        return next(
            (length for length in sorted(self.lengths) if (seen := seen + self.lengths[length]) >= needed), 0
        )

    def cut(self, max_length: int) -> Cut:
        longer = [(length, rows) for length, rows in self.lengths.items() if length > max_length]
        tokens = sum((length - max_length) * rows for length, rows in longer)
        return Cut(max_length, sum(rows for _, rows in longer), tokens)

    def histogram(self) -> Iterator[tuple[int, int, int]]:
        """`(least, most, rows)` for ranges that end at powers of two, as the limits of models do."""
        rows: Counter[int] = Counter()
        for length, count in self.lengths.items():
            rows[max(length - 1, 1).bit_length()] += count
        for power in range(min(rows, default=1), max(rows, default=0) + 1):
            yield (0 if power == 1 else 2 ** (power - 1) + 1), 2**power, rows[power]

    def commonest_unknown(self, count: int) -> list[tuple[str, int]]:
        return sorted(self.unknown_words.items(), key=lambda entry: (-entry[1], entry[0]))[:count]


def _tally(numbers: Any) -> dict[int, int]:
    """How often each occurs, in rising order. `numpy.unique` would import `numpy.ma`, which is slow."""
    ordered = numpy.sort(numbers).astype("int64")
    firsts = numpy.flatnonzero(numpy.diff(ordered, prepend=ordered[:1] - 1))
    counts = numpy.diff(firsts, append=len(ordered))
    return dict(zip(ordered[firsts].tolist(), counts.tolist(), strict=True))
