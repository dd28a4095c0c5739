"""The compact table holds what a `dict` holds, and its readers read what `json` reads."""

import json
from array import array
from itertools import pairwise

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordsaw.scanner.added_tokens import WHITE_SPACE
from wordsaw.scanner.vocabulary._kernel import TokenList, cut_out_arrays, lines_of
from wordsaw.scanner.vocabulary.mapping import Vocabulary, vocabulary_of

words = st.text('ab "\\/\n\0é中😀\x85\u3000\x1c', max_size=20)
layouts = st.fixed_dictionaries({"ensure_ascii": st.booleans(), "indent": st.sampled_from([None, 2, "\t"])})


def listed(tokens):
    ends = memoryview(tokens.ends()).cast("I")
    return [tokens.pool()[start:end].decode() for start, end in pairwise(ends)]


@given(st.lists(words | st.just("\ud800")), words)
def test_it_is_the_dict_of_its_tokens(tokens, other):
    vocab, expected = vocabulary_of(tokens), {token: number for number, token in enumerate(tokens)}
    assert list(vocab.items()) == list(vocab.to_dict().items()) == list(expected.items())
    assert (vocab.get(other), other in vocab, vocab.get(5)) == (expected.get(other), other in expected, None)
    assert [vocab.replaced.get(n, token) for n, token in enumerate(vocab.tokens_by_id())] == tokens
    assert Vocabulary.from_plain(vocab.to_plain()) == vocab


@given(words)
def test_lines_are_split_and_trimmed(text):
    lines = text.removesuffix("\n").split("\n") if text else []
    assert listed(lines_of(text.encode(), WHITE_SPACE)) == [line.rstrip(WHITE_SPACE) for line in lines]


@given(
    st.dictionaries(words, st.integers(0, 2**21), min_size=1),
    st.lists(st.tuples(words, words), min_size=1),
    layouts,
)
def test_ids_and_merges_are_cut_out_of_the_json(vocab, merges, layout):
    decoy = {"vocab": {"]": 1}, "model": '"model": {'}
    file = {"before": [decoy], "model": {"merges": merges, "other": decoy, "vocab": vocab}, "after": 1}
    rest, arrays = cut_out_arrays(json.dumps(file, **layout).encode())
    assert json.loads(rest) == file | {"model": {"merges": None, "other": decoy, "vocab": None}}
    assert dict(zip(listed(arrays["ids"]), array("I", arrays["ids"].numbers()), strict=True)) == vocab
    assert listed(arrays["merges"]) == [half for merge in merges for half in merge]


@given(st.lists(st.tuples(words, st.floats(allow_nan=False, allow_infinity=False)), min_size=1), layouts)
def test_scores_are_read_to_the_last_bit(pieces, layout):
    scores = cut_out_arrays(json.dumps({"model": {"vocab": pieces}}, **layout).encode())[1]["scores"]
    assert list(zip(listed(scores), array("d", scores.numbers()), strict=True)) == pieces


def test_no_part_of_a_file_passes_for_all_of_it():
    data = json.dumps({"a": "\\", "model": {"vocab": {"é😀": 10}, "merges": ["a b"]}}).encode()
    assert listed(cut_out_arrays(data)[1]["merges"]) == ["a", "b"]
    for end in range(len(data) - 1):
        with pytest.raises(ValueError):
            cut_out_arrays(data[:end])


@pytest.mark.parametrize("ends", [[], [1, 2], [0, 3], [0, 1, 2], [0, 2, 0, 2]])
def test_buffers_that_do_not_fit_are_refused(ends):
    assert list(Vocabulary(TokenList(["é"]).pool(), array("I", [0, 2]).tobytes())) == ["é"]
    with pytest.raises(ValueError, match="damaged"):
        Vocabulary("é".encode(), array("I", ends).tobytes())


def test_subclasses_of_str_are_tokens():
    tokens = numpy.array(["a", "é", "\ud800"])
    assert [vocabulary_of(tokens)[token] for token in tokens] == [0, 1, 2]
