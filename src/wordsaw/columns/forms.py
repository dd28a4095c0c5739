"""How an operation on one text tells `TextDataset.map` what does its work on a whole column.

The attribute `__wordsaw_column__` of a function or method is the name of its column form: a method of the
same object, or for a function its own name. An object has the attribute of its `__call__`, or else that of
its class. A subclass thus keeps the column form, unless it replaces the method that offered it.

A column form takes texts without nulls, and the keywords given to `map`. It returns a row for each text: a
list, a `Ragged`, or an Arrow or NumPy array. An object whose form is `encode_batch` is a tokenizer.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


def column_form(name: str | None = None, *, slow: bool = False) -> Callable[[Function], Function]:
    """Mark a method whose work the method `name` does on a column. Without a name it takes columns itself.

    A `slow` one, such as a model, gets a few rows at first and at most a thousand, instead of a megabyte.
    """

    def mark(function: Function) -> Function:
        function.__wordsaw_column__ = name or function.__name__  # type: ignore[attr-defined]
        function.__wordsaw_slow__ = slow  # type: ignore[attr-defined]
        return function

    return mark


def find_column_form(operation: Any) -> Callable[..., Any] | None:
    """What does the work of `operation` on a whole column, if it offers that."""
    if isinstance(operation, partial):
        whole = None if operation.args else find_column_form(operation.func)
        return whole and partial(whole, **operation.keywords)
    offering = operation if hasattr(operation, "__wordsaw_column__") else type(operation).__call__
    name = getattr(offering, "__wordsaw_column__", None)
    if not isinstance(name, str) or hasattr(offering, "__wrapped__"):  # a wrapper copies the attribute
        return None
    if name == getattr(offering, "__name__", None):
        return operation  # type: ignore[no-any-return]
    return getattr(getattr(operation, "__self__", operation), name, None)


def is_slow(form: Any) -> bool:
    if isinstance(form, partial):
        return is_slow(form.func)
    return any(getattr(owner, "__wordsaw_slow__", False) for owner in (form, type(form).__call__))


def is_tokenizer(operation: object) -> bool:
    return getattr(type(operation), "__wordsaw_column__", None) == "encode_batch"
