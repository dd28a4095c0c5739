"""What `wordsaw encode` wrote, as a sequence of rows and as batches for training."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from numbers import Real
from operator import index
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from wordsaw.advice import OptionError
from wordsaw.checks import at_least, within
from wordsaw.columns.ragged import Ragged
from wordsaw.datasets.encoded.epoch import Epoch, EpochOptions
from wordsaw.datasets.encoded.shares import Chance
from wordsaw.datasets.encoded.stored import Group, StoredCorpus
from wordsaw.datasets.shards.manifest import TokenizerFacts

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

    from wordsaw.tokenizer.tokenizer import Tokenizer

    TokenColumn = Literal["input_ids", "token_type_ids", "offset_mapping", "word_ids"]

    class EncodedRow(dict[str, Any]):
        """A plain dict, for type checkers. They are not told that the arrays of a null text are None."""

        @overload
        def __getitem__(self, name: TokenColumn) -> NDArray[numpy.int64]: ...
        @overload
        def __getitem__(self, name: str) -> Any: ...
        def __getitem__(self, name: str) -> Any: ...


PICKLE_VERSION = 1
#: Indexing keeps the groups that it read last, since Parquet can only be read a group at a time.
KEPT_BYTES, KEPT_GROUPS = 128 << 20, 128


class EncodedCorpus:
    """The folder at `path`, in any format. It is checked against its manifest, and not loaded.

    A `tokenizer` must be the one that made it. Only a folder of wordsaw 0.1.0 needs one, for masking.
    """

    __module__ = "wordsaw"  # what pickles name

    def __init__(self, path: "str | os.PathLike[str]", tokenizer: "Tokenizer | None" = None) -> None:
        #: The folder, as an absolute path.
        self.path: str = os.path.abspath(os.path.expanduser(path))
        self._stored = StoredCorpus(self.path)
        self._tokenizer = None if tokenizer is None else self._stored.checked_tokenizer(tokenizer)
        self._first_rows = [0, *accumulate(shard.rows for shard in self._stored.receipts)]
        self._groups: dict[tuple[int, int], tuple[Group, int]] = {}

    @property
    def tokens(self) -> int:
        """The number of tokens in all rows."""
        return sum(shard.tokens for shard in self._stored.receipts)

    @property
    def tokenizer(self) -> "Tokenizer":
        """The one that was passed, or else the one that the manifest names."""
        if self._tokenizer is None:
            self._tokenizer = self._stored.named_tokenizer()
        return self._tokenizer

    def __len__(self) -> int:
        return self._first_rows[-1]

    def __getitem__(self, row: int) -> "EncodedRow":
        """The kept values, and an int64 array for each token column, or None where the text was null."""
        if not -len(self) <= index(row) < len(self):
            raise IndexError(f"row {row} is out of range for {len(self)} rows")
        shard, number, place = self._place(index(row) % len(self))
        return cast("EncodedRow", self._group(shard, number).row(place))

    def __iter__(self) -> Iterator["EncodedRow"]:
        for group in self._stored.groups(self._stored.token_columns, self._stored.other_columns):
            yield from cast("Iterator[EncodedRow]", map(group.row, range(group.documents.rows)))

    def ids(self, rows: slice = slice(None)) -> Iterator[Ragged[int]]:
        """The `input_ids` of a range of rows, many rows at a time, as `Tokenizer.batch_decode` takes them."""
        start, stop, step = rows.indices(len(self))
        if step != 1:
            raise ValueError(f"rows must be a slice without a step, not {rows}")
        while start < stop:
            shard, number, first = self._place(start)
            documents, null_rows, _ = self._stored.group(shard, number, ["input_ids"])
            after = min(documents.rows, first + stop - start)
            part = documents.part(first, after, in_tokens=False)
            nulls = null_rows[(first <= null_rows) & (null_rows < after)] - first
            yield Ragged(part.columns["input_ids"], part.splits, nulls.tolist())
            start += after - first

    def batches(
        self,
        batch_size: int,
        pack: int | None = None,
        mask: float = 0.0,
        seed: int | None = None,
        epoch: int = 0,
        shard: tuple[int, int] = (1, 0),
    ) -> Epoch:
        """One epoch's batches, as dicts of int64 arrays for `model(**batch)`. Null rows are passed over.

        Rows are padded to the longest of their batch. With `pack`, documents are instead laid end to end in
        rows of that many tokens, and `position_ids` start anew with each. `mask` is the share of tokens, or
        of words if the corpus has word ids, to predict; it adds `labels`. A `seed` shuffles the rows, in
        another order for each `epoch`. `shard` is the number of ranks and this one's index: each token goes
        to one rank, and all ranks get the same number of batches.
        """
        if not isinstance(mask, Real) or isinstance(mask, bool) or not 0 <= mask <= 1:
            raise OptionError(f"mask is the share of tokens to predict, such as 0.15, not {mask!r}")
        if not isinstance(shard, (tuple, list)) or len(shard) != 2:
            raise TypeError(f"shard must be (count, index), as in (world_size, rank), not {shard!r}")
        ranks = at_least(1, "the count in shard=(count, index)", shard[0])
        options = EpochOptions(
            at_least(1, "batch_size", batch_size),
            None if pack is None else at_least(2, "pack, the tokens of a row,", pack),
            float(mask),
            Chance(None if seed is None else at_least(0, "seed", seed), at_least(0, "epoch", epoch)),
            ranks,
            within(0, ranks - 1, "the index in shard=(count, index)", shard[1]),
        )
        facts = self._facts(needs_special_ids=bool(mask))
        if mask and facts.mask_id is None:
            raise ValueError(f"cannot mask {self.path}: its tokenizer has no mask_token.")
        return Epoch(self._stored, facts, options)

    def _facts(self, needs_special_ids: bool) -> TokenizerFacts:
        facts = self._stored.facts
        if self._tokenizer is not None or (needs_special_ids and facts.special_ids is None):
            return TokenizerFacts.of(self.tokenizer)
        return facts

    def _place(self, row: int) -> tuple[int, int, int]:
        """The shard of a row, its group there, and its place in the group."""
        shard = bisect_right(self._first_rows, row) - 1
        row -= self._first_rows[shard]
        first_rows = self._stored.shard(shard).first_rows
        number = bisect_right(first_rows, row) - 1
        return shard, number, row - first_rows[number]

    def _group(self, shard: int, number: int) -> Group:
        if found := self._groups.get((shard, number)):
            return found[0]
        group = self._stored.group(shard, number, self._stored.token_columns, self._stored.other_columns)
        size = sum(column.nbytes for column in (*group.documents.columns.values(), *group.others.values()))
        kept = [*self._groups.items(), ((shard, number), (group, size))][-KEPT_GROUPS:]
        total = sum(size for _, (_, size) in kept)
        while total > KEPT_BYTES and len(kept) > 1:
            total -= kept.pop(0)[1][1]
        self._groups = dict(kept)  # a new one, so that threads need no lock
        return group

    def __getstate__(self) -> dict[str, Any]:
        return {"version": PICKLE_VERSION, "path": self.path, "tokenizer": self._tokenizer}

    def __setstate__(self, state: dict[str, Any]) -> None:
        EncodedCorpus.__init__(self, state["path"], state["tokenizer"])

    def __repr__(self) -> str:
        return f"<EncodedCorpus of {self.path!r}, {len(self):,} rows, {self.tokens:,} tokens>"
