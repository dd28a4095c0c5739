"""A loaded model as its tasks see it: token ids in, logits out."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordsaw.models import runtime
from wordsaw.models.batching import BATCH_LOGITS, BATCH_TOKENS, Request, batches

Logits: TypeAlias = NDArray[np.float32]

#: Sessions that came through a fork. Freeing one would wait for threads that the child does not have.
_inherited: list[runtime.Session] = []


class Network(ABC):
    """Safe to share between threads, and to use after a fork."""

    positions: int  # the longest sequence
    columns: int  # the logits for each token
    vocabulary: int | None  # the rows of the embedding table, if known
    token_types: int | None = None

    def __init__(self, name: str, device: str, threads: int) -> None:
        self.name, self.device, self.threads = name, device, threads
        self.closed = False
        self._session: runtime.Session = None
        self._lock, self._process = threading.Lock(), os.getpid()

    def run(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Logits]]:
        """Each request with a row of logits for each wanted position, in no particular order."""
        for batch in batches(requests, BATCH_TOKENS[self.device], BATCH_LOGITS // self.columns):
            logits = self._logits(self._session_for(len(batch) * len(batch[-1].ids)), batch)
            if not np.isfinite([logits.min(), logits.max()]).all():
                raise ValueError(
                    f"{self.name} gave logits that are not finite numbers: its weights are damaged"
                )
            end = 0
            for request in batch:
                start, end = end, end + len(request.wanted)
                yield request, logits[start:end]

    def check_open(self) -> None:
        if self.closed:
            raise ValueError(f"the model {self.name} is closed. Load it again with from_pretrained.")

    def close(self) -> None:
        """Free the session, once the batches that are running in other threads have finished."""
        self._leave_parent()
        with self._lock:
            if not self.closed:
                with suppress(OSError):  # a reading needs a temporary folder
                    runtime.read_allocator(self.device)  # notes the peak of reserved memory
                self.closed, self._session = True, None
                runtime.shrink_allocator(self.device)

    def __del__(self) -> None:
        self._leave_parent()

    def _leave_parent(self) -> None:
        if self._process != os.getpid():
            if self.threads > 1:
                _inherited.append(self._session)
                self._session = None
            self._lock, self._process = threading.Lock(), os.getpid()

    def _session_for(self, tokens: int) -> runtime.Session:
        self._leave_parent()
        with self._lock:
            self.check_open()
            self._prepare(tokens)
            return self._session

    @abstractmethod
    def _prepare(self, tokens: int) -> None:
        """Make `_session` one that suits a batch of so many tokens."""

    @abstractmethod
    def _logits(self, session: runtime.Session, batch: list[Request]) -> Logits:
        """The rows for the wanted positions of all requests, in order."""
