"""The graph that is built from safetensors computes what PyTorch does."""

import json

import numpy as np
import pytest

from tests.models.conftest import TAGS, assert_agrees, near
from tests.models.tiny import FAMILIES, VOCAB, Tiny, mean_state, piped, write_safetensors
from wordsaw import Classifier, Embedder, EntityRecognizer, FillMask
from wordsaw.models.encoders.config import Config
from wordsaw.models.encoders.layers import Layers
from wordsaw.models.heads import MaskedTokens
from wordsaw.models.loading import read_encoder
from wordsaw.models.runtime import dense, int8
from wordsaw.models.runtime.checkpoint import Checkpoint
from wordsaw.models.runtime.graph import Graph

TEXTS = [
    "[MASK]",
    "the [MASK] [PAD] ☃ sat on the [MASK].",
    "who is playing in new [MASK] city, and where? " * 3,
]
SHAPES = {
    **{family: {"family": family} for family in FAMILIES},
    "ernie without tasks": {"family": "Ernie", "use_task_id": False},
    "electra of one width": {"family": "Electra", "embedding_size": 32, "hidden_act": "relu"},
    "modernbert with biases and a local last layer": {
        "family": "ModernBert",
        "num_hidden_layers": 2,
        "decoder_bias": False,
        "position_embedding_type": "relative_key",  # which it ignores
        **dict.fromkeys(["norm_bias", "attention_bias", "mlp_bias", "classifier_bias"], True),
    },
    "float16": {"dtype": "F16"},
    "bfloat16": {"dtype": "BF16", "family": "DistilBert"},
    "sharded": {"shards": 3},
    "untied": {"tie_word_embeddings": False},
    "untied distilbert": {"tie_word_embeddings": False, "family": "DistilBert"},
    "silu": {"hidden_act": "silu"},
    "relu": {"hidden_act": "relu"},
    "gelu_new": {"hidden_act": "gelu_new"},
    "gelu_pytorch_tanh": {"activation": "gelu_pytorch_tanh", "family": "DistilBert"},
    "large epsilon": {"layer_norm_eps": 0.1},
    "one odd layer": {
        "num_hidden_layers": 1,
        "hidden_size": 21,
        "num_attention_heads": 3,
        "type_vocab_size": 1,
    },
    "padded vocabulary": {"vocab_size": len(VOCAB) + 5},
    "chinese_roberta_L-2_H-512": {"hidden_size": 512, "num_attention_heads": 8, "intermediate_size": 2048},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_probabilities_equal_pytorchs_on_mapped_and_on_packed_weights(shape, tmp_path):
    tiny = Tiny(tmp_path, **SHAPES[shape])
    fill = FillMask.from_pretrained(tmp_path, threads=1)
    for texts in (TEXTS[:1], TEXTS, TEXTS * 9):
        for text, masks in zip(texts[:3], fill(texts, top_k=len(VOCAB)), strict=False):
            assert_agrees(masks, tiny.probabilities(text))


@pytest.mark.parametrize("family", FAMILIES)
def test_every_encoder_embeds(family, tmp_path):
    tiny = Tiny(tmp_path, "", family)
    assert Embedder.from_pretrained(tmp_path)(TEXTS).tolist() == near(
        [mean_state(tiny, text) for text in TEXTS]
    )


@pytest.mark.parametrize(
    "settings",
    [*({"family": family} for family in FAMILIES), {"family": "ModernBert", "classifier_pooling": "mean"}],
    ids=str,
)
def test_every_encoder_classifies(settings, tmp_path):
    tiny = Tiny(tmp_path, "SequenceClassification", num_labels=3, **settings)
    expected = piped(tiny, "text-classification", TEXTS, top_k=None)
    assert Classifier.from_pretrained(tmp_path)(TEXTS) == near(
        [[tuple(x.values()) for x in row] for row in expected]
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_every_encoder_finds_entities(family, tmp_path):
    tiny = Tiny(tmp_path, "TokenClassification", family, id2label=dict(enumerate(TAGS[1:])))
    text = "who is playing in new york city, and where?"
    expected = piped(tiny, "ner", text, aggregation_strategy="first")
    found = [entity[1:] for entity in EntityRecognizer.from_pretrained(tmp_path)([text, "a"])[0]]
    assert found == near([(x["entity_group"], x["start"], x["end"], x["score"]) for x in expected])


@pytest.mark.parametrize("family", FAMILIES)
def test_long_sequences_equal_pytorchs(family, tmp_path):
    """They reach MPNet's last bucket, ModernBERT's blocks, and attention without a mask."""
    tiny = Tiny(tmp_path, "", family, max_position_embeddings=1200)
    texts = [
        " ".join(VOCAB[5 + n * n % 37] for n in range(length))
        for length in (1100, 511, 510, 255, 254, 140, 9)
    ]
    assert Embedder.from_pretrained(tmp_path)(texts).tolist() == near(
        [mean_state(tiny, text) for text in texts]
    )


@pytest.mark.parametrize("more", [[TEXTS[:1], TEXTS[:1]], [TEXTS * 9]], ids=["third batch", "long batch"])
def test_weights_are_packed_only_when_there_is_more_to_do(masked_model, more):
    fill = FillMask.from_pretrained(masked_model.folder)
    for texts in (TEXTS[:1], *more):
        assert fill._network.products is dense.InPlace
        fill(texts)
    assert fill._network.products is dense.Packed


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("int8", 0.02)])
def test_large_matrices_are_taken_in_parts(masked_model, monkeypatch, precision, tolerance):
    monkeypatch.setattr("wordsaw.models.heads.DECODER_ROWS", 30)
    monkeypatch.setattr(int8, "ROWS_AT_ONCE", 7)
    fill = FillMask.from_pretrained(masked_model.folder, precision=precision)
    assert_agrees(fill(TEXTS[1], top_k=len(VOCAB)), masked_model.probabilities(TEXTS[1]), tolerance)


def test_old_tensor_names_load(masked_model, tmp_path):
    path = masked_model.copy(tmp_path) / "model.safetensors"
    old = {"bert.": "", "LayerNorm.weight": "LayerNorm.gamma", "LayerNorm.bias": "LayerNorm.beta"}
    tensors = masked_model.tensors | {"embeddings.position_ids": np.arange(48, dtype="f")}
    for new, former in old.items():
        tensors = {name.replace(new, former): values for name, values in tensors.items()}
    write_safetensors(path, tensors)
    assert_agrees(FillMask.from_pretrained(tmp_path)(TEXTS[1]), masked_model.probabilities(TEXTS[1]))


@pytest.mark.parametrize("kind", [dense.InPlace, dense.Packed])
@pytest.mark.parametrize("family", ["Bert", "ModernBert"])
def test_the_onnx_package_accepts_what_we_write(kind, family, tmp_path):
    onnx = pytest.importorskip("onnx")
    folder, graph = Tiny(tmp_path, family=family).folder, Graph(str(tmp_path))
    encoder = read_encoder(Config("tiny", json.loads((folder / "config.json").read_text())))
    checkpoint = Checkpoint("tiny", [str(folder / "model.safetensors")], encoder.prefix)
    words = graph.input("words", ["tokens", encoder.width], "float32")
    logits, _ = MaskedTokens().build(encoder, Layers(checkpoint, kind(graph), encoder), words)
    model = onnx.load_from_string(graph.serialize(logits))
    onnx.load_external_data_for_model(model, str(folder))
    onnx.checker.check_model(model, full_check=True)


@pytest.mark.parametrize("saturates", [True, False], ids=["without VNNI", "this CPU"])
def test_int8_stays_near_float32_whatever_else_is_in_the_batch(saturates, masked_model, monkeypatch):
    if saturates:
        monkeypatch.setattr(int8, "multiplies_exactly", lambda: False)
    fill = FillMask.from_pretrained(masked_model.folder, precision="int8")
    for text, together in zip(TEXTS, fill(TEXTS, top_k=20), strict=True):
        assert_agrees(together, masked_model.probabilities(text), tolerance=0.02)
    alone, together = fill(TEXTS[1], top_k=1), fill(TEXTS, top_k=1)[1]
    assert alone[0][0].score == pytest.approx(together[0][0].score, abs=1e-3)


def test_a_cpu_that_saturates_is_noticed(monkeypatch):
    class Saturating:
        def run(self, inputs):
            return [np.full(inputs["levels"].shape, 32767.0 * 32)]

    monkeypatch.setattr(int8, "open_graph", lambda *arguments: Saturating())
    assert not int8.multiplies_exactly.__wrapped__()
