"""A cell is one row of the table: one job, done by wordsaw and by each peer."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

import benchmarks.cells
from benchmarks.harness.cache import Environment


def unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Engine:
    """One way to do a cell's job. The kind of cell says what `load` returns."""

    name: str
    load: Callable[[], Any]
    _: KW_ONLY
    #: Turns a batch of texts into the engine's input, such as an Arrow array. Not timed.
    prepare: Callable[[Any], Any] = unchanged
    #: Turns a batch's result into a list of plain rows, to compare with wordsaw's. None: not comparable.
    rows: Callable[[Any], Any] | None = unchanged
    #: wordsaw promises this engine's output, so a difference stops the run instead of being noted.
    reference: bool = False
    environment: Environment | None = None


@dataclass(frozen=True)
class Cell:
    """The first engine is wordsaw. The ratio compares it with the best of the others."""

    name: str
    engines: Sequence[Engine]
    _: KW_ONLY
    #: The number of cores that each engine's process may run on.
    threads: int = 1
    #: The ratio aimed at. The command marks a miss.
    target: float = 1
    #: Draw it in the README's chart, under this label.
    headline: str = ""


@dataclass(frozen=True, kw_only=True)
class Speed(Cell):
    """Engines take turns over a text, batch by batch. `load()` returns the function to time."""

    #: A corpus's name, or a function that gives the items: texts, or tuples of them.
    text: str | Callable[[], list[Any]]
    #: Items per call. With None, each call gets one item instead of a list.
    batch: int | None = 1000
    #: "MB/s" of UTF-8, or the time of one call in "µs" or "ms".
    unit: str = "MB/s"
    #: An engine sits out the rest of a run once it has been timed for this long.
    seconds: float = 0.25


@dataclass(frozen=True, kw_only=True)
class Instructions(Speed):
    """The instructions that a `Speed` cell's timed calls take. They do not vary, so there is one run."""

    unit: str = "instructions a byte"
    #: The figure aimed at. The command marks a miss.
    most: float = float("inf")


@dataclass(frozen=True, kw_only=True)
class Command(Cell):
    """A whole new process. `load()` returns the arguments of `python`, such as `["-c", code]`.

    `rows` gets its standard output. `load()` runs anew before each start, in the same empty folder.
    """

    #: Its time in "ms" or "s", or its peak resident memory in "MB".
    unit: str = "ms"


@dataclass(frozen=True, kw_only=True)
class Figure(Cell):
    """Anything else. `load()` runs in a new process and returns the number."""

    #: More is better if this ends in "/s" or is "%", and otherwise less.
    unit: str


def areas() -> dict[str, ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.cells.__path__)]
    return {name: area(name) for name in sorted(names, key=lambda name: (name != "tokenizer", name))}


def area(name: str) -> ModuleType:
    return import_module(f"benchmarks.cells.{name}")
