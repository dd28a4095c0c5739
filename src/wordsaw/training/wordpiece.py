"""Chooses the entries of a WordPiece vocabulary so that greedy matching gives a corpus few tokens."""

from collections.abc import Iterable

from wordsaw.scanner.subwords import WordPiece
from wordsaw.training._kernel import PieceSearch, Substrings
from wordsaw.training.corpus import ProgressCallback, TrainingProgress
from wordsaw.training.word_counts import WordCounts

#: An early choice is often made needless by later ones. So each round takes so many percent too many pieces,
#: and gives up those that then save least.
OVERSHOOTS = (40, 20, 10)
#: Where letters compete with pieces for room, an unknown word is as bad as so many extra tokens.
UNKNOWN_COST = 4


def alphabet(counts: WordCounts, prefix: str) -> list[str]:
    """Every letter, and with the prefix those that are seen inside a word, as in the reference's trainer."""
    letters = sorted({*counts.first_letters, *counts.inner_letters})
    return list(dict.fromkeys([*letters, *(prefix + letter for letter in counts.inner_letters)]))


class Learner:
    """Finds what to add to the entries of `model`."""

    def __init__(self, counts: WordCounts, model: WordPiece, progress: ProgressCallback) -> None:
        self.counts, self.model, self.progress = counts, model, progress
        self.words = Substrings(counts.records)
        for entry in model.vocab:
            self.words.fix(entry, False)
            if entry.startswith(model.prefix):
                self.words.fix(entry.removeprefix(model.prefix), True)
        self.search = PieceSearch(self.words)

    def pieces(self, room: int) -> list[str]:
        """Up to `room` pieces of several letters, the most useful first."""
        self.run(room)
        self.search.add_stems(room)
        return _ranked(self.new_pieces().items())

    def pieces_and_letters(self, room: int) -> list[str]:
        """Up to `room` entries, among them the missing letters that are common enough to earn a place."""
        letters = self.missing_letters()
        self.run(room)
        best = _ranked((letters | self.new_pieces()).items())[:room]
        taken = [entry for entry in best if entry in letters]
        self.search.shrink(room - len(taken))
        return list(dict.fromkeys(taken + _ranked(self.new_pieces().items())))

    def run(self, room: int) -> None:
        self.progress(TrainingProgress("choosing", 0, len(OVERSHOOTS)))
        self.search.grow(room // 10)  # the first few change most worths, so all are priced anew after them
        for done, percent in enumerate(OVERSHOOTS, 1):
            self.search.grow(room - (-room * percent // 100))
            self.search.shrink(room)
            self.progress(TrainingProgress("choosing", done, len(OVERSHOOTS)))

    def new_pieces(self) -> dict[str, float]:
        """With what each saves. A word that starts with the prefix can spell an entry a second time."""
        found = self.search.pieces(self.model.prefix)
        return {piece: saved for piece, saved in found if piece not in self.model.vocab}

    def missing_letters(self) -> dict[str, float]:
        """The entries that the corpus needs for single letters, with what each saves."""
        kinds = ("", False, self.counts.first_letters), (self.model.prefix, True, self.counts.inner_letters)
        return {
            prefix + letter: UNKNOWN_COST * self.words.occurrences(letter, inner)
            for prefix, inner, letters in kinds
            for letter in letters
            if prefix + letter not in self.model.vocab
        }


def _ranked(entries: Iterable[tuple[str, float]]) -> list[str]:
    return [entry for entry, _ in sorted(entries, key=lambda item: -item[1])]
