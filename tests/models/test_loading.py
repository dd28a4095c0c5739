"""What cannot be computed exactly is refused at load, by name."""

import json
import os
import runpy
import shlex
import sys

import numpy as np
import pytest

from tests.models.conftest import assert_agrees
from tests.models.tiny import VOCAB, Tiny
from wordsaw import Classifier, EntityRecognizer, FillMask, QuestionAnswerer, Reranker, Tokenizer

TEXT = "the [MASK] sat"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("model_type", "deberta-v2"),
        ("hidden_act", "quick_gelu"),
        ("hidden_act", ["gelu"]),
        ("position_embedding_type", "relative_key"),
        ("is_decoder", True),
        ("pruned_heads", {"0": [1]}),
        ("auto_map", {"AutoModel": "custom.Model"}),
        ("quantization_config", {"bits": 4}),
        ("layer_norm_eps", "1e-12"),
        ("num_attention_heads", 5),
        ("num_hidden_layers", 0),
        ("hidden_size", 32.0),
    ],
)
def test_a_setting_that_we_do_not_compute_is_named(masked_model, tmp_path, key, value):
    with pytest.raises(ValueError, match=f"has {key}=") as raised:
        FillMask.from_pretrained(masked_model.copy(tmp_path, **{key: value}))
    assert repr(value) in str(raised.value)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"num_hidden_layers": 2**31 - 1}, "lacks the tensor encoder.layer.2."),
        ({"intermediate_size": 64}, r"shape \(56, 32\), but its config.json calls for \(64, 32\)"),
        ({"tie_word_embeddings": False}, "lacks the tensor cls.predictions.decoder.weight"),
    ],
)
def test_weights_that_differ_from_the_config_are_refused(masked_model, tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        FillMask.from_pretrained(masked_model.copy(tmp_path, **changes))


@pytest.mark.parametrize("stated", [True, False], ids=["with architectures", "without"])
@pytest.mark.parametrize(
    ("task", "head"),
    [
        (FillMask, "fill-mask"),
        (QuestionAnswerer, "question-answering"),
        (Classifier, "text-classification"),
        (Reranker, "text-classification"),
        (EntityRecognizer, "token-classification"),
    ],
)
def test_a_missing_head_is_named(masked_model, answering_model, tmp_path, task, head, stated):
    other = answering_model if task is FillMask else masked_model
    with pytest.raises(ValueError, match=f"has no {head} head"):
        task.from_pretrained(other.folder if stated else other.copy(tmp_path, architectures=None))


def test_a_head_for_texts_is_not_taken_for_one_for_tokens(classifying_model):
    with pytest.raises(ValueError, match="it is a BertForSequenceClassification"):
        EntityRecognizer.from_pretrained(classifying_model.folder)


@pytest.mark.parametrize(
    "change",
    [{"rope_scaling": {"factor": 2}}, {"layer_types": ["full_attention"]}, {"classifier_pooling": "max"}],
    ids=str,
)
def test_a_setting_of_modernbert_that_we_do_not_compute_is_named(tmp_path, change):
    with pytest.raises(ValueError, match=f"has {next(iter(change))}="):
        FillMask.from_pretrained(Tiny(tmp_path / "a", family="ModernBert").copy(tmp_path / "b", **change))


def test_an_older_config_of_modernbert_gives_the_same(tmp_path):
    thetas = {"full_attention": 50.0, "sliding_attention": 7.0}
    rope = {kind: {"rope_type": "default", "rope_theta": theta} for kind, theta in thetas.items()}
    tiny = Tiny(tmp_path / "new", family="ModernBert", rope_parameters=rope)
    older = {"layer_types": None, "rope_parameters": None, "global_rope_theta": 50.0, "local_rope_theta": 7.0}
    for folder in (tiny.folder, tiny.copy(tmp_path / "old", **older)):
        assert_agrees(FillMask.from_pretrained(folder)(TEXT), tiny.probabilities(TEXT))


@pytest.mark.parametrize("tokens", [[*VOCAB, "extra"], VOCAB[:40]], ids=["larger", "smaller"])
def test_another_models_vocabulary_is_refused(masked_model, tokens):
    with pytest.raises(ValueError, match=f"vocabulary does not fit .* {len(tokens)} tokens .* {len(VOCAB)}"):
        FillMask.from_pretrained(masked_model.folder, tokenizer=Tokenizer(tokens))


def test_spare_rows_of_the_table_are_never_predicted(tmp_path):
    tiny = Tiny(tmp_path, vocab_size=2 * len(VOCAB))
    for tokenizer in (None, tmp_path, Tokenizer(VOCAB)):
        fill = FillMask.from_pretrained(tmp_path, tokenizer=tokenizer)
        assert_agrees(fill(TEXT, top_k=len(VOCAB)), tiny.probabilities(TEXT))


def with_header(data, change):
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    change(header["cls.predictions.bias"])
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data[end:]


DAMAGE = {
    "it is truncated": lambda data: data[:-1],
    "header is cut short": lambda data: data[:100],
    "cut short, or longer": lambda data: b"",
    "where its header describes": lambda data: data + b"\0",
    "Git LFS pointer": lambda data: b"version https://git-lfs.github.com/spec/v1\n",
    "not a JSON object": lambda data: (2).to_bytes(8, "little") + b"[]",
    "is damaged": lambda data: (200_000).to_bytes(8, "little") + b"[" * 200_000,
    "overlap": lambda data: with_header(data, lambda entry: entry.update(data_offsets=[0, 8])),
    "not a type, a shape": lambda data: with_header(data, lambda entry: entry.update(shape=[-1])),
    "as 'I32'": lambda data: with_header(data, lambda entry: entry.update(dtype="I32")),
    "bytes instead of": lambda data: with_header(data, lambda entry: entry.update(dtype="F16")),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_weight_file_is_refused(masked_model, tmp_path, message):
    path = masked_model.copy(tmp_path) / "model.safetensors"
    path.write_bytes(DAMAGE[message](path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        FillMask.from_pretrained(tmp_path)


def test_weights_that_are_not_numbers_give_an_error_not_a_ranking(masked_model, tmp_path):
    path = masked_model.copy(tmp_path) / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-4] + np.float32("nan").tobytes())
    with pytest.raises(ValueError, match="not finite"):
        FillMask.from_pretrained(tmp_path)(TEXT)


def test_unaligned_tensors_load(masked_model, tmp_path):
    path = masked_model.copy(tmp_path) / "model.safetensors"
    data = path.read_bytes()
    end = 8 + int.from_bytes(data[:8], "little")
    path.write_bytes((end - 7).to_bytes(8, "little") + data[8:end] + b" " + data[end:])
    assert_agrees(FillMask.from_pretrained(path)(TEXT), masked_model.probabilities(TEXT))


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_linked_weights_load_from_a_folder_with_any_name(masked_model, tmp_path, link):
    folder = masked_model.copy(tmp_path / "模型 é")
    (folder / "model.safetensors").rename(tmp_path / "权重")
    link(tmp_path / "权重", folder / "model.safetensors")
    assert_agrees(FillMask.from_pretrained(folder)(TEXT), masked_model.probabilities(TEXT))


def test_shards_must_all_lie_beside_their_index(tmp_path):
    Tiny(tmp_path, shards=3)
    shard = sorted(tmp_path.glob("*.safetensors"))[1]
    shard.unlink()
    with pytest.raises(FileNotFoundError, match=f"lacks {shard.name}"):
        FillMask.from_pretrained(tmp_path)
    index = tmp_path / "model.safetensors.index.json"
    index.write_text(index.read_text().replace(shard.name, f"../{shard.name}"))
    with pytest.raises(ValueError, match="must name files that lie beside it"):
        FillMask.from_pretrained(tmp_path)


@pytest.mark.torch
def test_the_error_for_a_pickle_gives_a_command_that_converts_it(masked_model, tmp_path, monkeypatch):
    import torch

    folder = masked_model.copy(tmp_path / "old model")
    (folder / "model.safetensors").unlink()
    torch.save(masked_model.model.state_dict(), folder / "pytorch_model.bin")
    with pytest.raises(FileNotFoundError, match=r"never reads pytorch_model\.bin") as raised:
        FillMask.from_pretrained(folder)
    script, *arguments = shlex.split(str(raised.value).partition("python -c ")[2])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["convert.py", *arguments])
    (tmp_path / "convert.py").write_text(script)
    runpy.run_path("convert.py")
    assert_agrees(FillMask.from_pretrained("converted")(TEXT), masked_model.probabilities(TEXT))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"device": "gpu"}, ValueError),
        ({"precision": "float16"}, ValueError),
        ({"threads": 0}, ValueError),
        ({"devise": "cpu"}, TypeError),
    ],
)
def test_a_bad_option_is_named(masked_model, options, error):
    with pytest.raises(error, match=next(iter(options))):
        FillMask.from_pretrained(masked_model.folder, **options)
