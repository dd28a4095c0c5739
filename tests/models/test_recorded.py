import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.torch
@pytest.mark.slow
def test_the_recorded_results_are_those_of_the_references():
    line = [sys.executable, "-m", "tools.record_references", "--check"]
    done = subprocess.run(line, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert not done.returncode, done.stdout[-3000:] + done.stderr[-3000:]
