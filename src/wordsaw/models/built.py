"""A network whose graph is built from config.json and safetensors."""

from wordsaw.models import runtime
from wordsaw.models.architecture import Architecture, Head
from wordsaw.models.batching import Request, pack
from wordsaw.models.checkpoint import Checkpoint
from wordsaw.models.encoder import Encoder
from wordsaw.models.graph import Graph
from wordsaw.models.network import Logits, Network
from wordsaw.models.products import InPlace, Int8, Packed

# Packed weights run up to a fifth faster than mapped ones, but packing takes as long as ten short batches.
# A process that asks only a question or two is better off without it.
MAPPED_BATCHES, SHORT_BATCH = 2, 128


class BuiltNetwork(Network):
    """Starts on the mapped file, which loads at once, and packs its weights when there is more to do."""

    def __init__(
        self,
        architecture: Architecture,
        checkpoint: Checkpoint,
        head: Head,
        device: str,
        threads: int,
        int8: bool,
    ) -> None:
        super().__init__(checkpoint.name, device, threads)
        self._architecture, self._checkpoint, self._head = architecture, checkpoint, head
        self.positions, self.vocabulary = architecture.positions, architecture.vocabulary
        self.token_types = architecture.token_types or None
        self.columns = architecture.vocabulary if head == "fill-mask" else 2
        self._products = Int8 if int8 else Packed if device == "cuda" else InPlace
        self._batches = 0
        self._open()

    def _open(self) -> None:
        graph = Graph(self._checkpoint.folder, feed_arrays=self._products is InPlace)
        encoder = Encoder(self._architecture, self._checkpoint, self._products(graph))
        model = encoder.build(self._head)
        # Weights that were converted from 16 bits stay as they are, since packing would hold them twice.
        self._packable = graph.feed_arrays and not graph.arrays
        session = runtime.open_graph(graph, model, self.device, self.threads)
        self._session = session, encoder.word_table(), graph.arrays if graph.feed_arrays else {}

    def _prepare(self, tokens: int) -> None:
        can_reread = self._checkpoint.can_reread()
        self._batches += 1
        if self._packable and can_reread and (tokens > SHORT_BATCH or self._batches > MAPPED_BATCHES):
            self._session, self._products = None, Packed  # unmap first, so as not to hold the weights twice
        if self._session is None:
            if not can_reread:
                raise RuntimeError(
                    f"the files of {self.name} have changed since it was loaded. Load it again."
                )
            self._open()

    def _logits(self, session: runtime.Session, batch: list[Request]) -> Logits:
        runner, table, weights = session
        inputs = pack(batch)
        words = table.rows(inputs.pop("ids"))
        logits: Logits = runner.run(None, {"words": words, **inputs, **weights})[0]
        return logits
