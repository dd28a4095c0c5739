"""The graph that is built from safetensors computes what PyTorch does."""

import json

import numpy as np
import pytest

from tests.models.conftest import VOCAB, Small, assert_agrees
from wordsaw import FillMask
from wordsaw.models import products
from wordsaw.models.architecture import read_architecture
from wordsaw.models.checkpoint import Checkpoint
from wordsaw.models.encoder import Encoder
from wordsaw.models.graph import Graph

TEXTS = ["[MASK]", "the [MASK] sat on the [MASK].", "who is playing in new [MASK] city, and where? " * 3]
SHAPES = {
    "bert": {},
    "distilbert": {"family": "DistilBert"},
    "distilbert with fixed positions": {"family": "DistilBert", "sinusoidal_pos_embds": True},
    "float16": {"dtype": "float16"},
    "bfloat16": {"dtype": "bfloat16", "family": "DistilBert"},
    "sharded": {"shard": "20KB"},
    "untied": {"tie_word_embeddings": False},
    "untied distilbert": {"tie_word_embeddings": False, "family": "DistilBert"},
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
    small = Small(tmp_path, **SHAPES[shape])
    fill = FillMask.from_pretrained(tmp_path, threads=1)
    for texts in (TEXTS[:1], TEXTS, TEXTS * 9):
        for text, masks in zip(texts[:3], fill(texts, top_k=len(VOCAB)), strict=False):
            assert_agrees(masks, small.probabilities(text))


@pytest.mark.parametrize("more", [[TEXTS[:1], TEXTS[:1]], [TEXTS * 9]], ids=["third batch", "long batch"])
def test_weights_are_packed_only_when_there_is_more_to_do(masked_model, more):
    fill = FillMask.from_pretrained(masked_model.folder)
    for texts in (TEXTS[:1], *more):
        assert fill._network._products is products.InPlace
        fill(texts)
    assert fill._network._products is products.Packed


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("int8", 0.02)])
def test_large_matrices_are_taken_in_parts(masked_model, monkeypatch, precision, tolerance):
    monkeypatch.setattr("wordsaw.models.encoder.DECODER_ROWS", 30)
    monkeypatch.setattr(products, "ROWS_AT_ONCE", 7)
    fill = FillMask.from_pretrained(masked_model.folder, precision=precision)
    assert_agrees(fill(TEXTS[1], top_k=len(VOCAB)), masked_model.probabilities(TEXTS[1]), tolerance)


def test_old_tensor_names_load(masked_model, tmp_path):
    from safetensors.numpy import load_file, save_file

    path = masked_model.copy(tmp_path) / "model.safetensors"
    old = {"bert.": "", "LayerNorm.weight": "LayerNorm.gamma", "LayerNorm.bias": "LayerNorm.beta"}
    tensors = load_file(path) | {"embeddings.position_ids": np.arange(48)}
    for new, former in old.items():
        tensors = {name.replace(new, former): values for name, values in tensors.items()}
    save_file(tensors, path)
    assert_agrees(FillMask.from_pretrained(tmp_path)(TEXTS[1]), masked_model.probabilities(TEXTS[1]))


@pytest.mark.parametrize("kind", [products.InPlace, products.Packed])
def test_the_onnx_package_accepts_what_we_write(kind, masked_model):
    import onnx

    folder = masked_model.folder
    architecture = read_architecture("small", json.loads((folder / "config.json").read_text()))
    checkpoint = Checkpoint("small", [str(folder / "model.safetensors")])
    model = onnx.load_from_string(
        Encoder(architecture, checkpoint, kind(Graph(str(folder)))).build("fill-mask")
    )
    onnx.load_external_data_for_model(model, str(folder))
    onnx.checker.check_model(model, full_check=True)


@pytest.mark.parametrize("largest", [63, None], ids=["without VNNI", "this CPU"])
def test_int8_stays_near_float32_whatever_else_is_in_the_batch(largest, masked_model, monkeypatch):
    if largest:
        monkeypatch.setattr(products, "largest_safe_weight", lambda: largest)
    fill = FillMask.from_pretrained(masked_model.folder, precision="int8")
    for text, together in zip(TEXTS, fill(TEXTS, top_k=20), strict=True):
        assert_agrees(together, masked_model.probabilities(text), tolerance=0.02)
    alone, together = fill(TEXTS[1], top_k=1), fill(TEXTS, top_k=1)[1]
    assert alone[0][0].score == pytest.approx(together[0][0].score, abs=1e-3)


def test_a_cpu_that_saturates_gets_seven_bits(monkeypatch):
    class Saturating:
        def run(self, outputs, inputs):
            return [np.full(inputs["levels"].shape, 32767.0 * 32)]

    monkeypatch.setattr(products.runtime, "open_graph", lambda *arguments: Saturating())
    assert products.largest_safe_weight.__wrapped__() == 63
