"""Gives ids and roles to added tokens."""

import os
from _thread import allocate_lock
from collections.abc import Container, Iterable, Mapping
from typing import Any

from wordsaw.scanner.added_tokens import FLAGS, ROLES, AddedToken
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.vocabulary.mapping import ID_LIMIT, Vocabulary

CHANGING = allocate_lock()  # so that two threads that add tokens do not undo each other's work
if hasattr(os, "register_at_fork"):  # a child must not inherit it in the middle of a change
    os.register_at_fork(
        before=CHANGING.acquire, after_in_parent=CHANGING.release, after_in_child=CHANGING.release
    )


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


def read_roles(
    by_role: Mapping[str, Any], own_roles: Container[str]
) -> tuple[list[AddedToken], dict[str, str | None], list[str]]:
    """From the argument of `add_special_tokens`: all its tokens, their roles, and those that have none."""
    if not isinstance(by_role, Mapping):
        raise TypeError("expected a mapping from roles to tokens. For a list, use add_tokens(tokens, True).")
    tokens: list[AddedToken] = []
    roles: dict[str, str | None] = {}
    extra: list[str] = []
    for role, value in by_role.items():
        if role in ("extra_special_tokens", "additional_special_tokens"):
            if not isinstance(value, (list, tuple)):
                raise ValueError(f"{role} must be a list of tokens, not {type(value).__name__}")
            listed = [as_added(token, special=True) for token in value]
            tokens += listed
            extra += [token.content for token in listed]
        elif role in ROLES or role in own_roles:
            tokens.append(as_added(value, special=True))
            roles[role] = tokens[-1].content
        else:
            raise ValueError(f"{role!r} is no role. Use extra_special_tokens or one of {', '.join(ROLES)}.")
    return tokens, roles, extra


def with_tokens(
    old: Pipeline,
    tokens: list[AddedToken],
    roles: dict[str, str | None],
    extra: Iterable[str],
    keep_extra: bool,
) -> tuple[Pipeline, int]:
    """The pipeline after `Tokenizer.change_tokens`, and how many tokens were added or changed."""
    additions = Additions(old.model.vocab, old.added)
    changed = sum(additions.add(token) for token in tokens)
    new = old._replace(
        added=additions.added,
        roles={role: token for role, token in {**old.roles, **roles}.items() if token},
        extra_special=tuple(dict.fromkeys([*(old.extra_special if keep_extra else ()), *extra])),
    )
    return new, changed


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
