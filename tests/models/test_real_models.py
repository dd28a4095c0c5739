"""Published models give PyTorch's results.

data/fill_mask.jsonl is from the fill-mask pipeline of transformers 5.27.1. data/answers.jsonl is from the
question-answering pipeline of 4.57.6, without its adding up of equal answers.
Both ran on torch 2.13, in float32.
"""

import json
from pathlib import Path

import pytest

from wordsaw import FillMask, QuestionAnswerer

pytestmark = pytest.mark.hub
CHINESE = "google-bert/bert-base-chinese"


def cases(name):
    with open(Path(__file__).parent / "data" / name, encoding="utf-8") as file:
        return list(map(json.loads, file))


def expected_masks(model):
    return {case["text"]: case["masks"] for case in cases("fill_mask.jsonl") if case["model"] == model}


@pytest.mark.parametrize(
    "model", [CHINESE, "google-bert/bert-base-uncased", "distilbert/distilbert-base-uncased"]
)
def test_masks_get_pytorchs_top_five(model):
    expected = expected_masks(model)
    with FillMask.from_pretrained(model, threads=1) as fill:
        results = [fill(text) for text in expected] + fill(list(expected))
    for masks, wanted in zip(results, [*expected.values()] * 2, strict=True):
        assert masks == [
            [(token, id, pytest.approx(score, abs=1e-4)) for token, id, score in m] for m in wanted
        ]


def test_questions_get_pytorchs_best_span():
    expected = cases("answers.jsonl")
    with QuestionAnswerer.from_pretrained(
        "distilbert/distilbert-base-cased-distilled-squad", threads=1
    ) as qa:
        answers = qa([case["question"] for case in expected], [case["context"] for case in expected])
    for found, case in zip(answers, expected, strict=True):
        *span, score = case["answer"]
        assert found == (*span, pytest.approx(score, abs=1e-4)), case["note"]


def test_int8_keeps_the_chinese_answers():
    expected = expected_masks(CHINESE)
    with FillMask.from_pretrained(CHINESE, precision="int8", threads=1) as fill:
        best = [mask[0].token for masks in fill(list(expected)) for mask in masks]
    assert best == [mask[0][0] for masks in expected.values() for mask in masks]
