"""`lower` and `upper` give Python's and pyarrow's results, whatever holds the text."""

import json
import runpy
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import numpy
import pyarrow
import pyarrow.compute
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordsaw

ROOT = Path(__file__).parents[2]
PADDLE = list(map(json.loads, Path(__file__).with_name("paddle_cases.jsonl").read_bytes().splitlines()))
EVERY_CHARACTER = "".join(chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000)
# The start of the SHA-256 of what pyarrow 27.0.0's utf8_lower and utf8_upper make of it.
PYARROW_27 = {"lower": "0d3e12b700a548e2", "upper": "c3a21d9c8a77a4bd"}
# Cased and caseless letters of every width, results that grow or shrink, and what a final sigma looks past.
AWKWARD = "aZ \0@[`{Σσς'.\u0301\u0345ʰ\U000e0041İıßẞÿµŉΐﬃǅȺɐKяЯაḀ中，𐐀𐐨😀"

each_direction = pytest.mark.parametrize("direction", ["lower", "upper"])
each_mode = pytest.mark.parametrize("mode", ["full", "simple", "ascii"])


def expected(texts, direction, mode):
    if mode == "full":
        return [getattr(text, direction)() for text in texts]
    kernel = f"{'utf8' if mode == 'simple' else 'ascii'}_{direction}"
    return pyarrow.compute.call_function(kernel, [pyarrow.array(texts, pyarrow.string())]).to_pylist()


def check(texts, direction, mode, wanted=None):
    convert, wanted = getattr(wordsaw, direction), wanted or expected(texts, direction, mode)
    assert convert(texts, mode) == wanted
    assert convert(numpy.array(texts, str), mode).tolist() == numpy.array(wanted, str).tolist()
    for layout in pyarrow.string(), pyarrow.string_view():
        result = convert(pyarrow.array(texts, layout), mode)
        result.validate(full=True)
        assert result.to_pylist() == wanted


def raw_column(*rows):
    return pyarrow.array(rows, pyarrow.binary()).view(pyarrow.string())


@each_direction
@each_mode
def test_every_code_point(direction, mode):
    texts = [EVERY_CHARACTER[start : start + 1000] for start in range(0, len(EVERY_CHARACTER), 1000)]
    wanted = None
    if mode == "simple":  # another pyarrow may have another version of Unicode
        wanted = getattr(wordsaw, direction)(texts, mode)
        assert sha256("".join(wanted).encode()).hexdigest()[:16] == PYARROW_27[direction]
    check(texts, direction, mode, wanted)


def test_every_character_beside_a_capital_sigma():
    characters = EVERY_CHARACTER[:0x1F000] + "".join(map(chr, range(0xE0000, 0xE0200)))
    for pattern in "{}Σ 1", "a{}Σ 1", "aΣ{} 1", "aΣ{}a 1":
        text = "".join(map(pattern.format, characters))
        assert wordsaw.lower(text) == text.lower()
        assert wordsaw.lower(pyarrow.array([text]))[0].as_py() == text.lower()


@each_direction
@each_mode
@given(st.lists(st.text(AWKWARD, max_size=40), max_size=6), st.sampled_from([0, 0, 61, 2040, 8190]))
def test_awkward_characters_at_the_seams_of_windows_and_rows(direction, mode, texts, lead):
    check(["x" * lead + "".join(texts), *texts], direction, mode)


@each_direction
def test_ascii_of_every_length(direction):
    letters = "@AZ[`az{" * 12
    check([letters[start:end] for start in range(8) for end in range(start, 96)], direction, "full")


@each_direction
def test_a_result_has_the_narrowest_form_that_holds_it(direction):
    for text in "K", "ı", "ÿ", "Ÿ", "µ", "ß", "ﬁ":
        assert getattr(wordsaw, direction)(text).isascii() == getattr(text, direction)().isascii()


def test_a_sigma_does_not_see_the_next_row():
    assert wordsaw.lower(pyarrow.array(["ΑΣ", "Α", "Σ"])).to_pylist() == ["ας", "α", "σ"]


def test_lone_surrogates_survive():
    assert wordsaw.upper(["a\ud800b"]) == ["A\ud800B"]


@pytest.mark.parametrize("case", PADDLE, ids=lambda case: case["system"])
def test_whatever_paddle_changes_is_changed_alike(case):
    direction = case["system"].rpartition(".")[2]
    texts, paddle = numpy.array(case["input"]), numpy.array(case["expected"])
    mode = "simple" if case["options"]["use_utf8_encoding"] else "ascii"
    result = getattr(wordsaw, direction)(texts, mode)
    assert result.shape == paddle.shape
    if case["from"].endswith("defect"):
        assert result.tolist() == ["ab\0cd"]
        return
    unknown_to_paddle = numpy.isin(texts, ["ǅ", "𐐀𐐨", "Აა"])
    assert (result == paddle).tolist() == (~unknown_to_paddle).tolist()


@pytest.mark.parametrize("lead", [0, 62, 63, 2046, 2047])
@pytest.mark.parametrize(
    "damage",
    [
        *(b"\x80", b"\xc3", b"\xc3a", b"\xc3\xa9\xa9", b"\xc0\xaf", b"\xc1\xbf", b"\xe4\xb8", b"\xff"),
        *(b"\xe0\x90\xaf", b"\xed\xa0\x80", b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xf0\x9f\x98"),
    ],
)
def test_invalid_utf8_names_its_row(lead, damage):
    with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
        wordsaw.lower(raw_column(b"", b"a" * lead + damage))


def test_a_character_may_not_span_two_rows():
    with pytest.raises(ValueError, match="row 0 is not valid UTF-8"):
        wordsaw.lower(raw_column(b"\xc3", b"\xa9"))


def test_ascii_mode_passes_all_other_bytes_through():
    assert wordsaw.lower(raw_column(b"A\xff\xc3"), "ascii").view(pyarrow.binary()).to_pylist() == [
        b"a\xff\xc3"
    ]


def test_an_unknown_mode_lists_the_known_ones():
    with pytest.raises(ValueError, match="'full', 'simple', 'ascii', not 'utf8'"):
        wordsaw.lower("A", "utf8")


@pytest.mark.parametrize("text", ["Σ" * 500_000, "aΣ" + "\u0301" * 500_000, "İ" * 500_000], ids=range(3))
def test_endless_awkward_text_finishes(text):
    assert wordsaw.lower(text) == wordsaw.lower(pyarrow.array([text]))[0].as_py() == text.lower()


def test_eight_threads_convert_a_list_that_another_changes():
    texts = [AWKWARD] * 3000
    column, wanted = pyarrow.array(texts), AWKWARD.lower()

    def work(number):
        for _ in range(3):
            if number == 0:
                texts[:] = [AWKWARD[:5] + AWKWARD[5:] for _ in range(2000)]
            assert set(wordsaw.lower(texts)) == set(wordsaw.lower(column, threads=2).to_pylist()) == {wanted}

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.skipif(not pyarrow.__version__.startswith("27."), reason="the table is pyarrow 27's")
@pytest.mark.slow
def test_the_simple_table_is_what_its_generator_makes():
    tool = runpy.run_path(str(ROOT / "tools/make_simple_case.py"))
    assert tool["table"]() == tool["TARGET"].read_text("utf-8")
