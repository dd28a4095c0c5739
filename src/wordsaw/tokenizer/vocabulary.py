"""The vocabulary: reading and checking it, and giving ids to added tokens."""

from collections.abc import Iterable, Mapping
from itertools import count
from operator import index
from typing import Any

from wordsaw.hub import read_text
from wordsaw.scanner.added_tokens import FLAGS, WHITE_SPACE, AddedToken
from wordsaw.scanner.json_fields import ID_LIMIT
from wordsaw.scanner.subwords import check_ids


def read_vocab(path: str) -> dict[str, int]:
    """A vocab.txt. The id is the line's number, and only a line feed ends a line."""
    text = read_text(path)
    lines = text.removesuffix("\n").split("\n") if text else []
    if len(lines) > ID_LIMIT:
        raise ValueError(f"{path} has {len(lines):,} lines, and a vocabulary can hold {ID_LIMIT:,}")
    if any(separator in text for separator in "\x1c\x1d\x1e\x1f"):
        return dict(zip([line.rstrip(WHITE_SPACE) for line in lines], count()))
    return dict(zip(map(str.rstrip, lines), count()))


def copy_vocab(vocab: Mapping[str, int] | Iterable[str]) -> dict[str, int]:
    """A private copy of a caller's mapping or list of tokens."""
    if isinstance(vocab, (set, frozenset, bytes)) or not isinstance(vocab, Iterable):
        raise TypeError(
            f"vocab must be a mapping from tokens to ids or a list of tokens, not {type(vocab).__name__}"
        )
    pairs: Iterable[tuple[Any, Any]] = vocab.items() if isinstance(vocab, Mapping) else zip(vocab, count())
    copy = {}
    for token, number in pairs:
        if not isinstance(token, str) or not hasattr(number, "__index__"):
            raise TypeError(f"vocab must map str to int, not {token!r} to {number!r}")
        copy[str.__str__(token)] = index(number)
    return check_ids(copy, "vocab")


def check_unknown(vocab: Mapping[str, int], unknown: str, origin: str) -> None:
    if unknown in vocab:
        return
    problem = f"{origin} lacks the token for unknown words, {unknown!r}"
    if not vocab:
        raise ValueError(f"{problem}: it is empty.")
    if holder := next((token for token in vocab if unknown in token or "\0" in token), None):
        raise ValueError(
            f"{problem}, but has the entry {holder[:60]!r}. A vocab.txt is UTF-8 with one bare token on each "
            "line, and its lines end in LF or CRLF."
        )
    raise ValueError(f"{problem}. Add it, or name the right one with unk_token=.")


def looks_cased(vocab: Mapping[str, int], special: Iterable[str]) -> bool:
    """Markers such as `<S>` do not count, nor do a few stray capitals in a large vocabulary."""
    exempt = set(special)
    capitals = [
        token
        for token in vocab
        if token != token.lower() and token not in exempt and token[0] + token[-1] not in ("<>", "[]")
    ]
    letters = sum(len(token) == 1 and token.isascii() for token in capitals)
    return 200 * len(capitals) > len(vocab) or letters > 13


def as_added(token: Any, special: bool = False) -> AddedToken:
    """A private copy of `token`, which may be a `str` or an `AddedToken` of ours or of `tokenizers`."""
    if isinstance(token, str) or not hasattr(token, "single_word"):
        return AddedToken(str.__str__(token) if isinstance(token, str) else token, special=special)
    if special and not token.special:
        # This also turns off `normalized` unless that was stated, which a copy would no longer know.
        token.special = True
        try:
            return as_added(token)
        finally:
            token.special = False
    return AddedToken(token.content, **{flag: bool(getattr(token, flag)) for flag in FLAGS})


class Additions:
    """The added tokens of a vocabulary, while more are added."""

    def __init__(self, vocab: Mapping[str, int], added: Mapping[int, AddedToken], next_id: int = 0) -> None:
        self.vocab, self.added, self.next_id = vocab, dict(added), next_id
        self.ids = {token.content: number for number, token in added.items()}

    def add(self, token: AddedToken, stated_id: int | None = None) -> bool:
        """Add `token` or change its flags, and say whether that made a difference."""
        if not token.content:
            return False
        number = self.ids.get(token.content, self.vocab.get(token.content))
        if number is None:
            number = self._new_id(stated_id)
        old = self.added.get(number)
        if old and old.content != token.content:
            raise ValueError(f"the added tokens {old.content!r} and {token.content!r} share the id {number}")
        if old and old.special:  # the reference, too, goes on skipping it
            fields: dict[str, Any] = token.fields() | {"special": True}
            token = AddedToken(**fields)
        self.added[number], self.ids[token.content] = token, number
        return token != old

    def _new_id(self, stated_id: int | None) -> int:
        self.next_id = self.next_id or max(self.vocab.values(), default=-1) + 1
        if stated_id is not None and stated_id < self.next_id and stated_id == self._reference_id():
            return stated_id  # a word has it too, but the model was trained so
        if self.next_id >= ID_LIMIT:
            raise ValueError(f"no id is left for another token: the highest is {ID_LIMIT - 1:,}")
        self.next_id += 1
        return self.next_id - 1

    def _reference_id(self) -> int:
        """The reference counts entries, so after duplicate lines it gives out ids that are taken."""
        return max(len(self.vocab), max(self.added, default=-1) + 1)
