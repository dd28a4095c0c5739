"""Heads turn an encoder's hidden states into what a task reads. Any head goes on any encoder."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from wordsaw.models.encoders.layers import Encoder, Layers, Scorer
from wordsaw.models.runtime.dense import Dense, Packed
from wordsaw.models.runtime.exported import ExportedHead
from wordsaw.models.runtime.graph import Value

# A matrix is held twice while it is packed or converted, so the vocabulary's is taken in parts.
DECODER_ROWS = 8192


class Result(NamedTuple):
    """The matrix that a graph gives, with a row for each wanted token."""

    value: Value
    columns: int


class Head(ABC):
    exported: ExportedHead
    auto_class: str  # what transformers loads such a model with
    copies_words = False  # it holds the table of word vectors, or one as large

    @abstractmethod
    def build(self, encoder: Encoder, layers: Layers, words: Value) -> Result: ...

    def transformed(self, encoder: Encoder, layers: Layers, x: Value, scorer: Scorer, width: int) -> Value:
        """`x` as the last layer of `scorer` takes it, with `width` columns."""
        step = scorer.transform
        needed = f"{step.dense if step else scorer.dense}.weight"
        if needed not in layers.checkpoint.tensors:
            raise self.missing(layers.checkpoint.name, f"it lacks the tensor {needed}")
        if step is None:
            return x
        x = layers.apply(step.activation, layers.dense(x, step.dense, width, encoder.width, step.bias))
        return layers.norm(x, step.norm, width, step.norm_bias) if step.norm else x

    def scores(self, encoder: Encoder, layers: Layers, x: Value, scorer: Scorer, columns: int) -> Result:
        x = self.transformed(encoder, layers, x, scorer, encoder.width)
        last = layers.weights(scorer.dense, columns, encoder.width)
        return Result(Packed(layers.graph).dense(x, last), columns)  # too small to quantize

    def missing(self, model: str, reason: str) -> ValueError:
        task = self.exported.task
        return ValueError(f"{model} has no {task} head: {reason}. Choose a model that was trained for {task}.")


class MaskedTokens(Head):
    """A logit for each token of the vocabulary."""

    exported = ExportedHead("fill-mask", ("logits",), ("batch", "sequence", "columns"))
    auto_class, copies_words = "AutoModelForMaskedLM", True

    def build(self, encoder: Encoder, layers: Layers, words: Value) -> Result:
        checkpoint, scorer, size = layers.checkpoint, encoder.masked_tokens, encoder.vocabulary
        x = self.transformed(encoder, layers, encoder.hidden_states(layers, words), scorer, encoder.word_width)
        weight, bias = f"{scorer.dense}.weight", f"{scorer.dense}.bias"
        weight = checkpoint.choose(weight, encoder.words) if encoder.tied else weight
        decoder = Dense(
            checkpoint.locate(weight, size, encoder.word_width),
            checkpoint.locate(checkpoint.choose(bias, scorer.other_bias or bias), size) if scorer.bias else None,
        )
        parts = [layers.products.dense(x, part) for part in decoder.slices(DECODER_ROWS)]
        return Result(layers.apply("Concat", *parts, axis=1), size)


class SpanEnds(Head):
    """The logits of a token's being the first and the last of an answer."""

    exported = ExportedHead("question-answering", ("start_logits", "end_logits"), ("batch", "sequence"))
    auto_class = "AutoModelForQuestionAnswering"

    def build(self, encoder: Encoder, layers: Layers, words: Value) -> Result:
        return self.scores(encoder, layers, encoder.hidden_states(layers, words), encoder.span_ends, 2)
