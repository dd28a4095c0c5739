"""Letter case, Chinese characters and basic tokens.

A batch has 1,000 texts unless stated. Polars and pyarrow each get their own kind of column, and wordsaw gets
the same one. sacreBLEU's first stage is its `zh` tokenizer with the second turned off. MindSpore is called
eagerly on each text.
"""

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import Any

from benchmarks.cells.corpora import MINDSPORE, input_file
from benchmarks.cells.tokenizer import as_arrow, as_numpy, batch_engines, first_lines
from benchmarks.harness.cell import Cell, Command, Engine, Instructions, Speed, unchanged
from benchmarks.harness.corpora import corpus_file
from benchmarks.harness.peers import CHINESE, UNCASED

LABELS = {
    "english": "English",
    "short": "short lines",
    "multilingual": "many languages",
    "chinese": "Chinese",
}


def as_polars(texts: list[str]) -> Any:
    import polars

    return polars.Series(texts)


def load_case(direction: str, mode: str = "full") -> Any:
    import wordsaw

    convert = getattr(wordsaw, direction)
    return lambda texts: convert(texts, mode, threads=1)


def load_pyarrow(kernel: str) -> Any:
    import pyarrow.compute

    return getattr(pyarrow.compute, kernel)


def load_numpy(direction: str) -> Any:
    import numpy

    return getattr(numpy.strings, direction)


def comprehension(direction: str) -> Any:
    if direction == "lower":
        return lambda texts: [text.lower() for text in texts]
    return lambda texts: [text.upper() for text in texts]


def case_cell(direction: str, mode: str, kind: str, text: str, batch: int = 1000, **options: Any) -> Cell:
    kernel = f"{'ascii' if mode == 'ascii' else 'utf8'}_{direction}"
    name, load, prepare, rows, target = {
        "Arrow": ("pyarrow", partial(load_pyarrow, kernel), as_arrow, methodcaller("to_pylist"), 2),
        "Polars": ("Polars", partial(polars_method, direction), as_polars, methodcaller("to_list"), 2),
        "NumPy": ("NumPy", partial(load_numpy, direction), as_numpy, methodcaller("tolist"), 2),
        "a list": ("a comprehension", partial(comprehension, direction), unchanged, unchanged, 1),
    }[kind]
    exact = mode != "full" or kind == "a list"
    engines = [
        Engine("wordsaw", partial(load_case, direction, mode), prepare=prepare, rows=rows),
        Engine(name, load, prepare=prepare, rows=rows, reference=exact),
    ]
    size = "" if batch == 1000 else f", {batch:,} texts"
    label = f"`{direction}`, `{mode}`, {kind}, {LABELS[text]}{size}"
    return Speed(label, engines, text=text, batch=batch, **{"target": target, "seconds": 0.05, **options})


def string_case_cell(text: str) -> Cell:
    def ours() -> Any:
        from wordsaw import lower

        return lower

    engines = [Engine("wordsaw", ours), Engine("`str.lower`", lambda: str.lower, reference=True)]
    return Speed(f"`lower`, one string, {LABELS[text]}", engines, text=text, batch=None, unit="µs")


def case_command_cell(label: str, path: Callable[[], Any]) -> Cell:
    program = "import sys\nwith open(sys.argv[1]) as file: sys.stdout.writelines(map(str.lower, file))"
    engines = [
        Engine("wordsaw", lambda: ["-m", "wordsaw", "case", "--file", path()]),
        Engine("a Python loop", lambda: ["-X", "utf8", "-c", program, path()], reference=True),
    ]
    return Command(f"`wordsaw case`, {label}", engines)


def polars_method(direction: str) -> Any:
    convert = methodcaller(f"to_{direction}case")
    return lambda series: convert(series.str)


def each(load: Callable[[], Any]) -> Any:
    function = load()
    return lambda texts: list(map(function, texts))


def load_sacrebleu(function: str) -> Any:
    from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

    tokenizer = TokenizerZh()
    if function == "split_chars":
        tokenizer._post_tokenizer = str
    return tokenizer


def load_chinese(function: str) -> Any:
    from wordsaw import chinese

    split = chinese.split_chars
    return (lambda text: split(text, True)) if function == "split_chars" else chinese.bleu_tokenize


def sacrebleu_cell(function: str, batch: int | None) -> Cell:
    theirs = partial(load_sacrebleu, function)
    engines = [
        Engine("wordsaw", partial(load_chinese, function)),
        Engine("sacreBLEU", partial(each, theirs) if batch else theirs, reference=True),
    ]
    label = f"`{function}`, Chinese, {'a list' if batch else 'a paragraph'}"
    return Speed(label, engines, text=first_lines("chinese", 5000), batch=batch, target=50, seconds=0.1)


def load_basic(method: str, **options: Any) -> Any:
    from wordsaw import BasicTokenizer

    bound = getattr(BasicTokenizer(**options), method)
    return partial(bound, threads=1) if method == "tokenize_batch" else bound


def basic_engine(**options: Any) -> Engine:
    return Engine("wordsaw", partial(load_basic, "tokenize_batch", **options), rows=methodcaller("to_list"))


def load_mindspore(**options: Any) -> Any:
    from mindspore.dataset.text import BasicTokenizer

    return BasicTokenizer(**options)


def mindspore_cell(text: str, **options: Any) -> Cell:
    theirs = Engine(
        "MindSpore",
        partial(each, partial(load_mindspore, **options)),
        rows=lambda arrays: [array.tolist() for array in arrays],
        environment=MINDSPORE,
    )
    label = f"`BasicTokenizer.tokenize_batch`, {LABELS[text]}{', lower case' if options else ''}"
    return Speed(label, [basic_engine(**options), theirs], text=text, batch=200, target=20, seconds=0.1)


def basic_string_cell() -> Cell:
    engines = [
        Engine("wordsaw", partial(load_basic, "tokenize")),
        Engine("MindSpore", load_mindspore, rows=methodcaller("tolist"), environment=MINDSPORE),
    ]
    options = {"text": first_lines("short", 10_000), "batch": None, "unit": "µs", "seconds": 0.1}
    return Speed("`BasicTokenizer.tokenize`, a short line", engines, target=20, **options)


def against_encoding(text: str, model: str, **options: Any) -> Cell:
    encode = Engine("wordsaw `encode_batch`", batch_engines(model)[0].load, rows=None)
    label = f"`BasicTokenizer.tokenize_batch`, {LABELS[text]}, against `encode_batch`"
    return Speed(label, [basic_engine(**options), encode], text=text, target=0.5)


CELLS = [
    case_cell("lower", "full", "Arrow", "english"),
    case_cell("lower", "simple", "Arrow", "multilingual"),
    case_cell("upper", "simple", "Arrow", "multilingual"),
    case_cell("lower", "simple", "Arrow", "chinese"),
    case_cell("lower", "simple", "Arrow", "short", 10_000),
    case_cell("lower", "simple", "Arrow", "short", 8, unit="µs", target=1),
    case_cell("lower", "full", "NumPy", "short", 8, unit="µs", target=1),
    case_cell("lower", "full", "a list", "short", 8, unit="µs"),
    case_cell("lower", "ascii", "Arrow", "english", target=0.9),
    case_cell("lower", "full", "Polars", "english"),
    case_cell("upper", "full", "Polars", "multilingual"),
    case_cell("lower", "full", "NumPy", "short"),
    case_cell("lower", "full", "a list", "short"),
    case_cell("upper", "full", "a list", "multilingual"),
    Instructions(
        "`lower`, a list, many languages, instructions",
        [Engine("wordsaw", partial(load_case, "lower"))],
        text=first_lines("multilingual", 2000),
        batch=100,
    ),
    string_case_cell("short"),
    string_case_cell("multilingual"),
    case_command_cell("6 MB of many languages", partial(corpus_file, "multilingual")),
    case_command_cell("36 MB of mixed text", partial(input_file, "mixed")),
    sacrebleu_cell("bleu_tokenize", None),
    sacrebleu_cell("split_chars", None),
    sacrebleu_cell("split_chars", 1000),
    mindspore_cell("multilingual", lower_case=True),
    basic_string_cell(),
    against_encoding("english", UNCASED, lower_case=True),
    against_encoding("chinese", CHINESE),
]
