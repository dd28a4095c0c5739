"""Find the names of people, places and organisations.

A terminal shows them marked in their text. A pipe gets a line of JSON for each text, with their spans.

  wordsaw entities "Nadia moved from Lisbon to Ouagadougou."
  wordsaw entities --file news.txt > entities.jsonl
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, TypeAlias

from wordsaw.cli.inference import Report, add_inference_options, add_truncation_option, loaded, run_in_order
from wordsaw.cli.output import output_form, write_json
from wordsaw.cli.reading import add_input_options
from wordsaw.cli.terminal.figures import probability_bar
from wordsaw.cli.terminal.screen import console, visible

if TYPE_CHECKING:
    from wordsaw.models.tasks.entities import Entity

Recognized: TypeAlias = "list[tuple[str, list[Entity]]]"


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser)
    add_truncation_option(parser)
    add_inference_options(parser, "dslim/bert-base-NER")


def run(args: Namespace) -> None:
    from wordsaw.models.tasks.entities import EntityRecognizer

    with loaded(EntityRecognizer, args) as entities:

        def work(texts: list[str], report: Report) -> Recognized:
            return list(zip(texts, entities(texts, truncation=args.truncation), strict=True))

        run_in_order(
            args, "text", work, _draw if output_form(args) == "terminal" else _write, skip_empty=False
        )


def _write(results: Recognized) -> None:
    write_json({"text": text, "entities": entities} for text, entities in results)


def _draw(results: Recognized) -> None:
    from rich.text import Text

    screen = console()
    for text, entities in results:
        marked, done = Text(), 0
        for entity in entities:
            marked.append(visible(text[done : entity.start])).append(
                f"«{visible(entity.text)}»", "bold reverse"
            )
            done = entity.end
        screen.print(marked.append(visible(text[done:])), soft_wrap=True)
        for entity in entities:
            named = visible(f"{entity.label}  {entity.text}")
            screen.print(Text.assemble("  ", probability_bar(entity.score), "  ", named), soft_wrap=True)
