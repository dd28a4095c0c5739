"""The harness's arithmetic and checks, on engines whose times are made up."""

import os
import shutil
import subprocess
import sys
from zlib import crc32

import pytest

from benchmarks.harness import report
from benchmarks.harness.cell import Engine, Speed, areas
from benchmarks.harness.counting import under_callgrind
from benchmarks.harness.measure import measure
from benchmarks.harness.results import Result, read_results, write_results
from benchmarks.harness.worker import Worker

LINES = [f"é{number:08}" for number in range(1000)]  # ten bytes each


class Scripted:
    """Stands in for a worker process, and takes `seconds` for each call."""

    def __init__(self, seconds, output=str):
        self.seconds, self.output, self.seen = seconds, output, []

    def ask(self, method, batches=(), check=False):
        if method == "version":
            return ""
        rows = [row for batch in batches for row in batch]
        self.seen += rows
        return self.seconds * len(batches), [crc32(self.output(row).encode()) for row in rows]


def measured(workers, reference=False, **options):
    engines = [Engine(name, list, reference=reference) for name in workers]

    class Given:
        def loaded(self, area, cell):
            return list(workers.values())

        def worker(self, engine, threads):
            return workers[engine.name]

    return measure("area", Speed("cell", engines, text=lambda: LINES, batch=10, **options), 1, Given())


def test_speed_is_utf8_bytes_over_time_and_no_text_is_replayed():
    ours = Scripted(1e-6)
    result = measured({"ours": ours, "slow": Scripted(1e-5), "fast": Scripted(4e-6)})
    assert result.runs == {"ours": [100], "slow": [10], "fast": [25]}
    assert (result.peers, result.ratios(), result.differing) == (["fast", "slow"], [4], {})
    assert ours.seen == LINES


def test_a_time_per_call_is_better_when_lower_and_a_slow_engine_stops_early():
    slow = Scripted(1)
    result = measured({"ours": Scripted(0.001), "slow": slow}, unit="ms")
    assert (result.runs, result.ratios()) == ({"ours": [1], "slow": [1000]}, [1000])
    assert len(slow.seen) < len(LINES) / 10


def test_a_peer_that_differs_is_noted_and_a_reference_that_differs_stops_the_run():
    workers = {"ours": Scripted(1e-6), "peer": Scripted(1e-6, lambda row: row + "!" * row.endswith("7"))}
    assert "(differs on 10%)" in report.engine_figure(measured(workers), "peer")
    with pytest.raises(RuntimeError, match="row 7 differs from peer"):
        measured(workers, reference=True)


def test_results_survive_the_file_and_show_their_spread(tmp_path):
    results = {"a: b": Result("MB/s", {"ours": [30, 50, 40], "peer": [10, 10, 10]})}
    write_results(results, tmp_path / "results.json")
    assert read_results(tmp_path / "results.json") == results
    assert report.ratio(results["a: b"]) == "4.0x (3.0–5.0)"


def test_no_two_cells_share_a_name():
    names = [(name, cell.name) for name, area in areas().items() for cell in area.CELLS]
    assert len(set(names)) == len(names) > 0


def test_the_page_is_what_the_stored_results_give():
    page = report.page(read_results())
    assert (report.DOCS / "benchmarks.md").read_text("utf-8") == page, "run: python -m benchmarks --report"


def test_a_worker_imports_from_a_relative_pythonpath(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("open(__file__ + '.imported', 'w').close()")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([".", *sys.path]))
    Worker(Engine("ours", list), threads=1).close()
    assert (tmp_path / "sitecustomize.py.imported").exists()


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_instructions_are_those_of_the_work_alone(tmp_path):
    program = (
        "from benchmarks.harness.counting import instructions_of\n"
        "for rounds in 0, 100_000, 200_000: print(instructions_of(lambda: sum(range(rounds))))"
    )
    command = [*under_callgrind(tmp_path), sys.executable, "-S", "-c", program]
    none, once, twice = map(int, subprocess.check_output(command, cwd=report.DOCS.parent).split())
    assert none < once / 20
    assert twice == pytest.approx(2 * once, rel=0.05)
