"""Fuzzes `BasicTokenizer` and the normalisation forms against the plain model in the tests."""

import runpy
from pathlib import Path
from random import Random

import numpy
import unicodedata2
from columns_of import arrow_column, check_damage, random_texts
from loop import fuzz

from wordsaw import BasicTokenizer

MODEL = runpy.run_path(str(Path(__file__).parents[2] / "tests/tokenizer/basic_reference.py"))
TOKENIZERS = [(options, BasicTokenizer(**options)) for options in MODEL["OPTIONS"]]
UNSPLIT = [BasicTokenizer(**options, never_split=["a", "中,", "é[", "ﬁ"]) for options in MODEL["OPTIONS"]]


def case(random: Random) -> None:
    options, basic = random.choice(TOKENIZERS)
    texts = random_texts(random, MODEL["AWKWARD"])
    expected = [MODEL["basic_tokens"](text, **options) for text in texts]
    assert basic.tokenize_batch(texts).to_list() == expected
    assert basic.tokenize_batch(arrow_column(random, [text.encode() for text in texts])).to_list() == expected
    assert basic.tokenize_batch(numpy.array([*texts, ""])).to_list() == [
        *(basic.tokenize(text.rstrip("\0")) for text in texts),
        [],
    ]
    for tokenizer in basic, random.choice(UNSPLIT):
        for text in texts:
            spans = tokenizer.spans(text)
            assert len(spans) == len(tokenizer.tokenize(text))
            assert all(0 <= start < end <= len(text) for start, end in spans)
    check_damage(random, texts, basic.tokenize_batch)


if __name__ == "__main__":
    assert unicodedata2.unidata_version == "15.1.0"
    fuzz(case)
