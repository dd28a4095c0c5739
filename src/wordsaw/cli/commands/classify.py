"""Give each text a label.

A terminal shows a bar for each label. A pipe gets a line of JSON for each text.

  wordsaw classify "What a fine saw!" "The blade broke at once."
  wordsaw classify --file reviews.txt --top-k 1 > labels.jsonl
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from wordsaw.cli.inference import Report, add_inference_options, add_truncation_option, loaded, run_in_order
from wordsaw.cli.options import positive
from wordsaw.cli.output import output_form, write_json
from wordsaw.cli.reading import add_input_options, checked_argument
from wordsaw.cli.terminal.figures import probability_bar
from wordsaw.cli.terminal.screen import console, visible

if TYPE_CHECKING:
    from wordsaw.models.tasks.classification import Label

Labelled: TypeAlias = "list[tuple[str, list[Label]]]"


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("-k", "--top-k", type=positive, metavar="K", help="default: all labels")
    parser.add_argument("--text-pair", metavar="TEXT", help="a second text for each, such as a hypothesis")
    add_truncation_option(parser)
    add_inference_options(parser, "distilbert/distilbert-base-uncased-finetuned-sst-2-english")


def run(args: Namespace) -> None:
    from wordsaw.models.tasks.classification import Classifier

    pair = args.text_pair and checked_argument(args.text_pair, literal=True)
    with loaded(Classifier, args) as classify:

        def work(texts: list[str], report: Report) -> Labelled:
            return list(
                zip(texts, classify(texts, pair, args.top_k, truncation=args.truncation), strict=True)
            )

        write = partial(_draw, classify.is_regression) if output_form(args) == "terminal" else _write
        run_in_order(args, "text", work, write, skip_empty=False)


def _write(results: Labelled) -> None:
    write_json({"text": text, "labels": labels} for text, labels in results)


def _draw(is_regression: bool, results: Labelled) -> None:
    from rich.text import Text

    screen = console()
    for text, labels in results:
        screen.print(visible(text), style="bold", soft_wrap=True)
        for label in labels:
            score = f"{label.score:8.3f}" if is_regression else probability_bar(label.score)
            screen.print(Text.assemble("  ", score, "  ", visible(label.name)), soft_wrap=True)
