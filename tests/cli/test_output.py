import json
from array import array
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordsaw.cli._lines import NumberField, TokenField, WordField, spell_lines
from wordsaw.cli.output import write_json, write_lines, write_rows
from wordsaw.cli.terminal.screen import visible
from wordsaw.columns._kernel import Buffer
from wordsaw.columns.ragged import Ragged, RaggedWords

PLAIN, JSON = (b"", b" ", b""), (b"[", b",", b"]")
NEAR_POWERS = st.sampled_from([10**power + step for power in range(10) for step in (-1, 0, 1)])
NUMBERS = st.integers(0, 2**31 - 1) | NEAR_POWERS


def ends(rows):
    return array("q", accumulate(map(len, rows), initial=0))


def flat(rows):
    return [item for row in rows for item in row]


def spelled(*fields):
    pages = []
    spell_lines(fields, pages.append)
    assert all(page.endswith(b"\n") for page in pages)
    return b"".join(pages).decode()


def words_field(rows, frame, quoted):
    words = [word.encode() for word in flat(rows)]
    return WordField(b"".join(words), ends(rows), frame, ends(words), quoted)


@given(st.lists(st.lists(NUMBERS)))
def test_numbers_are_spelled_as_python_does(rows):
    field = NumberField(array("i", flat(rows)), ends(rows), PLAIN, False, False)
    assert spelled(field) == "".join(" ".join(map(str, row)) + "\n" for row in rows)


@given(st.lists(st.lists(st.tuples(NUMBERS, NUMBERS).map(list))))
def test_spans_are_pairs_in_json_and_have_a_colon_in_plain_lines(rows):
    values = array("i", flat(flat(rows)))
    as_json = spelled(NumberField(values, ends(rows), JSON, True, True))
    assert list(map(json.loads, as_json.splitlines())) == rows
    plain = spelled(NumberField(values, ends(rows), PLAIN, True, False))
    assert plain.splitlines() == [" ".join(f"{start}:{end}" for start, end in row) for row in rows]


@given(st.lists(st.lists(st.text() | st.text('"\\\0\n\x1f\x7f'))), st.text(max_size=3))
def test_any_word_survives_json_and_plain_lines(rows, separator):
    assert list(map(json.loads, spelled(words_field(rows, JSON, True)).split("\n")[:-1])) == rows
    plain = spelled(words_field(rows, (b"", separator.encode(), b""), False))
    assert plain == "".join(separator.join(row) + "\n" for row in rows)


def test_lines_longer_than_a_page_and_many_pages_lose_nothing():
    rows = [["\0" * 200_000, "b"], *[["word", str(number)] for number in range(50_000)]]
    assert list(map(json.loads, spelled(words_field(rows, JSON, True)).splitlines())) == rows


@pytest.mark.parametrize("splits", [[], [0, 3], [-1, 1], [0, 2, 1]])
def test_splits_beyond_the_values_are_refused(splits):
    with pytest.raises(ValueError, match="row splits"):
        NumberField(array("i", [1, 2]), array("q", splits), PLAIN, False, False)


@pytest.mark.parametrize("number", [-1, 1])
def test_an_id_without_a_token_is_refused(number):
    with pytest.raises(ValueError, match="has no token"):
        spelled(TokenField(array("i", [number]), array("q", [0, 1]), PLAIN, ("a",), False))


def test_ragged_ids_and_words_are_written_line_by_line(capsys):
    splits = Buffer(bytes(array("q", [0, 2, 2])))
    write_rows(Ragged(Buffer(bytes(array("i", [7, 80]))), splits), as_json=True)
    words = RaggedWords(Buffer("北京ok".encode()), Buffer(bytes(array("q", [0, 6, 8]))), splits)
    write_rows(words, as_json=False, separator=" / ")
    assert capsys.readouterr().out == "[7,80]\n[]\n北京 / ok\n\n"


def test_a_pipe_gets_controls_as_they_are_and_no_lines_give_no_output(capsys):
    write_lines([])
    write_lines(["\x1b[31m", ""])
    write_json([{"a": "é\x1b"}])
    assert capsys.readouterr().out == '\x1b[31m\n\n{"a":"é\\u001b"}\n'


def test_what_a_terminal_would_obey_is_spelled_out():
    assert visible("a\x1b]0;x\x07\r\x9b\u202e\t北") == "a\\u001b]0;x\\u0007\\u000d\\u009b\\u202e\t北"
