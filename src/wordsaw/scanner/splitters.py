"""The steps that cut normalised text into words: the `pre_tokenizer` of tokenizer.json."""

from collections.abc import Sequence
from typing import Any

from wordsaw.scanner.json_fields import Fields, refuse
from wordsaw.unicode.steps import Step

BEHAVIORS = ("Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous")
PREPEND_SCHEMES = ("always", "first", "never")


class Splitter(Step):
    """Cuts each word that the splitter before it left."""

    __slots__ = ()


class BertSplit(Splitter):
    """Cuts at white space, and round each punctuation character."""

    __slots__ = ()

    def to_json(self) -> dict[str, Any]:
        return {"type": "BertPreTokenizer"}


class WhitespaceSplit(Splitter):
    """Cuts at white space."""

    __slots__ = ()


class Whitespace(Splitter):
    """Cuts at white space, and between word characters and others."""

    __slots__ = ()


class Digits(Splitter):
    """Cuts round each run of digits, or round each digit."""

    __slots__ = ("individual_digits",)
    individual_digits: bool

    def __init__(self, individual_digits: bool = False) -> None:
        super().__init__(individual_digits)


class Punctuation(Splitter):
    """Cuts at punctuation, in one of the `BEHAVIORS`."""

    __slots__ = ("behavior",)
    behavior: str

    def __init__(self, behavior: str = "Isolated") -> None:
        super().__init__(behavior)


class ByteLevel(Splitter):
    """Cuts by GPT-2's pattern, and spells each word in bytes."""

    __slots__ = ("add_prefix_space",)
    add_prefix_space: bool

    def __init__(self, add_prefix_space: bool = False) -> None:
        super().__init__(add_prefix_space)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"trim_offsets": True, "use_regex": True}


class Metaspace(Splitter):
    """Turns spaces into `replacement` and cuts before each. One of the `PREPEND_SCHEMES` may add a first."""

    __slots__ = ("replacement", "prepend_scheme")  # noqa: RUF023
    replacement: str
    prepend_scheme: str

    def __init__(self, replacement: str = "▁", prepend_scheme: str = "always") -> None:
        super().__init__(replacement, prepend_scheme)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"split": True}


def write_splitters(splitters: Sequence[Splitter]) -> dict[str, Any] | None:
    if len(splitters) > 1:
        return {"type": "Sequence", "pretokenizers": [splitter.to_json() for splitter in splitters]}
    return splitters[0].to_json() if splitters else None


def read_splitters(file: Fields) -> tuple[Splitter, ...]:
    return tuple(map(_read_splitter, file.steps("pre_tokenizer", "pretokenizers")))


def _read_splitter(step: Fields) -> Splitter:
    match step.get("type", str):
        case "BertPreTokenizer":
            return BertSplit()
        case "WhitespaceSplit":
            return WhitespaceSplit()
        case "Whitespace":
            return Whitespace()
        case "Digits":
            return Digits(step.get("individual_digits", bool))
        case "Punctuation":
            return Punctuation(step.one_of("behavior", BEHAVIORS, "Isolated"))
        case "ByteLevel":
            if not step.get("use_regex", bool, True):
                refuse(step.origin, "ByteLevel with use_regex: false")
            return ByteLevel(step.get("add_prefix_space", bool))
        case "Metaspace":
            if not step.get("split", bool, True):
                refuse(step.origin, "Metaspace with split: false")
            return read_metaspace(step)
        case other:
            refuse(step.origin, other)


def read_metaspace(step: Fields) -> Metaspace:
    """The splitter and the decoder have the same fields. Older files say only whether to prepend."""
    replacement = step.get("replacement", str)
    if len(replacement) != 1:
        raise ValueError(f"{step.origin}: replacement must be one character, not {replacement!r:.40}")
    usual = "always" if step.get("add_prefix_space", bool, True) else "never"
    return Metaspace(replacement, step.one_of("prepend_scheme", PREPEND_SCHEMES, usual))
