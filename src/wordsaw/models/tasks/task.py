"""What every task has: loading by name, a tokenizer, a device, and an end."""

import os
from typing import Any, ClassVar, Literal, Self, TypedDict, Unpack

from wordsaw.advice import OptionError
from wordsaw.checks import one_of, within
from wordsaw.columns.threads import thread_count
from wordsaw.hub import HUB_OPTIONS, ModelFiles
from wordsaw.models.heads import Head
from wordsaw.models.loading import Loader
from wordsaw.models.runtime.network import Network
from wordsaw.models.runtime.session import choose_device
from wordsaw.models.tasks.framing import Framer
from wordsaw.tokenizer.tokenizer import Tokenizer

PICKLE_VERSION = 1


class HubOptions(TypedDict, total=False):
    cache_dir: str | os.PathLike[str] | None
    force_download: bool
    local_files_only: bool
    revision: str | None
    subfolder: str | None
    token: str | bool | None


class Recipe(TypedDict):
    """How to load a model again."""

    version: int
    name: str
    options: dict[str, Any]


class Task:
    """A network with its tokenizer. One model can serve several threads at once."""

    head: ClassVar[Head]
    _recipe: Recipe

    def __init__(self, network: Network, tokenizer: Tokenizer, files: ModelFiles) -> None:
        self.tokenizer = tokenizer
        self._network = network
        self._engine = tokenizer.engine  # tokens that are added later have no weights
        # As in transformers, a model gets token types only if its tokenizer gives them.
        self._typed = "token_type_ids" in tokenizer.model_input_names
        #: The most tokens that the model reads at once, with the special ones.
        self.max_length: int = min(network.positions, tokenizer.model_max_length)
        if not network.accepts(self._engine.next_id - 1):
            raise _misfit(network, tokenizer)

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike[str],
        *,
        device: Literal["auto", "cpu", "cuda"] = "auto",
        threads: int | None = None,
        precision: Literal["float32", "int8"] = "float32",
        tokenizer: Tokenizer | str | os.PathLike[str] | None = None,
        onnx_file: str | None = None,
        **hub_options: Unpack[HubOptions],
    ) -> Self:
        """Load a Hugging Face model by name, a folder, or an .onnx or .safetensors file.

        `precision="int8"` is faster on a CPU, and not exact. `tokenizer` replaces the one that lies with the
        model. `onnx_file` chooses an export among the model's files. `hub_options` are those of
        `Tokenizer.from_pretrained`, such as `revision` and `cache_dir`.
        """
        int8 = one_of(("float32", "int8"), "precision", precision) == "int8"
        for option in hub_options.keys() - HUB_OPTIONS:
            raise TypeError(f"from_pretrained() got an unexpected keyword argument {option!r}")
        chosen, cores = choose_device(device, int8), thread_count(threads)
        files = all_files = ModelFiles(name, **hub_options)
        if folder := cls._encoder_folder(files):
            subfolder = "/".join(filter(None, (hub_options.get("subfolder"), folder)))
            files = ModelFiles(name, **hub_options | {"subfolder": subfolder})
        given = (
            tokenizer if isinstance(tokenizer, Tokenizer) else _load_tokenizer(tokenizer, files, hub_options)
        )
        template = given.engine.templates.single if int8 else None
        network = Loader(files, cls.head, chosen, cores, template).network(onnx_file, given.model_max_length)
        if tokenizer is not None:
            _check_belongs(network, given, files)
        task = cls(network, given, all_files)
        options = {"device": device, "threads": threads, "precision": precision, "onnx_file": onnx_file}
        source = os.path.abspath(name) if os.path.exists(name) else files.name
        task._recipe = Recipe(version=PICKLE_VERSION, name=source, options={**options, **hub_options})
        return task

    @classmethod
    def _encoder_folder(cls, files: ModelFiles) -> str:
        """Where among the model's files its encoder and tokenizer lie."""
        return ""

    @property
    def device(self) -> str:
        """Where the model runs: "cpu" or "cuda"."""
        return self._network.device

    def close(self) -> None:
        """Free the model's memory and files. Calling it afterwards is an error."""
        self._network.close()

    def __enter__(self) -> Self:
        self._network.check_open()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __getstate__(self) -> Recipe:
        """A pickle holds how to load the model, not its weights or the Hub's token."""
        self._network.check_open()
        changes = {"tokenizer": self.tokenizer, "token": None, "force_download": False}
        return {**self._recipe, "options": self._recipe["options"] | changes}

    def __setstate__(self, recipe: Recipe) -> None:
        if recipe["version"] > PICKLE_VERSION:
            raise ValueError("this model was pickled by a newer wordsaw. Upgrade wordsaw to open it.")
        vars(self).update(vars(self.from_pretrained(recipe["name"], **recipe["options"])))

    def __repr__(self) -> str:
        status = "closed" if self._network.closed else self.device
        return f"<{type(self).__name__} {self._network.name}, {status}>"

    def _window_size(self, framer: Framer) -> int:
        self._network.check_open()
        return within(framer.size + 2, self._network.positions, "max_length", self.max_length)

    def _framer(self, pair: bool = False) -> Framer:
        network, templates = self._network, self._engine.templates
        template = templates.pair if pair else templates.single
        if network.positions < template.size + 1 + pair:
            raise ValueError(f"{network.name} has too few positions for any text: {network.positions}")
        if self._typed and network.token_types and max(template.types(1, int(pair))) >= network.token_types:
            rows = f"type_vocab_size={network.token_types}"
            raise ValueError(f"the tokenizer marks a second text, but {network.name} has {rows}")
        return Framer(template, self._typed)


def _has_tokenizer(files: ModelFiles) -> bool:
    return any(map(files.find, ("tokenizer.json", "vocab.txt", "vocab.json")))


def _own_tokenizer(files: ModelFiles) -> Tokenizer:
    return Tokenizer.from_pretrained(files.folder or ".") if files.file else Tokenizer(files)


def _load_tokenizer(source: str | os.PathLike[str] | None, files: ModelFiles, hub: HubOptions) -> Tokenizer:
    if source is not None:
        shared: Any = {key: value for key, value in hub.items() if key not in ("revision", "subfolder")}
        return Tokenizer.from_pretrained(source, **shared)
    if files.file and not _has_tokenizer(files):
        raise FileNotFoundError(f"no tokenizer lies beside {files.name}. Name one with the tokenizer option.")
    return _own_tokenizer(files)


def _check_belongs(network: Network, tokenizer: Tokenizer, files: ModelFiles) -> None:
    """Refuse a tokenizer that is much smaller than the model's own. Spare rows alone prove nothing."""
    size = tokenizer.engine.next_id
    most = size + max(7, size // 50)
    if (network.vocabulary or 0) > most and _has_tokenizer(files):
        try:
            own = _own_tokenizer(files).engine.next_id
        except ValueError:  # which may be why another was passed
            return
        if own > most:
            raise _misfit(network, tokenizer)


def _misfit(network: Network, tokenizer: Tokenizer) -> OptionError:
    return OptionError(
        f"the vocabulary does not fit {network.name}: the tokenizer has {tokenizer.engine.next_id} tokens "
        f"and the model has {network.vocabulary or 'fewer'}. Pass the model's own tokenizer as tokenizer=."
    )


def load_released(task: type[Task], name: str, options: dict[str, Any]) -> Task:
    """What a model's pickle of wordsaw 0.1.0 calls."""
    return task.from_pretrained(name, **options)
