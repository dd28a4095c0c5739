"""What a tokenizer is made of, once its files and options have been resolved."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wordsaw.scanner.engine import Switches

#: `model_max_length` of a model that states none. transformers has the same value.
NO_LIMIT = int(1e30)
#: The roles of special tokens, in the order in which the missing ones get new ids.
ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


class AddedToken:
    """A token that is found in the text before it is split into words.

    `single_word` keeps it from matching inside a word. `lstrip` and `rstrip` make it take up the white space
    on that side. With `normalized`, which is the default unless it is `special`, it matches whatever
    normalises to the same characters. `skip_special_tokens` drops a `special` one when decoding.
    """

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


class Template(NamedTuple):
    """The ids round the texts, `before A between B after`, and the token type of each part.

    One text has nothing `between`. The texts keep their types when special tokens are left out.
    """

    before: tuple[int, ...] = ()
    between: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    before_types: tuple[int, ...] = ()
    between_types: tuple[int, ...] = ()
    after_types: tuple[int, ...] = ()
    first_type: int = 0
    second_type: int = 1

    @property
    def size(self) -> int:
        return len(self.before) + len(self.between) + len(self.after)


class Settings(NamedTuple):
    """All that decides which ids a text gets. Nothing in it is changed once it is made."""

    vocab: Mapping[str, int]
    switches: Switches
    unknown: str  # the piece for a word that the vocabulary cannot spell
    added: Mapping[int, AddedToken]
    roles: Mapping[str, str]  # such as {"pad_token": "[PAD]"}
    extra_special: tuple[str, ...] = ()  # special tokens that have no role
    single: Template = Template()
    pair: Template = Template()
    #: Spans leave out the white space that an added token takes up, as in MPNet and RoBERTa.
    trim_offsets: bool = False
    #: With `trim_offsets`, the token at the start of a text keeps a leading space if it has just one.
    keep_first_space: bool = False
    never_split: tuple[str, ...] = ()
    prefix: str = "##"
    max_word: int = 100
    #: Decoding glues pieces that start with this to the piece before. With None it glues none.
    decoder_prefix: str | None = "##"
    #: Decoding removes the space before . , ? and !
    decoder_cleanup: bool = True
    tokenizer_class: str = "BertTokenizer"
