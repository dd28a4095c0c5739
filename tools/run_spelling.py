"""Runs Python on a build of the kernels with the vector primitives in plain C, or on an emulated Arm.

    python tools/run_spelling.py plain                          # the kernels' tests
    python tools/run_spelling.py arm -m pytest tests/columns    # any arguments of `python`

The builds lie in build/plain and build/arm. `arm` needs Debian or Ubuntu with qemu-user and
gcc-aarch64-linux-gnu. At its first use it unpacks the system's arm64 Python there, and installs nothing else.
"""

import compileall
import os
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ARM = ROOT / "build" / "arm"
PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"
LIBRARIES = (
    "hypothesis",
    "jieba",
    "nanoarrow",
    "numpy",
    "pandas",
    "polars",
    "pyarrow",
    "pytest",
    "sacrebleu",
    "tokenizers",
)
# The test of the primitives makes its own builds, and QEMU can neither work under a limit on memory nor
# start a thread after a fork.
TESTS = [
    *("-m", "pytest", "--quick", "-m", "not unsanitized", "--ignore=tests/columns/test_cpu.py"),
    *("-k", "not child_forked"),
    *("tests/columns", "tests/scanner", "tests/unicode", "tests/chinese", "tests/datasets/test_kernel.py"),
]


def build(name: str, settings: dict[str, str]) -> Path:
    """Build the package in build/`name` with these environment variables. Return the folder to import."""
    base = ROOT / "build" / name
    command = [sys.executable, "setup.py", "-q", "build", "--build-base", base, "--build-lib", base / "lib"]
    subprocess.run(command, cwd=ROOT, env=os.environ | settings, check=True)
    return base / "lib"


def unpack_arm_python(system: Path) -> None:
    """apt is given lists of its own, so that the machine's stay as they are."""
    for folder in "lists/partial", "archives/partial":
        (ARM / "apt" / folder).mkdir(parents=True, exist_ok=True)
    places = f"Dir::State={ARM}/apt", f"Dir::Cache={ARM}/apt", f"Dir::State::status={os.devnull}"
    options = *places, "APT::Architecture=arm64", "APT::Architectures=arm64", "Debug::NoLocking=1"
    apt = ["apt-get", "-qq", *(f"-o{option}" for option in options)]
    subprocess.run([*apt, "update"], check=True)
    packages = PYTHON, f"lib{PYTHON}-dev", "libstdc++6"
    subprocess.run([*apt, "install", "--download-only", "--no-install-recommends", *packages], check=True)
    for package in (ARM / "apt" / "archives").glob("*.deb"):
        subprocess.run(["dpkg", "--extract", package, system], check=True)


def install_arm_libraries(site: Path) -> None:
    """The versions that are installed here. jieba has no wheel, and is pure Python."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", site]
    platforms = [f"--platform=manylinux{version}_aarch64" for version in ("2014", "_2_24", "_2_28")]
    wanted = {name: f"{name}=={metadata.version(name)}" for name in LIBRARIES}
    subprocess.run([*pip, wanted.pop("jieba")], check=True)
    subprocess.run([*pip, "--only-binary=:all:", *platforms, *wanted.values()], check=True)


def arm() -> tuple[str, list[Path]]:
    """The program that starts Python, and the folders that it imports from."""
    system, site = ARM / "system", ARM / "site"
    if not system.exists():
        unpack_arm_python(system)
    if not (site / "pytest").exists():
        install_arm_libraries(site)
        for folder in site, system / "usr" / "lib" / PYTHON:  # the emulator would take minutes over this
            compileall.compile_dir(folder, rx=re.compile("/tests?/"), quiet=2)
    settings = {
        "CC": "aarch64-linux-gnu-gcc",
        "LDSHARED": "aarch64-linux-gnu-gcc -shared",
        "CFLAGS": f"-I{system}/usr/include/{PYTHON} -idirafter {system}/usr/include",
        "SETUPTOOLS_EXT_SUFFIX": ".so",
    }
    python = (
        system / "usr" / "bin" / "emulated"
    )  # it is `sys.executable` too, so that tests can start another
    python.write_text(f'#!/bin/sh\nexec qemu-aarch64 -L "{system}" -0 "$0" "{python.parent / PYTHON}" "$@"\n')
    python.chmod(0o755)
    return str(python), [build("arm", settings), site]


def plain() -> tuple[str, list[Path]]:
    return sys.executable, [build("plain", {"CFLAGS": "-DWORDSAW_PLAIN_C"})]


if __name__ == "__main__":
    if sys.argv[1:2] not in (["plain"], ["arm"]):
        sys.exit(__doc__)
    python, folders = arm() if sys.argv[1] == "arm" else plain()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [*folders, ROOT]))}
    sys.exit(subprocess.call([python, *(sys.argv[2:] or TESTS)], cwd=ROOT, env=environment))
