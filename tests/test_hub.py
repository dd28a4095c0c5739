from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import errors

from tests.tokenizer.folders import CASED, WORDS, write_folder
from wordsaw import Tokenizer

COMMIT = "a" * 40


@pytest.fixture
def cache(tmp_path):
    """A cache of the Hub with one cased model, whose main branch is at `COMMIT`."""
    model = tmp_path / "models--owner--tiny"
    (model / "refs").mkdir(parents=True)
    (model / "refs" / "main").write_text(COMMIT)
    (model / "snapshots").mkdir()
    write_folder(model / "snapshots" / COMMIT, vocab=CASED, tokenizer_config={"do_lower_case": False})
    write_folder(model / "snapshots" / COMMIT / "small", vocab=WORDS, tokenizer_config={})
    write_folder(model / "snapshots" / ("b" * 40), vocab=WORDS)
    return tmp_path


@pytest.mark.hub
def test_a_name_loads_from_the_hub():
    tok = Tokenizer.from_pretrained("google-bert/bert-base-chinese")
    assert tok.encode("中国的首都是[MASK]京。") == [
        101,
        704,
        1744,
        4638,
        7674,
        6963,
        3221,
        103,
        776,
        511,
        102,
    ]


def test_the_cache_serves_revisions_and_subfolders_offline(cache):
    def pieces(**where):
        return Tokenizer.from_pretrained(
            "owner/tiny", cache_dir=cache, local_files_only=True, **where
        ).tokenize("Saw")

    assert pieces() == ["Saw"]
    assert pieces(revision="b" * 40) == pieces(subfolder="small") == ["saw"]


def test_offline_mode_names_a_model_that_is_not_cached(cache, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(FileNotFoundError, match=r"owner/other.*downloads are turned off"):
        Tokenizer.from_pretrained("owner/other", cache_dir=cache)


def test_a_file_that_could_not_be_fetched_is_not_taken_to_be_absent(cache, monkeypatch):
    def unreachable(*args, **kwargs):
        raise errors.LocalEntryNotFoundError("no connection")

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    with pytest.raises(OSError, match=r"cannot fetch tokenizer_config\.json.*HF_HUB_OFFLINE"):
        Tokenizer.from_pretrained("owner/other", cache_dir=cache)


@pytest.mark.parametrize("status", [403, 500])
def test_a_refusal_shows_its_status(cache, monkeypatch, status):
    def refusing(*args, **kwargs):
        cause = OSError()
        cause.response = SimpleNamespace(status_code=status)
        raise errors.LocalEntryNotFoundError("not found") from cause

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refusing)
    with pytest.raises(OSError, match=f"HTTP {status}"):
        Tokenizer.from_pretrained("owner/other", cache_dir=cache)


@pytest.mark.parametrize("name", ["missing/vocab.txt", "./missing", "/missing", "a/b/c", ""])
def test_a_missing_path_is_not_sought_on_the_hub(name):
    with pytest.raises(FileNotFoundError, match="no file or folder"):
        Tokenizer.from_pretrained(name)


def test_a_folder_without_a_vocabulary_says_what_it_lacks(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no tokenizer\.json or vocab\.txt"):
        Tokenizer.from_pretrained(tmp_path)


def test_a_broken_link_is_not_taken_to_be_absent(tmp_path):
    write_folder(tmp_path, vocab=WORDS)
    (tmp_path / "tokenizer_config.json").symlink_to(tmp_path / "gone")
    with pytest.raises(FileNotFoundError, match=r"tokenizer_config\.json"):
        Tokenizer.from_pretrained(tmp_path)
