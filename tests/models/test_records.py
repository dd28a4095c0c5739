"""Results are named tuples that keep their names in JSON and in tables."""

import copy
import json
import pickle

import pytest

from wordsaw import Answer, Entity, Label, Prediction, Ranked

ANSWER = Answer("Lisbon", 31, end=37, score=0.5)
NAMED = {"text": "Lisbon", "start": 31, "end": 37, "score": 0.5}


@pytest.mark.parametrize("options", [{}, {"indent": 1, "sort_keys": True}])
def test_json_has_the_names(options):
    results = [
        ANSWER,
        Prediction("a", None, 1),
        Ranked(2, 0.5),
        Label("good", 1),
        Entity("a", "PER", 0, 1, 1),
    ]
    assert json.loads(json.dumps(results, **options)) == [
        NAMED,
        {"token": "a", "id": None, "score": 1},
        {"index": 2, "score": 0.5},
        {"name": "good", "score": 1},
        {"text": "a", "label": "PER", "start": 0, "end": 1, "score": 1},
    ]


def test_a_result_is_used_as_a_named_tuple_is():
    text, *span, score = ANSWER
    assert (text, span, score, ANSWER[-1], ANSWER[1:3], len(ANSWER)) == (
        "Lisbon",
        [31, 37],
        0.5,
        0.5,
        (31, 37),
        4,
    )
    assert ANSWER == ("Lisbon", 31, 37, 0.5) and ANSWER != ("Lisbon",) and ANSWER in {tuple(ANSWER)}
    assert repr(ANSWER._replace(score=1)) == "Answer(text='Lisbon', start=31, end=37, score=1)"
    assert ANSWER._asdict() == dict(ANSWER) == {**ANSWER} == NAMED and ANSWER["text"] == ANSWER.text
    assert copy.deepcopy(ANSWER) == pickle.loads(pickle.dumps(ANSWER)) == ANSWER
    with pytest.raises(TypeError, match="cannot be changed"):
        ANSWER["text"] = "Porto"
    with pytest.raises(TypeError, match="takes text, start, end, score"):
        Answer("Lisbon", 31, score=1)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_table_has_the_names(library):
    module = pytest.importorskip(library)
    table = module.Table.from_pylist([ANSWER]) if library == "pyarrow" else module.DataFrame([ANSWER])
    assert {name: str(table[name][0]) for name in NAMED} == {name: str(NAMED[name]) for name in NAMED}
