"""Checks of the options that many calls share."""

from operator import index


def at_least(least: int, name: str, value: object) -> int:
    """The option `name` as a plain integer, or an error that names it."""
    try:
        number = index(value)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number
