"""The output folders of each release open, and their jobs go on."""

import json

import pytest

from tests.datasets.samples import contents, read_output
from tests.released.samples import ENCODE_OPTIONS, ROWS, tokenizers
from wordsaw import EncodedCorpus, TextDataset
from wordsaw.cli.main import main

FORMATS = ["parquet", "arrow", "numpy"]


@pytest.fixture
def expected():
    return tokenizers()["added"].encode_batch([row["text"] for row in ROWS]).to_list()


@pytest.fixture
def encode(capsys):
    def run(*options):
        assert main(["encode", *ENCODE_OPTIONS, "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_an_output_folder_opens(stored, expected, form):
    assert [row["input_ids"] for row in TextDataset(form)] == expected


@pytest.mark.parametrize("form", FORMATS)
def test_an_output_folder_gives_rows_and_masked_batches(stored, expected, form):
    corpus = EncodedCorpus(form)
    assert [row["id"] for row in corpus] == list(range(len(ROWS)))
    assert [None if row["input_ids"] is None else row["input_ids"].tolist() for row in corpus] == expected
    special = tokenizers()["added"].all_special_ids
    (batch,) = corpus.batches(len(ROWS), mask=1.0)
    ordinary = [token for row in expected for token in row or () if token not in special]
    assert batch["labels"][batch["labels"] != -100].tolist() == ordinary


def test_masking_asks_for_a_tokenizer_only_if_the_manifest_lacks_its_ids(stored):
    (stored / "tokenizer/tokenizer.json").write_text("{}")
    assert len(list(EncodedCorpus("numpy").batches(30))) == 2
    assert "labels" in next(EncodedCorpus("numpy", tokenizers()["added"]).batches(30, mask=0.15))
    if "special_ids" not in (stored / "numpy/_manifest.json").read_text():
        with pytest.raises(ValueError, match="Pass it with tokenizer="):
            EncodedCorpus("numpy").batches(30, mask=0.15)


@pytest.mark.parametrize("form", FORMATS)
def test_a_finished_job_is_known_as_finished(stored, encode, form):
    before = contents(stored / form)
    summary = encode("--format", form, "-o", form)
    assert summary["earlier_shards"] == summary["shards"] == 5
    assert contents(stored / form) == before


def test_an_unfinished_job_resumes_to_the_same_rows(stored, encode):
    assert encode("-o", "unfinished")["earlier_shards"] == 2
    assert read_output(stored / "unfinished") == read_output(stored / "parquet")
    assert contents(stored / "unfinished").keys() == contents(stored / "parquet").keys()
