"""The modules that turn the hidden states of a window into one vector."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordsaw.hub import ModelFiles
from wordsaw.models.encoders.config import Config
from wordsaw.models.runtime.batching import Floats
from wordsaw.models.runtime.checkpoint import Checkpoint
from wordsaw.models.tasks.modules import Module, torch_activation

Places: TypeAlias = NDArray[np.intp]

#: Each way to pool some rows, given their positions.
MODES: dict[str, Callable[[Floats, Places], Any]] = {
    "cls": lambda rows, _: rows[0],
    "max": lambda rows, _: rows.max(0),
    "mean": lambda rows, _: rows.sum(0) / len(rows),
    "mean_sqrt_len_tokens": lambda rows, _: rows.sum(0) / len(rows) ** 0.5,
    "weightedmean": lambda rows, places: np.average(rows, 0, places + 1),
    "lasttoken": lambda rows, _: rows[-1],
}
#: Older folders have a flag for each mode, and join them in the order above.
FLAGS = ("cls_token", "max_tokens", "mean_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken")


class Pooling:
    def __init__(self, config: Config, width: int) -> None:
        flagged = [
            mode
            for mode, flag in zip(MODES, FLAGS, strict=True)
            if config.flag(f"pooling_mode_{flag}", False)
        ]
        modes = config.values.get("pooling_mode") or flagged or "mean"
        self.modes = modes if isinstance(modes, list) else [modes]
        if not all(mode in list(MODES) for mode in self.modes):
            raise config.refusal("pooling_mode", f"wordsaw knows only {', '.join(MODES)}.")
        self.include_prompt, self.width = config.flag("include_prompt", True), width * len(self.modes)

    def wanted(self, length: int, prompt_end: int) -> Places:
        """The positions that are pooled, in a sequence whose prompt ends at `prompt_end`."""
        first = 0 if self.include_prompt else min(prompt_end, length - 1)
        return np.arange(first, first + 1 if self.modes == ["cls"] else length)

    def __call__(self, rows: Floats, places: Places) -> Floats:
        return np.concatenate([MODES[mode](rows, places) for mode in self.modes], dtype=np.float32)


class Projection:
    """The module Dense: a layer with an activation, and perhaps its input added."""

    def __init__(self, files: ModelFiles, module: Module, inputs: int) -> None:
        config = module.config(files)
        for key in ("module_input_name", "module_output_name"):
            config.choice(key, ("sentence_embedding",))
        if config.size("in_features", None) != inputs:
            raise config.refusal("in_features", f"The module before it gives {inputs} values.")
        self.width, self.activation = (
            config.size("out_features", None),
            torch_activation(config, "activation_function", "Tanh"),
        )
        advice = (
            ". wordsaw never reads a pickle: load the model with sentence-transformers and save it again."
        )
        path = module.path(files, "model.safetensors", advice)
        self.file, locate = path, Checkpoint(f"{module.folder} of {files.name}", [path]).locate
        self.weight = locate("linear.weight", self.width, inputs).read()
        self.bias = locate("linear.bias", self.width).read() if config.flag("bias", True) else np.float32(0)
        self.adds_input = config.flag("use_residual", False)
        resized = self.adds_input and inputs != self.width
        self.resizing = locate("residual.weight", self.width, inputs).read() if resized else None

    def __call__(self, x: Floats) -> Floats:
        y: Floats = self.activation(self.weight @ x + self.bias).astype(np.float32)
        return y + (x if self.resizing is None else self.resizing @ x) if self.adds_input else y


def lengths(vectors: Floats) -> Floats:
    """The length of each vector, but never quite 0."""
    return np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors)), np.float32(1e-12))  # type: ignore[no-any-return]


def normalized(vectors: Floats) -> Floats:
    """Scales each of `vectors` to length 1, in place."""
    vectors /= lengths(vectors)[..., None]
    return vectors
