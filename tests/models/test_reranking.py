import numpy as np
import pytest

from tests.models.conftest import near
from tests.models.tiny import POSITIONS, VOCAB, Tiny, cross_scores
from wordsaw import Ranked, Reranker

QUERY, DOCUMENTS = "who sat?", ["The cat sat.", "", "New York is a city in 北京.", "The cat sat.", "dog"]
WORDS = [VOCAB[5 + number * number % 29] for number in range(100)]
IDENTITY = "torch.nn.modules.linear.Identity"


@pytest.fixture(scope="module")
def rerank(ranking_model):
    return Reranker.from_pretrained(ranking_model.folder, threads=1)


def test_documents_come_best_first_and_equal_ones_in_their_order(rerank, ranking_model):
    scores = cross_scores(ranking_model, QUERY, DOCUMENTS)
    expected = sorted(enumerate(scores), key=lambda item: -round(item[1], 6))
    found = rerank(QUERY, DOCUMENTS)
    assert found == near(expected) and isinstance(found[0], Ranked)
    assert rerank(QUERY, DOCUMENTS, top_k=2) == near(expected[:2])
    assert rerank(QUERY, DOCUMENTS, top_k=99) == near(expected)
    assert rerank(QUERY, []) == [] and rerank(QUERY, "dog") == near([(0, scores[-1])])
    assert rerank.scores(DOCUMENTS, query=[QUERY] * 5).tolist() == near(scores)


@pytest.mark.parametrize(
    "config",
    [
        {"sbert_ce_default_activation_function": IDENTITY},
        {"sentence_transformers": {"activation_fn": "torch.nn.Tanh"}},
    ],
)
def test_the_activation_is_the_models_own(tmp_path, config):
    tiny = Tiny(tmp_path, "SequenceClassification", num_labels=1, **config)
    found = Reranker.from_pretrained(tmp_path).scores(DOCUMENTS, query=QUERY)
    assert found.tolist() == near(cross_scores(tiny, QUERY, DOCUMENTS))


def test_a_folder_of_sentence_transformers_gives_its_limit_prompt_and_activation(tmp_path):
    tiny = Tiny(tmp_path, "SequenceClassification", num_labels=1).add_modules()
    tiny.add(
        "sentence_bert_config.json", {"max_seq_length": 12, "transformer_task": "sequence-classification"}
    )
    settings = {"activation_fn": IDENTITY, "prompts": {"query": "a "}, "default_prompt_name": "query"}
    tiny.add("config_sentence_transformers.json", {"model_type": "CrossEncoder", **settings})
    found = Reranker.from_pretrained(tmp_path).scores(DOCUMENTS, query=QUERY, truncation=True)
    assert found.tolist() == near(cross_scores(tiny, QUERY, DOCUMENTS))


def test_a_long_document_gets_its_best_windows_score(rerank, ranking_model):
    room, overlap = POSITIONS - 6, (POSITIONS - 3) // 8
    windows = [
        " ".join(WORDS[start : start + room]) for start in range(0, len(WORDS) - overlap, room - overlap)
    ]
    scores = cross_scores(ranking_model, QUERY, windows)
    assert np.ptp(scores) > 1e-3
    assert rerank(QUERY, [" ".join(WORDS)]) == near([(0, max(scores))])


@pytest.mark.parametrize("query_words", [3, 30, 90])
def test_truncation_cuts_the_longer_text_first_as_the_reference_does(rerank, ranking_model, query_words):
    query, documents = " ".join(WORDS[-query_words:]), [" ".join(WORDS[:length]) for length in (2, 25, 100)]
    cut = rerank.scores(documents, query=query, truncation=True)
    assert cut.tolist() == near(cross_scores(ranking_model, query, documents))
    assert (rerank.scores(documents, query=query) >= cut - 1e-6).all()  # that is the first of the windows


def test_bad_input_is_named(rerank, classifying_model):
    with pytest.raises(TypeError, match="query must be one str"):
        rerank([QUERY], DOCUMENTS)
    with pytest.raises(ValueError, match="top_k must be at least 1"):
        rerank(QUERY, DOCUMENTS, top_k=0)
    with pytest.raises(ValueError, match="gives 3 scores, not one"):
        Reranker.from_pretrained(classifying_model.folder)
