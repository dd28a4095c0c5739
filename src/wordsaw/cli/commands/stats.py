"""Measure a corpus in tokens: how long its rows are, what a limit would cut, and which words are unknown.

wordsaw stats corpus/ --model google-bert/bert-base-uncased --max-length 128,512
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from wordsaw.cli.corpus import add_corpus_options, corpus_of, reading_of
from wordsaw.cli.options import add_threads_option, add_tokenizer_options, load_tokenizer, positive
from wordsaw.cli.output import add_output_options, console, output_form, visible, write_json, write_lines
from wordsaw.cli.terminal.figures import counted
from wordsaw.cli.terminal.progress import progress_bar
from wordsaw.datasets.readers.formats import reader_for

if TYPE_CHECKING:
    from wordsaw.datasets.statistics import Statistics

PERCENTILES = (50, 75, 90, 95, 99)
BAR_WIDTH = 40


def configure(parser: ArgumentParser) -> None:
    add_corpus_options(parser)
    add_tokenizer_options(parser)
    add_threads_option(parser)
    add_output_options(parser)
    parser.add_argument(
        "--max-length",
        action="extend",
        type=lambda lengths: list(map(positive, lengths.split(","))),
        metavar="N,...",
        help="show what these limits would cut; default: the model's, or 512",
    )
    parser.add_argument("--top", type=positive, default=10, metavar="N", help="unknown words to list (10)")
    parser.add_argument("--no-special-tokens", action="store_true", help="do not count [CLS] and [SEP]")


def run(args: Namespace) -> None:
    from wordsaw.datasets.statistics import Statistics

    reading = reading_of(args, {})._replace(columns=(None,), texts=(None,))
    with corpus_of(args) as corpus:
        tokenizer = load_tokenizer(args)
        statistics = Statistics(tokenizer, not args.no_special_tokens, args.threads)
        with progress_bar(corpus.bytes, sys.stderr.isatty()) as progress:
            for path in corpus.paths:
                reader = reader_for(path, reading)
                for block in reader.blocks():
                    reader.process(block, lambda rows: statistics.add(rows[""]))
                    progress(block.consumed, False)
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
    yield "\nTokens per row", "bold"
    points = {"min": facts["min"], **{f"{key}%": value for key, value in facts["percentiles"].items()}}
    spread = "  ".join(f"{name} {length:,}" for name, length in (points | {"max": facts["max"]}).items())
    yield f"  mean {facts['mean']:,.1f}  {spread}", ""
    tallest = max((entry["rows"] for entry in facts["histogram"]), default=1)
    width = 2 * len(f"{2 * facts['max']:,}") + 1
    for entry in facts["histogram"]:
        lengths, bar = f"{entry['min']:,}-{entry['max']:,}", "█" * -(-BAR_WIDTH * entry["rows"] // tallest)
        counts = f"{entry['rows']:>{len(f'{tallest:,}')},} {entry['rows'] / rows:6.1%}"
        yield f"  {lengths:>{width}}  {counts}  {bar}".rstrip(), "cyan"
    yield "\nTruncation", "bold"
    for cut in facts["cut"]:
        loss = f"{counted(cut['tokens'], 'token')} ({cut['tokens'] / tokens:.1%})"
        longer = f"{counted(cut['rows'], 'row')} ({cut['rows'] / rows:.1%})"
        yield f"  {cut['max_length']:,} cuts {longer} and loses {loss}", ""
    yield f"\nUnknown: {counted(facts['unknown_tokens'], 'token')} ({facts['unknown_rate']:.3%})", "bold"
    width = len(f"{facts['unknown_tokens']:,}")
    for entry in facts["unknown_words"]:
        yield f"  {entry['count']:>{width},}  {' '.join(visible(entry['word']).split())}", ""
    if not facts["unknown_words_exact"]:
        yield "  There were too many unknown words to keep all, so these counts may be low.", "dim"
