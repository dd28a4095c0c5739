"""Heads turn an encoder's hidden states into what a task reads. Any head goes on any encoder."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

from wordsaw.models.encoders.layers import Encoder, Layers, Scorer
from wordsaw.models.runtime.dense import Dense, Packed
from wordsaw.models.runtime.exported import ExportedHead
from wordsaw.models.runtime.graph import Value

# A matrix is held twice while it is packed or converted, so the vocabulary's is taken in parts.
DECODER_ROWS = 8192
#: How config.json's `architectures` end, for heads whose tensors can have the same names and shapes.
LOOKALIKES = (
    "ForMaskedLM",
    "ForMultipleChoice",
    "ForQuestionAnswering",
    "ForSequenceClassification",
    "ForTokenClassification",
)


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

    def check_trained(self, model: str, config: Mapping[str, Any]) -> None:
        """Refuse a model that says it has another head."""
        stated, own = config.get("architectures"), self.auto_class.removeprefix("AutoModel")
        names = list(map(str, stated)) if isinstance(stated, list) else []
        if names and all(name.endswith(LOOKALIKES) and not name.endswith(own) for name in names):
            raise self.missing(model, f"it is a {names[0]}")

    def transformed(self, encoder: Encoder, layers: Layers, x: Value, scorer: Scorer, width: int) -> Value:
        """`x` as the last layer of `scorer` takes it, with `width` columns."""
        step = scorer.transform
        # The vocabulary's layer may be tied to the word vectors, and then is not saved.
        for name in filter(None, (step and step.dense, not self.copies_words and scorer.dense)):
            if f"{name}.weight" not in layers.checkpoint.tensors:
                raise self.missing(layers.checkpoint.name, f"it lacks the tensor {name}.weight")
        if step is None:
            return x
        x = step.activation.apply(layers.graph, layers.dense(x, step.dense, width, encoder.width, step.bias))
        return layers.norm(x, step.norm, width, step.norm_bias) if step.norm else x

    def scores(self, encoder: Encoder, layers: Layers, x: Value, scorer: Scorer, columns: int = 0) -> Result:
        """Without a number of `columns`, as many as the last layer has."""
        x = self.transformed(encoder, layers, x, scorer, encoder.width)
        columns = columns or max((*layers.checkpoint.tensors[f"{scorer.dense}.weight"].shape, 1)[0], 1)
        last = layers.weights(scorer.dense, columns, encoder.width)
        return Result(Packed(layers.graph).dense(x, last), columns)  # too small to quantize

    def missing(self, model: str, reason: str) -> ValueError:
        task = self.exported.task
        return ValueError(
            f"{model} has no {task} head: {reason}. Choose a model that was trained for {task}."
        )


class MaskedTokens(Head):
    """A logit for each token of the vocabulary."""

    exported = ExportedHead("fill-mask", ("logits",), ("batch", "sequence", "columns"))
    auto_class, copies_words = "AutoModelForMaskedLM", True

    def build(self, encoder: Encoder, layers: Layers, words: Value) -> Result:
        checkpoint, scorer, size = layers.checkpoint, encoder.masked_tokens, encoder.vocabulary
        x = self.transformed(
            encoder, layers, encoder.hidden_states(layers, words), scorer, encoder.word_width
        )
        weight, bias = f"{scorer.dense}.weight", f"{scorer.dense}.bias"
        weight = checkpoint.choose(weight, encoder.words) if encoder.tied else weight
        decoder = Dense(
            checkpoint.locate(weight, size, encoder.word_width),
            checkpoint.locate(checkpoint.choose(bias, scorer.other_bias or bias), size)
            if scorer.bias
            else None,
        )
        parts = [layers.products.dense(x, part) for part in decoder.slices(DECODER_ROWS)]
        return Result(layers.apply("Concat", *parts, axis=1), size)


class SpanEnds(Head):
    """The logits of a token's being the first and the last of an answer."""

    exported = ExportedHead("question-answering", ("start_logits", "end_logits"), ("batch", "sequence"))
    auto_class = "AutoModelForQuestionAnswering"

    def build(self, encoder: Encoder, layers: Layers, words: Value) -> Result:
        return self.scores(encoder, layers, encoder.hidden_states(layers, words), encoder.span_ends, 2)


class TokenLabels(Head):
    """A logit for each label that a token can have."""

    exported = ExportedHead("token-classification", ("logits",), ("batch", "sequence", "columns"))
    auto_class = "AutoModelForTokenClassification"

    def build(self, encoder: Encoder, layers: Layers, words: Value) -> Result:
        return self.scores(encoder, layers, encoder.hidden_states(layers, words), encoder.token_labels)


class SequenceLabels(Head):
    """A logit for each label that a sequence can have. Its requests want just the first position."""

    exported = ExportedHead("text-classification", ("logits",), ("batch", "columns"))
    auto_class = "AutoModelForSequenceClassification"

    def build(self, encoder: Encoder, layers: Layers, words: Value) -> Result:
        x = encoder.hidden_states(layers, words, pruned=not encoder.labels_the_mean)
        if encoder.labels_the_mean:
            x = layers.apply("MatMul", layers.graph.input("shares", ["batch", "tokens"], "float32"), x)
        return self.scores(encoder, layers, x, encoder.sequence_labels)


class HiddenStates(Head):
    """The encoder's own output, for a task that pools it. Every model has this."""

    exported = ExportedHead("embedding", ("last_hidden_state",), ("batch", "sequence", "columns"))
    auto_class = "AutoModel"

    def build(self, encoder: Encoder, layers: Layers, words: Value) -> Result:
        return Result(encoder.hidden_states(layers, words), encoder.width)
