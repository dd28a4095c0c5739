"""Turns texts into vectors."""

import json
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from wordsaw.advice import OptionError
from wordsaw.checks import within
from wordsaw.columns.forms import column_form
from wordsaw.columns.texts import TextsLike
from wordsaw.hub import ModelFiles
from wordsaw.models.encoders.config import Config
from wordsaw.models.heads import HiddenStates
from wordsaw.models.runtime.batching import Floats, Integers, Request
from wordsaw.models.runtime.network import Network
from wordsaw.models.tasks.inputs import as_strings, first_rows, token_ids
from wordsaw.models.tasks.modules import EncoderSettings, read_modules
from wordsaw.models.tasks.pooling import Pooling, Projection, lengths, normalized
from wordsaw.models.tasks.task import Task
from wordsaw.scanner.engine import cached
from wordsaw.tokenizer.tokenizer import Tokenizer

MODULES = ("Pooling", "Dense", "Normalize")
#: The order of the norm that each distance is.
DISTANCES = {"euclidean": 2, "manhattan": 1}


class Embedder(Task):
    """An embedding model. Make one with `Embedder.from_pretrained(name)`.

    `width` is the size of its vectors, `prompts` has its prompts by name, and `max_length` is the size of its
    windows in tokens.
    """

    __module__ = "wordsaw"  # what pickles name
    head = HiddenStates()

    @classmethod
    def _encoder_folder(cls, files: ModelFiles) -> str:
        return read_modules(files, MODULES)[0].folder

    def __init__(self, network: Network, tokenizer: Tokenizer, files: ModelFiles) -> None:
        super().__init__(network, tokenizer, files)
        encoder, *modules = read_modules(files, MODULES)
        if [module.kind == "Pooling" for module in modules] != [not n for n in range(len(modules))]:
            raise ValueError(
                f"cannot run {files.name}: its modules.json must have one Pooling, in second place"
            )
        self._settings = settings = EncoderSettings(files, encoder, "feature-extraction")
        self._engine, self._single = settings.engine(self._engine), self._framer()
        self.max_length = settings.max_length(self.max_length, network.positions)
        self.prompts: Mapping[str, str] = settings.prompts
        self.similarity_name = settings.model.choice(
            "similarity_fn_name", ("cosine", "dot", "dot_product", *DISTANCES)
        )

        self._pooling = Pooling(
            modules[0].config(files) if modules else Config(files.name, {}), network.columns
        )
        self._full_width, self._weight_files = self._pooling.width, list(network.files)
        self._steps: list[Callable[[Floats], Floats]] = []
        for module in modules[1:]:
            step = Projection(files, module, self._full_width) if module.kind == "Dense" else None
            self._steps.append(step or normalized)
            if step:
                self._full_width = step.width
                self._weight_files.append(step.file)
        # The last normalising waits until the windows of a text have been joined.
        self._normalizes = self._steps[-1:] == [normalized] and bool(self._steps.pop())
        cut = settings.model.values.get("truncate_dim") and settings.model.size("truncate_dim", None)
        self.width: int = min(cut or self._full_width, self._full_width)
        configs = (
            module.config(files).values for module in (encoder, *modules) if module.kind != "Normalize"
        )
        self._configs = [
            *configs,
            [module.kind for module in modules],
            settings.prompts,
            settings.default_prompt,
        ]

    @column_form(slow=True)
    def __call__(
        self,
        texts: TextsLike,
        prompt: str | None = None,
        prompt_name: str | None = None,
        *,
        truncation: bool = False,
        truncate_dim: int | None = None,
        normalize: bool = False,
    ) -> Floats:
        """A float32 matrix with a row for each text, or one vector for one `str`.

        `prompt` is put before each text, or else the model's prompt of `prompt_name`, such as "query" or
        "document". A text that is longer than `max_length` gets the mean of its windows, weighted by their
        tokens; with `truncation` only its start is read. `truncate_dim` keeps the first values of each
        vector. `normalize` scales it to length 1 after that, as many models do by themselves before.
        """
        size, prompt = self._window_size(self._single), self._settings.prompt(prompt, prompt_name)
        width = (
            self.width if truncate_dim is None else within(1, self._full_width, "truncate_dim", truncate_dim)
        )
        distinct, sources = first_rows(as_strings(texts))
        vectors = np.zeros((len(sources), self._full_width), np.float32)
        for request, states in self._network.run(self._requests(distinct, prompt, size, truncation)):
            vector = self._pooling(states, request.wanted)
            for step in self._steps:
                vector = step(vector)
            row, share = request.tag
            vectors[row] += vector * share
        for row, source in enumerate(sources):
            if source != row:
                vectors[row] = vectors[source]
        vectors = np.ascontiguousarray((normalized(vectors) if self._normalizes else vectors)[:, :width])
        vectors = normalized(vectors) if normalize else vectors
        return vectors[0] if isinstance(texts, str) else vectors

    def _requests(self, rows: dict[str, int], prompt: str, size: int, truncation: bool) -> Iterator[Request]:
        framer, room = self._single, size - self._single.size
        prompt_ids = self._engine.encode(prompt, False, False)
        prompt_end = framer.start + len(prompt_ids) if prompt else 0
        texts = token_ids(self._engine, (prompt + text for text in rows), room if truncation else -1)
        for row, ids in zip(rows.values(), texts, strict=True):
            for part, share in [(ids, 1.0)] if len(ids) <= room else self._windows(ids, prompt_ids, size):
                yield framer.request(
                    self._pooling.wanted(framer.size + len(part), prompt_end), (row, share), part
                )

    def _windows(self, ids: Integers, prompt_ids: list[int], size: int) -> Iterator[tuple[Integers, float]]:
        """Each window of a long text, with the prompt before it, and its share of the text's tokens."""
        # The end of the prompt may have become one token with the start of the text.
        differing = (at for at, (own, its) in enumerate(zip(ids, prompt_ids, strict=False)) if own != its)
        prompt, text = np.split(ids, [next(differing, len(prompt_ids))])
        if len(prompt) > (size - self._single.size) // 2:
            raise OptionError(
                f"the prompt has {len(prompt)} tokens, more than half a window of {size}, and a text needs "
                "several windows. Shorten the prompt, or pass truncation=True."
            )
        for window in self._single.windows(len(text), size=size - len(prompt)):
            part = text[window.first]
            yield np.concatenate([prompt, part]), len(part) / len(text)

    def similarity(self, a: ArrayLike, b: ArrayLike) -> Floats:
        """How near each vector of `a` is to each of `b`, by the model's own measure. Higher is nearer.

        The result has an axis for each side that is a matrix, as `a @ b.T` has.
        """
        sides = [np.asarray(side) for side in (a, b)]
        if any(side.dtype.kind not in "fiu" or side.ndim not in (1, 2) for side in sides):
            raise TypeError("similarity takes vectors or matrices of numbers. Embed the texts first.")
        left, right = (np.atleast_2d(side).astype(np.float32, copy=False) for side in sides)
        if left.shape[1] != right.shape[1]:
            raise ValueError(
                f"cannot compare vectors of {left.shape[1]} values with those of {right.shape[1]}"
            )
        if order := DISTANCES.get(self.similarity_name):
            scores = np.array([-np.linalg.norm(right - row, order, axis=1) for row in left], np.float32)
        else:
            scores = left @ right.T
        if self.similarity_name == "cosine":
            scores /= lengths(left)[:, None]
            scores /= lengths(right)
        return scores.reshape(sides[0].shape[:-1] + sides[1].shape[:-1])[()]

    @property
    def fingerprint(self) -> str:
        """A digest of all that decides the vectors. The path, device and threads are not in it."""
        from hashlib import sha256

        settings = (
            self._configs,
            self.max_length,
            self.width,
            self._typed,
            self._recipe["options"]["precision"],
        )
        described = json.dumps([self._weights_digests, self._engine.fingerprint, *settings], sort_keys=True)
        return sha256(described.encode()).hexdigest()

    @cached
    def _weights_digests(self) -> list[str]:
        from hashlib import file_digest

        digests = []
        for path in self._weight_files:
            with open(path, "rb") as file:
                digests.append(file_digest(file, "sha256").hexdigest())
        return digests
