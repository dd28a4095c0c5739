"""A network whose graph is built from config.json and safetensors."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from wordsaw.models.encoders.layers import Encoder, Layers
from wordsaw.models.heads import Head, Result
from wordsaw.models.runtime.batching import Feed, Floats, Request
from wordsaw.models.runtime.checkpoint import Checkpoint, MappedTable, Stored
from wordsaw.models.runtime.dense import InPlace, Packed
from wordsaw.models.runtime.graph import Graph, Value
from wordsaw.models.runtime.int8 import Gauging, Int8
from wordsaw.models.runtime.network import Network, Program
from wordsaw.models.runtime.session import Outputs, Session, open_graph
from wordsaw.scanner.templates import Template

# Packed weights run up to a fifth faster than mapped ones, but packing takes as long as ten short batches.
# A process that asks only a question or two is better off without it.
MAPPED_CALLS, SHORT_CALL = 2, 128
GAUGING_TOKENS = 30


class Blueprint(NamedTuple):
    encoder: Encoder
    head: Head
    checkpoint: Checkpoint

    def build(self, products: Packed) -> Result:
        """Add the encoder and its head to `products.graph`."""
        words = products.graph.input("words", ["tokens", self.encoder.word_width], "float32")
        return self.head.build(self.encoder, Layers(self.checkpoint, products, self.encoder), words)

    def word_table(self) -> MappedTable:
        encoder = self.encoder
        tied = [
            f"{encoder.masked_tokens.dense}.weight"
        ] * encoder.tied  # of two tied tensors only one is saved
        name = self.checkpoint.choose(encoder.words, *tied, encoder.words)
        stored = self.checkpoint.locate(name, encoder.vocabulary, encoder.word_width)
        return MappedTable(stored, release=self.head.copies_words)


class BuiltProgram:
    """A graph of ours. The word vectors are looked up outside it, in the mapped file."""

    def __init__(self, blueprint: Blueprint, graph: Graph, output: Value, device: str, threads: int) -> None:
        self.encoder, self.table = blueprint.encoder, blueprint.word_table()
        self.session: Session = open_graph(graph, output, device, threads)
        self.inputs, self.weights = list(graph.inputs), graph.arrays if graph.feed_arrays else {}

    def feed(self, batch: list[Request]) -> Feed:
        arrays = self.encoder.inputs(batch)
        arrays |= {"words": self.table.rows(arrays["ids"]), **self.weights}
        return {name: arrays[name] for name in self.inputs}

    def rows(self, batch: list[Request], outputs: Outputs) -> Floats:
        return outputs[0]


def gauge(blueprint: Blueprint, template: Template) -> dict[Stored, Floats]:
    """What int8 divides the inputs of its layers by, from a run on tokens from all over the vocabulary."""
    encoder = blueprint.encoder
    spread = np.linspace(0, encoder.vocabulary, GAUGING_TOKENS + 2, dtype=int)[1:-1]
    ids = np.array(template.frame(spread.tolist())[: encoder.positions], np.int32).clip(
        max=encoder.vocabulary - 1
    )
    sample = Request(ids, np.zeros_like(ids), np.arange(len(ids)), None)
    products = Gauging(Graph(blueprint.checkpoint.folder, feed_arrays=True))
    blueprint.build(products)
    program = BuiltProgram(blueprint, products.graph, products.output(), "cpu", 1)
    return products.divisors(program.session.run(program.feed([sample]))[0][0])


class BuiltNetwork(Network):
    """Starts on the mapped file, which loads at once, and packs its weights when there is more to do."""

    def __init__(self, blueprint: Blueprint, device: str, threads: int, int8: Template | None) -> None:
        """`int8` asks for that precision, and is the tokenizer's template for one text."""
        encoder, _, self._checkpoint = self._blueprint = blueprint
        super().__init__(self._checkpoint.name, self._checkpoint.files, device, threads)
        self.positions, self.vocabulary = encoder.positions, encoder.vocabulary
        self.token_types = encoder.token_types or None
        self.products: Callable[[Graph], Packed] = Packed if device == "cuda" else InPlace
        if int8 is not None:
            self.products = partial(Int8, divisors=gauge(blueprint, int8))
        self._calls = 0
        self._program = self._open()

    def _open(self) -> BuiltProgram:
        graph = Graph(self._checkpoint.folder, feed_arrays=self.products is InPlace)
        output, self.columns = self._blueprint.build(self.products(graph))
        # Weights that were converted from 16 bits stay as they are, since packing would hold them twice.
        self._packable = graph.feed_arrays and not graph.arrays
        return BuiltProgram(self._blueprint, graph, output, self.device, self.threads)

    def _suited(self, tokens: int) -> Program:
        can_reread = self._checkpoint.can_reread()
        self._calls += 1
        busy = tokens > SHORT_CALL or self._calls > MAPPED_CALLS
        if self._packable and can_reread and busy:
            self._program, self.products = None, Packed  # unmap first, so as not to hold the weights twice
        if self._program is None and not can_reread:
            raise RuntimeError(f"the files of {self.name} have changed since it was loaded. Load it again.")
        return self._program or self._open()
