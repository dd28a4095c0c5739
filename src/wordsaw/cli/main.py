"""Finds the subcommand, runs it, and turns whatever stops it into an exit status."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import NoReturn

import wordsaw
from wordsaw.cli.output import note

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
# What a shell reports for a program that SIGINT or SIGPIPE ended.
INTERRUPTED, PIPE_CLOSED = 130, 141


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        note(f"{self.prog}: {message}. See {self.prog} --help.")
        raise SystemExit(2)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default this process's, and return its exit status."""
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name not in COMMANDS:
        overview().parse_args([name])  # prints the help, the version or an error, and exits
        return 2
    # No command multiplies matrices in NumPy, whose threads would spin on the other cores after its import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return exit_status(f"wordsaw {name}", lambda: run_command(name, arguments))


def overview() -> Parser:
    listing = [
        "\n".join([f"{job}:", *(f"  {name:<11}{summary}" for name, summary in commands.items())])
        for job, commands in JOBS.items()
    ]
    parser = Parser(
        prog="wordsaw",
        usage="wordsaw COMMAND [options]",
        description="\n\n".join([str(wordsaw.__doc__), *listing]),
        epilog="Each command has its own --help.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"wordsaw {wordsaw.__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=SUPPRESS)
    return parser


def run_command(name: str, arguments: list[str]) -> None:
    command = import_module(f"wordsaw.cli.commands.{name.replace('-', '_')}")
    # With no width stated, argparse imports `shutil` and its compression libraries at each start.
    formatter = partial(RawDescriptionHelpFormatter, width=100)
    parser = Parser(prog=f"wordsaw {name}", description=command.__doc__, formatter_class=formatter)
    command.configure(parser)
    # Options may stand between texts, but `parse_intermixed_args` loses a "--" in some Python versions.
    parse = parser.parse_args if "--" in arguments else parser.parse_intermixed_args
    command.run(parse(arguments))
    sys.stdout.flush()


def exit_status(program: str, work: Callable[[], None]) -> int:
    try:
        work()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        discard_output()
        return PIPE_CLOSED
    except Exception as error:
        if os.environ.get("WORDSAW_TRACEBACK"):
            raise
        note(f"{program}: {one_line(error)}")
        try:
            sys.stdout.flush()
        except OSError:
            discard_output()
        return 1
    return 0


def discard_output() -> None:
    """Python flushes standard output at exit, which would fail again, and loudly."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        message = error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"
    else:
        message = str(error) or type(error).__name__
    return " ".join(line.strip() for line in message.split("\n") if line.strip())
