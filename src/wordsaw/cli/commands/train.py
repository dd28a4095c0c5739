"""Learn a WordPiece vocabulary from a corpus, or add entries to that of a pretrained model.

  wordsaw train corpus/ --vocab-size 30000 --output tokenizer/
  wordsaw train corpus/ --extend google-bert/bert-base-uncased --new-tokens 994 --output tokenizer/

The folder can be the --model of the other commands, and loads in transformers.
"""

import os
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Generator
from contextlib import closing
from typing import Any

from wordsaw.cli.corpus import Corpus, add_corpus_options, corpus_of, reading_of
from wordsaw.cli.options import add_threads_option, load_tokenizer, positive
from wordsaw.cli.output import add_output_options, note, output_form, write_json, write_lines
from wordsaw.cli.terminal.figures import counted
from wordsaw.cli.terminal.progress import progress_bar
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import reader_for, settled
from wordsaw.tokenizer.tokenizer import Tokenizer
from wordsaw.training.corpus import TrainingProgress

VOCAB_SIZE = 30_000


def configure(parser: ArgumentParser) -> None:
    add_corpus_options(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help="new or empty")
    add_threads_option(parser)
    add_output_options(parser, json="write the summary as JSON", draw="show progress, even in a pipe")
    group = parser.add_argument_group("a new vocabulary")
    group.add_argument("--vocab-size", type=positive, metavar="N", help=f"at most; default: {VOCAB_SIZE}")
    group.add_argument(
        "--lower-case", action=BooleanOptionalAction, help="lower the case and strip accents; default: yes"
    )
    group = parser.add_argument_group("a wider vocabulary")
    group.add_argument("--extend", dest="model", metavar="MODEL", help="a Hugging Face name, folder or file")
    group.add_argument("--revision", help="the branch, tag or commit of a Hugging Face model")
    group.add_argument("--new-tokens", type=positive, metavar="N", help="the entries to add, at most")


def run(args: Namespace) -> None:
    check_options(args)
    shown, texts_read = args.draw or sys.stderr.isatty(), 0

    def follow(progress: TrainingProgress) -> None:
        nonlocal texts_read
        if progress.stage == "counting":
            texts_read = progress.done
        elif shown and not progress.done:
            note(f"Choosing pieces for the words of {counted(texts_read, 'text')}.")

    reading = reading_of(args, {})._replace(columns=(None,), texts=(None,))
    old = None if args.model is None else load_tokenizer(args)
    with corpus_of(args) as corpus, closing(read_texts(corpus, reading, shown)) as texts:
        os.makedirs(args.output, exist_ok=True)  # so that a wrong path is told before the work, not after
        if old is None:
            size, lower_case = args.vocab_size or VOCAB_SIZE, args.lower_case is not False
            new = Tokenizer.train(texts, size, lower_case, threads=args.threads, progress=follow)
        else:
            new = old.extend(texts, args.new_tokens, threads=args.threads, progress=follow)
    new.save_pretrained(args.output)
    facts = {"output": args.output, "texts": texts_read, **changes(old, new)}
    if output_form(args) == "json":
        write_json([facts])
    else:
        write_lines([summary(facts, old is not None)])


def check_options(args: Namespace) -> None:
    if args.model is None and (args.new_tokens or args.revision):
        raise ValueError("--new-tokens and --revision are for --extend MODEL")
    if args.model is not None and (args.vocab_size or not args.new_tokens):
        raise ValueError("--extend takes the number of entries to add as --new-tokens N, and no --vocab-size")
    if os.path.isdir(args.output) and os.listdir(args.output):
        raise ValueError(f"{args.output} is not empty. Name a new or empty folder with --output.")


def read_texts(corpus: Corpus, reading: Reading, shown: bool) -> Generator[Any, None, None]:
    reading = settled(corpus.paths, reading)
    with progress_bar(corpus.bytes, shown) as advance:
        for path in corpus.paths:
            reader = reader_for(path, reading)
            for block in reader.blocks():
                yield from reader.process(block, lambda rows: rows[""])
                advance(block.consumed, False)


def changes(old: Tokenizer | None, new: Tokenizer) -> dict[str, int]:
    known, known_ids = ({}, 0) if old is None else (old.get_vocab(), old.engine.next_id)
    added = [number for token, number in new.get_vocab().items() if token not in known]
    in_slots = sum(number < known_ids for number in added)
    return {"ids": new.engine.next_id, "new_tokens": len(added), "in_unused_slots": in_slots}


def summary(facts: dict[str, Any], extended: bool) -> str:
    tokens = counted(facts["new_tokens"], "new token" if extended else "token")
    learnt = f"{tokens} from {counted(facts['texts'], 'text')} in {facts['output']}"
    if not extended:
        return f"{learnt}."
    return (
        f"{learnt}: {facts['in_unused_slots']:,} in unused slots, and {counted(facts['ids'], 'id')} in all."
    )
