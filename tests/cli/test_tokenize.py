import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from tests.conftest import without_styles
from tests.tokenizer.hub import model_folder
from wordsaw import Tokenizer
from wordsaw.cli.main import main
from wordsaw.cli.options import BUILT_IN_FILE

MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
TEXTS = [
    "Wordsaw cuts 北京 in two.",
    "",
    'a "quoted" back\\slash',
    "Cafe\u0301 ☃ zero\u200bwidth [MASK]",
    "x " * 600,
]


@pytest.fixture(scope="module")
def reference():
    from tokenizers import BertWordPieceTokenizer

    return BertWordPieceTokenizer(BUILT_IN_FILE, lowercase=False)


@pytest.fixture
def tokenize(capsys):
    def run(*arguments):
        assert main(["tokenize", *map(str, arguments)]) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.hub
def test_the_built_in_vocabulary_is_the_published_one():
    from huggingface_hub import hf_hub_download

    assert Path(BUILT_IN_FILE).read_bytes() == Path(hf_hub_download(MULTILINGUAL, "vocab.txt")).read_bytes()


def test_a_pipe_gets_the_references_pieces_and_ids_with_no_download(command, reference, tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    done = command("tokenize", stdin="\n".join(TEXTS), env=offline)
    assert done.stdout.splitlines() == [
        " ".join(row.tokens) + "\t" + " ".join(map(str, row.ids)) for row in reference.encode_batch(TEXTS)
    ]
    assert done.stderr.startswith("Vocabulary: bert-base-multilingual-cased") and done.stderr.count("\n") == 1


@pytest.mark.parametrize("special", [True, False])
def test_json_has_the_references_pieces_ids_and_spans(tokenize, reference, special):
    shown = tokenize("--json", *([] if special else ["--no-special-tokens"]), *TEXTS)
    assert list(map(json.loads, shown.splitlines())) == [
        {"pieces": row.tokens, "ids": row.ids, "spans": list(map(list, row.offsets))}
        for row in reference.encode_batch(TEXTS, add_special_tokens=special)
    ]


def test_fields_can_be_chosen(tokenize):
    assert tokenize("--ids", "Hello") == "101 31178 102\n"
    assert tokenize("--spans", "--pieces", "Hello") == "[CLS] Hello [SEP]\t0:0 0:5 0:0\n"
    assert tokenize("--json", "--ids", "Hello") == '{"ids":[101,31178,102]}\n'


def test_a_file_of_many_blocks_keeps_its_order_on_two_threads(tokenize, reference, tmp_path):
    lines = [f"line {number} 北京" + " " * 200 for number in range(11_000)]
    (tmp_path / "lines.txt").write_text("\n".join(lines), "utf-8")
    shown = tokenize("--ids", "--threads=2", "--file", tmp_path / "lines.txt")
    assert shown.splitlines() == [" ".join(map(str, row.ids)) for row in reference.encode_batch(lines)]


def test_a_bare_cased_vocabulary_needs_its_casing_stated(tokenize, tmp_path, capsys):
    vocabulary = tmp_path / "vocab.txt"
    vocabulary.write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nsaw\nSaw\n")
    assert main(["tokenize", "--model", str(vocabulary), "Saw"]) == 1
    assert "--no-lower-case" in capsys.readouterr().err
    assert tokenize("--ids", "--model", vocabulary, "--no-lower-case", "Saw") == "2 6 3\n"
    assert tokenize("--ids", "--model", vocabulary, "--lower-case", "Saw") == "2 5 3\n"


@pytest.mark.hub
@pytest.mark.parametrize("model", ["FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"])
def test_bpe_and_unigram_give_the_references_pieces_ids_and_spans(tokenize, model):
    import tokenizers

    texts = [*TEXTS, "two\nlines,\ta tab  and 𒀀"]
    reference = tokenizers.Tokenizer.from_file(str(model_folder(model) / "tokenizer.json"))
    rows = [(list(map(reference.id_to_token, row.ids)), row) for row in reference.encode_batch(texts)]
    assert list(map(json.loads, tokenize("--model", model, "--json", *texts).splitlines())) == [
        {"pieces": pieces, "ids": row.ids, "spans": list(map(list, row.offsets))} for pieces, row in rows
    ]
    assert tokenize("--model", model, "--pieces", *texts).splitlines() == [" ".join(row[0]) for row in rows]


@pytest.mark.hub
def test_pieces_of_bytes_are_drawn_above_their_text_and_an_unknown_run_is_named(tokenize):
    shown = tokenize("--draw", "--model", "FacebookAI/roberta-base", "a 京")
    assert shown.splitlines()[5].split() == ["text", "a", "京", "京"]
    shown = tokenize("--draw", "--model", "FacebookAI/xlm-roberta-base", "a 𒀀𒀀\x01")
    assert shown.splitlines()[6:] == ["unknown 2:4 𒀀𒀀", "dropped 4:5 U+0001"]


def test_white_space_inside_a_piece_does_not_part_it(tokenize, tmp_path):
    tok = Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "saw"])
    tok.add_tokens(["band saw"])
    tok.save_pretrained(tmp_path)
    assert tokenize("--model", tmp_path, "band saw") == "[CLS] band\\u0020saw [SEP]\t2 6 3\n"
    assert json.loads(tokenize("--model", tmp_path, "--json", "band saw"))["pieces"][1] == "band saw"


def test_a_terminal_gets_coloured_pieces_above_their_ids_and_spans(command):
    shown = command("tokenize", "Hello 北京", terminal=True).stdout
    assert "\x1b[" in shown
    assert [line.rstrip() for line in without_styles(shown).splitlines()[2:]] == [
        "piece   [CLS] Hello 北   京   [SEP]",
        "id      101   31178 2650 2172 102",
        "span          0:5   6:7  7:8",
        "5 tokens",
    ]


def test_unknown_words_and_dropped_characters_are_named(tokenize):
    losses = tokenize("--draw", "[UNK] a☃b zero\u200bwidth\t").splitlines()[6:]
    assert losses == ["unknown 6:9 a☃b", "dropped 14:15 U+200B ZERO WIDTH SPACE"]


def test_long_text_wraps_and_cannot_command_the_terminal(command):
    text = "北京 [bold]:smile: " * 20 + "☃\x1b\x9b\u202ec"
    shown = without_styles(command("tokenize", text, terminal=True).stdout)
    assert max(map(cell_len, shown.splitlines())) in range(90, 101)
    assert "☃\\u001b\\u009b\\u202ec" in shown and not set(shown) & set("\x1b\x9b\u202e")


def test_a_pipe_loads_no_heavy_library():
    program = "import sys, wordsaw.cli.main as m; m.main(['tokenize', 'text']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "wordsaw.cli._lines" in loaded and not loaded & {"numpy", "rich", "huggingface_hub"}
