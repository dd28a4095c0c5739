"""A pipeline with the tables built from it: all that the other layers use of a tokenizer."""

from array import array
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from wordsaw.columns.ragged import ID_LANES, WORD_LANES, Ragged, RaggedWords
from wordsaw.columns.texts import Texts, TextsLike
from wordsaw.columns.threads import Kernel, run, thread_count
from wordsaw.scanner._kernel import Scanner, scan_few
from wordsaw.scanner.added_tokens import WHITE_SPACE
from wordsaw.scanner.building import build_matcher, build_scanner
from wordsaw.scanner.pipeline import Pipeline
from wordsaw.scanner.subwords import Unigram

if TYPE_CHECKING:
    from functools import cached_property as cached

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

_TOKEN_LANES = (*ID_LANES, (8, -1), (4, -1))
_COUNT_LANES = ((4, -1), (8, -1))
_new_tuple = tuple.__new__  # which spares the frame of a named tuple's own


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
        self.pipeline, self.templates = pipeline, pipeline.templates
        self.matcher: Any = earlier.matcher if earlier else build_matcher(pipeline)
        self.scanner = build_scanner(pipeline, self.matcher)
        #: `encode(text, add_special, split_special)` gives the ids of one text.
        self.encode: Callable[[str, bool, bool], list[int]] = self.scanner.encode
        self.normalize: Callable[[str], str] = self.scanner.normalize
        self.added_ids = {token.content: number for number, token in pipeline.added.items()}
        self.unknown_id = pipeline.model.unknown_id
        if self.unknown_id is None and "unk_token" in pipeline.roles:
            self.unknown_id = self.id_of(pipeline.roles["unk_token"])
        self.pad_id = self.role_id("pad_token")
        self.plans: dict[object, Any] = {}  # where calls keep what they make of their keywords

    def scan(
        self, texts: TextsLike | Texts, options: ScanOptions = PLAIN, threads: int | None = None
    ) -> Tokens:
        """The tokens of each text. A null has none. Spans are not trimmed."""
        if (threads is None or thread_count(threads)) and (
            few := scan_few(self.scanner, texts, options, False)
        ):
            return _new_tuple(Tokens, few)
        kernel = partial(self.scanner.scan_block, (*options, False, False))
        return Tokens(*run(kernel, Texts(texts), _TOKEN_LANES, threads))

    def encode_batch(self, texts: TextsLike, options: ScanOptions, threads: int | None = None) -> Ragged[int]:
        """The ids of each text. A null stays a null."""
        if threads is None and (few := scan_few(self.scanner, texts, options, False)):
            return Ragged(few[0], few[1])
        column = Texts(texts)
        tokens = self.scan(column, options, threads)
        return Ragged(tokens.ids, tokens.row_splits, column.null_rows())

    def count(
        self, texts: TextsLike | Texts, options: ScanOptions = PLAIN, threads: int | None = None
    ) -> Any:
        """The number of tokens in each text, as int64. A null is an error."""
        if (threads is None or thread_count(threads)) and (
            few := scan_few(self.scanner, texts, options, True)
        ):
            return few
        kernel = partial(self.scanner.scan_block, (*options, True, False))
        return run(kernel, Texts(texts).without_nulls(), _COUNT_LANES, threads)[1]

    def basic_tokens(
        self, texts: TextsLike, split_special: bool = False, threads: int | None = None
    ) -> RaggedWords:
        """Each text normalised and split into words."""
        column = Texts(texts)
        utf8, ends, splits = run(word_kernel(self.scanner, False, split_special), column, WORD_LANES, threads)
        return RaggedWords(utf8, ends, splits, column.null_rows())

    def join(self, tokens: Iterable[str]) -> str:
        """The text that these tokens decode to."""
        from wordsaw.scanner.decoding.decoder import join_tokens

        return join_tokens(tokens, self.pipeline)

    def id_of(self, token: str) -> int | None:
        number = self.added_ids.get(token)
        return self.pipeline.model.vocab.get(token) if number is None else number

    def role_id(self, role: str) -> int | None:
        token = self.pipeline.roles.get(role)
        if token is None:
            return None
        number = self.id_of(token)
        return self.unknown_id if number is None else number

    @property
    def next_id(self) -> int:
        """One more than the highest id."""
        return max(self.pipeline.model.vocab.end, max(self.pipeline.added, default=-1) + 1)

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


def word_kernel(scanner: Scanner, spans: bool, split_special: bool = False) -> Kernel:
    """Fills the lanes of `RaggedWords` with the words that the model would get, and then their spans."""
    options = ScanOptions(split_special=split_special, spans=spans)
    return partial(scanner.scan_block, (*options, False, True))
