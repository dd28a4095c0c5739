"""Checks of the options that many calls share."""

from collections.abc import Collection
from operator import index
from typing import TypeVar

from wordsaw.advice import OptionError

Choice = TypeVar("Choice")


def at_least(least: int, name: str, value: object) -> int:
    """The option `name` as a plain integer, or an error that names it."""
    number = _integer(name, value)
    if number < least:
        raise OptionError(f"{name} must be at least {least}, not {number}")
    return number


def within(least: int, most: int, name: str, value: object) -> int:
    """Like `at_least`, for an option that has an upper limit too."""
    number = _integer(name, value)
    if not least <= number <= most:
        raise OptionError(f"{name} must be from {least} to {most}, not {number}")
    return number


def one_of(allowed: Collection[Choice], name: str, value: object) -> Choice:
    """The member of `allowed` that the option `name` equals, or an error that lists them."""
    for choice in allowed:
        if choice == value:
            return choice
    raise OptionError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def _integer(name: str, value: object) -> int:
    try:
        return index(value)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
