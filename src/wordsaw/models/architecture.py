"""Reads config.json, and refuses whatever the graph would not compute exactly."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

Head: TypeAlias = Literal["fill-mask", "question-answering"]

#: ONNX Runtime's operator for each activation of transformers that it has.
ACTIVATIONS = {
    "gelu": "com.microsoft.Gelu",
    "gelu_new": "com.microsoft.FastGelu",
    "gelu_pytorch_tanh": "com.microsoft.FastGelu",
    "relu": "Relu",
}


class Names(NamedTuple):
    """What a family of models calls its tensors."""

    layer: str
    attention: tuple[str, str, str]  # query, key, value
    projection: str
    attention_norm: str
    up: str
    down: str
    output_norm: str
    transform: str
    transform_norm: str
    decoder: str


NAMES = {
    "bert": Names(
        layer="encoder.layer.{}.",
        attention=("attention.self.query", "attention.self.key", "attention.self.value"),
        projection="attention.output.dense",
        attention_norm="attention.output.LayerNorm",
        up="intermediate.dense",
        down="output.dense",
        output_norm="output.LayerNorm",
        transform="cls.predictions.transform.dense",
        transform_norm="cls.predictions.transform.LayerNorm",
        decoder="cls.predictions.decoder",
    ),
    "distilbert": Names(
        layer="transformer.layer.{}.",
        attention=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        projection="attention.out_lin",
        attention_norm="sa_layer_norm",
        up="ffn.lin1",
        down="ffn.lin2",
        output_norm="output_layer_norm",
        transform="vocab_transform",
        transform_norm="vocab_layer_norm",
        decoder="vocab_projector",
    ),
}
#: The key of each size in config.json, and transformers' default for it.
SHARED_SIZES = {"vocabulary": ("vocab_size", 30522), "positions": ("max_position_embeddings", 512)}
SIZES = {
    "bert": {
        "width": ("hidden_size", 768),
        "inner_width": ("intermediate_size", 3072),
        "layers": ("num_hidden_layers", 12),
        "heads": ("num_attention_heads", 12),
        "token_types": ("type_vocab_size", 2),
    },
    "distilbert": {
        "width": ("dim", 768),
        "inner_width": ("hidden_dim", 3072),
        "layers": ("n_layers", 6),
        "heads": ("n_heads", 12),
    },
}
#: Settings that change the computation unless they are absent, empty or false.
REFUSED = ("is_decoder", "add_cross_attention", "pruned_heads", "quantization_config", "auto_map")


class Architecture(NamedTuple):
    names: Names
    activation: str
    epsilon: float
    tied: bool
    vocabulary: int
    positions: int
    width: int
    inner_width: int
    layers: int
    heads: int
    token_types: int = 0  # DistilBERT has none


def read_architecture(name: str, config: Mapping[str, Any]) -> Architecture:
    """The model that `config` describes."""

    def refusal(key: str, reason: str) -> ValueError:
        return ValueError(f"cannot run {name}: its config.json has {key}={config.get(key)!r:.80}. {reason}")

    export = "Export the model to ONNX and load that file."
    family = config.get("model_type")
    if not isinstance(family, str) or family not in NAMES:
        raise refusal("model_type", f"Only bert and distilbert are built from safetensors. {export}")
    for key in REFUSED:
        if config.get(key):
            raise refusal(key, f"wordsaw does not compute that. {export}")
    if config.get("position_embedding_type") not in (None, "absolute"):
        raise refusal("position_embedding_type", f"Only absolute positions are computed. {export}")
    activation_key = "hidden_act" if family == "bert" else "activation"
    activation = config.get(activation_key, "gelu")
    if not isinstance(activation, str) or activation not in ACTIVATIONS:
        raise refusal(activation_key, f"Only {', '.join(ACTIVATIONS)} are computed. {export}")
    epsilon = config.get("layer_norm_eps", 1e-12) if family == "bert" else 1e-12
    if type(epsilon) not in (int, float) or not 0 <= epsilon <= 1:
        raise refusal("layer_norm_eps", "It must be a number from 0 to 1.")

    sizes = {}
    for size, (key, default) in (SHARED_SIZES | SIZES[family]).items():
        sizes[size] = config.get(key, default)
        if type(sizes[size]) is not int or not 0 < sizes[size] < 1 << 31:
            raise refusal(key, "It must be a positive whole number.")
    if sizes["width"] % sizes["heads"]:
        raise refusal(SIZES[family]["heads"][0], f"It must divide the width, {sizes['width']}.")
    tied = bool(config.get("tie_word_embeddings", True))
    return Architecture(NAMES[family], ACTIVATIONS[activation], float(epsilon), tied, **sizes)
