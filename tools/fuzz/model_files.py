"""Damages a small model's safetensors header, weights and config. Each must be refused clearly, or run."""

import json
import os
import tempfile
from copy import deepcopy
from pathlib import Path
from random import Random

import numpy as np
from loop import fuzz

from wordsaw import FillMask, QuestionAnswerer, Tokenizer
from wordsaw.models.architecture import NAMES, REFUSED, SHARED_SIZES, SIZES

TOKENIZER = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b", "##b"])
WIDTH = 8  # also the size of the vocabulary and of everything else, so that damage often still fits
ODD = [None, True, False, 0, 1, 2, 3, 4, 16, -1, 2**31 - 1, 2**31, 2**64, 10**400, 1.5, 1e-50, float("nan")]
ODD += ["", "F16", "BF16", "I64", "relu", "bert", "distilbert", "\ud800", [], {}, [WIDTH], [0, 0], [[1]]]
KEYS = ["model_type", "hidden_act", "activation", "layer_norm_eps", "tie_word_embeddings", *REFUSED]


def sound_model(random: Random) -> tuple[dict, dict, bytes]:
    """A config, a header and the weights."""
    family = random.choice(list(NAMES))
    names = NAMES[family]
    config = {key: WIDTH for key, _ in (SHARED_SIZES | SIZES[family]).values()}
    config |= {"model_type": family, SIZES[family]["layers"][0]: 1, SIZES[family]["heads"][0]: 2}
    layer = names.layer.format(0)
    dense = [layer + name for name in (*names.attention, names.projection, names.up, names.down)]
    norms = [
        layer + names.attention_norm,
        layer + names.output_norm,
        names.transform_norm,
        "embeddings.LayerNorm",
    ]
    dense += [
        names.transform,
        names.decoder,
        *(f"embeddings.{kind}_embeddings" for kind in ("word", "position", "token_type")),
    ]
    shapes = {f"{name}.weight": [WIDTH] * (2 if name in dense else 1) for name in dense + norms}
    shapes |= {f"{name}.bias": [WIDTH] for name in dense + norms}
    shapes |= {"qa_outputs.weight": [2, WIDTH], "qa_outputs.bias": [2]}
    header, weights, values = {}, b"", np.random.default_rng(random.getrandbits(32))
    mixed = random.random() < 0.3
    for name, shape in shapes.items():
        half = mixed and random.random() < 0.3
        data = values.standard_normal(shape).astype("f2" if half else "f4").tobytes()
        dtype = random.choice(["F16", "BF16"]) if half else "F32"
        header[name] = {
            "dtype": dtype,
            "shape": shape,
            "data_offsets": [len(weights), len(weights) + len(data)],
        }
        weights += data
    return config, header, weights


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


def write_model(random: Random, folder: Path) -> None:
    config, header, weights = sound_model(random)
    for _ in range(random.choice([0, 1, 1, 2])):
        if random.random() < 0.2:
            config[random.choice(KEYS)] = deepcopy(random.choice(ODD))
        else:
            damage(random, random.choice([config, header]))
    text = json.dumps(header).encode()
    data = bytearray(len(text).to_bytes(8, "little") + text + weights)
    for _ in range(random.choice([0, 0, 0, 1, 5])):
        place = random.randrange(random.choice([8, len(data)]))
        data[place : place + random.choice([1, 1, 1, 0, 7])] = random.randbytes(1)
    (folder / "model.safetensors").write_bytes(
        data[: random.randrange(len(data)) if random.random() < 0.05 else None]
    )
    (folder / "config.json").write_text(json.dumps(config))


def case(random: Random) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_model(random, Path(folder))
        task, count = random.choice([FillMask, QuestionAnswerer]), random.choice([1, 40])
        options = {"tokenizer": TOKENIZER, "threads": 1, "precision": random.choice(["float32", "int8"])}
        try:
            with task.from_pretrained(folder, **options) as model:
                if task is FillMask:
                    scores = [p.score for (mask,) in model(["a bb [MASK] b a a a"] * count) for p in mask]
                else:
                    scores = [found.score for found in model("a", ["a bb b a a"] * count, doc_stride=1)]
        except (ValueError, FileNotFoundError) as error:
            assert folder in str(error) or os.path.realpath(folder) in str(error), f"names no file: {error!r}"
        else:
            assert scores and all(0 <= score <= 1 for score in scores), scores


if __name__ == "__main__":
    fuzz(case)
