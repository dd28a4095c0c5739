"""Fuzzes the readers of vocab.txt, tokenizer.json and the config files, and then uses what they load.

A damaged folder must give a `ValueError`, or a tokenizer that encodes, decodes, and loads again once saved.
"""

import copy
import tempfile
import warnings
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from loop import fuzz

from tests.scanner import seams
from tests.tokenizer.folders import PROBES, write_folder
from tests.tokenizer.test_loading import FOLDERS
from wordsaw import Tokenizer

NUMBERS = [0, 1, -1, 7, 255, 70_000, 2**21, 2**31, 2**63, 10**30, 0.5, float("inf"), float("nan")]
STRINGS = ["", " ", "##", "[UNK]", "\0", "\u200d", "中", "😀" * 300, "A", "B", "Sequence", "left", "\ud800"]


def mutate(random: Random, value: Any) -> Any:
    if isinstance(value, (dict, list)) and value and random.random() < 0.92:
        key = random.choice(list(value)) if isinstance(value, dict) else random.randrange(len(value))
        action = random.random()
        if action < 0.1:
            del value[key]
        elif action < 0.2 and isinstance(value, dict):
            value[random.choice(STRINGS)] = value.pop(key)
        else:
            value[key] = mutate(random, value[key])
        return value
    if random.random() < 0.6 and isinstance(value, (int, str)):
        return (
            not value if isinstance(value, bool) else random.choice(STRINGS if value * 0 == "" else NUMBERS)
        )
    return random.choice([None, True, [], {}, [[]], {"type": "x"}, *NUMBERS, *STRINGS])


def damage(random: Random, path: Path) -> None:
    data = bytearray(path.read_bytes())
    for _ in range(random.randint(1, 4)):
        start = random.randint(0, len(data))
        insert = random.choice([b"", b"\n", b"\r", b"\0", b"\xef\xbb\xbf", b"##", random.randbytes(2)])
        data[start : start + random.choice([0, 1, 9, len(data)])] = insert
    path.write_bytes(data)


def write_damaged_folder(random: Random, folder: Path) -> list[str]:
    """Return texts in the language of its vocabulary."""
    files = copy.deepcopy(random.choice(list(FOLDERS.values())))
    language = seams.Language(random)
    pieces = list(language.settings().vocab) if random.random() < 0.3 else []
    if "vocab" in files:
        files["vocab"] += pieces
    for name in random.choices(sorted(files.keys() - {"vocab"}), k=random.randint(0, 3)):
        files[name] = mutate(random, files[name])
    write_folder(folder, **files)
    if random.random() < 0.3:
        damage(random, random.choice(sorted(folder.iterdir())))
    return [*PROBES, language.text()]


def use(random: Random, tok: Tokenizer, texts: list[str], folder: Path) -> None:
    rows = tok.encode_batch(texts)
    assert tok.batch_decode(rows) == [tok.decode(tok.encode(text)) for text in texts]
    tok(texts, texts, return_offsets_mapping=True, verbose=False)
    ids = random.choices(list(tok.get_vocab().values()), k=random.choice([0, 3, 700, 3000]))
    tokens = tok.convert_ids_to_tokens(ids)
    assert tok.decode(ids) == tok.decode(np.array(ids))
    assert tok.decode(ids, False, False) == tok.convert_tokens_to_string(tokens)
    try:
        tok.save_pretrained(folder)
    except ValueError:  # a lone surrogate, which JSON can spell but UTF-8 cannot
        return
    assert Tokenizer.from_pretrained(folder).encode_batch(texts) == rows


def case(random: Random) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        texts = write_damaged_folder(random, Path(scratch))
        try:
            tok = Tokenizer.from_pretrained(scratch)
        except ValueError as error:
            assert type(error) is ValueError, "a library's error, which names neither file nor cause"
            return
        use(random, tok, texts, Path(scratch))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    fuzz(case)
