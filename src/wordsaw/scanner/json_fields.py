"""Typed values from a model's JSON files or from options, with errors that say where the bad one is."""

from collections.abc import Mapping
from typing import Any, NoReturn

from wordsaw.scanner.added_tokens import FLAGS, AddedToken
from wordsaw.scanner.vocabulary.mapping import ID_LIMIT

REQUIRED: Any = object()
LISTS = (list, tuple)


class UnsupportedTokenizerError(ValueError):
    """A tokenizer has a class or a step that wordsaw does not reproduce."""


def refuse(origin: str, what: str) -> NoReturn:
    raise UnsupportedTokenizerError(
        f"{origin} is {what}, which wordsaw cannot reproduce exactly: it runs WordPiece, byte-level BPE and "
        "Unigram as the encoders of the BERT family use them. Load this model with transformers."
    )


def checked_version(state: dict[str, Any], newest: int, kind: str) -> dict[str, Any]:
    """The `state` of a pickle, if this release can read it."""
    if state["version"] > newest:
        raise ValueError(f"this {kind} was pickled by a newer wordsaw. Upgrade wordsaw to open it.")
    return state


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

    def steps(self, key: str, members_key: str) -> list["Fields"]:
        """The step of a pipeline under `key`, or the members of a `Sequence`, however they are nested."""
        found, waiting = [], [self.child(key)] if self.content.get(key) else []
        while waiting:
            step = waiting.pop()
            if step.get("type", str) == "Sequence":
                waiting += reversed(step.children(members_key))
            else:
                found.append(Fields(step.content, f"{self.origin}: {key}"))
        return found

    def checked_id(self, number: object) -> int:
        """One of these fields' values, if it is an id."""
        if type(number) is not int or not 0 <= number < ID_LIMIT:
            raise ValueError(f"{self.origin} has {number!r:.40} where an id belongs")
        return number

    def one_of(self, key: str, choices: tuple[str, ...], default: Any = REQUIRED) -> str:
        value: str = self.get(key, str, default)
        if value not in choices:
            raise ValueError(f"{self.origin}: {key} must be one of {', '.join(choices)}, not {_short(value)}")
        return value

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
