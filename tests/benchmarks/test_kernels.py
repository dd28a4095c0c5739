"""The workloads that compare two builds leave no kernel out."""

from pathlib import Path

import pytest

from benchmarks.kernels import workloads

PACKAGE = Path(__file__).parents[2] / "src" / "wordsaw"


@pytest.mark.hub
def test_every_extension_has_a_workload_that_runs():
    extensions = {
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts) for path in PACKAGE.rglob("*.pyx")
    }
    known = workloads()
    assert {name.partition(":")[0] for name in known} == extensions
    for work in known.values():
        work()
