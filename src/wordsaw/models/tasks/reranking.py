"""Orders documents by how well they answer a query."""

import numpy as np

from wordsaw.checks import at_least
from wordsaw.columns.forms import column_form
from wordsaw.columns.texts import TextsLike
from wordsaw.hub import ModelFiles
from wordsaw.models.encoders.config import Config
from wordsaw.models.heads import SequenceLabels
from wordsaw.models.runtime.batching import Floats
from wordsaw.models.runtime.network import Network
from wordsaw.models.tasks.inputs import first_rows, paired
from wordsaw.models.tasks.modules import EncoderSettings, read_modules, torch_activation
from wordsaw.models.tasks.records import Record
from wordsaw.models.tasks.scores import best
from wordsaw.models.tasks.sequences import sequence_requests
from wordsaw.models.tasks.task import Task
from wordsaw.tokenizer.tokenizer import Tokenizer

#: Windows share an eighth of their tokens, so that a sentence on the border is whole in one of them.
OVERLAP_SHARE = 8


class Ranked(Record):
    """A document's place in the list that was passed, and its score."""

    __module__, __slots__ = "wordsaw", ()
    index: int
    score: float


class Reranker(Task):
    """A model that scores a query with a document. Make one with `Reranker.from_pretrained(name)`."""

    __module__ = "wordsaw"  # what pickles name
    head = SequenceLabels()

    @classmethod
    def _encoder_folder(cls, files: ModelFiles) -> str:
        return read_modules(files, ())[0].folder

    def __init__(self, network: Network, tokenizer: Tokenizer, files: ModelFiles) -> None:
        super().__init__(network, tokenizer, files)
        if network.columns != 1:
            raise ValueError(
                f"{network.name} gives {network.columns} scores, not one. Load it as a Classifier."
            )
        (encoder,) = read_modules(files, ())
        settings = EncoderSettings(files, encoder, "sequence-classification")
        self._engine, self._pairs = settings.engine(self._engine), self._framer(pair=True)
        self.max_length = settings.max_length(self.max_length, network.positions)
        self._prompt = settings.default_prompt

        config = encoder.config(files)
        nested = config.values.get("sentence_transformers")
        places = [
            (settings.model, "activation_fn"),
            (Config(files.name, nested if isinstance(nested, dict) else {}), "activation_fn"),
            (config, "sbert_ce_default_activation_function"),
        ]
        source, key = next(((source, key) for source, key in places if source.values.get(key)), places[0])
        self._activation = torch_activation(source, key, "Sigmoid")

    def __call__(
        self, query: str, documents: TextsLike, top_k: int | None = None, *, truncation: bool = False
    ) -> list[Ranked]:
        """All documents or the `top_k`, best first. Those with equal scores keep their order.

        A document that is too long for `max_length` gets its best window's score; with `truncation` only its
        start is read.
        """
        if not isinstance(query, str):
            raise TypeError(
                f"query must be one str, not {type(query).__name__}. For many pairs, call scores()."
            )
        count = None if top_k is None else at_least(1, "top_k", top_k)
        scores = self.scores(documents, query=query, truncation=truncation)
        return [Ranked(*found) for found in best(np.atleast_1d(scores).astype(float), count)]

    @column_form(slow=True)
    def scores(self, documents: TextsLike, *, query: TextsLike, truncation: bool = False) -> Floats:
        """The score of each document in the order given, for one query or for a query each."""
        size = self._window_size(self._pairs)
        pairs = zip(*paired(query, documents, ("queries", "documents")), strict=True)
        distinct, sources = first_rows((self._prompt + asked, document) for asked, document in pairs)
        overlap = (size - self._pairs.size) // OVERLAP_SHARE
        scores = np.full(len(sources), -np.inf, np.float32)
        requests = sequence_requests(self._engine, self._pairs, distinct, size, overlap, truncation)
        for request, rows in self._network.run(requests):
            row, _ = request.tag
            scores[row] = max(scores[row], self._activation(rows[0])[0])
        return scores[sources[0] if isinstance(query, str) and isinstance(documents, str) else sources]
