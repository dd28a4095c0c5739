"""Damages a tiny model's weights, config and modules. Each must be refused clearly, or run."""

import json
import math
import os
import sys
import tempfile
from copy import deepcopy
from pathlib import Path
from random import Random

from loop import fuzz

import wordsaw
from wordsaw.models.encoders.config import REFUSED

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.models.tiny import FAMILIES, VOCAB, WIDTH, Tiny

TOKENIZER = wordsaw.Tokenizer(VOCAB, model_input_names=["input_ids"])
ODD = [None, True, False, 0, 1, 2, 3, 4, 16, -1, 2**31 - 1, 2**31, 2**64, 10**400, 1.5, 1e-50, float("nan")]
ODD += ["", "F16", "BF16", "I64", "relu", "bert", "distilbert", "\ud800", [], {}, [WIDTH], [0, 0], [[1]]]
KEYS = ["model_type", "tie_word_embeddings", "id2label", "problem_type", "sentence_transformers", *REFUSED]
#: For each task: its head, the settings that the tests recorded it with, and its scores for some texts.
TASKS = {
    "FillMask": ("MaskedLM", {}, lambda fill, texts: [p.score for masks in fill(texts) for p in masks[0]]),
    "QuestionAnswerer": (
        "QuestionAnswering",
        {},
        lambda answer, texts: [found.score for found in answer("a", texts, doc_stride=1)],
    ),
    "Embedder": ("", {}, lambda embed, texts: embed(texts, prompt_name="query").ravel()),
    "Classifier": (
        "SequenceClassification",
        {"num_labels": 3},
        lambda classify, texts: [label.score for row in classify(texts, "a") for label in row],
    ),
    "Reranker": (
        "SequenceClassification",
        {"num_labels": 1},
        lambda rerank, texts: rerank.scores(texts, query="a"),
    ),
    "EntityRecognizer": (
        "TokenClassification",
        {"id2label": dict(enumerate(["B-PER", "I-PER", "B-LOC", "I-LOC"]))},
        lambda entities, texts: [found.score for row in entities(texts) for found in row],
    ),
}


def sound_model(random: Random, task: str, folder: Path) -> None:
    head, settings, _ = TASKS[task]
    family = "Bert" if task == "Reranker" else random.choice(list(FAMILIES))
    tiny = Tiny(folder, head, family, random.choice(["F32", "F32", "F16", "BF16"]), **settings)
    if task == "Embedder":
        dense = {
            "in_features": WIDTH,
            "out_features": 4,
            "bias": False,
            "activation_function": "torch.nn.Tanh",
        }
        tiny.add_modules(("Pooling", {"pooling_mode": ["mean"], "include_prompt": False}), ("Dense", dense))
        tiny.add("2_Dense/model.safetensors", {"linear.weight": (4, WIDTH)})
        tiny.add("sentence_bert_config.json", {"max_seq_length": 20, "do_lower_case": True})
        prompts = {"prompts": {"query": "a "}, "default_prompt_name": "query", "truncate_dim": 3}
        tiny.add("config_sentence_transformers.json", prompts)


def damage(random: Random, tree: dict | list) -> None:
    """Change or remove one value, at any depth."""
    key = random.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
    if isinstance(tree[key], (dict, list)) and tree[key] and random.random() < 0.8:
        damage(random, tree[key])
    elif random.random() < 0.2:
        del tree[key]
    else:
        tree[key] = (
            tree[key] + random.randint(-4, 4)
            if type(tree[key]) is int and random.random() < 0.5
            else deepcopy(random.choice(ODD))
        )


def damage_json(random: Random, text: bytes) -> bytes:
    tree = json.loads(text)
    if isinstance(tree, dict) and random.random() < 0.2:
        tree[random.choice(KEYS)] = deepcopy(random.choice(ODD))
    elif tree:
        damage(random, tree)
    return json.dumps(tree).encode()


def damage_weights(random: Random, sound: bytes) -> bytes:
    if random.random() < 0.6:
        end = 8 + int.from_bytes(sound[:8], "little")
        header = damage_json(random, sound[8:end])
        return len(header).to_bytes(8, "little") + header + sound[end:]
    data = bytearray(sound)
    for _ in range(random.choice([1, 5])):
        place = random.randrange(random.choice([8, len(data)]))
        data[place : place + random.choice([1, 1, 1, 0, 7])] = random.randbytes(1)
    return bytes(data[: random.randrange(len(data)) if random.random() < 0.1 else None])


def case(random: Random) -> None:
    with tempfile.TemporaryDirectory() as folder:
        task = random.choice(list(TASKS))
        sound_model(random, task, Path(folder))
        files = sorted(
            path for path in Path(folder).rglob("*.*") if not path.name.startswith(("vocab", "token"))
        )
        for path in random.sample(files, random.choice([0, 1, 1, 2])):
            spoil = damage_json if path.suffix == ".json" else damage_weights
            path.write_bytes(spoil(random, path.read_bytes()))
        options = {"threads": random.choice([1, 2]), "precision": random.choice(["float32", "int8"])}
        texts = ["a bb [MASK] " + "b " * random.randrange(70) for _ in range(random.choice([1, 12]))]
        try:
            with getattr(wordsaw, task).from_pretrained(folder, tokenizer=TOKENIZER, **options) as model:
                scores = TASKS[task][2](model, texts)
        except (ValueError, FileNotFoundError) as error:
            named = folder, os.path.realpath(folder), "max_length", "window"
            assert any(name in str(error) for name in named), f"names no cause: {error!r}"
        else:
            assert all(map(math.isfinite, scores)), scores


if __name__ == "__main__":
    fuzz(case)
