"""`Tokenizer.pad`, and the window planner."""

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.batches.comparing import ours, reference
from wordsaw.batches.planner import plan_windows

TEXTS = ["Saws cut wood.", "", "a b"]
options = st.fixed_dictionaries(
    {"padding": st.sampled_from([True, False, "max_length"]), "max_length": st.integers(0, 12)},
    optional={
        "pad_to_multiple_of": st.integers(1, 5),
        "padding_side": st.sampled_from(["left", "right"]),
        "return_attention_mask": st.just(True),
    },
)


def rows_of(batch):
    return [dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True)]


@pytest.mark.parametrize("tensors", [None, "np"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_afterwards_equals_padding_in_the_call(tensors, side):
    keywords = {"padding_side": side, "pad_to_multiple_of": 4, "return_tensors": tensors}
    expected = ours()(TEXTS, TEXTS, padding=True, return_special_tokens_mask=True, **keywords)
    bare = ours()(TEXTS, TEXTS, return_special_tokens_mask=True)
    for encoded in bare, rows_of(bare), {name: list(map(numpy.array, rows)) for name, rows in bare.items()}:
        numpy.testing.assert_equal(dict(ours().pad(encoded, **keywords)), dict(expected))
    assert bare == ours()(TEXTS, TEXTS, return_special_tokens_mask=True)


@pytest.mark.torch
@given(options, st.booleans(), st.sampled_from([dict, rows_of, lambda batch: rows_of(batch)[0]]))
def test_it_pads_as_the_reference_does(options, masked, shape):
    def encoded():
        return shape({**ours()(TEXTS, return_attention_mask=masked), "label": [1, 0, 1]})

    assert ours().pad(encoded(), **options, verbose=False) == dict(
        reference().pad(encoded(), **options, verbose=False)
    )


@pytest.mark.torch
@pytest.mark.parametrize("name", ["WithPadding", "ForTokenClassification", "ForLanguageModeling"])
def test_the_collators_of_transformers_take_it(name):
    import torch
    import transformers

    def collated(tokenizer):
        rows = rows_of(ours()(TEXTS))
        for row in rows if name != "ForLanguageModeling" else ():
            row["labels"] = 0.5 if name == "WithPadding" else [1] * len(row["input_ids"])
        torch.manual_seed(0)
        batch = getattr(transformers, f"DataCollator{name}")(tokenizer)(rows)
        return {key: (values.dtype, values.tolist()) for key, values in batch.items()}

    assert collated(ours()) == collated(reference())


@pytest.mark.parametrize(
    ("encoded", "keywords", "message"),
    [
        ({"ids": [[1]]}, {}, "needs input_ids"),
        ([{"input_ids": [1], "label": 1}, {"input_ids": [1]}], {}, "row 1 lacks label"),
        ({"input_ids": [[1, 2]], "attention_mask": [[1]]}, {}, "attention_mask and input_ids differ"),
        ({"input_ids": [[1], [1, 2]]}, {"padding": False, "return_tensors": "np"}, "row 1 has 2 tokens"),
        ({"input_ids": [[1], [1]], "labels": [[], [1]]}, {"return_tensors": "np"}, "array of labels"),
    ],
)
def test_rows_that_cannot_be_padded_are_named(encoded, keywords, message):
    with pytest.raises(ValueError, match=message):
        ours().pad(encoded, **keywords)


def test_the_planner_cuts_the_windows_that_a_call_cuts():
    tok, firsts, seconds = ours(), ["a b", "c d e f g h"], ["i j k l m n o p q", "r"]
    batch = tok(firsts, seconds, truncation=True, max_length=9, stride=1, return_overflowing_tokens=True)
    ids = [tok.encode_batch(texts, False).to_list() for texts in (firsts, seconds)]
    template = tok.engine.templates.pair
    windows = plan_windows(template, map(len, ids[0]), map(len, ids[1]), max_length=9, stride=1)
    parts = [(ids[0][sample][first], ids[1][sample][second]) for sample, first, second in windows]
    assert [template.frame(*part) for part in parts] == batch["input_ids"]
    assert [template.types(*map(len, part)) for part in parts] == batch["token_type_ids"]
