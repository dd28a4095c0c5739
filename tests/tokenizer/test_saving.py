import pytest
import tokenizers

from tests.tokenizer.folders import PROBES, WORDS, behaviour, load_reference
from wordsaw import AddedToken, Tokenizer


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"do_lower_case": False, "strip_accents": True, "model_max_length": 9, "split_special_tokens": True},
        {"max_input_chars_per_word": 10},
        {"do_basic_tokenize": False},
        {"tokenizer_class": "MPNetTokenizer", "max_input_chars_per_word": 10},
    ],
)
@pytest.mark.parametrize(
    "special", [{"extra_special_tokens": ["<e2>"]}, {"cls_token": "<cls>", "unk_token": "<unk>"}]
)
@pytest.mark.torch
def test_the_references_load_a_saved_folder_and_agree(options, special, tmp_path):
    tok = Tokenizer(WORDS, **options)
    tok.add_tokens(["Oak", AddedToken("<e1>", lstrip=True, normalized=False), "saw"])
    tok.add_special_tokens(special)
    paths = tok.save_pretrained(tmp_path / "new")
    assert sorted(paths) == sorted(map(str, (tmp_path / "new").iterdir()))
    assert behaviour(load_reference(tmp_path / "new")) == behaviour(tok)
    assert behaviour(Tokenizer.from_pretrained(tmp_path / "new")) == behaviour(tok)
    plain = tokenizers.Tokenizer.from_file(paths[1])
    plain.encode_special_tokens = tok.split_special_tokens
    assert plain.encode(*PROBES[:2]).ids == tok.encode(*PROBES[:2])


@pytest.mark.torch
def test_added_tokens_keep_their_ids_after_duplicate_entries(tmp_path):
    tok = Tokenizer([*WORDS, "saw", "elm"])
    tok.add_tokens("oak")
    tok.save_pretrained(tmp_path)
    ids = [2, len(WORDS), len(WORDS) + 1, len(WORDS) + 2, 3]
    for loaded in (tok, load_reference(tmp_path), Tokenizer.from_pretrained(tmp_path)):
        assert loaded.encode("saw elm oak") == ids


def test_calls_leave_no_trace_in_the_files(tmp_path):
    tok = Tokenizer(WORDS)
    tok.save_pretrained(tmp_path / "before")
    tok(PROBES, truncation=True, padding="max_length", max_length=5)
    tok.save_pretrained(tmp_path / "after")
    for path in (tmp_path / "before").iterdir():
        assert path.read_bytes() == (tmp_path / "after" / path.name).read_bytes()


def test_never_split_is_refused_rather_than_lost(tmp_path):
    with pytest.raises(ValueError, match="add_tokens"):
        Tokenizer(WORDS, never_split=["a.b"]).save_pretrained(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_failed_save_leaves_the_old_files(tmp_path):
    tok = Tokenizer(WORDS)
    tok.save_pretrained(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(UnicodeEncodeError):
        Tokenizer([*WORDS, "\ud800"], model_max_length=3).save_pretrained(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_saving_over_a_link_leaves_its_target(tmp_path):
    (tmp_path / "blob").write_text("cached")
    (tmp_path / "tokenizer.json").symlink_to(tmp_path / "blob")
    Tokenizer(WORDS).save_pretrained(tmp_path)
    assert (tmp_path / "blob").read_text() == "cached"
