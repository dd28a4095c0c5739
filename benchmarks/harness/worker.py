"""A process that holds one engine and times it when asked. Requests and answers are pickled."""

import gc
import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from collections import deque
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from time import perf_counter
from typing import Any
from zlib import crc32

from benchmarks.harness.cell import Engine, area
from benchmarks.harness.counting import instructions_of

# A process inherits its parent's peak of memory, so the parent of a measured one has to be tiny.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ), 0)
print("\\n", time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def small_part(item: Any) -> Any:
    if isinstance(item, list):
        return list(map(small_part, item[:2]))
    return item[:1000] if isinstance(item, str) else item


class Bench:
    """The methods that `Worker.ask` can call."""

    engine: Engine
    loaded: Any
    #: A scrap of the warm-up text. A process that has slept must fetch its own code again, which for a fast
    #: engine takes as long as a whole turn, so each turn starts with an untimed call on this.
    waking: Any

    def load(self, area_name: str, cell_name: str, number: int) -> None:
        cell = next(cell for cell in area(area_name).CELLS if cell.name == cell_name)
        self.engine, self.loaded, self.waking = cell.engines[number], None, None
        self.folder = tempfile.TemporaryDirectory(prefix="wordsaw-benchmark-")
        os.chdir(self.folder.name)
        self.loaded = self.engine.load()
        gc.freeze()  # so that no collection during the timing walks what was imported

    def figure(self) -> float:
        return float(self.loaded)

    def time(self, batches: list[Any], check: bool) -> tuple[float, list[int] | None]:
        """One call for each of `batches`, whose strings are new because they have just been unpickled."""
        self.waking = self.waking or small_part(batches[0])
        inputs, call = [self.engine.prepare(batch) for batch in batches], self.loaded
        if check:
            start = perf_counter()
            results = list(map(call, inputs))
            seconds = perf_counter() - start
            return seconds, self.digests(results, rows_apart=isinstance(batches[0], list))
        call(self.engine.prepare(self.waking))
        start = perf_counter()
        for item in inputs:
            call(item)
        return perf_counter() - start, None

    def count(self, warm_up: list[Any], batches: list[Any]) -> int:
        """The instructions of one call for each of `batches`."""
        deque(map(self.loaded, map(self.engine.prepare, warm_up)), 0)
        inputs = [self.engine.prepare(batch) for batch in batches]
        return instructions_of(lambda: deque(map(self.loaded, inputs), 0))

    def start(self) -> tuple[float, float, list[int] | None]:
        """The seconds, the peak megabytes and the output of a new process."""
        with tempfile.TemporaryFile() as output:
            line = [sys.executable, "-S", "-c", LAUNCHER, *map(str, self.loaded)]
            done = subprocess.run(line, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE)
            if done.returncode:
                raise RuntimeError(done.stderr.decode())
            output.seek(0)
            digests = self.digests([output.read().decode()], rows_apart=False)
        seconds, peak = map(float, done.stderr.split()[-2:])
        return seconds, peak * BYTES_PER_RSS_UNIT / 1e6, digests

    def digests(self, results: list[Any], rows_apart: bool) -> list[int] | None:
        if self.engine.rows is None:
            return None
        plain = [self.engine.rows(result) for result in results]
        rows = [row for result in plain for row in result] if rows_apart else plain
        return [crc32(repr(row).encode()) for row in rows]

    def version(self) -> str:
        """Of the package that the engine's name starts with, if there is one."""
        try:
            package = self.engine.name.split()[0].rstrip(",")
            return f"{package} {metadata.version(package)}"
        except metadata.PackageNotFoundError:
            return ""


class Worker:
    """The driver's end of a worker process."""

    def __init__(self, engine: Engine, threads: int, launcher: Sequence[str] = ()) -> None:
        python = engine.environment.python() if engine.environment else sys.executable
        settings = dict.fromkeys(("RAYON_NUM_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS"), str(threads))
        if paths := os.environ.get("PYTHONPATH"):  # a worker changes its folder
            settings["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
        self.name = engine.name
        self.process = subprocess.Popen(
            [*launcher, python, "-m", __name__, str(threads)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],
            env={**os.environ, **settings, "HF_HUB_DISABLE_PROGRESS_BARS": "1", "ORT_DISABLE_TELEMETRY": "1"},
        )

    def send(self, method: str, *arguments: Any) -> None:
        pickle.dump((method, arguments), self.process.stdin)
        self.process.stdin.flush()

    def receive(self) -> Any:
        try:
            failed, answer = pickle.load(self.process.stdout)
        except EOFError:
            raise RuntimeError(f"{self.name} ended with status {self.process.wait()}") from None
        if failed:
            raise RuntimeError(f"{self.name} failed:\n{answer}")
        return answer

    def ask(self, method: str, *arguments: Any) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def close(self) -> None:
        self.process.communicate()


def serve(threads: int) -> None:
    if hasattr(os, "sched_setaffinity"):  # some peers have no other switch for their threads
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what an engine prints must not mix with the answers
    bench = Bench()
    while sys.stdin.buffer.peek(1):
        method, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = False, getattr(bench, method)(*arguments)
        except Exception:
            answer = True, traceback.format_exc()
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
