"""Predict the words behind [MASK].

A terminal shows the text filled in, and a bar for each candidate. A pipe gets a line of JSON for each text.

  wordsaw fill-mask "The capital of France is [MASK]."
  wordsaw fill-mask --model google-bert/bert-base-chinese "中国的首都是[MASK]京。"
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from wordsaw.cli.inference import Report, add_inference_options, loaded, run_in_order
from wordsaw.cli.options import positive
from wordsaw.cli.output import output_form, write_json
from wordsaw.cli.reading import add_input_options
from wordsaw.cli.terminal.figures import probability_bar
from wordsaw.cli.terminal.screen import console, visible

if TYPE_CHECKING:
    from wordsaw.models.tasks.fill_mask.task import FillMask, Prediction


class Filled(NamedTuple):
    text: str
    parts: list[str]  # the caller's text and what fills its masks, by turns
    masks: "list[list[Prediction]]"


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("-k", "--top-k", type=positive, default=5, metavar="K", help="default: 5")
    parser.add_argument(
        "-t",
        "--target",
        action="append",
        dest="targets",
        metavar="WORDS",
        help="a candidate; repeat for more",
    )
    parser.add_argument("--joint", action="store_true", help="fill each mask knowing the choices before it")
    add_inference_options(parser, "google-bert/bert-base-uncased")


def run(args: Namespace) -> None:
    from wordsaw.models.tasks.fill_mask.task import FillMask

    with loaded(FillMask, args) as fill:

        def work(texts: list[str], report: Report) -> list[Filled]:
            results = fill(texts, args.top_k, targets=args.targets, joint=args.joint)
            return [_filled(fill, text, masks) for text, masks in zip(texts, results, strict=True)]

        run_in_order(
            args, "text", work, partial(_draw, args.joint) if output_form(args) == "terminal" else _write
        )


def _filled(fill: "FillMask", text: str, masks: "list[list[Prediction]]") -> Filled:
    special = fill.tokenizer.all_special_ids  # such as [UNK], which is no word to put in a text
    best = [next((choice for choice in mask if choice.id not in special), mask[0]) for mask in masks]
    return Filled(text, fill.parts(text, best), masks)


def _write(results: list[Filled]) -> None:
    write_json(
        {
            "text": text,
            "filled": "".join(parts),
            "masks": masks,
        }
        for text, parts, masks in results
    )


def _draw(joint: bool, results: list[Filled]) -> None:
    from rich.text import Text

    screen = console()
    for _, parts, masks in results:
        styled = ((visible(part), "bold reverse" if place % 2 else "") for place, part in enumerate(parts))
        screen.print(Text.assemble(*styled), soft_wrap=True)
        # Joint predictions are read across the masks, so each combination gets one bar.
        groups = [list(zip(*masks, strict=True))] if joint else [list(zip(mask)) for mask in masks]
        for number, group in enumerate(groups, 1):
            if len(groups) > 1:
                screen.print(f"  mask {number}", style="dim")
            for choices in group:
                bar = probability_bar(prod(choice.score for choice in choices))
                tokens = visible(" · ".join(choice.token for choice in choices))
                screen.print(Text.assemble("  ", bar, "  ", tokens), soft_wrap=True)
