"""Loading BPE and Unigram.

The time from a local file to the first ids in a new process, once the library is imported, and the resident
memory that this adds. sentencepiece reads its own `.model`, and the others read tokenizer.json.
"""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from benchmarks.cells.tokenizer import SENTENCE, resident_megabytes
from benchmarks.harness.cache import Environment
from benchmarks.harness.cell import Cell, Engine, Figure
from benchmarks.harness.peers import tokenizer_file

ROBERTA, XLM_ROBERTA = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
QUICK_LOADERS = Environment("quick-loaders", ("gigatoken==0.10.0", "splintr-rs==0.22.0", "numpy", "pyarrow"))
#: For each library, the name that loads a file and the environment that has it.
LOADERS = {
    "wordsaw": ("Tokenizer", None),
    "gigatoken": ("Tokenizer", QUICK_LOADERS),
    "splintr": ("from_json", QUICK_LOADERS),
    "sentencepiece": ("SentencePieceProcessor", None),
}


def sentencepiece_file(model: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    name = "sentencepiece.bpe.model"
    return str(try_to_load_from_cache(model, name) or hf_hub_download(model, name))


def cost(library: str, model: str, reading: Callable[[], float]) -> float:
    """How much `reading` grows while the library loads the model and encodes a sentence."""
    path = sentencepiece_file(model) if library == "sentencepiece" else tokenizer_file(model)
    import_module("numpy")
    load: Any = getattr(import_module(library), LOADERS[library][0])
    before = reading()
    tok = load(path)
    tok.encode(SENTENCE)
    return reading() - before


def milliseconds() -> float:
    return 1000 * time.perf_counter()


def cell(label: str, model: str, peers: list[str], reading: Callable[[], float], unit: str) -> Cell:
    engines = [
        Engine(name, partial(cost, name, model, reading), environment=LOADERS[name][1])
        for name in ("wordsaw", *peers)
    ]
    return Figure(label, engines, unit=unit)


CELLS = [
    cell("Loading RoBERTa", ROBERTA, ["splintr", "gigatoken"], milliseconds, "ms"),
    cell("Memory of RoBERTa, once loaded", ROBERTA, ["splintr", "gigatoken"], resident_megabytes, "MB"),
    cell("Loading XLM-R", XLM_ROBERTA, ["sentencepiece"], milliseconds, "ms"),
    cell("Memory of XLM-R, once loaded", XLM_ROBERTA, ["sentencepiece"], resident_megabytes, "MB"),
]
