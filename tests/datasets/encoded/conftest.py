import pytest

from tests.datasets.samples import write
from tests.datasets.shards.conftest import encode, job, vocabulary  # noqa: F401
from wordsaw import EncodedCorpus


@pytest.fixture
def encoded(encode, tmp_path, small_blocks, monkeypatch):  # noqa: F811
    """Encodes some texts or columns and opens them, with groups, pools and steps of a few rows."""
    monkeypatch.setattr("wordsaw.datasets.encoded.stored.GROUP_TOKENS", 100)
    monkeypatch.setattr("wordsaw.datasets.encoded.shares.POOL_BYTES", 3000)
    monkeypatch.setattr("wordsaw.datasets.encoded.shares.STEP_TOKENS", 150)

    def make(columns, *options, to="out"):
        encode(write(tmp_path / "a.jsonl", columns), *options, to=to)
        return EncodedCorpus(tmp_path / to)

    return make
