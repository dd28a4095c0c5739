"""The fingerprints and saved tokenizers of each release still hold."""

import json

import pytest

from tests.released.samples import TEXTS, tokenizers
from wordsaw import Tokenizer


@pytest.fixture
def fingerprints(stored):
    return json.loads((stored / "fingerprints.json").read_text())


def test_each_setting_keeps_its_fingerprint(fingerprints):
    now = {name: tokenizer.fingerprint for name, tokenizer in tokenizers().items()}
    assert now == {name: digest for name, digest in fingerprints.items() if "/" not in name}


@pytest.mark.hub
@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "sentence-transformers/all-mpnet-base-v2"])
def test_real_models_keep_their_fingerprints(fingerprints, name):
    assert Tokenizer.from_pretrained(name).fingerprint == fingerprints[name]


def test_a_saved_tokenizer_opens(fingerprints):
    saved = Tokenizer.from_pretrained("tokenizer")
    assert saved.fingerprint == fingerprints["added"]
    assert saved(TEXTS, padding=True) == tokenizers()["added"](TEXTS, padding=True)
