"""The ways to spell a word in the pieces of a vocabulary: the `model` of tokenizer.json."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from wordsaw.scanner.decoding.steps import LETTER_OF_BYTE
from wordsaw.scanner.json_fields import LISTS, Fields, refuse
from wordsaw.scanner.vocabulary._kernel import TokenList
from wordsaw.scanner.vocabulary.mapping import Vocabulary, packed_vocabulary, vocabulary_of

BYTES_OF_UTF8 = (*range(0xC0), *range(0xC2, 0xF5))
LARGEST_SCORE = 1e30  # no sum of such scores overflows


class WordPiece(NamedTuple):
    """Takes the longest piece each time. All but a word's first start with `prefix`."""

    vocab: Vocabulary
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
            "vocab": self.vocab.to_dict(),
        }


class BPE(NamedTuple):
    """Starts from a word's bytes, and each time joins the pair that comes first in `merges`."""

    vocab: Vocabulary  # each character of a token stands for a byte, as in `LETTER_OF_BYTE`
    #: Three uint32 for each merge: the ids of the left token, the right token and their union. If a pair
    #: comes twice, its later place counts.
    merges: bytes

    @property
    def unknown_id(self) -> None:
        """There is none, since every text can be spelled."""

    @property
    def byte_ids(self) -> list[int]:
        """The id of each of the 256 bytes. One that UTF-8 never uses may have none, and has 0 here."""
        return [self.vocab.get(letter, 0) for letter in LETTER_OF_BYTE]

    def to_json(self) -> dict[str, Any]:
        tokens, ids = self.vocab.tokens_by_id(), memoryview(self.merges).cast("I")
        merges = [[tokens[left], tokens[right]] for left, right in zip(ids[::3], ids[1::3], strict=True)]
        return {"type": "BPE", "vocab": self.vocab.to_dict(), "merges": merges}


class Unigram(NamedTuple):
    """Takes the pieces whose scores have the highest sum."""

    vocab: Vocabulary
    scores: bytes  # a finite float64 for each id
    unknown_id: int

    def to_json(self) -> dict[str, Any]:
        tokens = [self.vocab.replaced.get(id, token) for id, token in enumerate(self.vocab.tokens_by_id())]
        pieces = list(map(list, zip(tokens, memoryview(self.scores).cast("d"), strict=True)))
        return {"type": "Unigram", "unk_id": self.unknown_id, "vocab": pieces, "byte_fallback": False}


SubwordModel: TypeAlias = WordPiece | BPE | Unigram
KINDS: dict[str, Any] = {"WordPiece": WordPiece, "BPE": BPE, "Unigram": Unigram}


def model_to_plain(model: SubwordModel) -> dict[str, Any]:
    """The model for a pickle, which takes less time and room than its JSON."""
    return {**model._asdict(), "type": type(model).__name__, "vocab": model.vocab.to_plain()}


def model_from_plain(plain: dict[str, Any]) -> SubwordModel:
    kind, fields = KINDS[plain["type"]], plain | {"vocab": Vocabulary.from_plain(plain["vocab"])}
    model: SubwordModel = kind(*(fields[name] for name in kind._fields))
    return model


def read_model(file: Fields, arrays: dict[str, TokenList]) -> SubwordModel:
    """The model of a tokenizer.json. `arrays` are those that `cut_out_arrays` took out of it."""
    if "model" not in file.content:
        raise ValueError(f"{file.origin} has no 'model', so it is no tokenizer.json")
    model = file.child("model")
    kind = model.get("type", str, None) or _kind_of_untyped(model, arrays)
    if kind not in KINDS:
        refuse(model.origin, kind)
    unsupported = (
        "byte_fallback",
        "dropout",
        "ignore_merges",
        "continuing_subword_prefix",
        "end_of_word_suffix",
    )
    for option in () if kind == "WordPiece" else filter(model.content.get, unsupported):
        refuse(model.origin, f"{kind} with {option}")
    if kind == "Unigram":
        return _read_unigram(model, arrays.get("scores"))
    if "ids" in arrays:
        vocab = packed_vocabulary(arrays["ids"], arrays["ids"].numbers(), file.origin)
    else:
        vocab = vocabulary_of(model.get("vocab", dict), file.origin)
    if kind == "BPE":
        halves = arrays.get("merges") or halves_of(model.get("merges", LISTS), model.origin)
        return bpe_of(vocab, halves, model.origin)
    pieces = model.get("continuing_subword_prefix", str), model.get("max_input_chars_per_word", int)
    return WordPiece(vocab, model.get("unk_token", str), *pieces)


def _kind_of_untyped(model: Fields, arrays: dict[str, TokenList]) -> str:
    """Older files leave out the model's type."""
    if "merges" in model.content:
        return "BPE"
    if "scores" in arrays or isinstance(model.content.get("vocab"), list):
        return "Unigram"
    return "WordPiece" if "continuing_subword_prefix" in model.content else "WordLevel"


def halves_of(merges: Iterable[object], origin: str) -> TokenList:
    """The two tokens of each merge, which is a pair or has a space between them."""
    halves: list[str] = []
    for merge in merges:
        pair = merge.split(" ") if isinstance(merge, str) else merge
        if not isinstance(pair, LISTS) or list(map(type, pair)) != [str, str]:
            raise ValueError(f"{origin}: merge {len(halves) // 2 + 1} is {merge!r:.60}, not two tokens")
        halves += pair
    return TokenList(halves)


def bpe_of(vocab: Vocabulary, halves: TokenList, origin: str) -> BPE:
    for byte in BYTES_OF_UTF8:
        if LETTER_OF_BYTE[byte] not in vocab:
            refuse(origin, f"BPE whose vocabulary lacks the byte 0x{byte:02X}")
    if len(set(memoryview(vocab.ids).cast("I"))) < len(vocab):
        raise ValueError(f"{origin}: two tokens of the vocabulary have the same id")
    try:
        return BPE(vocab, vocab.merge_triples(halves))
    except ValueError as error:
        raise ValueError(f"{origin}: {error}. Do the merges belong to this vocabulary?") from None


def _read_unigram(model: Fields, pieces: TokenList | None) -> Unigram:
    if model.content.get("unk_id") is None:
        refuse(model.origin, "Unigram without an unk_id")
    if pieces:
        return unigram_of(
            pieces, memoryview(pieces.numbers()).cast("d"), model.get("unk_id", int), model.origin
        )
    listed = model.get("vocab", LISTS)
    for number, piece in enumerate(listed):
        if not isinstance(piece, LISTS) or list(map(type, piece)) not in ([str, float], [str, int]):
            raise ValueError(f"{model.origin}: piece {number} is {piece!r:.60}, not a token and a score")
    tokens, scores = TokenList(piece[0] for piece in listed), [piece[1] for piece in listed]
    return unigram_of(tokens, scores, model.get("unk_id", int), model.origin)


def unigram_of(tokens: TokenList, scores: Sequence[float], unknown_id: int, origin: str) -> Unigram:
    from array import array

    if not unknown_id < len(tokens):
        raise ValueError(
            f"{origin}: the unknown piece has the id {unknown_id}, but there are {len(tokens)} pieces"
        )
    if not (max(map(abs, scores)) <= LARGEST_SCORE and sum(scores) < float("inf")):  # the sum shows a NaN
        raise ValueError(f"{origin}: a piece's score is no number, or is beyond {LARGEST_SCORE}")
    return Unigram(packed_vocabulary(tokens, None, origin), array("d", scores).tobytes(), unknown_id)
