"""Fuzz the segmenter's dictionary readers and kernels, and compare its words with jieba's."""

import io
import pickle
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy
import pyarrow
from loop import fuzz

from wordsaw import Segmenter

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.chinese.jieba_reference import Reference, assert_same_words

ALPHABETS = [
    "aT1.%-+ ",
    "ab\0\r\n\xa0é",
    "中国人民啪哈",
    "中国人丂盧鋂鿕鿖，a1.% \r\n",
    "中人😀𠀀\U0010ffff\ud83d\ude00 ·",
]
FIELDS = [
    " ",
    "\t",
    "\n",
    "\r",
    "\r\n",
    "\ufeff",
    "0",
    "7",
    "9" * 18,
    "n",
    "nr",
    ",",
    '"',
    "NR",
    "-",
    "\u3000",
    "云" * 500,
]
STANDARD = Reference()
STANDARD_WORDS = list(STANDARD.FREQ)


def text(random: Random, parts: list[str] | str, most: int) -> str:
    return "".join(random.choices(parts, k=random.randint(1, most)))


def compare(random: Random, segmenter: Segmenter, reference: Reference, parts: list[str]) -> None:
    texts = [
        text(random, ["", *parts], random.choice([3, 10, 40, 40, 100, 1300]))
        for _ in range(random.randrange(4))
    ]
    column = random.choice([list, pyarrow.array, numpy.array])
    if any("\0" in text or "\ud83d" in text or "\ude00" in text for text in texts):
        column = list  # NumPy drops NUL at the end, and Arrow holds no surrogates
    assert_same_words(segmenter, reference, texts, column(texts))


def standard_dictionary(random: Random) -> None:
    parts = [*random.choices(STANDARD_WORDS, k=20), *random.choice(ALPHABETS)]
    compare(random, Segmenter(), STANDARD, parts + [part[1:] for part in parts])


def edited_dictionary(random: Random) -> None:
    alphabet = random.choice(ALPHABETS)
    main = "".join(f"{text(random, '中国人ab1', 4)} {random.randint(1, 9)}\n" for _ in range(5))
    segmenter, reference = Segmenter(io.StringIO(main)), Reference(main)
    words = [text(random, alphabet, random.choice([2, 4, 8, 70])) for _ in range(random.choice([2, 9, 60]))]
    for word in words:
        frequency = random.choice([None, 0, 1, 2, 50, 10**12])
        segmenter.add_word(word, frequency)
        reference.add_word(word, frequency)
    if random.random() < 0.3:
        segmenter = pickle.loads(pickle.dumps(segmenter))
    assert (dict(segmenter.FREQ), segmenter.total) == (reference.FREQ, reference.total)
    compare(random, segmenter, reference, [*alphabet * 5, *words[:9]])


def damaged_files(random: Random) -> None:
    segmenter = Segmenter(["中 5"])
    alphabet = random.choice(ALPHABETS)
    for _ in range(30):
        content = text(random, [*alphabet, *FIELDS], 30).encode(
            "utf-8", random.choice(["ignore", "surrogatepass"])
        )
        before = pickle.dumps(segmenter)
        try:
            random.choice([segmenter.load_userdict, segmenter.set_dictionary])(io.BytesIO(content))
        except ValueError:
            assert pickle.dumps(segmenter) == before
        sample = content.decode(errors="ignore")
        assert "".join(segmenter.lcut(sample)) == sample
        assert segmenter.tag_batch([sample])[0] == segmenter.tag(sample)
        assert segmenter.cut_batch([sample], cut_all=True)[0] == segmenter.lcut(sample, cut_all=True)
        damaged = pyarrow.array([content[: random.randrange(len(content) + 1)], random.randbytes(3)])
        with suppress(ValueError):
            segmenter.cut_batch(damaged.view(pyarrow.string()), search=True)


def case(random: Random) -> None:
    random.choice([standard_dictionary, edited_dictionary, damaged_files])(random)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    fuzz(case)
