"""Counts the words that the scanner finds, on all cores and in bounded memory."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import ExitStack
from mmap import ACCESS_COPY, mmap
from threading import Lock
from time import monotonic
from typing import IO, NamedTuple

from wordsaw.columns._kernel import Block
from wordsaw.columns.ragged import WORD_LANES
from wordsaw.columns.texts import Texts
from wordsaw.columns.threads import run
from wordsaw.scanner.engine import Engine, word_kernel
from wordsaw.training._kernel import WordTable
from wordsaw.training.corpus import ProgressCallback, TrainingProgress

#: The cap on the distinct words, in bytes of UTF-8 with one more for each word. Beyond it the counts wait on
#: disk, and only the commonest words are learnt from.
MOST_SPELLED = 16_000_000
#: At this part of the cap a thread adds its own table to the shared one.
THREAD_SHARE = 8
REPORT_SECONDS = 1
CODE_POINTS = 0x110000


class WordCounts(NamedTuple):
    records: bytes  # of a `WordTable`
    first_letters: list[str]  # those that start a word, also one that is not in `records`
    inner_letters: list[str]  # those that come later in one


def count_words(
    engine: Engine,
    columns: Iterable[Texts],
    longest: int,
    threads: int,
    progress: ProgressCallback,
) -> WordCounts:
    """The words of up to `longest` letters, without added tokens."""
    with ExitStack() as files:
        counter, rows, reported = WordCounter(engine, longest, files), 0, monotonic()
        for column in columns:
            run(counter.count, column, WORD_LANES, threads)
            rows += len(column)
            if monotonic() - reported >= REPORT_SECONDS:
                progress(TrainingProgress("counting", rows, None))
                reported = monotonic()
        progress(TrainingProgress("counting", rows, rows))
        return counter.result()


class WordCounter:
    """Counts stay exact until all texts are read, so which words are kept cannot depend on their order."""

    def __init__(self, engine: Engine, longest: int, files: ExitStack) -> None:
        self.find_words, self.longest, self.files = word_kernel(engine.scanner, False), longest, files
        self.ignored = [token.encode(errors="surrogatepass") for token in engine.added_ids]
        self.letters = mmap(-1, 2 * CODE_POINTS, access=ACCESS_COPY)  # only written pages take memory
        self.idle: list[WordTable] = []  # those of the threads
        self.shared, self.lock = self.new_table(), Lock()
        self.spill_file: IO[bytes] | None = None
        self.spills: list[list[slice]] = []  # each time, where in the file each part went

    def new_table(self, records: bytes = b"") -> WordTable:
        table = WordTable(self.letters, self.longest, self.ignored)
        table.absorb(records)
        return table

    def count(self, block: Block) -> None:
        self.find_words(block)
        try:
            table = self.idle.pop()
        except IndexError:
            table = self.new_table()
        table.count(block)
        if table.spelled > MOST_SPELLED // THREAD_SHARE:
            self.share(table)
        else:
            self.idle.append(table)

    def share(self, table: WordTable) -> None:
        with self.lock:
            if self.shared.spelled:
                self.shared.absorb(table.records())
            else:
                self.shared = table
            if self.shared.spelled > MOST_SPELLED:
                self.spill()

    def spill(self) -> None:
        from tempfile import TemporaryFile

        file = self.spill_file = self.spill_file or self.files.enter_context(TemporaryFile())  # noqa: SIM115
        parts = self.shared.parts()
        self.spills.append([slice(start := file.tell(), start + file.write(part)) for part in parts])
        self.shared = self.new_table()

    def result(self) -> WordCounts:
        while self.idle:
            self.share(self.idle.pop())
        records = self.commonest(self.spill_file) if self.spill_file else self.shared.records()
        marks = [mark.start() for mark in re.finditer(b"\x01", self.letters)]
        first = [chr(mark) for mark in marks if mark < CODE_POINTS]
        return WordCounts(records, first, [chr(mark - CODE_POINTS) for mark in marks[len(first) :]])

    def commonest(self, file: IO[bytes]) -> bytes:
        """Sum the spilled counts part by part, and keep the words of the highest ranks that fit the cap."""
        self.spill()
        table, least = self.new_table(), 0
        for stretches in zip(*self.spills, strict=True):
            for stretch in stretches:
                file.seek(stretch.start)
                table.absorb(file.read(stretch.stop - stretch.start))
            if table.spelled > 2 * MOST_SPELLED:
                least = _least_rank(table, least)
                table = self.new_table(table.records(least))
        return table.records(_least_rank(table, least))


def _least_rank(table: WordTable, low: int) -> int:
    """The lowest rank from `low` up at which the words fit the cap."""

    def fits(rank: int) -> bool:
        return table.spelled_from(rank) <= MOST_SPELLED

    high = low + 1
    while not fits(high):
        high *= 16
    return bisect_left(range(high), True, low, key=fits)
