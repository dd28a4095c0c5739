"""Fuzzes the readers of all a tokenizer's files, and then uses what they load.

A damaged folder must give a `ValueError`, or a tokenizer that encodes, decodes, and loads again once saved.
"""

import copy
import json
import shutil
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
from tests.tokenizer.trained import WRITERS, trained_folder
from wordsaw import Tokenizer
from wordsaw.scanner.vocabulary._kernel import cut_out_arrays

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
        start = random.randint(0, min(len(data), random.choice([3000, len(data)])))  # pieces come first
        insert = random.choice(
            [b"", b"\n", b"\r", b"\0", b"\xef\xbb\xbf", b"##", b"\\u", b'"', random.randbytes(2)]
        )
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


def write_damaged_subwords(random: Random, folder: Path) -> list[str]:
    """The same for BPE and Unigram, in each of their formats."""
    shutil.copytree(trained_folder(random.choice(list(WRITERS))), folder, dirs_exist_ok=True)
    path = max(folder.iterdir(), key=lambda path: path.stat().st_size * random.random() ** 4)
    if path.suffix == ".json" and random.random() < 0.6:
        content = json.loads(path.read_bytes())
        mutate(random, content.get("model", content) if random.random() < 0.5 else content)
        path.write_text(json.dumps(content))
    elif random.random() < 0.5:
        damage(random, path)
    else:  # the lengths in a protocol buffer stay right, so this reaches its pieces and its character map
        data = bytearray(path.read_bytes())
        data[random.randrange(min(len(data), random.choice([2000, len(data)])))] ^= 1 << random.randrange(8)
        path.write_bytes(data)
    return [*PROBES, seams.Language(random).text()]


def check_quick_reader(path: Path) -> None:
    """Where it does not give up, it leaves what `json` leaves."""
    try:
        rest, arrays = cut_out_arrays(path.read_bytes())
        whole, kept = json.loads(path.read_bytes()), json.loads(rest)
    except (ValueError, FileNotFoundError):
        return
    for name, tokens in arrays.items():
        entries = whole["model"].pop(key := "merges" if name == "merges" else "vocab")
        assert len(tokens) >= len(entries) and kept["model"].pop(key) is None
    assert json.dumps(kept) == json.dumps(whole)


def use(random: Random, tok: Tokenizer, texts: list[str], folder: Path) -> None:
    rows = tok.encode_batch(texts)
    assert tok.batch_decode(rows) == [tok.decode(tok.encode(text)) for text in texts]
    row = tok(texts, texts, return_offsets_mapping=True, verbose=False)[-1]
    assert len(row.tokens) == len(row.word_spans)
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
        texts = random.choice([write_damaged_folder, write_damaged_subwords])(random, Path(scratch))
        check_quick_reader(Path(scratch, "tokenizer.json"))
        try:
            tok = Tokenizer.from_pretrained(scratch)
        except (ValueError, FileNotFoundError) as error:
            assert not isinstance(error, (UnicodeError, json.JSONDecodeError)), (
                "it names neither file nor cause"
            )
            return
        use(random, tok, texts, Path(scratch))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    fuzz(case)
