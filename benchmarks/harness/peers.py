"""The tokenizers that more than one area loads, each from the same local files."""

from typing import Any

from benchmarks.harness.cache import Environment, tokenizer_folder

UNCASED, CASED = "google-bert/bert-base-uncased", "google-bert/bert-base-cased"
CHINESE, MULTILINGUAL = "google-bert/bert-base-chinese", "google-bert/bert-base-multilingual-cased"
#: transformers needs tokenizers 0.23, so the faster 1.0 lives apart.
TOKENIZERS_1 = Environment("tokenizers-1", ("tokenizers==1.0.1", "numpy", "pyarrow"))


def tokenizer_file(model: str) -> str:
    return str(tokenizer_folder(model) / "tokenizer.json")


def load_wordsaw(model: str) -> Any:
    from wordsaw import Tokenizer

    return Tokenizer.from_pretrained(tokenizer_folder(model))


def load_nanotoken(model: str) -> Any:
    from nanotoken import Tokenizer

    return Tokenizer(tokenizer_file(model))


def load_tokie(model: str) -> Any:
    from tokie import Tokenizer

    return Tokenizer.from_json(tokenizer_file(model))


def load_tokenizers(model: str, threads: int = 1) -> Any:
    """For an engine with `environment=TOKENIZERS_1`."""
    from tokenizers import Tokenizer, set_max_threads

    set_max_threads(threads)
    return Tokenizer.from_file(tokenizer_file(model)).compile()


def load_transformers(model: str) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(tokenizer_folder(model))
