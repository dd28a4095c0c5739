"""A model's dense layers, which take nine tenths of its time, in float32."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import NamedTuple

from wordsaw.models.runtime.checkpoint import Stored
from wordsaw.models.runtime.graph import Graph, Value


class Dense(NamedTuple):
    """`x @ weight.T + bias`."""

    weight: Stored
    bias: Stored | None

    def slices(self, outputs: int) -> Iterator["Dense"]:
        """The layer in parts that have up to so many outputs."""
        biases = self.bias.slices(outputs) if self.bias else repeat(None)
        return map(Dense, self.weight.slices(outputs), biases)


class Activation(NamedTuple):
    operator: str
    lowest: float  # of its values
    attributes: Mapping[str, float] = {}

    def apply(self, graph: Graph, x: Value) -> Value:
        return graph.apply(self.operator, x, **self.attributes)


class Packed:
    """ONNX Runtime copies the weights at load into the order that its kernel reads fastest."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def dense(self, x: Value, layer: Dense) -> Value:
        return self.graph.apply("Gemm", x, *map(self.graph.weight, filter(None, layer)), transB=1)

    def feed_forward(self, x: Value, up: Dense, activation: Activation, down: Dense) -> Value:
        return self.dense(activation.apply(self.graph, self.dense(x, up)), down)


class InPlace(Packed):
    """Computes `(weight @ x.T).T`. Only a right operand is copied, so weights are read where they lie."""

    def dense(self, x: Value, layer: Dense) -> Value:
        return self.graph.apply("Transpose", self._columns(x, layer, transposed=False))

    def feed_forward(self, x: Value, up: Dense, activation: Activation, down: Dense) -> Value:
        inner = activation.apply(self.graph, self._columns(x, up, transposed=False))
        return self.graph.apply("Transpose", self._columns(inner, down, transposed=True))

    def _columns(self, x: Value, layer: Dense, transposed: bool) -> Value:
        """The layer's output with a column for each token. If `transposed`, `x` has that form too."""
        graph, bias = self.graph, layer.bias
        y = graph.apply("Gemm", graph.weight(layer.weight), x, transB=int(not transposed))
        return graph.apply("Add", y, graph.weight(bias, (*bias.shape, 1))) if bias else y
