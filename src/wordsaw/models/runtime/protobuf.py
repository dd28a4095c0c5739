"""Writes the few messages of ONNX's file format that our graphs need.

Importing the `onnx` package takes several times as long as loading a model and answering, so it is used only
in the tests, to check what is written here. The field numbers are those of onnx.proto.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

#: `bytes` stand for a graph.
Attribute: TypeAlias = int | float | tuple[int, ...] | bytes

ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "bool": 9}
MICROSOFT = "com.microsoft"
IR_VERSION, OPSET = 8, 17


def _varint(value: int) -> bytes:
    value &= (1 << 64) - 1
    digits = bytearray()
    while value > 0x7F:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    digits.append(value)
    return bytes(digits)


def _field(number: int, value: int | float | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _repeated(number: int, values: Iterable[int | str | bytes]) -> bytes:
    return b"".join(_field(number, value) for value in values)


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, tuple):
        return _field(1, name) + _repeated(8, value) + _field(20, 7)
    number, kind = {float: (2, 1), int: (3, 2), bytes: (6, 5)}[type(value)]
    return _field(1, name) + _field(number, value) + _field(20, kind)


def node(operator: str, inputs: Sequence[str], output: str, attributes: Mapping[str, Attribute]) -> bytes:
    """A NodeProto. An operator of ONNX Runtime's own is written `com.microsoft.Name`."""
    domain, _, name = operator.rpartition(".")
    settings = _repeated(5, (_attribute(*item) for item in attributes.items()))
    return _repeated(1, inputs) + _repeated(2, [output]) + _field(4, name) + settings + _field(7, domain)


def _tensor(name: str, dtype: str, shape: Sequence[int]) -> bytes:
    return _repeated(1, shape) + _field(2, ELEMENT_TYPES[dtype]) + _field(8, name)


def inline_tensor(name: str, array: NDArray[Any]) -> bytes:
    """A TensorProto that holds its values."""
    return _tensor(name, array.dtype.name, array.shape) + _field(9, array.tobytes())


def external_tensor(name: str, dtype: str, shape: Sequence[int], file: str, offset: int, size: int) -> bytes:
    """A TensorProto whose values lie in `file`."""
    place = {"location": file, "offset": str(offset), "length": str(size)}
    entries = _repeated(13, (_field(1, key) + _field(2, value) for key, value in place.items()))
    return _tensor(name, dtype, shape) + entries + _field(14, 1)


def value_info(name: str, dtype: str, axes: Sequence[str | int]) -> bytes:
    """A ValueInfoProto: an input or output, with a size, a name or "" for each axis."""
    shape = _repeated(1, (_field(2 if isinstance(axis, str) else 1, axis) if axis else b"" for axis in axes))
    return _field(1, name) + _field(2, _field(1, _field(1, ELEMENT_TYPES[dtype]) + _field(2, shape)))


def graph(
    nodes: Iterable[bytes],
    output: bytes,
    shapes: Iterable[bytes],
    tensors: Iterable[bytes] = (),
    inputs: Iterable[bytes] = (),
) -> bytes:
    """A GraphProto."""
    body = _repeated(1, nodes) + _field(2, "wordsaw") + _repeated(5, tensors)
    return body + _repeated(11, inputs) + _field(12, output) + _repeated(13, shapes)


def model(graph: bytes) -> bytes:
    """A ModelProto."""
    opsets = [_field(1, "") + _field(2, OPSET), _field(1, MICROSOFT) + _field(2, 1)]
    return _field(1, IR_VERSION) + _field(7, graph) + _repeated(8, opsets)
