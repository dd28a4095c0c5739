"""Random texts and options give what transformers gives."""

import copy

import numpy
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from tests.batches.comparing import (
    MPNET,
    UNCASED,
    assert_same_call,
    assert_same_look_ups,
    assert_same_rows,
    ours,
    reference,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*max_length.* is ignored")

PIECES = [
    *(
        "the ",
        "a ",
        "Unaffable ",
        "snowboarders",
        " ",
        "\n",
        ",",
        "don't ",
        "北京",
        "한강 ",
        "é",
        "e\u0301",
        "≠",
    ),
    *("\u200b", "🧿", "[MASK]", "[SEP]", " <mask>", "İ", "1 2 3 4 5 6 7 "),
]
texts = st.lists(st.sampled_from(PIECES), max_size=9).map("".join)
flag = st.booleans()
options = st.fixed_dictionaries(
    {
        "truncation": st.sampled_from([False, True, True, "longest_first", "only_first", "only_second"]),
        "max_length": st.integers(0, 24),
        "padding": st.sampled_from([False, True, "longest", "max_length", "do_not_pad"]),
        "return_overflowing_tokens": flag,
        "return_offsets_mapping": flag,
    },
    optional={
        "add_special_tokens": flag,
        "stride": st.integers(0, 3),
        "pad_to_multiple_of": st.integers(1, 4),
        "padding_side": st.sampled_from(["left", "right"]),
        "split_special_tokens": flag,
        "return_token_type_ids": flag,
        "return_attention_mask": flag,
        "return_special_tokens_mask": flag,
        "return_length": flag,
    },
)


@st.composite
def arguments(draw, text):
    """One text or pair, a batch of either, or a batch that mixes them."""
    pairs = draw(st.lists(st.tuples(text, text), min_size=1, max_size=3))
    firsts, seconds = map(list, zip(*pairs, strict=True))
    forms = [(firsts, seconds), pairs[0], (firsts,), firsts[:1], (pairs,), ([firsts[0], *pairs],)]
    return draw(st.sampled_from(forms))


def both(model, side):
    tokenizers = copy.copy(ours(model)), copy.copy(reference(model))
    for tokenizer in tokenizers:
        tokenizer.truncation_side = side
    return tokenizers


def compare(model, side, arguments, options):
    return assert_same_call(*both(model, side), *arguments, **options)


sides = st.sampled_from(["right", "left"])
models = st.sampled_from([UNCASED, MPNET])
EXAMPLES = max(250, settings.default.max_examples)


@settings(max_examples=EXAMPLES)
@given(models, sides, arguments(texts), options)
@pytest.mark.torch
def test_any_call_equals_the_reference(model, side, arguments, options):
    compare(model, side, arguments, options)


@given(models, sides, arguments(st.lists(texts, min_size=1, max_size=4)), options)
@pytest.mark.torch
def test_any_call_with_split_words_equals_the_reference(model, side, arguments, options):
    compare(model, side, arguments, options | {"is_split_into_words": True})


@settings(max_examples=EXAMPLES // 6)
@given(models, sides, arguments(texts), options)
@pytest.mark.torch
def test_look_ups_equal_the_reference(model, side, arguments, options):
    if results := compare(model, side, arguments, options):
        assert_same_look_ups(*results, chars=25)


@given(sides, arguments(texts), options)
def test_arrays_and_ragged_columns_hold_what_the_lists_hold(side, arguments, options):
    options |= {"padding": True, "truncation_side": side}
    try:
        lists = ours()(*arguments, **options)
    except ValueError:
        reject()
    arrays = ours()(*arguments, **options, return_tensors="np")
    ragged = ours()(*arguments, **options, return_tensors="ragged")
    assert list(arrays) == list(ragged) == list(lists)
    for key, array in arrays.items():
        assert array.dtype == numpy.int64
        assert array.ravel().tolist() == numpy.ravel(lists[key]).tolist()
        assert array.ravel().tolist() == getattr(ragged[key], "values", ragged[key]).ravel().tolist()
    assert_same_rows(arrays, lists)


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("max_length", [8, 9])
@pytest.mark.torch
def test_the_longer_text_gets_the_spare_token_however_long_both_are(side, max_length):
    lengths = [1, 8, 9, 10, 11, 1023, 1024, 1025, 4097]
    firsts = ["a " * first for first in lengths for _ in lengths]
    seconds = ["b " * second for _ in lengths for second in lengths]
    tokenizer, theirs = both(UNCASED, side)
    # The reference keeps every combination of windows even when it returns none, so it is given short twins.
    twin = dict(zip(lengths, [1, 8, 9, 10, 11, 12, 13, 14, 15], strict=True))
    twins = [[text[: 2 * twin[len(text) // 2]] for text in column] for column in (firsts, seconds)]
    expected = theirs(*twins, truncation=True, max_length=max_length)
    assert tokenizer(firsts, seconds, truncation=True, max_length=max_length) == dict(expected)


@pytest.mark.parametrize("model", [UNCASED, MPNET])
@pytest.mark.torch
def test_added_tokens_are_spelled_and_trimmed_as_in_the_reference(model):
    from tokenizers import AddedToken

    tokenizers = copy.deepcopy(ours(model)), copy.deepcopy(reference(model))
    for tokenizer in tokenizers:
        tokenizer.add_tokens([AddedToken("<e>", lstrip=True, rstrip=True), "Foo Bar", "元宇", "plain"])
    text = " <e>  c\t<E> x FOO bar 元宇 k plain  <mask>"
    assert_same_call(*tokenizers, ["no", text], [text, text], return_offsets_mapping=True, padding=True)
    for tokenizer in tokenizers:
        tokenizer.add_tokens([AddedToken("ab", lstrip=True), AddedToken("cd", rstrip=True)])
    assert_same_call(*tokenizers, "中ab cd国 中 ab", return_offsets_mapping=True)
    assert_same_call(*tokenizers, text, truncation=True, max_length=6)
    assert_same_call(*tokenizers, [["a", text], [text]], is_split_into_words=True)


@pytest.mark.parametrize(
    "options",
    [{"max_length": 5}, {"truncation": True}, {"padding": "max_length"}, {"padding": True, "max_length": 5}],
)
@pytest.mark.torch
def test_max_length_and_its_default_act_as_in_the_reference(options):
    assert_same_call(ours(), reference(), ["word " * 600, "two words"], **options)


@pytest.mark.parametrize("overflow", [False, True])
@pytest.mark.torch
def test_a_first_row_knows_its_other_windows(overflow):
    options = {"truncation": True, "max_length": 5, "stride": 1, "return_overflowing_tokens": overflow}
    found, expected = assert_same_call(ours(), reference(), ["a", "a b c d e f", "b c d e"], **options)
    for row, theirs in zip(found.encodings, expected.encodings, strict=True):
        assert [window.offsets for window in row.overflowing] == [each.offsets for each in theirs.overflowing]
