"""What each token adds to a decoded text: the `decoder` of tokenizer.json."""

from collections.abc import Iterable
from typing import Any

from wordsaw.scanner.json_fields import Fields, refuse
from wordsaw.scanner.splitters import ByteLevel, Metaspace, read_metaspace
from wordsaw.unicode.steps import Step

PUNCTUATION = ((" .", "."), (" ?", "?"), (" !", "!"), (" ,", ","))
APOSTROPHES = ((" ' ", "'"), (" n't", "n't"), (" 'm", "'m"), (" 's", "'s"), (" 've", "'ve"), (" 're", "'re"))
# The reference's decoder applies these to each piece on its own, so most match only in added tokens.
IN_PIECE = (*PUNCTUATION, *APOSTROPHES[:3], (" do not", " don't"), *APOSTROPHES[3:])


class DecoderStep(Step):
    """Without a decoder, tokens are joined with spaces."""

    __slots__ = ()

    def opening(self, token: str) -> str:
        """What `token` adds at the start of a text."""
        return token

    def following(self, token: str) -> str:
        """What `token` adds after another token."""
        return " " + token


class WordPieceDecoder(DecoderStep):
    """Glues a piece that starts with `prefix` to the one before. `cleanup` drops the space before . , ? !"""

    __slots__ = ("prefix", "cleanup")  # noqa: RUF023
    prefix: str
    cleanup: bool

    def __init__(self, prefix: str = "##", cleanup: bool = True) -> None:
        super().__init__(prefix, cleanup)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"type": "WordPiece"}

    def opening(self, token: str) -> str:
        return replace_all(token, IN_PIECE) if " " in token and self.cleanup else token

    def following(self, token: str) -> str:
        if token.startswith(self.prefix):
            return self.opening(token[len(self.prefix) :])
        return " " + token if token.isalnum() else self.opening(" " + token)


class MetaspaceDecoder(DecoderStep):
    """Turns `replacement` into a space, but drops it from the first token if it was prepended."""

    __slots__ = ("replacement", "prepend_scheme")  # noqa: RUF023
    replacement: str
    prepend_scheme: str

    def __init__(self, replacement: str = "▁", prepend_scheme: str = "always") -> None:
        super().__init__(replacement, prepend_scheme)

    def to_json(self) -> dict[str, Any]:
        return Metaspace(self.replacement, self.prepend_scheme).to_json()

    def opening(self, token: str) -> str:
        return token.replace(self.replacement, " " if self.prepend_scheme == "never" else "")

    def following(self, token: str) -> str:
        return token.replace(self.replacement, " ")


class ByteLevelDecoder(DecoderStep):
    """Joins the bytes that the tokens spell, and reads them as UTF-8. Here a character stands for a byte."""

    __slots__ = ()

    def to_json(self) -> dict[str, Any]:
        return ByteLevel(True).to_json()

    def opening(self, token: str) -> str:
        if BYTE_LETTERS.issuperset(token):
            return token.translate(BYTE_OF_LETTER)
        return as_bytes(token)

    following = opening


def _letters_of_bytes() -> str:
    """GPT-2 spells the bytes that do not print with the characters from U+0100 on."""
    stand_ins = iter(range(0x100, 0x200))
    prints = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
    return "".join(chr(byte if byte in prints else next(stand_ins)) for byte in range(256))


#: The character that stands for each byte in the tokens of a byte-level vocabulary.
LETTER_OF_BYTE = _letters_of_bytes()
BYTE_LETTERS = frozenset(LETTER_OF_BYTE)
BYTE_OF_LETTER = {ord(letter): byte for byte, letter in enumerate(LETTER_OF_BYTE)}


def as_bytes(text: str) -> str:
    """A character for each byte of the text's UTF-8."""
    return text.encode(errors="replace").decode("latin-1")


def replace_all(text: str, replacements: Iterable[tuple[str, str]]) -> str:
    for old, new in replacements:
        text = text.replace(old, new)
    return text


def write_decoder(decoder: DecoderStep) -> dict[str, Any] | None:
    return None if decoder == DecoderStep() else decoder.to_json()


def read_decoder(file: Fields) -> DecoderStep:
    steps = file.steps("decoder", "decoders")
    match [step.get("type", str) for step in steps]:
        case []:
            return DecoderStep()
        case ["WordPiece"]:
            return WordPieceDecoder(steps[0].get("prefix", str), steps[0].get("cleanup", bool, False))
        case ["Metaspace"]:
            metaspace = read_metaspace(steps[0])
            return MetaspaceDecoder(metaspace.replacement, metaspace.prepend_scheme)
        case ["ByteLevel"]:
            return ByteLevelDecoder()
        case kinds:
            refuse(steps[0].origin, "a Sequence of " + ", ".join(kinds) if kinds[1:] else kinds[0])
