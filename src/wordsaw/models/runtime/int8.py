"""Dense layers as products of bytes."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordsaw.models.runtime.batching import Floats
from wordsaw.models.runtime.checkpoint import Stored
from wordsaw.models.runtime.dense import Activation, Dense, InPlace, Packed
from wordsaw.models.runtime.graph import Graph, Value
from wordsaw.models.runtime.session import open_graph

ROWS_AT_ONCE = 128  # rounded together: few enough to stay in the CPU's cache
#: The levels that stand for 0: in most matrices, and after an activation, which leaves little below 0.
MIDDLE_ZERO, LOW_ZERO = 128, 16
SMALLEST_RANGE = 1e-12
#: An input is worth evening out if some column reaches so many times as far as the median one.
UNEVEN = 5


class Gauging(InPlace):
    """Runs in float32, to find how far each column of each layer's input reaches.

    A few columns hold values many times as large as the others, whatever the text, so one short
    sequence shows which.
    """

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.inputs: dict[Stored, Value] = {}

    def dense(self, x: Value, layer: Dense) -> Value:
        self.inputs[layer.weight] = x
        return super().dense(x, layer)

    def feed_forward(self, x: Value, up: Dense, activation: Activation, down: Dense) -> Value:
        self.inputs[up.weight] = x
        return super().feed_forward(x, up, activation, down)

    def output(self) -> Value:
        """One row, with the reaches for one layer after another."""
        apply = self.graph.apply
        return apply(
            "Concat", *(apply("ReduceMax", apply("Abs", x), axes=(0,)) for x in self.inputs.values()), axis=1
        )

    def divisors(self, reaches: Floats) -> dict[Stored, Floats]:
        """What to divide the columns of each uneven input by. The weights are multiplied by the same."""
        ends = np.cumsum([weight.shape[1] for weight in self.inputs])
        ratios = (
            part / max(np.sort(part)[len(part) // 2], SMALLEST_RANGE) for part in np.split(reaches, ends[:-1])
        )
        return {
            weight: np.sqrt(ratio.clip(1, 1e4))
            for weight, ratio in zip(self.inputs, ratios, strict=True)
            if ratio.max() > UNEVEN
        }


class Rounded(NamedTuple):
    """A matrix that is about `(levels - zero) * steps`."""

    levels: Value
    steps: Value
    zero: Value


class Int8(Packed):
    """Integer products, with a scale for each output channel and one for each token.

    ONNX Runtime's own dynamic quantization has one scale for a whole batch. BERT's few huge activations then
    leave little precision for the rest, and a result depends on the texts beside it. Zero has a fixed level,
    which the product takes care of, so that a row is read only to find its reach and to round it.
    """

    def __init__(self, graph: Graph, divisors: Mapping[Stored, Floats]) -> None:
        super().__init__(graph)
        self._divisors = divisors
        self._rounded: dict[Value, Rounded] = {}

    def dense(self, x: Value, layer: Dense) -> Value:
        graph, divisors = self.graph, self._divisors.get(layer.weight)
        if x not in self._rounded:  # query, key and value share their input
            even = x if divisors is None else graph.apply("Mul", x, graph.constant(1 / divisors))
            self._rounded[x] = self._round(even, self._highest(graph.apply("Abs", even)), MIDDLE_ZERO)
        levels, steps, zero = self._rounded[x]
        integers, factors = _round_weights(layer.weight, divisors)
        weights, scales = graph.array(integers), graph.array(factors)
        y = graph.apply("com.microsoft.MatMulIntegerToFloat", levels, weights, steps, scales, zero)
        return graph.apply("Add", y, graph.array(layer.bias.read())) if layer.bias else y

    def feed_forward(self, x: Value, up: Dense, activation: Activation, down: Dense) -> Value:
        inner = activation.apply(self.graph, self.dense(x, up))
        # Any range that reaches this high also reaches down to the least value of the activation.
        least = -activation.lowest * (255 - LOW_ZERO) / LOW_ZERO
        highest = self.graph.apply("Clip", self._highest(inner), self._number(least))
        self._rounded[inner] = self._round(inner, highest, LOW_ZERO)
        return self.dense(inner, down)

    def _round(self, x: Value, highest: Value, zero: int) -> Rounded:
        """Each row as bytes, with level 255 for its `highest`."""
        graph, apply = self.graph, self.graph.apply
        steps, level = (
            apply("Mul", highest, self._number(1 / (255 - zero))),
            graph.constant(np.array(zero, np.uint8)),
        )
        zeros = apply("QuantizeLinear", steps, self._number(1e30), level)  # `level` for each row, in one node
        return Rounded(apply("QuantizeLinear", x, steps, zeros, axis=0), graph.reshape(steps, -1, 1), level)

    def _highest(self, x: Value) -> Value:
        return self.graph.apply("ReduceMax", x, axes=(1,), keepdims=0)

    def _number(self, value: float) -> Value:
        return self.graph.constant(np.array(value, np.float32))


def _round_weights(stored: Stored, factors: Floats | None) -> tuple[NDArray[np.int8], Floats]:
    """The transposed weights as integers, and each output channel's scale."""
    outputs, inputs = stored.shape
    weights, scales = np.empty((inputs, outputs), np.int8), np.empty(outputs, np.float32)
    for number, piece in enumerate(stored.slices(ROWS_AT_ONCE)):
        rows, part = piece.read(), slice(number * ROWS_AT_ONCE, (number + 1) * ROWS_AT_ONCE)
        if factors is not None:
            rows *= factors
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
