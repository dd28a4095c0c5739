"""How much memory the process and its model runtimes hold."""

import sys
from typing import NamedTuple

MB = 1 << 20


class Allocator(NamedTuple):
    """One allocator's figures in MB, each None if it is unknown. `source` says whose they are, or why not."""

    source: str
    allocated: float | None = None
    peak_allocated: float | None = None
    reserved: float | None = None
    peak_reserved: float | None = None


class Process(NamedTuple):
    """The process's resident memory in MB, with the pages of mapped weight files that it has read."""

    source: str
    resident: float | None = None
    peak_resident: float | None = None


class MemoryReport(NamedTuple):
    """Printing it gives one line."""

    name: str
    onnxruntime: Allocator
    torch: Allocator
    process: Process

    def __str__(self) -> str:
        figures = f"{_described(self.onnxruntime)} | {_described(self.torch)} | {_described(self.process)}"
        return f"{' '.join(str(self.name).splitlines())}: {figures}" if self.name else figures


def memory_report(name: str = "") -> MemoryReport:
    """The memory in use now and at its peak, under the label `name`. It imports no runtime."""
    return MemoryReport(name, _onnxruntime(), _torch(), _process())


def _described(figures: Allocator | Process) -> str:
    named = list(figures._asdict().items())[1:]
    if all(value is None for _, value in named):
        return figures.source
    amounts = (
        (field.replace("_", " "), "unknown" if value is None else f"{value:.1f} MB") for field, value in named
    )
    return f"{figures.source}: {', '.join(map(' '.join, amounts))}"


def _onnxruntime() -> Allocator:
    session = sys.modules.get("wordsaw.models.runtime.session")
    if session is None or not session.most_held:
        return Allocator("ONNX Runtime: no model loaded")
    from wordsaw.models.runtime.allocator import read_allocator

    device = "cuda" if "cuda" in session.most_held else "cpu"
    if not session.is_usable(device):
        return Allocator("ONNX Runtime: CUDA gives no figures in a forked process")
    figures = read_allocator(device)
    if figures is None:
        return Allocator("ONNX Runtime: this version gives no figures")
    source = "ONNX Runtime " + ("CUDA arena" if device == "cuda" else "CPU arena (without mapped weights)")
    return Allocator(source, *(figure / MB for figure in figures))


def _torch() -> Allocator:
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    if cuda is None:
        return Allocator("PyTorch: not imported")
    if not cuda.is_initialized():  # it would answer 0, as it counts nothing on the CPU
        return Allocator("PyTorch: CUDA not in use")
    readers = cuda.memory_allocated, cuda.max_memory_allocated, cuda.memory_reserved, cuda.max_memory_reserved
    return Allocator("PyTorch CUDA allocator", *(read() / MB for read in readers))


def _process() -> Process:
    if sys.platform == "linux":
        return _linux_process()
    import psutil

    memory = psutil.Process().memory_info()
    if sys.platform == "win32":
        return Process("process (working set)", memory.rss / MB, memory.peak_wset / MB)
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Process("process (psutil, getrusage)", memory.rss / MB, max(peak, memory.rss) / MB)


def _linux_process() -> Process:
    try:
        with open("/proc/self/status", "rb") as file:
            lines = [line.split() for line in file if line.startswith(b"Vm")]
    except OSError:
        return Process("process: /proc is not mounted")
    megabytes = {line[0]: int(line[1]) / 1024 for line in lines}
    return Process("process (/proc/self/status)", megabytes.get(b"VmRSS:"), megabytes.get(b"VmHWM:"))
