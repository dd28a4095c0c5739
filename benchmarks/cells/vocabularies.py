"""Learning a vocabulary.

Every fifth line is held out, and tokens are counted on those. English and Chinese are uncased, and many
languages cased. The peer is the WordPiece trainer of `tokenizers`, which `train_new_from_iterator` calls.
Time is CPU time, and memory is what the call adds to the process at its peak.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness.cell import Cell, Command, Engine, Figure
from benchmarks.harness.corpora import corpus, corpus_file
from benchmarks.harness.peers import UNCASED, load_wordsaw

LABELS = {"english": "English", "chinese": "Chinese", "multilingual": "many languages"}
Trainer = Callable[[list[str], int, bool], Any]


def split(name: str) -> tuple[list[str], list[str]]:
    lines = corpus(name)
    return [line for number, line in enumerate(lines) if number % 5 != 4], lines[4::5]


def by_wordsaw() -> Trainer:
    from wordsaw import Tokenizer

    return Tokenizer.train


def by_tokenizers() -> Trainer:
    from tokenizers import BertWordPieceTokenizer

    def train(texts: list[str], size: int, lower_case: bool) -> Any:
        tok = BertWordPieceTokenizer(lowercase=lower_case)
        tok.train_from_iterator(texts, size, min_frequency=0, limit_alphabet=size, show_progress=False)
        return tok

    return train


def seconds(load: Callable[[], Trainer], name: str, size: int, copies: int = 1) -> float:
    train, texts, start = load(), split(name)[0] * copies, time.process_time()
    train(texts, size, name != "multilingual")
    return time.process_time() - start


def resident(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def megabytes(load: Callable[[], Trainer], name: str, size: int) -> float:
    train, (texts, _) = load(), split(name)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident("VmRSS")
    train(texts, size, name != "multilingual")
    return resident("VmHWM") - before


def held_out_tokens(load: Callable[[], Trainer], name: str, size: int) -> float:
    from wordsaw import Tokenizer

    (texts, held_out), lower_case = split(name), name != "multilingual"
    tok = Tokenizer(load()(texts, size, lower_case).get_vocab(), do_lower_case=lower_case)
    return float(tok.count(held_out, add_special_tokens=False).sum())


def cell(what: str, figure: Callable[..., float], name: str, size: int, unit: str, target: float = 1) -> Cell:
    trainers = {"wordsaw": by_wordsaw, "tokenizers": by_tokenizers}
    engines = [Engine(peer, partial(figure, load, name, size)) for peer, load in trainers.items()]
    return Figure(f"{what}, {LABELS[name]}, {size:,} entries", engines, unit=unit, target=target)


def tokens_after_extending(new_tokens: int) -> float:
    tok, (texts, held_out) = load_wordsaw(UNCASED), split("english")
    tok = tok.extend(texts, new_tokens) if new_tokens else tok
    return float(tok.count(held_out, add_special_tokens=False).sum())


def our_command() -> list[str]:
    from shutil import rmtree

    rmtree("tokenizer", ignore_errors=True)
    return ["-m", "wordsaw", "train", str(corpus_file("english")), "--output", "tokenizer"]


def their_command() -> list[str]:
    train = f"t.train({str(corpus_file('english'))!r}, 30000, 0, 30000, show_progress=False)"
    return ["-c", f"import tokenizers; t = tokenizers.BertWordPieceTokenizer(); {train}; t.save('t.json')"]


CELLS = [
    cell("`Tokenizer.train`", seconds, "english", 8000, "s", 3),
    cell("`Tokenizer.train`", seconds, "chinese", 8000, "s", 3),
    cell("`Tokenizer.train`", seconds, "multilingual", 30_000, "s", 3),
    cell("`Tokenizer.train` on three copies", partial(seconds, copies=3), "english", 30_000, "s", 10),
    cell("Memory", megabytes, "chinese", 8000, "MB"),
    cell("Memory", megabytes, "multilingual", 30_000, "MB"),
    cell("Held-out tokens", held_out_tokens, "english", 8000, "tokens", 1.02),
    cell("Held-out tokens", held_out_tokens, "multilingual", 30_000, "tokens", 1.02),
    Figure(
        "Held-out tokens, English, bert-base-uncased extended by 994 entries",
        [
            Engine("wordsaw", partial(tokens_after_extending, 994)),
            Engine("not extended", partial(tokens_after_extending, 0)),
        ],
        unit="tokens",
    ),
    Command(
        "`wordsaw train`, English, 30,000 entries",
        [Engine("wordsaw", our_command, rows=None), Engine("tokenizers", their_command, rows=None)],
        unit="s",
        target=3,
    ),
]
