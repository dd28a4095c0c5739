"""Options that several commands take: which model, which encoding, and how many threads."""

import os
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import _ArgumentGroup

    from wordsaw.tokenizer.tokenizer import Tokenizer

BUILT_IN = "bert-base-multilingual-cased"
BUILT_IN_FILE = os.path.join(os.path.dirname(__file__), "data", "vocab.txt")


def positive(value: str) -> int:
    """An argument type for counts."""
    if not value.isdecimal() or int(value) < 1:
        raise ArgumentTypeError(f"expected a whole number of at least 1, not {value!r}")
    return int(value)


def encoding(name: str) -> str:
    """An argument type for the name of a character set."""
    try:
        "".encode(name)
    except (LookupError, UnicodeError):
        raise ArgumentTypeError(f"expected one such as utf-16, gb18030 or cp1252, not {name!r}") from None
    return name


def add_encoding_option(parser: "ArgumentParser | _ArgumentGroup") -> None:
    parser.add_argument(
        "--encoding", type=encoding, metavar="NAME", help="such as gb18030 or utf-16; default: utf-8"
    )


def add_threads_option(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=positive, metavar="N", help="default: all cores")


def add_model_options(parser: ArgumentParser, default: str | None = None) -> None:
    """`--model` and `--revision`. Without a `default`, which the help names, `--model` is required."""
    parser.add_argument(
        "-m",
        "--model",
        required=default is None,
        metavar="NAME",
        help="a Hugging Face name, a folder or a file" + (f" (default: {default})" if default else ""),
    )
    parser.set_defaults(model=default)
    parser.add_argument("--revision", help="the branch, tag or commit of a Hugging Face model")


def add_tokenizer_options(parser: ArgumentParser, default: str | None = None) -> None:
    """The options that `load_tokenizer` reads."""
    add_model_options(parser, default)
    parser.add_argument(
        "--lower-case",
        action=BooleanOptionalAction,
        help="whether the model lower-cases, for a vocab.txt with no settings beside it",
    )


def add_built_in_options(parser: ArgumentParser) -> None:
    """The same options, for a command that falls back on the vocabulary in the package."""
    add_tokenizer_options(parser, default=f"the built-in {BUILT_IN}")
    parser.set_defaults(model=BUILT_IN_FILE)


def vocabulary_line(args: Namespace) -> str:
    built_in = f"{BUILT_IN} (built in; --model picks another)"
    return f"Vocabulary: {built_in if args.model == BUILT_IN_FILE else args.model}"


def load_tokenizer(args: Namespace) -> "Tokenizer":
    from wordsaw.tokenizer.tokenizer import Tokenizer

    if args.model == BUILT_IN_FILE and args.revision:
        raise ValueError("the built-in vocabulary has no revisions. Name a model with --model.")
    stated = {"revision": args.revision, "do_lower_case": args.lower_case}
    options = {name: value for name, value in stated.items() if value is not None}
    return Tokenizer.from_pretrained(args.model, **options)
