"""Reads config.json, and refuses whatever a graph would not compute exactly."""

from collections.abc import Mapping, Sequence
from typing import Any

from wordsaw.models.runtime.dense import Activation

GELU, RELU, TANH = Activation("com.microsoft.Gelu", -0.1701), Activation("Relu", 0), Activation("Tanh", -1)
#: By their names in transformers.
ACTIVATIONS = {
    "gelu": GELU,
    **dict.fromkeys(("gelu_new", "gelu_pytorch_tanh"), GELU._replace(operator="com.microsoft.FastGelu")),
    "relu": RELU,
    **dict.fromkeys(("silu", "swish"), Activation("com.microsoft.QuickGelu", -0.2785, {"alpha": 1.0})),
}
#: Settings that change the computation unless they are absent, empty or false.
REFUSED = ("is_decoder", "add_cross_attention", "pruned_heads", "quantization_config", "auto_map")
EXPORT = "Export the model to ONNX and load that file."


class Config:
    """The values in a file of settings. Each method takes the reference's default for a missing key."""

    def __init__(self, model: str, values: Mapping[str, Any], file: str = "config.json") -> None:
        self.model, self.values, self.file = model, values, file

    def refusal(self, key: str, reason: str) -> ValueError:
        found = f"{key}={self.values.get(key)!r:.80}"
        return ValueError(f"cannot run {self.model}: its {self.file} has {found}. {reason}")

    def check_plain(self) -> None:
        """Refuse the settings that make an encoder into something else."""
        for key in REFUSED:
            if self.values.get(key):
                raise self.refusal(key, f"wordsaw does not compute that. {EXPORT}")

    def size(self, key: str, default: int | None, least: int = 1) -> int:
        size = self.values.get(key, default)
        if type(size) is not int or not least <= size < 1 << 31:
            raise self.refusal(key, f"It must be a whole number of at least {least}.")
        return size

    def heads(self, key: str, default: int, width: int) -> int:
        heads = self.size(key, default)
        if width % heads:
            raise self.refusal(key, f"It must divide the width, {width}.")
        return heads

    def number(self, key: str, default: float, least: float = 0, most: float = 1) -> float:
        number = self.values.get(key, default)
        if type(number) not in (int, float) or not least <= number <= most:
            raise self.refusal(key, f"It must be a number from {least:g} to {most:g}.")
        return float(number)

    def flag(self, key: str, default: bool) -> bool:
        return bool(self.values.get(key, default))

    def choice(self, key: str, choices: Sequence[str]) -> str:
        """The first of `choices` is the default."""
        chosen = self.values.get(key) or choices[0]
        if chosen not in choices:
            raise self.refusal(key, f"wordsaw knows only {', '.join(choices)}.")
        return str(chosen)

    def activation(self, key: str) -> Activation:
        name = self.values.get(key, "gelu")
        if not isinstance(name, str) or name not in ACTIVATIONS:
            raise self.refusal(key, f"Only {', '.join(ACTIVATIONS)} are computed. {EXPORT}")
        return ACTIVATIONS[name]
