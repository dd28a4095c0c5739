"""A network whose graph is built from config.json and safetensors."""

from wordsaw.models.encoders.layers import Encoder, Layers
from wordsaw.models.heads import Head
from wordsaw.models.runtime.batching import Feed, Floats, Request, pack
from wordsaw.models.runtime.checkpoint import Checkpoint, MappedTable
from wordsaw.models.runtime.dense import InPlace, Int8, Packed
from wordsaw.models.runtime.graph import Graph
from wordsaw.models.runtime.network import Network, Program
from wordsaw.models.runtime.session import Outputs, Session, open_graph

# Packed weights run up to a fifth faster than mapped ones, but packing takes as long as ten short batches.
# A process that asks only a question or two is better off without it.
MAPPED_CALLS, SHORT_CALL = 2, 128


class BuiltProgram:
    """An encoder and a head as one graph. The word vectors are looked up outside it, in the mapped file."""

    def __init__(
        self,
        encoder: Encoder,
        head: Head,
        checkpoint: Checkpoint,
        products: Packed,
        device: str,
        threads: int,
    ) -> None:
        graph, self.encoder = products.graph, encoder
        words = graph.input("words", ["tokens", encoder.word_width], "float32")
        result, self.columns = head.build(encoder, Layers(checkpoint, products, encoder), words)
        # Of two tied tensors only one is saved.
        tied = [f"{encoder.masked_tokens.dense}.weight"] * encoder.tied
        name = checkpoint.choose(encoder.words, *tied, encoder.words)
        stored = checkpoint.locate(name, encoder.vocabulary, encoder.word_width)
        self.table = MappedTable(stored, release=head.copies_words)
        self.session: Session = open_graph(graph, result, device, threads)
        self.inputs, self.weights = list(graph.inputs), graph.arrays if graph.feed_arrays else {}

    def feed(self, batch: list[Request]) -> Feed:
        arrays = pack(batch)
        arrays |= {"words": self.table.rows(arrays["ids"]), **self.encoder.inputs(arrays), **self.weights}
        return {name: arrays[name] for name in self.inputs}

    def rows(self, batch: list[Request], outputs: Outputs) -> Floats:
        return outputs[0]


class BuiltNetwork(Network):
    """Starts on the mapped file, which loads at once, and packs its weights when there is more to do."""

    def __init__(
        self, encoder: Encoder, head: Head, checkpoint: Checkpoint, device: str, threads: int, int8: bool
    ) -> None:
        super().__init__(checkpoint.name, checkpoint.files, device, threads)
        self._encoder, self._head, self._checkpoint = encoder, head, checkpoint
        self.positions, self.vocabulary = encoder.positions, encoder.vocabulary
        self.token_types = encoder.token_types or None
        self.products = Int8 if int8 else Packed if device == "cuda" else InPlace
        self._calls = 0
        self._program = program = self._open()
        # Weights that were converted from 16 bits stay as they are, since packing would hold them twice.
        self.columns, self._packable = program.columns, not program.weights

    def _open(self) -> BuiltProgram:
        products = self.products(Graph(self._checkpoint.folder, feed_arrays=self.products is InPlace))
        return BuiltProgram(self._encoder, self._head, self._checkpoint, products, self.device, self.threads)

    def _suited(self, tokens: int) -> Program:
        can_reread = self._checkpoint.can_reread()
        self._calls += 1
        busy = tokens > SHORT_CALL or self._calls > MAPPED_CALLS
        if self.products is InPlace and self._packable and can_reread and busy:
            self._program, self.products = None, Packed  # unmap first, so as not to hold the weights twice
        if self._program is None and not can_reread:
            raise RuntimeError(f"the files of {self.name} have changed since it was loaded. Load it again.")
        return self._program or self._open()
