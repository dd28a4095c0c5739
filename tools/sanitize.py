"""Runs Python on a build of the kernels with AddressSanitizer and bounds checks. Needs Linux and GCC.

    python tools/sanitize.py                            # the tests
    python tools/sanitize.py -m pytest tests/columns    # any arguments of `python`
    python tools/sanitize.py tools/fuzz/engine.py

The build lies in build/sanitized, so the normal one stays as it is.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "sanitized"
# Capturing at the level of file descriptors would swallow the sanitizer's report.
TESTS = ["-m", "pytest", "--capture=sys", "-m", "not unsanitized", str(ROOT / "tests")]


def build() -> None:
    places = ["--build-base", str(BUILD), "--build-lib", str(BUILD / "lib")]
    environment = {**os.environ, "WORDSAW_SANITIZE": "1"}
    subprocess.run(
        [sys.executable, "setup.py", "-q", "build", *places], cwd=ROOT, env=environment, check=True
    )


def runtime(library: str) -> str:
    compiler = shlex.split(os.environ.get("CC", "gcc"))
    path = subprocess.check_output([*compiler, f"-print-file-name={library}"], text=True).strip()
    if not os.path.isabs(path):
        sys.exit(f"{compiler[-1]} has no {library}. Install GCC with its sanitizer libraries.")
    return path


def sanitized_environment() -> dict[str, str]:
    return {
        **os.environ,
        "WORDSAW_SANITIZE": "1",
        "PYTHONPATH": os.pathsep.join([str(BUILD / "lib"), str(ROOT)]),
        "PYTHONMALLOC": "malloc",  # so that each `str` has guarded memory on both sides
        # Without libstdc++ loaded first, a C++ exception in another library stops the sanitizer.
        "LD_PRELOAD": f"{runtime('libasan.so')} {runtime('libstdc++.so.6')}",
        # CPython leaves memory unfreed at exit, and tests ask for more than there is.
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:" + os.environ.get("ASAN_OPTIONS", ""),
    }


if __name__ == "__main__":
    environment = sanitized_environment()
    build()
    os.execve(sys.executable, [sys.executable, *(sys.argv[1:] or TESTS)], environment)
