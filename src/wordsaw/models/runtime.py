"""Opens ONNX Runtime sessions on a device, with one allocator that the memory report can read."""

import ctypes
import json
import os
import sys
import threading
import warnings
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from wordsaw.extras import require
from wordsaw.models.graph import Graph

Session: TypeAlias = Any

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
INSTALL_CUDA = 'pip uninstall onnxruntime && pip install "onnxruntime-gpu[cuda,cudnn]"'
# TF32, which is on by default, keeps only 10 bits of each number in a matrix product.
PROVIDERS = {"cpu": [CPU], "cuda": [(CUDA, {"use_tf32": "0"}), CPU]}
SMALLEST_INPUT = {"x": np.zeros((1, 1), np.int32)}

_registering = threading.Lock()
#: The devices on which a session has been opened, with the most bytes that their allocator was seen to hold.
most_held: dict[str, int] = {}


@cache
def onnxruntime() -> Any:
    """The module. Its telemetry is on by default, and can be turned off fully only before it is imported."""
    require("models", "onnxruntime")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def choose_device(device: str, int8: bool) -> str:
    """The device, "cpu" or "cuda", that the option `device` stands for."""
    if device not in ("auto", "cpu", "cuda"):
        raise ValueError(f"device must be 'auto', 'cpu' or 'cuda', not {device!r}")
    if device == "cuda" and int8:
        raise ValueError("int8 runs only on the CPU. Pass device='cpu' or precision='float32'.")
    installed = CUDA in onnxruntime().get_available_providers()
    if device == "cuda" and not installed:
        raise RuntimeError(
            f"device 'cuda' needs ONNX Runtime's CUDA provider. Install it with: {INSTALL_CUDA}"
        )
    if device == "cpu" or int8 or not installed:
        return "cpu"
    try:
        onnxruntime().preload_dlls()  # the CUDA libraries that pip installed
        _smallest_session("cuda", _options(1))
    except Exception as error:
        if device == "cuda":
            raise RuntimeError(f"device 'cuda' cannot be used: {error}") from error
        warnings.warn(f"running on the CPU, as CUDA cannot be used: {error}", RuntimeWarning, stacklevel=4)
        return "cpu"
    return "cuda"


def open_graph(graph: Graph, model: bytes, device: str, threads: int) -> Session:
    """A session for one of our graphs."""
    ort, options = onnxruntime(), _options(threads)
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL  # it is fused already
    folder = os.fsencode(graph.folder)
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
    if graph.arrays and not graph.feed_arrays:
        values = list(map(ort.OrtValue.ortvalue_from_numpy, graph.arrays.values()))
        options.add_external_initializers(list(graph.arrays), values)
    return _open(model, device, _shared_allocator(options, device))


def open_file(path: str, device: str, threads: int) -> Session:
    """A session for an exported model."""
    return _open(path, device, _shared_allocator(_options(threads), device))


def _options(threads: int) -> Any:
    options = onnxruntime().SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it keeps a plan for every shape of input, without limit
    options.log_severity_level = 4  # errors are raised, and need not be printed too
    options.add_session_config_entry("session.force_spinning_stop", "1")  # use no CPU between calls
    return options


def _open(model: str | bytes, device: str, options: Any) -> Session:
    session = onnxruntime().InferenceSession(model, options, PROVIDERS[device], enable_fallback=False)
    if device == "cuda" and CUDA not in session.get_providers():
        raise RuntimeError(
            "ONNX Runtime could not start its CUDA provider. Check the GPU's driver and cuDNN."
        )
    return session


def _shared_allocator(options: Any, device: str) -> Any:
    ort = onnxruntime()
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


def _smallest_session(device: str, options: Any) -> Session:
    graph = Graph()
    result = graph.apply("Cast", "x", to=1)
    return _open(graph.serialize({"x": ["rows", "columns"]}, result), device, options)


def shrink_allocator(device: str) -> None:
    """Give the shared allocator's unused blocks back to the system, which only a run can do."""
    request = onnxruntime().RunOptions()
    request.add_run_config_entry(
        "memory.enable_memory_arena_shrinkage", "gpu:0" if device == "cuda" else "cpu:0"
    )
    _smallest_session(device, _shared_allocator(_options(1), device)).run(None, SMALLEST_INPUT, request)
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # glibc keeps freed blocks of under 32 MB, which is all of a model's weights


class Allocator(NamedTuple):
    """An allocator's figures, in bytes."""

    in_use: int
    peak_in_use: int
    held: int
    most_held: int


def read_allocator(device: str) -> Allocator | None:
    """The figures of the shared allocator, or None if this version of ONNX Runtime does not give them.

    Python can get them only from a profile, so this profiles a model of one node.
    """
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        options = _shared_allocator(_options(1), device)
        options.enable_profiling, options.profile_file_prefix = True, os.path.join(folder, "profile")
        session = _smallest_session(device, options)
        session.run(None, SMALLEST_INPUT)
        with open(session.end_profiling(), encoding="utf-8") as file:
            events = json.load(file)
    for event in events:
        match event.get("args"):
            case {
                "op_name": "Cast",
                "mem_bytes_in_use": in_use,
                "mem_in_use_peak": peak,
                "mem_arena_held": held,
            }:
                most_held[device] = max(most_held[device], int(held), int(peak))
                return Allocator(int(in_use), int(peak), int(held), most_held[device])
    return None
