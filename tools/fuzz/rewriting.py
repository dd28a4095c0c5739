"""Fuzzes case conversion, `split_chars` and `bleu_tokenize` against their references, in every container."""

from functools import partial
from random import Random
from typing import Any

import numpy
import pyarrow
import pyarrow.compute
from columns_of import arrow_column, check_damage, random_texts
from loop import fuzz
from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

import wordsaw
from wordsaw import chinese

PIECES = [*"aZ \0@[Σσ'.,-19\u0301\u0345ʰİıßẞÿµŉΐﬃǅȺɐKяЯაḀ中，\u3000\x85€한𐐀𐐨😀𠀀", "plain ASCII text " * 4]
FIRST_STAGE = TokenizerZh()
FIRST_STAGE._post_tokenizer = str


def by_pyarrow(kernel: str, text: str) -> str:
    return pyarrow.compute.call_function(kernel, [pyarrow.scalar(text)]).as_py()


def jobs() -> list[tuple[Any, Any, bool]]:
    """Ours, the reference, and whether invalid UTF-8 is refused."""
    uncached = TokenizerZh.__call__.__wrapped__
    found = [
        (chinese.bleu_tokenize, partial(uncached, TokenizerZh()), True),
        (partial(chinese.split_chars, sacrebleu=True), partial(uncached, FIRST_STAGE), True),
    ]
    for direction in "lower", "upper":
        ours = getattr(wordsaw, direction)
        found += [
            (ours, getattr(str, direction), True),
            (partial(ours, mode="simple"), partial(by_pyarrow, f"utf8_{direction}"), True),
            (partial(ours, mode="ascii"), partial(by_pyarrow, f"ascii_{direction}"), False),
        ]
    return found


JOBS = jobs()


def case(random: Random) -> None:
    ours, theirs, validates = random.choice(JOBS)
    texts = random_texts(random, PIECES)
    expected = list(map(theirs, texts))
    assert ours(texts) == expected
    assert ours(arrow_column(random, [text.encode() for text in texts])).to_pylist() == expected
    padded = numpy.array(texts, str)
    assert ours(padded).tolist() == [theirs(text).rstrip("\0") for text in padded.tolist()]
    if validates:
        check_damage(random, texts, ours)


if __name__ == "__main__":
    fuzz(case)
