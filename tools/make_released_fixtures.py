"""Writes what users of the installed release would have stored into tests/released/VERSION.

Run it once for each release, with that release installed. `tests/released` then opens the files for ever.
"""

import errno
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path
from unittest import mock

import wordsaw
from wordsaw import Tokenizer
from wordsaw.cli.main import main as run_command

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.released.samples import ENCODE_OPTIONS, ROWS, adapter_objects, objects, tokenizers

TARGET = Path(__file__).parents[1] / "tests" / "released" / wordsaw.__version__


def write_pickles() -> None:
    os.mkdir("pickles")
    for name, value in (objects() | adapter_objects()).items():
        Path(f"pickles/{name}.pickle").write_bytes(pickle.dumps(value, 4))


def write_outputs() -> None:
    for form in ("parquet", "arrow", "numpy"):
        line = [sys.executable, "-m", "wordsaw", "encode", *ENCODE_OPTIONS, "--format", form, "-o", form]
        subprocess.run(line, check=True)


def write_unfinished_output() -> None:
    """The disk fills up at the third shard."""
    from wordsaw.datasets.shards.folder import Folder

    commit, calls = Folder.commit, count()

    def commit_two(*arguments):
        if next(calls) >= 2:
            raise OSError(errno.ENOSPC, "full")
        commit(*arguments)

    with mock.patch.object(Folder, "commit", commit_two):
        assert run_command(["encode", *ENCODE_OPTIONS, "-o", "unfinished", "--threads", "1"]) == 1


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
        made = tokenizers()
        made["added"].save_pretrained("tokenizer")
        fingerprints = {name: tokenizer.fingerprint for name, tokenizer in made.items()}
        for name in ("google-bert/bert-base-uncased", "sentence-transformers/all-mpnet-base-v2"):
            fingerprints[name] = Tokenizer.from_pretrained(name).fingerprint
        Path("fingerprints.json").write_text(json.dumps(fingerprints, indent=2) + "\n")
        write_pickles()
        write_outputs()
        write_unfinished_output()
        shutil.copytree(folder, TARGET)


if __name__ == "__main__":
    main()
