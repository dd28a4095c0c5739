"""BERT's basic tokens as MindSpore cuts them: words, punctuation and ideographs, with no vocabulary."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from wordsaw.advice import OptionError
from wordsaw.columns._kernel import Block, strings
from wordsaw.columns.forms import column_form
from wordsaw.columns.ragged import WORD_LANES, RaggedWords
from wordsaw.columns.texts import Texts, TextsLike
from wordsaw.columns.threads import run
from wordsaw.scanner._kernel import Scanner
from wordsaw.scanner.building import build_splitter
from wordsaw.scanner.engine import word_kernel
from wordsaw.unicode.basic_rules import basic_characters, basic_rules
from wordsaw.unicode.steps import FORMS

if TYPE_CHECKING:
    from wordsaw.unicode.forms import FormNormalizer

PRESERVED = ("[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]")
# After the words and their spans come the normaliser's lanes: its position map, and two for scratch.
_LANES = (*WORD_LANES, (8, -1))
_NORMALIZING_LANES = (*_LANES, (8, -1), (4, -1), (4, -1))


class BasicTokenizer:
    """Splits text at white space, and round punctuation and ideographs. It never changes once made.

    `lower_case` folds case and compatibility forms and drops accents; `normalization_form` then has no
    effect. `keep_whitespace` makes each run of white space a token. `preserve_unused_token` keeps `[CLS]`,
    `[SEP]`, `[UNK]`, `[PAD]`, `[MASK]` and `[unused0]`, `[unused1]`... whole. The words in `never_split` stay
    whole and keep their case where they stand between white space.

    >>> BasicTokenizer(lower_case=True).tokenize("Café in 北京, [MASK]!")
    ['cafe', 'in', '北', '京', ',', '[MASK]', '!']
    """

    __module__ = "wordsaw"  # the name that pickles hold
    __slots__ = ("_normalizer", "_options", "_scanner")

    def __init__(
        self,
        lower_case: bool = False,
        keep_whitespace: bool = False,
        normalization_form: str | None = None,
        preserve_unused_token: bool = True,
        never_split: Iterable[str] = (),
    ) -> None:
        if normalization_form is not None and normalization_form not in FORMS:
            raise OptionError(
                f"normalization_form must be None, 'NFC', 'NFKC', 'NFD' or 'NFKD', not {normalization_form!r}"
            )
        words = _checked_words(never_split)
        lower_case, keep_whitespace = bool(lower_case), bool(keep_whitespace)
        preserve = bool(preserve_unused_token)
        self._options = lower_case, keep_whitespace, normalization_form, preserve, words
        self._normalizer = None
        if normalization_form and not lower_case:
            import unicodedata

            self._normalizer = _normalizer(normalization_form)
            words = tuple(unicodedata.normalize(normalization_form, word) for word in words)  # type: ignore[arg-type]
        self._scanner = _scanner(lower_case, keep_whitespace, preserve, words)

    @property
    def lower_case(self) -> bool:
        return self._options[0]

    @property
    def keep_whitespace(self) -> bool:
        return self._options[1]

    @property
    def normalization_form(self) -> str | None:
        return self._options[2]

    @property
    def preserve_unused_token(self) -> bool:
        return self._options[3]

    @property
    def never_split(self) -> tuple[str, ...]:
        return self._options[4]

    @column_form("tokenize_batch")
    def tokenize(self, text: str) -> list[str]:
        """The tokens of one text."""
        if self._normalizer is None and isinstance(text, str):
            return self._scanner.words(text, False)  # type: ignore[no-any-return]
        utf8, ends, *_ = self._split(_one(text), False, 1)
        return strings(utf8, ends, 0, len(ends) // 8 - 1)

    __call__ = tokenize

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where each token comes from, as `(start, end)` in code points of `text`.

        >>> BasicTokenizer(normalization_form="NFKC").spans("ﬁne ①")
        [(0, 3), (4, 5)]
        """
        lanes = self._split(_one(text), True, 1)
        spans = memoryview(lanes[3]).cast("i")
        starts, ends = spans[::2].tolist(), spans[1::2].tolist()
        if self._normalizer and len(lanes[4]):
            origins = memoryview(lanes[4]).cast("i")
            starts, ends = [origins[2 * start] for start in starts], [origins[2 * end - 1] for end in ends]
        return list(zip(starts, ends, strict=True))

    @column_form()
    def tokenize_batch(self, texts: TextsLike, threads: int | None = None) -> RaggedWords:
        """The tokens of each text, without a Python object for each until it is asked for."""
        column = Texts(texts)
        utf8, ends, row_splits, *_ = self._split(column, False, threads)
        return RaggedWords(utf8, ends, row_splits, column.null_rows())

    def _split(self, texts: Texts, spans: bool, threads: int | None) -> Any:
        scan, normalizer = word_kernel(self._scanner, spans), self._normalizer
        if not normalizer:
            return run(scan, texts, _LANES, threads)

        def normalize_and_scan(block: Block) -> None:
            normalizer.normalize_block(block, spans)
            scan(block)

        return run(normalize_and_scan, texts, _NORMALIZING_LANES, threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._options

    def __repr__(self) -> str:
        names = (
            "lower_case",
            "keep_whitespace",
            "normalization_form",
            "preserve_unused_token",
            "never_split",
        )
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


def _one(text: str) -> Texts:
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}. For several, call tokenize_batch.")
    return Texts([text])


def _checked_words(never_split: Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(never_split, str):
        raise TypeError(f"never_split takes several words. Pass [{never_split!r}].")
    words = () if never_split is None else tuple(never_split)
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"never_split must hold str, not {type(word).__name__}")
        if word.split() != [word]:
            raise OptionError(f"never_split matches one word between white space, and {word!r} is not one")
    return tuple(sorted(set(words)))


@cache
def _normalizer(form: str) -> "FormNormalizer":
    from wordsaw.unicode.forms import FormNormalizer

    return FormNormalizer(form)


@lru_cache(maxsize=8)
def _scanner(
    lower_case: bool, keep_whitespace: bool, preserve: bool, never_split: tuple[str, ...]
) -> Scanner:
    kept, digits = (PRESERVED, basic_characters()["digits"]) if preserve else ((), ())
    return build_splitter(
        basic_rules(lower_case),
        kept=kept,
        never_split=never_split,
        keep_whitespace=keep_whitespace,
        digits=digits,
    )
