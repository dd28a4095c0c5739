"""Tiny models with random weights, written with NumPy, and what the references compute with them."""

import json
import shutil
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase
from zlib import crc32

import numpy as np

from tests.models.recorded import recorded

WORDS = "the a cat dog sat on mat who where new york city play is in and of"
VOCAB = [
    *["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
    *dict.fromkeys([*WORDS.split(), *ascii_lowercase]),
    *("##" + letter for letter in ascii_lowercase),
    *["##ing", ".", ",", "?", "北", "京", "南"],
]
MASK, POSITIONS, WIDTH = 4, 48, 32
SIZES = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": len(VOCAB)}
#: What each family needs besides. All get the same WordPiece tokenizer.
FAMILIES = {
    "Bert": {},
    "DistilBert": {},
    "Ernie": {"use_task_id": True},
    "Electra": {"embedding_size": 20},
    "MPNet": {"max_position_embeddings": POSITIONS + 2},
    "Roberta": {"max_position_embeddings": POSITIONS + 1, "type_vocab_size": 1},
    "XLMRoberta": {"max_position_embeddings": POSITIONS + 2, "type_vocab_size": 1, "pad_token_id": 1},
    "ModernBert": {"num_hidden_layers": 4, "local_attention": 8, "cls_token_id": 2, "sep_token_id": 3},
}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")


def random_weights(name, shape, width=WIDTH):
    """No bias is 0 and no norm is 1, which would hide mistakes. `RandomState` never changes its numbers."""
    is_norm = "norm" in name.lower() and name.endswith("weight")
    return (
        np.random.RandomState(crc32(name.encode())).standard_normal(shape) * width**-0.5 + is_norm
    ).astype("f")


def write_safetensors(path, tensors, dtype="F32"):
    stored = {
        "F32": lambda values: values,
        "F16": lambda values: values.astype("<f2"),
        "BF16": lambda values: (values.view("<u4") >> 16).astype("<u2"),
    }[dtype]
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        part = stored(values).tobytes()
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": [len(data), len(data + part)]}
        data += part
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


@recorded
def skeleton(class_name, family, settings):
    """The config.json that transformers saves for a model, and the shape of each tensor."""
    import tempfile

    import transformers
    from safetensors.numpy import load_file

    config = getattr(transformers, f"{family}Config")(**settings)
    with tempfile.TemporaryDirectory() as folder:
        getattr(transformers, class_name)(config).save_pretrained(folder)
        shapes = {name: values.shape for name, values in load_file(f"{folder}/model.safetensors").items()}
        return json.loads(Path(folder, "config.json").read_text()), dict(sorted(shapes.items()))


class Tiny:
    """A model in `folder`. `head` is as in transformers' classes, and empty for a bare encoder."""

    def __init__(self, folder, head="MaskedLM", family="Bert", dtype="F32", shards=1, **settings):
        self.folder, self.class_name = Path(folder), f"{family}For{head}" if head else f"{family}Model"
        self.described = repr((self.class_name, dtype, settings))
        usual = {"hidden_dim" if family == "DistilBert" else "intermediate_size": 56, "pad_token_id": 0}
        usual |= {"max_position_embeddings": POSITIONS, "bos_token_id": 2, "eos_token_id": 3}
        config, shapes = skeleton(self.class_name, family, SIZES | usual | FAMILIES[family] | settings)
        write_json(self.folder / "config.json", config)
        width = config.get("hidden_size", WIDTH)
        self.tensors = {name: random_weights(name, shape, width) for name, shape in shapes.items()}
        self._write_weights(dtype, shards)
        inputs = ["input_ids", *["token_type_ids"] * (config.get("type_vocab_size", 0) > 1), "attention_mask"]
        tokenizer = {"tokenizer_class": "BertTokenizer", "do_lower_case": True, "model_input_names": inputs}
        limit = {"model_max_length": settings.get("max_position_embeddings", POSITIONS)}
        write_json(self.folder / "tokenizer_config.json", tokenizer | limit)
        (self.folder / "vocab.txt").write_text("".join(f"{token}\n" for token in VOCAB), encoding="utf-8")

    def _write_weights(self, dtype, shards):
        files = {name: f"model-{n % shards}.safetensors" for n, name in enumerate(self.tensors)}
        if shards == 1:
            return write_safetensors(self.folder / "model.safetensors", self.tensors, dtype)
        write_json(self.folder / "model.safetensors.index.json", {"metadata": {}, "weight_map": files})
        for file in set(files.values()):
            part = {name: values for name, values in self.tensors.items() if files[name] == file}
            write_safetensors(self.folder / file, part, dtype)

    def __repr__(self):
        return self.described

    def add(self, name, content):
        """Write one more file: JSON, or random tensors of some shapes."""
        self.described += repr((name, content))
        if name.endswith(".safetensors"):
            tensors = {key: random_weights(name + key, shape) for key, shape in content.items()}
            write_safetensors(self.folder / name, tensors)
        else:
            write_json(self.folder / name, content)
        return self

    def add_modules(self, *modules):
        """Make it a model of sentence-transformers. Each module is a kind and its config."""
        listed = [{"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.Transformer"}]
        for n, (kind, config) in enumerate(modules, 1):
            path = f"{n}_{kind}"
            listed.append(
                {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
            )
            if config:
                self.add(f"{path}/config.json", config)
        return self.add("modules.json", listed)

    def copy(self, folder, **changes):
        """The saved model in another folder, with changes to its config.json."""
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        write_json(folder / "config.json", json.loads((folder / "config.json").read_text()) | changes)
        return folder

    @cached_property
    def model(self):
        """The model in PyTorch."""
        import torch
        import transformers

        torch.set_num_threads(1)
        load = getattr(transformers, self.class_name).from_pretrained
        model, notes = load(self.folder, dtype=torch.float32, output_loading_info=True)
        assert not notes["missing_keys"]
        return model.eval().requires_grad_(False)

    @cached_property
    def tokenizer(self):
        import transformers

        return transformers.BertTokenizer.from_pretrained(self.folder)

    def probabilities(self, text):
        """A row over the vocabulary for each mask."""
        return np.array(mask_probabilities(self, text))


@recorded
def mask_probabilities(tiny, text):
    inputs = tiny.tokenizer(text, return_tensors="pt")
    return tiny.model(**inputs).logits[inputs["input_ids"] == MASK].softmax(-1)


@recorded
def span_logits(tiny, ids, types):
    """The start logits and the end logits of one sequence."""
    import torch

    inputs = {"input_ids": torch.tensor([ids]), "token_type_ids": torch.tensor([types])}
    known = {name: inputs[name] for name in tiny.tokenizer.model_input_names if name in inputs}
    return [logits[0] for logits in tiny.model(**known).values()]


@recorded
def mean_state(tiny, text):
    return tiny.model(**tiny.tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0)


@recorded
def piped(tiny, task, text, **options):
    """What a pipeline of transformers gives."""
    from transformers import pipeline

    return pipeline(task, tiny.model, tokenizer=tiny.tokenizer, device="cpu")(text, **options)


@recorded
def sentence_vectors(tiny, texts, **options):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(tiny.folder), device="cpu").encode(texts, **options)


@recorded
def cross_scores(tiny, query, documents):
    from sentence_transformers import CrossEncoder

    return CrossEncoder(str(tiny.folder), device="cpu").predict([(query, document) for document in documents])


def tiny_embedder(folder):
    pooling = {"word_embedding_dimension": WIDTH, "pooling_mode_mean_tokens": True}
    return Tiny(folder, "").add_modules(("Pooling", pooling), ("Normalize", None))


def embedder_folder(folder):
    """Write a model that pools the mean and normalises it, with 32 values and 48 positions."""
    return tiny_embedder(folder).folder
