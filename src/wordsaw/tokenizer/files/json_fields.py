"""Typed values from a model's JSON files or from options, with errors that say where the bad one is."""

from collections.abc import Mapping
from typing import Any

from wordsaw.scanner.settings import FLAGS, AddedToken

REQUIRED: Any = object()
LISTS = (list, tuple)


class Fields:
    """The entries of `content`, which came from `origin`. Null counts as absent."""

    def __init__(self, content: object, origin: str) -> None:
        if not isinstance(content, Mapping):
            raise ValueError(f"{origin} must be an object, not {_short(content)}")
        self.content, self.origin = content, origin

    def get(self, key: str, kind: type | tuple[type, ...], default: Any = REQUIRED) -> Any:
        value = self.content.get(key)
        if value is None:
            if default is REQUIRED:
                raise ValueError(f"{self.origin} has no {key!r}")
            return default
        if not isinstance(value, kind) or (kind is int and (isinstance(value, bool) or value < 0)):  # type: ignore[operator]
            name = (kind[0] if isinstance(kind, tuple) else kind).__name__
            wanted = "an integer from 0 up" if kind is int else f"a {name}"
            raise ValueError(f"{self.origin}: {key} must be {wanted}, not {_short(value)}")
        return value

    def child(self, key: str) -> "Fields":
        return Fields(self.get(key, dict, {}), f"{self.origin}: {key}")

    def children(self, key: str) -> list["Fields"]:
        return [Fields(item, f"{self.origin}: an item of {key}") for item in self.get(key, LISTS, ())]

    def strings(self, key: str) -> list[str]:
        items = list(self.get(key, (*LISTS, set, frozenset), ()))
        for item in items:
            if not isinstance(item, str):
                raise ValueError(f"{self.origin}: {key} must hold strings, not {_short(item)}")
        return items

    def token(self) -> AddedToken:
        """These fields as an added token."""
        flags = {flag: self.get(flag, bool) for flag in FLAGS if self.content.get(flag) is not None}
        return AddedToken(self.get("content", str), **flags)


def _short(value: object) -> str:
    import reprlib

    return reprlib.repr(value)
