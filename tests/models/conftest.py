"""One tiny model for each task."""

import pytest

import wordsaw
from tests.models import recorded
from tests.models.tiny import VOCAB, Tiny, tiny_embedder

TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def assert_agrees(masks, probabilities, tolerance=1e-5):
    """Each mask's predictions are the most probable tokens, in order, with their probabilities."""
    for predictions, row in zip(masks, probabilities, strict=True):
        scores = [prediction.score for prediction in predictions]
        assert scores == pytest.approx(sorted(row[: len(VOCAB)])[::-1][: len(scores)], abs=tolerance)
        assert scores == pytest.approx([row[prediction.id] for prediction in predictions], abs=tolerance)
        assert [prediction.token for prediction in predictions] == [VOCAB[p.id] for p in predictions]


def near(results, tolerance=1e-5):
    """Equals results that differ from `results` only by so much in their floats."""
    if isinstance(results, float) or hasattr(results, "shape"):
        return pytest.approx(results, abs=tolerance)
    if isinstance(results, list):
        return [near(item, tolerance) for item in results]
    return tuple(near(item, tolerance) for item in results) if isinstance(results, tuple | dict) else results


@pytest.fixture(autouse=True)
def live_references(request, monkeypatch):
    """A test that needs PyTorch anyway asks it, not the recorded results."""
    if request.node.get_closest_marker("torch"):
        monkeypatch.setattr(recorded, "recording", {})


@pytest.fixture(scope="session")
def masked_model(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("masked"))


@pytest.fixture(scope="session")
def answering_model(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("answering"), "QuestionAnswering")


@pytest.fixture(scope="session")
def embedding_model(tmp_path_factory):
    return tiny_embedder(tmp_path_factory.mktemp("embedding"))


@pytest.fixture(scope="session")
def ranking_model(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("ranking"), "SequenceClassification", num_labels=1)


@pytest.fixture(scope="session")
def classifying_model(tmp_path_factory):
    labels = dict(enumerate(["bad", "fair", "good"]))
    return Tiny(tmp_path_factory.mktemp("classifying"), "SequenceClassification", id2label=labels)


@pytest.fixture(scope="session")
def tagging_model(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("tagging"), "TokenClassification", id2label=dict(enumerate(TAGS)))


@pytest.fixture(scope="session")
def fill(masked_model):
    fill = wordsaw.FillMask.from_pretrained(masked_model.folder, threads=1)
    fill(["[MASK]"] * 100)  # packs the weights, so that equal calls give equal scores from here on
    return fill


@pytest.fixture(scope="session")
def answer(answering_model):
    return wordsaw.QuestionAnswerer.from_pretrained(answering_model.folder, threads=1)


#: For each task: its fixture, and a call that gives a result for each of some texts.
TASKS = {
    "FillMask": ("masked_model", lambda fill, texts: fill([f"{text} [MASK]" for text in texts], top_k=1)),
    "QuestionAnswerer": ("answering_model", lambda answer, texts: answer("who?", texts)),
    "Embedder": ("embedding_model", lambda embed, texts: embed(texts).tolist()),
    "Reranker": ("ranking_model", lambda rerank, texts: rerank.scores(texts, query="who?").tolist()),
    "Classifier": ("classifying_model", lambda classify, texts: classify(texts)),
    "EntityRecognizer": ("tagging_model", lambda entities, texts: entities(texts)),
}


@pytest.fixture(params=TASKS)
def each_task(request):
    """How to load a task with some options, and its call."""
    fixture, call = TASKS[request.param]
    task, folder = getattr(wordsaw, request.param), request.getfixturevalue(fixture).folder
    return lambda **options: task.from_pretrained(folder, **options), call
