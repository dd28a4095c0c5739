"""Counts instructions with callgrind: those of a run with the calls, less those of a run without."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path


def under_callgrind(folder: str) -> list[str]:
    """The start of a command whose process can call `instructions_of`. Its counts go to `folder`."""
    if not shutil.which("valgrind"):
        raise RuntimeError("counting instructions needs valgrind")
    counting = ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={folder}/%p"]
    return ["env", f"WORDSAW_COUNTS={folder}", "PYTHONHASHSEED=0", *counting]


def instructions_of(work: Callable[[], object]) -> int:
    before = save_count()
    work()
    return total_of(save_count()) - total_of(before)


def save_count() -> Path:
    """A forked child inherits the count, and writes it to a file as it ends. So two runs share a start."""
    child = os.fork()
    if not child:
        os._exit(0)
    os.waitpid(child, 0)
    return Path(os.environ["WORDSAW_COUNTS"], str(child))


def total_of(counts: Path) -> int:
    return int(re.findall(rb"^totals: (\d+)", counts.read_bytes(), re.MULTILINE)[-1])
