"""ModernBERT: norms before each block, a gated feed-forward, rotary positions, and mostly local attention."""

from typing import Any

import numpy as np

from wordsaw.models.encoders.attention import UNSEEN, RowRuns, block_inputs
from wordsaw.models.encoders.config import EXPORT, Config
from wordsaw.models.encoders.layers import Encoder, Layers, Scorer, Transform
from wordsaw.models.runtime.batching import Feed, Request
from wordsaw.models.runtime.graph import Value

GLOBAL, LOCAL = "full_attention", "sliding_attention"
#: For each kind of layer, the older key of the base of its rotation, and the default.
THETAS = {GLOBAL: ("global_rope_theta", 160_000.0), LOCAL: ("local_rope_theta", 10_000.0)}
# Local attention takes the queries of a sequence in blocks, each with just the keys that it can reach.
BLOCK, LONGEST_IN_ONE_BLOCK = 64, 256


class ModernBert(Encoder):
    prefix, words = "model.", "embeddings.tok_embeddings.weight"

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.vocabulary = config.size("vocab_size", 50368)
        self.positions = config.size("max_position_embeddings", 8192)
        self.width = self.word_width = config.size("hidden_size", 768)
        self.inner_width, self.depth = (
            config.size("intermediate_size", 1152),
            config.size("num_hidden_layers", 22),
        )
        self.heads = config.heads("num_attention_heads", 12, self.width)
        if self.width % (2 * self.heads):
            raise config.refusal("num_attention_heads", "Rotary positions need an even width for each head.")
        self.activation, self.epsilon = (
            config.activation("hidden_activation"),
            config.number("norm_eps", 1e-5),
        )
        self.attention_bias, self.mlp_bias = (
            config.flag("attention_bias", False),
            config.flag("mlp_bias", False),
        )
        self.norm_bias = config.flag("norm_bias", False)
        self.reach = config.size("local_attention", 128) // 2
        self.thetas = {kind: _theta(config, kind) for kind in THETAS}
        self.kinds: Any = config.values.get("layer_types")
        self.every = config.size("global_attn_every_n_layers", 3) if self.kinds is None else 0
        if not self.every and not (
            isinstance(self.kinds, list)
            and len(self.kinds) == self.depth
            and all(kind in (GLOBAL, LOCAL) for kind in self.kinds)
        ):
            raise config.refusal("layer_types", f"It must list {GLOBAL} or {LOCAL} for each layer.")

        activation, bias = config.activation("classifier_activation"), config.flag("classifier_bias", False)
        transform = Transform("head.dense", activation, "head.norm", bias, self.norm_bias)
        self.masked_tokens = Scorer(transform, "decoder", bias=config.flag("decoder_bias", True))
        self.sequence_labels = self.token_labels = self.span_ends = Scorer(transform, "classifier")
        self.labels_the_mean = config.choice("classifier_pooling", ("cls", "mean")) == "mean"

    def hidden_states(self, layers: Layers, words: Value, pruned: bool = True) -> Value:
        x = self._norm(layers, words, "embeddings.norm")
        for number in range(self.depth):
            x = self._attention(layers, x, number, pruned and number == self.depth - 1)
            x = self._feed_forward(layers, x, f"layers.{number}.")
        return self._norm(layers, x, "final_norm")

    def _norm(self, layers: Layers, x: Value, name: str) -> Value:
        return layers.norm(x, name, self.width, self.norm_bias)

    def _attention(self, layers: Layers, x: Value, number: int, pruned: bool) -> Value:
        prefix, width = f"layers.{number}.", self.width
        kind = self.kinds[number] if self.kinds else LOCAL if number % self.every else GLOBAL
        normed = self._norm(layers, x, f"{prefix}attn_norm") if number else x
        thirds = layers.weights(f"{prefix}attn.Wqkv", 3 * width, width, self.attention_bias).slices(width)
        query, key, value = (layers.products.dense(normed, third) for third in thirds)
        query, key = self._rotated(layers, query, kind), self._rotated(layers, key, kind)
        if kind == GLOBAL:
            y = layers.attention.whole(layers.pick(query, "wanted") if pruned else query, key, value, pruned)
        else:
            y = layers.attention.attend(query, key, value, "local")
            y = layers.pick(y, "wanted") if pruned else y
        y = layers.dense(y, f"{prefix}attn.Wo", width, width, self.attention_bias)
        return layers.apply("Add", y, layers.pick(x, "wanted") if pruned else x)

    def _rotated(self, layers: Layers, x: Value, kind: str) -> Value:
        """The operator sees each token as a sequence of its own, with a position."""
        graph, half = layers.graph, self.width // self.heads // 2
        tables = (graph.input(f"{kind}_{name}", ["longest", half], "float32") for name in ("cos", "sin"))
        places = graph.input("places", ["tokens", 1], "int64")
        x = graph.reshape(x, -1, 1, self.width)
        x = graph.apply("com.microsoft.RotaryEmbedding", x, places, *tables, num_heads=self.heads)
        return graph.shaped(graph.reshape(x, -1, self.width), "tokens", self.width)

    def _feed_forward(self, layers: Layers, x: Value, prefix: str) -> Value:
        normed, inner = self._norm(layers, x, f"{prefix}mlp_norm"), self.inner_width
        halves = layers.weights(f"{prefix}mlp.Wi", 2 * inner, self.width, self.mlp_bias).slices(inner)
        first, gate = (layers.products.dense(normed, half) for half in halves)
        gated = layers.apply("Mul", self.activation.apply(layers.graph, first), gate)
        return layers.apply(
            "Add", layers.dense(gated, f"{prefix}mlp.Wo", self.width, inner, self.mlp_bias), x
        )

    def inputs(self, batch: list[Request]) -> Feed:
        packed = super().inputs(batch)
        lengths, size = packed["lengths"], self.width // self.heads
        feed = (
            packed
            | _local_blocks(packed, min(self.reach, int(lengths.max())), self.heads)
            | {"places": packed["positions"].astype(np.int64)[:, None]}
        )
        for kind, theta in self.thetas.items():
            # In float32, as the reference has them: a far position multiplies any other rounding.
            speeds = 1 / (theta ** (np.arange(0, size, 2) / size)).astype(np.float32)
            angles = np.arange(lengths.max(), dtype=np.float32)[:, None] * speeds
            feed |= {f"{kind}_cos": np.cos(angles), f"{kind}_sin": np.sin(angles)}
        if self.labels_the_mean:
            feed["shares"] = np.repeat(np.diag(1 / lengths.astype(np.float32)), lengths, axis=1)
        return feed


def _theta(config: Config, kind: str) -> float:
    older, usual = THETAS[kind]
    stated = config.values.get("rope_parameters") or {}
    rope = (stated.get(kind) or {}) if isinstance(stated, dict) else None
    if config.values.get("rope_scaling"):
        raise config.refusal("rope_scaling", f"Only plain rotary positions are computed. {EXPORT}")
    if not isinstance(rope, dict) or rope.get("rope_type", "default") != "default":
        raise config.refusal("rope_parameters", f"Only plain rotary positions are computed. {EXPORT}")
    if "rope_theta" in rope:
        return Config(config.model, rope).number("rope_theta", usual, 1, 1e30)
    if config.values.get(older, usual) is None and kind == LOCAL:  # transformers 4 then took the global one
        return _theta(config, GLOBAL)
    return config.number(older, usual, 1, 1e30)


def _local_blocks(packed: Feed, reach: int, heads: int) -> Feed:
    """Each run of queries with the keys that it can reach, and which of those each query sees."""
    lengths, positions = packed["lengths"], packed["positions"]
    size = LONGEST_IN_ONE_BLOCK if lengths.max() <= LONGEST_IN_ONE_BLOCK else BLOCK
    opening = np.flatnonzero(positions % size == 0).astype(np.int32)  # the first row of each block
    left = lengths.repeat(lengths)[opening] - positions[opening]  # the rows from there to its sequence's end
    before = np.minimum(positions[opening], reach)
    queries, keys = (
        RowRuns(opening, np.minimum(left, size)),
        RowRuns(opening - before, before + np.minimum(left, size + reach)),
    )
    feed = block_inputs("local", queries, keys, heads)
    distances = (
        np.arange(keys.size.max()) - np.arange(queries.size.max())[:, None] - before[:, None, None, None]
    )
    return feed | {"local_bias": feed["local_bias"] + (np.abs(distances) > reach) * UNSEEN}
