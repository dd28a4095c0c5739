"""The output folder: what it holds, and how files enter it whole.

Until a job is finished, all that it has made lies in `_unfinished/`: the plan, and for each shard the shard
itself, its receipt and its skipped rows. None of these names ends as a data file's does, so that no other
program takes them for the output. Finishing moves the shards up and writes the manifest, which is the plan
with the receipts. In an unfinished folder of 0.1.0, whole shards are already up and records end in `.json`.
"""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, groupby
from typing import Any, NamedTuple

from wordsaw.datasets.shards.manifest import (
    HARMLESS,
    MANIFEST,
    SKIPPED,
    UNFINISHED,
    Receipt,
    read_record,
    receipts_of,
    size_of,
)
from wordsaw.datasets.shards.writers import ENDINGS, UNSEEN

SHARD_NAME = r"part-\d{5,}-\d{6,}"


class Earlier(NamedTuple):
    """What earlier runs wrote down about their job."""

    record: dict[str, Any]
    finished: bool
    written_ns: int


class Folder:
    """Shards are named without their format's ending here, except in receipts."""

    def __init__(self, path: str, form: str) -> None:
        self.path, self.ending = os.path.abspath(path), ENDINGS[form]
        self.manifest, self.skipped = os.path.join(self.path, MANIFEST), os.path.join(self.path, SKIPPED)
        self.work = os.path.join(self.path, UNFINISHED)
        self.plan = os.path.join(self.work, "plan")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the folder and keep other runs out. The system lifts the lock when a process dies."""
        if os.path.exists(self.path) and not os.path.isdir(self.path):
            raise NotADirectoryError(
                f"{self.path} is a file, and the output is a folder. Choose another name."
            )
        os.makedirs(self.path, exist_ok=True)
        if sys.platform == "win32":
            yield
            return
        import fcntl

        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ValueError(
                    f"another run is writing to {self.path}. Let it finish, or stop it."
                ) from None
            except OSError:
                pass  # some network file systems lock no folders, and two runs write the same shards anyway
            yield
        finally:
            os.close(descriptor)

    def earlier(self) -> Earlier | None:
        """None if the folder is empty. One that has files but no record is refused."""
        for path in filter(os.path.exists, (self.manifest, self.plan, f"{self.plan}.json")):
            return Earlier(read_record(path), path == self.manifest, os.stat(path).st_mtime_ns)
        names = self.names()
        if UNFINISHED in names and all(name.startswith(".plan") for name in os.listdir(self.work)):
            names.remove(UNFINISHED)
        self.refuse_others(names)
        return None

    def earlier_receipts(self, earlier: Earlier) -> list[Receipt]:
        """All of the manifest, or those of whole shards. Refuse a folder that someone else has changed."""
        names = self.names() - {MANIFEST, UNFINISHED, SKIPPED}
        if earlier.finished:
            receipts = receipts_of(earlier.record, self.path)
            self.refuse_others(names - {receipt.name for receipt in receipts})
        else:
            shard = re.compile(SHARD_NAME + re.escape(self.ending))
            self.refuse_others({name for name in names if not shard.fullmatch(name)})
            receipts = self.receipts()
        for receipt in receipts:
            if (path := self.find(self.name_of(receipt))) and size_of(path) != receipt.bytes:
                raise ValueError(f"{path} was changed. Delete it to have it made again.")
        return receipts

    def names(self) -> set[str]:
        return set(os.listdir(self.path)).difference(HARMLESS)

    def refuse_others(self, names: set[str]) -> None:
        if names:
            shown = ", ".join(sorted(names)[:3]) + (", ..." if len(names) > 3 else "")
            raise FileExistsError(f"{self.path} holds other files ({shown}). Choose a new or empty folder.")

    def begin(self, plan: dict[str, Any], kept: Sequence[Receipt]) -> None:
        """Leave only the `kept` shards, all unfinished. A run can resume after any step of this."""
        os.makedirs(self.work, exist_ok=True)
        names = set(map(self.name_of, kept))
        if os.path.exists(self.manifest):  # a finished output has lost a shard
            self.take_back_skipped_rows()
        for receipt in kept:
            self.put(self.private(self.name_of(receipt), "receipt"), [json.dumps(receipt)])
        for entry in os.listdir(self.work):
            name, _, kind = entry.partition(".")
            if name != "plan" and (name not in names or kind == "json"):
                _remove(os.path.join(self.work, entry))
        self.put(self.plan, [json.dumps(plan)], lasting=True)
        for path in filter(os.path.exists, (self.manifest, self.skipped, f"{self.plan}.json")):
            os.remove(path)
        for entry in self.names() - {UNFINISHED}:
            if (name := entry.removesuffix(self.ending)) in names:
                _move(self.public(name), self.private(name, "shard"), UNSEEN)
            else:
                _remove(self.public(name))

    def take_back_skipped_rows(self) -> None:
        with suppress(FileNotFoundError), open(self.skipped, encoding="utf-8") as file:
            for name, lines in groupby(map(str.rstrip, file), lambda line: json.loads(line)["shard"]):
                if re.fullmatch(SHARD_NAME, name):
                    self.put(self.private(name, "skipped"), lines)

    def finish(self, plan: dict[str, Any], receipts: Sequence[Receipt]) -> int:
        """Show the output, and return the number of rows that were skipped."""
        skipped = sum(1 for _ in self.skipped_rows())
        if skipped:
            self.put(self.skipped, self.skipped_rows(), lasting=True)
        for name in map(self.name_of, receipts):
            _move(self.private(name, "shard"), self.public(name), "")
        _flush(self.path)
        totals = {name: sum(getattr(shard, name) for shard in receipts) for name in ("rows", "tokens")}
        found = totals | {"skipped_rows": skipped, "shards": [shard._asdict() for shard in receipts]}
        self.put(self.manifest, [json.dumps(plan | found, indent=1)], lasting=True)
        self.clear_work()
        return skipped

    def skipped_rows(self) -> Iterator[str]:
        for name in self.having("skipped"):
            with open(self.private(name, "skipped"), encoding="utf-8") as file:
                yield from map(str.rstrip, file)

    def abandon(self) -> None:
        """After an error. A run that wrote no shard leaves nothing in the way of the next."""
        with suppress(OSError):
            for name in os.listdir(self.work):
                if name.startswith("."):
                    _remove(os.path.join(self.work, name))
            if self.names() == {UNFINISHED} and not self.having("shard"):
                self.clear_work()

    def clear_work(self) -> None:
        if os.path.exists(self.work):
            for name in sorted(os.listdir(self.work), key=lambda name: name.startswith("plan")):
                _remove(os.path.join(self.work, name))
            os.rmdir(self.work)

    def draft(self, name: str) -> str:
        """A place to write. Each attempt has its own, since a worker that Ray gave up on may still run."""
        return os.path.join(self.work, f".{name}-{os.urandom(6).hex()}")

    def put(self, path: str, lines: Iterable[str], lasting: bool = False) -> None:
        draft = self.draft(os.path.basename(path))
        with open(draft, "x", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)
        if lasting:
            _flush(draft)
        os.replace(draft, path)

    def commit(self, written: Sequence[str], receipt: Receipt) -> None:
        """Count a shard as done once it is safely on disk. The first path `written` is the shard."""
        for path in reversed(written):
            _flush(path)
        name = self.name_of(receipt)
        self.put(self.private(name, "receipt"), [json.dumps(receipt)])
        if os.path.isdir(self.private(name, "shard")):  # the same shard, from a worker that Ray gave up on
            os.rename(self.private(name, "shard"), self.draft(name))
        os.replace(written[0], self.private(name, "shard"))

    def commit_skipped_rows(self, written: str, name: str) -> None:
        _flush(written)
        os.replace(written, self.private(name, "skipped"))

    def name_of(self, receipt: Receipt) -> str:
        return receipt.name.removesuffix(self.ending)

    def public(self, name: str) -> str:
        return os.path.join(self.path, name + self.ending)

    def private(self, name: str, kind: str) -> str:
        return os.path.join(self.work, f"{name}.{kind}")

    def having(self, *kinds: str) -> list[str]:
        """The shards that have a private file of one of these kinds, in order."""
        entries = (entry.partition(".") for entry in os.listdir(self.work))
        return sorted({name for name, _, kind in entries if kind in kinds and name != "plan"})

    def find(self, name: str) -> str | None:
        """Where a shard lies, if it is there."""
        return next(filter(os.path.exists, (self.private(name, "shard"), self.public(name))), None)

    def receipt(self, name: str) -> Receipt | None:
        """The receipt of a shard that is whole."""
        for kind in ("receipt", "json") if self.find(name) else ():
            # A power cut can leave the file empty.
            with suppress(FileNotFoundError, ValueError), open(self.private(name, kind), "rb") as file:
                return Receipt(*json.load(file))
        return None

    def receipts(self) -> list[Receipt]:
        return list(filter(None, map(self.receipt, self.having("receipt", "json"))))

    def is_done(self, task: str) -> bool:
        receipts = (self.receipt(f"{task}-{number:06}") for number in count())
        return next(receipt for receipt in receipts if receipt is None or receipt.last_of_task) is not None


def _move(shard: str, target: str, mark: str) -> None:
    """Move a shard. If it is a folder, end the names of its files with `mark`."""
    for name in os.listdir(shard) if os.path.isdir(shard) else ():
        if name not in HARMLESS:
            os.replace(os.path.join(shard, name), os.path.join(shard, name.removesuffix(UNSEEN) + mark))
    os.replace(shard, target)


def _flush(path: str) -> None:
    if sys.platform == "win32" and os.path.isdir(path):
        return
    descriptor = os.open(path, os.O_RDONLY if os.path.isdir(path) else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _remove(path: str) -> None:
    if os.path.isdir(path):
        import shutil

        shutil.rmtree(path)
    else:
        os.remove(path)
