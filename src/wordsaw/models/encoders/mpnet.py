"""MPNet: RoBERTa, with a bias on each attention score for the distance between the two tokens."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wordsaw.models.encoders.bert import LayerNames, Roberta
from wordsaw.models.encoders.config import Config
from wordsaw.models.encoders.layers import Layers
from wordsaw.models.runtime.batching import Feed, Request
from wordsaw.models.runtime.graph import Value

# Half of the buckets are for keys that follow their query. Of each half, the first hold one distance each.
BUCKETS, EXACT_BUCKETS = 32, 8


class MPNet(Roberta):
    prefix = "mpnet."
    names = LayerNames(
        query="attention.attn.q",
        key="attention.attn.k",
        value="attention.attn.v",
        projection="attention.attn.o",
        attention_norm="attention.LayerNorm",
    )

    @classmethod
    def first_position(cls, config: Config) -> int:
        return 2  # whatever its pad_token_id is

    def read_settings(self, config: Config) -> None:
        super().read_settings(config)
        self.token_types = 0
        self.bucket_rows = config.size("relative_attention_num_buckets", BUCKETS, least=BUCKETS)

    def score_bias(self, layers: Layers) -> Value:
        table = layers.checkpoint.locate(
            "encoder.relative_attention_bias.weight", self.bucket_rows, self.heads
        )
        buckets = layers.graph.input("buckets", [1, "longest", "longest"])
        learned = layers.apply("Gather", layers.graph.weight(table), buckets)
        return layers.apply(
            "Add", layers.apply("Transpose", learned, perm=(0, 3, 1, 2)), layers.attention.bias("all")
        )

    def inputs(self, batch: list[Request]) -> Feed:
        longest = len(batch[0].ids)
        offsets = np.arange(1 - longest, longest)  # of a key from its query
        distances = np.abs(offsets)
        # Beyond the exact buckets, each is sqrt(2) times as wide as the one before.
        further = np.frexp((distances / EXACT_BUCKETS) ** 2)[1] - 1
        far = np.minimum(EXACT_BUCKETS + further, BUCKETS // 2 - 1)
        buckets = np.where(distances < EXACT_BUCKETS, distances, far) + BUCKETS // 2 * (offsets > 0)
        by_query = sliding_window_view(buckets, longest)[None, ::-1]
        return super().inputs(batch) | {"buckets": by_query.astype(np.int32, order="C")}
