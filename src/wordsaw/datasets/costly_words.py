"""The words that cost a corpus the most extra pieces, found in its ids alone."""

import unicodedata
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from wordsaw.columns.ragged import Ragged
from wordsaw.datasets._tokens import SplitWords
from wordsaw.scanner.subwords import Unigram, WordPiece

if TYPE_CHECKING:
    from wordsaw.tokenizer.tokenizer import Tokenizer

#: Past this many distinct words of several pieces the cheaper half is forgotten, so that memory stays flat.
MOST_WORDS = 400_000


class CostlyWord(NamedTuple):
    word: str
    pieces: list[str]
    occurrences: int
    extra_pieces: int  # in all of them, beyond one for each


class CostlyWords:
    def __init__(self, tokenizer: "Tokenizer") -> None:
        self.tokenizer, self.exact = tokenizer, True
        self.table = SplitWords(_roles(tokenizer).tobytes(), MOST_WORDS)

    def add(self, ids: Ragged) -> None:
        values, row_splits, _ = ids.buffers()
        place = 0
        while (place := self.table.add(values, row_splits, place)) < len(values) // 4:
            _, _, costs = self.counted()
            wanted = numpy.zeros(len(costs), bool)
            wanted[numpy.argsort(-costs, kind="stable")[: len(costs) // 2]] = True
            self.table.keep(wanted.tobytes())
            self.exact = False

    def counted(self) -> tuple[Ragged, Any, Any]:
        """The ids of each word, how often it occurs, and its extra pieces."""
        pieces, row_splits, counts = self.table.words()
        words, occurrences = Ragged[int](pieces, row_splits), numpy.frombuffer(counts, "int64")
        return words, occurrences, occurrences * (numpy.diff(words.row_splits) - 1)

    def costliest(self, count: int) -> list[CostlyWord]:
        """Of two words that cost the same, the one that came first."""
        words, occurrences, costs = self.counted()
        least = numpy.partition(costs, -count)[-count] if len(costs) > count else 0
        rivals = numpy.flatnonzero(costs >= least)
        found = []
        for number in rivals[numpy.argsort(-costs[rivals], kind="stable")[:count]].tolist():
            pieces = self.tokenizer.convert_ids_to_tokens(words[number])
            word = self.tokenizer.engine.join(pieces).strip()
            found.append(CostlyWord(word, pieces, int(occurrences[number]), int(costs[number])))
        return found


def _roles(tokenizer: "Tokenizer") -> Any:
    """For each id: 1 if its token can continue a word, plus 2 if a word can go on after it."""
    engine = tokenizer.engine
    model, tokens = engine.pipeline.model, engine.tokens
    if isinstance(model, WordPiece) and model.prefix:
        continues = numpy.array(tokens, f"U{len(model.prefix)}") == model.prefix
        leads_on = numpy.ones(len(tokens), bool)
    else:
        # Other vocabularies mark the spaces, so a word is a run of letters, and a lone space opens one.
        texts = (
            [(token or "").replace("▁", " ") for token in tokens]
            if isinstance(model, Unigram)
            else _texts(tokenizer)
        )
        letters = {char for char in set("".join(texts)) if unicodedata.category(char)[0] in "LM"} | {"\ufffd"}
        continues = numpy.array([text[:1] in letters for text in texts])
        leads_on = numpy.array([text[-1:] in letters or text == " " for text in texts])
    roles = (continues + 2 * leads_on).astype("uint8")
    roles[[number for number in tokenizer.added_tokens_decoder if number < len(roles)]] = 0
    return roles


def _texts(tokenizer: "Tokenizer") -> list[str]:
    """What each id adds after another token, with its space. A part of a character gives U+FFFD."""
    first, count = tokenizer.encode("a", add_special_tokens=False)[-1:] or [0], len(tokenizer.engine.tokens)
    pairs = numpy.stack([numpy.full(count, first[0]), numpy.arange(count)], axis=1)
    skipped = len(tokenizer.decode(first, clean_up_tokenization_spaces=False))
    return [text[skipped:] for text in tokenizer.batch_decode(pairs, clean_up_tokenization_spaces=False)]
