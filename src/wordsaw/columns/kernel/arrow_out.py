"""Buffers handed to other libraries through Arrow's C data interface."""

from typing import Any

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, nogil, pointer, sizeof
from cython.cimports.cpython.pycapsule import PyCapsule_GetPointer, PyCapsule_New
from cython.cimports.cpython.ref import Py_INCREF, Py_XDECREF, PyObject
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memset, strncpy
from cython.cimports.wordsaw.columns.arrow_abi import ArrowArray, ArrowSchema, Py_IsInitialized

if not cython.compiled:
    from wordsaw.columns.kernel.native import i64, memory_of, size
    from wordsaw.columns.kernel.packing import narrow_offsets, string_views

NULLABLE = declare(cython.const[i64], 2)  # a flag of a schema
# What an exported struct points to. A consumer may move the struct itself, so these lie apart from it.
SchemaParts: Any = cython.struct(format=cython.char[8], children=pointer[ArrowSchema], child=ArrowSchema)
ArrayParts: Any = cython.struct(
    owner=pointer[PyObject], buffers=cython.p_void[4], children=pointer[ArrowArray], child=ArrowArray
)


@cfunc
def zeroed(length: size) -> cython.p_void:
    memory: cython.p_void = calloc(1, length)
    if not memory:
        raise MemoryError
    return memory


@cfunc
@nogil
@exceptval(check=False)
def release_schema(schema: pointer[ArrowSchema]) -> cython.void:
    parts: pointer[SchemaParts] = cast(pointer[SchemaParts], schema.private_data)
    if parts.child.release:
        parts.child.release(address(parts.child))
    free(parts)
    schema.release = cython.NULL


@cfunc
@cython.with_gil
@nogil
@exceptval(check=False)
def let_go(owner: pointer[PyObject]) -> cython.void:
    Py_XDECREF(owner)


@cfunc
@nogil
@exceptval(check=False)
def release_array(array: pointer[ArrowArray]) -> cython.void:
    """A consumer may call this on any thread, and even after Python has shut down."""
    parts: pointer[ArrayParts] = cast(pointer[ArrayParts], array.private_data)
    if parts.child.release:
        parts.child.release(address(parts.child))
    if Py_IsInitialized():
        let_go(parts.owner)
    free(parts)
    array.release = cython.NULL


@cfunc
@exceptval(check=False)
def free_schema(capsule: object) -> cython.void:
    schema: pointer[ArrowSchema] = schema_in(capsule)
    if schema.release:
        schema.release(schema)
    free(schema)


@cfunc
@exceptval(check=False)
def free_array(capsule: object) -> cython.void:
    array: pointer[ArrowArray] = array_in(capsule)
    if array.release:
        array.release(array)
    free(array)


@cfunc
def schema_capsule() -> object:
    """An empty schema, which is released with the capsule unless a consumer has moved it out."""
    return PyCapsule_New(zeroed(sizeof(ArrowSchema)), "arrow_schema", free_schema)


@cfunc
def array_capsule() -> object:
    return PyCapsule_New(zeroed(sizeof(ArrowArray)), "arrow_array", free_array)


@cfunc
def schema_in(capsule: object) -> pointer[ArrowSchema]:
    return cast(pointer[ArrowSchema], PyCapsule_GetPointer(capsule, "arrow_schema"))


@cfunc
def array_in(capsule: object) -> pointer[ArrowArray]:
    return cast(pointer[ArrowArray], PyCapsule_GetPointer(capsule, "arrow_array"))


@cython.final
@cython.no_gc
@cclass
class ArrowColumn:
    """A column of the type that Arrow spells `format`. The caller vouches for what the buffers hold.

    The first buffer is the bitmap of valid rows, or None. `items` is the column that a list's rows divide.
    """

    format: bytes
    length = declare(size, visibility="readonly")
    buffers: tuple[Any, ...]
    items: Any

    def __init__(self, format: bytes, length: size, buffers: tuple[Any, ...], items: Any = None) -> None:
        self.format, self.length, self.buffers, self.items = format, length, buffers, items

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        schema, array = schema_capsule(), array_capsule()
        write_schema(self, schema_in(schema), "")
        write_array(self, array_in(array))
        return schema, array


@cfunc
def to_pyarrow(column: ArrowColumn, array_class: Any, kind: Any) -> object:
    """A `pyarrow.Array` of the type `kind`, in half the time that it takes with a schema."""
    array = declare(ArrowArray)
    array.release = cython.NULL
    try:
        write_array(column, address(array))
        return array_class._import_from_c(cast(cython.size_t, address(array)), kind)  # noqa: SLF001
    finally:
        if array.release:
            array.release(address(array))


@cfunc
def write_schema(column: ArrowColumn, schema: pointer[ArrowSchema], name: cython.p_const_char) -> cython.void:
    parts: pointer[SchemaParts] = cast(pointer[SchemaParts], zeroed(sizeof(SchemaParts)))
    strncpy(parts.format, column.format, sizeof(parts.format) - 1)
    parts.children = address(parts.child)
    schema.format, schema.name, schema.flags = address(parts.format[0]), name, NULLABLE
    schema.n_children, schema.children = column.items is not None, address(parts.children)
    schema.private_data, schema.release = parts, release_schema
    if column.items is not None:
        write_schema(column.items, parts.children, "item")


@cfunc
def write_array(column: ArrowColumn, array: pointer[ArrowArray]) -> cython.void:
    parts: pointer[ArrayParts] = cast(pointer[ArrayParts], zeroed(sizeof(ArrayParts)))
    Py_INCREF(column)
    memset(array, 0, sizeof(ArrowArray))
    parts.owner, parts.children = cast(pointer[PyObject], column), address(parts.child)
    array.private_data, array.release = parts, release_array
    array.length, array.null_count = column.length, 0 if column.buffers[0] is None else -1  # -1: not counted
    array.n_buffers, array.buffers = len(column.buffers), address(parts.buffers[0])
    array.n_children, array.children = column.items is not None, address(parts.children)
    index: size
    for index in range(array.n_buffers):
        if column.buffers[index] is not None:
            parts.buffers[index] = memory_of(column.buffers[index]).data
    if column.items is not None:
        write_array(column.items, parts.children)


@cfunc
def string_column(format: bytes, validity: object, ends: object, utf8: Any) -> ArrowColumn:
    """Texts that lie end to end, in any of Arrow's string layouts. Only `U` may pass 2 GiB."""
    count: size = memory_of(ends).length // 8 - 1
    column: ArrowColumn = ArrowColumn.__new__(ArrowColumn)
    column.format, column.length = format, count
    if format == b"vu":
        column.buffers = validity, string_views(utf8, ends), utf8, len(utf8).to_bytes(8, "little")
    else:
        column.buffers = validity, ends if format == b"U" else narrow_offsets(ends), utf8
    return column
