"""What encoders and heads are made of, and what every encoder offers.

The tokens of a batch are packed into one matrix with a row each. Only attention sees them padded.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

from wordsaw.models.encoders.config import Config
from wordsaw.models.runtime.batching import LONG_SEQUENCE, PACKED_AXES, Feed
from wordsaw.models.runtime.checkpoint import Checkpoint
from wordsaw.models.runtime.dense import Dense, Packed
from wordsaw.models.runtime.graph import Value

ATTENTION = "com.microsoft.MultiHeadAttention"


class Layers:
    """Adds layers to `products.graph`, with weights that it finds by name."""

    def __init__(self, checkpoint: Checkpoint, products: Packed, encoder: "Encoder") -> None:
        self.checkpoint, self.products, self.epsilon = checkpoint, products, encoder.epsilon
        self.heads, self.width, self.positions = encoder.heads, encoder.width, encoder.positions
        self.graph, self.apply = products.graph, products.graph.apply

    def packed(self, name: str) -> Value:
        """One of the arrays that `pack` makes."""
        return self.graph.input(name, PACKED_AXES[name])

    def pick(self, x: Value, rows: str) -> Value:
        """The rows of `x` that the packed array `rows` lists."""
        return self.apply("Gather", x, self.packed(rows))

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

    def attend(self, query: Value, key: Value, value: Value, pruned: bool, bias: Value = "") -> Value:
        """Each query attends to its own sequence. If `pruned`, there are queries only for the wanted rows.

        `bias` is added to the scores, and has the axes [1, heads, longest, longest].
        """
        asking = "wanted_" * pruned
        padded = self.pick(query, f"{asking}grid"), self.pick(key, "grid"), self.pick(value, "grid")
        masked = *padded, "", self.packed("lengths"), bias
        if self.positions > LONG_SEQUENCE and not bias:
            # A sequence alone needs no mask, and without one the operator works in small blocks.
            mixed = self.apply(
                "If",
                self.graph.input("is_long", [], "bool"),
                then_branch=self.graph.branch(ATTENTION, *padded, num_heads=self.heads),
                else_branch=self.graph.branch(ATTENTION, *masked, num_heads=self.heads),
            )
        else:
            mixed = self.apply(ATTENTION, *masked, num_heads=self.heads)
        return self.pick(self.graph.reshape(mixed, -1, self.width), f"{asking}cells")


class Transform(NamedTuple):
    """The first part of a head: a dense layer, an activation and perhaps a norm."""

    dense: str
    activation: str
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

    def inputs(self, packed: Feed) -> Feed:
        """What the graph takes besides the packed arrays, or in their place."""
        return {}
