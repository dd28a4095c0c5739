"""Chinese text by character: the test for one, the split into them, and the tokens that BLEU counts."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, overload

from wordsaw.chinese._spacing import BleuSplit, CharacterSplit
from wordsaw.columns._kernel import Rewriting
from wordsaw.columns.forms import column_form

if TYPE_CHECKING:
    from wordsaw.columns.texts import TextContainer

_SHARED_RANGES = (
    (0x2E80, 0x2FDF),  # radicals
    (0x2FF0, 0x303F),  # description characters, punctuation
    (0x3100, 0x312F),  # Bopomofo
    (0x31A0, 0x31EF),  # extended Bopomofo, strokes
    (0x3200, 0x4DB5),  # enclosed and squared characters, extension A
    (0x4E00, 0x9FBB),  # unified ideographs
    (0xF900, 0xFA2D),  # compatibility ideographs
    (0xFA30, 0xFA6A),
    (0xFA70, 0xFAD9),
    (0xFE10, 0xFE1F),  # vertical forms
    (0xFE30, 0xFE4F),  # compatibility forms
    (0xFF00, 0xFFEF),  # full-width and half-width forms
)
#: sacreBLEU's table as it was meant: with symbols and dingbats, extension B and the compatibility supplement.
INTENDED_RANGES = ((0x2600, 0x27BF), *_SHARED_RANGES, (0x20000, 0x2A6D6), (0x2F800, 0x2FA1D))
#: And as it acts. It spells U+20000 with four-digit escapes, so that range matches U+2001 to U+2A6D instead.
SACREBLEU_RANGES = ((0x2001, 0x2A6D), *_SHARED_RANGES)

_INTENDED_EDGES, _SACREBLEU_EDGES = (
    [edge for first, last in ranges for edge in (first, last + 1)]
    for ranges in (INTENDED_RANGES, SACREBLEU_RANGES)
)


def is_chinese_char(char: str, sacrebleu: bool = False) -> bool:
    """Whether `split_chars` sets `char` apart: an ideograph, or Chinese punctuation or a full-width form.

    >>> is_chinese_char("𠀀"), is_chinese_char("€"), is_chinese_char("€", sacrebleu=True)
    (True, False, True)
    """
    if not isinstance(char, str):
        raise TypeError(f"expected a str of one character, not {type(char).__name__}")
    if len(char) != 1:
        raise ValueError(f"expected one character, not {len(char)}. Call it for each character in turn.")
    return bisect_right(_SACREBLEU_EDGES if sacrebleu else _INTENDED_EDGES, ord(char)) % 2 == 1


@overload
def split_chars(text: str, sacrebleu: bool = ..., *, threads: int | None = ...) -> str: ...  # type: ignore[overload-overlap]
@overload
def split_chars(
    text: "TextContainer", sacrebleu: bool = ..., *, threads: int | None = ...
) -> "TextContainer": ...
@overload
def split_chars(text: Iterable[str], sacrebleu: bool = ..., *, threads: int | None = ...) -> list[str]: ...
@column_form()
def split_chars(text: Any, sacrebleu: bool = False, *, threads: int | None = None) -> Any:
    """`text`, stripped, with a space on each side of every Chinese character.

    With `sacrebleu=True` this is the first stage of sacreBLEU's `zh` tokenizer. Given a list, array or
    column of texts, it returns the same kind of container.

    >>> split_chars("3d打印机")
    '3d 打  印  机 '
    """
    return _character_split(sacrebleu).apply(text, threads)


@overload
def bleu_tokenize(text: str, *, threads: int | None = ...) -> str: ...  # type: ignore[overload-overlap]
@overload
def bleu_tokenize(text: "TextContainer", *, threads: int | None = ...) -> "TextContainer": ...
@overload
def bleu_tokenize(text: Iterable[str], *, threads: int | None = ...) -> list[str]: ...
@column_form()
def bleu_tokenize(text: Any, *, threads: int | None = None) -> Any:
    """The tokens of sacreBLEU's `zh` tokenizer, joined by single spaces. It takes what `split_chars` takes.

    >>> bleu_tokenize("GDP增长了3.5%—很快")
    'GDP 增 长 了 3.5 % — 很 快'
    """
    return _bleu_split().apply(text, threads)


@cache
def _character_split(sacrebleu: bool) -> Rewriting:
    return Rewriting(CharacterSplit(SACREBLEU_RANGES if sacrebleu else INTENDED_RANGES), keep_nulls=False)


@cache
def _bleu_split() -> Rewriting:
    return Rewriting(BleuSplit(SACREBLEU_RANGES), keep_nulls=False)
