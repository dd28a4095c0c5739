"""Small tokenizers of each kind, and what must hold for the chunks of any text."""

from functools import cache
from itertools import pairwise

import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, processors, trainers

from tests.tokenizer.folders import lasting_folder
from wordsaw import Tokenizer

KINDS = ["WordPiece", "BPE", "Unigram"]
PIECES = [
    *[
        "saw",
        "Saws",
        "the",
        "mill",
        "unaffable",
        "don't",
        "3.14",
        "Mr.",
        "ng",
        "café",
        "e\u0301",
        "ﬁ",
        "[SEP]",
    ],
    *[" "] * 12,
    *[". ", ".", ", ", '." ', "?", ")", "\n", "\n\n", "\r\n", "\r", "\t", "\u200b", "\x01", "\u2029"],
    *["北京", "。", "，", "”", "한", "😀", "qzx" * 20, "k" * 150, " " * 300],
]


@cache
def small_tokenizers(kind):
    """Ours and the reference."""
    options = {"vocab_size": 90, "special_tokens": ["[UNK]", "[CLS]", "[SEP]"], "show_progress": False}
    if kind == "WordPiece":
        built = tokenizers.Tokenizer(models.WordPiece(unk_token="[UNK]"))
        built.normalizer, built.pre_tokenizer = (
            normalizers.BertNormalizer(),
            pre_tokenizers.BertPreTokenizer(),
        )
        trainer = trainers.WordPieceTrainer(**options)
    elif kind == "BPE":
        built = tokenizers.Tokenizer(models.BPE())
        built.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
        options |= {"vocab_size": 300, "initial_alphabet": pre_tokenizers.ByteLevel.alphabet()}
        trainer = trainers.BpeTrainer(**options)
    else:
        built = tokenizers.Tokenizer(models.Unigram())
        built.normalizer = normalizers.NFKC()
        built.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        )
        trainer = trainers.UnigramTrainer(**options, unk_token="[UNK]")
    built.train_from_iterator([" ".join(PIECES[:-2]), "".join(PIECES[:-2])] * 3, trainer)
    built.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    built.add_tokens([tokenizers.AddedToken("ng", single_word=True), "the mill"])
    built.save(path := str(lasting_folder() / "tokenizer.json"))
    return Tokenizer.from_pretrained(path), built


def check_random_chunks(random, tok, reference):
    text = "".join(random.choices(random.sample(PIECES, random.randint(1, 20)), k=random.randint(1, 60)))
    max_tokens = random.choice([7, 8, 12, 20, 64])
    overlap = random.choice([0, random.randrange(max_tokens - 2)])
    spans, chunks = tok.chunk_spans(text, max_tokens, overlap), tok.chunk(text, max_tokens, overlap)
    case = ascii((text, max_tokens, overlap))
    assert chunks == [text[start:end] for start, end in spans], case
    assert all(chunk and len(reference.encode(chunk)) <= max_tokens for chunk in chunks), case
    assert (spans[0][0], spans[-1][1]) == (0, len(text)), case
    for (start, end), (next_start, next_end) in pairwise(spans):
        assert start < next_start <= end < next_end, case
        assert overlap or next_start == end, case
