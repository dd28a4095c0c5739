"""A model's life: devices, threads, forks, pickles, files that change under it, and its end."""

import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import wordsaw
from tests.models.conftest import TASKS, assert_agrees, near
from wordsaw import Answer, FillMask, InputError, Prediction, TextDataset
from wordsaw.models.runtime import session
from wordsaw.models.runtime.graph import Graph

TEXT = "the [MASK] sat on the mat"
TEXTS = [f"the {'cat sat on ' * (number % 23)}mat {chr(97 + number % 26)}" for number in range(120)]


def test_a_closed_model_says_so(each_task):
    load, call = each_task
    with load() as model:
        assert call(model, ["cat"]) and call(model, []) == []
    model.close()
    with pytest.raises(ValueError, match="is closed"):
        call(model, [])


@pytest.mark.parametrize(
    "task", ["QuestionAnswerer", "Embedder", "Reranker", "Classifier", "EntityRecognizer"]
)
@pytest.mark.parametrize("column", ["list", "pyarrow"])
def test_a_null_is_an_error_that_names_its_row(request, task, column):
    fixture, call = TASKS[task]
    model = getattr(wordsaw, task).from_pretrained(request.getfixturevalue(fixture).folder)
    texts = ["cat", None] if column == "list" else pytest.importorskip("pyarrow").array(["cat", None])
    with pytest.raises(TypeError, match="row 1 is null"):
        call(model, texts)
    assert call(model, texts[:1]) == near(call(model, ["cat"]))


def test_eight_threads_get_what_one_gets(each_task):
    load, call = each_task
    expected, model = call(load(threads=1), TEXTS), load(threads=3)
    with ThreadPoolExecutor(8) as pool:
        for start, results in enumerate(pool.map(lambda start: call(model, TEXTS[start * 15 :]), range(8))):
            assert results == near(expected[start * 15 :])


def test_a_call_that_is_broken_off_leaves_no_batch_running(answering_model):
    def interrupt(done, total):
        raise KeyboardInterrupt

    before, answer = (
        len(session.kept),
        wordsaw.QuestionAnswerer.from_pretrained(answering_model.folder, threads=3),
    )
    with pytest.raises(KeyboardInterrupt):
        answer("who?", TEXTS, progress=interrupt)
    assert len(session.kept) == before and len(answer("who?", TEXTS)) == len(TEXTS)


def test_a_batch_that_fails_on_another_thread_gives_its_error():
    graph = Graph()
    output = graph.apply("Gather", graph.constant(np.eye(2, dtype="f")), graph.input("rows", [1]))
    opened = session.open_graph(graph, output, "cpu", 2)
    with pytest.raises(Exception, match="out of data bounds"):
        list(opened.run_all([0, 7, 1], lambda row: {"rows": np.array([row], np.int32)}, 2))


def test_a_model_works_on_a_corpus_and_leaves_its_nulls(
    embedding_model, tagging_model, ranking_model, tmp_path
):
    (tmp_path / "a.jsonl").write_text('{"text": "the cat"}\n{"text": null}\n{"text": "New York"}\n')
    embed, texts = wordsaw.Embedder.from_pretrained(embedding_model.folder), ["the cat", "New York"]
    entities = wordsaw.EntityRecognizer.from_pretrained(tagging_model.folder)
    rerank = wordsaw.Reranker.from_pretrained(ranking_model.folder)
    dataset = (
        TextDataset(tmp_path / "a.jsonl")
        .map(embed, output="vector", prompt="a ")
        .map(entities, output="found")
    )
    first, null, last = dataset.map(rerank.scores, query="who?", output="score")
    assert null == dict.fromkeys(["text", "vector", "found", "score"])
    assert np.array([first["vector"], last["vector"]]) == near(embed(texts, "a "))
    assert [first["found"], last["found"]] == near(entities(texts))
    assert np.array([first["score"], last["score"]]) == near(rerank.scores(texts, query="who?"))


def test_a_bad_text_raises_the_public_error(fill):
    with pytest.raises(InputError) as raised:
        fill([TEXT, "no mask"])
    assert raised.value.row == 1


def test_eight_threads_share_a_model_while_it_packs_and_its_tokenizer_grows(masked_model):
    fill, expected = (
        FillMask.from_pretrained(masked_model.folder, threads=2),
        masked_model.probabilities(TEXT),
    )

    def work(number):
        fill.tokenizer.add_tokens(["the mat", f"new{number}"])
        return fill([TEXT] * (1 + number))[-1]

    with ThreadPoolExecutor(8) as pool:
        for masks in pool.map(work, range(40)):
            assert_agrees(masks, expected)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_use_and_close_the_model(each_task):
    load, call = each_task
    model = load(threads=2)
    expected = call(model, TEXTS)

    def work():
        with model:
            assert call(model, TEXTS) == near(expected)

    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_a_pickle_loads_the_model_again_and_holds_no_secret_or_inner_name(each_task):
    load, call = each_task
    model = load(token="not-for-pickles")
    data = pickle.dumps(model)
    assert b"not-for-pickles" not in data and b"wordsaw." not in data
    assert call(pickle.loads(data), TEXTS[:3]) == near(call(model, TEXTS[:3]))


def test_the_pickles_of_the_first_release_open(masked_model, answering_model, answer, tmp_path, monkeypatch):
    """The file has both tasks of 0.1.0, from the folders ./masked and ./answering, and two results."""
    masked_model.copy(tmp_path / "masked"), answering_model.copy(tmp_path / "answering")
    monkeypatch.chdir(tmp_path)
    fill, old, *results = pickle.loads((Path(__file__).parent / "data" / "released.pickle").read_bytes())
    assert_agrees(fill(TEXT), masked_model.probabilities(TEXT))
    assert old("who?", TEXTS[:3]) == near(answer("who?", TEXTS[:3]))
    assert list(map(repr, results)) == [repr(Prediction("cat", 7, 0.5)), repr(Answer("cat", 4, 7, 0.25))]


@pytest.mark.skipif(sys.platform == "win32", reason="a mapped file cannot be changed there")
def test_a_model_outlives_its_folder_but_not_a_write_to_its_weights(masked_model, tmp_path):
    deleted, changed = (FillMask.from_pretrained(masked_model.copy(tmp_path / name)) for name in "ab")
    shutil.rmtree(tmp_path / "a")
    assert_agrees(deleted([TEXT] * 40)[0], masked_model.probabilities(TEXT))
    (tmp_path / "b" / "model.safetensors").write_bytes(b"")
    with pytest.raises(RuntimeError, match="has been written to"):
        changed(TEXT)


def test_cuda_without_its_provider_is_an_error(masked_model, monkeypatch):
    monkeypatch.setattr(session.onnxruntime(), "get_available_providers", lambda: [session.CPU])
    assert FillMask.from_pretrained(masked_model.folder).device == "cpu"
    with pytest.raises(RuntimeError, match="onnxruntime-gpu"):
        FillMask.from_pretrained(masked_model.folder, device="cuda")


def test_a_cuda_provider_that_does_not_start_is_never_passed_over_quietly(masked_model, monkeypatch):
    monkeypatch.setattr(session.onnxruntime(), "get_available_providers", lambda: [session.CUDA, session.CPU])
    monkeypatch.setattr(session, "_cuda_process", [])
    monkeypatch.setitem(session.PROVIDERS, "cuda", [session.CPU])  # what ONNX Runtime falls back to
    with pytest.raises(RuntimeError, match="could not start its CUDA provider"):
        FillMask.from_pretrained(masked_model.folder, device="cuda")
    with pytest.warns(RuntimeWarning, match="running on the CPU"):
        assert FillMask.from_pretrained(masked_model.folder).device == "cpu"


@pytest.fixture
def stub_cuda(monkeypatch):
    """A CUDA provider that starts, prints while it loads its libraries, and in truth runs on the CPU."""
    ort = session.onnxruntime()
    monkeypatch.setattr(ort, "get_available_providers", lambda: [session.CPU])
    monkeypatch.setattr(ort, "preload_dlls", lambda: print("Failed to load libcudnn.so.9"), raising=False)
    monkeypatch.setitem(session.PROVIDERS, "cuda", [session.CPU])
    monkeypatch.setattr(session, "CUDA", session.CPU)
    monkeypatch.setitem(session.most_held, "cuda", 0)
    monkeypatch.setattr(session, "_cuda_process", [])


def test_cuda_is_chosen_only_if_attention_runs_on_it(masked_model, stub_cuda, monkeypatch, capsys):
    fill = FillMask.from_pretrained(masked_model.folder)
    assert fill.device == "cuda"
    assert_agrees(fill([TEXT] * 100)[0], masked_model.probabilities(TEXT))

    def fail(self, feed):
        raise RuntimeError("cuDNN is unavailable")

    monkeypatch.setattr(session.Session, "run", fail)
    with pytest.warns(RuntimeWarning, match="cuDNN is unavailable Failed to load libcudnn"):
        assert FillMask.from_pretrained(masked_model.folder).device == "cpu"
    assert capsys.readouterr().out == ""


def test_cuda_is_refused_after_a_fork(masked_model, stub_cuda, monkeypatch):
    fill = FillMask.from_pretrained(masked_model.folder, device="cuda")
    monkeypatch.setattr(os, "getpid", lambda: -1)
    with pytest.raises(RuntimeError, match="Start processes with 'spawn'"):
        fill(TEXT)
    with pytest.warns(RuntimeWarning, match="forked process"):
        assert FillMask.from_pretrained(masked_model.folder, threads=1).device == "cpu"
    assert wordsaw.memory_report().onnxruntime.allocated is None
    fill.close()


def test_a_model_runs_without_heavy_libraries_or_telemetry(masked_model):
    program = f"""import os, sys, wordsaw
os.environ.pop("ORT_DISABLE_TELEMETRY")
wordsaw.FillMask.from_pretrained(sys.argv[1])({TEXT!r})
print(os.environ["ORT_DISABLE_TELEMETRY"], *sys.modules.keys() & {{"torch", "transformers", "onnx"}})"""
    assert subprocess.check_output([sys.executable, "-c", program, masked_model.folder]).split() == [b"1"]
