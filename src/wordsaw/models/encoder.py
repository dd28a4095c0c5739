"""BERT and DistilBERT as an ONNX graph.

The tokens of a batch are packed into one matrix with a row each. Only attention sees them padded.
"""

import numpy as np

from wordsaw.models.architecture import Architecture, Head
from wordsaw.models.checkpoint import Checkpoint, MappedTable
from wordsaw.models.products import Dense, Packed

INPUTS = {
    "types": ["tokens"],
    "positions": ["tokens"],
    "lengths": ["batch"],
    "grid": ["batch", "longest"],  # the row of each token of each sequence, padded
    "cells": ["tokens"],  # where each token lies in the flattened grid
    "wanted": ["results"],  # the rows whose logits are needed
    "wanted_grid": ["batch", "most_wanted"],  # the two above, for those rows alone
    "wanted_cells": ["results"],
}
WORDS = "embeddings.word_embeddings.weight"
# A matrix is held twice while it is packed or converted, so the vocabulary's is taken in parts.
DECODER_ROWS = 8192


class Encoder:
    """Adds a model to `products.graph`."""

    def __init__(self, architecture: Architecture, checkpoint: Checkpoint, products: Packed) -> None:
        self.sizes, self.names, self.width = architecture, architecture.names, architecture.width
        self.checkpoint, self.products, self.graph = checkpoint, products, products.graph
        self.decoder = f"{self.names.decoder}.weight"
        # Of two tied tensors only one is saved.
        self._words = checkpoint.choose(WORDS, self.decoder, WORDS) if architecture.tied else WORDS

    def word_table(self) -> MappedTable:
        """Its rows for the tokens are the graph's input `words`."""
        return MappedTable(self.checkpoint.locate(self._words, self.sizes.vocabulary, self.width))

    def build(self, head: Head) -> bytes:
        """The serialized model, which gives a row of logits for each wanted token."""
        needed = f"{self.names.transform if head == 'fill-mask' else 'qa_outputs'}.weight"
        if needed not in self.checkpoint.tensors:
            raise ValueError(
                f"{self.checkpoint.name} has no {head} head: it lacks the tensor {needed}. "
                f"Choose a model that was trained for {head}."
            )
        x = self._embeddings()
        for number in range(self.sizes.layers):
            x = self._layer(x, self.names.layer.format(number), last=number == self.sizes.layers - 1)
        logits = self._vocabulary(x) if head == "fill-mask" else self._span_ends(x)
        return self.graph.serialize(INPUTS, logits)

    def _embeddings(self) -> str:
        x = self.graph.matrix_input("words", self.width)
        if self.sizes.token_types:
            types = self._look_up("embeddings.token_type_embeddings.weight", self.sizes.token_types, "types")
            x = self.graph.apply("Add", x, types)
        places = self._look_up("embeddings.position_embeddings.weight", self.sizes.positions, "positions")
        return self._add_norm(x, places, "embeddings.LayerNorm")

    def _look_up(self, name: str, rows: int, indices: str) -> str:
        table = self.graph.weight(self.checkpoint.locate(name, rows, self.width))
        return self.graph.apply("Gather", table, indices)

    def _layer(self, x: str, prefix: str, last: bool) -> str:
        names, inner = self.names, self.sizes.inner_width
        # The last layer needs keys and values for all tokens, but everything else only for the wanted ones.
        kept = self.graph.apply("Gather", x, "wanted") if last else x
        mixed = self._attention(kept, x, prefix, "wanted_" if last else "")
        y = self.products.dense(mixed, self._dense(prefix + names.projection, self.width, self.width))
        x = self._add_norm(y, kept, prefix + names.attention_norm)
        up = self._dense(prefix + names.up, inner, self.width)
        down = self._dense(prefix + names.down, self.width, inner)
        y = self.products.feed_forward(x, up, self.sizes.activation, down)
        return self._add_norm(y, x, prefix + names.output_norm)

    def _attention(self, asking: str, x: str, prefix: str, rows: str) -> str:
        apply = self.graph.apply
        query, key, value = (
            self.products.dense(source, self._dense(prefix + name, self.width, self.width))
            for source, name in zip((asking, x, x), self.names.attention, strict=True)
        )
        padded = (
            apply("Gather", query, f"{rows}grid"),
            apply("Gather", key, "grid"),
            apply("Gather", value, "grid"),
        )
        mixed = apply("com.microsoft.MultiHeadAttention", *padded, "", "lengths", num_heads=self.sizes.heads)
        flat = apply("Reshape", mixed, self.graph.constant(np.array([-1, self.width], np.int64)))
        return apply("Gather", flat, f"{rows}cells")

    def _vocabulary(self, x: str) -> str:
        checkpoint, size = self.checkpoint, self.sizes.vocabulary
        x = self.products.dense(x, self._dense(self.names.transform, self.width, self.width))
        x = self._norm(self.graph.apply(self.sizes.activation, x), self.names.transform_norm)
        weight = checkpoint.choose(self.decoder, WORDS) if self.sizes.tied else self.decoder
        bias = checkpoint.choose(f"{self.names.decoder}.bias", "cls.predictions.bias")
        tensors = checkpoint.locate(weight, size, self.width), checkpoint.locate(bias, size)
        parts = map(Dense, *(tensor.slices(DECODER_ROWS) for tensor in tensors))
        return self.graph.apply("Concat", *(self.products.dense(x, part) for part in parts), axis=1)

    def _span_ends(self, x: str) -> str:
        return Packed(self.graph).dense(x, self._dense("qa_outputs", 2, self.width))  # too small to quantize

    def _dense(self, name: str, outputs: int, inputs: int) -> Dense:
        locate = self.checkpoint.locate
        return Dense(locate(f"{name}.weight", outputs, inputs), locate(f"{name}.bias", outputs))

    def _norm(self, x: str, name: str) -> str:
        parts = (self.checkpoint.locate(f"{name}.{part}", self.width) for part in ("weight", "bias"))
        weights = map(self.graph.weight, parts)
        return self.graph.apply("LayerNormalization", x, *weights, epsilon=self.sizes.epsilon)

    def _add_norm(self, x: str, skipped: str, name: str) -> str:
        # The fused SkipLayerNormalization is not vectorised on the CPU, and takes seven times as long.
        return self._norm(self.graph.apply("Add", x, skipped), name)
