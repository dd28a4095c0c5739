"""Measure a corpus in tokens: row lengths, what a limit would cut, and which words are split or unknown.

  wordsaw stats corpus/ --model google-bert/bert-base-uncased --max-length 128,512
  wordsaw stats ids/

A folder that `wordsaw encode` wrote is measured by its ids, and needs no --model.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from wordsaw.cli.corpus import add_corpus_options, corpus_of, reading_of
from wordsaw.cli.options import add_threads_option, add_tokenizer_options, load_tokenizer, positive
from wordsaw.cli.output import add_output_options, output_form, write_json, write_lines
from wordsaw.cli.terminal.figures import counted
from wordsaw.cli.terminal.progress import progress_bar
from wordsaw.cli.terminal.screen import console, visible
from wordsaw.datasets.readers.formats import reader_for, settled
from wordsaw.datasets.shards.manifest import IDS, MANIFEST, checked_manifest

if TYPE_CHECKING:
    from wordsaw.datasets.statistics import Statistics

PERCENTILES = (50, 75, 90, 95, 99)
BAR_WIDTH = 40


def configure(parser: ArgumentParser) -> None:
    add_corpus_options(parser)
    add_tokenizer_options(parser, default="")
    add_threads_option(parser)
    add_output_options(parser, json="write the figures as one JSON object")
    parser.add_argument(
        "--max-length",
        action="extend",
        type=lambda lengths: list(map(positive, lengths.split(","))),
        metavar="N,...",
        help="show what these limits would cut; default: the model's, or 512",
    )
    parser.add_argument("--top", type=positive, default=10, metavar="N", help="words in each list (10)")
    parser.add_argument("--no-special-tokens", action="store_true", help="do not count [CLS] and [SEP]")


def run(args: Namespace) -> None:
    options = encode_options(args)
    statistics = measure_texts(args) if options is None else measure_ids(args, options)
    tokenizer = statistics.tokenizer
    limits = args.max_length or [tokenizer.model_max_length if tokenizer.model_max_length < 1 << 31 else 512]
    facts = report(statistics, limits, args.top)
    if output_form(args) == "json":
        write_json([facts])
    elif output_form(args) == "plain":
        write_lines(line for line, _ in lines(facts))
    else:
        screen = console()
        for line, style in lines(facts):
            screen.print(line, style=style, soft_wrap=True)


def encode_options(args: Namespace) -> dict[str, Any] | None:
    """Those of the input, if it is a folder of ids. One that kept its texts goes with any model."""
    if len(args.inputs) != 1 or args.column or not os.path.exists(os.path.join(args.inputs[0], MANIFEST)):
        return None
    manifest, _ = checked_manifest(args.inputs[0])
    options: dict[str, Any] = manifest["options"]
    has_texts = "text" in (name.lower() for name, _ in options["keep"])
    return options if manifest["format"] == IDS and not (has_texts and args.model) else None


def measure_texts(args: Namespace) -> "Statistics":
    from wordsaw.datasets.statistics import Statistics

    reading = reading_of(args, {})._replace(columns=(None,), texts=(None,))
    with corpus_of(args) as corpus:
        if not args.model:
            raise ValueError("texts are measured with a tokenizer. Name it with --model.")
        tokenizer, reading = load_tokenizer(args), settled(corpus.paths, reading)
        special = 0 if args.no_special_tokens else tokenizer.num_special_tokens_to_add()
        statistics = Statistics(tokenizer, special, args.threads)
        with progress_bar(corpus.bytes, sys.stderr.isatty()) as progress:
            for path in corpus.paths:
                reader = reader_for(path, reading)
                for block in reader.blocks():
                    for texts in reader.process(block, lambda rows: rows[""]):
                        statistics.add_texts(texts)
                    progress(block.consumed, False)
    return statistics


def measure_ids(args: Namespace, options: dict[str, Any]) -> "Statistics":
    from wordsaw.datasets.encoded_corpus import EncodedCorpus
    from wordsaw.datasets.statistics import Statistics

    corpus = EncodedCorpus(args.inputs[0], load_tokenizer(args) if args.model else None)
    special = (
        corpus.tokenizer.num_special_tokens_to_add(bool(options["pair"])) * options["add_special_tokens"]
    )
    statistics = Statistics(corpus.tokenizer, 0 if args.no_special_tokens else special, args.threads)
    with progress_bar(4 * corpus.tokens, sys.stderr.isatty()) as progress:
        for ids in corpus.ids():
            statistics.add_ids(ids, special)
            progress(ids.values.nbytes, False)
    return statistics


def report(statistics: "Statistics", limits: list[int], top: int) -> dict[str, Any]:
    return {
        "rows": statistics.rows + statistics.null_rows,
        "null_rows": statistics.null_rows,
        "tokens": statistics.tokens,
        "mean": statistics.tokens / max(statistics.rows, 1),
        "min": statistics.percentile(0),
        "max": statistics.percentile(100),
        "percentiles": {str(percent): statistics.percentile(percent) for percent in PERCENTILES},
        "histogram": [
            {"min": least, "max": most, "rows": rows} for least, most, rows in statistics.histogram()
        ],
        "cut": [statistics.cut(limit)._asdict() for limit in limits],
        "costly_words": [
            {"word": word, "count": count, "extra_pieces": extra, "pieces": pieces}
            for word, pieces, count, extra in statistics.costly_words.costliest(top)
        ],
        "costly_words_exact": statistics.costly_words.exact,
        "unknown_tokens": statistics.unknown_tokens,
        "unknown_rate": statistics.unknown_rate,
        "unknown_words": [
            {"word": word, "count": count} for word, count in statistics.commonest_unknown(top)
        ],
        "unknown_words_exact": statistics.exact_words,
    }


def lines(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The report's lines, each with its style in a terminal."""
    rows, tokens = max(facts["rows"] - facts["null_rows"], 1), max(facts["tokens"], 1)
    nulls = f" ({facts['null_rows']:,} null)" if facts["null_rows"] else ""
    yield f"{counted(facts['rows'], 'row')}{nulls}, {counted(facts['tokens'], 'token')}", "bold"
    yield from heading("Tokens per row")
    points = {"min": facts["min"], **{f"{key}%": value for key, value in facts["percentiles"].items()}}
    spread = "  ".join(f"{name} {length:,}" for name, length in (points | {"max": facts["max"]}).items())
    yield f"  mean {facts['mean']:,.1f}  {spread}", ""
    tallest = max((entry["rows"] for entry in facts["histogram"]), default=1)
    width = 2 * len(f"{2 * facts['max']:,}") + 1
    for entry in facts["histogram"]:
        lengths, bar = f"{entry['min']:,}-{entry['max']:,}", "█" * -(-BAR_WIDTH * entry["rows"] // tallest)
        counts = f"{entry['rows']:>{len(f'{tallest:,}')},} {entry['rows'] / rows:6.1%}"
        yield f"  {lengths:>{width}}  {counts}  {bar}".rstrip(), "cyan"
    yield from heading("Truncation")
    for cut in facts["cut"]:
        loss = f"{counted(cut['tokens'], 'token')} ({cut['tokens'] / tokens:.1%})"
        longer = f"{counted(cut['rows'], 'row')} ({cut['rows'] / rows:.1%})"
        yield f"  {cut['max_length']:,} cuts {longer} and loses {loss}", ""
    yield from word_lists(facts)


def word_lists(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    too_many = "  There were too many such words to keep all, so these counts may be low."
    if costly := facts["costly_words"]:
        yield from heading("Extra pieces, by word")
        width = len(f"{costly[0]['extra_pieces']:,}")
        for entry in costly:
            word, pieces = (
                " ".join(visible(text).split()) for text in (entry["word"], " ".join(entry["pieces"]))
            )
            yield f"  {entry['extra_pieces']:>{width},}  {word}: {entry['count']:,} x {pieces}", ""
        if not facts["costly_words_exact"]:
            yield too_many, "dim"
    yield from heading(f"Unknown: {counted(facts['unknown_tokens'], 'token')} ({facts['unknown_rate']:.3%})")
    width = len(f"{facts['unknown_tokens']:,}")
    for entry in facts["unknown_words"]:
        yield f"  {entry['count']:>{width},}  {' '.join(visible(entry['word']).split())}", ""
    if not facts["unknown_words_exact"]:
        yield too_many, "dim"


def heading(text: str) -> list[tuple[str, str]]:
    return [("", ""), (text, "bold")]
