"""Reads a model from each kind of file: tokenizer.json, vocab.txt, vocab.json with merges.txt, `.model`."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any, NamedTuple

from wordsaw.hub import decoded, parsed_json, read_bytes, read_json, read_text
from wordsaw.scanner.added_tokens import WHITE_SPACE
from wordsaw.scanner.json_fields import Fields, UnsupportedTokenizerError, refuse
from wordsaw.scanner.subwords import BPE, SubwordModel, bpe_of, halves_of, read_model
from wordsaw.scanner.vocabulary._kernel import cut_out_arrays, lines_of, message_fields, read_pieces
from wordsaw.scanner.vocabulary.mapping import Vocabulary, packed_vocabulary, vocabulary_of

# In SentencePiece's protocol buffer: the numbers of fields, and of kinds of models and pieces.
PIECE_FIELD, TRAINER_FIELD, NORMALIZER_FIELD, MODEL_TYPE_FIELD, CHARSMAP_FIELD = 1, 2, 3, 3, 2
MODEL_TYPES = {1: "Unigram", 2: "BPE", 3: "word", 4: "character"}
CONTROL_PIECE = 3


class SentencePieces(NamedTuple):
    """What transformers takes of a SentencePiece model."""

    tokens: list[str]
    scores: list[float]
    controls: list[str]
    charsmap: bytes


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


def read_vocab_and_merges(vocab_path: str, merges_path: str) -> BPE:
    vocab = vocabulary_of(read_json(vocab_path), vocab_path)
    lines = map(str.strip, read_text(merges_path).splitlines())  # a byte-level token has no white space
    merges = [line for line in lines if line and not line.startswith("#version")]
    if not merges:
        raise ValueError(f"{merges_path} has no merges, so every text would be spelled in single bytes")
    return bpe_of(vocab, halves_of(merges, merges_path), merges_path)


def read_sentencepiece(path: str) -> SentencePieces:
    data = read_bytes(path)
    try:
        fields = message_fields(data)
        tokens, scores, kinds = read_pieces([value for number, value in fields if number == PIECE_FIELD])
        parts = dict(fields)
        trainer, normalizer = (
            _inner_fields(parts.get(number)) for number in (TRAINER_FIELD, NORMALIZER_FIELD)
        )
        charsmap = normalizer.get(CHARSMAP_FIELD, b"")
        if not isinstance(charsmap, bytes):
            raise ValueError("its character map is a number")
    except ValueError as error:
        raise ValueError(f"{path} is no SentencePiece model, or is damaged: {error}") from None
    if (kind := trainer.get(MODEL_TYPE_FIELD, 1)) != 1:
        refuse(path, f"a SentencePiece model of the type {MODEL_TYPES.get(kind, 'unknown')}")
    controls = [token for token, kind in zip(tokens, kinds, strict=True) if kind == CONTROL_PIECE]
    return SentencePieces(tokens, scores, controls, charsmap)


def _inner_fields(message: object) -> dict[int, Any]:
    if not isinstance(message, bytes):  # the settings come last, so this shows a file that was cut short
        raise ValueError("the settings after its pieces are missing")
    return dict(message_fields(message))
