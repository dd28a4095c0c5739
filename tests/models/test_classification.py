import numpy as np
import pytest

from tests.models.conftest import near
from tests.models.tiny import POSITIONS, VOCAB, Tiny, piped
from wordsaw import Classifier, Label

TEXTS = ["The cat sat.", "", "New York is a city in 北京."]
WORDS = [VOCAB[5 + number * number % 37] for number in range(100)]


def expected(tiny, texts, **options):
    rows = piped(tiny, "text-classification", texts, top_k=None, **options)
    return [[(label["label"], label["score"]) for label in row] for row in rows]


@pytest.fixture(scope="module")
def classify(classifying_model):
    return Classifier.from_pretrained(classifying_model.folder, threads=1)


def test_labels_come_best_first(classify, classifying_model):
    rows = expected(classifying_model, TEXTS)
    assert classify(TEXTS * 2) == near(rows * 2) and classify.labels == ("bad", "fair", "good")
    assert classify(TEXTS[0], top_k=1) == near(rows[0][:1]) and isinstance(classify("")[0], Label)
    assert classify([]) == []


@pytest.mark.parametrize(
    "settings",
    [{"num_labels": 1}, {"problem_type": "multi_label_classification"}, {"problem_type": "regression"}],
    ids=str,
)
def test_scores_follow_the_kind_of_problem(tmp_path, settings):
    tiny = Tiny(tmp_path, "SequenceClassification", **settings)
    assert Classifier.from_pretrained(tmp_path)(TEXTS) == near(expected(tiny, TEXTS))


def test_a_second_text_goes_with_each_or_with_all(classify, classifying_model):
    rows = expected(classifying_model, [{"text": text, "text_pair": "a dog"} for text in TEXTS])
    assert classify(TEXTS, "a dog") == classify(TEXTS, ["a dog"] * 3) == near(rows)
    assert classify(TEXTS[0], "a dog") == near(rows[0]) and classify(TEXTS[0], ["a dog"]) == near(rows[:1])
    with pytest.raises(ValueError, match="3 texts and 2 second texts"):
        classify(TEXTS, ["a", "b"])


def test_a_long_text_gets_the_weighted_mean_of_its_windows(classify, classifying_model):
    windows = [WORDS[start : start + POSITIONS - 2] for start in range(0, len(WORDS), POSITIONS - 2)]
    rows = expected(classifying_model, list(map(" ".join, windows)))
    mean = np.average(
        [[dict(row)[name] for name in classify.labels] for row in rows], 0, list(map(len, windows))
    )
    assert [score for _, score in sorted(classify(" ".join(WORDS)))] == near(mean.tolist())
    assert classify(" ".join(WORDS), truncation=True) == near(rows[0])


def test_the_end_of_either_text_of_a_long_pair_counts(classify):
    text, other = " ".join(WORDS), " ".join(WORDS) + " dog"
    scores = [classify(*pair)[0].score for pair in ((text, text), (other, text), (text, other))]
    assert min(np.diff(sorted(scores))) > 1e-6


def test_labels_that_do_not_match_the_head_are_refused(classifying_model, tmp_path):
    with pytest.raises(ValueError, match="gives 3 labels, but id2label"):
        Classifier.from_pretrained(classifying_model.copy(tmp_path, id2label={"0": "no", "1": "yes"}))
