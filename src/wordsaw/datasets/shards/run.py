"""A corpus to a folder of shards: plan, compare with what the folder holds, do the rest, and seal it."""

import errno
import json
import os
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import groupby
from typing import Any, NamedTuple

import wordsaw
from wordsaw.columns.threads import thread_count
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import settled
from wordsaw.datasets.shards.folder import ELSEWHERE, FORMAT_VERSION, Folder, Receipt
from wordsaw.datasets.shards.job import Job, Output, Progress, Work
from wordsaw.datasets.shards.plan import Input, Task, bundles, chained, plan
from wordsaw.datasets.shards.shard import Shard, Worked, prepared
from wordsaw.datasets.shards.workers import Workers

#: Makes the shards of some tasks, on this machine or on a cluster.
Runner = Callable[[Job, Sequence[Task], Progress], None]


class Outcome(NamedTuple):
    shards: list[Receipt]
    earlier: list[Receipt]  # those that were there before this run


def on_threads(threads: int | None) -> Runner:
    return lambda job, tasks, progress: Workers(job, tasks, thread_count(threads), progress).run()


def run_job(
    paths: Sequence[str],
    reading: Reading,
    work: Work,
    output: Output,
    runner: Runner,
    progress: Progress = lambda size, earlier: None,
    streams: Sequence[str] = (),
) -> Outcome:
    """Work on the files, or on what an earlier run left of them. `streams` are those saved from a pipe."""
    paths = list(map(os.path.abspath, paths))
    inputs = list(map(Input.of, paths))
    job = _job(paths, reading, work, output)
    tasks = plan(paths, [file.bytes for file in inputs], job.reading, job.output.shard_bytes)
    named = [file._replace(path="-", modified_ns=0) if file.path in streams else file for file in inputs]
    record, folder = _record(job, named), Folder(output.folder, output.format)
    with folder.held():
        receipts, began = folder.inspect(record)
        earlier = list(filter(folder.has, receipts))
        _check_contents(job, folder, tasks, earlier, began)
        if folder.is_finished(receipts):
            folder.clear_work()
            return Outcome(receipts, receipts)
        try:
            folder.begin(record, earlier)
            runner(job, tasks, progress)
            for path, before in zip(paths, inputs, strict=True):
                if Input.of(path) != before:
                    raise ValueError(f"{path} changed while it was read. {ELSEWHERE}")
            receipts = folder.receipts() or _empty_shard(job, folder, tasks[0])
            folder.finish(record, receipts)
        except BaseException as error:
            folder.abandon()
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                cause = f"{os.strerror(error.errno)}. Make room, then run the same command to go on."
                raise OSError(error.errno, cause, folder.path) from None
            raise
    return Outcome(receipts, earlier)


def _job(paths: list[str], reading: Reading, work: Work, output: Output) -> Job:
    keep = tuple(dict.fromkeys(output.keep))
    if clash := [name for name in keep if name in work.makes or not name]:
        raise ValueError(f"cannot keep a column called {clash[0]!r}. Rename it, or leave it out.")
    if output.compression and output.format == "numpy":
        raise ValueError("NumPy files cannot be compressed. Choose Parquet or Arrow for that.")
    texts = (None, work.pair) if work.pair else (None,)
    reading = settled(paths, reading._replace(columns=(*texts, *keep), texts=texts))
    return Job(work, reading, output._replace(keep=keep, folder=os.path.abspath(output.folder)))


def _record(job: Job, inputs: list[Input]) -> dict[str, Any]:
    """All that decides the output, as it comes back from JSON."""
    reading, output, work = job.reading, job.output, job.work.describe()
    options = {
        **{name: getattr(output, name) for name in ("format", "compression", "shard_bytes")},
        "column": reading.column,
        "pair": job.work.pair,
        "keep": [[name, str(reading.types[name])] for name in output.keep],
        **work["options"],
        "input_format": reading.format,
        **{name: getattr(reading, name) for name in ("encoding", "delimiter", "header_line", "quoting")},
    }
    record = {"format": work["format"], "version": FORMAT_VERSION, "wordsaw": wordsaw.__version__} | work
    record |= {"options": options, "inputs": [file._asdict() for file in inputs]}
    return json.loads(json.dumps(record))  # type: ignore[no-any-return]


def _check_contents(
    job: Job, folder: Folder, tasks: Sequence[Task], earlier: Sequence[Receipt], began: int
) -> None:
    """An edit can keep a file's size and date. So if it was touched at all, read the done part again."""
    expected: dict[str, dict[str, int]] = {}
    for receipt in filter(lambda receipt: receipt.rows, earlier):
        name = receipt.name.removesuffix(folder.ending)
        expected.setdefault(name.rpartition("-")[0], {})[name] = receipt.input_checksum
    for task in tasks:
        checksums = expected.get(task.name)
        if not checksums or all(os.stat(span.path).st_ctime_ns < began - 2e9 for span in task.spans):
            continue
        for name, group in groupby(
            bundles(task, job.reading, job.output.shard_bytes), lambda bundle: bundle.shard
        ):
            if checksums.get(name) == reduce(chained, (bundle.checksum() for bundle in group), 0):
                del checksums[name]
            if not checksums:
                break
        else:
            more = " or a file after it" if task.spans[1:] else ""
            raise ValueError(
                f"{task.spans[0].path}{more} has changed since {folder.path} was begun. {ELSEWHERE}"
            )


def _empty_shard(job: Job, folder: Folder, task: Task) -> list[Receipt]:
    """A corpus without rows still gives a folder that opens, and has its columns."""
    rows = {name or "": [] for name in job.reading.columns or ()}  # type: ignore[var-annotated]
    from wordsaw.datasets.column_types import with_type

    rows |= {name: with_type([], job.reading.types[name], name) for name in job.output.keep}
    shard = Shard(folder, job.output, f"{task.name}-000000")
    shard.write(Worked(shard.name, prepared(job, [job.start(rows)])))
    shard.commit(last=True)
    return folder.receipts()
