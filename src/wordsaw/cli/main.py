"""Finds the subcommand, runs it, and tells its errors and warnings in one line each."""

import os
import sys
import warnings
from argparse import SUPPRESS
from collections.abc import Sequence
from importlib import import_module

import wordsaw
from wordsaw.advice import OptionError, respelled
from wordsaw.cli.output import drawing, note
from wordsaw.cli.parser import Parser
from wordsaw.cli.process import exit_status, mend_closed_streams

# Each is a module of `commands` with `configure(parser)` and `run(args)`, whose docstring is its help.
# Only the one that runs is imported.
JOBS = {
    "text": {
        "tokenize": "show the pieces and ids of a text",
        "chunk": "cut long texts into slices that fit a number of tokens",
        "segment": "split text into Chinese words, characters, basic or BLEU tokens",
        "keywords": "find the key words of a Chinese text",
        "case": "convert text to lower or upper case",
    },
    "corpora": {
        "stats": "measure a corpus in tokens: lengths, truncation, unknown words",
        "encode": "turn a corpus into token ids on disk",
        "decode": "turn an encoded corpus back into text",
        "train": "learn a WordPiece vocabulary from a corpus",
    },
    "models": {
        "embed": "turn texts into vectors",
        "rerank": "sort documents by how well they answer a query",
        "classify": "give each text a label",
        "entities": "find the names of people, places and organisations",
        "fill-mask": "predict the words behind [MASK]",
        "answer": "find the answer to a question in a text",
    },
}
COMMANDS = [name for commands in JOBS.values() for name in commands]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default this process's, and return its exit status."""
    mend_closed_streams()
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name not in COMMANDS:
        overview().parse([name])  # prints the help, the version or an error, and exits
        return 2
    # No command multiplies matrices in NumPy, whose threads would spin on the other cores after its import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    parser = Parser(f"wordsaw {name}", None)

    def report(problem: Exception, *place: object) -> None:
        message = one_line(problem)
        advises = isinstance(problem, OptionError | Warning)
        note(f"{parser.prog}: {respelled(message, parser.spell) if advises else message}")

    with warnings.catch_warnings():
        warnings.showwarning = report  # type: ignore[assignment]
        return exit_status(lambda: run_command(name, parser, arguments), report)


def overview() -> Parser:
    listing = [
        "\n".join([f"{job}:", *(f"  {name:<11}{summary}" for name, summary in commands.items())])
        for job, commands in JOBS.items()
    ]
    parser = Parser("wordsaw", "\n\n".join([str(wordsaw.__doc__), *listing]))
    parser.usage, parser.epilog = "wordsaw COMMAND [options]", "Each command has its own --help."
    parser.add_argument("--version", action="version", version=f"wordsaw {wordsaw.__version__}")
    parser.add_argument("command", choices=COMMANDS, help=SUPPRESS)
    return parser


def run_command(name: str, parser: Parser, arguments: list[str]) -> None:
    command = import_module(f"wordsaw.cli.commands.{name.replace('-', '_')}")
    parser.description = command.__doc__
    command.configure(parser)
    args = parser.parse(arguments)
    with drawing(getattr(args, "draw", False)):
        command.run(args)


def one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        message = error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"
    else:
        message = str(error) or type(error).__name__
    return " ".join(line.strip() for line in message.split("\n") if line.strip())
