"""One rank's batches for one epoch: padded or packed, and perhaps masked."""

from collections.abc import Iterator
from itertools import islice
from operator import index
from typing import Any, NamedTuple, TypeAlias

import numpy
from numpy.typing import NDArray

from wordsaw.columns._kernel import fill_padded
from wordsaw.datasets.encoded.documents import Documents, joined
from wordsaw.datasets.encoded.masking import NO_LABEL, Masker
from wordsaw.datasets.encoded.shares import MASKING, Chance, Share
from wordsaw.datasets.encoded.stored import StoredCorpus
from wordsaw.datasets.shards.manifest import TokenizerFacts

ModelInputs: TypeAlias = dict[str, NDArray[numpy.int64]]


class EpochOptions(NamedTuple):
    batch_size: int
    pack: int | None
    mask: float
    chance: Chance
    ranks: int
    rank: int


class Epoch:
    """Has a length, and can be looped over again. Indexing is quick in rising order, as in a `DataLoader`."""

    def __init__(self, corpus: StoredCorpus, facts: TokenizerFacts, options: EpochOptions) -> None:
        self._corpus, self._facts, self._options = corpus, facts, options
        pack, ranks, rank = options.pack, options.ranks, options.rank
        total = sum(shard.tokens if pack else shard.rows - shard.null_rows for shard in corpus.receipts)
        rows = -(-total // (pack or 1))  # of all batches of all ranks
        first, after = rows * rank // ranks, rows * (rank + 1) // ranks
        #: This rank's range of the documents, or for packing of the tokens.
        self._start, self._stop = (min(row * (pack or 1), total) for row in (first, after))
        self._rows, self._count = after - first, -(-rows // (ranks * options.batch_size))
        self._cursor: Iterator[ModelInputs] | None = None
        self._next = 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[ModelInputs]:
        options, facts = self._options, self._facts
        masker = (
            Masker(facts, options.mask, options.chance.stream(MASKING, options.rank))
            if options.mask
            else None
        )
        for documents, edges in self._whole_batches():
            yield from self._arrays(documents, edges, masker)
        if self._rows < self._count:  # the other ranks have a row more, and no batch here can be split
            nothing = {name: numpy.zeros(0, "int32") for name in self._columns()}
            yield from self._arrays(Documents(nothing, numpy.zeros(2, "int64")), numpy.arange(2), masker)

    def __getitem__(self, number: int) -> ModelInputs:
        if not -self._count <= index(number) < self._count:
            raise IndexError(f"batch {number} is out of range for {self._count} batches")
        number %= self._count
        cursor, self._cursor = self._cursor, None  # so that an error leaves no half-used one
        if cursor is None or number < self._next:
            cursor, self._next = iter(self), 0
        batch = next(islice(cursor, number - self._next, None))
        self._cursor, self._next = cursor, number + 1
        return batch

    def __next__(self) -> ModelInputs:
        """The batch after the last that `next` or indexing gave."""
        if self._next == self._count:
            raise StopIteration
        return self[self._next]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cursor": None}

    def __repr__(self) -> str:
        return f"<Epoch of {self._count:,} batches>"

    def _columns(self) -> list[str]:
        unwanted = {"token_type_ids": self._facts.token_types is False, "word_ids": not self._options.mask}
        return [name for name in self._corpus.token_columns if not unwanted.get(name, name != "input_ids")]

    def _first_row(self, batch: int) -> int:
        """Batches are full, except that each of the last must be left a row."""
        return min(batch * self._options.batch_size, self._rows - (min(self._count, self._rows) - batch))

    def _whole_batches(self) -> Iterator[tuple[Documents, Any]]:
        """Documents that fill some batches exactly, and the rows at which those batches start and end."""
        pack, size = self._options.pack, self._stop - self._start
        held: list[Documents] = []
        batch = used = seen = 0
        for documents in Share(
            self._corpus, self._columns(), self._options.chance, bool(pack), self._start, self._stop
        ):
            held.append(documents)
            seen += documents.size(bool(pack))
            edges, end = [self._first_row(batch)], used
            while end < size and (following := min(self._first_row(batch + 1) * (pack or 1), size)) <= seen:
                batch, end = batch + 1, following
                edges.append(self._first_row(batch))
            if end > used:
                documents = joined(held)
                yield documents.part(0, end - used, bool(pack)), numpy.array(edges) - edges[0]
                held, used = [documents.part(end - used, seen - used, bool(pack))], end
        if seen != size:
            raise ValueError(f"the shards in {self._corpus.path} do not hold what its manifest says.")

    def _arrays(self, documents: Documents, edges: Any, masker: Masker | None) -> Iterator[ModelInputs]:
        pack, facts = self._options.pack, self._facts
        columns = {name: column for name, column in documents.columns.items() if name != "word_ids"}
        splits = documents.splits
        if pack:
            splits = numpy.minimum(numpy.arange(edges[-1] + 1) * pack, documents.tokens)
            columns["position_ids"] = (_positions(documents, splits) + facts.first_position).astype("int32")
        if masker:
            columns |= masker(documents, splits[edges])
        fills = {"input_ids": facts.pad_id or 0, "labels": NO_LABEL}
        left = facts.padding_side == "left" and not pack
        longest = numpy.maximum.reduceat(numpy.diff(splits), edges[:-1]).tolist()
        for start, stop, width in zip(edges[:-1].tolist(), edges[1:].tolist(), longest, strict=True):
            shape, batch = (stop - start, pack or max(width, 1)), {}
            for name, column in (*columns.items(), ("attention_mask", None)):
                batch[name] = numpy.empty(shape, "int64")
                fill_padded(batch[name], column, splits[start : stop + 1], fills.get(name, 0), left)
            if facts.token_types and "token_type_ids" not in batch:
                batch["token_type_ids"] = numpy.zeros(shape, "int64")
            yield batch


def _positions(documents: Documents, row_splits: Any) -> Any:
    """Each token's place in its document, or in its row if the document began in the row before."""
    starts = numpy.sort(numpy.concatenate([documents.splits, row_splits]))
    return numpy.arange(documents.tokens) - numpy.repeat(starts[:-1], numpy.diff(starts))
