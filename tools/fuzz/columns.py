"""Fuzzes the way in and out: UTF-8 in runs of every width, threads, and a `Ragged` of any buffers."""

import pickle
from contextlib import suppress
from random import Random

import numpy
import pyarrow
from columns_of import arrow_column, check_damage, damaged
from loop import fuzz

from wordsaw import Ragged, Tokenizer
from wordsaw.chinese import split_chars
from wordsaw.columns.ragged import RaggedSpans, RaggedWords
from wordsaw.datasets._kernel import is_utf8

WIDTHS = ["a ~\x7f1\0", "\x80éя\u07ff", "\u0800中\ud7ff\ue000\uffffก", "\U00010000😀\U0010ffff"]
TOKENIZER = Tokenizer(["[UNK]", "a", "##a", "中"])


def text_of_runs(random: Random) -> str:
    weights = [random.choice([0, 1, 20]) + 0.01 for _ in WIDTHS]
    longest = random.choice([2, 5, 40, 400])
    runs = random.choices(WIDTHS, weights, k=random.randrange(12))
    return "".join("".join(random.choices(run, k=random.randint(1, longest))) for run in runs)


def reading(random: Random) -> None:
    texts = [text_of_runs(random) for _ in range(random.randrange(4))]
    rows = [text.encode() for text in texts]
    assert split_chars(arrow_column(random, rows)).to_pylist() == split_chars(texts)
    check_damage(random, texts, random.choice([split_chars, TOKENIZER.words]))
    broken, invalid = damaged(random, rows)
    assert all(map(is_utf8, broken)) == (invalid is None)
    repeats = random.choice([1] * 20 + [500])
    threaded = TOKENIZER.encode_batch(arrow_column(random, rows * repeats), threads=random.randint(1, 5))
    assert threaded.buffers() == TOKENIZER.encode_batch(texts * repeats, threads=1).buffers()


def bounds(random: Random, items: int) -> numpy.ndarray:
    places = sorted(random.randint(0, items) for _ in range(random.randrange(6)))
    if places and random.random() < 0.3:
        places[random.randrange(len(places))] = random.choice([-1, 0, items + 1, 2**31, 2**62, -(2**63)])
    return numpy.array(places, "int64")


def writing(random: Random) -> None:
    """Whatever its buffers hold, a `Ragged` gives the same rows in every form, or an error."""
    values = numpy.array([random.randrange(128) for _ in range(random.randrange(12))], "int32")
    nulls = random.choice([(), (), [0], [9]])
    ends = bounds(random, values.nbytes)
    ragged = random.choice(
        [
            Ragged(values, bounds(random, len(values)), nulls),
            RaggedSpans(values, bounds(random, len(values) // 2), nulls),
            RaggedWords(values, ends, bounds(random, max(len(ends) - 1, 0)), nulls),
        ]
    )
    with suppress(ValueError, IndexError, TypeError):
        ragged.padded(length=random.choice([None, 0, 3]), left=random.random() < 0.5)
    with suppress(ValueError, IndexError):
        ragged.to_list()
    try:
        exported = pyarrow.array(ragged)
    except (ValueError, IndexError):
        return
    exported.validate(full=True)
    pairs = isinstance(ragged, RaggedSpans)
    rows = [row and [tuple(item) if pairs else item for item in row] for row in exported.to_pylist()]
    assert rows == ragged.to_list() == pickle.loads(pickle.dumps(ragged)).to_list()


def case(random: Random) -> None:
    reading(random)
    writing(random)


if __name__ == "__main__":
    fuzz(case)
