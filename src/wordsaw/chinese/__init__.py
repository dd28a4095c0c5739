"""Chinese text: characters, BLEU tokens, and the segmenter's words, tags and keywords."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wordsaw.chinese.characters import bleu_tokenize as bleu_tokenize
    from wordsaw.chinese.characters import is_chinese_char as is_chinese_char
    from wordsaw.chinese.characters import split_chars as split_chars
    from wordsaw.chinese.keywords import Idf as Idf
    from wordsaw.chinese.keywords import read_stop_words as read_stop_words
    from wordsaw.chinese.records import LocatedWords as LocatedWords
    from wordsaw.chinese.records import TaggedWords as TaggedWords
    from wordsaw.chinese.records import WeightedWords as WeightedWords

# Each name is imported at its first use, so that the segmenter starts without them.
_HOMES = {
    **dict.fromkeys(("bleu_tokenize", "is_chinese_char", "split_chars"), "characters"),
    **dict.fromkeys(("Idf", "read_stop_words"), "keywords"),
    **dict.fromkeys(("LocatedWords", "TaggedWords", "WeightedWords"), "records"),
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:  # a type checker that saw it would accept any misspelled name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'wordsaw.chinese' has no attribute {name!r}")
        globals()[name] = found = getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)
        return found


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
