"""Split texts into Chinese words, characters, basic tokens or BLEU tokens.

One line comes out for each text. A pipe gets the parts with spaces between them, and a terminal with slashes.

  wordsaw segment 他来到了网易杭研大厦
  wordsaw segment --tags 我爱北京天安门
  wordsaw segment --mode search --user-dict terms.txt --file corpus.txt > words.txt
  wordsaw segment --into bleu --file translation.txt
"""

from argparse import ArgumentParser, Namespace, _ActionsContainer
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from wordsaw.cli.options import add_threads_option
from wordsaw.cli.output import add_output_options, output_form, write_json, write_lines, write_rows
from wordsaw.cli.reading import add_input_options, read_blocks

if TYPE_CHECKING:
    from wordsaw.chinese.segmenter import Segmenter
    from wordsaw.columns.ragged import Ragged

# The options that apply to one kind of part only.
OWN_OPTIONS = {
    "words": ("mode", "tags", "no_hmm", "user_dict", "dictionary"),
    "characters": ("sacrebleu",),
    "basic": ("lower_case", "keep_whitespace", "normalization_form", "never_split"),
    "bleu": (),
}


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument(
        "--into",
        choices=tuple(OWN_OPTIONS),
        default="words",
        help="words: jieba's (the default); characters: Chinese ones set apart; basic: BERT's tokens before "
        "WordPiece; bleu: sacreBLEU's zh tokens",
    )
    parser.add_argument("-d", "--delimiter", metavar="TEXT", help="what to write between the parts")
    add_threads_option(parser)
    add_output_options(parser)

    words = parser.add_argument_group("with --into words")
    words.add_argument(
        "--mode",
        choices=("accurate", "full", "search"),
        help="accurate: the likeliest words (the default); full: every dictionary word; search: the "
        "likeliest words and the short words within them",
    )
    words.add_argument("--no-hmm", action="store_true", help="do not guess words that the dictionary lacks")
    words.add_argument("--tags", action="store_true", help="give each word's part of speech, as word/tag")
    add_dictionary_options(words)

    characters = parser.add_argument_group("with --into characters")
    characters.add_argument("--sacrebleu", action="store_true", help="use sacreBLEU's character ranges")

    basic = parser.add_argument_group("with --into basic")
    basic.add_argument("--lower-case", action="store_true", help="fold case and strip accents")
    basic.add_argument("--keep-whitespace", action="store_true", help="make runs of white space tokens")
    basic.add_argument("--normalization-form", choices=("NFC", "NFKC", "NFD", "NFKD"), help="default: none")
    basic.add_argument("--never-split", action="append", metavar="WORD", help="keep it whole; repeatable")


def add_dictionary_options(options: _ActionsContainer) -> None:
    """The options that `load_segmenter` reads."""
    options.add_argument("-u", "--user-dict", action="append", metavar="FILE", help="add words; repeatable")
    options.add_argument("--dictionary", metavar="FILE", help="replace the main dictionary")


def run(args: Namespace) -> None:
    check_options(args)
    delimiter = args.delimiter
    if delimiter is None:
        delimiter = " / " if output_form(args) == "terminal" and not args.tags else " "
    blocks = read_blocks(args)
    if args.tags:
        tag = partial(load_segmenter(args).tag, HMM=not args.no_hmm)
        for texts in blocks:
            write_tagged(map(tag, texts), delimiter, args.json)
    elif args.into in ("words", "basic"):
        split = word_splitter(args) if args.into == "words" else basic_splitter(args)
        for texts in blocks:
            write_rows(split(texts), args.json, delimiter)
    else:
        for texts in blocks:
            write_spaced(texts, delimiter, args)


def check_options(args: Namespace) -> None:
    for kind, options in OWN_OPTIONS.items():
        for option in options:
            if kind != args.into and getattr(args, option):
                raise ValueError(f"--{option.replace('_', '-')} applies only with --into {kind}")
    if args.tags and args.mode not in (None, "accurate"):
        raise ValueError(f"the words of --mode {args.mode} have no tags. Pass one or the other.")
    if args.json and args.delimiter is not None:
        raise ValueError("JSON has no place for --delimiter. Pass one or the other.")


def load_segmenter(args: Namespace) -> "Segmenter":
    from wordsaw.chinese.segmenter import Segmenter

    segmenter = Segmenter(args.dictionary)
    for path in args.user_dict or ():
        segmenter.load_userdict(path)
    return segmenter


def word_splitter(args: Namespace) -> Callable[[list[str]], "Ragged[str]"]:
    cut = load_segmenter(args).cut_batch
    full, search = args.mode == "full", args.mode == "search"
    return lambda texts: cut(texts, args.threads, cut_all=full, search=search, HMM=not args.no_hmm)


def basic_splitter(args: Namespace) -> Callable[[list[str]], "Ragged[str]"]:
    from wordsaw.tokenizer.basic import BasicTokenizer

    basic = BasicTokenizer(
        args.lower_case, args.keep_whitespace, args.normalization_form, never_split=args.never_split or ()
    )
    return partial(basic.tokenize_batch, threads=args.threads)


def write_tagged(rows: Iterable[list[tuple[str, str]]], delimiter: str, as_json: bool) -> None:
    if as_json:
        write_json(rows)
    else:
        write_lines(delimiter.join(map("/".join, row)) for row in rows)


def write_spaced(texts: list[str], delimiter: str, args: Namespace) -> None:
    """Write characters or BLEU tokens, which come as text with white space between them."""
    from wordsaw.chinese.characters import bleu_tokenize, split_chars

    if args.into == "bleu":
        lines = bleu_tokenize(texts, threads=args.threads)
    else:
        lines = split_chars(texts, args.sacrebleu, threads=args.threads)
    if args.json:
        write_json(map(str.split, lines))
    elif args.into == "bleu":
        write_lines(line.replace(" ", delimiter) for line in lines)
    else:
        write_lines(map(delimiter.join, map(str.split, lines)))
