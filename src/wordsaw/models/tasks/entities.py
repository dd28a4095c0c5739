"""Finds the names of people, places and the like in a text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from wordsaw.checks import one_of
from wordsaw.columns.forms import column_form
from wordsaw.columns.texts import TextsLike
from wordsaw.hub import ModelFiles
from wordsaw.models.heads import TokenLabels
from wordsaw.models.runtime.batching import Floats, Request
from wordsaw.models.runtime.network import Network
from wordsaw.models.tasks.inputs import Aligned, aligned, as_strings, parts
from wordsaw.models.tasks.records import Record
from wordsaw.models.tasks.scores import softmax
from wordsaw.models.tasks.sequences import label_names
from wordsaw.models.tasks.task import Task
from wordsaw.models.tasks.words import Words, find_words
from wordsaw.tokenizer.tokenizer import Tokenizer

Aggregation: TypeAlias = Literal["first", "max", "average"]

#: The prefixes of BIO, BIOES and BILOU labels that start an entity, and those that end one.
OPENING, CLOSING = "BSU", "ELSU"
OUTSIDE = "O"
#: Windows share a quarter of their tokens, so that every word has context on both sides.
OVERLAP_SHARE = 4


class Entity(Record):
    """The slice from `start` to `end` of the text that was passed. `score` is the mean of its words'."""

    __module__, __slots__ = "wordsaw", ()
    text: str
    label: str
    start: int
    end: int
    score: float


class Tagged:
    """The words of one text, with each one's label and its probability as they become known."""

    def __init__(self, text: str, tokens: Aligned, words: Words) -> None:
        self.text, self.ids, self.words = text, tokens.ids, words
        self.labels, self.scores = np.zeros(len(words.spans), int), np.zeros(len(words.spans))
        self.read = len(words.spans)  # fewer if the text is truncated

    def add(self, first: int, offsets: NDArray[np.intp], logits: Floats, aggregation: Aggregation) -> None:
        """Take the logits of some words from `first` on, whose rows start at `offsets`."""
        scores = softmax(logits)
        if aggregation == "max":
            scores = np.maximum.reduceat(scores, offsets)
        elif aggregation == "average":
            scores = np.add.reduceat(scores, offsets) / np.diff(offsets, append=len(scores))[:, None]
        place = slice(first, first + len(scores))
        self.labels[place], self.scores[place] = scores.argmax(1), scores.max(1)

    def entities(self, tags: Sequence[tuple[str, str]]) -> list[Entity]:
        """`tags` has the prefix and the type of each label."""
        spans, groups, open_type = self.words.spans.tolist(), [], None
        for word, label in enumerate(self.labels[: self.read].tolist()):
            prefix, kind = tags[label]
            if spans[word][0] < spans[word][1]:  # white space neither ends an entity nor is one
                if kind != open_type or prefix in OPENING:
                    members: list[int] = []
                    groups.append((kind, members))
                members.append(word)
                open_type = None if prefix in CLOSING else kind
        found = (
            (kind, spans[words[0]][0], spans[words[-1]][1], words)
            for kind, words in groups
            if kind != OUTSIDE
        )
        return [
            Entity(self.text[start:end], kind, start, end, float(self.scores[words].mean()))
            for kind, start, end, words in found
        ]


class EntityRecognizer(Task):
    """A model that labels each token. Make one with `EntityRecognizer.from_pretrained(name)`."""

    __module__ = "wordsaw"  # what pickles name
    head = TokenLabels()

    def __init__(self, network: Network, tokenizer: Tokenizer, files: ModelFiles) -> None:
        super().__init__(network, tokenizer, files)
        config: Mapping[str, object] = files.json("config.json")
        if "id2label" not in config and network.columns >= self._engine.next_id:
            raise self.head.missing(network.name, "it scores the whole vocabulary")
        self._tags = [_split(name) for name in label_names(network.name, config, network.columns)]
        #: The types of entity that the model knows.
        self.labels: Sequence[str] = tuple(dict.fromkeys(kind for _, kind in self._tags if kind != OUTSIDE))
        self._single = self._framer()

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, texts: str, *, aggregation_strategy: Aggregation = "first", truncation: bool = False
    ) -> list[Entity]: ...
    @overload
    def __call__(
        self, texts: TextsLike, *, aggregation_strategy: Aggregation = "first", truncation: bool = False
    ) -> list[list[Entity]]: ...
    @column_form(slow=True)
    def __call__(
        self, texts: TextsLike, *, aggregation_strategy: Aggregation = "first", truncation: bool = False
    ) -> object:
        """The entities of a text, in their order. For several texts, a list of those.

        A word gets the label of its "first" token, of its surest ("max") or of the "average" of them. In a
        text that is longer than `max_length`, each word is read in the window where it is most central; with
        `truncation` only the start is read.
        """
        size, strings = self._window_size(self._single), as_strings(texts)
        one_of(("first", "max", "average"), "aggregation_strategy", aggregation_strategy)
        found: dict[str, list[Entity]] = {}
        for part in parts(dict.fromkeys(strings)):
            tagged = [
                Tagged(text, tokens, find_words(self._engine, text, tokens))
                for text, tokens in zip(part, aligned(self._engine, part), strict=True)
            ]
            only_first = aggregation_strategy == "first"
            requests = (
                each for text in tagged for each in self._requests(text, size, only_first, truncation)
            )
            for request, logits in self._network.run(requests):
                text, first, offsets = request.tag
                text.add(first, offsets, logits, aggregation_strategy)
            found |= {text.text: text.entities(self._tags) for text in tagged}
        results = [list(found[text]) for text in strings]
        return results[0] if isinstance(texts, str) else results

    def _requests(self, text: Tagged, size: int, only_first: bool, truncation: bool) -> Iterator[Request]:
        framer, firsts = self._single, text.words.first_tokens
        overlap = (size - framer.size) // OVERLAP_SHARE
        windows = [
            w.first for w in framer.windows(len(text.ids), size=size, overlap=overlap, whole=not truncation)
        ]
        # A window labels the words that start between the middles of its overlaps with its neighbours.
        middles = [(right.start + left.stop) // 2 for left, right in pairwise(windows)]
        borders = firsts.searchsorted([0, *middles, windows[-1].stop]).tolist()
        text.read = borders[-1]
        for window, (first, stop) in zip(windows, pairwise(borders), strict=True):
            if first < stop:
                start = int(firsts[firsts.searchsorted(window.start)])  # it starts at a word
                own = firsts[first:stop].astype(np.intp)
                wanted = own if only_first else np.arange(own[0], min(firsts[stop], window.stop))
                tag = text, first, own - own[0]
                yield framer.request(wanted - start + framer.start, tag, text.ids[start : window.stop])


def _split(label: str) -> tuple[str, str]:
    """A label's prefix and type. One without a prefix goes on an entity of its type."""
    return (label[0], label[2:]) if label[1:2] == "-" and label[0] in f"I{OPENING}{CLOSING}" else ("I", label)
