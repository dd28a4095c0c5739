"""Chunks.

Documents of 40 paragraphs are cut to 256 tokens. semchunk counts with `tokenizers`, and gets the 254 that the
special tokens leave. A cut is at a sentence's end if its chunk ends with a mark such as `.` or `。`, apart
from closing quotes and white space.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.harness.cell import Cell, Engine, Figure, Speed
from benchmarks.harness.corpora import corpus
from benchmarks.harness.peers import CHINESE, UNCASED, load_wordsaw, tokenizer_file

MAX_TOKENS = 256
XLM_R = "FacebookAI/xlm-roberta-base"
SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’)\]」』）]*\s*$")
Chunking = Callable[[Any], Any]


def documents(name: str) -> list[str]:
    lines = corpus(name)
    return ["\n".join(lines[start : start + 40]) for start in range(0, len(lines), 40)]


def by_wordsaw(model: str) -> Chunking:
    return partial(load_wordsaw(model).chunk, max_tokens=MAX_TOKENS)


def by_semchunk(model: str) -> Chunking:
    from semchunk import chunkerify
    from tokenizers import Tokenizer

    encode = Tokenizer.from_file(tokenizer_file(model)).encode
    return chunkerify(lambda text: len(encode(text, add_special_tokens=False)), MAX_TOKENS - 2)


CHUNKINGS = {"wordsaw": by_wordsaw, "semchunk": by_semchunk}


def speed_cell(label: str, model: str, name: str, batch: int | None = None) -> Cell:
    engines = [Engine(peer, partial(load, model), rows=None) for peer, load in CHUNKINGS.items()]
    return Speed(f"`chunk`, {label}", engines, text=partial(documents, name), batch=batch, target=30)


def share_at_sentence_ends(rows: list[list[str]]) -> float:
    cut = [chunk for chunks in rows for chunk in chunks[:-1]]
    return 100 * sum(bool(SENTENCE_END.search(chunk[-20:])) for chunk in cut) / len(cut)


def cut_cells(label: str, model: str, name: str) -> list[Cell]:
    def engines(figure: Callable[[list[list[str]]], float]) -> list[Engine]:
        def measure(load: Callable[[str], Chunking]) -> float:
            texts = documents(name)
            return figure(load(model)(texts[:: len(texts) // 12][:12]))

        return [Engine(peer, partial(measure, load)) for peer, load in CHUNKINGS.items()]

    return [
        Figure(f"Cuts at a sentence's end, {label}", engines(share_at_sentence_ends), unit="%"),
        Figure(f"Chunks of 12 documents, {label}", engines(lambda rows: sum(map(len, rows))), unit="chunks"),
    ]


CELLS = [
    speed_cell("one English document", UNCASED, "english"),
    speed_cell("lists of Chinese documents", CHINESE, "chinese", batch=8),
    speed_cell("many languages with XLM-R", XLM_R, "multilingual"),
    *cut_cells("English", UNCASED, "english"),
    *cut_cells("Chinese", CHINESE, "chinese"),
]
