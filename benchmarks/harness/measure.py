"""Measures a cell: several fresh runs, in each of which the engines take turns."""

from collections.abc import Iterator
from contextlib import closing
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness.cell import Cell, Command, Engine, Instructions, Speed
from benchmarks.harness.corpora import corpus
from benchmarks.harness.counting import under_callgrind
from benchmarks.harness.results import Result
from benchmarks.harness.worker import Worker

PER_SECOND = {"s": 1, "ms": 1e3, "µs": 1e6}
TURNS = 40  # small calls are grouped, so that a change of process does not precede each of them


class Workers:
    """One process per engine, kept from cell to cell, since some peers take seconds to import."""

    def __init__(self) -> None:
        self.running: dict[object, Worker] = {}

    def loaded(self, area: str, cell: Cell) -> list[Worker]:
        """A worker for each engine of `cell`, with that engine newly loaded."""
        workers = [self.worker(engine, cell.threads) for engine in cell.engines]
        for number, worker in enumerate(workers):
            worker.ask("load", area, cell.name, number)
        return workers

    def worker(self, engine: Engine, threads: int) -> Worker:
        key = engine.name, engine.environment, threads
        if key not in self.running:
            self.running[key] = Worker(engine, threads)
        return self.running[key]

    def close(self) -> None:
        while self.running:
            self.running.popitem()[1].close()


def measure(area: str, cell: Any, runs: int, workers: Workers) -> Result:
    result = Result(cell.unit, {engine.name: [] for engine in cell.engines})
    if len(result.runs) < len(cell.engines):
        raise ValueError(f"two engines of {cell.name!r} have the same name")
    turns = list(speed_turns(cell)) if isinstance(cell, Speed) else []
    for run in range(1 if isinstance(cell, Instructions) else runs):
        if isinstance(cell, Instructions):
            figures = [counted_run(area, cell, number, turns) for number in range(len(cell.engines))]
            result.versions = [""]
        elif isinstance(cell, Speed):
            figures = speed_run(cell, workers.loaded(area, cell), turns, None if run else result)
        elif isinstance(cell, Command):
            figures = command_run(cell, workers.loaded(area, cell), result)
        else:
            with closing(Workers()) as fresh:
                figures = [worker.ask("figure") for worker in fresh.loaded(area, cell)]
                result.versions = versions(cell, fresh)
        for name, figure in zip(result.runs, figures, strict=True):
            result.runs[name].append(float(f"{figure:.4g}"))
    result.versions = result.versions or versions(cell, workers)
    return result


def versions(cell: Cell, workers: Workers) -> list[str]:
    found = {workers.worker(engine, cell.threads).ask("version") for engine in cell.engines}
    return sorted(found - {""}) or [""]


def speed_turns(cell: Speed) -> Iterator[tuple[list[Any], int]]:
    """For each turn, the argument of each call, and their bytes of text."""
    calls = corpus(cell.text) if isinstance(cell.text, str) else cell.text()
    if cell.batch is not None:
        size = min(cell.batch, max(1, len(calls) // 2))  # a small text still has a part to warm up on
        calls = [calls[start : start + size] for start in range(0, len(calls), size)]
    if len(calls) < 2:
        raise ValueError(f"{cell.name!r} needs at least two lines of text: one to warm up on, one to time")
    step = max(1, len(calls) // TURNS)
    for start in range(0, len(calls), step):
        yield calls[start : start + step], utf8_size(calls[start : start + step])


def utf8_size(item: Any) -> int:
    return len(item.encode()) if isinstance(item, str) else sum(map(utf8_size, item))


def speed_run(cell: Speed, workers: list[Worker], turns: list[Any], checked: Result | None) -> list[float]:
    """Warm up, and check the output, on the first fifth. Time the rest once."""
    warm_up = max(1, len(turns) // 5)
    warmed = take_turns(cell, workers, turns[:warm_up], check=checked is not None)
    if checked is not None:
        compare(cell, [[row for *_, rows in done for row in rows or ()] for done in warmed], checked)
    figures = []
    for done in take_turns(cell, workers, turns[warm_up:], check=False):
        seconds, calls, size = (sum(turn[column] for turn in done) for column in range(3))
        figures.append(
            size / seconds / 1e6 if cell.unit == "MB/s" else seconds / calls * PER_SECOND[cell.unit]
        )
    return figures


def counted_run(area: str, cell: Instructions, number: int, turns: list[Any]) -> float:
    """An engine's instructions a byte, after it has warmed up on the first fifth."""
    warm_up = max(1, len(turns) // 5)
    parts = [[call for calls, _ in part for call in calls] for part in (turns[:warm_up], turns[warm_up:])]
    with (
        TemporaryDirectory() as folder,
        closing(Worker(cell.engines[number], cell.threads, under_callgrind(folder))) as worker,
    ):
        worker.ask("load", area, cell.name, number)
        return worker.ask("count", *parts) / sum(size for _, size in turns[warm_up:])


def take_turns(cell: Speed, workers: list[Worker], turns: list[Any], check: bool) -> list[list[Any]]:
    """For each engine and each turn that it took: seconds, calls, bytes, and digests of the rows."""
    taken: list[list[Any]] = [[] for _ in workers]
    for batches, size in turns:
        for worker, done in zip(workers, taken, strict=True):
            if sum(turn[0] for turn in done) < cell.seconds:
                seconds, digests = worker.ask("time", batches, check)
                done.append((seconds, len(batches), size, digests))
    return taken


def command_run(cell: Command, workers: list[Worker], checked: Result) -> list[float]:
    started = [worker.ask("start") for worker in workers]
    compare(cell, [digests or [] for *_, digests in started], checked)
    return [peak if cell.unit == "MB" else seconds * PER_SECOND[cell.unit] for seconds, peak, _ in started]


def compare(cell: Cell, digests: list[list[int]], result: Result) -> None:
    for engine, theirs in zip(cell.engines[1:], digests[1:], strict=True):
        same = [our == their for our, their in zip(digests[0], theirs, strict=False)]
        if all(same):
            continue
        if engine.reference:
            raise RuntimeError(f"in {cell.name!r}, row {same.index(False)} differs from {engine.name}")
        result.differing[engine.name] = round(same.count(False) / len(same), 5)
