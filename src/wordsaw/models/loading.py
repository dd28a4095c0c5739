"""Chooses among a model's files, and checks that its parts fit together."""

import os
import shlex
from typing import Any

from wordsaw.advice import OptionError
from wordsaw.hub import ModelFiles
from wordsaw.models.built import Blueprint, BuiltNetwork
from wordsaw.models.encoders.bert import Bert, DistilBert, Electra, Ernie, Roberta
from wordsaw.models.encoders.config import EXPORT, Config
from wordsaw.models.encoders.layers import Encoder
from wordsaw.models.encoders.modernbert import ModernBert
from wordsaw.models.encoders.mpnet import MPNet
from wordsaw.models.heads import Head
from wordsaw.models.runtime.checkpoint import Checkpoint
from wordsaw.models.runtime.exported import Export, ExportedNetwork
from wordsaw.models.runtime.network import Network
from wordsaw.scanner.templates import Template

USUAL_POSITIONS = 512
DATA_ENDINGS = ("_data", ".data")
#: The encoder for each `model_type`.
ENCODERS: dict[str, type[Encoder]] = {
    "bert": Bert,
    "distilbert": DistilBert,
    "ernie": Ernie,
    "electra": Electra,
    "mpnet": MPNet,
    "roberta": Roberta,
    "xlm-roberta": Roberta,
    "camembert": Roberta,
    "modernbert": ModernBert,
}


def read_encoder(config: Config) -> Encoder:
    family = config.values.get("model_type")
    if not isinstance(family, str) or family not in ENCODERS:
        raise config.refusal("model_type", f"Only {', '.join(ENCODERS)} are built from safetensors. {EXPORT}")
    return ENCODERS[family](config)


class Loader:
    """Loads the network of one model for one task."""

    def __init__(
        self, files: ModelFiles, head: Head, device: str, threads: int, int8: Template | None
    ) -> None:
        self.name, self.files, self.head = files.name, files, head
        self.device, self.threads, self.int8 = device, threads, int8

    def network(self, onnx_file: str | None, max_length: int) -> Network:
        """From the file that was named, else from safetensors, else from an ONNX file among the rest."""
        lone, config = self.files.file, self.files.json("config.json")
        self.head.check_trained(self.name, config)
        if onnx_file is not None:
            path = self._find_onnx(onnx_file)
            if path is None:
                raise FileNotFoundError(f"{self.name} has no file {onnx_file}")
            return self._exported(path, config, max_length)
        if lone and lone.lower().endswith((".onnx", ".ort")):
            return self._exported(lone, config, max_length)
        if lone and not lone.endswith(".safetensors"):
            raise self._no_weights(self.files.folder or ".")
        try:
            return self._built(config)
        except NotBuildable as refusal:
            path = None if lone else self._find_onnx("model.onnx", "onnx/model.onnx", *self._only_onnx())
            if path is None:
                raise refusal.args[0] from None
            return self._exported(path, config, max_length)

    def _built(self, config: dict[str, Any]) -> Network:
        if not config:
            raise NotBuildable(FileNotFoundError(f"{self.name} has neither a config.json nor a model.onnx"))
        try:
            encoder = read_encoder(Config(self.name, config))  # before any weights are downloaded
        except ValueError as error:
            raise NotBuildable(error) from None
        single = self.files.file or self.files.find("model.safetensors")
        paths = [single] if single else self._shards()
        if not paths:
            raise NotBuildable(self._no_weights(self.name))
        checkpoint = Checkpoint(self.name, paths, encoder.prefix)
        return BuiltNetwork(Blueprint(encoder, self.head, checkpoint), self.device, self.threads, self.int8)

    def _shards(self) -> list[str]:
        index = "model.safetensors.index.json"
        places = self.files.json(index).get("weight_map", {})
        if not isinstance(places, dict) or not all(map(_is_file_name, places.values())):
            raise ValueError(
                f"{index} of {self.name} is damaged: weight_map must name files that lie beside it"
            )
        paths = []
        for shard in sorted(set(places.values())):
            path = self.files.find(shard)
            if path is None:
                raise FileNotFoundError(f"{self.name} lacks {shard}, which its {index} lists")
            paths.append(path)
        return paths

    def _only_onnx(self) -> list[str]:
        names = os.listdir(self.files.folder) if self.files.folder else []
        found = [name for name in names if name.endswith(".onnx")]
        return found if len(found) == 1 else []

    def _find_onnx(self, *names: str) -> str | None:
        for name in names:
            if path := self.files.find(name):
                # A large export keeps its weights in a second file, which has to be downloaded too.
                any(self.files.find(name + ending) for ending in DATA_ENDINGS)
                return path
        return None

    def _exported(self, path: str, config: dict[str, Any], max_length: int) -> Network:
        if self.int8 is not None:
            raise OptionError(f"precision='int8' needs safetensors weights; {path} runs as it was exported")
        family = ENCODERS.get(str(config.get("model_type")), Encoder)
        first, rows = family.first_position(Config(self.name, config)), config.get("max_position_embeddings")
        stated = [rows - first if type(rows) is int else None, max_length]
        positions = min((n for n in stated if type(n) is int and 0 < n < 1 << 31), default=USUAL_POSITIONS)
        size = config.get("vocab_size")
        beside = [path + ending for ending in DATA_ENDINGS]
        data_files = {os.path.basename(file): file for file in beside if os.path.exists(file)}
        export = Export(path, data_files, positions, first, size if type(size) is int else None)
        return ExportedNetwork(export, self.head.exported, self.device, self.threads)

    def _no_weights(self, source: str) -> FileNotFoundError:
        script = (
            "import sys, transformers as t; [c.from_pretrained(sys.argv[1]).save_pretrained(sys.argv[2]) "
            f"for c in (t.{self.head.auto_class}, t.AutoTokenizer)]"
        )
        return FileNotFoundError(
            f"{self.name} has no safetensors or ONNX weights. wordsaw never reads pytorch_model.bin, since a "
            "pickle can run code. Convert it where torch and transformers are installed, then load the "
            f'folder "converted": python -c "{script}" {shlex.quote(source)} converted'
        )


class NotBuildable(Exception):
    """Holds the error to raise unless the model also comes as an ONNX file."""


def _is_file_name(name: object) -> bool:
    return isinstance(name, str) and name.endswith(".safetensors") and not set(name) & set("/\\:\0")
