"""The side of `Tokenizer` that deals with tokens and ids but no text: look-ups, roles and added tokens."""

import os
from _thread import allocate_lock
from collections.abc import Iterable, Mapping
from operator import index
from typing import Any, overload

from wordsaw.scanner.decoding._kernel import ids_of, tokens_of
from wordsaw.scanner.settings import ROLES, AddedToken
from wordsaw.scanner.state import State
from wordsaw.tokenizer.vocabulary import Additions, as_added

_changing = allocate_lock()  # so that two threads that add tokens do not undo each other's work
if hasattr(os, "register_at_fork"):  # a child must not inherit it in the middle of a change
    os.register_at_fork(
        before=_changing.acquire, after_in_parent=_changing.release, after_in_child=_changing.release
    )


class _RoleToken:
    """An attribute such as `pad_token`. Setting it gives the role to a token that is already known."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.role = name

    def __get__(self, lexicon: "Lexicon | None", owner: type) -> Any:
        return self if lexicon is None else lexicon._state.settings.roles.get(self.role)

    def __set__(self, lexicon: "Lexicon", token: str | AddedToken | None) -> None:
        content = None if token is None else as_added(token).content
        if content is not None and lexicon._state.id_of(content) is None:
            raise ValueError(
                f"{content!r} is no token yet. Call add_special_tokens({{{self.role!r}: {content!r}}})."
            )
        lexicon._change([], {self.role: content})


class _RoleId:
    """An attribute such as `pad_token_id`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.role = name.removesuffix("_id")

    def __get__(self, lexicon: "Lexicon | None", owner: type) -> Any:
        return self if lexicon is None else lexicon._state.role_id(self.role)

    def __set__(self, lexicon: "Lexicon", number: int | None) -> None:
        setattr(lexicon, self.role, None if number is None else lexicon.convert_ids_to_tokens(number))


class Lexicon:
    """The methods have the names and results that they have in transformers."""

    _state: State

    bos_token, bos_token_id = _RoleToken(), _RoleId()
    eos_token, eos_token_id = _RoleToken(), _RoleId()
    unk_token, unk_token_id = _RoleToken(), _RoleId()
    sep_token, sep_token_id = _RoleToken(), _RoleId()
    pad_token, pad_token_id = _RoleToken(), _RoleId()
    cls_token, cls_token_id = _RoleToken(), _RoleId()
    mask_token, mask_token_id = _RoleToken(), _RoleId()

    @property
    def vocab_size(self) -> int:
        """The size of the vocabulary without added tokens. `len(tok)` counts those too."""
        return len(self._state.settings.vocab)

    def __len__(self) -> int:
        state = self._state
        return len(state.settings.vocab) + sum(token not in state.settings.vocab for token in state.added_ids)

    def get_vocab(self) -> dict[str, int]:
        """A new mapping from all tokens, added ones too, to their ids."""
        state = self._state
        return {**state.settings.vocab, **state.added_ids}

    @property
    def added_tokens_decoder(self) -> dict[int, AddedToken]:
        return {number: as_added(token) for number, token in sorted(self._state.settings.added.items())}

    @property
    def added_tokens_encoder(self) -> dict[str, int]:
        return {token.content: number for number, token in sorted(self._state.settings.added.items())}

    def get_added_vocab(self) -> dict[str, int]:
        return self.added_tokens_encoder

    @property
    def special_tokens_map(self) -> dict[str, str]:
        roles = self._state.settings.roles
        return {role: roles[role] for role in (*ROLES, *roles) if role in roles}

    @property
    def extra_special_tokens(self) -> list[str]:
        return list(self._state.settings.extra_special)

    @property
    def all_special_tokens(self) -> list[str]:
        return list(dict.fromkeys([*self.special_tokens_map.values(), *self.extra_special_tokens]))

    @property
    def all_special_ids(self) -> list[int]:
        return self.convert_tokens_to_ids(self.all_special_tokens)

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        settings = self._state.settings
        return (settings.pair if pair else settings.single).size

    @overload
    def convert_tokens_to_ids(self, tokens: str) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def convert_tokens_to_ids(self, tokens: Iterable[str]) -> list[int]: ...
    def convert_tokens_to_ids(self, tokens: str | Iterable[str]) -> int | list[int]:
        """The id of a token, or of each. A string that is no token gets the id of the unknown token."""
        state = self._state
        if isinstance(tokens, str):
            number = state.id_of(tokens)
            return state.unknown_id if number is None else number
        return ids_of(tokens, state.settings.vocab, state.added_ids, state.unknown_id)

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        """The token of an id, or of each id in a list, array or tensor."""
        ids = ids.tolist() if hasattr(ids, "tolist") else ids
        if hasattr(ids, "__index__"):
            return tokens_of([ids], self._state.tokens)[0]
        if skip_special_tokens:
            special = set(self.all_special_ids)
            ids = [number for number in ids if index(number) not in special]
        return tokens_of(ids, self._state.tokens)

    def add_tokens(
        self, new_tokens: str | AddedToken | Iterable[str | AddedToken], special_tokens: bool = False
    ) -> int:
        """Have these tokens found in the text as they are, and return how many were added or changed.

        New ones get the ids after the highest, so the model's embeddings must grow to match.
        """
        if isinstance(new_tokens, str) or not isinstance(new_tokens, Iterable):
            new_tokens = [new_tokens]
        return self._change([as_added(token, special_tokens) for token in new_tokens], {})

    def add_special_tokens(
        self, special_tokens_dict: Mapping[str, Any], replace_extra_special_tokens: bool = True
    ) -> int:
        """Add tokens by role, as in `{"pad_token": "<pad>", "extra_special_tokens": ["<e1>", "<e2>"]}`.

        Return how many were added or changed. The ids round each text stay as they were loaded.
        """
        if not isinstance(special_tokens_dict, Mapping):
            raise TypeError(
                "expected a mapping from roles to tokens. For a list, use add_tokens(tokens, True)."
            )
        tokens: list[AddedToken] = []
        roles: dict[str, str | None] = {}
        extra: list[str] = []
        for role, value in special_tokens_dict.items():
            if role in ("extra_special_tokens", "additional_special_tokens"):
                if not isinstance(value, (list, tuple)):
                    raise ValueError(f"{role} must be a list of tokens, not {type(value).__name__}")
                listed = [as_added(token, special=True) for token in value]
                tokens += listed
                extra += [token.content for token in listed]
            elif role in ROLES or role in self._state.settings.roles:
                tokens.append(as_added(value, special=True))
                roles[role] = tokens[-1].content
            else:
                raise ValueError(
                    f"{role!r} is no role. Use extra_special_tokens or one of {', '.join(ROLES)}."
                )
        return self._change(tokens, roles, extra, keep_extra=not (replace_extra_special_tokens and extra))

    def _change(
        self,
        tokens: list[AddedToken],
        roles: dict[str, str | None],
        extra: Iterable[str] = (),
        keep_extra: bool = True,
    ) -> int:
        with _changing:
            state = self._state
            old = state.settings
            additions = Additions(old.vocab, old.added, state.next_id)
            changed = sum(additions.add(token) for token in tokens)
            settings = old._replace(
                added=additions.added,
                roles={role: token for role, token in {**old.roles, **roles}.items() if token},
                extra_special=tuple(dict.fromkeys([*(old.extra_special if keep_extra else ()), *extra])),
            )
            if settings != old:
                self._state = State(settings, state)
        return changed
