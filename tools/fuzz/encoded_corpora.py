"""Fuzzes the kernels of jobs and batches, and `EncodedCorpus` on folders that are whole or damaged."""

import io
import json
import tempfile
from collections import Counter
from contextlib import redirect_stdout, suppress
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
from loop import fuzz

from wordsaw import EncodedCorpus, Ragged, Tokenizer
from wordsaw.cli.main import main
from wordsaw.datasets._tokens import SplitWords, renumber_words
from wordsaw.datasets.encoded._kernel import MaskRule, gather_rows
from wordsaw.datasets.shards.ids import count_spelled

VOCAB = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b", "##a", "##b", "北", "京", "[", "]"]
BITS = ["a", "b", " ", " ", "北", "京", "[", "]", "[SEP]", "[SE", "P]", "<s>", "😀"]
TOKENIZER = Tokenizer(VOCAB)


def texts_of(random: Random) -> list[str | None]:
    rows = range(random.choice([0, 1, 5, 80]))
    return [
        None if random.random() < 0.1 else "".join(random.choices(BITS, k=random.randrange(30))) for _ in rows
    ]


def spellings(random: Random) -> None:
    texts, start, tokens = texts_of(random), random.randrange(3), ["[SEP]", "[UNK]", "<s>"]
    column = pa.array(texts, random.choice([pa.string(), pa.large_string()]))[start:]
    assert count_spelled(column, tokens) == sum(
        (text or "").count(t) for text in texts[start:] for t in tokens
    )


def split_words(random: Random) -> None:
    roles, ids = (
        bytes(random.choices([0, 1, 2, 3, 3, 3], k=4)),
        range(-1, 6) if random.random() < 0.7 else range(2),
    )
    rows = [random.choices(ids, k=random.choice([0, 1, 9, 700])) for _ in range(random.randrange(5))]
    expected: Counter[tuple[int, ...]] = Counter()
    for row in rows:
        words: list[list[int]] = []
        before = 0
        for token in row:
            role = roles[token] if 0 <= token < len(roles) else 0
            words[-1].append(token) if role & 1 and before & 2 else words.append([token])
            before = role
        expected.update(tuple(word[:100]) for word in words if word[1:])
    values, splits = np.array(list(chain(*rows)), "int32"), np.cumsum([0, *map(len, rows)])
    table, place, exact = SplitWords(roles, random.choice([1, 3, 5000])), 0, True
    while (place := table.add(values, splits, place)) < len(values):
        table.keep(bytes(random.choices([0, 1], k=random.randrange(5))))
        exact = False
    pieces, ends, counts = table.words()
    found = Counter(dict(zip(map(tuple, Ragged(pieces, ends)), np.frombuffer(counts, "int64"), strict=True)))
    assert found == expected if exact else found <= expected


def wild_bounds(random: Random) -> None:
    """No sizes or bounds, however wrong, may take a kernel outside its buffers."""

    def numbers(dtype: str) -> np.ndarray:
        wild = [-1, np.iinfo(dtype).max, np.iinfo(dtype).min]
        return np.array(random.choices([*range(12), *wild], k=random.randrange(14)), dtype)

    marks = random.randbytes(random.randrange(14))
    renumber_words(
        bytearray(numbers("int32")),
        numbers("int32"),
        numbers("int32"),
        numbers("int64"),
        numbers("int64"),
        marks,
    )
    rule = MaskRule(bytes(random.randrange(5)), bytes(random.randrange(4, 14)), 4, random.random(), 0)
    rule.apply(
        numbers("int32"), random.choice([None, marks]), numbers("int64"), numbers("int32"), numbers("int32")
    )
    with suppress(ValueError):
        gather_rows(numbers("int32"), numbers("int32"), numbers("int64"), numbers("int64"))


def folders(random: Random) -> None:
    texts = texts_of(random)
    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        folder, form = Path(name), random.choice(["parquet", "arrow", "numpy"])
        (folder / "a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        TOKENIZER.save_pretrained(folder / "model")
        line = f"encode {name}/a.jsonl -m {name}/model -o {name}/ids --format {form} --shard-size 1kB"
        assert not main(
            [*line.split(), *random.sample(["--segment", "--offsets", "--keep=text", "--word-ids"], 2)]
        )
        corpus, ranks = EncodedCorpus(folder / "ids"), random.randint(1, 9)
        size, pack = random.randint(1, 9), random.choice([None, 2, 7, 500])
        shares = [list(corpus.batches(size, pack, 0.3, 1, shard=(ranks, rank))) for rank in range(ranks)]
        assert len(set(map(len, shares))) == 1
        seen: Counter[int] = Counter()
        for batch in list(chain(*shares)):
            ids = np.where(batch["labels"] < 0, batch["input_ids"], batch["labels"])
            seen.update(ids[batch["attention_mask"] == 1].tolist())
        assert seen == Counter(TOKENIZER.encode_batch(texts).values.tolist())
        del corpus
        damage(random, random.choice(sorted(path for path in (folder / "ids").rglob("*") if path.is_file())))
        with suppress(ValueError):
            corpus = EncodedCorpus(folder / "ids")
            list(corpus), list(corpus.ids()), list(corpus.batches(size, pack, seed=0))


def damage(random: Random, path: Path) -> None:
    data = bytearray(path.read_bytes())
    for _ in range(random.randint(1, 3)):
        data[random.randrange(len(data))] ^= 1 << random.randrange(8)
    path.write_bytes(data)


if __name__ == "__main__":
    fuzz(
        lambda random: random.choices([spellings, split_words, wild_bounds, folders], [10, 10, 30, 1])[0](
            random
        )
    )
