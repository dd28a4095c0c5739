"""Chinese parts of speech and keywords.

The results must equal jieba's. The fastest ports all differ from it: rjieba for tags, cppjieba-py-dat for
TF-IDF, and jieba-fast-dat for TextRank. No peer has a batch call, so theirs is a loop. Traditional text is
Weblate's and Django's messages, on which jieba tries all its states for many characters.
"""

from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from io import StringIO
from typing import Any

from benchmarks.cells.segmenter import MODULES, SENTENCE, batch_cutter, library, pages, sentences
from benchmarks.cells.tokenizer import as_arrow
from benchmarks.harness.cache import CACHE, Environment
from benchmarks.harness.cell import Cell, Command, Engine, Speed, unchanged
from benchmarks.harness.corpora import corpus_file, messages, paragraphs

PORTS = Environment("jieba-ports", ("cppjieba-py-dat==0.0.1", "jieba-fast-dat==0.59"))


def traditional() -> list[str]:
    path = CACHE / "text" / "traditional.txt"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(paragraphs(messages("zh_Hant"), 30, "")), "utf-8")
    return path.read_text("utf-8").split("\n")


def function(name: str, module: str, attribute: str) -> Any:
    library(name)
    return getattr(import_module(f"{MODULES[name]}.{module}"), attribute)


def as_tuples(pairs: Any) -> list[Any]:
    return list(map(tuple, pairs))


def tagger(name: str, **options: Any) -> Engine:
    if name == "rjieba":
        return Engine(name, lambda: partial(library(name).tag, hmm=options.get("HMM", True)))
    load = lambda: partial(function(name, "posseg", "lcut"), **options)  # noqa: E731
    return Engine(name, load, rows=as_tuples, reference=name == "jieba")


def tag_cell(label: str, text: Any, peer: str = "rjieba", target: float = 2, **options: Any) -> Cell:
    engines = [tagger("wordsaw", **options), tagger(peer, **options)]
    return Speed(f"`posseg.lcut`, {label}", engines, text=text, batch=None, target=target)


def column_cell(
    label: str, text: Any, prepare: Any = unchanged, target: float = 4, batch: int = 1000
) -> Cell:
    def load_peer() -> Any:
        tag = library("rjieba").tag
        return lambda texts: [tag(text) for text in (texts if prepare is unchanged else texts.tolist())]

    load = lambda: partial(library("wordsaw").dt.tag_batch, threads=1)  # noqa: E731
    engines = [
        Engine("wordsaw", load, prepare=prepare, rows=lambda tagged: tagged.to_list()),
        Engine("rjieba", load_peer, prepare=prepare),
    ]
    return Speed(f"`tag_batch`, {label}", engines, text=text, target=target, batch=batch)


def load_cppjieba() -> Any:
    with redirect_stdout(StringIO()):
        return import_module("cppjieba_py_dat").Jieba().extract_keywords


def keyword_cell(label: str, method: str, text: Any, target: float) -> Cell:
    engines = [Engine("wordsaw", partial(function, "wordsaw", "analyse", method))]
    if method == "extract_tags":
        words = lambda row: [word for word, _ in row]  # noqa: E731
        engines.append(Engine("cppjieba-py-dat", load_cppjieba, rows=words, environment=PORTS))
    else:
        load = lambda: import_module("jieba_fast_dat.analyse").textrank  # noqa: E731
        engines.append(Engine("jieba-fast-dat", load, environment=PORTS))
    return Speed(f"`{method}`, {label}", engines, text=text, batch=None, target=target)


def first_tag(name: str) -> list[str]:
    call = (
        "import rjieba; tags = rjieba.tag"
        if name == "rjieba"
        else f"from {MODULES[name]}.posseg import cut as tags"
    )
    return ["-c", f"{call}; print(list(map(tuple, tags({SENTENCE!r}))))"]


def command_line(name: str) -> list[str]:
    path = str(corpus_file("chinese"))
    if name == "wordsaw":
        return ["-m", "wordsaw", "segment", "--tags", "--file", path]
    line = "' '.join(map('/'.join, rjieba.tag(line[:-1])))"
    return ["-c", f"import rjieba\nfor line in open({path!r}, encoding='utf-8'): print({line})"]


def keywords_command(name: str) -> list[str]:
    path = str(corpus_file("chinese"))
    if name == "wordsaw":
        return ["-m", "wordsaw", "keywords", "--file", path]
    start = "import cppjieba_py_dat; find = cppjieba_py_dat.Jieba().extract_keywords"
    return ["-c", f"{start}\nfor line in open({path!r}, encoding='utf-8'): print(*dict(find(line)))"]


def spans_cell() -> Cell:
    def load_peer() -> Any:
        tokenize = library("rjieba").tokenize
        return lambda texts: list(map(tokenize, texts))

    ours = Engine("wordsaw", lambda: partial(batch_cutter(1), spans=True), rows=lambda rows: rows.to_list())
    return Speed("`cut_batch` with spans", [ours, Engine("rjieba", load_peer)], text="chinese", target=4)


FAST = ("wordsaw", "rjieba")
CELLS = [
    tag_cell("paragraphs", "chinese"),
    tag_cell("sentences", sentences),
    tag_cell("paragraphs, without the HMM", "chinese", HMM=False),
    tag_cell("English", "english", target=1),
    tag_cell("traditional text", traditional, target=1),
    tag_cell("traditional text, against jieba", traditional, "jieba", target=200),
    Speed(
        "`Segmenter.tag`, paragraphs",
        [Engine("wordsaw", lambda: library("wordsaw").dt.tag), tagger("rjieba")],
        text="chinese",
        batch=None,
        target=2,
    ),
    column_cell("paragraphs", "chinese"),
    column_cell("Arrow", "chinese", as_arrow),
    column_cell("8 sentences", sentences, target=2, batch=8),
    spans_cell(),
    keyword_cell("paragraphs", "extract_tags", "chinese", 3),
    keyword_cell("100 paragraphs as one text", "extract_tags", pages, 3),
    keyword_cell("paragraphs", "textrank", "chinese", 10),
    keyword_cell("100 paragraphs as one text", "textrank", pages, 10),
    Command("New process to first tag", [Engine(name, partial(first_tag, name)) for name in FAST]),
    Command(
        "Peak memory of that process", [Engine(name, partial(first_tag, name)) for name in FAST], unit="MB"
    ),
    Command("`wordsaw segment --tags`, a file", [Engine(name, partial(command_line, name)) for name in FAST]),
    Command(
        "`wordsaw keywords`, a file",
        [
            Engine("wordsaw", partial(keywords_command, "wordsaw")),
            Engine("cppjieba-py-dat", partial(keywords_command, "peer"), rows=None, environment=PORTS),
        ],
    ),
]
