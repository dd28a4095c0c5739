"""Gives ids to added tokens."""

from collections.abc import Mapping
from typing import Any

from wordsaw.scanner.added_tokens import FLAGS, AddedToken
from wordsaw.scanner.vocabulary.mapping import ID_LIMIT, Vocabulary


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

    def __init__(self, vocab: Vocabulary, added: Mapping[int, AddedToken]) -> None:
        self.vocab, self.added = vocab, dict(added)
        self.next_id = max(vocab.end, max(added, default=-1) + 1)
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
        if stated_id is not None and stated_id < self.next_id and stated_id == self._reference_id():
            return stated_id  # a word has it too, but the model was trained so
        if self.next_id >= ID_LIMIT:
            raise ValueError(f"no id is left for another token: the highest is {ID_LIMIT - 1:,}")
        self.next_id += 1
        return self.next_id - 1

    def _reference_id(self) -> int:
        """The reference counts entries, so after duplicate lines it gives out ids that are taken."""
        return max(len(self.vocab), max(self.added, default=-1) + 1)
