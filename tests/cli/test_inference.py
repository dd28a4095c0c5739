"""The commands that run a model."""

import json
import sys

import pytest

from tests.conftest import run_in_terminal, without_styles
from tests.models.conftest import (  # noqa: F401
    answer,
    answering_model,
    classifying_model,
    fill,
    masked_model,
    near,
    ranking_model,
    tagging_model,
)
from wordsaw import Classifier, EntityRecognizer, Reranker

# ruff: noqa: F811
TEXT, CONTEXT = "The [MASK] sat on [MASK] 北京.", "The cat\nsat on the [bold]mat \x1b[2J in New York."


def test_a_pipe_gets_json_for_each_line_as_people_save_them(command, masked_model, fill):
    done = command(
        "fill-mask", "-m", masked_model.folder, "-k", 2, "--joint", stdin=f"\ufeff{TEXT}\r\n\r\n[MASK]"
    )
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["text"], first["filled"], second["text"]) == (TEXT, fill.complete(TEXT), "[MASK]")
    assert first["masks"] == [
        [{"token": token, "id": id, "score": pytest.approx(score, 1e-4)} for token, id, score in mask]
        for mask in fill(TEXT, 2, joint=True)
    ]
    assert done.stderr == ""


def test_a_terminal_gets_the_filled_text_and_bars(command, masked_model, fill):
    text = "\x1b[2J [MASK]"
    done = command("fill-mask", "-m", masked_model.folder, text, "-t", "Cat", "--memory", terminal=True)
    filled, bar = without_styles(done.stdout).splitlines()
    assert filled == r"\u001b[2J Cat"
    assert bar.endswith(f"{fill(text, targets=['cat'])[0][0].score:.1%}  Cat")
    assert [line.split(":")[0] for line in done.stderr.splitlines()] == ["after loading", "after running"]


def test_a_line_without_a_mask_is_named_after_the_results_before_it(command, masked_model):
    done = command("fill-mask", "-m", masked_model.folder, stdin="[MASK]\n\nthe cat\n[MASK]\n")
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 1)
    assert done.stderr.startswith("wordsaw fill-mask: line 3 ('the cat') has no mask.")


def test_answers_in_a_pipe_slice_the_context_from_standard_input(command, answering_model, answer):
    done = command(
        "answer", "-m", answering_model.folder, "who?", "where?", "-k", 2, stdin=CONTEXT.replace("\n", "\r\n")
    )
    for line, question in zip(map(json.loads, done.stdout.splitlines()), ["who?", "where?"], strict=True):
        expected = [
            a._replace(score=pytest.approx(a.score, 1e-4)) for a in answer(question, CONTEXT, top_k=2)
        ]
        assert line == {"question": question, "answers": [a._asdict() for a in expected]}


def test_a_terminal_shows_progress_and_the_answer_marked(answering_model, answer, tmp_path):
    (tmp_path / "context.txt").write_bytes(CONTEXT.encode())
    line = [sys.executable, "-m", "wordsaw", "answer", "who?", "-m", answering_model.folder, "--context-file"]
    done = run_in_terminal(["sh", "-c", '"$@" 2>&1', "sh", *line, tmp_path / "context.txt"])
    shown, text = without_styles(done.stdout.decode()), " ".join(answer("who?", CONTEXT).text.split())
    assert f"«{text}»".replace("\x1b", r"\u001b") in shown
    assert (
        "texts done" in shown
        and "[bold]" in shown.replace("«", "").replace("»", "")
        and "\x1b[2J" not in shown
    )


@pytest.mark.parametrize(
    ("arguments", "message"), [([], "there is no context"), (["who?", "-c", ""], "the context ('') is empty")]
)
def test_a_missing_context_is_named(command, answering_model, arguments, message):
    done = command("answer", "-m", answering_model.folder, *arguments)
    assert done.returncode == 1 and message in done.stderr


LINES = ["the cat", "", "New York \x1b[2J is [bold]a city", "who sat on the mat?"]
SAVED = "\ufeff" + "\r\n".join(LINES)


def test_documents_are_ranked_with_the_number_of_their_line(command, ranking_model):
    rerank, lines = Reranker.from_pretrained(ranking_model.folder), [*LINES, *["a dog"] * 200, "the dog"]
    ranked = [(index, score, lines[index]) for index, score in rerank("who?", lines) if lines[index]]
    for count in (3, 300):
        done = command("rerank", "who?", "-m", ranking_model.folder, "-k", count, stdin="\n".join(lines))
        found = [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]
        assert sorted(found) == near(sorted(ranked[:count])) and found[0] == near(ranked[0])


def test_each_line_gets_its_labels(command, classifying_model):
    done = command("classify", "-m", classifying_model.folder, "--text-pair", "a dog", "-k", 2, stdin=SAVED)
    expected = Classifier.from_pretrained(classifying_model.folder)(LINES, "a dog", top_k=2)
    assert list(map(json.loads, done.stdout.splitlines())) == [
        {"text": text, "labels": [{"name": name, "score": near(score)} for name, score in labels]}
        for text, labels in zip(LINES, expected, strict=True)
    ]


def test_each_line_gets_its_entities(command, tagging_model):
    done = command("entities", "-m", tagging_model.folder, stdin=SAVED)
    expected = EntityRecognizer.from_pretrained(tagging_model.folder)(LINES)
    assert any(expected) and list(map(json.loads, done.stdout.splitlines())) == [
        {"text": text, "entities": [{**entity, "score": near(entity.score)} for entity in entities]}
        for text, entities in zip(LINES, expected, strict=True)
    ]


@pytest.mark.parametrize(
    ("arguments", "model", "sign"),
    [
        (["rerank", "who?"], "ranking_model", "0."),
        (["classify"], "classifying_model", "%  good"),
        (["entities"], "tagging_model", "«"),
    ],
)
def test_a_terminal_gets_a_drawing_in_which_text_stays_text(command, request, arguments, model, sign):
    done = command(*arguments, LINES[2], "-m", request.getfixturevalue(model).folder, terminal=True)
    shown = without_styles(done.stdout)
    assert sign in shown and "\x1b" not in shown
    assert LINES[2].replace("\x1b", r"\u001b") in shown.replace("«", "").replace("»", "")
