"""What `encode` and `embed` share: the options of their output, running the job, and its summary."""

import os
import re
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from wordsaw.cli.corpus import corpus_of, reading_of
from wordsaw.cli.options import add_threads_option
from wordsaw.cli.output import add_output_options, output_form, write_json, write_lines
from wordsaw.cli.terminal.figures import amount, counted
from wordsaw.cli.terminal.progress import progress_bar
from wordsaw.columns.threads import thread_count
from wordsaw.datasets.errors import CorpusError
from wordsaw.datasets.shards.budget import share_one_heap
from wordsaw.datasets.shards.job import Output, Work
from wordsaw.datasets.shards.manifest import SKIPPED
from wordsaw.datasets.shards.run import Outcome, Runner, on_threads, run_job
from wordsaw.datasets.shards.writers import WRITERS

TOTALS = ("rows", "null_rows", "tokens", "special_tokens_in_text", "bytes", "input_bytes")


def add_job_options(parser: ArgumentParser, shard_bytes: int) -> None:
    add_threads_option(parser)
    add_output_options(parser, json="write the summary as JSON", draw="show progress, even in a pipe")
    group = parser.add_argument_group("writing")
    group.add_argument("-o", "--output", required=True, metavar="FOLDER", help="new, empty, or this job's")
    group.add_argument("--format", choices=WRITERS, default="parquet", help="default: parquet")
    group.add_argument("--compression", choices=("zstd", "none"), help="default: zstd for Parquet, else none")
    group.add_argument(
        "--keep",
        action="extend",
        type=lambda names: names.split(","),
        default=[],
        metavar="COLUMN[:TYPE],...",
        help="input columns to copy, as in id,label:int64",
    )
    group.add_argument(
        "--shard-size",
        type=size,
        default=shard_bytes,
        metavar="SIZE",
        help=f"input per shard; default: {shard_bytes // 10**6}MB",
    )
    group.add_argument(
        "--skip-bad-rows", action="store_true", help=f"go on past a bad row, and list it in {SKIPPED}"
    )

    group = parser.add_argument_group("beyond one machine")
    group.add_argument("--engine", choices=("local", "ray"), help="default: local, or ray with --ray-address")
    group.add_argument(
        "--ray-address", metavar="ADDRESS", help="join this cluster; default: start a local Ray"
    )


def size(value: str) -> int:
    found = re.fullmatch(r"(\d+\.?\d*) ?([kmg]?)(i?)b?", value.lower())
    count = found and int(float(found[1]) * (1024 if found[3] else 1000) ** " kmg".index(found[2] or " "))
    if not count or count < 1000:
        raise ArgumentTypeError(f"expected a size of at least 1kB, such as 200MB, not {value!r}")
    return count


def uses_ray(args: Namespace) -> bool:
    if args.engine == "local" and args.ray_address:
        raise ValueError("--ray-address is for --engine ray")
    return args.engine == "ray" or bool(args.ray_address)


def runner_of(args: Namespace, threads: int | None, gpus: int = 0, spans: bool = False) -> Runner:
    """Ray with `gpus` for each task, or else this machine with so many `threads`."""
    if not uses_ray(args):
        if spans or thread_count(threads) > 1:  # a job that needs less is spared the import
            share_one_heap()
        return on_threads(threads)
    from wordsaw.datasets.shards.cluster import on_ray

    return partial(on_ray, args.ray_address, args.threads, gpus)


def run_and_sum_up(args: Namespace, load_work: Callable[[], Work], runner: Runner) -> dict[str, Any]:
    started = time.perf_counter()
    kept = [name.rpartition(":") if ":" in name else (name, "", "") for name in args.keep]
    reading = reading_of(args, {name: kind for name, _, kind in kept if kind})
    compression = args.compression or ("zstd" if args.format == "parquet" else "none")
    output = Output(
        args.output,
        args.format,
        None if compression == "none" else compression,
        tuple(name for name, _, _ in kept),
        args.shard_size,
        args.skip_bad_rows,
    )
    with corpus_of(args, without=args.output) as corpus:
        work = load_work()  # after the files are found, since it may take a download
        with progress_bar(corpus.bytes, args.draw or sys.stderr.isatty()) as progress:
            try:
                outcome = run_job(corpus.paths, reading, work, output, runner, progress, corpus.streams)
            except CorpusError as error:
                if not error.skippable or args.skip_bad_rows:
                    raise
                way_on = "Mend it and run the same command to go on, or add --skip-bad-rows."
                raise CorpusError(error.file, error.line, f"{error.cause} {way_on}", error.unit) from None
    facts = summary(outcome, args.output, len(corpus.paths), time.perf_counter() - started)
    if output_form(args) == "json":
        write_json([facts])
    else:
        write_lines(sentences(facts))
    return facts


def summary(outcome: Outcome, folder: str, files: int, seconds: float) -> dict[str, Any]:
    totals = {name: sum(getattr(shard, name) for shard in outcome.shards) for name in TOTALS}
    fresh = totals["input_bytes"] - sum(shard.input_bytes for shard in outcome.earlier)
    shards = {"shards": len(outcome.shards), "earlier_shards": len(outcome.earlier)}
    speed = {"seconds": round(seconds, 3), "mb_per_second": round(fresh / seconds / 1e6, 3)}
    return {"output": folder, "files": files, **totals, "skipped_rows": outcome.skipped_rows} | shards | speed


def sentences(facts: dict[str, Any]) -> Iterator[str]:
    rows, tokens, shards, files = (
        counted(facts[f"{noun}s"], noun) for noun in ("row", "token", "shard", "file")
    )
    nulls = f" ({facts['null_rows']:,} null)" if facts["null_rows"] else ""
    yield f"{rows}{nulls} and {tokens} in {facts['output']}: {shards}, {amount(facts['bytes'])}"
    if facts["earlier_shards"] == facts["shards"]:
        yield "It was already complete."
    else:
        speed = f"{facts['seconds']:.1f} s at {amount(facts['mb_per_second'] * 1e6)}/s"
        resumed = f", resuming after {counted(facts['earlier_shards'], 'shard')}" * bool(
            facts["earlier_shards"]
        )
        yield f"Read {amount(facts['input_bytes'])} from {files} in {speed}{resumed}."
    if facts["skipped_rows"]:
        listing = os.path.join(facts["output"], SKIPPED)
        yield f"Skipped {counted(facts['skipped_rows'], 'bad row')}: see {listing}."
