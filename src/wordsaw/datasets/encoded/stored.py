"""Reads a finished output folder, a group of rows at a time.

A group holds the tokens of about a megabyte of text. It is a row group in Parquet, a record batch in Arrow,
and a range of rows in NumPy files. Those and uncompressed Arrow files are mapped, not loaded.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from wordsaw.advice import OptionError
from wordsaw.datasets.encoded.documents import Documents
from wordsaw.datasets.rows import to_numpy
from wordsaw.datasets.shards.manifest import IDS, MANIFEST, TokenizerFacts, checked_manifest
from wordsaw.extras import require

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

GROUP_TOKENS = 1 << 18
#: Each mapped NumPy file holds a file descriptor, of which a process may have as few as 256.
OPEN_SHARDS = 16
#: The option of `wordsaw encode` that adds each further token column.
ADDED_BY = {"token_type_ids": "pair", "offset_mapping": "offsets", "word_ids": "word_ids"}


class Group(NamedTuple):
    documents: Documents  # in which a null row is empty
    null_rows: Any
    others: dict[str, Any]  # the columns that are not of tokens, as Arrow arrays

    def row(self, number: int) -> dict[str, Any]:
        start, stop = self.documents.splits[number : number + 2].tolist()
        is_null = start == stop and number in self.null_rows
        return {name: column[number].as_py() for name, column in self.others.items()} | {
            name: None if is_null else column[start:stop].astype("int64")
            for name, column in self.documents.columns.items()
        }

    def without_nulls(self) -> Documents:
        return self.documents._replace(splits=numpy.delete(self.documents.splits, self.null_rows))


class ParquetShard:
    def __init__(self, path: str) -> None:
        import pyarrow.parquet

        with pyarrow.OSFile(path) as file:
            self.path, self.footer = path, pyarrow.parquet.read_metadata(file)
        sizes = (self.footer.row_group(number).num_rows for number in range(self.footer.num_row_groups))
        #: The first row of each group, and then the number of rows.
        self.first_rows = [0, *accumulate(sizes)]

    def group(self, number: int, tokens: Sequence[str], others: Sequence[str]) -> Group:
        import pyarrow.parquet

        with pyarrow.OSFile(self.path) as source:  # anew each time, so that threads and forks share nothing
            file = pyarrow.parquet.ParquetFile(source, metadata=self.footer, pre_buffer=False)
            table = file.read_row_group(number, [*tokens, *others], use_threads=False).combine_chunks()
        return _group_of(table.to_batches()[0], tokens, others)


class ArrowShard:
    def __init__(self, path: str) -> None:
        import pyarrow

        with pyarrow.memory_map(path) as file:
            self.mapped = file.read_buffer()
        # The footer has no row counts. The first column gives them, and the others need not be unpacked.
        reader = self.reader(included_fields=[0])
        sizes = (len(reader.get_batch(number)) for number in range(reader.num_record_batches))
        self.first_rows = [0, *accumulate(sizes)]

    def reader(self, **options: Any) -> Any:
        from pyarrow import ipc

        return ipc.open_file(self.mapped, options=ipc.IpcReadOptions(use_threads=False, **options))

    def group(self, number: int, tokens: Sequence[str], others: Sequence[str]) -> Group:
        batch = self.reader().get_batch(number).select([*tokens, *others])
        batch.validate(full=True)
        return _group_of(batch, tokens, others)


def _group_of(batch: Any, tokens: Sequence[str], others: Sequence[str]) -> Group:
    ids, columns = batch["input_ids"], {}
    for name in tokens:
        items = batch[name].values
        columns[name] = to_numpy(items.values).reshape(-1, 2) if name == "offset_mapping" else to_numpy(items)
    valid = numpy.frombuffer(ids.buffers()[0] if ids.null_count else b"", "uint8")
    null_rows = numpy.flatnonzero(numpy.unpackbits(valid, bitorder="little")[: len(ids)] == 0)
    splits = to_numpy(ids.offsets).astype("int64")
    return Group(Documents(columns, splits), null_rows, {name: batch[name] for name in others})


class NumpyShard:
    def __init__(self, path: str) -> None:
        self.path = path
        self.arrays = {
            name.removesuffix(".npy"): numpy.asarray(numpy.load(os.path.join(path, name), mmap_mode="r"))
            for name in os.listdir(path)
            if name.endswith(".npy")
        }
        splits = self.arrays["row_splits"]
        starts = splits.searchsorted(numpy.arange(0, len(self.arrays["input_ids"]), GROUP_TOKENS))
        self.first_rows = sorted({0, *starts.tolist(), len(splits) - 1})

    def group(self, number: int, tokens: Sequence[str], others: Sequence[str]) -> Group:
        start, stop = self.first_rows[number : number + 2]
        whole = Documents({name: self.arrays[name] for name in tokens}, self.arrays["row_splits"])
        nulls = self.arrays.get("null_rows", numpy.zeros(0, "int64"))
        null_rows = nulls[nulls.searchsorted(start) : nulls.searchsorted(stop)] - start
        columns = {}
        if others:
            import pyarrow

            with pyarrow.memory_map(os.path.join(self.path, "columns.arrow")) as file:
                table = pyarrow.ipc.open_file(file).read_all()[start:stop]
            table.validate(full=True)
            columns = {name: table[name] for name in others}
        return Group(whole.part(start, stop, in_tokens=False), null_rows, columns)


SHARDS: dict[str, type[ParquetShard | ArrowShard | NumpyShard]] = {
    "parquet": ParquetShard,
    "arrow": ArrowShard,
    "numpy": NumpyShard,
}


class StoredCorpus:
    """The shards of a folder that agrees with its manifest. Each is opened when it is first read."""

    def __init__(self, path: str) -> None:
        self.path = path
        manifest, self.receipts = checked_manifest(path)
        if manifest["format"] != IDS:
            raise ValueError(f"{path} holds the vectors of `wordsaw embed`, not the ids of `wordsaw encode`.")
        try:
            self.options, facts = manifest["options"], manifest["tokenizer"]
            self.facts = TokenizerFacts(
                **{name: facts[name] for name in TokenizerFacts._fields if name in facts}
            )
            self.kind = SHARDS[self.options["format"]]
            self.other_columns = [name for name, _ in self.options["keep"]] + ["window"] * self.options[
                "windows"
            ]
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"{os.path.join(path, MANIFEST)} is damaged: {error!r}") from None
        if self.kind is not NumpyShard:
            require("data", "pyarrow")
        self.token_columns = ["input_ids", *(name for name in ADDED_BY if self.options.get(ADDED_BY[name]))]
        # Training takes groups from all shards in turn, so only those that hold files open are let go.
        self.shard = lru_cache(OPEN_SHARDS if self.kind is NumpyShard else 1024)(self.open)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path,)

    def checked_tokenizer(self, tokenizer: "Tokenizer") -> "Tokenizer":
        if not hasattr(tokenizer, "fingerprint"):
            raise TypeError(f"tokenizer must be a wordsaw.Tokenizer, not {type(tokenizer).__name__}")
        # How special tokens in a text were read does not change what an id means.
        if tokenizer.fingerprint.removesuffix("-split") != self.facts.fingerprint.removesuffix("-split"):
            raise ValueError(
                f"{self.path} was made with another tokenizer ({self.facts.name or 'unnamed'}), whose "
                "vocabulary or rules differ from this one's."
            )
        return tokenizer

    def named_tokenizer(self) -> "Tokenizer":
        from wordsaw.tokenizer.tokenizer import Tokenizer

        try:
            return self.checked_tokenizer(Tokenizer.from_pretrained(self.facts.name))
        except (OSError, ValueError) as error:
            raise OptionError(
                f"the tokenizer that made {self.path} is no longer found as {self.facts.name!r}. "
                "Pass it with tokenizer= instead."
            ) from error

    def open(self, shard: int) -> ParquetShard | ArrowShard | NumpyShard:
        with self.reading(shard) as path:
            opened = self.kind(path)
            if opened.first_rows[-1] != self.receipts[shard].rows:
                raise ValueError(f"it has {opened.first_rows[-1]} rows, not {self.receipts[shard].rows}")
        return opened

    def group_count(self, shard: int) -> int:
        return len(self.shard(shard).first_rows) - 1

    def group(self, shard: int, number: int, tokens: Sequence[str], others: Sequence[str] = ()) -> Group:
        opened = self.shard(shard)
        with self.reading(shard):
            group = opened.group(number, tokens, others)
            sizes = {len(column) for column in group.documents.columns.values()}
            lengths = group.documents.lengths
            types = {str(column.dtype) for column in group.documents.columns.values()}
            if types != {"int32"} or lengths.dtype != "int64":
                raise ValueError("its numbers are of another type")
            if sizes != {group.documents.tokens} or (lengths < 0).any() or lengths[group.null_rows].any():
                raise ValueError("its rows do not add up to its tokens")
        return group

    def groups(self, tokens: Sequence[str], others: Sequence[str] = ()) -> Iterator[Group]:
        for shard in range(len(self.receipts)):
            for number in range(self.group_count(shard)):
                yield self.group(shard, number, tokens, others)

    @contextmanager
    def reading(self, shard: int) -> Iterator[str]:
        """Errors from libraries name no file, so the name is added here."""
        path = os.path.join(self.path, self.receipts[shard].name)
        try:
            yield path
        except (MemoryError, ImportError, PermissionError):
            raise
        except Exception as error:
            fix = "Delete it, and run the command that made the folder again."
            raise ValueError(f"{path} is damaged: {error}. {fix}") from error
