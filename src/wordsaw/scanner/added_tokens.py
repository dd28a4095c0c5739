"""Tokens that are found in the text before it is split into words."""

from typing import Any

#: The roles of special tokens, in the order in which the missing ones get new ids.
ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
# Unicode's White_Space. `str.strip` also takes U+001C to U+001F, which the reference keeps.
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


class AddedToken:
    """A token that is found in the text before it is split into words.

    `single_word` keeps it from matching inside a word. `lstrip` and `rstrip` make it take up the white space
    on that side. With `normalized`, which is the default unless it is `special`, it matches whatever
    normalises to the same characters. `skip_special_tokens` drops a `special` one when decoding.
    """

    __module__ = "wordsaw"  # the name that pickles hold
    __slots__ = ("_normalized", "content", "lstrip", "rstrip", "single_word", "special")

    def __init__(
        self,
        content: str = "",
        *,
        single_word: bool = False,
        lstrip: bool = False,
        rstrip: bool = False,
        normalized: bool | None = None,
        special: bool = False,
    ) -> None:
        if not isinstance(content, str):
            raise TypeError(f"a token must be str or AddedToken, not {type(content).__name__}")
        self.content, self.single_word, self.lstrip, self.rstrip = content, single_word, lstrip, rstrip
        self._normalized, self.special = normalized, special

    @property
    def normalized(self) -> bool:
        return not self.special if self._normalized is None else self._normalized

    @normalized.setter
    def normalized(self, value: bool) -> None:
        self._normalized = value

    def fields(self) -> dict[str, Any]:
        """The content and flags, as the tokenizer files hold them."""
        return {"content": self.content, **{flag: bool(getattr(self, flag)) for flag in FLAGS}}

    def __str__(self) -> str:
        return self.content

    def __repr__(self) -> str:
        flags = ", ".join(f"{flag}={getattr(self, flag)}" for flag in FLAGS)
        return f"AddedToken({self.content!r}, {flags})"

    def __eq__(self, other: object) -> bool:
        return self.fields() == other.fields() if isinstance(other, AddedToken) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.content)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": 1, **self.fields(), "normalized": self._normalized}

    def __setstate__(self, state: Any) -> None:
        fields = state if isinstance(state, dict) else state[1]  # 0.1.0 stored the slots
        for name in fields.keys() - {"version"}:
            setattr(self, name, fields[name])
