"""The output folder: what it holds, whether a run may add to it, and how files enter it whole.

An unfinished folder has `_unfinished/`, with the plan, a receipt for each shard and the shards being written.
A finished one has `_manifest.json`, which is the plan with the receipts.
"""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, NamedTuple

from wordsaw.datasets.files import MANIFEST, UNFINISHED
from wordsaw.datasets.shards.writers import ENDINGS

#: Rises when a reader of the output, or a resumed run, would otherwise go wrong.
FORMAT_VERSION = 1
HARMLESS = (".DS_Store", "lost+found", "Thumbs.db")
ELSEWHERE = "Choose another folder, or delete this one to start again."


class Receipt(NamedTuple):
    name: str
    rows: int
    null_rows: int
    tokens: int
    bytes: int
    input_bytes: int  # after decompression
    input_checksum: int
    last_of_task: bool


class Folder:
    def __init__(self, path: str, form: str) -> None:
        self.path, self.ending = os.path.abspath(path), ENDINGS[form]
        self.manifest = os.path.join(self.path, MANIFEST)
        self.work = os.path.join(self.path, UNFINISHED)
        self.plan = os.path.join(self.work, "plan.json")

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

    def inspect(self, plan: dict[str, Any]) -> tuple[list[Receipt], int]:
        """The receipts of earlier runs of `plan`, and when they began. Refuse a folder with more in it."""
        record = next(filter(os.path.exists, (self.manifest, self.plan)), None)
        names = set(os.listdir(self.path)).difference(HARMLESS)
        if record is None:
            if UNFINISHED in names and all(name.startswith(".plan") for name in os.listdir(self.work)):
                names.remove(UNFINISHED)
            self.refuse_others(names)
            return [], 0
        earlier = _load(record)
        if difference := _difference(earlier, plan):
            raise ValueError(f"{self.path} holds the output of another job: {difference}. {ELSEWHERE}")
        names -= {MANIFEST, UNFINISHED}
        if record == self.manifest:
            receipts = [Receipt(**shard) for shard in earlier["shards"]]
            self.refuse_others(names - {receipt.name for receipt in receipts})
        else:
            shard_name = re.compile(r"part-\d{5,}-\d{6}" + re.escape(self.ending))
            self.refuse_others({name for name in names if not shard_name.fullmatch(name)})
            receipts = self.receipts()
        for receipt in receipts:
            if receipt.name in names and size_of(os.path.join(self.path, receipt.name)) != receipt.bytes:
                raise ValueError(
                    f"{receipt.name} in {self.path} was changed. Delete it to have it made again."
                )
        return receipts, os.stat(record).st_mtime_ns

    def refuse_others(self, names: set[str]) -> None:
        if names:
            shown = ", ".join(sorted(names)[:3]) + (", ..." if len(names) > 3 else "")
            raise FileExistsError(f"{self.path} holds other files ({shown}). Choose a new or empty folder.")

    def is_finished(self, receipts: Sequence[Receipt]) -> bool:
        return os.path.exists(self.manifest) and all(map(self.has, receipts))

    def has(self, receipt: Receipt) -> bool:
        return os.path.exists(os.path.join(self.path, receipt.name))

    def begin(self, plan: dict[str, Any], receipts: Sequence[Receipt]) -> None:
        os.makedirs(self.work, exist_ok=True)
        self.clear_drafts()
        if not os.path.exists(self.plan):
            self.put(self.plan, plan, lasting=True)
        if os.path.exists(self.manifest):  # a finished output has lost a shard
            for receipt in receipts:
                self.put(self.receipt_path(receipt.name), receipt)
            os.remove(self.manifest)

    def finish(self, plan: dict[str, Any], receipts: Sequence[Receipt]) -> None:
        totals = {name: sum(getattr(shard, name) for shard in receipts) for name in ("rows", "tokens")}
        _flush(self.path)
        self.put(self.manifest, plan | totals | {"shards": [shard._asdict() for shard in receipts]}, True)
        self.clear_work()

    def abandon(self) -> None:
        """After an error. A run that wrote no shard leaves nothing in the way of the next."""
        with suppress(OSError):
            self.clear_drafts()
            if set(os.listdir(self.path)).difference(HARMLESS) == {UNFINISHED}:
                self.clear_work()

    def clear_drafts(self) -> None:
        for name in os.listdir(self.work):
            if name.startswith("."):
                _remove(os.path.join(self.work, name))

    def clear_work(self) -> None:
        if os.path.exists(self.work):
            for name in sorted(os.listdir(self.work), key=lambda name: name == "plan.json"):
                _remove(os.path.join(self.work, name))
            os.rmdir(self.work)

    def draft(self, name: str) -> str:
        """A place to write. Each attempt has its own, since a worker that Ray gave up on may still run."""
        return os.path.join(self.work, f".{name}-{os.urandom(6).hex()}")

    def put(self, path: str, content: object, lasting: bool = False) -> None:
        draft = self.draft(os.path.basename(path))
        with open(draft, "x", encoding="utf-8") as file:
            file.write(json.dumps(content, indent=1) + "\n")
        if lasting:
            _flush(draft)
        os.replace(draft, path)

    def commit(self, written: Sequence[str], receipt: Receipt) -> None:
        """Show a shard under its name once it is safely on disk. The first path `written` is the shard."""
        for path in reversed(written):
            _flush(path)
        self.put(self.receipt_path(receipt.name), receipt)
        final = os.path.join(self.path, receipt.name)
        if os.path.isdir(final):  # the same shard, whose receipt was lost
            os.rename(final, self.draft(receipt.name))
        os.replace(written[0], final)

    def receipt_path(self, name: str) -> str:
        return os.path.join(self.work, f"{name.removesuffix(self.ending)}.json")

    def receipt(self, name: str) -> Receipt | None:
        """The receipt of a shard that is in place."""
        try:
            with open(self.receipt_path(name), "rb") as file:
                receipt = Receipt(*json.load(file))
        except (FileNotFoundError, ValueError):  # a power cut can leave it empty
            return None
        return receipt if self.has(receipt) else None

    def receipts(self) -> list[Receipt]:
        names = sorted(name for name in os.listdir(self.path) if name.startswith("part-"))
        return list(filter(None, map(self.receipt, names)))

    def is_done(self, task: str) -> bool:
        receipts = (self.receipt(f"{task}-{number:06}") for number in count())
        return next(receipt for receipt in receipts if receipt is None or receipt.last_of_task) is not None


def size_of(path: str) -> int:
    if os.path.isdir(path):
        return sum(size_of(os.path.join(path, name)) for name in os.listdir(path) if name not in HARMLESS)
    return os.path.getsize(path)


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


def _load(path: str) -> dict[str, Any]:
    with open(path, "rb") as file, suppress(ValueError):
        if isinstance(record := json.load(file), dict) and record.get("format") == "wordsaw-ids":
            return record
    raise ValueError(f"{path} is damaged, or was not written by wordsaw. {ELSEWHERE}")


def _difference(earlier: dict[str, Any], plan: dict[str, Any]) -> str | None:
    if earlier.get("version") != plan["version"]:
        return f"its format version is {earlier.get('version')}, not {plan['version']}"
    if earlier["tokenizer"]["fingerprint"] != plan["tokenizer"]["fingerprint"]:
        return f"its tokenizer ({earlier['tokenizer']['name'] or 'unnamed'}) differs from this one"
    before, now = ({file["path"]: file for file in record["inputs"]} for record in (earlier, plan))
    for path in before | now:
        if before.get(path) != now.get(path):
            change = "is new" if path not in before else "is left out" if path not in now else "has changed"
            return f"the input {path} {change}"
    if earlier["inputs"] != plan["inputs"]:
        return "its inputs were in another order"
    for name, value in plan["options"].items():
        if earlier["options"].get(name) != value:
            return f"its option {name} was {earlier['options'].get(name)!r}, not {value!r}"
    return None
