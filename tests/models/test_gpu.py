"""Every task on CUDA against the CPU, and the memory report. Run them with `pytest -m gpu`."""

import multiprocessing
import subprocess
import sys

import pytest

from tests.models.conftest import near
from tests.models.tiny import FAMILIES, VOCAB, Tiny
from wordsaw import Embedder, FillMask, memory_report
from wordsaw.models.runtime import session

pytestmark = pytest.mark.gpu
TEXTS = [" ".join(VOCAB[5 + n * n % 37] for n in range(length)) for length in (1, 7, 8, 40, 140, 300, 1100)]


@pytest.fixture(autouse=True)
def cuda(request):
    """Asked for by their marker, these tests fail without a GPU. In a run of everything they are skipped."""
    if session.CUDA not in session.onnxruntime().get_available_providers():
        outcome = pytest.fail if request.config.getoption("markexpr") == "gpu" else pytest.skip
        outcome(f"ONNX Runtime has no CUDA provider. Install it with: {session.INSTALL_CUDA}")


def test_each_task_gives_what_the_cpu_gives(each_task):
    load, call = each_task
    model = load()
    assert model.device == "cuda"
    assert call(model, TEXTS) == near(call(load(device="cpu"), TEXTS), 1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_encoder_gives_what_the_cpu_gives(family, tmp_path):
    Tiny(tmp_path, "", family, max_position_embeddings=1200)
    on_gpu, on_cpu = (Embedder.from_pretrained(tmp_path, device=device) for device in ("cuda", "cpu"))
    assert on_gpu(TEXTS) == near(on_cpu(TEXTS), 1e-4)
    assert on_gpu(TEXTS[-1]) == near(on_cpu(TEXTS[-1]), 1e-4)  # a long sequence alone takes another operator


@pytest.mark.hub
@pytest.mark.parametrize("model", ["sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"])
def test_a_real_model_and_its_export_give_what_the_cpu_gives(model):
    on_gpu, on_cpu = (Embedder.from_pretrained(model, device=device) for device in ("cuda", "cpu"))
    assert on_gpu(TEXTS) == near(on_cpu(TEXTS), 1e-4)


def test_the_memory_report_reads_cudas_arena(tmp_path):
    Tiny(tmp_path, hidden_size=256, intermediate_size=1024)  # 6 MB of dense layers
    with FillMask.from_pretrained(tmp_path, device="cuda") as fill:
        fill(["the cat sat on the [MASK]"] * 30)
        loaded = memory_report().onnxruntime
    assert loaded.source == "ONNX Runtime CUDA arena"
    assert loaded.allocated - memory_report().onnxruntime.allocated > 6
    assert loaded.allocated <= loaded.reserved <= loaded.peak_reserved


def test_the_memory_report_reads_pytorchs_allocator():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this build of PyTorch has no CUDA")
    held = torch.zeros(1 << 22, device="cuda")
    assert memory_report().torch.allocated >= held.nbytes / 2**20


def test_a_forked_child_gets_an_error_and_ends(embedding_model):
    embed = Embedder.from_pretrained(embedding_model.folder, device="cuda")

    def work():
        with embed, pytest.raises(RuntimeError, match="forked process"):
            embed("cat")

    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_command_writes_nothing_but_its_json(masked_model):
    line = [
        sys.executable,
        "-m",
        "wordsaw",
        "fill-mask",
        "[MASK]",
        "--device",
        "cuda",
        "-m",
        masked_model.folder,
    ]
    (written,) = subprocess.check_output(line, text=True).splitlines()
    assert written.startswith('{"text":"[MASK]"')
