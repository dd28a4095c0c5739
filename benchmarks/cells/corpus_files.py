"""Corpus files.

Reading alone: the English text as an indented JSON array and as a zipped CSV, into Arrow, from the page
cache. The memory row is of a whole new process, which cuts one line into windows of 512 tokens.
"""

import csv
import io
import json
import time
import zipfile
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness.cache import CACHE, tokenizer_folder
from benchmarks.harness.cell import Command, Engine, Figure
from benchmarks.harness.corpora import corpus
from benchmarks.harness.peers import UNCASED


def input_file(name: str) -> Path:
    path = CACHE / "files" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        rows, draft = list(enumerate(corpus("english"))), path.with_name(f"{name}.part")
        if name.endswith(".json"):
            draft.write_text(json.dumps([{"id": row, "text": text} for row, text in rows], indent=2))
        elif name.endswith(".zip"):
            csv.writer(table := io.StringIO()).writerows([("id", "text"), *rows])
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("english.csv", table.getvalue())
        else:
            draft.write_text(" ".join(corpus("english"))[:1_000_000], "utf-8")
        draft.replace(path)
    return path


def with_wordsaw(path: Path) -> None:
    from wordsaw import TextDataset

    deque(TextDataset(path).to_arrow(), 0)


def with_pandas(path: Path) -> None:
    import pandas

    (pandas.read_json if path.suffix == ".json" else pandas.read_csv)(path)


def milliseconds(read: Callable[[Path], None], name: str) -> float:
    read(path := input_file(name))  # which loads the libraries
    start = time.perf_counter()
    read(path)
    return 1000 * (time.perf_counter() - start)


WINDOWS = {
    "wordsaw": """from wordsaw import TextDataset, Tokenizer
rows = TextDataset(path).map(Tokenizer.from_pretrained(model), max_length=512, windows=True, stride=128)
for batch in rows.batch(8): pass""",
    "tokenizers": """from tokenizers import Tokenizer
tok = Tokenizer.from_file(model + "/tokenizer.json")
tok.enable_truncation(512, stride=128)
tok.encode(open(path, encoding="utf-8").read())""",
}


def windows_line(engine: str) -> list[Any]:
    path, model = str(input_file("one-line.txt")), str(tokenizer_folder(UNCASED))
    return ["-c", f"path, model = {path!r}, {model!r}\n{WINDOWS[engine]}"]


CELLS = [
    *(
        Figure(
            f"Reading {label}",
            [
                Engine("wordsaw", partial(milliseconds, with_wordsaw, name)),
                Engine("pandas, all in memory", partial(milliseconds, with_pandas, name)),
            ],
            unit="ms",
        )
        for label, name in (("a JSON array", "english-array.json"), ("a zipped CSV", "english.csv.zip"))
    ),
    Command(
        "Peak memory, windows of a line of 1 MB",
        [Engine(name, partial(windows_line, name), rows=None) for name in WINDOWS],
        unit="MB",
    ),
]
