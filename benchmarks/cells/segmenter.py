"""Chinese words.

`Segmenter` beside jieba, whose words it must equal, and rjieba, a port to Rust whose words differ on some
lines. Neither peer has a batch call or reads Arrow, so theirs is a loop over a list. A batch has 1,000 texts
unless stated. Of the two only jieba can add words, and its cache file is ready before any timing.
"""

import re
import time
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from benchmarks.cells.tokenizer import as_arrow, as_numpy
from benchmarks.harness.cache import CACHE
from benchmarks.harness.cell import Cell, Command, Engine, Figure, Speed, unchanged
from benchmarks.harness.corpora import corpus, corpus_file

SENTENCE = "他来到了网易杭研大厦"
MODULES = {"wordsaw": "wordsaw.jieba", "rjieba": "rjieba", "jieba": "jieba"}
# Each mode's function and options: jieba's, which are ours too, and rjieba's.
MODES = {
    "accurate": (("lcut", {}), ("cut", {})),
    "no HMM": (("lcut", {"HMM": False}), ("cut", {"hmm": False})),
    "full": (("lcut", {"cut_all": True}), ("cut_all", {})),
    "search": (("lcut_for_search", {}), ("cut_for_search", {})),
    "positions": (("tokenize", {}), ("tokenize", {})),
}


def library(name: str) -> Any:
    module = __import__(MODULES[name], fromlist=["cut"])
    if name == "jieba":
        module.setLogLevel("ERROR")
        module.initialize()
    return module


def cutter(name: str, mode: str = "accurate") -> Callable[[str], Any]:
    attribute, options = MODES[mode][name == "rjieba"]
    function = getattr(library(name), attribute)
    if mode == "positions" and name != "rjieba":
        return lambda text: list(function(text))
    return partial(function, **options) if options else function


def parts(ends: str) -> list[str]:
    """The Chinese corpus, divided after each character in `ends`."""
    found = (part for line in corpus("chinese") for part in re.split(f"(?<=[{ends}])", line))
    return list(dict.fromkeys(filter(None, found)))


def pages() -> list[str]:
    lines = corpus("chinese")
    return ["\n".join(lines[start : start + 100]) for start in range(0, len(lines), 100)]


def repeated(character: str) -> list[str]:
    return [character * (333_333 + extra) for extra in range(10)]


sentences, clauses = partial(parts, "。！？"), partial(parts, "。！？，")


def single_cell(label: str, text: Any, mode: str = "accurate", peers: Any = MODULES, **options: Any) -> Cell:
    engines = [Engine(name, partial(cutter, name, mode), reference=name == "jieba") for name in peers]
    return Speed(label, engines, text=text, batch=None, **options)


def batch_cutter(threads: int) -> Any:
    return partial(library("wordsaw").cut_batch, threads=threads)


def batch_cell(label: str, text: Any, prepare: Any = unchanged, **options: Any) -> Cell:
    def load_peer() -> Any:
        cut = cutter("rjieba")
        return lambda texts: [cut(text) for text in (texts if prepare is unchanged else texts.tolist())]

    engines = [
        Engine("wordsaw", partial(batch_cutter, 1), prepare=prepare, rows=lambda words: words.to_list()),
        Engine("rjieba", load_peer, prepare=prepare),
    ]
    return Speed(f"`cut_batch`, {label}", engines, text=text, **{"target": 5, **options})


def scaling_cell(batch: int) -> Cell:
    def engine(name: str, threads: int) -> Engine:
        return Engine(name, partial(batch_cutter, threads), rows=lambda words: words.to_list())

    engines = [engine("wordsaw", 2), engine("wordsaw, one thread", 1)]
    label = f"`cut_batch`, {batch:,} paragraphs, two threads against one"
    return Speed(label, engines, text="chinese", batch=batch, threads=2, target=1.7)


def first_word(name: str) -> list[str]:
    if name == "jieba":
        library(name)  # writes its cache
    return ["-c", f"import {MODULES[name]} as jieba; print(list(jieba.cut({SENTENCE!r})))"]


def start_cell(label: str, unit: str) -> Cell:
    return Command(label, [Engine(name, partial(first_word, name)) for name in MODULES], unit=unit)


def user_dictionary(fields: str) -> str:
    """100,000 stretches of the corpus, of two to six characters."""
    path = CACHE / "text" / f"user-words{fields.replace(' ', '-')}.txt"
    if not path.exists():
        text = re.sub("[^一-鿕]", "", "".join(corpus("chinese")))
        random, words = Random(0), {}
        while len(words) < 100_000:
            start = random.randrange(len(text))
            words[text[start : start + random.randint(2, 6)]] = random.randint(1, 1000)
        lines = (word + fields.replace("frequency", str(count)) + "\n" for word, count in words.items())
        path.write_text("".join(lines), "utf-8")
    return str(path)


def loading_time(name: str, fields: str) -> float:
    module, path = library(name), user_dictionary(fields)
    start = time.perf_counter()
    module.load_userdict(path)
    return 1000 * (time.perf_counter() - start)


def loading_cell(label: str, fields: str) -> Cell:
    engines = [Engine(name, partial(loading_time, name, fields)) for name in ("wordsaw", "jieba")]
    return Figure(f"Loading 100,000 user words {label}", engines, unit="ms", target=10)


def adder(name: str) -> Any:
    return library(name).add_word


def command_line(name: str) -> list[Any]:
    path = str(corpus_file("chinese"))
    if name == "wordsaw":
        return ["-m", "wordsaw", "segment", "--file", path]
    loop = f"for line in open({path!r}, encoding='utf-8'): print(' '.join(rjieba.cut(line[:-1])))"
    return ["-c", f"import rjieba\n{loop}"]


FAST = ("wordsaw", "rjieba")
CELLS = [
    single_cell("`lcut`, paragraphs", "chinese", target=3),
    single_cell("`lcut`, sentences", sentences, target=3),
    single_cell("`lcut`, clauses", clauses, peers=FAST, unit="µs"),
    single_cell("`lcut`, 100 paragraphs as one text", pages, peers=FAST),
    single_cell("`lcut`, a megabyte of one character", partial(repeated, "啊"), peers=FAST),
    *(single_cell(f"`lcut`, {name.title()}", name, peers=FAST) for name in ("english", "japanese")),
    single_cell("`lcut`, source code", "code", peers=FAST),
    single_cell("`lcut` without the HMM", "chinese", "no HMM"),
    single_cell("`lcut` in full mode", "chinese", "full"),
    single_cell("`lcut_for_search`", "chinese", "search"),
    single_cell("`tokenize`", "chinese", "positions"),
    batch_cell("paragraphs", "chinese", headline="Chinese words"),
    batch_cell("sentences", sentences),
    batch_cell("8 sentences", sentences, batch=8, target=1),
    batch_cell("NumPy", "chinese", as_numpy),
    batch_cell("Arrow", "chinese", as_arrow),
    scaling_cell(1000),
    scaling_cell(4000),
    start_cell("New process to first word", "ms"),
    start_cell("Peak memory of that process", "MB"),
    loading_cell("with frequency and tag", " frequency n"),
    loading_cell("without frequency", ""),
    Speed(
        "`add_word`",
        [Engine(name, partial(adder, name), rows=None) for name in ("wordsaw", "jieba")],
        text=lambda: [clause[:4] for clause in clauses()[:50_000]],
        batch=None,
        unit="µs",
    ),
    Command("`wordsaw segment`, a file", [Engine(name, partial(command_line, name)) for name in FAST]),
]
