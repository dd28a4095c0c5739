"""Turn token ids back into text, one line for each row.

  wordsaw decode ids/ --rows 0:10
  wordsaw decode --model google-bert/bert-base-uncased 101 7592 102

The ids are a folder that `wordsaw encode` wrote, the arguments, or lines of numbers on standard input.
"""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from typing import Any

from wordsaw.cli.options import add_tokenizer_options, load_tokenizer
from wordsaw.cli.output import add_output_options, write_json, write_lines
from wordsaw.cli.reading import add_input_options, read_blocks

ROW_OF_IDS = re.compile(r"\s*\[?[0-9,\s]*\]?\s*")


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    add_tokenizer_options(parser, default="")
    parser.add_argument("--rows", type=rows, metavar="N[:M]", help="of a folder: row N from 0, or N up to M")
    parser.add_argument("--skip-special-tokens", action="store_true", help="leave out [CLS] and the like")
    add_output_options(parser, json="write each text as a JSON string, and a null row as null")


def rows(value: str) -> slice:
    if not (found := re.fullmatch(r"(\d*):(\d*)|(\d+)", value)):
        raise ArgumentTypeError(f"expected a row such as 7 or a range such as 0:10, not {value!r}")
    start, stop, single = (int(number) if number else None for number in found.groups())
    return slice(start, stop) if single is None else slice(single, single + 1)


def run(args: Namespace) -> None:
    from wordsaw.datasets.encoded_corpus import EncodedCorpus

    tokenizer = load_tokenizer(args) if args.model else None
    if len(args.texts) == 1 and (os.path.isdir(args.texts[0]) or not ROW_OF_IDS.fullmatch(args.texts[0])):
        corpus = EncodedCorpus(args.texts[0], tokenizer)
        if args.rows and (args.rows.start or 0) >= max(len(corpus), 1):
            raise ValueError(
                f"there is no row {args.rows.start}: {args.texts[0]} has {len(corpus):,}, from 0."
            )
        tokenizer, blocks = corpus.tokenizer, corpus.ids(args.rows or slice(None))
    elif tokenizer is None:
        raise ValueError("name a folder that `wordsaw encode` wrote, or the ids' tokenizer with --model.")
    elif args.rows:
        raise ValueError("--rows chooses among the rows of a folder")
    else:
        blocks = typed_rows(args)
    for ids in blocks:
        texts = tokenizer.batch_decode(ids, args.skip_special_tokens)
        if args.json:
            write_json(texts)
        else:
            write_lines(text or "" for text in texts)


def typed_rows(args: Namespace) -> Iterator[Any]:
    """Lines as `wordsaw tokenize` writes them, or JSON arrays. Arguments of one number each are one row."""
    if args.texts and all(text.rstrip(",").isdecimal() for text in args.texts):
        args.texts = [" ".join(args.texts)]
    number = 0
    for block in read_blocks(args):
        ids: list[list[int]] = []
        for line in block:
            number += 1
            if not ROW_OF_IDS.fullmatch(line):
                yield ids
                raise ValueError(f"line {number} is no row of ids, such as 101 7592 102: {line[:40]!r}")
            ids.append(list(map(int, re.findall(r"\d+", line))))
        yield ids
