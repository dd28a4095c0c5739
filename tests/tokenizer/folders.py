"""Small model folders, and a comparison of what we and transformers make of them."""

import atexit
import json
import shutil
import tempfile
from functools import cache
from pathlib import Path

import tokenizers

from wordsaw.cli.commands.tokenize import BUILT_IN_FILE
from wordsaw.scanner.added_tokens import FLAGS

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [
    *SPECIAL,
    "saw",
    "##s",
    "cafe",
    "café",
    "中",
    "国",
    "##国",
    "!",
    ".",
    "'",
    "s",
    "n",
    "[",
    "]",
    "<",
    ">",
]
CASED = [*WORDS, "Saw", "Café"]
PROBES = [
    "Saws saw! Café café's 中国 \u200bsaw.",
    "saw [MASK] [mask]  <mask> <s> </s> [CLS] <cls> [SEP]saws <e1> <E1> <e2>"
    "  Oak oak  <pad> <unk> [PAD] <img>",
    "saw" + "s" * 20 + " saw" + "s" * 200,
]


def pipeline(words=CASED, added=SPECIAL, **changes):
    """The content of a cased tokenizer.json, as the `tokenizers` library writes it."""
    vocab = {word: number for number, word in enumerate(words)}
    built = tokenizers.Tokenizer(tokenizers.models.WordPiece(vocab, unk_token="[UNK]"))
    built.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=False)
    built.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    built.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    built.decoder = tokenizers.decoders.WordPiece()
    for token in added:
        (built.add_special_tokens if token in SPECIAL else built.add_tokens)([token])
    content = json.loads(built.to_str())
    for key, value in changes.items():
        content[key] = content[key] | value if key == "model" else value
    return content


def write_folder(folder, **files):
    """`vocab` becomes vocab.txt, and any other name a JSON file."""
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        if name == "vocab":
            (folder / "vocab.txt").write_bytes("".join(word + "\n" for word in content).encode())
        else:
            (folder / f"{name}.json").write_text(json.dumps(content), "utf-8")
    return folder


def lasting_folder():
    """A new folder that lasts until the tests end."""
    folder = Path(tempfile.mkdtemp(prefix="wordsaw-test-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def built_in_folder(tokenizer_class="BertTokenizer"):
    """The package's own multilingual vocabulary, as that of an uncased model. Do not change it."""
    config = {"tokenizer_class": tokenizer_class, "do_lower_case": True, "model_max_length": 512}
    folder = write_folder(lasting_folder(), tokenizer_config=config)
    shutil.copy(BUILT_IN_FILE, folder / "vocab.txt")
    return folder


def load_reference(folder, **options):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder, **options)


def behaviour(tok, probes=PROBES):
    """All that a caller can see of how `tok` was set up."""
    names = """model_max_length model_input_names padding_side truncation_side split_special_tokens
    clean_up_tokenization_spaces special_tokens_map all_special_tokens all_special_ids vocab_size
    pad_token_id mask_token_id unk_token_id"""
    seen = {name: getattr(tok, name) for name in names.split()}
    seen |= {"len": len(tok), "vocab": tok.get_vocab(), "template": tok.num_special_tokens_to_add(pair=True)}
    seen["added"] = {
        number: (token.content, *(getattr(token, flag) for flag in FLAGS))
        for number, token in tok.added_tokens_decoder.items()
    }
    more = {"return_offsets_mapping": True, "return_token_type_ids": True, "verbose": False}
    seen["single"], seen["pair"] = dict(tok(probes, **more)), dict(tok(probes, probes[::-1], **more))
    seen["encode"] = [tok.encode(*probes[:2], add_special_tokens=add) for add in (True, False)]
    seen["decode"] = [tok.decode(list(range(len(WORDS))), skip_special_tokens=skip) for skip in (True, False)]
    return seen
