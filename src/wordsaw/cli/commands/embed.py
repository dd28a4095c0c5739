"""Turn a corpus into shards of vectors, in the order of its rows.

  wordsaw embed 'corpus/*.jsonl' --keep id --chunk 256 --output vectors/

If it is stopped, the same command goes on from there. The shards appear when all are done.
"""

import os
from argparse import ArgumentParser, Namespace

from wordsaw.cli.corpus import add_corpus_options
from wordsaw.cli.inference import add_loading_options
from wordsaw.cli.jobs import add_job_options, run_and_sum_up, runner_of, uses_ray
from wordsaw.cli.options import positive
from wordsaw.datasets.shards.vectors import SHARD_BYTES, EmbedOptions, EmbedWork, ModelChoice, load

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def configure(parser: ArgumentParser) -> None:
    add_corpus_options(parser)
    add_loading_options(parser, DEFAULT_MODEL)
    group = parser.add_argument_group("embedding")
    group.add_argument("--chunk", type=positive, metavar="N", help="a row for each chunk of at most N tokens")
    group.add_argument("--overlap", type=int, default=0, metavar="N", help="tokens that chunks may share")
    group.add_argument("--prompt", metavar="TEXT", help="put before each text, such as 'passage: '")
    group.add_argument("--prompt-name", metavar="NAME", help="one of the model's own prompts")
    group.add_argument("--truncation", action="store_true", help="read only the start of a long text")
    add_job_options(parser, SHARD_BYTES)


def run(args: Namespace) -> None:
    # Ray's workers have another current folder, and one core each. Here, the model uses all the cores.
    name, tokenizer = (
        os.path.abspath(name) if name and os.path.exists(name) else name
        for name in (args.model, args.tokenizer)
    )
    threads = 1 if uses_ray(args) else args.threads
    choice = ModelChoice(name, args.revision, tokenizer, args.device, args.precision, threads)
    options = EmbedOptions(args.prompt, args.prompt_name, args.truncation, args.chunk, args.overlap)
    try:
        run_and_sum_up(
            args, lambda: EmbedWork(choice, options), runner_of(args, 1, int(args.device == "cuda"))
        )
    finally:
        load.cache_clear()
