"""Three ways to compute a model's dense layers, which take nine tenths of its time."""

from collections.abc import Iterator
from functools import cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordsaw.models.runtime.batching import Floats
from wordsaw.models.runtime.checkpoint import Stored
from wordsaw.models.runtime.graph import Graph, Value
from wordsaw.models.runtime.session import open_graph

ROWS_AT_ONCE = 128  # quantized together: few enough to stay in the CPU's cache
#: The levels that stand for 0: in most matrices, and after an activation, which leaves little below 0.
MIDDLE_ZERO, LOW_ZERO = 128, 16
GELU_DEPTH = 0.1701  # how far below 0 it goes
SMALLEST_RANGE = 1e-12


class Dense(NamedTuple):
    """`x @ weight.T + bias`."""

    weight: Stored
    bias: Stored | None

    def slices(self, outputs: int) -> Iterator["Dense"]:
        """The layer in parts that have up to so many outputs."""
        biases = self.bias.slices(outputs) if self.bias else repeat(None)
        return map(Dense, self.weight.slices(outputs), biases)


class Packed:
    """ONNX Runtime copies the weights at load into the order that its kernel reads fastest."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def dense(self, x: Value, layer: Dense) -> Value:
        return self.graph.apply("Gemm", x, *map(self.graph.weight, filter(None, layer)), transB=1)

    def feed_forward(self, x: Value, up: Dense, activation: str, down: Dense) -> Value:
        return self.dense(self.graph.apply(activation, self.dense(x, up)), down)


class InPlace(Packed):
    """Computes `(weight @ x.T).T`. Only a right operand is copied, so weights are read where they lie."""

    def dense(self, x: Value, layer: Dense) -> Value:
        return self.graph.apply("Transpose", self._columns(x, layer, transposed=False))

    def feed_forward(self, x: Value, up: Dense, activation: str, down: Dense) -> Value:
        inner = self.graph.apply(activation, self._columns(x, up, transposed=False))
        return self.graph.apply("Transpose", self._columns(inner, down, transposed=True))

    def _columns(self, x: Value, layer: Dense, transposed: bool) -> Value:
        """The layer's output with a column for each token. If `transposed`, `x` has that form too."""
        graph, bias = self.graph, layer.bias
        y = graph.apply("Gemm", graph.weight(layer.weight), x, transB=int(not transposed))
        return graph.apply("Add", y, graph.weight(bias, (*bias.shape, 1))) if bias else y


class Rounded(NamedTuple):
    """A matrix that is about `(levels - zero) * steps`."""

    levels: Value
    steps: Value
    zero: Value


class Int8(Packed):
    """Integer products, with a scale for each output channel and one for each token.

    ONNX Runtime's own dynamic quantization has one scale for a whole batch. BERT's few huge activations then
    leave little precision for the rest, and a result depends on the texts beside it. Zero has a fixed level,
    which the product takes care of, so that a row is read only to find its extremes and to round it.
    """

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._rounded: dict[Value, Rounded] = {}

    def dense(self, x: Value, layer: Dense) -> Value:
        graph = self.graph
        if x not in self._rounded:  # query, key and value share their input
            lowest = graph.apply("Neg", graph.apply("ReduceMin", x, axes=(1,)))
            self._rounded[x] = self._round(x, MIDDLE_ZERO, lowest, self._number(SMALLEST_RANGE))
        levels, steps, zero = self._rounded[x]
        weights, scales = map(graph.array, _round_weights(layer.weight))
        y = graph.apply("com.microsoft.MatMulIntegerToFloat", levels, weights, steps, scales, zero)
        return graph.apply("Add", y, graph.array(layer.bias.read())) if layer.bias else y

    def feed_forward(self, x: Value, up: Dense, activation: str, down: Dense) -> Value:
        inner = self.graph.apply(activation, self.dense(x, up))
        # Any range that reaches this high also reaches down to the least value of the activation.
        least = SMALLEST_RANGE if activation == "Relu" else GELU_DEPTH * (255 - LOW_ZERO) / LOW_ZERO
        self._rounded[inner] = self._round(inner, LOW_ZERO, self._number(least))
        return self.dense(inner, down)

    def _round(self, x: Value, zero: int, *least_ranges: Value) -> Rounded:
        """Each row as bytes. Level 255 is its highest value, or the highest of `least_ranges`."""
        graph, apply = self.graph, self.graph.apply
        highest = apply("Max", apply("ReduceMax", x, axes=(1,)), *least_ranges)
        steps = apply("Mul", highest, self._number(1 / (255 - zero)))
        level, each = graph.constant(np.array(zero, np.uint8)), graph.reshape(steps, -1)
        levels = apply("QuantizeLinear", x, each, apply("Expand", level, apply("Shape", each)), axis=0)
        return Rounded(levels, steps, level)

    def _number(self, value: float) -> Value:
        return self.graph.constant(np.array(value, np.float32))


def _round_weights(stored: Stored) -> tuple[NDArray[np.int8], Floats]:
    """The transposed weights as integers, and each output channel's scale."""
    outputs, inputs = stored.shape
    weights, scales = np.empty((inputs, outputs), np.int8), np.empty(outputs, np.float32)
    for number, piece in enumerate(stored.slices(ROWS_AT_ONCE)):
        rows, part = piece.read(), slice(number * ROWS_AT_ONCE, (number + 1) * ROWS_AT_ONCE)
        largest = np.abs(rows).max(1, initial=SMALLEST_RANGE)
        if not multiplies_exactly():
            # The sum of each pair that is added in 16 bits must fit too. Rounding takes it to 128 at most.
            pairs = rows[:, 0 : inputs - 1 : 2] + rows[:, 1::2]
            largest = np.maximum(largest, np.abs(pairs).max(1, initial=0))
        if not np.isfinite(largest).all():
            raise ValueError(f"{stored.file} is damaged: it has weights that are not finite numbers")
        scales[part] = largest / 127
        weights[:, part] = np.rint(np.divide(rows, scales[part, None], out=rows), out=rows).astype(np.int8).T
    return weights, scales


@cache
def multiplies_exactly() -> bool:
    """Without VNNI, x86 adds pairs of products in 16 bits, which 2 * 255 * 127 silently saturates."""
    graph, size = Graph(), 64
    levels = graph.apply("Cast", graph.input("levels", ["rows", size]), to=2)
    weights = graph.constant(np.full((size, size), 127, np.int8))
    one = graph.constant(np.array(1, np.float32))
    product = graph.apply("com.microsoft.MatMulIntegerToFloat", levels, weights, one, one)
    session = open_graph(graph, product, "cpu", 1)
    # One row takes another kernel than several do.
    results = [session.run({"levels": np.full((rows, size), 255, np.int32)})[0] for rows in (1, 17)]
    return all((result == 255 * 127 * size).all() for result in results)
