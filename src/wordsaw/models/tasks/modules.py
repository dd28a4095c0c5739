"""Reads what sentence-transformers saves beside an encoder: its modules, prompts and limits."""

import json
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from wordsaw.advice import OptionError
from wordsaw.hub import ModelFiles, read_text
from wordsaw.models.encoders.config import Config
from wordsaw.models.runtime.batching import Floats
from wordsaw.models.tasks.scores import sigmoid
from wordsaw.scanner.engine import Engine
from wordsaw.scanner.pipeline import bert_steps
from wordsaw.unicode.steps import Lowercase, Step

SETTINGS = "config_sentence_transformers.json"
#: The encoder's settings are in `sentence_*_config.json`, which once was named for its family.
FAMILIES = ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
#: Where a model has the prompt for documents.
DOCUMENT_PROMPTS = ("document", "passage", "corpus")
#: By the name of PyTorch's class.
TORCH_ACTIVATIONS: dict[str, Callable[[Floats], Any]] = {
    "Identity": lambda x: x,
    "Tanh": np.tanh,
    "Sigmoid": sigmoid,
    "ReLU": lambda x: np.maximum(x, 0),
    "SiLU": lambda x: x * sigmoid(x),
    "GELU": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
}


class Module(NamedTuple):
    """An entry of modules.json. `kind` is the last part of its type."""

    kind: str
    folder: str

    def file(self, name: str) -> str:
        return f"{self.folder}/{name}" if self.folder else name

    def path(self, files: ModelFiles, name: str, advice: str = "") -> str:
        """That of a file which the module cannot do without."""
        path = files.find(self.file(name))
        if path is None:
            raise FileNotFoundError(
                f"{files.name} lacks {self.file(name)}, which its modules.json calls for{advice}"
            )
        return path

    def config(self, files: ModelFiles, name: str = "config.json") -> Config:
        if self.kind in ("Pooling", "Dense"):
            self.path(files, name)
        return Config(files.name, files.json(self.file(name)), self.file(name))


def read_modules(files: ModelFiles, known: tuple[str, ...]) -> list[Module]:
    """The encoder, and then any of the `known` kinds of module. Without the file, just the encoder."""
    path = files.find("modules.json")
    try:
        entries = json.loads(read_text(path)) if path else [{"type": "sentence_transformers.Transformer"}]
        listed = [(entry["type"].split("."), entry.get("path", "")) for entry in entries]
        inside = all(
            not {"", ".."} & set(folder.replace("\\", "/").split("/")) for _, folder in listed if folder
        )
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        inside = False
    if not inside or not listed:
        raise ValueError(f"modules.json of {files.name} is damaged: it must list types, and paths inside it")
    for place, (name, _) in enumerate(listed):
        allowed = (*known, "Dropout") if place else ("Transformer",)
        if name[0] != "sentence_transformers" or name[-1] not in allowed:
            raise ValueError(
                f"cannot run {files.name}: its modules.json has {'.'.join(name)}. "
                f"wordsaw computes only {', then '.join(('Transformer', *known))}."
            )
    return [Module(name[-1], folder or "") for name, folder in listed if name[-1] != "Dropout"]


class EncoderSettings:
    """What the first module and the model as a whole say about reading a text."""

    def __init__(self, files: ModelFiles, encoder: Module, task: str) -> None:
        names = (f"sentence_{family}_config.json" for family in FAMILIES if files.find("modules.json"))
        found = next((name for name in names if files.find(encoder.file(name))), None)
        self.encoder = config = encoder.config(files, found) if found else Config(files.name, {})
        config.choice("transformer_task", (task,))
        for key in ("query_length", "document_length"):
            if config.values.get(key):
                raise config.refusal(key, "wordsaw reads queries and documents with one length.")
        self.model = Module("", "").config(files, SETTINGS)
        prompts = self.model.values.get("prompts") or {}
        if not isinstance(prompts, dict) or not all(isinstance(text or "", str) for text in prompts.values()):
            raise self.model.refusal("prompts", "It must give a text for each name.")
        self.prompts: dict[str, str] = {name: text or "" for name, text in prompts.items()}
        self.default_prompt = self.prompts.get(self.model.choice("default_prompt_name", ("", *prompts)), "")

    def max_length(self, usual: int, positions: int) -> int:
        stated = self.encoder.values.get("max_seq_length")
        return usual if stated is None else min(self.encoder.size("max_seq_length", None), positions)

    def engine(self, engine: Engine) -> Engine:
        """`engine`, made to lower the case if the module asks for that."""
        pipeline = engine.pipeline
        if not self.encoder.flag("do_lower_case", False) or pipeline.lowers_case:
            return engine
        steps: tuple[Step, ...] = Lowercase(), *pipeline.normalizers
        if switches := pipeline.switches:  # BERT's own normaliser can do it
            steps, _ = bert_steps(switches._replace(lower_case=True))
        return Engine(pipeline._replace(normalizers=steps))

    def prompt(self, prompt: str | None, name: str | None) -> str:
        """What goes before each text."""
        if prompt is not None:
            if not isinstance(prompt, str):
                raise TypeError(f"prompt must be a str, not {type(prompt).__name__}")
            return prompt
        if name is None:
            return self.default_prompt
        known = {"query": "", "document": ""} | self.prompts  # any model takes these two names
        known["document"] = next(filter(None, map(self.prompts.get, DOCUMENT_PROMPTS)), "")
        if name not in known:
            raise OptionError(f"prompt_name must be one of {', '.join(map(repr, known))}, not {name!r}")
        return known[name]


def torch_activation(config: Config, key: str, default: str) -> Callable[[Floats], Any]:
    """The function that a setting names by its class in PyTorch."""
    path = str(config.values.get(key) or f"torch.nn.{default}")
    name = path.rpartition(".")[2]
    if not path.startswith("torch.") or name not in TORCH_ACTIVATIONS:
        raise config.refusal(key, f"wordsaw computes only PyTorch's {', '.join(TORCH_ACTIVATIONS)}.")
    return TORCH_ACTIVATIONS[name]
