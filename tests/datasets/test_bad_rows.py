"""A bad row is found by its line, and can be left out without its neighbours."""

import gzip
import json
import pickle

import pyarrow as pa
import pytest

from tests.datasets.samples import put, write
from wordsaw import InputError, TextDataset
from wordsaw.datasets.readers.base import Reading
from wordsaw.datasets.readers.formats import checked, read_rows, reader_for, settled
from wordsaw.datasets.rows import to_list

JOB = Reading(columns=(None,), texts=(None,))


def texts_and_bad_lines(path, reading=JOB):
    bad_rows = []
    texts = [text for rows in read_rows([str(path)], reading, bad_rows) for text in to_list(rows[""])]
    return texts, [error.line for error in bad_rows]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("a.txt", b"%d", b"caf\xe9"),
        ("a.txt.gz", b"%d", b"x" * 3000),
        ("a.jsonl", b'{"text": "%d"}', b'{"text": "a'),
        ("a.jsonl", b'{"text": "%d"}', b'{"text": 7}'),
        ("a.jsonl", b'{"text": "%d"}', b"null"),
        ("a.csv", b'x,"%d"', b"a,b,c"),
        ("a.csv", b'x,"%d"', b'a,"b"c'),
        ("a.csv", b'x,"%d"', b'a,"b'),
        ("a.csv", b"x,%d", b'a,"b'),
        ("a.csv", b"x,%d", b"a," + b"x" * 3000),
    ],
    ids=lambda value: repr(value[:16]),
)
def test_bad_lines_are_left_out_and_named(tmp_path, small_blocks, monkeypatch, name, good, bad):
    for module in ("lines", "delimited"):
        monkeypatch.setattr(f"wordsaw.datasets.readers.{module}.ROW_LIMIT", 1000)
    wrong, header = [0, 41, 99], [b"id,text"] * name.endswith("csv")
    data = b"\r\n".join(header + [bad if row in wrong else good % row for row in range(100)])
    put(tmp_path, {name: gzip.compress(data) if name.endswith("gz") else data})
    texts, lines = texts_and_bad_lines(tmp_path / name)
    assert texts == [str(row) for row in range(100) if row not in wrong]
    assert lines == [row + 1 + len(header) for row in wrong]


def test_the_rest_of_a_badly_quoted_record_does_not_become_rows(tmp_path):
    put(tmp_path, {"a.csv": 'id,text\n1,"say "hi" and\nthen\nso, on"\n2,b\n'})
    assert texts_and_bad_lines(tmp_path / "a.csv") == (["b"], [2, 3, 4])


@pytest.mark.parametrize(("indent", "line"), [(None, 1), (1, 5)])
def test_a_bad_row_of_an_array_is_left_out_alone(tmp_path, indent, line):
    path = write(tmp_path / "a.json", ["a", 7, "b"], indent=indent)
    assert texts_and_bad_lines(path) == (["a", "b"], [line])


def test_a_bad_row_of_a_table_is_left_out_alone(tmp_path):
    path = write(tmp_path / "a.parquet", {"text": pa.array([b"a", b"\xff", b"b"]).view(pa.string())})
    assert texts_and_bad_lines(path) == (["a", "b"], [2])


def test_a_byte_that_a_stated_encoding_lacks_is_one_bad_row(tmp_path):
    put(tmp_path, {"a.txt": "北\n".encode("gb18030") + b"\xff\xff\nb\n"})
    assert texts_and_bad_lines(tmp_path / "a.txt", checked(JOB._replace(encoding="gb18030"))) == (
        ["北", "b"],
        [2],
    )


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_a_range_counts_the_lines_before_it(tmp_path, name):
    put(tmp_path, {name: b'{"text": "a"}\n' * 100 + b"\xff\n"})
    reader = reader_for(str(tmp_path / name), JOB)
    with pytest.raises(InputError) as caught:
        [reader.process(block, dict) for block in reader.blocks(333)]
    copy = pickle.loads(pickle.dumps(caught.value))
    assert copy.skippable
    assert (copy.file, copy.line, str(copy)) == (str(tmp_path / name), 101, str(caught.value))


def test_a_value_that_its_stated_type_cannot_hold_has_its_line(tmp_path):
    put(tmp_path, {"a.csv": "n,text\n" + "1,a\n" * 30 + "many,b\n"})
    with pytest.raises(InputError, match="line 32: column 'n' does not fit the type int64"):
        list(TextDataset(tmp_path, types={"n": "int64"}))


@pytest.mark.parametrize(
    ("first", "later"),
    [(1, "007"), (True, 5), (1, True), (0.5, "1"), (1, 1.5), ([1], ["007"]), ({"n": 1}, {"n": "007"})],
)
def test_a_guessed_type_converts_no_value_of_a_later_file(tmp_path, first, later):
    line = lambda value: json.dumps({"text": "a", "id": value}) + "\n"  # noqa: E731
    put(tmp_path, {"a.jsonl": line(first) * 5000, "b.jsonl": line(None) + line(later)})
    paths = TextDataset(tmp_path).files
    with pytest.raises(InputError, match=r"b\.jsonl, line 2: column 'id' does not fit"):
        list(read_rows(paths, settled(paths, JOB._replace(columns=(None, "id")))))
    with pytest.raises(ValueError, match="column 'id' does not fit"):
        TextDataset(tmp_path).to_arrow().read_all()


def test_a_tokenizer_in_a_pipeline_names_the_line_of_a_value_that_is_no_text(tmp_path, tok):
    rows = TextDataset(write(tmp_path / "a.jsonl", ["a", 7, "b"]))
    with pytest.raises(InputError, match="line 2: 'text' is int, not text"):
        list(rows.shuffle().map(tok))
    assert len(list(rows.filter(lambda text: text != 7).map(tok))) == 2
