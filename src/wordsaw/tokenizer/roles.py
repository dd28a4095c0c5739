"""The attributes of a tokenizer for its special tokens, such as `pad_token` and `pad_token_id`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from wordsaw.tokenizer.additions import as_added

if TYPE_CHECKING:
    from wordsaw.scanner.added_tokens import AddedToken
    from wordsaw.scanner.engine import Engine

    class HasRoles(Protocol):
        @property
        def engine(self) -> Engine: ...
        def change_tokens(self, tokens: list[AddedToken], roles: dict[str, str | None]) -> int: ...
        def convert_ids_to_tokens(self, ids: int) -> Any: ...


class RoleToken:
    """Setting it gives the role to a token that is already known."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.role = name

    def __get__(self, tokenizer: HasRoles, owner: type) -> str | None:
        return self if tokenizer is None else tokenizer.engine.pipeline.roles.get(self.role)

    def __set__(self, tokenizer: HasRoles, token: str | AddedToken | None) -> None:
        content = None if token is None else as_added(token).content
        if content is not None and tokenizer.engine.id_of(content) is None:
            raise ValueError(
                f"{content!r} is no token yet. Call add_special_tokens({{{self.role!r}: {content!r}}})."
            )
        tokenizer.change_tokens([], {self.role: content})


class RoleId:
    def __set_name__(self, owner: type, name: str) -> None:
        self.role = name.removesuffix("_id")

    def __get__(self, tokenizer: HasRoles, owner: type) -> int | None:
        return self if tokenizer is None else tokenizer.engine.role_id(self.role)

    def __set__(self, tokenizer: HasRoles, number: int | None) -> None:
        setattr(tokenizer, self.role, None if number is None else tokenizer.convert_ids_to_tokens(number))
