"""Sort documents by how well they answer a query.

A terminal shows the best first, with their scores. A pipe gets a line of JSON for each, whose index counts
the arguments or the lines from 0. Empty lines are left out.

  wordsaw rerank "How do I stop rust?" "Bread needs warmth." "Oil the blade."
  wordsaw rerank "How do I stop rust?" --file notes.txt --top-k 3
"""

from argparse import ArgumentParser, Namespace
from typing import NamedTuple

from wordsaw.cli.inference import Report, add_inference_options, add_truncation_option, loaded, run_in_order
from wordsaw.cli.options import positive
from wordsaw.cli.output import output_form, write_json
from wordsaw.cli.reading import add_input_options, checked_argument
from wordsaw.cli.terminal.screen import console, visible


class Scored(NamedTuple):
    index: int  # type: ignore[assignment]
    score: float
    text: str


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="what the documents should answer")
    add_input_options(parser, "DOCUMENT")
    parser.add_argument("-k", "--top-k", type=positive, metavar="K", help="default: all")
    add_truncation_option(parser)
    add_inference_options(parser, "cross-encoder/ms-marco-MiniLM-L6-v2")


def run(args: Namespace) -> None:
    from wordsaw.models.tasks.reranking import Reranker

    query, kept, read = checked_argument(args.query, literal=True), list[Scored](), 0
    with loaded(Reranker, args) as rerank:

        def work(documents: list[str], report: Report) -> list[tuple[float, str]]:
            scores = rerank.scores(documents, query=query, truncation=args.truncation)
            return list(zip(scores.tolist(), documents, strict=True))

        def keep(results: list[tuple[float, str]]) -> None:
            nonlocal read
            scored = (Scored(index, *result) for index, result in enumerate(results, read))
            kept.extend(found for found in scored if args.texts or found.text.strip())
            read += len(results)
            if args.top_k and len(kept) > 2 * args.top_k:
                kept[:] = _best(kept, args.top_k)

        run_in_order(args, "document", work, keep, skip_empty=False)
    ranked = _best(kept, args.top_k)
    if output_form(args) == "terminal":
        _draw(ranked)
    else:
        write_json(found._asdict() for found in ranked)


def _best(scored: list[Scored], count: int | None) -> list[Scored]:
    return sorted(scored, key=lambda found: -found.score)[:count]


def _draw(ranked: list[Scored]) -> None:
    from rich.text import Text

    screen = console()
    for _, score, text in ranked:
        screen.print(Text.assemble((f"{score:8.3f}", "cyan"), "  ", visible(text)), soft_wrap=True)
