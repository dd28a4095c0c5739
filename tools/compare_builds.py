"""Compares every kernel's speed and instructions in another build with those in the usual one.

    python tools/compare_builds.py CC=clang
    python tools/compare_builds.py CFLAGS=-O2 --no-counts

The other build lies in build/, so the usual one stays as it is. A ratio above 1 favours the other.
The command fails if a speed is below the floor. Counting instructions needs valgrind.
"""

import os
import re
import subprocess
import sys
import tempfile
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from time import perf_counter
from zlib import crc32

from run_spelling import ROOT, build

sys.path.append(str(ROOT))

from benchmarks.harness.counting import instructions_of, under_callgrind
from benchmarks.harness.results import this_machine

FLOOR = 0.85
TURNS = 9


def seconds_of(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def serve(counting: bool) -> None:
    """Name the workloads, and then measure each one that is asked for."""
    from benchmarks.kernels import workloads

    known = workloads()
    print(*known, sep="\t", flush=True)
    for line in sys.stdin:
        work = known[line.strip()]
        work()
        print(instructions_of(work) if counting else min(map(seconds_of, [work] * 2)), flush=True)


def measure(library: str | None, launcher: list[str]) -> "subprocess.Popen[str]":
    paths = os.pathsep.join(filter(None, [library, os.environ.get("PYTHONPATH")]))
    command = [*launcher, sys.executable, __file__, "--serve", "count" if launcher else "time"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": paths}, text=True, **pipes)


def ask(process: "subprocess.Popen[str]", name: str) -> float:
    print(name, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def ratios(library: str, launcher: list[str], pattern: str, turns: int) -> dict[str, float]:
    """For each workload, the usual build's least figure over the other's. The two take turns."""
    with measure(None, launcher) as usual, measure(library, launcher) as other:
        names, _ = (process.stdout.readline().strip().split("\t") for process in (usual, other))
        found = {}
        for name in filter(partial(re.search, pattern), names):
            figures = [(ask(usual, name), ask(other, name)) for _ in range(turns)]
            found[name] = min(pair[0] for pair in figures) / min(pair[1] for pair in figures)
        return found


def arguments() -> Namespace:
    parser = ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("settings", nargs="*", metavar="NAME=VALUE", help="the other build's environment")
    parser.add_argument("--only", default="", metavar="REGEX", help="the workloads whose names have it")
    parser.add_argument("--no-counts", action="store_true", help="leave out instructions")
    parser.add_argument("--no-times", action="store_true", help="leave out speeds")
    parser.add_argument("--serve", help=SUPPRESS)
    return parser.parse_args()


def main(args: Namespace) -> int:
    name = f"other-{crc32(repr(args.settings).encode()):08x}"
    library = str(build(name, dict(setting.split("=", 1) for setting in args.settings)))
    speeds = {} if args.no_times else ratios(library, [], args.only, TURNS)
    with tempfile.TemporaryDirectory() as folder:
        counts = {} if args.no_counts else ratios(library, under_callgrind(folder), args.only, 1)
    print(f"{' '.join(args.settings)} on {this_machine()}\nspeed  instructions")
    for work in speeds or counts:
        speed, count = (f"{found[work]:.2f}" if found else "-" for found in (speeds, counts))
        print(f"{speed:>5}  {count:>5}  {work}{'  BELOW THE FLOOR' * (speeds.get(work, 1) < FLOOR)}")
    return any(speed < FLOOR for speed in speeds.values())


if __name__ == "__main__":
    given = arguments()
    sys.exit(serve(given.serve == "count") if given.serve else main(given))
