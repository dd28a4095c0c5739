"""What the commands that run a model share: its options, a progress bar, and results in order."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from wordsaw.cli.options import add_model_options, add_threads_option
from wordsaw.cli.output import add_output_options, note
from wordsaw.cli.reading import read_blocks
from wordsaw.cli.terminal.screen import console

if TYPE_CHECKING:
    from wordsaw.models.tasks.task import Task

Loaded = TypeVar("Loaded", bound="Task")
#: Is told how many steps of some texts' work are done, and how many there are.
Report: TypeAlias = Callable[[int, int], None]

TEXTS_AT_ONCE = 128  # enough to fill batches, and few enough to show results soon


def add_loading_options(parser: ArgumentParser, default_model: str) -> None:
    """Those that choose a model, and where and how exactly it runs."""
    add_model_options(parser, default_model)
    parser.add_argument("--tokenizer", metavar="NAME", help="for an .onnx file that has none beside it")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto", help="default: auto")
    parser.add_argument(
        "--precision", choices=["float32", "int8"], default="float32", help="int8 is faster, and not exact"
    )


def add_truncation_option(parser: ArgumentParser) -> None:
    parser.add_argument("--truncation", action="store_true", help="read only the start of a long text")


def add_inference_options(parser: ArgumentParser, default_model: str) -> None:
    add_loading_options(parser, default_model)
    add_threads_option(parser)
    parser.add_argument("--memory", action="store_true", help="report memory on standard error")
    add_output_options(parser)


@contextmanager
def loaded(task: type[Loaded], args: Namespace) -> Iterator[Loaded]:
    from wordsaw.models.runtime.memory import memory_report

    options = {
        name: getattr(args, name) for name in ("device", "threads", "precision", "tokenizer", "revision")
    }
    with task.from_pretrained(args.model, **options) as model:
        if args.memory:
            note(str(memory_report("after loading")))
        yield model
        if args.memory:
            note(str(memory_report("after running")))


def run_in_order(
    args: Namespace,
    kind: str,
    work: Callable[[list[str], Report], Sequence[Any]],
    write: Callable[[Any], None],
    skip_empty: bool = True,
) -> None:
    """Write what `work` gives for the command's texts. A bad one stops it, after the results before it."""
    from wordsaw.models.tasks.inputs import TextError

    before, keeps_all = 0, args.texts or not skip_empty
    for block in read_blocks(args):
        numbered = [(n, text) for n, text in enumerate(block, before + 1) if keeps_all or text.strip()]
        before += len(block)
        for first in range(0, len(numbered), TEXTS_AT_ONCE):
            numbers, texts = zip(*numbered[first : first + TEXTS_AT_ONCE], strict=True)
            try:
                with _progress(numbers[0] - 1, numbers[-1], before) as report:
                    results = work(list(texts), report)
            except TextError as error:
                if error.kind != kind:
                    raise ValueError(error.described_as(f"the {error.kind}")) from None
                write(work(list(texts[: error.row]), _ignore))
                place = f"{kind} {numbers[error.row]}" if args.texts else f"line {numbers[error.row]}"
                raise ValueError(error.described_as(place)) from None
            write(results)


def _ignore(done: int, total: int) -> None:
    """A report that nobody reads."""


@contextmanager
def _progress(start: int, stop: int, total: int) -> Iterator[Report]:
    """A bar on a terminal's standard error while texts `start` to `stop` of `total` are worked on."""
    if not sys.stderr.isatty():
        yield _ignore
        return
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn

    columns = SpinnerColumn(), BarColumn(), TaskProgressColumn(), f"{start:,} of {total:,} texts done"
    with Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total, completed=start)
        yield lambda done, steps: bar.update(task, completed=start + (stop - start) * done / steps)
