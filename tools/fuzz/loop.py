"""The loop that every fuzzer in this folder runs: seeded random cases, for a given time."""

import os
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable
from itertools import count
from random import Random


def fuzz(case: Callable[[Random], object]) -> None:
    """Call `case` with one seeded generator after another. It fails by raising, or by crashing."""
    parser = ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time (default: 600)")
    parser.add_argument("--seed", type=int, default=0, help="of the first case; the next ones count up")
    args = parser.parse_args()
    # A crash leaves no chance to print, so the seed is on disk before its case starts.
    with tempfile.NamedTemporaryFile("wb", buffering=0, prefix="wordsaw-fuzz-", delete=False) as record:
        print(f"If a case fails, its --seed is in {record.name}", flush=True)
        end = time.process_time() + args.seconds
        for seed in count(args.seed):
            record.seek(0)
            record.write(b"%d\n" % seed)
            case(Random(seed))
            if time.process_time() >= end:
                break
    os.remove(record.name)
    build = "sanitized" if os.environ.get("WORDSAW_SANITIZE") else "normal"
    print(f"{seed - args.seed + 1} cases passed in {args.seconds:g} s on the {build} build")
