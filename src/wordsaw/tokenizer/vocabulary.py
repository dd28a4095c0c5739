"""The vocabulary: reading and checking it, and giving ids to added tokens."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from wordsaw.hub import decoded, parsed_json, read_bytes
from wordsaw.scanner.added_tokens import FLAGS, WHITE_SPACE, AddedToken
from wordsaw.scanner.json_fields import Fields, UnsupportedTokenizerError
from wordsaw.scanner.subwords import SubwordModel, read_model
from wordsaw.scanner.vocabulary._kernel import cut_out_arrays, lines_of
from wordsaw.scanner.vocabulary.mapping import ID_LIMIT, Vocabulary, packed_vocabulary, vocabulary_of


def read_vocab(path: str) -> Vocabulary:
    """A vocab.txt. The id is the line's number, and only a line feed ends a line."""
    data = read_bytes(path)
    decoded(data, path)
    return packed_vocabulary(lines_of(data, WHITE_SPACE), None, path)


def read_tokenizer_json(path: str) -> tuple[Fields, SubwordModel]:
    """A tokenizer.json and its model. Only if the file is unusual or damaged does `json` read all of it."""
    data = read_bytes(path)
    try:
        rest, arrays = cut_out_arrays(data)
        file = Fields(parsed_json(rest, path), path)
        return file, read_model(file, arrays)
    except UnsupportedTokenizerError:
        raise
    except ValueError:
        pass
    file = Fields(parsed_json(data, path), path)
    return file, read_model(file, {})


def copy_vocab(vocab: Mapping[str, int] | Iterable[str]) -> Vocabulary:
    """A private copy of a caller's mapping or list of tokens."""
    if isinstance(vocab, (set, frozenset, bytes)) or not isinstance(vocab, Iterable):
        raise TypeError(
            f"vocab must be a mapping from tokens to ids or a list of tokens, not {type(vocab).__name__}"
        )
    copy = dict(vocab) if isinstance(vocab, Mapping) else list(vocab)
    for token, number in copy.items() if isinstance(copy, dict) else zip(copy, count()):
        if not isinstance(token, str) or not hasattr(number, "__index__"):
            raise TypeError(f"vocab must map str to int, not {token!r} to {number!r}")
    return vocabulary_of(copy)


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
