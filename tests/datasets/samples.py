"""Texts, and the files that hold them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import string
import tarfile
import zipfile
from functools import partial
from itertools import pairwise
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

WORDS = ["the", "saw", "cuts", "words", "into", "pieces", "北", "京"]
VOCAB = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *string.punctuation, *string.digits]
VOCAB += [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase + string.digits)]
CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": partial(lzma.compress, preset=0),
    "zst": partial(pa.compress, codec="zstd", asbytes=True),
    "lz4": partial(pa.compress, codec="lz4", asbytes=True),
}
ENDINGS = ("txt", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "arrows")


def sentences(count, seed=0):
    """Texts that all differ, with quotes, delimiters and characters of each width."""
    random = Random(seed)
    words = [*WORDS, "Café", '"quoted"', "a,b", "c;d", "😀", "back\\slash"]
    return [f"{number} {' '.join(random.choices(words, k=random.randint(1, 12)))}" for number in range(count)]


def write(path, columns, **options):
    """Save `columns`, or a list of texts, in the format that the ending names, with the usual library."""
    columns = columns if isinstance(columns, dict) else {"text": columns}
    rows = list(zip(*columns.values(), strict=True))
    if path.suffix == ".txt":
        path.write_bytes("".join(f"{text}\n" for text in columns["text"]).encode())
    elif path.suffix == ".jsonl":
        lines = (json.dumps(dict(zip(columns, row, strict=True)), **options) + "\n" for row in rows)
        path.write_bytes("".join(lines).encode())
    elif path.suffix == ".json":
        path.write_bytes(
            json.dumps([dict(zip(columns, row, strict=True)) for row in rows], **options).encode()
        )
    elif path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="", encoding="utf-8") as file:
            options = {"delimiter": "," if path.suffix == ".csv" else "\t"} | options
            csv.writer(file, **options).writerows([list(columns), *rows])
    elif path.suffix == ".parquet":
        pq.write_table(pa.table(columns), path, **{"row_group_size": 25} | options)
    else:
        table = pa.table(columns)
        with (pa.ipc.new_file if path.suffix == ".arrow" else pa.ipc.new_stream)(
            str(path), table.schema
        ) as file:
            file.write_table(table, max_chunksize=25)
    return path


def zipped(files):
    with zipfile.ZipFile(sink := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return sink.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(sink := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return sink.getvalue()


def put(folder, files):
    """Make files from their names and their text or bytes, and return the folder."""
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def contents(folder):
    """Every file below `folder`, with its bytes."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_vocabulary(folder):
    (path := folder / "vocab.txt").write_text("\n".join(VOCAB), encoding="utf-8")
    return path


def read_output(folder):
    """The rows of an output folder in any format, read as the manual says."""
    manifest = json.loads((folder / "_manifest.json").read_text())
    if (form := manifest["options"]["format"]) != "numpy":
        return pyarrow.dataset.dataset(folder, format=form).to_table().to_pylist()
    rows = []
    for shard in (folder / entry["name"] for entry in manifest["shards"]):
        arrays = {path.stem: np.load(path) for path in shard.glob("*.npy")}
        splits, nulls = arrays.pop("row_splits"), arrays.pop("null_rows", [])
        others = [pa.ipc.open_file(str(path)).read_all().to_pylist() for path in shard.glob("*.arrow")]
        for row, (start, stop) in enumerate(pairwise(splits)):
            tokens = {
                name: None if row in nulls else flat[start:stop].tolist() for name, flat in arrays.items()
            }
            rows.append(tokens | (others[0][row] if others else {}))
    return rows
