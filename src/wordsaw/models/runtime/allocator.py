"""Reads and shrinks the allocator that all sessions share. Only a run of some model can do either."""

import ctypes
import json
import os
import sys
import tempfile
from typing import Any, NamedTuple

import numpy as np

from wordsaw.models.runtime.graph import Graph
from wordsaw.models.runtime.session import Session, most_held, onnxruntime, shared_options


class ArenaBytes(NamedTuple):
    in_use: int
    peak_in_use: int
    held: int
    most_held: int


def shrink_allocator(device: str) -> None:
    """Give the unused blocks back to the system."""
    request = onnxruntime().RunOptions()
    request.add_run_config_entry(
        "memory.enable_memory_arena_shrinkage", "gpu:0" if device == "cuda" else "cpu:0"
    )
    _run_one_node(device, shared_options(device, 1), request)
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # glibc keeps freed blocks of under 32 MB, which is all of a model's weights


def read_allocator(device: str) -> ArenaBytes | None:
    """The figures, which Python can get only from a profile. None if this version does not give them."""
    with tempfile.TemporaryDirectory() as folder:
        options = shared_options(device, 1)
        options.enable_profiling, options.profile_file_prefix = True, os.path.join(folder, "profile")
        with open(_run_one_node(device, options).native.end_profiling(), encoding="utf-8") as file:
            events = json.load(file)
    for event in events:
        match event.get("args"):
            case {
                "op_name": "Cast",
                "mem_bytes_in_use": used,
                "mem_in_use_peak": peak,
                "mem_arena_held": held,
            }:
                most_held[device] = max(most_held[device], int(held), int(peak))
                return ArenaBytes(int(used), int(peak), int(held), most_held[device])
    return None


def _run_one_node(device: str, options: Any, request: object = None) -> Session:
    graph = Graph()
    session = Session(graph.serialize(graph.apply("Cast", graph.input("x", [1, 1]), to=1)), device, options)
    session.native.run(None, {"x": np.zeros((1, 1), np.int32)}, request)
    return session
