"""The mapping from tokens to ids that every model has."""

from collections.abc import Iterable, Mapping
from operator import index
from typing import Any, NoReturn

from wordsaw.scanner.vocabulary._kernel import TokenList, TokenTable

ID_LIMIT = (1 << 21) - 1  # the scanner's tries keep `id + 1` in 21 bits


class Vocabulary(TokenTable, Mapping[str, int]):
    """A read-only mapping from tokens to ids, in one table with no Python object for each token.

    The scanner builds its own tables from the buffers `pool`, `ends` and `ids`. No token comes twice in them.

    >>> vocab = vocabulary_of(["a", "##b", "a"])
    >>> dict(vocab), vocab.end, vocab.replaced
    ({'a': 2, '##b': 1}, 3, {0: 'a'})
    """

    #: The entries that a later one with the same token replaced, by id.
    replaced: Mapping[int, str] = {}

    def to_dict(self) -> dict[str, int]:
        return dict(zip(self, memoryview(self.ids).cast("I"), strict=True))

    def to_plain(self) -> dict[str, Any]:
        return {"pool": self.pool, "ends": self.ends, "ids": self.ids, "replaced": dict(self.replaced)}

    @staticmethod
    def from_plain(plain: dict[str, Any]) -> "Vocabulary":
        vocab = Vocabulary(plain["pool"], plain["ends"], plain["ids"])
        vocab.replaced = plain["replaced"]
        return vocab


def packed_vocabulary(tokens: TokenList, ids: bytes | None = None, origin: str = "vocab") -> Vocabulary:
    """Without `ids`, each token's id is its place. Of two equal tokens, the later one's id counts."""
    vocab = Vocabulary(tokens.pool(), tokens.ends(), ids)
    if vocab.end > ID_LIMIT:
        _refuse_id(origin, *max(vocab.to_dict().items(), key=lambda entry: entry[1]))
    if not vocab.has_duplicates:
        return vocab
    kept, entries = vocabulary_of(vocab.to_dict()), zip(vocab, memoryview(vocab.ids).cast("I"), strict=True)
    kept.replaced = {number: token for token, number in entries if kept[token] != number}
    return kept


def vocabulary_of(vocab: Mapping[str, int] | Iterable[str], origin: str = "vocab") -> Vocabulary:
    """The vocabulary of a mapping, or of a list of tokens."""
    if isinstance(vocab, Vocabulary):
        return vocab
    if not isinstance(vocab, Mapping):
        return packed_vocabulary(TokenList(vocab), None, origin)
    from array import array

    for token, number in vocab.items():
        if isinstance(number, bool) or not hasattr(number, "__index__") or not 0 <= index(number) < ID_LIMIT:
            _refuse_id(origin, token, number)
    return packed_vocabulary(TokenList(vocab), array("I", vocab.values()).tobytes(), origin)


def _refuse_id(origin: str, token: str, number: object) -> NoReturn:
    raise ValueError(
        f"{origin}: the id of {token!r:.60} is {number!r:.40}, not an integer from 0 to {ID_LIMIT - 1:,}"
    )
