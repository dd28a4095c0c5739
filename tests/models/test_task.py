"""A model's life: devices, threads, forks, pickles, files that change under it, and its end."""

import multiprocessing
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.models.conftest import assert_agrees
from wordsaw import FillMask
from wordsaw.models.runtime import session

TEXT = "the [MASK] sat on the mat"


def test_a_closed_model_says_so(masked_model):
    with FillMask.from_pretrained(masked_model.folder) as fill:
        assert fill(TEXT)
    fill.close()
    with pytest.raises(ValueError, match="is closed"):
        fill([])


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
def test_a_forked_child_can_use_and_close_the_model(masked_model):
    fill, expected = (
        FillMask.from_pretrained(masked_model.folder, threads=2),
        masked_model.probabilities(TEXT),
    )

    def work():
        with fill:
            assert_agrees(fill([TEXT] * 40)[0], expected)

    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_a_pickle_loads_the_model_again_and_holds_no_secret(masked_model):
    data = pickle.dumps(FillMask.from_pretrained(masked_model.folder, token="not-for-pickles"))
    assert b"not-for-pickles" not in data
    assert_agrees(pickle.loads(data)(TEXT), masked_model.probabilities(TEXT))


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
    monkeypatch.setitem(session.PROVIDERS, "cuda", [session.CPU])  # what ONNX Runtime falls back to
    with pytest.raises(RuntimeError, match="could not start its CUDA provider"):
        FillMask.from_pretrained(masked_model.folder, device="cuda")
    with pytest.warns(RuntimeWarning, match="running on the CPU"):
        assert FillMask.from_pretrained(masked_model.folder).device == "cpu"


def test_a_model_runs_without_heavy_libraries_or_telemetry(masked_model):
    program = f"""import os, sys, wordsaw
os.environ.pop("ORT_DISABLE_TELEMETRY")
wordsaw.FillMask.from_pretrained(sys.argv[1])({TEXT!r})
print(os.environ["ORT_DISABLE_TELEMETRY"], *sys.modules.keys() & {{"torch", "transformers", "onnx"}})"""
    assert subprocess.check_output([sys.executable, "-c", program, masked_model.folder]).split() == [b"1"]
