"""The special and added tokens that a model's files and the caller's options declare."""

from typing import Any

from wordsaw.advice import warn
from wordsaw.hub import ModelFiles
from wordsaw.scanner.added_tokens import ROLES, AddedToken
from wordsaw.scanner.json_fields import LISTS, Fields
from wordsaw.tokenizer.additions import Additions, as_added
from wordsaw.tokenizer.files.families import Family
from wordsaw.tokenizer.files.finding import Found


class DeclaredTokens:
    """Tokens with a role, other special tokens, and added tokens under the ids that the files state."""

    def __init__(self, found: Found, options: Fields) -> None:
        files, file, config, family = found.files, found.file, found.config, found.family
        self.roles: dict[str, AddedToken] = {}
        self.extra: list[AddedToken] = []
        self.added: dict[int, AddedToken] = {}
        self.stored = [(item.get("id", int), item.token()) for item in file.children("added_tokens")]
        self.strips_mask = bool(family and family.strips_mask)
        stored_pad = file.child("padding").get("pad_token", str, None)
        self._read_special(Fields(family.roles if family else {"pad_token": stored_pad}, file.origin))
        self._read_special(config)
        # Once the config lists the added tokens, the other files' lists are stale.
        older = files if "added_tokens_decoder" not in config.content else None
        if older and (path := older.find("special_tokens_map.json")):
            self._read_special(Fields(older.json("special_tokens_map.json"), path), legacy=True)
        self._read_special(options)
        if family:
            self._add_usual_extras(found, family)
        if older:
            self._read_legacy_added(older)
            self.added.update(self.stored)
        listed = config.child("added_tokens_decoder")
        for number in listed.content:
            if not (number.isascii() and number.isdigit() and len(number) < 10):
                raise ValueError(f"{listed.origin} has {number!r:.40} where an id belongs")
            self.added[int(number)] = listed.child(number).token()

    def _read_special(self, source: Fields, legacy: bool = False) -> None:
        extra = source.get("extra_special_tokens", (*LISTS, dict), ())
        named = {
            role: value
            for role, value in source.content.items()
            if role in ROLES or (role.endswith("_token") and isinstance(value, str))
        }
        for role, value in (named | extra if isinstance(extra, dict) else named).items():
            if value is None or value == "":
                self.roles.pop(role, None)
                continue
            self.roles[role] = _special_token(value, f"{source.origin}: {role}")
            if self.strips_mask and role == "mask_token" and isinstance(value, str):
                self.roles[role].lstrip = True
        if isinstance(extra, dict) or not extra:
            extra = () if legacy and self.extra else source.get("additional_special_tokens", LISTS, ())
        if extra:
            found = [_special_token(item, f"{source.origin}: a special token") for item in extra]
            self.extra = list(dict.fromkeys(self.extra + found)) if legacy else found

    def _add_usual_extras(self, found: Found, family: Family) -> None:
        """The special tokens that a SentencePiece model or the class brings, if no others are declared."""
        usual = family.extra_special if found.controls is None else found.controls
        if not self.extra:
            self.extra = [
                AddedToken(token, special=True) for token in (*usual, *family.sentinels(found.config))
            ]

    def _read_legacy_added(self, files: ModelFiles) -> None:
        listed = Fields(files.json("added_tokens.json"), files.find("added_tokens.json") or "")
        special = set(self.contents())
        for content in listed.content:
            self.added[listed.get(content, int)] = AddedToken(content, special=content in special)

    def contents(self) -> list[str]:
        tokens = [*self.roles.values(), *self.extra, *self.added.values()]
        return [token.content for token in tokens if token.special]

    def required(self, role: str) -> str:
        if role not in self.roles or not self.roles[role].content:
            raise ValueError(f"this tokenizer needs a {role}, but it is set to nothing")
        return self.roles[role].content

    def add_to(self, additions: Additions, from_file: bool) -> None:
        """Add all tokens in the reference's order, on which their ids depend."""
        for number, token in self.stored if from_file else ():
            additions.add(token, number)
        named = {token.content for token in self.roles.values()}
        for number, token in sorted(self.added.items()):
            if token != additions.added.get(additions.ids.get(token.content, -1)):
                additions.add(as_added(token, special=token.content in named), number)
        in_order = [self.roles[role] for role in dict.fromkeys([*ROLES, *self.roles]) if role in self.roles]
        listed = set(additions.ids)
        for token in in_order + self.extra:
            if token.content not in listed:
                additions.add(token)
        for number, token in self.added.items():
            if (given := additions.ids.get(token.content, number)) != number:
                warn(
                    f"the files give the added token {token.content!r} the id {number}, but it gets {given}: "
                    "as in transformers, added tokens are numbered on from the vocabulary."
                )
                break


def _special_token(value: Any, origin: str) -> AddedToken:
    if not isinstance(value, str) and not hasattr(value, "single_word"):
        value = Fields(value, origin).token()
    return as_added(value, special=True)
