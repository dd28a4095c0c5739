"""Opens and runs ONNX Runtime sessions on a device, with one allocator that the memory report can read."""

import io
import mmap
import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import redirect_stdout
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordsaw.advice import OptionError
from wordsaw.checks import one_of
from wordsaw.extras import require
from wordsaw.models.runtime.batching import Feed
from wordsaw.models.runtime.graph import Graph, Value

Outputs: TypeAlias = list[NDArray[Any]]
Key = TypeVar("Key")

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
INSTALL_CUDA = 'pip uninstall onnxruntime && pip install "onnxruntime-gpu[cuda,cudnn]"'
# TF32, which is on by default, keeps only 10 bits of each number in a matrix product.
PROVIDERS = {"cpu": [CPU], "cuda": [(CUDA, {"use_tf32": "0"}), CPU]}

_registering = threading.Lock()
#: The devices on which a session has been opened, with the most bytes that their allocator was seen to hold.
most_held: dict[str, int] = {}
#: The process that started CUDA, once one has.
_cuda_process: list[int] = []
#: Sessions that must not be freed, since that waits for their threads: those that came through a fork, and
#: those whose threads are at work.
kept: list[object] = []


@cache
def onnxruntime() -> Any:
    """The module. Its telemetry is on by default, and can be turned off fully only before it is imported."""
    require("models", "onnxruntime")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


class Session:
    """A model that is ready to run. `outputs` names the results that a run gives."""

    def __init__(self, model: str | bytes, device: str, options: Any) -> None:
        self.native = onnxruntime().InferenceSession(model, options, PROVIDERS[device], enable_fallback=False)
        if device == "cuda" and CUDA not in self.native.get_providers():
            raise RuntimeError(
                "ONNX Runtime could not start its CUDA provider. Check the GPU's driver and cuDNN."
            )
        self.outputs = [output.name for output in self.native.get_outputs()]

    def run(self, feed: Feed) -> Outputs:
        return self.native.run(self.outputs, feed)  # type: ignore[no-any-return]

    def run_all(
        self, batches: Iterable[Key], feed_of: Callable[[Key], Feed], workers: int
    ) -> Iterator[tuple[Key, Outputs]]:
        """Run whole batches side by side, on this thread and on `workers` - 1 of the session's own.

        That keeps the cores busier than sharing each product, which they go back to whenever one is idle.
        """
        waiting = deque(batches)
        started: deque[tuple[Key, Feed, SimpleQueue[Outputs]]] = deque()

        def finish() -> tuple[Key, Outputs]:
            outputs = started[0][2].get()
            key, feed, _ = started.popleft()
            return key, outputs or self.run(feed)  # a run that failed gives nothing, and here gives its error

        kept.append(self)
        try:
            while waiting:
                key = waiting.popleft()
                # Each of the session's threads has one more batch queued, as this one cannot hand out any
                # while it runs its own. The very last is not queued: run from here, idle threads share it.
                while waiting and len(started) < (workers - 1) * min(2, len(waiting)):
                    other = waiting.popleft()
                    its_feed = feed_of(other)
                    # The callback is compiled, so the thread that calls it never waits for the GIL halfway.
                    # `put` ignores its two further arguments: the feed, which stays alive, and an error.
                    done: SimpleQueue[Outputs] = SimpleQueue()
                    self.native.run_async(self.outputs, its_feed, done.put, its_feed)
                    started.append((other, its_feed, done))
                yield key, self.run(feed_of(key))
                for _ in range(len(started)):
                    if started[0][2].empty():
                        started.rotate(-1)
                    else:
                        yield finish()
            while started:
                yield finish()
        finally:
            for _, _, done in started:
                done.get()
            kept.remove(self)


def choose_device(device: str, int8: bool) -> str:
    """The device, "cpu" or "cuda", that the option `device` stands for."""
    one_of(("auto", "cpu", "cuda"), "device", device)
    if device == "cuda" and int8:
        raise OptionError("int8 runs only on the CPU. Pass device='cpu' or precision='float32'.")
    installed = CUDA in onnxruntime().get_available_providers()
    if device == "cuda" and not installed:
        raise RuntimeError(
            f"device 'cuda' needs ONNX Runtime's CUDA provider. Install it with: {INSTALL_CUDA}"
        )
    if device == "cpu" or int8 or not installed:
        return "cpu"
    printed = io.StringIO()
    try:
        check_usable("cuda")
        with redirect_stdout(printed):  # it prints which libraries it misses
            onnxruntime().preload_dlls()  # the CUDA libraries that pip installed
        _try_cuda()
    except Exception as error:
        reason = f"{error} {printed.getvalue()}".strip()
        if device == "cuda":
            raise RuntimeError(f"device 'cuda' cannot be used: {reason}") from error
        warnings.warn(f"running on the CPU, as CUDA cannot be used: {reason}", RuntimeWarning, stacklevel=3)
        return "cpu"
    return "cuda"


def _try_cuda() -> None:
    """Run a product and attention. The provider starts without cuBLAS or cuDNN, and fails only at those."""
    _cuda_process[:] = [os.getpid()]
    graph, width = Graph(), 64
    x = graph.input("x", [1, 2, width], "float32")
    x = graph.apply("MatMul", x, graph.constant(np.eye(width, dtype=np.float32)))
    mixed = graph.apply("com.microsoft.MultiHeadAttention", x, x, x, num_heads=1)
    session = Session(
        graph.serialize(graph.reshape(graph.apply("Softmax", mixed), -1, width)), "cuda", _options(1)
    )
    session.run({"x": np.ones((1, 2, width), np.float32)})


def is_usable(device: str) -> bool:
    """A process that was forked after CUDA had started can neither use it nor start it again."""
    return device != "cuda" or _cuda_process in ([], [os.getpid()])


def check_usable(device: str) -> None:
    if not is_usable(device):
        raise RuntimeError(
            "CUDA does not work in a forked process. Start processes with 'spawn', or choose the device cpu."
        )


def open_graph(graph: Graph, output: Value, device: str, threads: int) -> Session:
    """A session for one of our graphs."""
    ort, options = onnxruntime(), shared_options(device, threads)
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL  # it is fused already
    folder = os.fsencode(graph.folder)
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
    if graph.arrays and not graph.feed_arrays:
        values = list(map(ort.OrtValue.ortvalue_from_numpy, graph.arrays.values()))
        options.add_external_initializers(list(graph.arrays), values)
    return Session(graph.serialize(output), device, options)


def open_file(path: str, data_files: Mapping[str, str], device: str, threads: int) -> Session:
    """A session for an exported model. `data_files` has the path for each name of a file of its weights."""
    options = shared_options(device, threads)
    # The Hub's cache holds links to another folder, which ONNX Runtime 1.24 to 1.31 will not follow.
    linked = {name: file for name, file in data_files.items() if os.path.islink(file)}
    if linked and hasattr(options, "add_external_initializers_from_files_in_memory"):
        contents = list(map(_mapped, linked.values()))  # needed only until the session has copied them
        sizes = list(map(len, contents))
        options.add_external_initializers_from_files_in_memory(list(linked), contents, sizes)
    return Session(path, device, options)


def _mapped(path: str) -> mmap.mmap:
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _options(threads: int) -> Any:
    options = onnxruntime().SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it keeps a plan for every shape of input, without limit
    options.log_severity_level = 4  # errors are raised, and need not be printed too
    options.add_session_config_entry("session.force_spinning_stop", "1")  # use no CPU between calls
    return options


def shared_options(device: str, threads: int) -> Any:
    """The options of a session that takes its memory from the allocator that all of them share."""
    ort, options = onnxruntime(), _options(threads)
    with _registering:
        if device not in most_held:
            kind = "Cuda" if device == "cuda" else "Cpu"
            place = ort.OrtMemoryInfo(
                kind, ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
            )
            try:
                ort.create_and_register_allocator_v2(
                    CUDA if device == "cuda" else CPU, place, {}, ort.OrtArenaCfg({})
                )
            except Exception as error:
                if "already been registered" not in str(error):  # by the program, whose allocator then serves
                    raise
            most_held[device] = 0
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Each weight gets a block of its own, which goes back to the system with its model.
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    return options
