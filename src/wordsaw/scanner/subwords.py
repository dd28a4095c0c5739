"""The ways to spell a word in the pieces of a vocabulary: the `model` of tokenizer.json."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wordsaw.scanner.json_fields import ID_LIMIT, Fields, refuse


class WordPiece(NamedTuple):
    """Takes the longest piece each time. All but a word's first start with `prefix`."""

    vocab: Mapping[str, int]
    unknown: str = "[UNK]"  # the piece for a word that is too long, or that the vocabulary cannot spell
    prefix: str = "##"
    max_word: int = 100

    @property
    def unknown_id(self) -> int:
        return self.vocab[self.unknown]

    def to_json(self) -> dict[str, Any]:
        return {
            "type": "WordPiece",
            "unk_token": self.unknown,
            "continuing_subword_prefix": self.prefix,
            "max_input_chars_per_word": self.max_word,
            "vocab": dict(self.vocab),
        }


def read_model(file: Fields) -> WordPiece:
    if "model" not in file.content:
        raise ValueError(f"{file.origin} has no 'model', so it is no tokenizer.json")
    model = file.child("model")
    kind = model.get("type", str, None) or _kind_of_untyped(model)
    if kind != "WordPiece":
        refuse(model.origin, kind)
    return WordPiece(
        check_ids(model.get("vocab", dict), file.origin),
        model.get("unk_token", str),
        model.get("continuing_subword_prefix", str),
        model.get("max_input_chars_per_word", int),
    )


def _kind_of_untyped(model: Fields) -> str:
    """Older files leave out the model's type."""
    if "merges" in model.content:
        return "BPE"
    if isinstance(model.content.get("vocab"), list):
        return "Unigram"
    return "WordPiece" if "continuing_subword_prefix" in model.content else "WordLevel"


def check_ids(vocab: dict[str, Any], origin: str) -> dict[str, int]:
    ids = vocab.values()
    if set(map(type, ids)) != {int} or min(ids) < 0 or max(ids) >= ID_LIMIT:
        for token, number in vocab.items():
            if type(number) is not int or not 0 <= number < ID_LIMIT:
                raise ValueError(
                    f"{origin}: the id of {token!r} is {number!r:.40}, "
                    f"not an integer from 0 to {ID_LIMIT - 1:,}"
                )
    return vocab
