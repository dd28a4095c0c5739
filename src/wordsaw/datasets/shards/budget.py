"""The memory that all threads of a job share, so that more threads do not take more of it."""

import os
import sys
from collections.abc import Hashable, Sized
from threading import Condition

#: For the bundles between reading and writing. Python, Arrow and a vocabulary take another 120 MB.
BUDGET_BYTES = 128 << 20
#: A byte of input is held as it was read, as it was parsed, and in the kept columns.
INPUT_COPIES = 4
MANY_TOKENS = 1_250_000  # only very long rows give a bundle more
MANY_STEPS = 16  # in which a bundle's output is written
M_ARENA_MAX = -8  # from glibc's malloc.h


class Budget:
    """`token_bytes` is what the work needs for each token. Each bundle in hand has a claim, under a key."""

    def __init__(self, token_bytes: int) -> None:
        self.token_bytes, self.changed = token_bytes, Condition()
        self.claims: dict[Hashable, int] = {}

    def claim(self, key: Hashable, size: int, errors: Sized) -> None:
        """Wait for room for `size` bytes that may each be a token, unless the key has inherited a claim.

        Once there are `errors` nobody waits, since the bundles behind one are never written.
        """
        with self.changed:
            room = BUDGET_BYTES - (INPUT_COPIES + self.token_bytes) * size
            while self.claims and key not in self.claims and sum(self.claims.values()) > room and not errors:
                self.changed.wait(0.05)
            self.revise(key, size, size)

    def revise(self, key: Hashable, size: int, tokens: int) -> None:
        with self.changed:
            self.claims[key] = INPUT_COPIES * size + self.token_bytes * tokens
            self.changed.notify_all()

    def release(self, key: Hashable, heir: Hashable | None) -> None:
        """The claim passes to the `heir`, if there is one and it has none yet."""
        with self.changed:
            claim = self.claims.pop(key)
            if heir is not None:
                self.claims.setdefault(heir, claim)
            self.changed.notify_all()


def trim_heap() -> None:
    """After very many tokens or steps, whose buffers leave holes that the next do not fit."""
    _call_glibc("malloc_trim", 0)


def share_one_heap() -> None:
    """For the whole process. Arrow's allocator and glibc's would each keep a heap for every thread."""
    if _call_glibc("mallopt", M_ARENA_MAX, 1):
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # which pyarrow reads on its import


def _call_glibc(name: str, *arguments: int) -> bool:
    import ctypes

    function = getattr(ctypes.CDLL(None), name, None) if sys.platform == "linux" else None
    return bool(function and function(*arguments))
