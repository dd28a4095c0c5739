"""Attention over the packed rows of a batch.

The tokens of a batch are the rows of one matrix, without padding. Only attention sees them padded, in blocks:
a block is some queries and the keys that they may see, and usually it is one whole sequence.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordsaw.models.runtime.batching import Feed, Integers
from wordsaw.models.runtime.graph import Graph, Value

UNSEEN = np.float32(-1e9)  # the bias of a key that is padding, or out of reach
#: Beyond this length, the scores of all pairs of tokens take more memory than the rest of a batch.
LONG_SEQUENCE = 512
#: For each kind of blocks, the axis that its queries' rows lie on.
ASKING_ROWS = {"all": "tokens", "local": "tokens", "wanted": "results"}


class RowRuns(NamedTuple):
    """For each block, a run of rows that starts at `first` and has `size` of them."""

    first: Integers
    size: Integers

    @classmethod
    def one_after_another(cls, counts: Integers) -> "RowRuns":
        return cls(counts.cumsum(dtype=np.int32) - counts, counts)

    def real(self) -> NDArray[np.bool_]:
        """Which places of each block are not padding."""
        return np.arange(self.size.max()) < self.size[:, None]

    def by_head(self, real: NDArray[np.bool_], heads: int) -> Integers:
        """Where each head of each place lies, if a row of the matrix is seen as a row for each head."""
        rows = self.first[:, None, None] + np.arange(real.shape[1], dtype=np.int32) * real[:, None]
        return rows * heads + np.arange(heads, dtype=np.int32)[:, None]


def block_inputs(name: str, queries: RowRuns, keys: RowRuns, heads: int) -> Feed:
    """What `Attention.attend` takes under `name`. The blocks' queries must be all the rows, in order."""
    seen = keys.real()
    key_rows = keys.by_head(seen, heads)
    asking = seen if queries is keys else queries.real()
    query_rows = key_rows if queries is keys else queries.by_head(asking, heads)
    places = np.arange(query_rows.size, dtype=np.int32).reshape(query_rows.shape)
    return {
        f"{name}_queries": query_rows,
        f"{name}_keys": key_rows,
        f"{name}_bias": (~seen * UNSEEN)[:, None, None],
        f"{name}_results": places.transpose(0, 2, 1)[asking],
    }


class Attention:
    """Adds attention to a graph. On a CPU, plain operators beat the fused one with a mask by a fifth."""

    def __init__(self, graph: Graph, heads: int, width: int, positions: int) -> None:
        self.graph, self.heads, self.width, self.positions = graph, heads, width, positions

    def whole(self, query: Value, key: Value, value: Value, pruned: bool) -> Value:
        """Each query sees its whole sequence. If `pruned`, there are queries only for the wanted rows."""
        graph, blocks = self.graph, "wanted" if pruned else "all"
        if self.positions <= LONG_SEQUENCE:
            return self.attend(query, key, value, blocks)

        def alone() -> Value:
            """A sequence alone needs no mask, and without one the fused operator works in small tiles."""
            sides = (graph.reshape(x, 1, -1, self.width) for x in (query, key, value))
            mixed = graph.apply("com.microsoft.MultiHeadAttention", *sides, num_heads=self.heads)
            return graph.reshape(mixed, -1, self.width)

        is_long = graph.input("is_long", [], "bool")
        mixed = graph.either(is_long, alone, lambda: self.attend(query, key, value, blocks))
        return graph.shaped(mixed, ASKING_ROWS[blocks], self.width)

    def bias(self, blocks: str) -> Value:
        """What is added to the scores, with the axes [block, head, query, key]."""
        return self.graph.input(f"{blocks}_bias", ["", 1, "", ""], "float32")

    def attend(self, query: Value, key: Value, value: Value, blocks: str, bias: Value = "") -> Value:
        """Within the `blocks` of `block_inputs`, with their bias or another."""
        graph, apply, size = self.graph, self.graph.apply, self.width // self.heads

        def picked(x: Value, rows: str, *axes: str | int) -> Value:
            return apply("Gather", graph.reshape(x, -1, size), graph.input(f"{blocks}_{rows}", axes))

        count, asking, seen = (f"{blocks}_{axis}" for axis in ("blocks", "asking", "seen"))
        query = picked(query, "queries", count, self.heads, asking)
        key, value = (picked(x, "keys", count, self.heads, seen) for x in (key, value))
        scores = apply("com.microsoft.FusedMatMul", query, key, transB=1, alpha=size**-0.5)
        scores = graph.shaped(
            apply("Add", scores, bias or self.bias(blocks)), count, self.heads, asking, seen
        )
        mixed = picked(
            apply("MatMul", apply("Softmax", scores), value), "results", ASKING_ROWS[blocks], self.heads
        )
        return graph.shaped(graph.reshape(mixed, -1, self.width), ASKING_ROWS[blocks], self.width)
