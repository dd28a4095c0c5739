"""The tokenizer files of real models, fetched once."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from wordsaw.hub import ModelFiles

NAMES = """config.json tokenizer_config.json tokenizer.json vocab.txt special_tokens_map.json
added_tokens.json""".split()  # noqa: SIM905


@cache
def model_folder(model):
    """A folder with the model's tokenizer files and no weights. Do not change it."""
    files, folder = ModelFiles(model), Path(tempfile.mkdtemp(prefix="wordsaw-test-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for path in filter(None, map(files.find, NAMES)):
        shutil.copy(path, folder)
    return folder
