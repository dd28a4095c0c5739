"""What every task has: loading by name, a tokenizer, a device, and an end."""

import os
from typing import Any, ClassVar, Self

from wordsaw.columns.threads import thread_count
from wordsaw.hub import HUB_OPTIONS, ModelFiles
from wordsaw.models import runtime
from wordsaw.models.architecture import Head
from wordsaw.models.loading import Loader, check_vocabulary
from wordsaw.models.network import Network
from wordsaw.tokenizer.tokenizer import Tokenizer


class Model:
    """A network with its tokenizer. One model can serve several threads at once."""

    head: ClassVar[Head]
    _recipe: tuple[str, dict[str, Any]]

    def __init__(self, network: Network, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self._network = network
        self._state = tokenizer.engine  # tokens that are added later have no weights
        check_vocabulary(network, len(self._state.tokens))

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike[str],
        *,
        device: str = "auto",
        threads: int | None = None,
        precision: str = "float32",
        tokenizer: Tokenizer | str | os.PathLike[str] | None = None,
        onnx_file: str | None = None,
        **hub_options: Any,
    ) -> Self:
        """Load a Hugging Face model by name, a folder, or an .onnx or .safetensors file.

        `device` is "auto", "cpu" or "cuda". `precision="int8"` is faster on a CPU, and not exact. `tokenizer`
        replaces the one that lies with the model. `onnx_file` chooses an export among the model's files.
        `hub_options` are those of `Tokenizer.from_pretrained`, such as `revision` and `cache_dir`.
        """
        if precision not in ("float32", "int8"):
            raise ValueError(f"precision must be 'float32' or 'int8', not {precision!r}")
        for option in hub_options.keys() - HUB_OPTIONS:
            raise TypeError(f"from_pretrained() got an unexpected keyword argument {option!r}")
        int8 = precision == "int8"
        options = {"device": device, "threads": threads, "precision": precision, "onnx_file": onnx_file}
        device, threads = runtime.choose_device(device, int8), thread_count(threads)
        files = ModelFiles(name, **hub_options)
        if not isinstance(tokenizer, Tokenizer):
            tokenizer = _load_tokenizer(tokenizer, files, hub_options)
        network = Loader(files, cls.head, device, threads, int8).network(
            onnx_file, tokenizer.model_max_length
        )
        model = cls(network, tokenizer)
        model._recipe = os.path.abspath(name) if os.path.exists(name) else files.name, options | hub_options
        return model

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

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds how to load the model, not its weights or the hub's token."""
        self._network.check_open()
        name, options = self._recipe
        options = options | {"tokenizer": self.tokenizer, "token": None, "force_download": False}
        return _load, (type(self), name, options)

    def __repr__(self) -> str:
        status = "closed" if self._network.closed else self.device
        return f"<{type(self).__name__} {self._network.name}, {status}>"


def _load_tokenizer(
    source: str | os.PathLike[str] | None, files: ModelFiles, hub_options: dict[str, Any]
) -> Tokenizer:
    if source is not None:
        shared = {key: value for key, value in hub_options.items() if key not in ("revision", "subfolder")}
        return Tokenizer.from_pretrained(source, **shared)
    if files.file is None:
        return Tokenizer(files)
    if not (files.find("tokenizer.json") or files.find("vocab.txt")):
        raise FileNotFoundError(
            f"no tokenizer lies beside {files.name}. Name its model or folder as tokenizer=."
        )
    return Tokenizer.from_pretrained(files.folder or ".")


def _load(task: type[Model], name: str, options: dict[str, Any]) -> Model:
    return task.from_pretrained(name, **options)
