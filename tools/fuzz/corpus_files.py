"""Fuzzes the readers of corpora: their kernels against plain Python, and whole files, sound and damaged."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import tarfile
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
from loop import fuzz

from wordsaw import InputError, TextDataset, Tokenizer
from wordsaw.datasets._kernel import (
    count_byte,
    is_utf8,
    json_cells,
    next_record,
    separated_objects,
    shifted_ends,
    whole_records,
)
from wordsaw.datasets.readers import delimited, json_documents, json_lines, lines, tables
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import read_rows
from wordsaw.datasets.rows import Lines, to_list
from wordsaw.datasets.shards import plan

PARTS = [
    "a",
    "text",
    " ",
    ",",
    ";",
    "\t",
    '"',
    '""',
    "\n",
    "\r\n",
    "\r",
    "é",
    "北",
    "😀",
    "\0",
    "\ufeff",
    "x" * 61,
]
JUNK = [
    *(part.encode() for part in PARTS),
    *(bytes([byte]) for byte in b"\x80\xbf\xc0\xe0\xed\xf0\xf4\xff{}[]\\:"),
]
TOKENIZER = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "##a", "x", "##x", "北", ","])


def text(random: Random, most: int = 12) -> str:
    return "".join(random.choices(PARTS, k=random.randint(1, most)))


def damaged(random: Random, data: bytes, keep_size: bool = False) -> bytes:
    for _ in range(random.randint(1, 3)):
        place = random.randint(0, len(data))
        junk = random.choice([random.choice(JUNK), random.randbytes(1), b""])
        data = (
            data[:place] + junk + data[place + (len(junk) if keep_size else random.choice([0, 1, 5, 999])) :]
        )
    return data


def kernels(random: Random) -> None:
    sound = text(random, random.choice([3, 30, 300]))
    expected = [line.removesuffix("\r") for line in sound.split("\n")]
    assert to_list(Lines(sound.encode())) == list(filter(None, expected))
    data = damaged(random, sound.encode())
    assert is_utf8(data) == (data.decode(errors="ignore").encode() == data)
    assert Lines(data).units <= len(data)
    assert len(shifted_ends(data, random.getrandbits(40))) == max(len(data) // 8 - 1, 0) * 8
    assert count_byte(data, 10) == data.count(10)
    objects = b"{}" * random.randint(0, 9) + b"{" + data
    assert separated_objects(objects, 0, random.randint(0, len(objects)), random.random() < 0.5)[1] >= 0
    assert json_cells(b"{" + data) >= -1
    assert next_record(data, random.randint(0, len(data)), ord(","), True)[0] <= len(data)
    end, unclosed, bad = whole_records(data, ord(","), True)
    try:
        list(csv.reader(io.StringIO(data.decode("latin-1"), newline=""), strict=True))
        assert unclosed == bad == -1
    except csv.Error:
        assert max(unclosed, bad) >= max(end, 0)


def saved(random: Random, ending: str, texts: list[str]) -> bytes:
    if ending == "txt":
        return "".join(f"{line}\n" for line in texts).encode()
    if ending == "jsonl":
        return "".join(
            json.dumps({"text": line, "n": 1}, ensure_ascii=False) + "\n" for line in texts
        ).encode()
    if ending == "json":
        rows = [{"text": line, "in": [{"n": 1}]} for line in texts]
        return json.dumps(rows, ensure_ascii=random.random() < 0.5, indent=random.choice([None, 1])).encode()
    if ending in ("csv", "tsv"):
        csv.writer(file := io.StringIO(), delimiter=random.choice(",;\t")).writerows(
            [("n", "text"), *enumerate(texts)]
        )
        return file.getvalue().encode()
    kind = random.choice(
        [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]
    )
    table, sink = pa.table({"text": pa.array(texts, kind)}), pa.BufferOutputStream()
    if ending == "parquet":
        pq.write_table(table, sink, compression="none")
    else:
        with random.choice([pa.ipc.new_file, pa.ipc.new_stream])(sink, table.schema) as writer:
            writer.write_table(table, max_chunksize=7)
    return sink.getvalue().to_pybytes()


def files(random: Random, folder: Path) -> None:
    for module in (lines, delimited, json_documents, json_lines, tables, plan):
        module.BLOCK_BYTES = random.choice([40, 100, 1 << 20])
    ending = random.choice(["txt", "jsonl", "json", "csv", "tsv", "parquet", "arrow"])
    texts = [text(random) for _ in range(random.randint(1, 20))]
    if ending == "txt":
        texts = ["start...", *(f"<{line}>".replace("\n", "") for line in texts)]
    data = saved(random, ending, texts)
    name = f"case.{ending}"
    if random.random() < 0.2:
        with tarfile.open(fileobj=(sink := io.BytesIO()), mode="w") as archive:
            (entry := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(entry, io.BytesIO(data))
        name, data = f"{name}.tar", sink.getvalue()
    if random.random() < 0.3:
        data = random.choice([gzip.compress, bz2.compress, partial(lzma.compress, preset=0)])(data)
    (path := folder / name).write_bytes(data)
    expected = [(line, TOKENIZER.encode(line)) for line in texts]
    try:
        assert [(row["text"], row["input_ids"]) for row in TextDataset(path).map(TOKENIZER)] == expected
    except InputError as error:
        assert "cannot tell whether the quotes" in str(error), error
    for _ in range(5):
        path.write_bytes(damaged(random, data, keep_size=ending in ("parquet", "arrow")))
        dataset = TextDataset(path, columns=random.choice([None, ["text"]]))
        try:
            rows = list(dataset)
        except InputError as error:
            assert path.name in str(error), error
            with suppress(InputError):  # a fault of the whole file
                bad_rows: list = []
                for _ in read_rows([str(path)], Reading(), bad_rows):
                    pass
                assert bad_rows or error.line is None
            continue
        if name == "case.json" and (stored := path.read_bytes()).startswith(b"["):
            whole = json.loads(re.sub(rb",\s*]\s*$", b"]", stored).replace(b"\xef\xbb\xbf", b""))
            assert len(rows) == len(whole)
        with suppress(
            LookupError, TypeError, InputError
        ):  # the damage may have renamed the column or changed its type
            assert len(list(dataset.map(TOKENIZER))) == len(rows)


def case(random: Random) -> None:
    for _ in range(50):
        kernels(random)
    with tempfile.TemporaryDirectory() as folder:
        files(random, Path(folder))


if __name__ == "__main__":
    fuzz(case)
