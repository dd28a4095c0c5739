"""Turn a corpus into shards of token ids, in the order of its rows.

  wordsaw encode 'corpus/*.jsonl.gz' --model google-bert/bert-base-uncased --output ids/

If it is stopped, the same command goes on from there. The folder is complete once it has _manifest.json.
"""

import re
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from typing import Any

from wordsaw.cli.corpus import add_corpus_options, corpus_of, reading_of
from wordsaw.cli.options import add_threads_option, add_tokenizer_options, load_tokenizer, positive
from wordsaw.cli.output import add_output_options, output_form, write_json, write_lines
from wordsaw.cli.terminal.figures import amount, counted
from wordsaw.cli.terminal.progress import progress_bar
from wordsaw.datasets.encoding import EncodeOptions
from wordsaw.datasets.shards.ids import EncodeWork
from wordsaw.datasets.shards.job import SHARD_BYTES, Output
from wordsaw.datasets.shards.run import Outcome, Runner, on_threads, run_job
from wordsaw.datasets.shards.writers import WRITERS


def configure(parser: ArgumentParser) -> None:
    add_corpus_options(parser)
    add_tokenizer_options(parser)
    add_threads_option(parser)
    add_output_options(parser)

    group = parser.add_argument_group("encoding")
    group.add_argument("--pair", metavar="COLUMN", help="the second text of each pair")
    group.add_argument(
        "--max-length", type=positive, metavar="N", help="cut rows to N tokens; default: no cut"
    )
    group.add_argument(
        "--truncation",
        choices=("longest_first", "only_first", "only_second"),
        default="longest_first",
        help="which text of a pair is cut",
    )
    group.add_argument("--windows", action="store_true", help="keep what --max-length cuts, as further rows")
    group.add_argument("--stride", type=int, default=0, metavar="N", help="tokens that windows share")
    group.add_argument("--offsets", action="store_true", help="add each token's span in the text")
    group.add_argument("--no-special-tokens", action="store_true", help="leave out [CLS] and [SEP]")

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
        "--shard-size", type=size, default=SHARD_BYTES, metavar="SIZE", help="input per shard; default: 64MB"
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


def run(args: Namespace) -> None:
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
    )
    special = not args.no_special_tokens
    options = EncodeOptions(
        special, args.max_length, args.truncation, args.windows, args.stride, args.offsets
    )
    runner = runner_of(args)
    with corpus_of(args, without=args.output) as corpus:
        work = EncodeWork(load_tokenizer(args), options, args.pair)
        with progress_bar(corpus.bytes, args.draw or sys.stderr.isatty()) as progress:
            outcome = run_job(corpus.paths, reading, work, output, runner, progress, corpus.streams)
    facts = summary(outcome, args.output, len(corpus.paths), time.perf_counter() - started)
    if output_form(args) == "json":
        write_json([facts])
    else:
        write_lines(sentences(facts))


def runner_of(args: Namespace) -> Runner:
    if args.engine == "local" and args.ray_address:
        raise ValueError("--ray-address is for --engine ray")
    if args.engine != "ray" and not args.ray_address:
        return on_threads(args.threads)
    from wordsaw.datasets.shards.cluster import on_ray

    return partial(on_ray, args.ray_address, args.threads)


def summary(outcome: Outcome, folder: str, files: int, seconds: float) -> dict[str, Any]:
    totals = {
        name: sum(getattr(shard, name) for shard in outcome.shards)
        for name in ("rows", "null_rows", "tokens", "bytes", "input_bytes")
    }
    fresh = totals["input_bytes"] - sum(shard.input_bytes for shard in outcome.earlier)
    shards = {"shards": len(outcome.shards), "earlier_shards": len(outcome.earlier)}
    speed = {"seconds": round(seconds, 3), "mb_per_second": round(fresh / seconds / 1e6, 1)}
    return {"output": folder, "files": files} | totals | shards | speed


def sentences(facts: dict[str, Any]) -> list[str]:
    rows, tokens, shards, files = (
        counted(facts[f"{noun}s"], noun) for noun in ("row", "token", "shard", "file")
    )
    nulls = f" ({facts['null_rows']:,} null)" if facts["null_rows"] else ""
    result = f"{rows}{nulls} and {tokens} in {facts['output']}: {shards}, {amount(facts['bytes'])}"
    if facts["earlier_shards"] == facts["shards"]:
        return [result, "It was already complete."]
    speed = f"{facts['seconds']:.1f} s at {facts['mb_per_second']:,.0f} MB/s"
    resumed = (
        f", resuming after {counted(facts['earlier_shards'], 'shard')}" if facts["earlier_shards"] else ""
    )
    return [result, f"Read {amount(facts['input_bytes'])} from {files} in {speed}{resumed}."]
