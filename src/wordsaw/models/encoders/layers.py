"""What encoders and heads are made of, and what every encoder offers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from wordsaw.models.encoders.attention import LONG_SEQUENCE, Attention, RowRuns, block_inputs
from wordsaw.models.encoders.config import Config
from wordsaw.models.runtime.batching import Feed, Request
from wordsaw.models.runtime.checkpoint import Checkpoint
from wordsaw.models.runtime.dense import Activation, Dense, Packed
from wordsaw.models.runtime.graph import Value


class Layers:
    """Adds layers to `products.graph`, with weights that it finds by name."""

    def __init__(self, checkpoint: Checkpoint, products: Packed, encoder: "Encoder") -> None:
        self.checkpoint, self.products, self.epsilon = checkpoint, products, encoder.epsilon
        self.graph, self.apply = products.graph, products.graph.apply
        self.attention = Attention(self.graph, encoder.heads, encoder.width, encoder.positions)

    def pick(self, x: Value, rows: str) -> Value:
        """The rows of `x` that the input `rows` lists."""
        return self.apply("Gather", x, self.graph.input(rows, ["results" if rows == "wanted" else "tokens"]))

    def look_up(self, name: str, rows: int, width: int, indices: str) -> Value:
        return self.pick(self.graph.weight(self.checkpoint.locate(f"{name}.weight", rows, width)), indices)

    def weights(self, name: str, outputs: int, inputs: int, bias: bool = True) -> Dense:
        locate = self.checkpoint.locate
        weight = locate(f"{name}.weight", outputs, inputs)
        return Dense(weight, locate(f"{name}.bias", outputs) if bias else None)

    def dense(self, x: Value, name: str, outputs: int, inputs: int, bias: bool = True) -> Value:
        return self.products.dense(x, self.weights(name, outputs, inputs, bias))

    def norm(self, x: Value, name: str, width: int, bias: bool = True) -> Value:
        # The fused SkipLayerNormalization is not vectorised on the CPU, and takes seven times as long.
        parts = (self.checkpoint.locate(f"{name}.{part}", width) for part in ("weight", "bias")[: 1 + bias])
        return self.apply("LayerNormalization", x, *map(self.graph.weight, parts), epsilon=self.epsilon)


class Transform(NamedTuple):
    """The first part of a head: a dense layer, an activation and perhaps a norm."""

    dense: str
    activation: Activation
    norm: str | None = None
    bias: bool = True
    norm_bias: bool = True


class Scorer(NamedTuple):
    """Where a family keeps one kind of head: perhaps a transform, and then a dense layer for the scores."""

    transform: Transform | None
    dense: str
    other_bias: str = ""  # a second name under which that layer's bias may be saved
    bias: bool = True


class Encoder(ABC):
    """One architecture, at the sizes that a config.json gives."""

    prefix: str  # before the names of its tensors, in a model that has a head
    words: str  # the table of word vectors
    vocabulary: int
    word_width: int
    width: int
    heads: int
    positions: int  # the longest sequence
    token_types = 0
    epsilon: float
    masked_tokens: Scorer
    sequence_labels: Scorer
    token_labels, span_ends = Scorer(None, "classifier"), Scorer(None, "qa_outputs")
    labels_the_mean = False  # a sequence's labels come from the mean of its tokens, not from the first

    def __init__(self, config: Config) -> None:
        config.check_plain()
        self.tied = config.flag("tie_word_embeddings", True)

    @classmethod
    def first_position(cls, config: Config) -> int:
        """The row of the table of positions that a sequence starts at."""
        return 0

    @abstractmethod
    def hidden_states(self, layers: Layers, words: Value, pruned: bool = True) -> Value:
        """Those of the wanted rows if `pruned`, and else of all, from the vectors of all words."""

    def inputs(self, batch: list[Request]) -> Feed:
        """What the graph takes, and the ids and the length of each sequence."""
        lengths = np.array([len(request.ids) for request in batch], np.int32)
        counts = np.array([len(request.wanted) for request in batch], np.int32)
        rows, ids = RowRuns.one_after_another(lengths), np.concatenate([request.ids for request in batch])
        wanted = np.concatenate([request.wanted for request in batch], dtype=np.int32)
        return {
            "ids": ids,
            "lengths": lengths,
            "types": np.concatenate([request.types for request in batch]),
            "positions": np.arange(len(ids), dtype=np.int32) - rows.first.repeat(lengths),
            "wanted": wanted + rows.first.repeat(counts),
            "is_long": np.array(len(batch) == 1 and len(ids) > LONG_SEQUENCE),
            **block_inputs("all", rows, rows, self.heads),
            **block_inputs("wanted", RowRuns.one_after_another(counts), rows, self.heads),
        }
