"""Show the pieces and ids of texts.

A terminal gets them in colour, with their spans in the text, and a list of unknown words and dropped
characters. A pipe gets one line for each text: the pieces, a tab, and the ids.

  wordsaw tokenize "Tokenizers cut words."
  wordsaw tokenize --model google-bert/bert-base-uncased --ids --file corpus.txt > ids.txt
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from wordsaw.cli.options import (
    BUILT_IN_FILE,
    add_built_in_options,
    add_threads_option,
    load_tokenizer,
    vocabulary_line,
)
from wordsaw.cli.output import add_output_options, note, output_form, write_bytes
from wordsaw.cli.reading import add_input_options, read_blocks
from wordsaw.cli.terminal.screen import visible

if TYPE_CHECKING:
    from wordsaw.columns.ragged import RaggedBuffers
    from wordsaw.tokenizer.tokenizer import Tokenizer

SEPARATORS = " \t\r\n"
FIELDS = {
    "pieces": "write the pieces",
    "ids": "write the ids",
    "spans": "write where each piece starts and ends in the text, in characters",
}


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    add_built_in_options(parser)
    parser.add_argument(
        "--no-special-tokens", action="store_true", help="leave out [CLS], [SEP] and the like"
    )
    add_threads_option(parser)
    add_output_options(parser)
    fields = parser.add_argument_group(
        "fields", "By default, plain lines have the first two and JSON has all."
    )
    for field, description in FIELDS.items():
        fields.add_argument(f"--{field}", action="store_true", help=description)


def run(args: Namespace) -> None:
    blocks, tok = read_blocks(args), load_tokenizer(args)
    fields = [field for field in FIELDS if getattr(args, field)]
    if output_form(args) == "terminal" and (args.draw or not fields):
        from wordsaw.cli.terminal.tokens import draw

        draw(tok, blocks, vocabulary_line(args), not args.no_special_tokens)
        return
    if args.model == BUILT_IN_FILE:
        note(vocabulary_line(args))
    write(tok, blocks, fields or list(FIELDS)[: 3 if args.json else 2], args)


def write(tok: "Tokenizer", blocks: Iterable[list[str]], fields: list[str], args: Namespace) -> None:
    from wordsaw.cli._lines import Field, NumberField, TokenField, spell_lines

    tokens = spelled_tokens(tok, args.json) if "pieces" in fields else ()
    frame = dict(zip(fields, frames(fields, args.json), strict=True))
    for texts in blocks:
        ids, spans = encode(tok, texts, "spans" in fields, args)
        parts: list[Field] = []
        if "pieces" in fields:
            parts.append(TokenField(ids.values, ids.row_splits, frame["pieces"], tokens, args.json))
        if "ids" in fields:
            parts.append(NumberField(ids.values, ids.row_splits, frame["ids"], False, args.json))
        if spans is not None:
            parts.append(NumberField(spans.values, spans.row_splits, frame["spans"], True, args.json))
        spell_lines(parts, write_bytes)


def spelled_tokens(tok: "Tokenizer", as_json: bool) -> tuple[str | None, ...]:
    """The token of each id. Plain lines spell out the white space in it, which would part it."""
    engine, tokens = tok.engine, tok.engine.tokens
    utf8 = engine.pipeline.model.vocab.pool + "".join(engine.added_ids).encode(errors="replace")
    if as_json or not any(byte in utf8 for byte in SEPARATORS.encode()):
        return tuple(tokens)
    apart = set(SEPARATORS).isdisjoint
    return tuple(
        visible(token, f"[{SEPARATORS}]") if token and not apart(token) else token for token in tokens
    )


def encode(
    tok: "Tokenizer", texts: list[str], spans: bool, args: Namespace
) -> "tuple[RaggedBuffers, RaggedBuffers | None]":
    special = not args.no_special_tokens
    if not spans:
        return tok.encode_batch(texts, special, threads=args.threads).buffers(), None
    batch = tok(
        texts,
        add_special_tokens=special,
        return_offsets_mapping=True,
        return_tensors="ragged",
        verbose=False,
        threads=args.threads,
    )
    return batch["input_ids"].buffers(), batch["offset_mapping"].buffers()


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
