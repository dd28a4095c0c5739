"""Collects the nodes and tensors of an ONNX graph whose weights stay outside it."""

import os
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordsaw.models.runtime import protobuf
from wordsaw.models.runtime.checkpoint import Stored

#: The name of a tensor in a graph.
Value: TypeAlias = str


class Graph:
    """Each method adds a value and returns its name."""

    def __init__(self, folder: str = "", feed_arrays: bool = False) -> None:
        """`folder` holds every weight file. With `feed_arrays`, the arrays are inputs, and not copied."""
        self.folder, self.feed_arrays = folder, feed_arrays
        self.arrays: dict[str, NDArray[Any]] = {}  # the weights that no file holds as they are needed
        self.inputs: dict[str, bytes] = {}
        self._names = (f"n{number}" for number in count())
        self._nodes: list[bytes] = []
        self._shapes: dict[Value, bytes] = {}
        self._tensors: list[bytes] = []

    def apply(self, operator: str, *inputs: Value, **attributes: protobuf.Attribute) -> Value:
        name = next(self._names)
        self._nodes.append(protobuf.node(operator, inputs, name, attributes))
        return name

    def either(self, condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        """A float32 matrix from one of two functions that add nodes. Only that one's nodes are run."""
        outer, branches = (self._nodes, self._shapes), {}
        for name, build in (("then_branch", then), ("else_branch", otherwise)):
            self._nodes, self._shapes = [], {}
            branches[name] = self._graph(build())
        self._nodes, self._shapes = outer
        return self.apply("If", condition, **branches)

    def shaped(self, x: Value, *axes: str | int) -> Value:
        """State the axes of a float32 value that ONNX Runtime cannot infer.

        A run reuses its own memory only for values that are known to have one shape. It takes the rest from
        the allocator, and so often from another core's cache.
        """
        self._shapes[x] = protobuf.value_info(x, "float32", axes)
        return x

    def input(self, name: str, axes: Sequence[str | int], dtype: str = "int32") -> Value:
        """An array that each run supplies. Asking for it twice adds it once."""
        if name not in self.inputs:
            self.inputs[name] = protobuf.value_info(name, dtype, axes)
        return name

    def constant(self, array: NDArray[Any]) -> Value:
        """A few values, kept in the graph."""
        name = f"t{len(self._tensors)}"
        self._tensors.append(protobuf.inline_tensor(name, array))
        return name

    def reshape(self, x: Value, *shape: int) -> Value:
        return self.apply("Reshape", x, self.constant(np.array(shape, np.int64)))

    def array(self, array: NDArray[Any]) -> Value:
        """Weights that are handed to the runtime beside the graph."""
        if self.feed_arrays:
            name = self.input(f"a{len(self.arrays)}", array.shape, array.dtype.name)
        else:
            name = self._external(array.dtype.name, array.shape, "memory", 0, array.nbytes)
        self.arrays[name] = array
        return name

    def weight(self, stored: Stored, shape: Sequence[int] | None = None) -> Value:
        """Weights from a checkpoint: mapped if they are float32, and converted if not."""
        shape = shape or stored.shape
        if stored.dtype != "F32":
            return self.array(stored.read().reshape(shape))
        file = os.path.relpath(stored.file, self.folder)
        return self._external("float32", shape, file, stored.offset, stored.size)

    def _external(self, dtype: str, shape: Sequence[int], file: str, offset: int, size: int) -> Value:
        name = f"t{len(self._tensors)}"
        self._tensors.append(protobuf.external_tensor(name, dtype, shape, file, offset, size))
        return name

    def serialize(self, output: Value) -> bytes:
        """The model whose result is the float32 matrix `output`."""
        return protobuf.model(self._graph(output, self._tensors, self.inputs.values()))

    def _graph(self, output: Value, *declared: Iterable[bytes]) -> bytes:
        result = self._shapes.pop(output, None) or protobuf.value_info(output, "float32", ["", ""])
        return protobuf.graph(self._nodes, result, self._shapes.values(), *declared)
