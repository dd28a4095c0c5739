"""A corpus to a folder of shards: plan, compare with what the folder holds, do the rest, and seal it."""

import errno
import json
import os
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import wordsaw
from wordsaw.columns.threads import thread_count
from wordsaw.datasets.encoding import MADE, Encoding
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import read_rows
from wordsaw.datasets.rows import with_type
from wordsaw.datasets.shards.folder import ELSEWHERE, FORMAT_VERSION, Folder, Receipt
from wordsaw.datasets.shards.plan import Input, Task, bundles, chained, plan
from wordsaw.datasets.shards.tasks import Crew, Encoded, Job, Progress, Shard
from wordsaw.datasets.shards.writers import ENDINGS, WRITERS

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

SHARD_BYTES = 64_000_000
#: Makes the shards of some tasks, on this machine or on a cluster.
Engine = Callable[[Job, Sequence[Task], Progress], None]


class Output(NamedTuple):
    """What to write, and where."""

    folder: str
    format: str = "parquet"
    compression: str | None = None
    keep: tuple[str, ...] = ()
    shard_bytes: int = SHARD_BYTES


class Outcome(NamedTuple):
    shards: list[Receipt]
    earlier: list[Receipt]  # those that were there before this run


def on_threads(threads: int | None) -> Engine:
    return lambda job, tasks, progress: Crew(job, tasks, thread_count(threads), progress).run()


def encode_corpus(
    paths: Sequence[str],
    reading: Reading,
    tokenizer: "Tokenizer",
    encoding: Encoding,
    pair: str | None,
    output: Output,
    engine: Engine,
    progress: Progress = lambda size, earlier: None,
    streams: Sequence[str] = (),
) -> Outcome:
    """Encode the files, or what an earlier run left of them. `streams` are those saved from a pipe."""
    paths = list(map(os.path.abspath, paths))
    inputs = list(map(Input.of, paths))
    job = _job(paths, reading, tokenizer, encoding, pair, output)
    tasks = plan(paths, [file.bytes for file in inputs], job.reading, job.shard_bytes)
    named = [file._replace(path="-", modified_ns=0) if file.path in streams else file for file in inputs]
    record, folder = _record(job, named), job.folder
    with folder.held():
        receipts, began = folder.inspect(record)
        earlier = list(filter(folder.has, receipts))
        _check_contents(job, tasks, earlier, began)
        if folder.is_finished(receipts):
            folder.clear_work()
            return Outcome(receipts, receipts)
        try:
            folder.begin(record, earlier)
            engine(job, tasks, progress)
            for path, before in zip(paths, inputs, strict=True):
                if Input.of(path) != before:
                    raise ValueError(f"{path} changed while it was read. {ELSEWHERE}")
            receipts = folder.receipts() or _empty_shard(job, tasks[0])
            folder.finish(record, receipts)
        except BaseException as error:
            folder.abandon()
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                cause = f"{os.strerror(error.errno)}. Make room, then run the same command to go on."
                raise OSError(error.errno, cause, folder.path) from None
            raise
    return Outcome(receipts, earlier)


def _job(
    paths: list[str],
    reading: Reading,
    tokenizer: "Tokenizer",
    encoding: Encoding,
    pair: str | None,
    output: Output,
) -> Job:
    keep = tuple(dict.fromkeys(output.keep))
    if clash := [name for name in keep if name in MADE or not name]:
        raise ValueError(f"cannot keep a column called {clash[0]!r}. Rename it, or leave it out.")
    if output.compression and output.format == "numpy":
        raise ValueError("NumPy files cannot be compressed. Choose Parquet or Arrow for that.")
    encoding.check(tokenizer, pair is not None)
    texts = (None, pair) if pair else (None,)
    reading = reading._replace(columns=(*texts, *keep), texts=texts)
    if untyped := [name for name in keep if name not in reading.types]:
        from wordsaw.datasets.export import SAMPLE_ROWS, column_type
        from wordsaw.datasets.stages import at_least

        # All shards need one schema, so the first rows settle it.
        sample = next(at_least(read_rows(paths, reading), SAMPLE_ROWS), {})
        reading = reading._replace(
            types={**reading.types, **{name: column_type(sample.get(name, [])) for name in untyped}}
        )
    folder = Folder(output.folder, ENDINGS[output.format])
    return Job(
        tokenizer,
        reading,
        encoding,
        pair,
        keep,
        output.format,
        output.compression,
        output.shard_bytes,
        folder,
    )


def _record(job: Job, inputs: list[Input]) -> dict[str, Any]:
    """All that decides the output, as it comes back from JSON."""
    reading = job.reading
    options = {
        "format": job.format,
        "compression": job.compression,
        "shard_bytes": job.shard_bytes,
        "column": reading.column,
        "pair": job.pair,
        "keep": [[name, str(reading.types[name])] for name in job.keep],
        **job.encoding._asdict(),
        "truncation_side": job.tokenizer.truncation_side,
        "input_format": reading.format,
        **{name: getattr(reading, name) for name in ("encoding", "delimiter", "header_line", "quoting")},
    }
    tokenizer = job.tokenizer
    record = {
        "format": "wordsaw-ids",
        "version": FORMAT_VERSION,
        "wordsaw": wordsaw.__version__,
        "tokenizer": {
            "name": tokenizer.name_or_path,
            "fingerprint": tokenizer.fingerprint,
            "tokens": len(tokenizer),
            "pad_id": tokenizer.pad_token_id,
        },
        "options": options,
        "inputs": [file._asdict() for file in inputs],
    }
    return json.loads(json.dumps(record))  # type: ignore[no-any-return]


def _check_contents(job: Job, tasks: Sequence[Task], earlier: Sequence[Receipt], began: int) -> None:
    """An edit can keep a file's size and date. So if it was touched at all, read the done part again."""
    expected: dict[str, dict[str, int]] = {}
    for receipt in filter(lambda receipt: receipt.rows, earlier):
        name = receipt.name.removesuffix(job.folder.ending)
        expected.setdefault(name.rpartition("-")[0], {})[name] = receipt.input_checksum
    for task in tasks:
        checksums = expected.get(task.name)
        if not checksums or all(os.stat(span.path).st_ctime_ns < began - 2e9 for span in task.spans):
            continue
        for name, group in groupby(bundles(task, job.reading, job.shard_bytes), lambda bundle: bundle.shard):
            if checksums.get(name) == reduce(chained, (bundle.checksum() for bundle in group), 0):
                del checksums[name]
            if not checksums:
                break
        else:
            more = " or a file after it" if task.spans[1:] else ""
            raise ValueError(
                f"{task.spans[0].path}{more} has changed since {job.folder.path} was begun. {ELSEWHERE}"
            )


def _empty_shard(job: Job, task: Task) -> list[Receipt]:
    """A corpus without rows still gives a folder that opens, and has its columns."""
    rows = {name or "": [] for name in job.reading.columns or ()}  # type: ignore[var-annotated]
    rows |= {name: with_type([], job.reading.types[name], name) for name in job.keep}
    shard = Shard(job, f"{task.name}-000000")
    shard.write(Encoded(shard.name, WRITERS[job.format].prepare([job.encode(rows)]), (0, 0, 0, 0), 0))
    shard.commit(last=True)
    return job.folder.receipts()
