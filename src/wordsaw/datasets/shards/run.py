"""A corpus to a folder of shards: plan, compare with what the folder holds, do the rest, and finish it."""

import errno
import json
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import wordsaw
from wordsaw.columns.threads import thread_count
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import settled
from wordsaw.datasets.rows import Rows
from wordsaw.datasets.shards.folder import Folder
from wordsaw.datasets.shards.job import CorpusJob, Output, Progress, Work
from wordsaw.datasets.shards.manifest import FORMAT_VERSION, Receipt
from wordsaw.datasets.shards.plan import Input, ShardTask, plan
from wordsaw.datasets.shards.pool import ShardPool
from wordsaw.datasets.shards.resuming import refuse_another_job, shards_to_keep
from wordsaw.datasets.shards.shard import ShardDraft, Worked, prepared

#: Makes the shards of some tasks, on this machine or on a cluster.
Runner = Callable[[CorpusJob, Sequence[ShardTask], Progress], None]


class Outcome(NamedTuple):
    shards: list[Receipt]
    earlier: list[Receipt]  # those that were there before this run
    skipped_rows: int


def on_threads(threads: int | None) -> Runner:
    return lambda job, tasks, progress: ShardPool(job, tasks, thread_count(threads), progress).run()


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
    tasks = plan(paths, [file.bytes for file in inputs], job.reading, output.shard_bytes)
    named = [file._replace(path="-", modified_ns=0) if file.path in streams else file for file in inputs]
    record, folder = _record(job, named), Folder(output.folder, output.format)
    with folder.held():
        kept: list[Receipt] = []
        if earlier := folder.earlier():
            refuse_another_job(folder, earlier, record)
            made = folder.earlier_receipts(earlier)
            kept = shards_to_keep(job, folder, tasks, earlier, record, made)
            kept = [receipt for receipt in kept if folder.find(folder.name_of(receipt))]
            if earlier.finished and len(kept) == len(made):
                folder.clear_work()
                return Outcome(made, made, earlier.record.get("skipped_rows", 0))
        try:
            folder.begin(record, kept)
            runner(job, tasks, progress)
            for path, before in zip(paths, inputs, strict=True):
                if Input.of(path) != before:
                    raise ValueError(f"{path} changed while it was read. Run the same command to go on.")
            receipts = folder.receipts() or _empty_shard(job, folder, tasks[0])
            return Outcome(receipts, kept, folder.finish(record, receipts))
        except BaseException as error:
            folder.abandon()
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                cause = f"{os.strerror(error.errno)}. Make room, then run the same command to go on."
                raise OSError(error.errno, cause, folder.path) from None
            raise


def _job(paths: list[str], reading: Reading, work: Work, output: Output) -> CorpusJob:
    keep = tuple(dict.fromkeys(output.keep))
    if clash := [name for name in keep if name in work.makes or not name]:
        raise ValueError(f"cannot keep a column called {clash[0]!r}. Rename it, or leave it out.")
    if output.compression and output.format == "numpy":
        raise ValueError("NumPy files cannot be compressed. Choose Parquet or Arrow for that.")
    texts = (None, work.pair) if work.pair else (None,)
    reading = settled(paths, reading._replace(columns=(*texts, *keep), texts=texts), output.skip_bad_rows)
    return CorpusJob(work, reading, output._replace(keep=keep, folder=os.path.abspath(output.folder)))


def _record(job: CorpusJob, inputs: list[Input]) -> dict[str, Any]:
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


def _empty_shard(job: CorpusJob, folder: Folder, task: ShardTask) -> list[Receipt]:
    """A corpus without rows still gives a folder that opens, and has its columns."""
    rows: Rows = {name or "": [] for name in job.reading.columns or ()}
    if job.output.keep:
        import pyarrow

        rows |= {name: pyarrow.nulls(0, job.reading.types[name]) for name in job.output.keep}
    shard = ShardDraft(folder, job.output, f"{task.name}-000000")
    shard.write(Worked(shard.name, prepared(job, [job.start(rows)])), lambda size: None)
    shard.commit(last=True)
    return folder.receipts()
