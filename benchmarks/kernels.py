"""Short workloads that between them spend their time in every compiled kernel, to compare two builds."""

from collections.abc import Callable
from functools import partial
from typing import Any

import nanoarrow
import numpy

import wordsaw
from benchmarks.harness.corpora import corpus
from benchmarks.harness.peers import CHINESE, MULTILINGUAL, UNCASED, load_wordsaw
from wordsaw.chinese import bleu_tokenize, split_chars
from wordsaw.cli._lines import NumberField, WordField, spell_lines
from wordsaw.columns.texts import Texts
from wordsaw.datasets._kernel import SplitLines, count_byte, is_utf8, json_cells, whole_records
from wordsaw.datasets.costly_words import CostlyWords
from wordsaw.datasets.encoded._kernel import MaskRule

BPE, UNIGRAM = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
Workloads = dict[str, Callable[[], Any]]


def as_arrow(texts: list[str]) -> Any:
    return nanoarrow.c_array(texts, nanoarrow.string())


def workloads() -> Workloads:
    """Each name starts with the extension module that does the work."""
    english, chinese, mixed = (corpus(name)[:1000] for name in ("english", "chinese", "multilingual"))
    short = corpus("short")[:8000]
    return {
        **tokenizing(english, chinese, mixed, short),
        **rewriting(english, chinese, mixed, short),
        **segmenting(chinese),
        **reading(english, mixed),
        "datasets.encoded._kernel: masking": masking(),
        "training._kernel: train": partial(wordsaw.Tokenizer.train, english, 4000, threads=1),
    }


def tokenizing(english: list[str], chinese: list[str], mixed: list[str], short: list[str]) -> Workloads:
    tok, of_chinese, of_mixed = map(load_wordsaw, (UNCASED, CHINESE, MULTILINGUAL))
    ids, words, costly = tok.encode_batch(english), tok.words(mixed), CostlyWords(tok)
    rows, frame, document = ids.to_list(), (b"[", b",", b"]"), "\n\n".join(english)
    utf8, word_splits, word_ends = words.buffers()
    call = partial(tok, threads=1, truncation=True, max_length=128)
    return {
        "scanner._kernel: English": partial(tok.encode_batch, english, threads=1),
        "scanner._kernel: short lines": partial(tok.encode_batch, short, threads=1),
        "scanner._kernel: one string": lambda: list(map(tok.encode, short)),
        "scanner._kernel: Chinese": partial(of_chinese.encode_batch, chinese, threads=1),
        "scanner._kernel: Chinese, Arrow": partial(of_chinese.encode_batch, as_arrow(chinese), threads=1),
        "scanner._kernel: many languages": partial(of_mixed.encode_batch, mixed, threads=1),
        "scanner._kernel: many languages, Arrow": partial(of_mixed.encode_batch, as_arrow(mixed), threads=1),
        "scanner._kernel: BPE": partial(load_wordsaw(BPE).encode_batch, english, threads=1),
        "scanner._kernel: Unigram": partial(load_wordsaw(UNIGRAM).encode_batch, mixed, threads=1),
        "scanner._kernel: offsets": partial(
            call, english, return_offsets_mapping=True, return_tensors="ragged"
        ),
        "scanner._kernel: words": partial(tok.words, mixed, threads=1),
        "scanner.decoding._kernel: decode": partial(tok.batch_decode, rows),
        "scanner.vocabulary._kernel: load": partial(load_wordsaw, MULTILINGUAL),
        "batches._kernel: padded arrays": partial(call, short, padding=True, return_tensors="np"),
        "batches._kernel: lists": partial(call, short),
        "tokenizer._chunks: chunk": partial(tok.chunk_spans, document, 64),
        "columns._kernel: lists of ids": ids.to_list,
        "datasets._tokens: costly words": partial(costly.add, ids),
        "columns._kernel: padding": ids.padded,
        "cli._lines: ids": lambda: spell_lines([NumberField(*ids.buffers()[:2], frame, False, True)], len),
        "cli._lines: words": lambda: spell_lines([WordField(utf8, word_splits, frame, word_ends, True)], len),
    }


def rewriting(english: list[str], chinese: list[str], mixed: list[str], short: list[str]) -> Workloads:
    lower, normalizing = partial(wordsaw.lower, threads=1), {"lower_case": True, "normalization_form": "NFKC"}
    return {
        "columns._kernel: Arrow's offsets": partial(Texts, as_arrow(short * 10)),
        "columns._kernel: NumPy's rows": partial(Texts, numpy.array(short)),
        "unicode._case: English, Arrow": partial(lower, as_arrow(english)),
        "unicode._case: many languages, Arrow": partial(lower, as_arrow(mixed)),
        "unicode._case: many languages, a list": partial(lower, mixed),
        "unicode._case: short lines, a list": partial(lower, short),
        "unicode._normalizers: NFKC": partial(wordsaw.BasicTokenizer(**normalizing).tokenize_batch, mixed, 1),
        "chinese._spacing: characters": partial(split_chars, chinese),
        "chinese._spacing: BLEU, Arrow": partial(bleu_tokenize, as_arrow(chinese), threads=1),
    }


def segmenting(chinese: list[str]) -> Workloads:
    segmenter = wordsaw.Segmenter()
    return {
        "chinese._segmenter: a column": partial(segmenter.cut_batch, chinese, threads=1),
        "chinese._segmenter: lists": lambda: list(map(segmenter.lcut, chinese)),
        "chinese._segmenter: tags": partial(segmenter.tag_batch, chinese[:300], threads=1),
    }


def masking() -> Callable[[], None]:
    ids = numpy.random.default_rng(0).integers(1000, size=100_000, dtype="int32")
    rule, batch_splits = MaskRule(bytes(1000), ids.tobytes(), 3, 0.15, 0), numpy.array([0, len(ids)])
    return partial(rule.apply, ids, None, batch_splits, ids.copy(), ids.copy())


def reading(english: list[str], mixed: list[str]) -> Workloads:
    lines = "\n".join(mixed).encode()
    quoted = [line.replace("\\", "").replace('"', "") for line in english]
    records = "".join(f'7,"{line}"\n' for line in quoted).encode()
    objects = "".join(f'{{"id": 7, "text": "{line}"}}\n' for line in quoted).encode()
    return {
        "datasets._kernel: validation": partial(is_utf8, lines),
        "datasets._kernel: lines": partial(SplitLines, lines),
        "datasets._kernel: line numbers": partial(count_byte, lines, ord("\n")),
        "datasets._kernel: CSV records": partial(whole_records, records, ord(","), True),
        "datasets._kernel: JSON cells": partial(json_cells, objects),
    }
