import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.models.tiny import Tiny
from wordsaw import FillMask, memory_report
from wordsaw.models.runtime import allocator, session

RUNTIME = tuple(map(int, session.onnxruntime().__version__.split(".")[:2]))
FIRST_WITH_FIGURES = (1, 28)


def test_without_a_runtime_only_the_process_has_figures():
    program = """import sys, wordsaw
report = wordsaw.memory_report("start")
assert report.onnxruntime[1:] == report.torch[1:] == (None,) * 4
assert not sys.modules.keys() & {"torch", "onnxruntime", "numpy"}
kept = b"x" * (64 << 20)
held = wordsaw.memory_report().process
assert 60 < held.resident - report.process.resident < 100 and held.peak_resident >= held.resident
print(report)"""
    (line,) = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert line.startswith("start: ONNX Runtime: no model loaded | PyTorch: not imported | process")


@pytest.mark.skipif(RUNTIME < FIRST_WITH_FIGURES, reason="this ONNX Runtime gives no figures")
def test_the_arena_holds_a_models_packed_weights_until_it_is_closed(tmp_path):
    Tiny(tmp_path, hidden_size=256, intermediate_size=1024)  # 6 MB of dense layers
    with FillMask.from_pretrained(tmp_path) as fill:
        fill(["the cat sat on the [MASK]"] * 30)
        loaded = memory_report().onnxruntime
    closed = memory_report().onnxruntime
    assert loaded.source.startswith("ONNX Runtime CPU arena")
    assert loaded.allocated - closed.allocated > 6
    assert loaded.allocated <= loaded.reserved <= closed.peak_reserved
    assert loaded.allocated <= closed.peak_allocated


def test_an_onnx_runtime_without_figures_gives_none(fill, monkeypatch):
    monkeypatch.setattr(allocator.json, "load", lambda file: [{"args": {"op_name": "Cast"}}])
    assert memory_report().onnxruntime == ("ONNX Runtime: this version gives no figures", *[None] * 4)


def test_pytorch_is_read_only_when_it_uses_cuda(monkeypatch):
    names = ["memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"]
    cuda = SimpleNamespace(**{name: lambda n=n: n << 20 for n, name in enumerate(names, 1)})
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    cuda.is_initialized = lambda: False
    assert memory_report().torch.allocated is None
    cuda.is_initialized = lambda: True
    figures = "allocated 1.0 MB, peak allocated 2.0 MB, reserved 3.0 MB, peak reserved 4.0 MB"
    assert f"PyTorch CUDA allocator: {figures}" in str(memory_report("step"))


@pytest.mark.unsanitized
def test_memory_stays_flat_over_batches_of_ever_new_shapes(fill):
    def run(sizes):
        for size in sizes:
            fill(["cat " * (size % 45) + "[MASK]"] * (1 + size % 7))
        return memory_report().process.resident

    # The same few shapes, for so long that the tokenizer's caches have grown to their full size.
    warm = run([*range(50)] * 12)
    assert run(range(50, 365)) - warm < 2
