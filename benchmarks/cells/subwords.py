"""BPE and Unigram.

`encode_batch` on 1,000 texts with roberta-base and xlm-roberta-base. fastokens and gigatoken add no special
tokens and refuse XLM-R. Loading is the time from a local file to the first ids in a new process, once the
library is imported, and the resident memory that this adds. sentencepiece reads its own `.model`, and the
others read tokenizer.json.
"""

import json
import time
from array import array
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.cells.tokenizer import SENTENCE, TEXTS, batch_engines, resident_megabytes, tokie_rows
from benchmarks.harness.cache import Environment
from benchmarks.harness.cell import Cell, Engine, Figure, Speed
from benchmarks.harness.peers import tokenizer_file

ROBERTA, XLM_ROBERTA = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
PEERS = Environment(
    "subwords", ("fastokens==0.3.5", "gigatoken==0.10.0", "splintr-rs==0.22.0", "numpy", "pyarrow")
)
#: For each library, the name that loads a file and the environment that has it.
LOADERS = {
    "wordsaw": ("Tokenizer", None),
    "gigatoken": ("Tokenizer", PEERS),
    "splintr": ("from_json", PEERS),
    "sentencepiece": ("SentencePieceProcessor", None),
}
TARGETS = {"English": 2, "short lines": 2, "Chinese": 3.5, "many languages": 2.5}  # for RoBERTa


def sentencepiece_file(model: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    name = "sentencepiece.bpe.model"
    return str(try_to_load_from_cache(model, name) or hf_hub_download(model, name))


def load_fastokens() -> Any:
    from fastokens import Tokenizer

    content = json.loads(Path(tokenizer_file(ROBERTA)).read_bytes()) | {"post_processor": None}
    return Tokenizer.from_json_str(json.dumps(content)).encode_batch_flat


def load_gigatoken() -> Any:
    from gigatoken import Tokenizer

    return partial(Tokenizer(tokenizer_file(ROBERTA)).encode_batch, parallel=False)


def load_splintr(model: str) -> Any:
    from splintr import from_json

    return from_json(tokenizer_file(model)).encode_batch_flat


def load_sentencepiece() -> Any:
    from sentencepiece import SentencePieceProcessor

    return partial(SentencePieceProcessor(sentencepiece_file(XLM_ROBERTA)).encode, num_threads=1)


def flat_rows(result: tuple[bytes, bytes]) -> list[list[int]]:
    ids = array("I", result[0])
    return [ids[start:end].tolist() for start, end in pairwise(array("q", result[1]))]


def framed(rows: Any) -> list[list[int]]:
    return [[0, *map(int, row), 2] for row in rows]


def xlm_r_rows(rows: list[list[int]]) -> list[list[int]]:
    """XLM-R's ids are those of its `.model` plus one, but for the unknown piece."""
    return framed([number + 1 if number else 3 for number in row] for row in rows)


def speed_cell(label: str, model: str, text: str) -> Cell:
    usual = {engine.name: engine for engine in batch_engines(model)}
    peers = [
        Engine("fastokens", load_fastokens, rows=lambda result: framed(flat_rows(result)), environment=PEERS),
        Engine("gigatoken", load_gigatoken, rows=framed, environment=PEERS),
        usual["tokenizers"],
    ]
    if model == XLM_ROBERTA:
        peers = [
            Engine("splintr", partial(load_splintr, model), rows=flat_rows, environment=PEERS),
            Engine("sentencepiece", load_sentencepiece, rows=xlm_r_rows),
            replace(usual["tokie"], rows=lambda result: framed(tokie_rows(result))),
        ]
    target = TARGETS[text] if model == ROBERTA else 4
    return Speed(
        f"{label}, {text}", [usual["wordsaw"], *peers], text=TEXTS[text][0], target=target, seconds=0.15
    )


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
    *(speed_cell("RoBERTa", ROBERTA, text) for text in TARGETS),
    *(speed_cell("XLM-R", XLM_ROBERTA, text) for text in TARGETS),
    cell("Loading RoBERTa", ROBERTA, ["splintr", "gigatoken"], milliseconds, "ms"),
    cell("Memory of RoBERTa, once loaded", ROBERTA, ["splintr", "gigatoken"], resident_megabytes, "MB"),
    cell("Loading XLM-R", XLM_ROBERTA, ["sentencepiece"], milliseconds, "ms"),
    cell("Memory of XLM-R, once loaded", XLM_ROBERTA, ["sentencepiece"], resident_megabytes, "MB"),
]
