"""A loaded model as its tasks see it: token ids in, a row of values for each wanted token out."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Protocol

import numpy as np

from wordsaw.models.runtime.batching import (
    BATCH_TOKENS,
    BATCH_VALUES,
    PADDING_WASTE,
    BatchLimits,
    Feed,
    Floats,
    Request,
    batches,
    pools,
)
from wordsaw.models.runtime.session import Outputs, Session, check_usable, is_usable, kept

#: A longer sequence takes so much memory that all threads share it instead of running one each.
LONGEST_SIDE_BY_SIDE = 1024


class Program(Protocol):
    """A session, with how batches go in and come out."""

    @property
    def session(self) -> Session: ...

    def feed(self, batch: list[Request]) -> Feed: ...

    def rows(self, batch: list[Request], outputs: Outputs) -> Floats:
        """Those for the wanted positions of all requests, in order."""


class Network(ABC):
    """Safe to share between threads, and to use after a fork."""

    positions: int  # the longest sequence
    columns: int  # the values in each row of results
    vocabulary: int | None  # the rows of the embedding table, if known
    token_types: int | None = None

    def __init__(self, name: str, files: Iterable[str], device: str, threads: int) -> None:
        self.name, self.files, self.device, self.threads = name, list(files), device, threads
        self.closed = False
        self._program: Program | None = None
        self._lock, self._process = threading.Lock(), os.getpid()

    def run(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Floats]]:
        """Each request with a row for each of its wanted positions, in no particular order."""
        for pool in pools(requests):
            program = self._program_for(sum(len(request.ids) for request in pool))
            for long, part in groupby(pool, lambda request: len(request.ids) > LONGEST_SIDE_BY_SIDE):
                yield from self._run(
                    program, list(part), 1 if long or self.device == "cuda" else self.threads
                )

    def _run(self, program: Program, pool: list[Request], workers: int) -> Iterator[tuple[Request, Floats]]:
        for batch, outputs in program.session.run_all(
            batches(pool, self._limits(), workers), program.feed, workers
        ):
            rows = program.rows(batch, outputs)
            if not np.isfinite(rows.min() + rows.max()):
                raise ValueError(f"{self.name} gave values that are not finite: its weights are damaged")
            end = 0
            for request in batch:
                start, end = end, end + len(request.wanted)
                yield request, rows[start:end]

    def _limits(self) -> BatchLimits:
        return BatchLimits(
            BATCH_TOKENS[self.device], BATCH_VALUES // self.columns, PADDING_WASTE[self.device]
        )

    def accepts(self, id: int) -> bool:
        """Whether the embedding table has a row for `id`."""
        return self.vocabulary is None or id < self.vocabulary

    def check_open(self) -> None:
        if self.closed:
            raise ValueError(f"the model {self.name} is closed. Load it again with from_pretrained.")

    def close(self) -> None:
        """Free the session, once the batches that are running in other threads have finished."""
        from wordsaw.models.runtime.allocator import shrink_allocator

        self._leave_parent()
        with self._lock:
            was_open, self.closed, self._program = not self.closed, True, None
            if was_open and is_usable(self.device):
                shrink_allocator(self.device)

    def __del__(self, process: Callable[[], int] = os.getpid) -> None:
        if self._process != process():  # at the interpreter's exit, the name `os` may be gone
            self._leave_parent()

    def _leave_parent(self) -> None:
        if self._process != os.getpid():
            if self.threads > 1 or self.device == "cuda":  # the child has neither those threads nor the GPU
                kept.append(self._program)
                self._program = None
            self._lock, self._process = threading.Lock(), os.getpid()

    def _program_for(self, tokens: int) -> Program:
        self._leave_parent()
        with self._lock:
            self.check_open()
            check_usable(self.device)
            self._program = self._suited(tokens)
            return self._program

    @abstractmethod
    def _suited(self, tokens: int) -> Program:
        """The present program if there is one and it suits so many tokens, or else a new one."""
