"""`wordsaw fill-mask` and `wordsaw answer`."""

import json
import sys

import pytest

from tests.conftest import run_in_terminal, without_styles
from tests.models.conftest import answer, answering_model, fill, masked_model  # noqa: F401

# ruff: noqa: F811
TEXT, CONTEXT = "The [MASK] sat on [MASK] 北京.", "The cat\r\nsat on the [bold]mat \x1b[2J in New York."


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
    done = command("answer", "-m", answering_model.folder, "who?", "where?", "-k", 2, stdin=CONTEXT)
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
