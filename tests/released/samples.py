"""What the stored files of each release were made from."""

from wordsaw import AddedToken, BasicTokenizer, Segmenter, TextDataset, Tokenizer

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
VOCAB = [*SPECIAL, "saw", "##s", "cut", "wood", "!", ",", "北", "京", "cafe", "Saw", "the", "<s>", "</s>"]
TEXTS = ["Saws cut!", "The café, 北京, sawdust and wood [MASK] saws cut wood", ""]
ROWS = [{"id": n, "text": None if n == 7 else f"{TEXTS[n % 2]} {'wood ' * (n % 5)}"} for n in range(60)]
ENCODE_OPTIONS = ["corpus.jsonl", "--model", "tokenizer", "--keep", "id", "--offsets", "--shard-size", "1kB"]


def tokenizers():
    """One for each setting that goes into a fingerprint."""
    added = Tokenizer(VOCAB, do_lower_case=True, model_max_length=32, padding_side="left")
    added.add_tokens(["sawdust", AddedToken("<Tag>", lstrip=True, normalized=False)])
    added.add_special_tokens({"eos_token": "[END]", "additional_special_tokens": ["[X]"]})
    uncased = {"do_lower_case": True}
    return {
        "uncased": Tokenizer(VOCAB, **uncased),
        "cased": Tokenizer(VOCAB, do_lower_case=False),
        "accents": Tokenizer(VOCAB, strip_accents=False, tokenize_chinese_chars=False, **uncased),
        "no basic tokens": Tokenizer(VOCAB, do_basic_tokenize=False),
        "never split": Tokenizer(VOCAB, never_split=["C++", "it's"], **uncased),
        "short words": Tokenizer(VOCAB, max_input_chars_per_word=5, **uncased),
        "split special": Tokenizer(VOCAB, split_special_tokens=True, **uncased),
        "gaps": Tokenizer({token: 2 * number for number, token in enumerate(VOCAB)}, **uncased),
        "mpnet": Tokenizer(VOCAB, tokenizer_class="MPNetTokenizer", **uncased),
        "funnel": Tokenizer(["<unk>", *VOCAB], tokenizer_class="FunnelTokenizer", **uncased),
        "added": added,
    }


def objects():
    """What is pickled. The dataset reads corpus.jsonl in the current folder."""
    tokenizer = tokenizers()["added"]
    segmenter = Segmenter()
    segmenter.add_word("云原生", 900, "n")
    segmenter.del_word("清华大学")
    windows = {"truncation": "only_second", "max_length": 10, "stride": 1, "return_overflowing_tokens": True}
    return {
        "tokenizer": tokenizer,
        "mpnet_tokenizer": tokenizers()["mpnet"],
        "added_token": AddedToken("sawdust", single_word=True),
        "segmenter": segmenter,
        "basic_tokenizer": BasicTokenizer(lower_case=True, never_split=["C++"]),
        "ragged": tokenizer.encode_batch([*TEXTS, None]),
        "ragged_words": tokenizer.words([*TEXTS, None]),
        "batch": tokenizer(TEXTS, padding=True, return_offsets_mapping=True),
        "batch_of_windows": tokenizer(TEXTS[:1], TEXTS[1:2], padding=True, return_tensors="np", **windows),
        "batch_of_words": tokenizer([["Saws", "cut"]], is_split_into_words=True),
        "ragged_batch": tokenizer(TEXTS, return_tensors="ragged", return_offsets_mapping=True),
        "dataset": TextDataset("corpus.jsonl").map(tokenizer).batch(2),
    }


def adapter_objects():
    from wordsaw.transformers import AutoTokenizer

    adapter = AutoTokenizer(VOCAB, do_lower_case=False, model_max_length=64)
    adapter.add_tokens([AddedToken("sawdust", single_word=True)])
    return {"adapter": adapter, "adapter_batch": adapter(TEXTS, padding=True)}
