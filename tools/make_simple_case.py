"""Writes the table of `mode="simple"` by converting every character with pyarrow."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow
import pyarrow.compute

TARGET = Path(__file__).parents[1] / "src/wordsaw/unicode/data/simple_case.txt"
HEADER = """\
# One-to-one case mappings as pyarrow 27 applies them. Made by tools/make_simple_case.py.
# Derived from the Unicode Character Database, (c) Unicode, Inc., under the licence in LICENSE-unicode.txt.
# direction, then in hexadecimal: first character, last character, step, result for the first
"""


def runs(direction: str) -> Iterator[list[int]]:
    """Evenly spaced characters that all move by the same distance."""
    characters = "".join(chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000)
    results = pyarrow.compute.call_function(f"utf8_{direction}", [pyarrow.array([characters])])[0].as_py()
    run: list[int] = []
    for point, result in zip(map(ord, characters), map(ord, results), strict=True):
        if point == result:
            continue
        if run:
            first, last, step, first_result = run
            gap = point - last
            if result - point == first_result - first and (gap == step or (first == last and gap == 2)):
                run = [first, point, gap, first_result]
                continue
            yield run
        run = [point, point, 1, result]
    yield run


def table() -> str:
    return HEADER + "".join(
        f"{direction} {first:04X} {last:04X} {step} {result:04X}\n"
        for direction in ("lower", "upper")
        for first, last, step, result in runs(direction)
    )


if __name__ == "__main__":
    TARGET.write_text(table(), encoding="utf-8", newline="\n")
