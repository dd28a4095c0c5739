"""BERT, and the encoders that differ from it in little but names."""

from typing import NamedTuple

import numpy as np

from wordsaw.models.encoders.config import EXPORT, GELU, RELU, TANH, Config
from wordsaw.models.encoders.layers import Encoder, Layers, Scorer, Transform
from wordsaw.models.runtime.batching import Feed, Request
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
    usual_width, usual_heads = 768, 12
    sequence_labels = Scorer(Transform("pooler.dense", TANH), "classifier")

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        if config.values.get("position_embedding_type") not in (None, "absolute"):
            raise config.refusal("position_embedding_type", f"Only absolute positions are computed. {EXPORT}")
        self.vocabulary = config.size("vocab_size", 30522)
        self.position_rows = config.size("max_position_embeddings", 512)
        self.positions = self.position_rows - self.first_position(config)
        self.read_settings(config)

    def read_settings(self, config: Config) -> None:
        self.width = self.word_width = config.size("hidden_size", self.usual_width)
        self.inner_width = config.size("intermediate_size", 4 * self.usual_width)
        self.depth = config.size("num_hidden_layers", 12)
        self.heads = config.heads("num_attention_heads", self.usual_heads, self.width)
        self.token_types = config.size("type_vocab_size", 2)
        self.activation, self.epsilon = (
            config.activation("hidden_act"),
            config.number("layer_norm_eps", 1e-12),
        )
        transform = "cls.predictions.transform"
        self.masked_tokens = Scorer(
            Transform(f"{transform}.dense", self.activation, f"{transform}.LayerNorm"),
            "cls.predictions.decoder",
            "cls.predictions.bias",
        )

    def hidden_states(self, layers: Layers, words: Value, pruned: bool = True) -> Value:
        x, bias = self.embed(layers, words), self.score_bias(layers)
        for number in range(self.depth):
            x = self._layer(
                layers, x, self.names.layer.format(number), bias, pruned and number == self.depth - 1
            )
        return x

    def score_bias(self, layers: Layers) -> Value:
        """What every layer adds to its attention scores, if that is more than the mask."""
        return ""

    def embed(self, layers: Layers, x: Value) -> Value:
        tables = {"token_type": (self.token_types, "types"), "position": (self.position_rows, "positions")}
        for name, (rows, indices) in tables.items():
            if rows:
                vectors = layers.look_up(f"embeddings.{name}_embeddings", rows, self.word_width, indices)
                x = layers.apply("Add", x, vectors)
        return layers.norm(x, "embeddings.LayerNorm", self.word_width)

    def _layer(self, layers: Layers, x: Value, prefix: str, bias: Value, pruned: bool) -> Value:
        names, width, inner = self.names, self.width, self.inner_width
        # The last layer needs keys and values for all tokens, but everything else only for the wanted ones.
        kept = layers.pick(x, "wanted") if pruned else x
        query = layers.dense(x if bias else kept, prefix + names.query, width, width)  # a bias is for all
        # The keys' bias adds the same to all scores of a query, which softmax ignores.
        key = layers.dense(x, prefix + names.key, width, width, bias=False)
        value = layers.dense(x, prefix + names.value, width, width)
        if bias:
            y = layers.attention.attend(query, key, value, "all", bias)
            y = layers.pick(y, "wanted") if pruned else y
        else:
            y = layers.attention.whole(query, key, value, pruned)
        y = layers.dense(y, prefix + names.projection, width, width)
        x = layers.norm(layers.apply("Add", y, kept), prefix + names.attention_norm, width)
        up = layers.weights(prefix + names.up, inner, width)
        down = layers.weights(prefix + names.down, width, inner)
        y = layers.products.feed_forward(x, up, self.activation, down)
        return layers.norm(layers.apply("Add", y, x), prefix + names.output_norm, width)


class DistilBert(Bert):
    prefix = "distilbert."
    sequence_labels = Scorer(Transform("pre_classifier", RELU), "classifier")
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


class Ernie(Bert):
    """It may add a vector for the task, which outside its training is always the first."""

    prefix = "ernie."

    def read_settings(self, config: Config) -> None:
        super().read_settings(config)
        self.tasks = config.size("task_type_vocab_size", 3) if config.flag("use_task_id", False) else 0

    def embed(self, layers: Layers, x: Value) -> Value:
        if self.tasks:
            table = layers.checkpoint.locate("embeddings.task_type_embeddings.weight", self.tasks, self.width)
            x = layers.apply("Add", x, layers.graph.weight(next(table.slices(1))))
        return super().embed(layers, x)


class Electra(Bert):
    """Its word vectors can be narrower than its layers."""

    prefix = "electra."
    sequence_labels = Scorer(Transform("classifier.dense", GELU), "classifier.out_proj")
    usual_width, usual_heads = 256, 4

    def read_settings(self, config: Config) -> None:
        super().read_settings(config)
        self.word_width = config.size("embedding_size", 128)
        transform = Transform("generator_predictions.dense", GELU, "generator_predictions.LayerNorm")
        self.masked_tokens = Scorer(transform, "generator_lm_head")

    def embed(self, layers: Layers, x: Value) -> Value:
        x = super().embed(layers, x)
        if self.word_width == self.width:
            return x
        return layers.dense(x, "embeddings_project", self.width, self.word_width)


class Roberta(Bert):
    """Also XLM-R and CamemBERT. The rows of positions start after that of the padding token."""

    prefix = "roberta."
    sequence_labels = Scorer(Transform("classifier.dense", TANH), "classifier.out_proj")

    @classmethod
    def first_position(cls, config: Config) -> int:
        return config.size("pad_token_id", 1, least=0) + 1

    def read_settings(self, config: Config) -> None:
        super().read_settings(config)
        self.pad_id = self.first_position(config) - 1
        transform = Transform("lm_head.dense", GELU, "lm_head.layer_norm")
        self.masked_tokens = Scorer(transform, "lm_head.decoder", "lm_head.bias")

    def inputs(self, batch: list[Request]) -> Feed:
        """A padding token in the text takes the padding's row, and is not counted."""
        packed = super().inputs(batch)
        real = packed["ids"] != self.pad_id
        counted = np.cumsum(real, dtype=np.int32)
        first_rows = np.arange(len(real)) - packed["positions"]
        return packed | {"positions": (counted - (counted - real)[first_rows]) * real + np.int32(self.pad_id)}
