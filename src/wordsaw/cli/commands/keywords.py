"""Find the key words of Chinese texts, as jieba's extract_tags and textrank do.

A pipe gets one line of words for each text, and a terminal a table with their weights.

  wordsaw keywords 线程是程序执行时的最小单位
  wordsaw keywords --whole --top-k 10 --method textrank --file article.txt
  wordsaw keywords --json --stop-words stop.txt --file reviews.txt > keywords.jsonl
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial

from wordsaw.cli.commands.segment import add_dictionary_options, load_segmenter
from wordsaw.cli.options import positive
from wordsaw.cli.output import add_output_options, output_form, write_json, write_lines
from wordsaw.cli.reading import add_input_options, read_blocks
from wordsaw.cli.terminal.screen import console, visible

BAR_WIDTH = 20


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--whole", action="store_true", help="take each file as one text, not each line")
    parser.add_argument("-k", "--top-k", type=positive, default=20, metavar="N", help="default: 20")
    parser.add_argument("--method", choices=("tfidf", "textrank"), default="tfidf", help="default: tfidf")
    parser.add_argument(
        "--tags",
        type=lambda names: frozenset(names.replace(",", " ").split()),
        metavar="n,v",
        help="the parts of speech that count (default: all for tfidf, and ns,n,vn,v for textrank)",
    )
    parser.add_argument(
        "--stop-words", action="append", metavar="FILE", help="words that never count, one a line; repeatable"
    )
    parser.add_argument("--idf", metavar="FILE", help="replace jieba's IDF table by the lines 'word value'")
    add_dictionary_options(parser)
    add_output_options(parser)


def run(args: Namespace) -> None:
    from wordsaw.chinese.keywords import Idf, read_stop_words
    from wordsaw.chinese.segmenter import STOP_WORDS

    own = {word.lower() for path in args.stop_words or () for word in read_stop_words(path)}
    options = {"tags": args.tags, "stop_words": STOP_WORDS | own, "idf": args.idf and Idf.read(args.idf)}
    find = partial(load_segmenter(args).keywords, top_k=args.top_k, method=args.method, **options)
    form = output_form(args)
    for texts in whole_files(args) if args.whole else read_blocks(args):
        rows = map(find, texts)
        if form == "json":
            write_json([{"word": word, "weight": weight} for word, weight in row] for row in rows)
        elif form == "plain":
            write_lines(" ".join([word for word, _ in row]) for row in rows)
        else:
            for row in rows:
                draw(row)


def whole_files(args: Namespace) -> Iterator[list[str]]:
    for path in args.files or [None]:
        blocks = read_blocks(Namespace(**{**vars(args), "files": path and [path]}))
        yield ["\n".join(line for block in blocks for line in block)]


def draw(keywords: list[tuple[str, float]]) -> None:
    from rich.bar import Bar
    from rich.table import Table

    table = Table.grid(padding=(0, 2))
    for word, weight in keywords:
        table.add_row(
            visible(word), f"{weight:.3f}", Bar(keywords[0][1], 0, weight, width=BAR_WIDTH, color="cyan")
        )
    console().print(table if keywords else "no keywords")
    write_lines([""])
