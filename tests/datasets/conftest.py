"""A small tokenizer, and corpora that span many blocks without being large."""

import pytest

from tests.datasets.samples import VOCAB
from wordsaw import Tokenizer


@pytest.fixture(scope="session")
def tok():
    return Tokenizer(VOCAB)


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of 200 bytes, so that a few rows meet every seam between blocks."""
    for module in (
        "readers.lines",
        "readers.delimited",
        "readers.tables",
        "readers.json_lines",
        "readers.json_documents",
        "shards.plan",
    ):
        monkeypatch.setattr(f"wordsaw.datasets.{module}.BLOCK_BYTES", 200)
