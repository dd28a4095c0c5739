"""Times wordsaw beside its peers, and with --save writes docs/benchmarks.md and the charts."""

import os
import re
import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import closing
from statistics import median

from benchmarks.harness import corpora, report
from benchmarks.harness.cell import Cell, Instructions, areas
from benchmarks.harness.measure import Workers, measure
from benchmarks.harness.results import Result, read_results, this_machine, write_results


def arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="REGEX", help='only cells whose "area: name" has one')
    parser.add_argument("--list", action="store_true", help="name the cells and time nothing")
    parser.add_argument("--runs", type=int, default=3, help="fresh runs per cell (default: 3)")
    parser.add_argument("--save", action="store_true", help="merge into results.json and write the docs")
    parser.add_argument("--report", action="store_true", help="only write the docs from results.json")
    parser.add_argument(
        "--text", nargs="+", default=[], metavar="FILE", help="tokenize your own lines instead"
    )
    parser.add_argument("--model", default="google-bert/bert-base-multilingual-cased", help="for --text")
    parser.add_argument(
        "--corpus", action="append", default=[], metavar="NAME=FILE", help="use FILE wherever NAME is used"
    )
    args = parser.parse_args()
    if args.save and (args.text or args.corpus):
        parser.error("the docs hold figures for the default text only")
    return args


def summary(cell: Cell, result: Result) -> str:
    figures = ", ".join(report.engine_figure(result, name) for name in [result.ours, *result.peers])
    if isinstance(cell, Instructions) and result.figure(result.ours) > cell.most:
        figures = f"ABOVE {cell.most:g}: {figures}"
    if not result.peers:
        return f"{figures} {result.unit}"
    miss = f", BELOW {cell.target:g}x" if median(result.ratios()) < cell.target else ""
    return f"{report.ratio(result)}{miss}: {figures} {result.unit}"


def main() -> int:
    args = arguments()
    corpora.use_own_text(args.text, args.model, dict(entry.split("=", 1) for entry in args.corpus))
    # An installed package has its bytecode, and so start-up is timed with it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    patterns = args.patterns or [r"^tokenizer: own text" if args.text else ""]
    chosen = {
        name: [cell for cell in area.CELLS if any(re.search(p, f"{name}: {cell.name}") for p in patterns)]
        for name, area in areas().items()
    }
    if not any(chosen.values()):
        sys.exit("No cell has such a name. See --list.")
    if not (args.list or args.report):
        print(this_machine(), flush=True)
    failures = 0
    for area, cells in {} if args.report else chosen.items():
        if args.list:
            print("".join(f"{area}: {cell.name}\n" for cell in cells), end="")
        else:
            failures += measure_area(area, cells, args)
    if args.save or args.report:
        report.write_docs(read_results())
    return 1 if failures else 0


def measure_area(area: str, cells: list[Cell], args: Namespace) -> int:
    """Measure and print each cell, and return how many failed."""
    failures = 0
    with closing(Workers()) as workers:
        for cell in cells:
            name, start = f"{area}: {cell.name}", time.perf_counter()
            try:
                result = measure(area, cell, args.runs, workers)
            except RuntimeError as error:
                print(f"{name}\n    FAILED: {error}", flush=True)
                workers.close()
                failures += 1
                continue
            print(f"{name} [{time.perf_counter() - start:.1f} s]\n    {summary(cell, result)}", flush=True)
            if args.save:
                write_results({**read_results(), name: result})
    return failures


if __name__ == "__main__":
    sys.exit(main())
