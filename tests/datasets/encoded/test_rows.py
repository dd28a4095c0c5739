"""`EncodedCorpus` as a sequence of rows."""

import json
import os
import pickle
import pickletools
from concurrent.futures import ThreadPoolExecutor
from random import Random

import numpy as np
import pytest

from tests.datasets.samples import VOCAB, read_output, sentences
from wordsaw import EncodedCorpus, Tokenizer

TEXTS = [None if number % 17 == 3 else text for number, text in enumerate(sentences(120))]
FORMATS = ["parquet", "arrow", "arrow --compression zstd", "numpy"]


def plain(row):
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in row.items()}


@pytest.mark.parametrize("form", FORMATS)
def test_every_row_and_column_comes_back_in_any_order(encoded, tmp_path, form):
    columns = {"id": list(range(120)), "text": TEXTS, "second": sentences(120, 1)}
    options = f"--pair second --keep id --offsets --word-ids --max-length 40 --windows --format {form}"
    corpus = encoded(columns, *options.split())
    expected = read_output(tmp_path / "out")
    assert len(corpus) == len(expected) > 120
    assert list(map(plain, corpus)) == expected
    rows = Random(0).sample(range(-len(corpus), len(corpus)), 200)
    with ThreadPoolExecutor(8) as pool:
        assert [plain(row) for row in pool.map(corpus.__getitem__, rows)] == [expected[row] for row in rows]
    assert corpus[np.int32(0)]["input_ids"].dtype == np.int64
    with pytest.raises(IndexError, match="out of range"):
        corpus[len(corpus)]


@pytest.mark.parametrize("form", FORMATS)
def test_ranges_of_ids(encoded, tok, form):
    corpus, expected = encoded(TEXTS, "--format", *form.split()), tok.encode_batch(TEXTS).to_list()
    for rows in (slice(None), slice(3, 4), slice(2, 90), slice(-5, None), slice(200, 300)):
        assert [row for ids in corpus.ids(rows) for row in ids] == expected[rows]
    assert corpus.tokens == sum(map(len, filter(None, expected)))


@pytest.mark.parametrize("form", FORMATS)
def test_an_empty_corpus(encoded, form):
    corpus = encoded([], "--format", *form.split())
    assert list(corpus) == list(corpus.batches(2, mask=0.15)) == list(corpus.batches(2, pack=8)) == []


def test_a_pickle_names_only_the_public_class(encoded, tok):
    corpus = EncodedCorpus(encoded(TEXTS).path, tok)
    corpus[5]
    data = pickle.dumps(corpus)
    assert not [word for _, word, _ in pickletools.genops(data) if str(word).startswith("wordsaw.")]
    assert plain(pickle.loads(data)[5]) == plain(corpus[5])


def test_only_the_tokenizer_that_made_it_is_taken(encoded, tok):
    corpus = encoded(TEXTS, "--split-special-tokens")
    assert EncodedCorpus(corpus.path, tok).tokenizer is tok
    assert corpus.tokenizer.fingerprint == tok.fingerprint
    with pytest.raises(ValueError, match="another tokenizer"):
        EncodedCorpus(corpus.path, Tokenizer(VOCAB[::-1]))


def drop_from_manifest(folder):
    manifest = json.loads((folder / "_manifest.json").read_text())
    del manifest["shards"][1]
    (folder / "_manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda folder: (folder / "part-00001-000000.parquet").unlink(), "00001-000000.parquet is missing"),
        (lambda folder: os.truncate(folder / "part-00001-000000.parquet", 9), "was changed"),
        (lambda folder: (folder / "_manifest.json").unlink(), "no _manifest.json"),
        (lambda folder: os.truncate(folder / "_manifest.json", 99), "damaged"),
        (drop_from_manifest, "damaged"),
    ],
)
def test_a_folder_that_differs_from_its_manifest_is_refused(encoded, tmp_path, harm, message):
    encoded(TEXTS)
    harm(tmp_path / "out")
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        EncodedCorpus(tmp_path / "out")


@pytest.mark.parametrize("name", [".parquet", ".arrow", "/row_splits.npy"])
def test_a_shard_that_is_damaged_within_is_named(encoded, tmp_path, name):
    corpus = encoded(TEXTS, "--format", "numpy" if "npy" in name else name[1:])
    path = tmp_path / f"out/part-00001-000000{name}"
    path.write_bytes(path.read_bytes()[:-24] + b"\x7f" * 24)
    with pytest.raises(ValueError, match=r"part-00001-000000\S* is damaged"):
        list(corpus.batches(4))
