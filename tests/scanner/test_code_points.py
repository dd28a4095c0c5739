"""Each code point is cleaned, split, stripped and lowered as by the reference, under each set of switches.

The run takes every code point below U+0300 and a stride through the rest. Set WORDSAW_EXHAUSTIVE=1 to take
them all, which needs several minutes.
"""

import os
import runpy
from itertools import product
from pathlib import Path

import pytest

from tests.scanner import seams
from wordsaw.unicode.rules import Switches, bert_characters

ALL_SWITCHES = [Switches(*values) for values in product([True, False], repeat=len(Switches._fields))]


def characters(shift):
    points = range(0x110000)
    if not os.environ.get("WORDSAW_EXHAUSTIVE"):
        points = [*points[:0x300], *points[0x300 + shift : 0x3400 : 32], *points[0x3400 + 31 * shift :: 997]]
    return [chr(point) for point in points if not 0xD800 <= point <= 0xDFFF]


@pytest.mark.parametrize("switches", ALL_SWITCHES, ids=lambda on: "".join(str(int(value)) for value in on))
def test_each_code_point_gives_the_references_tokens(switches):
    chosen = characters(ALL_SWITCHES.index(switches))
    for start in range(0, len(chosen), 0x8000):
        part = chosen[start : start + 0x8000]
        texts = ["".join(f"a{c}b " for c in part[row : row + 128]) for row in range(0, len(part), 128)]
        # With a piece for each normalised character, the ids spell the text and the word ids show its cuts.
        letters = sorted(set("".join(map(seams.normalizer_for(switches).normalize_str, texts))))
        pieces = ["[UNK]", *letters, *("##" + letter for letter in letters)]
        settings = seams.Settings({piece: n for n, piece in enumerate(pieces)}, switches)
        reference, engine = seams.reference_for(settings), settings.engine()
        expected = [seams.expected_tokens(reference, text) for text in texts]
        for column in (texts, seams.pa.array(texts)):
            rows = seams.scanned(engine, column, spans=True, words=True)
            assert [
                ascii(t[1]) for t, row, wanted in zip(texts, rows, expected, strict=True) if row != wanted
            ] == []


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_tables_are_what_their_generator_makes():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools/probe_characters.py"))
    assert tool["probe"](tool["ALL_POINTS"]) == bert_characters()
