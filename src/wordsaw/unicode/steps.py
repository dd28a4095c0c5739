"""The steps of a normaliser, as data. Each reads and writes its own part of tokenizer.json.

>>> steps = read_steps({"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "Lowercase"}]})
>>> steps
(NormalForm(name='NFD'), Lowercase())
>>> write_steps(steps[1:])
{'type': 'Lowercase'}
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

FORMS = ("NFC", "NFKC", "NFD", "NFKD")

#: The regular expressions that `Replace` takes. Each matches a run of blanks, and is given here as whether
#: all white space counts or only U+0020, the length of the shortest run, and what matches by itself too.
BLANK_RUNS = {
    " +": (False, 1, ""),
    " {2,}": (False, 2, ""),
    r"\s+": (True, 1, ""),
    r"\s{2,}": (True, 2, ""),
    r"\s{2,}|[\n\r\t]": (True, 2, "\n\r\t"),
}


class Step:
    """One step of a normaliser. It never changes, and equals only a step of its kind with equal fields."""

    __slots__: tuple[str, ...] = ()

    def __init__(self, *values: object) -> None:
        for name, value in zip(self.__slots__, values, strict=True):
            object.__setattr__(self, name, value)

    def to_json(self) -> dict[str, Any]:
        return {"type": type(self).__name__} | {name: getattr(self, name) for name in self.__slots__}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), tuple(getattr(self, name) for name in self.__slots__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return hash(self.__reduce__())

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed. Make a new one.")

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__slots__)
        return f"{type(self).__name__}({fields})"


class BertNormalizer(Step):
    """BERT's four steps. `strip_accents` follows `lowercase` if it is None."""

    __slots__ = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")  # noqa: RUF023
    clean_text: bool
    handle_chinese_chars: bool
    strip_accents: bool | None
    lowercase: bool

    def __init__(
        self,
        clean_text: bool = True,
        handle_chinese_chars: bool = True,
        strip_accents: bool | None = None,
        lowercase: bool = True,
    ) -> None:
        super().__init__(clean_text, handle_chinese_chars, strip_accents, lowercase)

    @property
    def strips_accents(self) -> bool:
        return self.lowercase if self.strip_accents is None else self.strip_accents


class NormalForm(Step):
    """NFC, NFKC, NFD or NFKD."""

    __slots__ = ("name",)
    name: str

    def __init__(self, name: str) -> None:
        if name not in FORMS:
            raise ValueError(f"a normal form is 'NFC', 'NFKC', 'NFD' or 'NFKD', not {name!r}")
        super().__init__(name)

    def to_json(self) -> dict[str, Any]:
        return {"type": self.name}


class Lowercase(Step):
    """Lowers each character by itself, so there is no final sigma."""

    __slots__ = ()


class StripAccents(Step):
    """Drops every mark, the vowel signs of Indic scripts too. It does not decompose."""

    __slots__ = ()


class Replace(Step):
    """Replaces a plain string, or with `regex` one of the expressions in `BLANK_RUNS`."""

    __slots__ = ("pattern", "content", "regex")  # noqa: RUF023
    pattern: str
    content: str
    regex: bool

    def __init__(self, pattern: str, content: str, regex: bool = False) -> None:
        if regex and pattern not in BLANK_RUNS:
            raise ValueError(
                f"the normalizer Replace with the regular expression {pattern!r} is not supported. "
                f"wordsaw takes plain strings, and {', '.join(map(repr, BLANK_RUNS))}."
            )
        if not pattern:
            raise ValueError("the normalizer Replace with an empty pattern is not supported")
        super().__init__(pattern, content, regex)

    def to_json(self) -> dict[str, Any]:
        pattern = {"Regex" if self.regex else "String": self.pattern}
        return {"type": "Replace", "pattern": pattern, "content": self.content}


class Strip(Step):
    """Drops the white space at the ends of a text."""

    __slots__ = ("strip_left", "strip_right")
    strip_left: bool
    strip_right: bool

    def __init__(self, strip_left: bool = True, strip_right: bool = True) -> None:
        super().__init__(strip_left, strip_right)


class Precompiled(Step):
    """SentencePiece's character map, as the bytes that a `.model` file holds."""

    __slots__ = ("charsmap",)
    charsmap: bytes

    def __init__(self, charsmap: bytes) -> None:
        super().__init__(bytes(charsmap))

    def to_json(self) -> dict[str, Any]:
        from binascii import b2a_base64

        text = b2a_base64(self.charsmap, newline=False).decode()
        return {"type": "Precompiled", "precompiled_charsmap": text}

    def __repr__(self) -> str:
        return f"Precompiled(<{len(self.charsmap)} bytes>)"


class Tail(NamedTuple):
    """What is done to the spaces of a normalised text. A run that collapses has the span of its last."""

    collapse_spaces: bool = False
    strip_left: bool = False
    strip_right: bool = False


def split_tail(steps: Sequence[Step], spaces: str = " ▁") -> tuple[tuple[Step, ...], Tail]:
    """Part the last steps, which only strip or collapse spaces, from the others.

    A run may collapse into any of `spaces`, the characters that the splitter takes for one space.

    >>> split_tail([Lowercase(), Strip(False, True), Replace(" {2,}", " ", regex=True)])
    ((Lowercase(),), Tail(collapse_spaces=True, strip_left=False, strip_right=True))
    """
    others: list[Step] = []
    tail = Tail()
    for step in reversed(steps):
        if isinstance(step, Strip) and all(map(_keeps_blanks, others)):
            tail = Tail(
                tail.collapse_spaces, tail.strip_left or step.strip_left, tail.strip_right or step.strip_right
            )
        elif _collapses(step, spaces) and not others:
            tail = tail._replace(collapse_spaces=True)
        else:
            others.insert(0, step)
        if isinstance(step, Strip):
            spaces = " " * (" " in spaces)  # it would not strip any other
    return tuple(others), tail


def _collapses(step: Step, spaces: str) -> bool:
    return (
        isinstance(step, Replace)
        and step.regex
        and step.pattern in (" +", " {2,}")
        and step.content in set(spaces)
    )


def _keeps_blanks(step: Step) -> bool:
    """Whether white space stays white space and nothing else becomes it, so that stripping can wait."""
    if isinstance(step, Replace):
        return step.regex and step.content == " "
    return step in (Lowercase(), NormalForm("NFC"), NormalForm("NFD"))


def write_steps(steps: Sequence[Step]) -> dict[str, Any] | None:
    """The `normalizer` of tokenizer.json."""
    if len(steps) > 1:
        return {"type": "Sequence", "normalizers": [step.to_json() for step in steps]}
    return steps[0].to_json() if steps else None


def read_steps(normalizer: object) -> tuple[Step, ...]:
    """The steps in the `normalizer` of tokenizer.json. A damaged or unknown one raises `ValueError`."""
    steps: list[Step] = []
    waiting = [] if normalizer is None else [normalizer]
    while waiting:
        fields = waiting.pop()
        if not isinstance(fields, dict):
            raise ValueError(f"a normalizer must be a JSON object, not {type(fields).__name__}")
        if fields.get("type") == "Sequence":
            waiting += reversed(_field(fields, "normalizers", list))
        else:
            steps.append(_read_step(fields))
    return tuple(steps)


def _read_step(fields: dict[str, Any]) -> Step:
    match fields.get("type"):
        case "BertNormalizer":
            return BertNormalizer(
                _field(fields, "clean_text", bool, True),
                _field(fields, "handle_chinese_chars", bool, True),
                None if fields.get("strip_accents") is None else _field(fields, "strip_accents", bool),
                _field(fields, "lowercase", bool, True),
            )
        case "NFC" | "NFKC" | "NFD" | "NFKD" as name:
            return NormalForm(name)
        case "Lowercase":
            return Lowercase()
        case "StripAccents":
            return StripAccents()
        case "Replace":
            pattern = {"type": "Replace"} | _field(fields, "pattern", dict)
            regex = "Regex" in pattern
            text = _field(pattern, "Regex" if regex else "String", str)
            return Replace(text, _field(fields, "content", str), regex)
        case "Strip":
            return Strip(_field(fields, "strip_left", bool), _field(fields, "strip_right", bool))
        case "Precompiled":
            from binascii import a2b_base64

            text = _field(fields, "precompiled_charsmap", str)
            try:
                return Precompiled(a2b_base64(text))
            except ValueError:
                raise ValueError("the character map is damaged: precompiled_charsmap is not base64") from None
        case other:
            raise ValueError(
                f"the normalizer {other!r} is not supported. wordsaw has BertNormalizer, NFC, NFD, NFKC, "
                "NFKD, Lowercase, StripAccents, Replace, Strip and Precompiled."
            )


def _field(fields: dict[str, Any], name: str, kind: type, default: object = None) -> Any:
    value = fields.get(name, default)
    if not isinstance(value, kind):
        raise ValueError(
            f"the normalizer {fields['type']} is damaged: {name} must be a {kind.__name__}, not {value!r:.40}"
        )
    return value
