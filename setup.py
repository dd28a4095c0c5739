"""Compiles each `.pyx` under src/, which lists the Python files that make up one kernel."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SANITIZE = bool(os.environ.get("WORDSAW_SANITIZE"))  # set by tools/sanitize.py
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": SANITIZE,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}
# Every flag that the kernels depend on, since a user's CFLAGS replaces those of the Python build.
# Integers wrap round, and sums of doubles are not fused, which would change their last bit.
MEANING = ["-fwrapv", "-ffp-contract=off"]
SPEED = ["-O3", "-DNDEBUG", "-g0", "-Wno-unused"]
FLAGS = ["/O2", "/DNDEBUG", "/fp:precise"] if sys.platform == "win32" else [*MEANING, *SPEED]
# `bounds` sees an overrun from one array of a struct into the next field, which `address` does not.
SANITIZERS = ["-fsanitize=address,bounds", "-fno-sanitize-recover=all", "-fno-omit-frame-pointer"]


def extension(source: Path) -> Extension:
    name = ".".join(source.relative_to("src").with_suffix("").parts)
    compiling, linking = (
        ([*MEANING, "-O1", "-g1", "-w", *SANITIZERS], SANITIZERS) if SANITIZE else (FLAGS, [])
    )
    return Extension(name, [source.as_posix()], extra_compile_args=compiling, extra_link_args=linking)


setup(
    ext_modules=cythonize(
        [extension(source) for source in sorted(Path("src").rglob("*.pyx"))],
        build_dir="build/sanitized/cython" if SANITIZE else "build/cython",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
