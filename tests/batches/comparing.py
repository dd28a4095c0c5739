"""Calls wordsaw and transformers in the same way, and compares all that the results tell."""

from functools import cache

import pytest

from tests.tokenizer.folders import built_in_folder
from tests.tokenizer.hub import model_folder
from wordsaw import Tokenizer

UNCASED, MPNET = "BertTokenizer", "MPNetTokenizer"
ROW_FIELDS = (
    "ids",
    "type_ids",
    "attention_mask",
    "special_tokens_mask",
    "offsets",
    "word_ids",
    "sequence_ids",
)


def folder_of(model):
    """That of a model on the Hub, or the built-in vocabulary under a tokenizer class."""
    return model_folder(model) if "/" in model else built_in_folder(model)


@cache
def ours(model=UNCASED):
    return Tokenizer.from_pretrained(folder_of(model))


@cache
def reference(model=UNCASED):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder_of(model))


def outcome(tokenizer, *texts, **options):
    """The result, or None if the call is refused, whether by an exception or by a panic in Rust."""
    try:
        return tokenizer(*texts, **options)
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        return None


def assert_same_call(tokenizer, theirs, *texts, **options):
    """Where the reference fails, or gives rows longer than it was asked to, wordsaw must raise ValueError."""
    expected = outcome(theirs, *texts, **options)
    cuts = options.get("truncation") and "max_length" in options
    if expected is None or (
        cuts and any(sum(row.attention_mask) > options["max_length"] for row in expected.encodings)
    ):
        with pytest.raises(ValueError, match=r"max_length|truncation"):
            tokenizer(*texts, **options)
        return None
    found = tokenizer(*texts, **options)
    assert list(found.items()) == list(expected.items())
    assert found.n_sequences == expected.n_sequences
    assert_same_rows(found, expected)
    return found, expected


def assert_same_rows(found, expected):
    for row, theirs in zip(found.encodings, expected.encodings, strict=True):
        for field in (*ROW_FIELDS, "tokens", "n_sequences"):
            assert getattr(row, field) == getattr(theirs, field), field


def assert_same_look_ups(found, expected, chars=60):
    for row, theirs in enumerate(expected.encodings):
        for token in range(len(theirs) + 2):
            for name in ("token_to_sequence", "token_to_word", "token_to_chars"):
                assert getattr(found, name)(row, token) == getattr(expected, name)(row, token), name
        for sequence in range(theirs.n_sequences):
            for number in range(chars):
                for name in ("char_to_token", "char_to_word", "word_to_tokens"):
                    ask = row, number, sequence
                    assert getattr(found, name)(*ask) == getattr(expected, name)(*ask), name
                assert found[row].word_to_chars(number, sequence) == theirs.word_to_chars(number, sequence)
