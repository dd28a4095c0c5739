"""Tiny BPE and Unigram tokenizers, trained on the spot and saved as real models are."""

import io
import json
from functools import cache

import pytest
import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers

from tests.tokenizer.folders import lasting_folder, write_folder

LINES = [
    "The sawyer's mill stands by the river, and its oldest saw dates from 1887.",
    "She doesn't cut oak; they'll saw the wood, then sand it  twice!",
    "Un café près de la scierie coûte 2,50 €. Naïve élèves y étudient.",
    "北京的锯木厂在河边。中国的木头很好。",
    "한강 옆의 제재소 Лесопилка стоит у реки 😀 (ok)",
]
#: Texts for the seams of these models: spaces, contractions, marks, compatibility forms and special tokens.
PROBES = [
    *LINES,
    " the  saw   cuts\t\twood \n\n oak ",
    "it's I'LL x's 'd\u00a0saw\u3000saw\u200bsaw",
    "cafe\u0301 ﬁne ① ＳＡＷ ½ ``quoted'' 🧿🧿 ཀཁ saw",
    "the <mask> saw  [MASK] </s> <s> <unk> <|endoftext|> <extra_id_0> [SEP] <pad>",
    "",
]
ROBERTA_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


@cache
def bpe_files():
    """tokenizer.json as RoBERTa has it, and the content of vocab.json and merges.txt."""
    built = tokenizers.Tokenizer(models.BPE())
    built.pre_tokenizer, built.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=420, special_tokens=ROBERTA_SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    built.train_from_iterator([*LINES, "a    b"] * 2, trainer)
    built.add_special_tokens([tokenizers.AddedToken("<mask>", lstrip=True, special=True)])
    built.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), True, False)
    file = json.loads(built.to_str())
    merges = "".join(f"{left} {right}\n" for left, right in file["model"]["merges"])
    return file, file["model"]["vocab"], "#version: 0.2\n" + merges


@cache
def sentencepiece_model(**options):
    model = io.BytesIO()
    pytest.importorskip("sentencepiece").SentencePieceTrainer.train(
        sentence_iterator=iter(LINES * 3),
        model_writer=model,
        vocab_size=150,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **options,
    )
    return model.getvalue()


@cache
def unigram_file():
    """tokenizer.json as the `tokenizers` library makes it of a model that it trained."""
    built = tokenizers.Tokenizer(models.Unigram())
    built.normalizer = normalizers.NFKC()
    built.pre_tokenizer, built.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    trainer = trainers.UnigramTrainer(
        vocab_size=200, special_tokens=ROBERTA_SPECIAL, unk_token="<unk>", show_progress=False
    )
    built.train_from_iterator(LINES * 3, trainer)
    built.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> $B </s>", [("<s>", 0), ("</s>", 2)]
    )
    return json.loads(built.to_str())


def with_merges(folder, tokenizer_class, **config):
    _, vocab, merges = bpe_files()
    write_folder(folder, tokenizer_config={"tokenizer_class": tokenizer_class, **config})
    (folder / "vocab.json").write_text(json.dumps(vocab), "utf-8")
    (folder / "merges.txt").write_bytes(merges.encode())
    return folder


def with_pieces(folder, name, model_type, ids=(), **config):
    write_folder(folder, config={"model_type": model_type}, tokenizer_config=config)
    (folder / name).write_bytes(sentencepiece_model(**dict(ids)))
    return folder


def with_file(folder, file, tokenizer_class, changes=(), **config):
    config = {"tokenizer_class": tokenizer_class, "pad_token": "<pad>", **config}
    return write_folder(folder, tokenizer=file | dict(changes), tokenizer_config=config)


GENERIC = "PreTrainedTokenizerFast"
ALBERT_IDS = {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1, "control_symbols": "[CLS],[SEP],[MASK]"}
T5_IDS = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
DEBERTA_IDS = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "pad_piece": "[PAD]", "bos_piece": "[CLS]"}
DEBERTA_IDS |= {"eos_piece": "[SEP]", "unk_piece": "[UNK]"}
TRIMMING = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
WRITERS = {
    "roberta": lambda to: with_file(to, bpe_files()[0], "RobertaTokenizer"),
    "roberta with a prefix space": lambda to: with_file(
        to, bpe_files()[0], "RobertaTokenizer", add_prefix_space=True
    ),
    "roberta from merges": lambda to: with_merges(to, "RobertaTokenizer", trim_offsets=False),
    "gpt2 from merges": lambda to: with_merges(to, "GPT2Tokenizer", add_bos_token=True, pad_token="<pad>"),
    "generic bpe": lambda to: with_file(
        to, bpe_files()[0], GENERIC, {"normalizer": {"type": "NFC"}, "post_processor": TRIMMING}
    ),
    "generic unigram": lambda to: with_file(to, unigram_file(), GENERIC, unk_token="<unk>"),
    "xlm-roberta over another's file": lambda to: with_file(to, unigram_file(), "XLMRobertaTokenizer"),
    "xlm-roberta": lambda to: with_pieces(to, "sentencepiece.bpe.model", "xlm-roberta"),
    "camembert": lambda to: with_pieces(to, "sentencepiece.bpe.model", "camembert"),
    "albert": lambda to: with_pieces(to, "spiece.model", "albert", ALBERT_IDS),
    "albert, cased": lambda to: with_pieces(to, "spiece.model", "albert", ALBERT_IDS, do_lower_case=False),
    "t5": lambda to: with_pieces(to, "spiece.model", "t5", T5_IDS, extra_ids=3),
    "deberta": lambda to: with_pieces(to, "spm.model", "deberta-v2", DEBERTA_IDS),
    "deberta by punctuation": lambda to: with_pieces(
        to, "spm.model", "deberta-v2", DEBERTA_IDS, split_by_punct=True, do_lower_case=True
    ),
}


@cache
def trained_folder(name):
    """The folder of one of the `WRITERS`. Do not change it."""
    return WRITERS[name](lasting_folder())
