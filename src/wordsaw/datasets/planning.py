"""From a pipeline's steps to one pass over its rows: what is read, and which rank or worker does what."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Any

from wordsaw.datasets.batching import Batches, BatchPadding
from wordsaw.datasets.encoding import EncodeOptions
from wordsaw.datasets.operations import Encode, Filter, MapColumn, MapRows
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import read_rows, settled
from wordsaw.datasets.rows import Rows, join_rows, row_count, slice_rows
from wordsaw.datasets.stages import Shard, Shuffle, Skip, Stream, StreamStep, Take, bounded

CALLING = (Filter, MapRows, MapColumn, Encode)
#: By the names that pickles know them by.
STEPS: dict[str, Any] = {
    "skip": Skip,
    "take": Take,
    "shard": Shard,
    "shuffle": Shuffle,
    "filter": Filter,
    "map rows": MapRows,
    "map column": MapColumn,
    "encode": Encode,
    "batch": Batches,
}


def plain_step(step: Any) -> tuple[str, dict[str, Any]]:
    fields = dict(vars(step))
    if isinstance(step, Encode):
        fields["encoding"] = step.encoding._asdict()
    if isinstance(step, Batches) and step.padding:
        fields["padding"] = asdict(step.padding)
    return next(name for name, kind in STEPS.items() if isinstance(step, kind)), fields


def step_from(plain: tuple[str, dict[str, Any]]) -> StreamStep:
    name, fields = plain
    records = {"encoding": EncodeOptions, "padding": BatchPadding}
    step: StreamStep = STEPS[name](
        **fields | {key: kind(**fields[key]) for key, kind in records.items() if fields.get(key)}
    )
    return step


def planned(files: Sequence[str], reading: Reading, steps: Sequence[StreamStep]) -> Iterator[Rows]:
    """One pass. Nothing is read before the first rows are asked for."""
    reading, steps = _with_needs(files, reading, steps)
    yield from _through(_for_worker(_for_rank(steps)), read_rows(files, reading))


def _through(steps: Sequence[StreamStep], stream: Stream) -> Stream:
    gathered = False  # whether a part may hold more than a block did
    for step in steps:
        stream = step(bounded(stream) if gathered and isinstance(step, CALLING) else stream)
        gathered |= isinstance(step, Shuffle) or (isinstance(step, Encode) and step.encoding.windows)
    return stream


def _with_needs(
    files: Sequence[str], reading: Reading, steps: Sequence[StreamStep]
) -> tuple[Reading, list[StreamStep]]:
    """The steps up to the first `map` see the files' own columns, so every file must have those they use."""
    needed: list[str | None] = [reading.column] if "." in (reading.column or "") else []
    users, steps, all_rows = [], list(steps), reading.columns is None
    for number, step in enumerate(steps):
        if isinstance(step, CALLING) and not getattr(step, "whole_row", False):
            used = (step.column, step.pair) if isinstance(step, Encode) and step.pair else (step.column,)
            needed += used
            users += [number] * (step.column is None)
            if all_rows and isinstance(step, Encode):  # so a value that is no text is named by its line
                reading = reading._replace(texts=used)
        if not isinstance(step, (Filter, Skip, Take, Shard, Shuffle)):
            break
        all_rows &= not isinstance(step, (Filter, Skip))
    reading = settled(files, reading._replace(needed=tuple(needed)))
    for number in users:
        steps[number] = replace(steps[number], column=reading.found_text)  # type: ignore[type-var]
    return reading, steps


def _keeps_rows(step: StreamStep) -> bool:
    return isinstance(step, (MapRows, MapColumn)) or (isinstance(step, Encode) and not step.encoding.windows)


def _for_rank(steps: Sequence[StreamStep]) -> list[StreamStep]:
    """A rank takes its rows ahead of the maps before `batch`, which then run once for each row."""
    done: list[StreamStep] = []
    for step in steps:
        if isinstance(step, Batches) and step.ranks > 1:
            maps: list[StreamStep] = []
            while done and _keeps_rows(done[-1]):
                maps.insert(0, done.pop())
            step = EvenShare(maps, step)
        done.append(step)
    return done


def _for_worker(steps: list[StreamStep]) -> list[StreamStep]:
    """In a `DataLoader` worker, the steps for its turns alone, so that the loader restores the order."""
    torch_data = sys.modules.get("torch.utils.data")
    worker = torch_data.get_worker_info() if torch_data else None
    if worker is None or worker.num_workers == 1:
        return steps
    # The rows are dealt out ahead of the last steps that keep their number, which then run once for each.
    place, run = len(steps), 1
    for step in reversed(steps):
        if isinstance(step, EvenShare) and run == 1:
            return [
                *steps[: place - 1],
                replace(step, workers=worker.num_workers, worker=worker.id),
                *steps[place:],
            ]
        if isinstance(step, Batches):
            run *= step.size
        elif not _keeps_rows(step):
            break
        place -= 1
    return [*steps[:place], Shard(worker.num_workers, worker.id, run), *steps[place:]]


@dataclass(frozen=True)
class EvenShare:
    """One rank's batches, which are as many as every other rank has.

    Rows are dealt out in turn, so ranks differ by at most one row, and thus by at most one batch. A rank
    that would be one short cuts its last batch in two. With `drop_remainder` the others drop one instead.
    """

    maps: Sequence[StreamStep]
    batches: Batches
    workers: int = 1
    worker: int = 0

    def __call__(self, stream: Stream) -> Iterator[Rows]:
        size = self.batches.size
        for first, numbered in groupby(self.stretches(stream), lambda pair: pair[0]):
            turns = Shard(self.workers, (self.worker - first) % self.workers, size)
            yield from _through([turns, bounded, *self.maps, self.batches], (rows for _, rows in numbered))

    def stretches(self, stream: Stream) -> Iterator[tuple[int, Rows]]:
        """The rank's rows. Each part comes with the number of the batch that starts its stretch."""
        size, ranks, total = self.batches.size, self.batches.ranks, 0

        def counted() -> Iterator[Rows]:
            nonlocal total
            for rows in stream:
                total += row_count(rows)
                yield rows

        held, count, sent = [], 0, 0  # the last batch waits until the total is known
        for rows in Shard(ranks, self.batches.rank)(counted()):
            held.append(rows)
            count += row_count(rows)
            if ready := (count - 1) // size * size:
                rows = join_rows(held)
                yield 0, slice_rows(rows, 0, ready)
                held, count, sent = [slice_rows(rows, ready)], count - ready, sent + ready // size
        full, rest = divmod(total, ranks * size)
        left = full + (rest > 0 and not self.batches.drop_remainder) - sent
        if left > 0 and total < ranks:
            raise ValueError(f"{ranks} ranks need a row each, and the dataset has {total}.")
        last = join_rows(held)
        for number in range(left):
            yield sent + number, slice_rows(last, count * number // left, count * (number + 1) // left)
