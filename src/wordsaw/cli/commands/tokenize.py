"""Show the pieces and ids of texts.

A terminal gets them in colour, with their spans in the text, and a list of unknown words and dropped
characters. A pipe gets one line for each text: the pieces, a tab, and the ids.

  wordsaw tokenize "Tokenizers cut words."
  wordsaw tokenize --model google-bert/bert-base-uncased --ids --file corpus.txt > ids.txt
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wordsaw.cli.options import add_threads_option, add_tokenizer_options, load_tokenizer
from wordsaw.cli.output import add_output_options, note, output_form, write_bytes
from wordsaw.cli.reading import add_input_options, read_blocks

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

BUILT_IN = "bert-base-multilingual-cased"
BUILT_IN_FILE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "data", "vocab.txt")
FIELDS = {
    "pieces": "write the pieces",
    "ids": "write the ids",
    "spans": "write where each piece starts and ends in the text, in characters",
}


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    add_tokenizer_options(parser, default=f"the built-in {BUILT_IN}")
    parser.set_defaults(model=BUILT_IN_FILE)
    parser.add_argument("--no-special-tokens", action="store_true", help="leave out [CLS] and [SEP]")
    add_threads_option(parser)
    add_output_options(parser)
    fields = parser.add_argument_group(
        "fields", "By default, plain lines have the first two and JSON has all."
    )
    for field, description in FIELDS.items():
        fields.add_argument(f"--{field}", action="store_true", help=description)


def run(args: Namespace) -> None:
    form, built_in = output_form(args), args.model == BUILT_IN_FILE
    if built_in and args.revision:
        raise ValueError("the built-in vocabulary has no revisions. Name a model with --model.")
    blocks, tok = read_blocks(args), load_tokenizer(args)
    fields = [field for field in FIELDS if getattr(args, field)]
    vocabulary = f"Vocabulary: {BUILT_IN} (built in; --model picks another)"
    if form == "terminal" and (args.draw or not fields):
        from wordsaw.cli.terminal.tokens import draw

        draw(tok, blocks, vocabulary if built_in else f"Vocabulary: {args.model}", not args.no_special_tokens)
        return
    if built_in:
        note(vocabulary)
    write(tok, blocks, fields or list(FIELDS)[: 3 if args.json else 2], args)


def write(tok: "Tokenizer", blocks: Iterable[list[str]], fields: list[str], args: Namespace) -> None:
    from wordsaw.cli._lines import Field, Numbers, Pieces, spell_lines

    tokens = tuple(tok.engine.tokens) if "pieces" in fields else ()
    options = {"add_special_tokens": not args.no_special_tokens, "threads": args.threads}
    frame = dict(zip(fields, frames(fields, args.json), strict=True))
    for texts in blocks:
        ids, spans = encode(tok, texts, "spans" in fields, options)
        parts: list[Field] = []
        if "pieces" in fields:
            parts.append(
                Pieces(ids.buffers().values, ids.buffers().row_splits, frame["pieces"], tokens, args.json)
            )
        if "ids" in fields:
            parts.append(
                Numbers(ids.buffers().values, ids.buffers().row_splits, frame["ids"], False, args.json)
            )
        if "spans" in fields:
            parts.append(
                Numbers(spans.buffers().values, spans.buffers().row_splits, frame["spans"], True, args.json)
            )
        spell_lines(parts, write_bytes)


def encode(tok: "Tokenizer", texts: list[str], spans: bool, options: dict[str, Any]) -> tuple[Any, Any]:
    if not spans:
        return tok.encode_batch(texts, **options), None
    batch = tok(texts, return_offsets_mapping=True, return_tensors="ragged", verbose=False, **options)
    return batch["input_ids"], batch["offset_mapping"]


def frames(fields: list[str], as_json: bool) -> list[tuple[bytes, bytes, bytes]]:
    """What stands before, between and after the items of each field."""
    if not as_json:
        return [(b"" if field == fields[0] else b"\t", b" ", b"") for field in fields]
    return [
        (
            (b"{" if field == fields[0] else b",") + f'"{field}":['.encode(),
            b",",
            b"]}" if field == fields[-1] else b"]",
        )
        for field in fields
    ]
