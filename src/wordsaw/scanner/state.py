"""A tokenizer's settings with the tables built from them."""

from typing import TYPE_CHECKING, Any

from wordsaw.scanner.engine import Added, Engine
from wordsaw.scanner.settings import Settings

if TYPE_CHECKING:
    from functools import cached_property

    from wordsaw.scanner.decoding.decoder import Decoder
else:

    class cached_property:
        """That of Python 3.11 holds a lock, on which a child that is forked meanwhile waits for ever."""

        def __init__(self, make):
            self.make = make

        def __get__(self, state, owner):
            if state is None:
                return self
            setattr(state, self.make.__name__, value := self.make(state))
            return value


class State:
    """Never changed: adding a token makes a new one, so a call that reads it once is safe from other threads.

    An `earlier` state, which differs only in its added tokens and their roles, lends its tables.
    """

    def __init__(self, settings: Settings, earlier: "State | None" = None) -> None:
        self.settings = settings
        self.added_ids = {token.content: number for number, token in settings.added.items()}
        self.unknown_id = settings.vocab[settings.unknown]
        self.pad_id = self.role_id("pad_token")
        added = [Added(id=number, **token.fields()) for number, token in settings.added.items()]
        if earlier:
            self.engine: Engine = earlier.engine.with_added(added)
            return
        self.engine = Engine(
            settings.vocab,
            self.unknown_id,
            settings.switches,
            added,
            settings.never_split,
            settings.prefix,
            settings.max_word,
            settings.single.before,
            settings.single.after,
        )

    def id_of(self, token: str) -> int | None:
        return self.added_ids.get(token, self.settings.vocab.get(token))

    def role_id(self, role: str) -> int | None:
        token = self.settings.roles.get(role)
        if token is None:
            return None
        number = self.id_of(token)
        return self.unknown_id if number is None else number

    @property
    def vocab_end(self) -> int:
        return self.engine.vocab_end

    @property
    def next_id(self) -> int:
        return max(self.vocab_end, max(self.settings.added, default=-1) + 1)

    @cached_property
    def tokens(self) -> list[str | None]:
        """The token of each id. An id that a duplicate line left unused has None."""
        pair, single = self.settings.pair, self.settings.single
        template_ids = (*single.before, *single.after, *pair.before, *pair.between, *pair.after)
        tokens: list[str | None] = [None] * max(self.next_id, max(template_ids, default=0) + 1)
        for ids in (self.settings.vocab, self.added_ids):
            for token, number in ids.items():
                tokens[number] = token
        return tokens

    @cached_property
    def decoder(self) -> "Decoder":
        from wordsaw.scanner.decoding.decoder import Decoder

        return Decoder(self.tokens, self.settings)

    @cached_property
    def loose_ids(self) -> bytes:
        """A byte for each id, set for an added token that can be spelled otherwise than it was added."""
        loose = {
            id
            for id, token in self.settings.added.items()
            if token.lstrip
            or token.rstrip
            or token.content.strip() != token.content
            or (token.normalized and self.engine.normalize(token.content) != token.content)
        }
        return bytes(id in loose for id in range(max(loose, default=-1) + 1))

    @cached_property
    def fingerprint(self) -> str:
        from hashlib import sha256

        added = sorted(self.settings.added.items())
        rules = self.settings._replace(vocab={}, added={}, roles={}, extra_special=(), tokenizer_class="")
        return sha256(repr((self.tokens, added, rules)).encode()).hexdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.settings,)

    def __deepcopy__(self, memo: object) -> "State":
        return self
