"""Find the answer to a question in a text.

A terminal shows each answer marked in its context. A pipe gets a line of JSON for each question.

  wordsaw answer "Where does Nadia live?" --context "My name is Nadia and I live in Lisbon."
  wordsaw answer "Who designed it?" "When was it built?" --context-file lighthouse.txt
  wordsaw answer "Who designed it?" < lighthouse.txt
"""

import re
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from wordsaw.cli.inference import Report, add_inference_options, loaded, run_in_order
from wordsaw.cli.options import positive
from wordsaw.cli.output import output_form, write_json
from wordsaw.cli.reading import add_input_options, checked_argument, read_text
from wordsaw.cli.terminal.figures import probability_bar
from wordsaw.cli.terminal.screen import console, visible

if TYPE_CHECKING:
    from rich.text import Text

    from wordsaw.models.tasks.answers import Answer

Answered: TypeAlias = "list[tuple[str, list[Answer]]]"

SHOWN_BESIDE = 40  # characters of context on each side of an answer


def configure(parser: ArgumentParser) -> None:
    add_input_options(parser, "QUESTION")
    contexts = parser.add_mutually_exclusive_group()
    contexts.add_argument("-c", "--context", metavar="TEXT", help="the text that holds the answers")
    contexts.add_argument("--context-file", metavar="FILE", help="a file instead (default: standard input)")
    parser.add_argument("-k", "--top-k", type=positive, default=1, metavar="K", help="default: 1")
    parser.add_argument("--allow-no-answer", action="store_true", help="for a model trained on SQuAD 2")
    parser.add_argument(
        "--max-answer-len", type=positive, default=15, metavar="N", help="in tokens (default: 15)"
    )
    add_inference_options(parser, "distilbert/distilbert-base-cased-distilled-squad")


def run(args: Namespace) -> None:
    from wordsaw.models.tasks.answers import QuestionAnswerer

    context = _context(args)
    with loaded(QuestionAnswerer, args) as answer:

        def work(questions: list[str], report: Report) -> Answered:
            answers = answer(
                questions,
                context,
                top_k=args.top_k,
                handle_impossible_answer=args.allow_no_answer,
                max_answer_len=args.max_answer_len,
                progress=report,
            )
            return list(zip(questions, answers, strict=True))

        run_in_order(
            args, "question", work, partial(_draw, context) if output_form(args) == "terminal" else _write
        )


def _context(args: Namespace) -> str:
    if args.context is not None:
        return checked_argument(args.context, args.literal, file_option="--context-file")
    if args.context_file not in (None, "-"):
        return read_text(args.context_file, args.encoding)
    if (not args.texts and "-" in (args.files or "-")) or (sys.stdin.isatty() and not args.context_file):
        raise ValueError("there is no context. Pass --context TEXT or --context-file FILE.")
    return read_text("-", args.encoding)


def _write(results: Answered) -> None:
    write_json({"question": question, "answers": answers} for question, answers in results)


def _draw(context: str, results: Answered) -> None:
    from rich.text import Text

    screen = console()
    for question, answers in results:
        screen.print(visible(question), style="bold", soft_wrap=True)
        for answer in answers:
            line = Text.assemble(
                "  ", probability_bar(answer.score), "  ", _one_line(answer.text) or "(no answer)"
            )
            screen.print(line, soft_wrap=True)
            if answer.text:
                screen.print(_marked(context, answer), soft_wrap=True)


def _marked(context: str, answer: "Answer") -> "Text":
    from rich.text import Text

    start, end = max(0, answer.start - SHOWN_BESIDE), answer.end + SHOWN_BESIDE
    before = "…" * (start > 0) + _one_line(context[start : answer.start]).lstrip()
    after = _one_line(context[answer.end : end]).rstrip() + "…" * (end < len(context))
    return Text.assemble("  ", before, (f"«{_one_line(answer.text)}»", "bold reverse"), after)


def _one_line(text: str) -> str:
    return visible(re.sub(r"\s+", " ", text))
