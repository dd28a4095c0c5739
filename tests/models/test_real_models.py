"""Published models give PyTorch's results.

data/fill_mask.jsonl is from the fill-mask pipeline of transformers 5.27.1. data/answers.jsonl is from the
question-answering pipeline of 4.57.6, without its adding up of equal answers.
Both ran on torch 2.13, in float32. The other references run beside us.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.models.conftest import near
from wordsaw import Classifier, Embedder, EntityRecognizer, FillMask, QuestionAnswerer, Reranker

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


MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["A saw cuts wood.", "", " Jean-Luc O'Neill of AT&T moved to Ouagadougou.\n", "北京是中国的首都 😀"]
LONG = " ".join(f"Saw number {number} has sharp teeth." for number in range(50))


@pytest.mark.torch
@pytest.mark.parametrize(
    "model",
    [
        MINILM,
        "sentence-transformers/all-mpnet-base-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ],
)
def test_vectors_equal_those_of_sentence_transformers(model):
    from sentence_transformers import SentenceTransformer

    reference = SentenceTransformer(model, device="cpu")
    with Embedder.from_pretrained(model, threads=1) as embed:
        assert embed.max_length == reference.max_seq_length
        assert embed([*TEXTS, LONG], truncation=True) == near(reference.encode([*TEXTS, LONG], batch_size=1))


def test_an_export_and_int8_give_minilms_vectors():
    exact = Embedder.from_pretrained(MINILM, threads=1)([*TEXTS, LONG])
    assert Embedder.from_pretrained("Xenova/all-MiniLM-L6-v2", threads=1)(TEXTS, normalize=True) == near(
        exact[:-1]
    )
    int8 = Embedder.from_pretrained(MINILM, precision="int8", threads=1)
    together = int8([*TEXTS, LONG])
    assert (together * exact).sum(1).mean() > 0.998
    assert np.array([int8(text) for text in TEXTS]) == near(together[:-1], 1e-6)


@pytest.mark.torch
def test_rank_scores_equal_those_of_sentence_transformers():
    from sentence_transformers import CrossEncoder

    model, query = "cross-encoder/ms-marco-MiniLM-L6-v2", "What cuts wood?"
    expected = CrossEncoder(model, device="cpu").predict([(query, text) for text in [*TEXTS, LONG]])
    assert Reranker.from_pretrained(model).scores([*TEXTS, LONG], query=query) == near(expected, 1e-4)


@pytest.mark.torch
def test_labels_equal_the_pipelines():
    from transformers import pipeline

    model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    rows = pipeline("text-classification", model, device="cpu")(TEXTS, top_k=None)
    assert Classifier.from_pretrained(model)(TEXTS) == near(
        [[tuple(x.values()) for x in row] for row in rows]
    )


@pytest.mark.torch
def test_entities_equal_the_pipelines_and_are_found_past_its_limit():
    from transformers import pipeline

    found = pipeline("ner", "dslim/bert-base-NER", device="cpu", aggregation_strategy="first")(TEXTS[2])
    with EntityRecognizer.from_pretrained("dslim/bert-base-NER", threads=1) as entities:
        expected = [(x["entity_group"], x["start"], x["end"], float(x["score"])) for x in found]
        assert [entity[1:] for entity in entities(TEXTS[2])] == near(expected)
        names = [entity.text for entity in entities(LONG * 2 + TEXTS[2])]
    assert names[-3:] == ["Jean-Luc O'Neill", "AT&T", "Ouagadougou"]


@pytest.mark.torch
@pytest.mark.slow
@pytest.mark.parametrize("model", ["FacebookAI/roberta-base", "answerdotai/ModernBERT-base"])
def test_masks_of_other_encoders_equal_the_pipelines(model):
    from transformers import pipeline

    with FillMask.from_pretrained(model, threads=1) as fill:
        text = f"The capital of France is {fill.mask_token}."
        found = pipeline("fill-mask", model, device="cpu")(text)
        assert fill(text) == near([[(x["token_str"], x["token"], x["score"]) for x in found]], 1e-4)
        assert fill.complete(text) == "The capital of France is Paris."
