import numpy as np
import pytest

from tests.models.conftest import near
from tests.models.tiny import POSITIONS, VOCAB, piped
from wordsaw import EntityRecognizer

TEXT = "Zoë O'Neill, who is  playing\tin New York, sat on the doormat."
WORDS = [VOCAB[5 + number * number % 37] for number in range(150)]


@pytest.fixture(scope="module")
def entities(tagging_model):
    return EntityRecognizer.from_pretrained(tagging_model.folder, threads=1)


@pytest.mark.parametrize("strategy", ["first", "max", "average"])
def test_entities_are_the_pipelines_as_slices_of_the_text(entities, tagging_model, strategy):
    found = piped(tagging_model, "ner", TEXT, aggregation_strategy=strategy)
    expected = [
        (TEXT[x["start"] : x["end"]], x["entity_group"], x["start"], x["end"], x["score"]) for x in found
    ]
    assert len(expected) > 2 and entities(TEXT, aggregation_strategy=strategy) == near(expected)


def test_results_have_one_shape(entities):
    assert entities([]) == entities("") == entities(" \n") == []
    assert entities([TEXT, "", TEXT]) == near([entities(TEXT), [], entities(TEXT)])
    assert entities.labels == ("PER", "LOC")


def test_each_word_of_a_long_text_is_read_where_it_is_most_central(tagging_model, tmp_path):
    labels = {number: f"B-{number}" for number in range(5)}  # so that each word is an entity
    entities = EntityRecognizer.from_pretrained(tagging_model.copy(tmp_path, id2label=labels))
    room = POSITIONS - 2
    starts = range(0, len(WORDS) - room // 4, room - room // 4)
    windows = [entities(" ".join(WORDS[start : start + room])) for start in starts]
    found = entities(" ".join(WORDS))
    assert [entity.text for entity in found] == WORDS
    for word, entity in enumerate(found):
        distances = np.abs([start + room / 2 - 0.75 - word for start in starts])
        nearest = int(distances.argmin())
        assert entity.score == near(windows[nearest][word - starts[nearest]].score), word
    assert entities(" ".join(WORDS), truncation=True) == near(windows[0])


@pytest.mark.parametrize("strategy", ["first", "average"])
def test_windows_lose_no_word_however_long_the_words_are(tagging_model, tmp_path, strategy):
    labels = {number: f"S-{number}" for number in range(5)}
    entities = EntityRecognizer.from_pretrained(tagging_model.copy(tmp_path, id2label=labels))
    words = ["z" * (1 + number * number % 97) for number in range(40)]
    found = entities(" ".join(words), aggregation_strategy=strategy)
    assert [entity.text for entity in found] == words and min(entity.score for entity in found) >= 0.2


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("B-PER I-PER B-PER I-LOC I-LOC O", ["a b", "c", "d e"]),
        ("B-PER E-PER I-PER S-PER I-PER I-PER", ["a b", "c", "d", "e f"]),
        ("U-PER L-PER B-PER I-PER L-PER O", ["a", "b", "c d e"]),
        ("PER PER O PER X-RAY X-RAY", ["a b", "d", "e f"]),
    ],
)
def test_every_scheme_of_prefixes_is_read(tagging_model, tmp_path, monkeypatch, labels, expected):
    names = [*dict.fromkeys(labels.split()), "unused", "spare"][:5]
    entities = EntityRecognizer.from_pretrained(tagging_model.copy(tmp_path, id2label=dict(enumerate(names))))
    logits = np.eye(5, dtype="f")[list(map(names.index, labels.split()))]
    monkeypatch.setattr(
        entities._network, "run", lambda requests: ((request, logits) for request in requests)
    )
    assert [entity.text for entity in entities("a b c d e f")] == expected
