"""A pipeline with the tables built from it: all that the other layers use of a tokenizer."""

from collections.abc import Callable, Iterable
from functools import partial
from operator import index
from typing import TYPE_CHECKING, Any, NamedTuple

from wordsaw.advice import OptionError
from wordsaw.checks import one_of
from wordsaw.scanner._kernel import Scanner
from wordsaw.scanner.added_tokens import WHITE_SPACE
from wordsaw.scanner.building import build_matcher, build_scanner
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.subwords import Unigram

if TYPE_CHECKING:
    from array import array
    from functools import cached_property as cached

    from wordsaw.columns.ragged import RaggedWords
    from wordsaw.columns.texts import Texts, TextsLike
    from wordsaw.columns.threads import Kernel
    from wordsaw.scanner.columns import ColumnScanner
    from wordsaw.scanner.decoding.decoder import Decoder
else:

    class cached:
        """`cached_property` of Python 3.11 holds a lock, on which a child forked meanwhile waits for ever."""

        def __init__(self, make):
            self.make, self.__doc__ = make, make.__doc__

        def __get__(self, instance, owner):
            if instance is None:
                return self
            setattr(instance, self.make.__name__, value := self.make(instance))
            return value


__all__ = ["Engine", "ScanOptions", "Tokens", "blanks_of", "cached", "word_kernel"]


class ScanOptions(NamedTuple):
    """What to make of each text."""

    add_special: bool = False  # put the template for one text round it
    split_special: bool = False  # read special tokens in it as plain text
    limit: int = -1  # keep at most so many tokens, not counting the template's; -1 keeps all
    keep_end: bool = False  # keep the last tokens, not the first
    spans: bool = False
    word_ids: bool = False


class Tokens(NamedTuple):
    """The tokens of a column of texts, in flat buffers. What was not asked for is empty."""

    ids: Any  # int32
    row_splits: Any  # int64: where each row starts, and where the last one ends
    spans: Any = b""  # two int32 for each token, in code points of its text
    word_ids: Any = b""  # int32
    opening_spans: Any = b""  # after trimming: the span that each token has if it opens a window


PLAIN = ScanOptions()


class Engine:
    """It never changes: adding a token makes a new one, so a call that reads it once is safe from threads.

    An `earlier` engine, which differs only in its added tokens and their roles, lends its tables.
    """

    def __init__(self, pipeline: Pipeline, earlier: "Engine | None" = None) -> None:
        self.pipeline, self.templates, self.vocab = pipeline, pipeline.templates, pipeline.model.vocab
        self.matcher: Any = earlier.matcher if earlier else build_matcher(pipeline)
        self.scanner = build_scanner(pipeline, self.matcher)
        #: `encode(text, add_special, split_special)` gives the ids of one text.
        self.encode: Callable[[str, bool, bool], list[int]] = self.scanner.encode
        self.normalize: Callable[[str], str] = self.scanner.normalize
        self.added_ids = {token.content: number for number, token in pipeline.added.items()}
        self.known_ids = dict(self.added_ids)  # and those that `vocab.ids_of` has found
        self.unknown_id = pipeline.model.unknown_id
        if self.unknown_id is None and "unk_token" in pipeline.roles:
            self.unknown_id = self.id_of(pipeline.roles["unk_token"])
        self.pad_id = self.role_id("pad_token")
        self.plans: dict[object, Any] = {}  # where calls keep what they make of their keywords

    def scan(
        self, texts: "TextsLike | Texts", options: ScanOptions = PLAIN, threads: int | None = None
    ) -> Tokens:
        """The tokens of each text. A null has none. Spans are not trimmed."""
        return Tokens(*self.columns.tokens(texts, options, threads))

    def limited(self, options: ScanOptions, max_length: int, truncation_side: str) -> ScanOptions:
        """`options` for rows of at most `max_length` tokens, which counts the special ones."""
        special = self.templates.single.size if options.add_special else 0
        if index(max_length) < special:
            raise OptionError(
                f"max_length is {max_length}, but the special tokens alone take {special}. Raise it."
            )
        keep_end = one_of(("right", "left"), "truncation_side", truncation_side) == "left"
        return options._replace(limit=min(index(max_length), 1 << 60) - special, keep_end=keep_end)

    def count(
        self, texts: "TextsLike | Texts", options: ScanOptions = PLAIN, threads: int | None = None
    ) -> Any:
        """The number of tokens in each text, as int64. A null is an error."""
        return self.columns.counts(texts, options, threads)

    def basic_tokens(
        self, texts: "TextsLike", split_special: bool = False, threads: int | None = None
    ) -> "RaggedWords":
        """Each text normalised and split into words."""
        return self.columns.words(texts, ScanOptions(split_special=split_special), threads)

    def join(self, tokens: Iterable[str]) -> str:
        """The text that these tokens decode to."""
        from wordsaw.scanner.decoding.decoder import join_tokens

        return join_tokens(tokens, self.pipeline)

    def id_of(self, token: str) -> int | None:
        number = self.added_ids.get(token)
        return self.vocab.get(token) if number is None else number

    def role_id(self, role: str) -> int | None:
        token = self.pipeline.roles.get(role)
        if token is None:
            return None
        number = self.id_of(token)
        return self.unknown_id if number is None else number

    @property
    def next_id(self) -> int:
        """One more than the highest id."""
        return max(self.vocab.end, max(self.pipeline.added, default=-1) + 1)

    @cached
    def size(self) -> int:
        """The number of tokens, added ones too."""
        return len(self.vocab) + sum(token not in self.vocab for token in self.added_ids)

    @cached
    def tokens(self) -> list[str | None]:
        """The token of each id. An id that a duplicate line left unused has None."""
        model = self.pipeline.model
        tokens = model.vocab.tokens_by_id()
        tokens += [None] * (max(self.next_id, max(self.templates.ids(), default=0) + 1) - len(tokens))
        for number, token in model.vocab.replaced.items() if isinstance(model, Unigram) else ():
            tokens[number] = token
        for token, number in self.added_ids.items():
            tokens[number] = token
        return tokens

    @cached
    def columns(self) -> "ColumnScanner":
        from wordsaw.scanner.columns import ColumnScanner

        return ColumnScanner(self.scanner)

    @cached
    def decoder(self) -> "Decoder":
        from wordsaw.scanner.decoding.decoder import Decoder

        return Decoder(self.tokens, self.pipeline)

    @cached
    def respelled_ids(self) -> frozenset[int]:
        """The ids of the tokens that a text can spell otherwise than `tokens` does."""
        respelled = {
            id
            for id, token in self.pipeline.added.items()
            if token.lstrip
            or token.rstrip
            or token.content.strip() != token.content
            or (token.normalized and self.normalize(token.content) != token.content)
        }
        model = self.pipeline.model
        return frozenset({*respelled, model.unknown_id} if isinstance(model, Unigram) else respelled)

    @cached
    def blanks(self) -> "array[int]":
        """For each id, the spaces at the start of its token, and those at its end."""
        from array import array

        return array("i", [count for token in self.tokens for count in blanks_of(token or "")])

    @cached
    def fingerprint(self) -> str:
        from wordsaw.scanner.fingerprint import fingerprint

        return fingerprint(self.pipeline, self.tokens)

    def __deepcopy__(self, memo: object) -> "Engine":
        return self


def blanks_of(token: str) -> tuple[int, int]:
    """The spaces at the two ends of a token. A byte-level vocabulary spells a space "Ġ"."""
    spaced = token.replace("Ġ", " ")
    return len(token) - len(spaced.lstrip(WHITE_SPACE)), len(token) - len(spaced.rstrip(WHITE_SPACE))


def word_kernel(scanner: Scanner, spans: bool) -> "Kernel":
    """Fills the lanes of `RaggedWords` with the words that the model would get, and then their spans."""
    return partial(scanner.scan_block, ScanOptions(spans=spans), False, True)
