"""Decides whether a folder holds this job, and which of its shards still stand for the input."""

import os
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby, takewhile
from typing import Any

from wordsaw.datasets.shards.checksums import Checksums, checksums_of
from wordsaw.datasets.shards.folder import Earlier, Folder
from wordsaw.datasets.shards.job import CorpusJob
from wordsaw.datasets.shards.manifest import Receipt
from wordsaw.datasets.shards.plan import ShardTask, bundles

ELSEWHERE = "Choose another folder, or delete this one to start again."
#: What an error in a late file may ask for. Checksums show whether they change the rows before it.
READING_OPTIONS = ("encoding", "delimiter", "header_line", "quoting")
#: Some file systems give dates in steps of two seconds.
CLOCK_STEP_NS = 2_000_000_000


def refuse_another_job(folder: Folder, earlier: Earlier, plan: dict[str, Any]) -> None:
    may_change = not earlier.finished and earlier.record.get("wordsaw") == plan["wordsaw"]
    difference = _other_work(earlier.record, plan, READING_OPTIONS if may_change else ())
    if earlier.finished and not difference:
        difference = _other_inputs(earlier.record["inputs"], plan["inputs"])
    if difference:
        raise ValueError(f"{folder.path} holds the output of another job: {difference}. {ELSEWHERE}")


def _other_work(earlier: dict[str, Any], plan: dict[str, Any], free: Sequence[str] = ()) -> str | None:
    if earlier["format"] != plan["format"]:
        return "another command made it"
    for maker in plan.keys() & {"tokenizer", "model"}:
        if earlier[maker]["fingerprint"] != plan[maker]["fingerprint"]:
            return f"its {maker} ({earlier[maker]['name'] or 'unnamed'}) differs from this one"
    for name, value in plan["options"].items():
        before = earlier["options"].get(name, value and False)  # an option that came later was off
        if before != value and name not in free:
            return f"its option {name} was {before!r}, not {value!r}"
    return None


def _other_inputs(before: list[dict[str, Any]], now: list[dict[str, Any]]) -> str | None:
    """Paths may differ, since folders are moved. Files of equal sizes are compared by their checksums."""
    for old, new in zip(before, now, strict=False):
        if old["bytes"] != new["bytes"]:
            change = "has changed" if old["path"] == new["path"] else f"stands where {old['path']} did"
            return f"the input {new['path']} {change}"
    if len(now) > len(before):
        return f"the input {now[len(before)]['path']} is new"
    return f"the input {before[len(now)]['path']} is left out" if len(now) < len(before) else None


def shards_to_keep(
    job: CorpusJob,
    folder: Folder,
    tasks: Sequence[ShardTask],
    earlier: Earlier,
    plan: dict[str, Any],
    made: list[Receipt],
) -> list[Receipt]:
    """Those of the shards `made` that this run would write again as they are.

    An unfinished job makes the others anew, unless even its start differs: then it is another corpus.
    """
    by_task: dict[str, dict[str, Receipt]] = {}
    if not any(receipt.rows for receipt in made):  # an empty corpus has a shard that stands for no input
        return made if earlier.record["inputs"] == plan["inputs"] and earlier.finished else []
    for receipt in made:
        name = folder.name_of(receipt)
        by_task.setdefault(name.rpartition("-")[0], {})[name] = receipt
    other_reading = _other_work(earlier.record, plan)
    untouched = 0 if other_reading else _untouched_files(tasks, earlier, plan)
    same_release = earlier.record.get("wordsaw") == plan["wordsaw"]
    kept: list[Receipt] = []
    for task in tasks:
        receipts = by_task.get(task.name, {})
        # The file after a task decides where the task ends, and another release may end shards elsewhere.
        trusted = task.ranges[-1].file + 1 < untouched
        trusted &= same_release or (bool(receipts) and _is_whole(list(receipts.values())))
        confirmed = list(receipts.values() if trusted else _confirmed(job, task, receipts))
        lost = receipts.keys() - set(map(folder.name_of, confirmed))
        # A mended file may have become small enough to join the first task.
        grew = len(task.ranges) > 1 and earlier.record["inputs"][0]["bytes"] == plan["inputs"][0]["bytes"]
        if (lost and earlier.finished) or (f"{tasks[0].name}-000000" in lost and not grew):
            where = task.ranges[0].path + (" or a file after it" if task.ranges[1:] else "")
            change = f"is read differently ({other_reading})" if other_reading else "has changed"
            raise ValueError(f"{where} {change} since {folder.path} was begun. {ELSEWHERE}")
        kept += confirmed
    return kept


def _is_whole(receipts: list[Receipt]) -> bool:
    last = receipts[-1]
    return last.last_of_task and f"-{len(receipts) - 1:06}" in last.name


def _untouched_files(tasks: Sequence[ShardTask], earlier: Earlier, plan: dict[str, Any]) -> int:
    """How many files from the start are surely as they were, and one more if that holds for all.

    An edit can keep a file's size and date, but not the date of its last change of any kind.
    """
    paths = {part.file: part.path for task in tasks for part in task.ranges}

    def is_untouched(number: int) -> bool:
        if earlier.record["inputs"][number : number + 1] != plan["inputs"][number : number + 1]:
            return False
        return number not in paths or os.stat(paths[number]).st_ctime_ns < earlier.written_ns - CLOCK_STEP_NS

    return len(list(takewhile(is_untouched, range(len(paths) + 1))))


def _confirmed(job: CorpusJob, task: ShardTask, receipts: dict[str, Receipt]) -> Iterator[Receipt]:
    """Read a task's input again, as far as its shards go, and give the receipts that agree with it."""
    agreeing, final = None, max(receipts, default="")
    read = bundles(task, job.reading, job.output.shard_bytes) if receipts else ()
    for name, group in groupby(read, lambda bundle: bundle.shard):
        if agreeing:
            yield agreeing._replace(last_of_task=False)
        if name > final:
            return
        sums = reduce(Checksums.then, map(checksums_of, group), Checksums())
        receipt = receipts.get(name)
        same = (
            receipt and receipt.input_checksum == sums.text and receipt.columns_checksum in (None, sums.rest)
        )
        agreeing = receipt if same else None
    if agreeing:
        yield agreeing._replace(last_of_task=True)
