"""Which rows a rank trains on in an epoch, and in which order.

An epoch lines up the shards, the groups in each and the rows in each of those. A rank owns one range of that
line, counted in rows or, for packing, in tokens. It then reads its groups in any order, and mixes the rows of
as many as fit in a pool. Every rank draws the same line, and reads little more than its own share.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy

from wordsaw.datasets.encoded.documents import Documents, joined
from wordsaw.datasets.encoded.stored import StoredCorpus
from wordsaw.datasets.shards.steps import steps

POOL_BYTES = 48 << 20
ROW_BYTES = 40  # what shuffling a row takes beside its tokens
#: The tokens that are gathered, masked and padded at a time: few enough for the CPU's cache.
STEP_TOKENS = 1 << 16
#: Each use of chance has its own stream of numbers.
SHARD_ORDER, GROUP_ORDER, ROW_ORDER, MIXING, MASKING = range(5)


class Chance(NamedTuple):
    """With no `seed`, orders stay as they are."""

    seed: int | None
    epoch: int

    def stream(self, *use: int) -> numpy.random.RandomState:
        """NumPy never changes the numbers of a `RandomState`, so ranks agree whatever its version."""
        entropy = numpy.random.SeedSequence(self.seed or 0, spawn_key=(self.epoch, *use))
        return numpy.random.RandomState(numpy.random.PCG64(entropy))

    def order(self, count: int, *use: int) -> Any:
        return numpy.arange(count) if self.seed is None else self.stream(*use).permutation(count)


class Portion(NamedTuple):
    """A group, or the `part` of it that falls to this rank."""

    shard: int
    group: int
    part: tuple[int, int] | None = None


class Share:
    """The rows that are not null, or with `in_tokens` the tokens, from `start` to `stop` of the line."""

    def __init__(
        self,
        corpus: StoredCorpus,
        columns: Sequence[str],
        chance: Chance,
        in_tokens: bool,
        start: int,
        stop: int,
    ) -> None:
        self.corpus, self.columns, self.chance = corpus, columns, chance
        self.in_tokens, self.start, self.stop = in_tokens, start, stop

    def __iter__(self) -> Iterator[Documents]:
        portions = list(self.portions())
        order = self.chance.order(len(portions), MIXING, self.start)
        pool: list[Documents] = []
        size = 0
        for turn, place in enumerate(order.tolist(), 1):
            pool.append(self.read(portions[place]))
            size += 4 * len(self.columns) * pool[-1].tokens + ROW_BYTES * pool[-1].rows
            if self.chance.seed is None or size >= POOL_BYTES or turn == len(order):
                yield from self.mixed(pool, turn)
                size = 0

    def mixed(self, pool: list[Documents], turn: int) -> Iterator[Documents]:
        """Empties the `pool`, so that its tokens are held only once."""
        documents = joined(pool)
        pool.clear()
        order = self.chance.order(documents.rows, MIXING, self.start, turn)
        for start, stop in steps(documents.lengths[order] + 1, STEP_TOKENS):
            yield documents.take(order[start:stop])

    def portions(self) -> Iterator[Portion]:
        first = 0
        for shard in self.chance.order(len(self.corpus.receipts), SHARD_ORDER).tolist():
            receipt = self.corpus.receipts[shard]
            size = receipt.tokens if self.in_tokens else receipt.rows - receipt.null_rows
            if self.start <= first and first + size <= self.stop:
                yield from (Portion(shard, group) for group in range(self.corpus.group_count(shard)))
            elif first < self.stop and self.start < first + size:
                yield from self.portions_of_shared(shard, first)
            first += size

    def portions_of_shared(self, shard: int, first: int) -> Iterator[Portion]:
        """The manifest has no sizes of groups, so those of a shard that ranks share are read."""
        for group in self.chance.order(self.corpus.group_count(shard), GROUP_ORDER, shard).tolist():
            if first >= self.stop:
                return
            size = self.corpus.group(shard, group, ["input_ids"]).without_nulls().size(self.in_tokens)
            start, stop = max(self.start - first, 0), min(self.stop - first, size)
            if start < stop:
                yield Portion(shard, group, None if stop - start == size else (start, stop))
            first += size

    def read(self, portion: Portion) -> Documents:
        documents = self.corpus.group(portion.shard, portion.group, self.columns).without_nulls()
        if portion.part is None:
            return documents
        order = self.chance.order(documents.rows, ROW_ORDER, portion.shard, portion.group)
        return documents.take(order).part(*portion.part, self.in_tokens)
