"""Chinese text: characters, BLEU tokens, and the word segmenter."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wordsaw.chinese.characters import bleu_tokenize, is_chinese_char, split_chars

__all__ = ["bleu_tokenize", "is_chinese_char", "split_chars"]


def __getattr__(name: str) -> object:
    """Import the functions at their first use, so that the segmenter starts without them."""
    if name not in __all__:
        raise AttributeError(f"module 'wordsaw.chinese' has no attribute {name!r}")
    from wordsaw.chinese import characters

    globals()[name] = found = getattr(characters, name)
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
