"""Tokenizer.

Text to ids with `Tokenizer`. English, short lines and the messy text use bert-base-uncased, Chinese uses
bert-base-chinese, and the other languages bert-base-multilingual-cased. A batch has 1,000 texts unless
stated. A peer that cannot read NumPy or Arrow first makes a list, and that is timed. No peer has such a
command, so theirs is a few lines of Python that print the same ids.
"""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from benchmarks.harness.cache import tokenizer_folder
from benchmarks.harness.cell import Cell, Command, Engine, Figure, Instructions, Speed, unchanged
from benchmarks.harness.corpora import corpus, corpus_file, own_text
from benchmarks.harness.peers import (
    CHINESE,
    MULTILINGUAL,
    TOKENIZERS_1,
    UNCASED,
    load_nanotoken,
    load_tokenizers,
    load_tokie,
    load_wordsaw,
    tokenizer_file,
)

LOADERS = {
    "wordsaw": load_wordsaw,
    "nanotoken": load_nanotoken,
    "tokenizers": load_tokenizers,
    "tokie": load_tokie,
}
# Each text's corpus and vocabulary, and the ratio aimed at.
TEXTS = {
    "English": ("english", UNCASED, 4),
    "short lines": ("short", UNCASED, 4.5),
    "Chinese": ("chinese", CHINESE, 12),
    "many languages": ("multilingual", MULTILINGUAL, 5),
    "source code": ("code", UNCASED, 4.5),
    "logs": ("logs", UNCASED, 4.5),
    "emoji": ("emoji", UNCASED, 3),
    "URLs and hashes": ("urls", UNCASED, 3),
    "Japanese": ("japanese", MULTILINGUAL, 3),
    "Korean, uncased vocabulary": ("korean", UNCASED, 3),
    "Thai": ("thai", MULTILINGUAL, 3),
    "Arabic": ("arabic", MULTILINGUAL, 3),
}
HEADLINES = ("English", "short lines", "Chinese", "many languages", "source code")


def engine(name: str, load: Callable[[], Any], **options: Any) -> Engine:
    return Engine(name, load, environment=TOKENIZERS_1 if name == "tokenizers" else None, **options)


def method(name: str, model: str, attribute: str, **options: Any) -> Callable[[], Any]:
    """Loads an engine and gives one of its methods."""

    def load() -> Any:
        bound = getattr(LOADERS[name](model), attribute)
        return partial(bound, **options) if options else bound

    return load


def as_numpy(texts: list[str]) -> Any:
    import numpy

    return numpy.array(texts)


def as_arrow(texts: list[str]) -> Any:
    import pyarrow

    return pyarrow.array(texts, pyarrow.string())


def tokie_rows(result: Any) -> list[list[int]]:
    ids, lengths = result
    return [ids[start:end].tolist() for start, end in pairwise(accumulate(lengths.tolist(), initial=0))]


def batch_engines(model: str, threads: int = 1, prepare: Any = unchanged) -> list[Engine]:
    def peer(name: str, load: Callable[[], Any], rows: Any) -> Engine:
        def load_with_conversion() -> Any:
            encode = load()
            return lambda column: encode(column.tolist())

        return engine(
            name, load if prepare is unchanged else load_with_conversion, prepare=prepare, rows=rows
        )

    ours = method("wordsaw", model, "encode_batch", threads=threads)
    return [
        Engine("wordsaw", ours, prepare=prepare, rows=lambda ids: ids.to_list()),
        peer(
            "nanotoken",
            method("nanotoken", model, "encode_batch", parallel=threads > 1),
            lambda ids: ids.to_list(),
        ),
        peer(
            "tokenizers",
            lambda: load_tokenizers(model, threads).encode_batch,
            lambda encodings: [encoding.ids for encoding in encodings],
        ),
        peer("tokie", method("tokie", model, "encode_batch_flat"), tokie_rows),
    ]


def batch_cell(
    text: str, detail: str = "", prepare: Any = unchanged, threads: int = 1, **options: Any
) -> Cell:
    name, model, target = TEXTS[text]
    return Speed(
        f"`encode_batch`, {text}{detail}",
        batch_engines(model, threads, prepare),
        text=name,
        threads=threads,
        **{"target": 2 if detail else target, **options},
    )


def against_ourselves(text: str, detail: str, other: str, target: float, batch: int, **changed: Any) -> Cell:
    name, model, _ = TEXTS[text]
    ours, usual = batch_engines(model, **changed)[0], batch_engines(model)[0]
    engines = [ours, Engine(f"wordsaw {other}", usual.load, rows=usual.rows, reference=True)]
    options = {"text": name, "target": target, "batch": batch, "threads": changed.get("threads", 1)}
    return Speed(f"`encode_batch`, {text}, {detail}", engines, **options)


def encode_cell(label: str, text: Any, model: str, unit: str, target: float) -> Cell:
    readers = {"wordsaw": unchanged, "nanotoken": lambda ids: ids.tolist()}
    engines = [
        engine(name, method(name, model, "encode"), rows=readers.get(name, lambda encoding: encoding.ids))
        for name in LOADERS
    ]
    return Speed(f"`encode`, {label}", engines, text=text, batch=None, unit=unit, target=target)


def first_lines(name: str, count: int) -> Callable[[], list[str]]:
    return lambda: corpus(name)[:count]


def repeated_words() -> list[str]:
    """Lines that each repeat one word of a kind that is slow to match."""
    words = ["pneumonoultramicroscopicsilicovolcanoconiosis", "대한민국헌법재판소", "👩‍👩‍👧‍👦", "#1f77b4e9c0"]
    return [f"{number} " + f"{words[number % 4]} " * 20 for number in range(10_000)]


def documents() -> list[str]:
    lines = corpus("english")
    return ["\n".join(lines[start : start + 200]) for start in range(0, len(lines), 200)]


def decode_cell(label: str, text: Any, batch: int | None, unit: str) -> Cell:
    """Each engine decodes plain lists of the same ids, without the special tokens."""
    encoder: list[Any] = []

    def decoder(name: str) -> Engine:
        def load() -> Any:
            tok = LOADERS[name](UNCASED)
            encoder[:] = [tok]
            if batch is None:
                return tok.decode
            if name == "tokenizers":
                return lambda rows: list(map(tok.decode, rows))
            return tok.batch_decode if name == "wordsaw" else tok.decode_batch

        return engine(name, load, prepare=ids_of if batch is None else lambda texts: list(map(ids_of, texts)))

    def ids_of(text: str) -> list[int]:
        ids = encoder[0].encode(text, add_special_tokens=False)
        return ids.tolist() if hasattr(ids, "tolist") else getattr(ids, "ids", ids)

    return Speed(
        label, list(map(decoder, LOADERS)), text=text, batch=batch, unit=unit, target=2, seconds=0.05
    )


def tokenize_cell() -> Cell:
    engines = [engine(name, method(name, UNCASED, "tokenize")) for name in ("wordsaw", "nanotoken")]
    engines.append(engine("tokenizers", method("tokenizers", UNCASED, "tokenize", add_special_tokens=False)))
    return Speed(
        "`tokenize`, a paragraph", engines, text="english", batch=None, unit="µs", target=2, seconds=0.1
    )


def count_cell() -> Cell:
    def nanotoken_counts() -> Any:
        tok = load_nanotoken(UNCASED)
        return lambda texts: tok.encode_batch(texts, parallel=False).lengths

    engines = [
        Engine(
            "wordsaw", method("wordsaw", UNCASED, "count", threads=1), rows=lambda counts: counts.tolist()
        ),
        Engine("nanotoken", nanotoken_counts, rows=lambda counts: counts.tolist()),
        Engine(
            "tokie", method("tokie", UNCASED, "count_tokens_batch"), rows=lambda row: [n + 2 for n in row]
        ),
    ]
    return Speed("`count`, English", engines, text="english", target=2)


# For each engine: the code that loads `tok`, that encodes `text`, and that encodes `lines`, to lists of ids.
PROGRAMS = {
    "wordsaw": (
        "from wordsaw import Tokenizer; tok = Tokenizer.from_pretrained({!r})",
        "tok.encode(text)",
        "",
    ),
    "nanotoken": (
        "from nanotoken import Tokenizer; tok = Tokenizer({!r})",
        "tok.encode(text).tolist()",
        "tok.encode_batch_list(lines, parallel=False)",
    ),
    "tokenizers": (
        "from tokenizers import Tokenizer; tok = Tokenizer.from_file({!r}).compile()",
        "tok.encode(text).ids",
        "[row.ids for row in tok.encode_batch(lines)]",
    ),
    "tokie": (
        "from tokie import Tokenizer; tok = Tokenizer.from_json({!r})",
        "tok.encode(text).ids",
        "[row.ids for row in tok.encode_batch(lines)]",
    ),
}
SENTENCE = "Tokenizers cut unfamiliar words into pieces."


def first_encode(name: str, model: str) -> list[str]:
    load, encode, _ = PROGRAMS[name]
    return ["-c", f"{load.format(tokenizer_file(model))}\ntext = {SENTENCE!r}\nprint(*{encode})"]


def start_cell(label: str, model: str, unit: str = "ms") -> Cell:
    engines = [engine(name, partial(first_encode, name, model)) for name in PROGRAMS]
    return Command(label, engines, unit=unit, target=1.5 if unit == "ms" else 1)


def command_cell(label: str, text: str | None) -> Cell:
    def line(name: str) -> list[Any]:
        if name == "wordsaw":
            source = ["--file", corpus_file(text)] if text else [SENTENCE]
            return ["-m", "wordsaw", "tokenize", "--ids", "--model", tokenizer_folder(UNCASED), *source]
        if not text:
            return first_encode(name, UNCASED)
        load, _, encode = PROGRAMS[name]
        program = f"""{load.format(tokenizer_file(UNCASED))}
file = open({str(corpus_file(text))!r}, encoding="utf-8")
while lines := file.readlines(1 << 20):
    print("\\n".join([" ".join(map(str, row)) for row in {encode}]))"""
        return ["-c", program]

    return Command(
        f"`wordsaw tokenize --ids`, {label}", [engine(name, partial(line, name)) for name in PROGRAMS]
    )


def resident_megabytes() -> float:
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmRSS")) * 1024 / 1e6


def memory_kept(name: str) -> float:
    """What a tokenizer holds once all the multilingual text has passed through it."""
    __import__("numpy"), __import__(name)
    before = resident_megabytes()
    encode = next(engine for engine in batch_engines(MULTILINGUAL) if engine.name == name).load()
    with open(corpus_file("multilingual"), encoding="utf-8") as file:
        while lines := file.readlines(1 << 16):
            encode(lines)
    return resident_megabytes() - before


CELLS = [
    *(batch_cell(text, headline=text if text in HEADLINES else "") for text in TEXTS),
    Speed("`encode_batch`, repeated long words", batch_engines(UNCASED), text=repeated_words, target=2),
    Instructions(
        "`encode_batch`, English, instructions", batch_engines(UNCASED)[:1], text="english", most=20
    ),
    batch_cell("short lines", ", 1 text", batch=1, unit="µs", seconds=0.05),
    batch_cell("short lines", ", 8 texts", batch=8, unit="µs"),
    batch_cell("short lines", ", 10,000 texts", batch=10_000),
    batch_cell("English", ", 5,000 texts", batch=5000),
    batch_cell("short lines", ", NumPy, 8 texts", as_numpy, batch=8, unit="µs"),
    batch_cell("short lines", ", NumPy", as_numpy),
    batch_cell("English", ", NumPy", as_numpy),
    batch_cell("short lines", ", Arrow, 8 texts", as_arrow, batch=8, unit="µs"),
    batch_cell("short lines", ", Arrow", as_arrow),
    batch_cell("short lines", ", Arrow, 10,000 texts", as_arrow, batch=10_000),
    batch_cell("many languages", ", Arrow", as_arrow),
    batch_cell("Chinese", ", Arrow", as_arrow),
    against_ourselves("English", "Arrow against a list", "on a list", 1, 1000, prepare=as_arrow),
    against_ourselves("Chinese", "Arrow against a list", "on a list", 0.8, 1000, prepare=as_arrow),
    against_ourselves("many languages", "Arrow against a list", "on a list", 0.8, 1000, prepare=as_arrow),
    batch_cell("English", ", two threads", threads=2, batch=3000),
    against_ourselves("English", "two threads against one", "on one thread", 1.7, 3000, threads=2),
    against_ourselves("many languages", "two threads against one", "on one thread", 1.7, 3000, threads=2),
    encode_cell("a short line", first_lines("short", 30_000), UNCASED, "µs", 3),
    encode_cell("a paragraph", "english", UNCASED, "µs", 2),
    encode_cell("a Chinese paragraph", first_lines("chinese", 5000), CHINESE, "µs", 2),
    encode_cell("a document of 100 KB", documents, UNCASED, "MB/s", 2),
    tokenize_cell(),
    count_cell(),
    decode_cell("`decode`, a short line", first_lines("short", 10_000), None, "µs"),
    decode_cell("`decode`, a paragraph", first_lines("english", 3000), None, "µs"),
    decode_cell("`batch_decode`, 100 paragraphs", first_lines("english", 3000), 100, "MB/s"),
    start_cell("New process to first `encode`", UNCASED),
    start_cell("New process to first `encode`, multilingual vocabulary", MULTILINGUAL),
    start_cell("Peak memory of that process", MULTILINGUAL, "MB"),
    Figure(
        "Memory of a multilingual tokenizer after 6 MB of text",
        [engine(name, partial(memory_kept, name)) for name in LOADERS],
        unit="MB",
    ),
    command_cell("one sentence", None),
    command_cell("a file of English", "english"),
    *(
        Speed(f"own text, {name}", batch_engines(own_text()["model"]), text=name)
        for name in own_text()["names"]
    ),
]
