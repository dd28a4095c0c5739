"""UTF-8 is read as Python reads it, wherever a character falls in a run, a vector or a window."""

from random import Random

import pyarrow as pa
import pytest

from wordsaw import Tokenizer, lower
from wordsaw.chinese import split_chars
from wordsaw.datasets._kernel import is_utf8

tok = Tokenizer(["[UNK]", "a"], do_basic_tokenize=False)
WIDTHS = ["a~\x7f1", "\x80éя\u07ff", "\u0800中\ud7ff\ue000\uffffก", "\U00010000😀\U0010ffff"]
INVALID = [
    *(
        "80",
        "bf",
        "c3",
        "c080",
        "c1bf",
        "e4",
        "e4b8",
        "e08080",
        "e09fbf",
        "eda080",
        "edbfbf",
        "e441b8",
        "e4b8e4",
    ),
    *("f0", "f09f98", "f08fbfbf", "f4908080", "f5808080", "f8888080", "ff"),
]


def column(rows):
    return pa.array(rows, pa.binary()).view(pa.string())


def text_of_runs(random):
    weights = random.choice([(1, 0, 2, 0), (9, 1, 20, 0), (1, 1, 0, 0), (1, 1, 1, 0), (9, 9, 9, 1)])
    longest = random.choice([3, 20, 90, 300])
    runs = random.choices(WIDTHS, weights, k=random.randrange(14))
    return "".join("".join(random.choices(run, k=random.randrange(longest))) for run in runs)


def test_runs_of_every_width_are_decoded():
    random = Random(0)
    texts = [text_of_runs(random) for _ in range(2000)]
    assert split_chars(pa.array(texts)).to_pylist() == split_chars(texts)
    assert tok.words(pa.array(texts)) == tok.words(texts)
    assert is_utf8("".join(texts).encode())


@pytest.mark.parametrize("filler", ["a", "я", "中", "中a", "中" * 20 + "12"])
@pytest.mark.parametrize("tail", [0, 30])
def test_an_invalid_character_is_found_at_every_place(filler, tail):
    random = Random(0)
    for place in [*range(100), *range(115, 135), *range(236, 243), *range(356, 363), *range(716, 723)]:
        start = (filler * place)[:place].encode()
        for invalid in random.sample(INVALID, 4):
            row = start + bytes.fromhex(invalid) + (filler * tail)[:tail].encode()
            assert not is_utf8(row)
            for call in split_chars, tok.count, lower:
                with pytest.raises(ValueError, match=f"row 1 is not valid UTF-8 at byte {len(start)}\\."):
                    call(column([b"a", row]))
