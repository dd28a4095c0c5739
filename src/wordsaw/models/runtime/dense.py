"""Three ways to compute a model's dense layers, which take nine tenths of its time."""

from collections.abc import Iterator
from functools import cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordsaw.models.runtime.checkpoint import Stored
from wordsaw.models.runtime.graph import Graph, Value
from wordsaw.models.runtime.session import open_graph

ROWS_AT_ONCE = 128  # quantized together: few enough to stay in the CPU's cache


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


class Int8(Packed):
    """Integer products, with a scale for each output channel and a scale and zero for each token.

    ONNX Runtime's own dynamic quantization has one scale for a whole batch. BERT's few huge activations then
    leave little precision for the rest, and a result depends on the texts beside it.
    """

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._tokens: dict[str, tuple[str, str, str]] = {}

    def dense(self, x: str, layer: Dense) -> str:
        graph = self.graph
        if x not in self._tokens:  # query, key and value share their input
            self._tokens[x] = self._quantize_tokens(x)
        levels, step, lowest = self._tokens[x]
        weights, scales, sums = _quantize_weights(layer.weight, largest_safe_weight())
        y = graph.apply(
            "com.microsoft.MatMulIntegerToFloat",
            levels,
            graph.array(weights),
            self._number(1),
            graph.array(scales),
        )
        # x = levels * step + lowest, so x @ W.T + bias = y * step + [lowest, 1] @ [row sums of W, bias].
        offsets = graph.array(np.stack([sums, layer.bias.read() if layer.bias else sums * 0]))
        return graph.apply("Gemm", lowest, offsets, graph.apply("Mul", y, step))

    def _quantize_tokens(self, x: str) -> tuple[str, str, str]:
        apply = self.graph.apply
        low, high = apply("ReduceMin", x, axes=(1,)), apply("ReduceMax", x, axes=(1,))
        spread = apply("Max", apply("Sub", high, low), self._number(1e-12))
        step = apply("Div", spread, self._number(254))
        # A whole number of steps, so that zero stays exact: most outputs of GELU are next to it.
        lowest = apply("Mul", apply("Floor", apply("Div", low, step)), step)
        levels = apply("QuantizeLinear", apply("Div", apply("Sub", x, lowest), step), self._number(1))
        padding = self.graph.constant(np.array([0, 0, 0, 1], np.int64))
        return levels, step, apply("Pad", lowest, padding, self._number(1))

    def _number(self, value: float) -> str:
        return self.graph.constant(np.array(value, np.float32))


def _quantize_weights(
    stored: Stored, largest: int
) -> tuple[NDArray[np.int8], NDArray[np.float32], NDArray[np.float32]]:
    """The transposed weights as integers, and each output channel's scale and sum of rounded weights."""
    outputs, inputs = stored.shape
    weights = np.empty((inputs, outputs), np.int8)
    scales, sums = np.empty(outputs, np.float32), np.empty(outputs, np.float32)
    for number, piece in enumerate(stored.slices(ROWS_AT_ONCE)):
        rows, part = piece.read(), slice(number * ROWS_AT_ONCE, (number + 1) * ROWS_AT_ONCE)
        scales[part] = np.maximum(np.abs(rows).max(1), 1e-12) / largest
        if not np.isfinite(scales[part]).all():
            raise ValueError(f"{stored.file} is damaged: it has weights that are not finite numbers")
        np.rint(np.divide(rows, scales[part, None], out=rows), out=rows)
        sums[part] = rows.sum(1) * scales[part]
        weights[:, part] = rows.astype(np.int8).T
    return weights, scales, sums


@cache
def largest_safe_weight() -> int:
    """127 if this CPU multiplies bytes exactly, and else 63.

    Without VNNI, x86 adds pairs of products in 16 bits, which 2 * 255 * 127 silently saturates.
    """
    graph, size = Graph(), 64
    levels = graph.apply("Cast", graph.input("levels", ["rows", size]), to=2)
    weights = graph.constant(np.full((size, size), 127, np.int8))
    one = graph.constant(np.array(1, np.float32))
    product = graph.apply("com.microsoft.MatMulIntegerToFloat", levels, weights, one, one)
    session = open_graph(graph, product, "cpu", 1)
    # One row takes another kernel than several do.
    results = [session.run({"levels": np.full((rows, size), 255, np.int32)})[0] for rows in (1, 17)]
    return 127 if all((result == 255 * 127 * size).all() for result in results) else 63
