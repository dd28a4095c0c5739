"""Whole corpora.

`wordsaw encode`, `wordsaw stats` and `TextDataset`, from files in the page cache. The mixed file holds all
the benchmark's texts once, and goes with bert-base-multilingual-cased; English goes with bert-base-uncased.
Times in ms are of a whole new process. Speeds in MB/s leave out imports and loading the tokenizer, but start
with cold word caches. wordsaw waits until its shards are on the disk, and the peers do not. Only the memory
rows use repeated text.
"""

import gzip
import json
import os
import shutil
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness.cache import CACHE, Environment, tokenizer_folder
from benchmarks.harness.cell import Cell, Command, Engine, Figure
from benchmarks.harness.corpora import SOURCES, corpus
from benchmarks.harness.peers import (
    MULTILINGUAL,
    UNCASED,
    load_nanotoken,
    load_transformers,
    load_wordsaw,
    tokenizer_file,
)

MINDSPORE = Environment("mindspore", ("mindspore==2.10.0",))
MODELS = {"ten lines": UNCASED, "English": UNCASED, "short lines": UNCASED, "mixed": MULTILINGUAL}


def lines_of(text: str) -> list[str]:
    if text == "mixed":
        return list(dict.fromkeys(line for name in SOURCES for line in corpus(name)))
    return corpus("short" if text == "short lines" else "english")[: 10 if text == "ten lines" else None]


def input_file(text: str, ending: str = "txt") -> Path:
    path = CACHE / "files" / f"{text.replace(' ', '-')}.{ending}"
    if not path.exists():
        lines = lines_of(text)
        if ending != "txt":
            lines = [
                json.dumps({"id": row, "text": line}, ensure_ascii=False) for row, line in enumerate(lines)
            ]
        data = "".join(f"{line}\n" for line in lines).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(gzip.compress(data, 6) if ending.endswith("gz") else data)
        path.with_suffix(".part").replace(path)
    return path


def encode_line(text: str, form: str, ending: str = "txt", total_bytes: int = 0) -> list[Any]:
    shutil.rmtree("ids", ignore_errors=True)
    path = input_file(text, ending)
    paths = [path] * max(round(total_bytes / path.stat().st_size), 1)
    model = tokenizer_folder(MODELS[text])
    return ["-m", "wordsaw", "encode", *paths, "-m", model, "-o", "ids", "--format", form, "--json"]


def totals(printed: str) -> list[int]:
    return [json.loads(printed)[name] for name in ("rows", "tokens")]


NANOTOKEN_SAVES = {
    "numpy": "import numpy; numpy.save('ids.npy', ids.ids); numpy.save('splits.npy', ids.offsets)",
    "arrow": """import pyarrow as pa
wrap = lambda a: pa.Array.from_buffers(pa.from_numpy_dtype(a.dtype), len(a), [None, pa.py_buffer(a)])
column = pa.LargeListArray.from_arrays(wrap(ids.offsets.view('int64')), wrap(ids.ids))
batch = pa.RecordBatch.from_arrays([column], ['input_ids'])
with pa.ipc.new_file('ids.arrow', batch.schema) as file: file.write_batch(batch)""",
    "stats": "import numpy; numpy.percentile(ids.lengths, [50, 90, 99])",
}


def nanotoken_line(text: str, form: str, threads: int) -> list[str]:
    program = f"""import nanotoken
source = nanotoken.TextFileSource({str(input_file(text))!r}, "\\n")
ids = nanotoken.Tokenizer({tokenizer_file(MODELS[text])!r}).encode_files(source, parallel={threads > 1})
{NANOTOKEN_SAVES[form]}
print('{{"rows": %d, "tokens": %d}}' % (len(ids), len(ids.ids)))"""
    return ["-c", program]


def command_cell(text: str, form: str, threads: int = 1, target: float = 2) -> Cell:
    engines = [
        Engine("wordsaw", partial(encode_line, text, form), rows=totals),
        Engine("nanotoken", partial(nanotoken_line, text, form, threads), rows=totals),
    ]
    name = f"`wordsaw encode`, {text}, text to {form}{', two threads' * (threads > 1)}"
    return Command(name, engines, threads=threads, target=target)


def stats_cell(text: str) -> Cell:
    def line() -> list[Any]:
        return ["-m", "wordsaw", "stats", input_file(text), "-m", tokenizer_folder(MODELS[text]), "--json"]

    theirs = Engine("nanotoken, lengths only", partial(nanotoken_line, text, "stats", 1), rows=totals)
    return Command(f"`wordsaw stats`, {text}", [Engine("wordsaw", line, rows=totals), theirs])


def speed(text: str, work: Callable[[], Any]) -> float:
    """In MB/s of the texts themselves, whatever file holds them."""
    size, start = input_file(text).stat().st_size, time.perf_counter()
    work()
    return size / 1e6 / (time.perf_counter() - start)


def encode_speed(text: str, form: str, threads: int, ending: str = "txt") -> float:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command does
    from wordsaw.datasets.encoding import EncodeOptions
    from wordsaw.datasets.readers.base import Reading
    from wordsaw.datasets.shards.budget import share_one_heap
    from wordsaw.datasets.shards.ids import EncodeWork
    from wordsaw.datasets.shards.job import Output
    from wordsaw.datasets.shards.run import on_threads, run_job

    if threads > 1:  # as the command does
        share_one_heap()

    def run(name: str, tok: Any) -> float:
        with TemporaryDirectory() as folder:
            output = Output(folder, form, "zstd" if form == "parquet" else None)
            paths, work = [input_file(name, ending)], EncodeWork(tok, EncodeOptions())
            return speed(name, lambda: run_job(paths, Reading(), work, output, on_threads(threads)))

    run("ten lines", load_wordsaw(UNCASED))
    return run(text, load_wordsaw(MODELS[text]))


def in_memory_speed(text: str) -> float:
    import pyarrow

    tok, column = load_wordsaw(MODELS[text]), pyarrow.array(lines_of(text), pyarrow.large_string())
    tok.encode_batch(column[:1])
    return speed(text, lambda: tok.encode_batch(column, threads=1))


def map_speed(text: str) -> float:
    import datasets

    datasets.disable_progress_bars()
    datasets.config.HF_HUB_OFFLINE = True
    tok, path = load_transformers(MODELS[text]), str(input_file(text, "jsonl"))

    def work(folder: str) -> None:
        rows = datasets.Dataset.from_json(path, cache_dir=folder)
        options = {"return_attention_mask": False, "return_token_type_ids": False, "verbose": False}
        ids = rows.map(
            lambda batch: tok(batch["text"], **options), batched=True, remove_columns=rows.column_names
        )
        ids.to_parquet(f"{folder}/ids.parquet")

    with TemporaryDirectory() as folder:
        return speed(text, partial(work, folder))


def pipeline_speed(text: str, operation: str) -> float:
    from wordsaw import BasicTokenizer, TextDataset

    step = BasicTokenizer() if operation == "basic" else load_wordsaw(MODELS[text])
    deque(TextDataset(input_file("ten lines")).map(step), 0)
    return speed(text, lambda: deque(TextDataset(input_file(text)).map(step), 0))


def mindspore_speed(text: str) -> float:
    """On the first 3,000 rows, as all would take too long."""
    from mindspore import dataset

    rows = dataset.TextFileDataset(str(input_file(text)), shuffle=False, num_parallel_workers=1).take(3000)
    rows = rows.map(dataset.text.BasicTokenizer(), num_parallel_workers=1)
    share = len("\n".join(lines_of(text)[:3000]).encode()) / input_file(text).stat().st_size
    return share * speed(text, lambda: deque(rows.create_dict_iterator(1, output_numpy=True), 0))


def nanotoken_rows_speed(text: str) -> float:
    tok = load_nanotoken(MODELS[text])

    def rows() -> Any:
        with open(input_file(text), encoding="utf-8") as file:
            while lines := file.readlines(1 << 20):
                for line, ids in zip(lines, tok.encode_batch_list(lines, parallel=False), strict=True):
                    yield {"text": line, "input_ids": ids}

    return speed(text, lambda: deque(rows(), 0))


def figure(name: str, ours: Any, other: Engine, target: float, threads: int = 1) -> Cell:
    return Figure(name, [Engine("wordsaw", ours), other], unit="MB/s", target=target, threads=threads)


CELLS = [
    command_cell("ten lines", "numpy", target=1),
    command_cell("English", "numpy"),
    command_cell("mixed", "numpy"),
    command_cell("mixed", "numpy", threads=2),
    command_cell("mixed", "arrow"),
    command_cell("mixed", "arrow", threads=2),
    *(
        figure(
            f"Text to {form} on disk, mixed, against memory",
            partial(encode_speed, "mixed", form, 1),
            Engine("wordsaw `encode_batch` on Arrow", partial(in_memory_speed, "mixed")),
            0.6,
        )
        for form in ("numpy", "arrow")
    ),
    *(
        figure(
            f"One {ending} file to Parquet, mixed, two threads against one",
            partial(encode_speed, "mixed", "parquet", 2, ending),
            Engine("wordsaw on one thread", partial(encode_speed, "mixed", "parquet", 1, ending)),
            1.5,
            threads=2,
        )
        for ending in ("txt", "jsonl.gz")
    ),
    figure(
        "JSON Lines to Parquet, English, two threads",
        partial(encode_speed, "English", "parquet", 2, "jsonl"),
        Engine("`datasets.map` with transformers", partial(map_speed, "English")),
        20,
        threads=2,
    ),
    *(
        figure(
            f"`TextDataset.map(basic)` as dicts, {text}",
            partial(pipeline_speed, text, "basic"),
            Engine("MindSpore", partial(mindspore_speed, text), environment=MINDSPORE),
            10,
        )
        for text in ("English", "short lines")
    ),
    *(
        figure(
            f"`TextDataset.map(tok)` as dicts, {text}",
            partial(pipeline_speed, text, "ids"),
            Engine("nanotoken in a loop", partial(nanotoken_rows_speed, text)),
            2,
        )
        for text in ("English", "short lines")
    ),
    stats_cell("mixed"),
    Command(
        "Peak memory, 2 GB of JSON Lines to Parquet, two threads",
        [
            Engine(name, partial(encode_line, "mixed", "parquet", "jsonl", size), rows=None)
            for name, size in (("wordsaw", 2_000_000_000), ("wordsaw on 200 MB", 200_000_000))
        ],
        unit="MB",
        threads=2,
        target=0.9,
    ),
]
