"""`run` applies a kernel to a column, block by block, on one thread or several."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from wordsaw.columns._kernel import GRAIN as GRAIN
from wordsaw.columns._kernel import Block
from wordsaw.columns._kernel import run as run
from wordsaw.columns._kernel import thread_count as thread_count

#: For each lane of results: bytes per item, and the lane whose items it counts (or -1).
Layout: TypeAlias = Sequence[tuple[int, int]]
#: Appends the results for a block's rows to its lanes, with the GIL released.
Kernel: TypeAlias = Callable[[Block], object]
