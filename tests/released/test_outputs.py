"""The output folders of each release open, and their jobs go on."""

import pytest

from tests.released.samples import ROWS, tokenizers
from wordsaw import TextDataset


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_an_output_folder_opens(stored, form):
    expected = tokenizers()["added"].encode_batch([row["text"] for row in ROWS])
    assert [row["input_ids"] for row in TextDataset(form)] == list(expected)
