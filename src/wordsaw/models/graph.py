"""Collects the nodes and tensors of an ONNX graph whose weights stay outside it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from wordsaw.models import protobuf
from wordsaw.models.checkpoint import Stored


class Graph:
    """Each method adds a value and returns its name."""

    def __init__(self, folder: str = "", feed_arrays: bool = False) -> None:
        """`folder` holds every weight file. With `feed_arrays`, the arrays are inputs, and not copied."""
        self.folder, self.feed_arrays = folder, feed_arrays
        self.arrays: dict[str, NDArray[Any]] = {}  # the weights that no file holds as they are needed
        self._nodes: list[bytes] = []
        self._tensors: list[bytes] = []
        self._inputs: list[bytes] = []

    def apply(self, operator: str, *inputs: str, **attributes: protobuf.Attribute) -> str:
        name = f"n{len(self._nodes)}"
        self._nodes.append(protobuf.node(operator, inputs, name, attributes))
        return name

    def matrix_input(self, name: str, width: int) -> str:
        """A float32 input with a row for each token."""
        self._inputs.append(protobuf.value_info(name, "float32", ["tokens", width]))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        """A few values, kept in the graph."""
        name = f"t{len(self._tensors)}"
        self._tensors.append(protobuf.inline_tensor(name, array))
        return name

    def array(self, array: NDArray[Any]) -> str:
        """Weights that are handed to the runtime beside the graph."""
        if self.feed_arrays:
            name = f"a{len(self.arrays)}"
        else:
            name = self._external(array.dtype.name, array.shape, "memory", 0, array.nbytes)
        self.arrays[name] = array
        return name

    def weight(self, stored: Stored, shape: Sequence[int] | None = None) -> str:
        """Weights from a checkpoint: mapped if they are float32, and converted if not."""
        shape = shape or stored.shape
        if stored.dtype != "F32":
            return self.array(stored.read().reshape(shape))
        file = os.path.relpath(stored.file, self.folder)
        return self._external("float32", shape, file, stored.offset, stored.size)

    def _external(self, dtype: str, shape: Sequence[int], file: str, offset: int, size: int) -> str:
        name = f"t{len(self._tensors)}"
        self._tensors.append(protobuf.external_tensor(name, dtype, shape, file, offset, size))
        return name

    def serialize(self, inputs: Mapping[str, Sequence[str]], output: str) -> bytes:
        """The model, given the axes of each int32 input and the name of its float32 matrix of results."""
        declared = self._inputs + [protobuf.value_info(name, "int32", axes) for name, axes in inputs.items()]
        if self.feed_arrays:
            declared += [protobuf.value_info(name, a.dtype.name, a.shape) for name, a in self.arrays.items()]
        result = protobuf.value_info(output, "float32", ["rows", "columns"])
        return protobuf.model(self._nodes, self._tensors, declared, result)
