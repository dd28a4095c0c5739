"""The work of `wordsaw embed`: texts, or their chunks, to vectors."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from wordsaw.advice import OptionError
from wordsaw.datasets.column_types import with_type
from wordsaw.datasets.rows import Rows, from_numpy, join_rows, take_rows, to_arrow, to_list
from wordsaw.datasets.shards.job import Results
from wordsaw.datasets.shards.manifest import VECTORS
from wordsaw.datasets.shards.steps import STEP_BYTES, kept_bytes, steps
from wordsaw.datasets.shards.writers import Vectors

if TYPE_CHECKING:
    from wordsaw.models.tasks.embeddings import Embedder

#: The text of one call to the model: enough to sort into full batches, and some seconds' work for a CPU.
STEP_CHARACTERS = 1 << 16
#: A CPU embeds a megabyte of text in about a minute, which is then all that a kill can cost.
SHARD_BYTES = 1_000_000


class ModelChoice(NamedTuple):
    """The arguments of `Embedder.from_pretrained`. They go to Ray's workers in place of the model."""

    name: str
    revision: str | None = None
    tokenizer: str | None = None
    device: str = "auto"
    precision: str = "float32"
    threads: int | None = None


class EmbedOptions(NamedTuple):
    prompt: str | None = None
    prompt_name: str | None = None
    truncation: bool = False
    chunk: int | None = None  # the most tokens of a chunk; None embeds each text whole
    overlap: int = 0


class Passages(NamedTuple):
    """What is embedded: one entry for each row of the output."""

    texts: list[str | None]
    sources: Any  # the input row of each
    columns: Rows  # that say where in its text each lies


@lru_cache(maxsize=1)
def load(choice: ModelChoice) -> "Embedder":
    """A worker keeps its model from one task to the next."""
    from wordsaw.models.tasks.embeddings import Embedder

    options: dict[str, Any] = choice._asdict()
    return Embedder.from_pretrained(options.pop("name"), **options)


class EmbedWork:
    pair: str | None = None
    token_bytes = 32  # its id, span and cost, while a text is cut into chunks

    def __init__(self, choice: ModelChoice, options: EmbedOptions) -> None:
        if options.overlap and options.chunk is None:
            raise OptionError("an overlap is what chunks share. Pass chunk= too.")
        self.choice, self.options, self.fingerprint = choice, options, load(choice).fingerprint
        self.makes: tuple[str, ...] = ("embedding", *self.passages([]).columns)
        self.embed(self.passages([""]).texts)  # which refuses bad options before any row is read

    @property
    def model(self) -> "Embedder":
        model = load(self.choice)
        if model.fingerprint != self.fingerprint:
            raise ValueError(f"a worker has other files for {self.choice.name}. Give all nodes the same.")
        return model

    def describe(self) -> dict[str, Any]:
        model = {"name": self.choice.name, "fingerprint": self.fingerprint, "width": self.model.width}
        options = {"precision": self.choice.precision, **self.options._asdict()}
        return {"format": VECTORS, "model": model, "options": options}

    def start(self, rows: Rows, keep: Sequence[str]) -> Rows:
        """Only Arrow's strings can be stored, so a text that is no Unicode fails now."""
        import pyarrow

        return {name: rows[name] for name in keep} | {"": with_type(rows[""], pyarrow.string(), "text")}

    def finish(self, started: Sequence[Rows]) -> Iterator[Results]:
        kept = dict(join_rows(started))
        texts, sources, columns = self.passages(to_list(kept.pop("")))
        lengths = numpy.array([len(text or "") for text in texts], "int64")
        output = kept_bytes(kept, sources) + 4 * self.model.width
        sizes = numpy.maximum(lengths * (STEP_BYTES // STEP_CHARACTERS), output)
        for start, stop in steps(sizes, STEP_BYTES) if texts else [(0, 0)]:
            vectors = self.embed(texts[start:stop])
            places = {name: column[start:stop] for name, column in columns.items()}
            rows = take_rows(kept, sources[start:stop]) | places | {"embedding": vectors}
            tokens = int(
                self.model.tokenizer.count([text for text in texts[start:stop] if text is not None]).sum()
            )
            done = float(sizes[:stop].sum() / max(sizes.sum(), 1))
            yield Results([rows], len(vectors.null_rows), tokens, done=done)

    def passages(self, texts: list[str | None]) -> Passages:
        """A text that is null or has no chunk keeps one row."""
        import pyarrow

        if self.options.chunk is None:
            return Passages(texts, numpy.arange(len(texts)), {})
        found = self.model.tokenizer.chunk_spans(
            [text or "" for text in texts], self.options.chunk, self.options.overlap
        )
        chunks = [
            (row, number, *span)
            for row, spans in enumerate(found)
            for number, span in enumerate(spans or [(0, 0)])
        ]
        pieces = [texts[row] and str(texts[row])[start:end] for row, _, start, end in chunks]
        sources, *places = numpy.array(chunks, "int32").reshape(-1, 4).T.copy()
        columns = dict(zip(("chunk", "start", "end"), map(from_numpy, places), strict=True))
        return Passages(pieces, sources, columns | {"chunk_text": to_arrow(pieces).cast(pyarrow.string())})

    def embed(self, texts: list[str | None]) -> Vectors:
        prompt, prompt_name, truncation, *_ = self.options
        present = numpy.array([text is not None for text in texts], bool)
        values = numpy.zeros((len(texts), self.model.width), "float32")
        values[present] = self.model(
            [text for text in texts if text is not None],
            prompt=prompt,
            prompt_name=prompt_name,
            truncation=truncation,
        )
        return Vectors(values, numpy.flatnonzero(~present).tolist())
