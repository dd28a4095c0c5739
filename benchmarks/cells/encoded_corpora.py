"""Training batches, and the other commands round an encoded corpus.

The corpus is the benchmark's English or its short lines, cut to 512 tokens of bert-base-uncased. Batches have
32 rows, shuffled and masked at 15%. wordsaw is timed for ten epochs, each from opening the folder. The peer,
which has its rows in an Arrow file already, is timed for 60 batches. Speeds count tokens, without padding.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.cells.corpora import input_file, lines_of
from benchmarks.harness.cache import CACHE, tokenizer_folder
from benchmarks.harness.cell import Cell, Command, Engine, Figure
from benchmarks.harness.peers import UNCASED, load_transformers

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def encoded(text: str, form: str, *options: str, copies: int = 1) -> Path:
    folder = CACHE / "encoded" / "-".join([text.replace(" ", "-"), form, *options, str(copies)])
    if not (folder / "_manifest.json").exists():
        line = ["encode", *[input_file(text)] * copies, "-m", tokenizer_folder(UNCASED), "-o", folder]
        line += ["--format", form, "--max-length", "512", *options]
        subprocess.run(
            [sys.executable, "-m", "wordsaw", *map(str, line)], check=True, stdout=subprocess.DEVNULL
        )
    return folder


def tokens_per_second(batches: Iterable[Any], start: float) -> float:
    import numpy

    tokens = sum(numpy.count_nonzero(numpy.asarray(batch["attention_mask"])) for batch in batches)
    return tokens / (time.perf_counter() - start) / 1e6


def our_batches(text: str, form: str, *options: str, pack: int | None = None) -> float:
    from wordsaw import EncodedCorpus

    next(EncodedCorpus(encoded("ten lines", form)).batches(32, mask=0.15, seed=0))  # for the imports
    folder, start = encoded(text, form, *options), time.perf_counter()
    epochs = (EncodedCorpus(folder).batches(32, pack, mask=0.15, seed=0, epoch=n) for n in range(10))
    return tokens_per_second(chain.from_iterable(epochs), start)


def their_batches(text: str) -> float:
    import datasets
    import pyarrow
    from transformers import DataCollatorForLanguageModeling

    (shard,) = encoded(text, "arrow").glob("*.arrow")
    table = pyarrow.ipc.open_file(pyarrow.memory_map(str(shard))).read_all()
    rows = datasets.Dataset(table, fingerprint="ids").shuffle(0, keep_in_memory=True)
    collate = DataCollatorForLanguageModeling(load_transformers(UNCASED), mlm_probability=0.15)
    batches = (collate(rows.__getitems__(range(first, first + 32))) for first in range(0, len(rows) - 32, 32))
    next(batches)
    return tokens_per_second(islice(batches, 60), time.perf_counter())


def batches_cell(name: str, text: str, form: str, *options: str, pack: int | None = None) -> Cell:
    ours = Engine("wordsaw", partial(our_batches, text, form, *options, pack=pack))
    theirs = Engine("`datasets` with `DataCollatorForLanguageModeling`", partial(their_batches, text))
    return Figure(f"Masked batches, {name}", [ours, theirs], unit="million tokens/s", target=20)


def epoch_line(text_bytes: int) -> list[str]:
    copies = round(text_bytes / input_file("English").stat().st_size)
    folder = str(encoded("English", "parquet", copies=copies))
    return [
        "-c",
        f"import wordsaw\nfor _ in wordsaw.EncodedCorpus({folder!r}).batches(32, 512, 0.15, 0): pass",
    ]


def decode_line() -> list[Any]:
    return ["-m", "wordsaw", "decode", encoded("short lines", "numpy"), "--rows", ":20000"]


def tokenizers_decode_line() -> list[str]:
    shard = encoded("short lines", "numpy") / "part-00000-000000"
    program = f"""import numpy, tokenizers
ids, splits = (numpy.load({str(shard)!r} + name) for name in ("/input_ids.npy", "/row_splits.npy"))
rows = [row.tolist() for row in numpy.split(ids, splits[1:20001])[:20000]]
tok = tokenizers.Tokenizer.from_file({str(Path(tokenizer_folder(UNCASED), "tokenizer.json"))!r})
print("\\n".join(tok.decode_batch(rows, skip_special_tokens=False)))"""
    return ["-c", program]


def embed_speed(as_job: bool) -> float:
    from wordsaw.datasets.readers.base import Reading
    from wordsaw.datasets.shards.job import Output
    from wordsaw.datasets.shards.run import on_threads, run_job
    from wordsaw.datasets.shards.vectors import EmbedOptions, EmbedWork, ModelChoice

    lines, work = lines_of("short lines")[:400], EmbedWork(ModelChoice(MINILM, threads=1), EmbedOptions())
    with TemporaryDirectory() as folder:
        path, output = Path(folder, "a.txt"), Output(f"{folder}/vectors", "parquet", "zstd")
        path.write_text("warm", "utf-8")
        run_job([str(path)], Reading(), work, output, on_threads(1))
        shutil.rmtree(output.folder)
        path.write_text("\n".join(lines), "utf-8")
        start = time.perf_counter()
        run_job([str(path)], Reading(), work, output, on_threads(1)) if as_job else work.model(lines)
        return len(lines) / (time.perf_counter() - start)


CELLS = [
    batches_cell("English, from Parquet", "English", "parquet"),
    batches_cell("short lines, from Parquet", "short lines", "parquet"),
    batches_cell("English, whole words, packed, from NumPy", "English", "numpy", "--word-ids", pack=512),
    Command(
        "Peak memory, an epoch of masked batches from 200 MB of text in Parquet",
        [Engine("wordsaw", partial(epoch_line, 200_000_000), rows=None)],
        unit="MB",
    ),
    Command(
        "`wordsaw decode`, 20,000 short lines",
        [Engine("wordsaw", decode_line, rows=None), Engine("tokenizers", tokenizers_decode_line, rows=None)],
        target=2,
    ),
    Figure(
        "`wordsaw embed`, short lines to Parquet, against memory",
        [
            Engine("wordsaw", partial(embed_speed, True)),
            Engine("wordsaw `Embedder` on a list", partial(embed_speed, False)),
        ],
        unit="texts/s",
        target=0.95,
    ),
]
