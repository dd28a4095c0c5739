"""Sets up the compiled scanner for a vocabulary, and runs it over columns."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from wordsaw.columns._kernel import Buffer
from wordsaw.columns.ragged import ID_LANES, WORD_LANES
from wordsaw.columns.texts import Texts
from wordsaw.columns.threads import Kernel, run
from wordsaw.scanner._kernel import Pieces, Scanner
from wordsaw.unicode.rules import CharacterRules, bert_characters, bert_rules
from wordsaw.unicode.rules import Switches as Switches

_TOKEN_LANES = (*ID_LANES, (8, -1), (4, -1))
_COUNT_LANES = ((4, -1), (8, -1))


class Added(NamedTuple):
    """A token that is matched before WordPiece, with the reference's flags."""

    content: str
    id: int
    special: bool
    normalized: bool
    single_word: bool
    lstrip: bool
    rstrip: bool


class Engine(Scanner):
    """Text to token ids. It never changes, so threads may share it. `encode` and `normalize` are compiled.

    `before` and `after` are the ids that the template puts round a single text.
    """

    def __init__(
        self,
        vocab: Mapping[str, int] | Pieces,
        unknown_id: int,
        switches: Switches | CharacterRules,
        added: Iterable[Added] = (),
        never_split: Iterable[str] = (),
        prefix: str = "##",
        max_word: int = 100,
        before: Sequence[int] = (),
        after: Sequence[int] = (),
    ) -> None:
        self._pieces = vocab if isinstance(vocab, Pieces) else Pieces(vocab, unknown_id, prefix, max_word)
        self._rules = bert_rules(switches) if isinstance(switches, Switches) else switches
        self._never_split = [word for word in never_split if word.split() == [word]]
        self._template = before, after
        self.vocab_end: int = self._pieces.end
        super().__init__(self._pieces, self._rules, before, after)
        self._add([token for token in added if token.content])

    def with_added(self, added: Iterable[Added]) -> "Engine":
        """An engine with other added tokens, which shares this one's vocabulary and word caches."""
        before, after = self._template
        return Engine(self._pieces, 0, self._rules, added, self._never_split, before=before, after=after)

    def _add(self, added: list[Added]) -> None:
        tables = bert_characters()
        self.set_added(
            added, tables["space"], tables["word"] if any(token.single_word for token in added) else ()
        )
        raw = {token.content: place for place, token in enumerate(added) if not token.normalized}
        self.match_raw(raw, self._never_split)
        normalized = [(place, token) for place, token in enumerate(added) if token.normalized]
        # The reference puts spaces round ideographs. Only a token that looks at its neighbours can tell.
        padded = any(self._sees_neighbours(token) for _, token in normalized)
        patterns = {self.normalize(token.content, padded): place for place, token in reversed(normalized)}
        patterns.pop("", None)
        if patterns:
            self.match_normalized(patterns, padded)
        matched = "".join([*raw, *self._never_split, *(token.content for _, token in normalized)])
        self.allow_breaks(
            at_space=not any(map(str.isspace, matched)),
            at_ideograph=self.normalize(matched) == self.normalize(matched, False),
        )

    def _sees_neighbours(self, token: Added) -> bool:
        normal = self.normalize(token.content, False)
        return token.single_word or token.lstrip or token.rstrip or normal != normal.strip()

    def encode_column(
        self,
        texts: Texts,
        add_special: bool = False,
        split_special: bool = False,
        limit: int = -1,
        keep_end: bool = False,
        spans: bool = False,
        words: bool = False,
        threads: int | None = None,
    ) -> list[Any]:
        """Ids, row splits, and if asked each token's span (two int32) and word index.

        `limit` does not count the template's tokens. `keep_end` keeps the last tokens, not the first.
        """
        options = add_special, split_special, limit, keep_end, spans, words, False, False
        return run(partial(self.scan_block, options), texts, _TOKEN_LANES, threads)

    def count_column(
        self, texts: Texts, add_special: bool, split_special: bool, threads: int | None
    ) -> Buffer:
        """The number of tokens in each row, as int64."""
        options = add_special, split_special, -1, False, False, False, True, False
        return run(partial(self.scan_block, options), texts, _COUNT_LANES, threads)[1]

    def word_kernel(self, spans: bool, split_special: bool = False) -> Kernel:
        """Fills the lanes of `RaggedWords` with the words that WordPiece would get, and then their spans."""
        return partial(self.scan_block, (False, split_special, -1, False, spans, False, False, True))

    def split_column(
        self, texts: Texts, split_special: bool = False, threads: int | None = None
    ) -> list[Buffer]:
        """The lanes of `RaggedWords`."""
        return run(self.word_kernel(False, split_special), texts, WORD_LANES, threads)
