"""BERT, and the encoders that differ from it in little but names."""

from typing import NamedTuple

from wordsaw.models.encoders.config import Config
from wordsaw.models.encoders.layers import Encoder, Layers, Scorer, Transform
from wordsaw.models.runtime.graph import Value


class LayerNames(NamedTuple):
    """What a family calls the tensors of a layer."""

    layer: str = "encoder.layer.{}."
    query: str = "attention.self.query"
    key: str = "attention.self.key"
    value: str = "attention.self.value"
    projection: str = "attention.output.dense"
    attention_norm: str = "attention.output.LayerNorm"
    up: str = "intermediate.dense"
    down: str = "output.dense"
    output_norm: str = "output.LayerNorm"


class Bert(Encoder):
    prefix, words = "bert.", "embeddings.word_embeddings.weight"
    names = LayerNames()

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.vocabulary = config.size("vocab_size", 30522)
        self.positions = self.position_rows = config.size("max_position_embeddings", 512)
        self.read_settings(config)

    def read_settings(self, config: Config) -> None:
        self.width = self.word_width = config.size("hidden_size", 768)
        self.inner_width = config.size("intermediate_size", 3072)
        self.depth = config.size("num_hidden_layers", 12)
        self.heads = config.heads("num_attention_heads", 12, self.width)
        self.token_types = config.size("type_vocab_size", 2)
        self.activation, self.epsilon = config.activation("hidden_act"), config.number("layer_norm_eps", 1e-12)
        transform = "cls.predictions.transform"
        self.masked_tokens = Scorer(
            Transform(f"{transform}.dense", self.activation, f"{transform}.LayerNorm"),
            "cls.predictions.decoder",
            "cls.predictions.bias",
        )

    def hidden_states(self, layers: Layers, words: Value) -> Value:
        x = self.embed(layers, words)
        for number in range(self.depth):
            x = self._layer(layers, x, self.names.layer.format(number), last=number == self.depth - 1)
        return x

    def embed(self, layers: Layers, x: Value) -> Value:
        tables = {"token_type": (self.token_types, "types"), "position": (self.position_rows, "positions")}
        for name, (rows, indices) in tables.items():
            if rows:
                vectors = layers.look_up(f"embeddings.{name}_embeddings", rows, self.word_width, indices)
                x = layers.apply("Add", x, vectors)
        return layers.norm(x, "embeddings.LayerNorm", self.word_width)

    def _layer(self, layers: Layers, x: Value, prefix: str, last: bool) -> Value:
        names, width, inner = self.names, self.width, self.inner_width
        # The last layer needs keys and values for all tokens, but everything else only for the wanted ones.
        kept = layers.pick(x, "wanted") if last else x
        query = layers.dense(kept, prefix + names.query, width, width)
        # The keys' bias adds the same to all scores of a query, which softmax ignores.
        key = layers.dense(x, prefix + names.key, width, width, bias=False)
        value = layers.dense(x, prefix + names.value, width, width)
        y = layers.dense(self.attend(layers, query, key, value, last), prefix + names.projection, width, width)
        x = layers.norm(layers.apply("Add", y, kept), prefix + names.attention_norm, width)
        up = layers.weights(prefix + names.up, inner, width)
        down = layers.weights(prefix + names.down, width, inner)
        y = layers.products.feed_forward(x, up, self.activation, down)
        return layers.norm(layers.apply("Add", y, x), prefix + names.output_norm, width)

    def attend(self, layers: Layers, query: Value, key: Value, value: Value, pruned: bool) -> Value:
        return layers.attend(query, key, value, self.heads, self.width, pruned)


class DistilBert(Bert):
    prefix = "distilbert."
    names = LayerNames(
        layer="transformer.layer.{}.",
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        projection="attention.out_lin",
        attention_norm="sa_layer_norm",
        up="ffn.lin1",
        down="ffn.lin2",
        output_norm="output_layer_norm",
    )

    def read_settings(self, config: Config) -> None:
        self.width = self.word_width = config.size("dim", 768)
        self.inner_width, self.depth = config.size("hidden_dim", 3072), config.size("n_layers", 6)
        self.heads = config.heads("n_heads", 12, self.width)
        self.activation, self.epsilon = config.activation("activation"), 1e-12
        transform = Transform("vocab_transform", self.activation, "vocab_layer_norm")
        self.masked_tokens = Scorer(transform, "vocab_projector")
