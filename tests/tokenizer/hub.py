"""The tokenizer files of real models, fetched once."""

import shutil
from functools import cache

from tests.tokenizer.folders import lasting_folder
from wordsaw.hub import ModelFiles

NAMES = """config.json tokenizer_config.json tokenizer.json vocab.txt special_tokens_map.json
added_tokens.json""".split()  # noqa: SIM905
#: The commits that the expected values were taken from.
REVISIONS = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "albert/albert-base-v2": "8e2f239c5f8a2c0f253781ca60135db913e5c80c",
    "answerdotai/ModernBERT-base": "8949b909ec900327062f0ebf497f51aef5e6f0c8",
    "google-bert/bert-base-cased": "cd5ef92a9fb2f889e972770a36d4ed042daf221e",
    "google-bert/bert-base-chinese": "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    "google-bert/bert-base-multilingual-cased": "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}


@cache
def model_folder(model):
    """A folder with the model's tokenizer files and no weights. Do not change it."""
    files, folder = ModelFiles(model, revision=REVISIONS.get(model)), lasting_folder()
    for path in filter(None, map(files.find, NAMES)):
        shutil.copy(path, folder)
    return folder
