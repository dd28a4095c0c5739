"""Fuzz the tagger, keywords and their files, and compare the results with jieba's."""

import io
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from random import Random

import pyarrow
from loop import fuzz

from wordsaw import Segmenter
from wordsaw.chinese import Idf, read_stop_words

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.chinese.jieba_reference import Reference, TaggerReference, assert_same_keywords, assert_same_tags

STANDARD = TaggerReference(Reference())
STANDARD_WORDS = list(STANDARD.reference.FREQ)
HAN = [chr(point) for point in range(0x4E00, 0x9FD6)]
LIMITS = sys.modules["jieba.posseg"].char_state_tab_P
NARROW = [character for character, states in LIMITS.items() if len(states) < 4]  # so that routes run out
OTHERS = "aT1.%-+#_ ，\r\n\0é鿖😀"
FIELDS = [*' \t\n\r,;"\0\ufeff-.e9', "北京", "a", "4.5", "1e999", "云" * 700]


def text(random: Random, parts: list[str] | str, most: int) -> str:
    return "".join(random.choices(parts, k=random.randint(1, most)))


def standard_dictionary(random: Random) -> None:
    parts = [*random.choices(STANDARD_WORDS, k=9), *random.choices(NARROW, k=9), *random.sample(OTHERS, 5)]
    texts = [text(random, parts + random.choices(HAN, k=2), 30) for _ in range(2)]
    assert_same_tags(Segmenter(), STANDARD, texts)
    assert_same_keywords(Segmenter(), STANDARD, texts[0])


def edited_dictionary(random: Random) -> None:
    alphabet = [*random.choices(NARROW, k=3), *random.sample(OTHERS, 3)]
    main = "".join(f"{text(random, alphabet[:3], 4)} {random.randint(1, 9)} n\n" for _ in range(5))
    segmenter, reference = Segmenter(io.StringIO(main)), Reference(main)
    words = [text(random, alphabet, random.choice([2, 5])) for _ in range(random.choice([2, 9, 40]))]
    for word in words:
        edit = (
            word,
            random.choice([None, 0, 1, 50, 10**12]),
            random.choice([None, "v", "标签" * 9, "eight888"]),
        )
        segmenter.add_word(*edit)
        reference.add_word(*edit)
    if random.random() < 0.3:
        segmenter = pickle.loads(pickle.dumps(segmenter))
    texts = [text(random, ["", *alphabet, *words], random.choice([3, 40, 700])) for _ in range(2)]
    tagger = TaggerReference(reference)
    assert_same_tags(segmenter, tagger, texts)
    assert_same_keywords(segmenter, tagger, texts[0])


def long_texts(random: Random) -> None:
    """Too long for jieba, so the interfaces are compared with each other."""
    parts = [*random.choices(HAN, k=4), *random.choices(STANDARD_WORDS, k=random.choice([0, 300]))]
    texts = [text(random, parts + random.sample(OTHERS, random.randrange(4)), 2500) for _ in range(3)]
    segmenter = Segmenter()
    assert segmenter.tag_batch(pyarrow.array(texts)).to_list() == list(map(segmenter.tag, texts))
    for method in ("tfidf", "textrank"):
        top = random.randint(1, 99)
        assert segmenter.keywords(texts[0], top, method) == segmenter.keywords(texts[0], None, method)[:top]


def damaged_files(random: Random) -> None:
    for _ in range(30):
        content = text(random, FIELDS, 9).encode()[: random.randrange(99, 3000)]
        with suppress(ValueError):
            Segmenter().keywords("北京a a", idf=Idf.read(io.BytesIO(content)))
        with suppress(ValueError):
            Segmenter().keywords("北京\ud83d\ud83d", stop_words=read_stop_words(io.BytesIO(content)))


def case(random: Random) -> None:
    random.choice([standard_dictionary, edited_dictionary, long_texts, damaged_files])(random)


if __name__ == "__main__":
    fuzz(case)
