"""The compiled parts of reading, against plain Python."""

import csv
import io
from array import array
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from wordsaw.datasets._kernel import count_byte, is_utf8, json_cells, next_record, shifted_ends, whole_records
from wordsaw.datasets.rows import Lines, to_list

# Each side of every boundary in UTF-8's table of valid sequences.
EDGES = bytes.fromhex("41 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e1 ed ef f0 f1 f4 f5 ff")


def decodes(data):
    return data.decode(errors="ignore").encode() == data


def test_utf8_is_judged_as_python_does_for_every_kind_of_sequence():
    sequences = [bytes(sequence) for length in (1, 2, 3, 4) for sequence in product(EDGES, repeat=length)]
    assert [data for data in sequences if is_utf8(data) != decodes(data)] == []


def test_utf8_is_judged_across_the_seams_of_stretches():
    for before, after in product([*range(122, 131), *range(250, 259)], (0, 1, 300)):
        for cut in range(5):
            data = b"a" * before + "😀".encode()[:cut] + b"a" * after
            assert is_utf8(data) == (cut in (0, 4)), (before, cut, after)


@given(
    st.lists(st.sampled_from(["\n", "\r\n", "\r", " ", "é", "\0", "x" * 63, "y"]), max_size=40).map("".join)
)
def test_lines_end_at_line_feeds_and_empty_ones_are_dropped(text):
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    assert to_list(Lines(text.encode())) == [line for line in lines if line]


def test_more_lines_than_were_first_allowed_for():
    for count in (1023, 1024, 1025, 5000):
        assert to_list(Lines(b"a\n" * count)) == ["a"] * count


@given(st.text('",\na', max_size=20))
def test_quotes_are_judged_as_the_csv_module_does(text):
    try:
        list(csv.reader(io.StringIO(text), strict=True))
        fault = None
    except csv.Error as error:
        fault = "unclosed" if "end of data" in str(error) else "bad"
    _, unclosed, bad = whole_records(text.encode(), ord(","), True)
    assert fault == ("bad" if bad >= 0 else "unclosed" if unclosed >= 0 else None)


def test_records_end_at_the_last_line_end_outside_quotes():
    assert whole_records(b'a,"b\nc"\nd,"e\n', ord(","), True) == (8, 10, -1)
    assert whole_records(b'a,"b\nc"\nd,"e\n', ord(","), False) == (13, -1, -1)
    assert whole_records(b'5" disk\nb', ord(","), True) == (8, -1, -1)


def test_row_splits_are_shifted():
    assert (
        shifted_ends(array("q", [0, 2, 5]).tobytes(), 1 << 40) == array("q", [2**40 + 2, 2**40 + 5]).tobytes()
    )
    assert shifted_ends(b"", 1) == b""


def test_bytes_are_counted():
    for length in (0, 223, 224, 225, 1000):
        assert count_byte(b"\n" * length, 10) == count_byte(b"a\n" * length, 10) == length


@given(st.text('",\na', min_size=1, max_size=20))
def test_a_record_has_the_fields_that_the_csv_module_finds(text):
    source = io.StringIO(text)
    fields = next(csv.reader(source))
    assert next_record(text.encode(), 0, ord(","), True) == (source.tell(), max(len(fields), 1))


def test_the_cells_of_json_are_its_objects_times_its_keys():
    assert json_cells(b'{"a": 1, "b": {"a": "\\":{"}}\n{"a" : "\\\\", "b": null}') == 3 * 3
    for odd in (b"null", b"{}\n7", b'{"a": [ null]}', b'{"a":' * 100, b"{}}"):
        assert json_cells(odd) == -1
