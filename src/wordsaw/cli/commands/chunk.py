"""Cut long texts into slices that fit a number of tokens.

Cuts prefer the end of a paragraph, then of a sentence, a clause and a word. Each argument or file is one
text. A terminal gets the chunks under headings, and a pipe gets a line of JSON for each chunk.

  wordsaw chunk --max-tokens 256 --file manual.md notes.txt
  wordsaw chunk --model google-bert/bert-base-uncased --overlap 32 --lines < corpus.txt > chunks.jsonl
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from wordsaw.cli.options import (
    BUILT_IN_FILE,
    add_built_in_options,
    add_threads_option,
    load_tokenizer,
    positive,
    vocabulary_line,
)
from wordsaw.cli.output import add_output_options, note, output_form, write_json, write_lines
from wordsaw.cli.reading import add_input_options, check_name, read_blocks, read_text
from wordsaw.cli.terminal.screen import console, visible

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

USUAL_MAX_TOKENS = 512
#: Where a text comes from, such as `{"file": "a.txt", "line": 3}`.
Origin = dict[str, str | int]


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser, whole_files=True)
    parser.add_argument("--lines", action="store_true", help="take each line of a file as one text")
    add_built_in_options(parser)
    parser.add_argument(
        "--max-tokens",
        type=positive,
        metavar="N",
        help=f"with special tokens (default: {USUAL_MAX_TOKENS}, or the model's limit if lower)",
    )
    parser.add_argument(
        "--overlap", type=int, default=0, metavar="N", help="repeat up to N tokens of the chunk before"
    )
    add_threads_option(parser)
    add_output_options(parser, json="write one line of JSON for each chunk, even to a terminal")


def run(args: Namespace) -> None:
    tok = load_tokenizer(args)
    max_tokens = args.max_tokens or min(tok.model_max_length, USUAL_MAX_TOKENS)
    if args.model == BUILT_IN_FILE:
        note(vocabulary_line(args))
    write = draw if output_form(args) == "terminal" else write_json
    for origins, texts in read_texts(args):
        write(chunks_of(tok, origins, texts, max_tokens, args))


def read_texts(args: Namespace) -> Iterator[tuple[list[Origin], list[str]]]:
    if args.texts:
        for texts in read_blocks(args):
            yield [{"argument": number} for number in range(1, len(texts) + 1)], texts
        return
    paths = args.files or ["-"]
    for path in () if args.literal else paths:
        check_name(path)
    for path in paths:
        name = path.encode(errors="backslashreplace").decode()
        if not args.lines:
            yield [{"file": name}], [read_text(path, args.encoding).removesuffix("\n")]
            continue
        done = 0
        for texts in read_blocks(Namespace(**vars(args) | {"files": [path]})):
            yield [{"file": name, "line": done + number} for number in range(1, len(texts) + 1)], texts
            done += len(texts)


def chunks_of(
    tok: "Tokenizer", origins: list[Origin], texts: list[str], max_tokens: int, args: Namespace
) -> Iterator[dict[str, Any]]:
    rows = tok.chunk_spans(texts, max_tokens, args.overlap, threads=args.threads)
    for origin, text, spans in zip(origins, texts, rows, strict=True):
        for number, (start, end) in enumerate(spans):
            yield {**origin, "chunk": number, "start": start, "end": end, "text": text[start:end]}


def draw(chunks: Iterable[Any]) -> None:
    screen = console()
    for chunk in chunks:
        origin = [chunk["file"]] if chunk.get("file", "-") != "-" else []
        origin += [f"{name} {chunk[name]}" for name in ("argument", "line") if name in chunk]
        heading = ", ".join(
            [*origin, f"chunk {chunk['chunk']}, characters {chunk['start']} to {chunk['end']}"]
        )
        screen.print(visible(heading), style="bold cyan", soft_wrap=True)
        write_lines([*chunk["text"].strip().split("\n"), ""])
