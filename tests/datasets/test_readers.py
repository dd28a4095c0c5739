"""Files as people save them give the clean file's rows, or a message that names the cause."""

import csv
import math

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.datasets.samples import ENDINGS, sentences, write
from wordsaw import TextDataset
from wordsaw.datasets.readers.base import ROW_LIMIT, Reading
from wordsaw.datasets.readers.formats import reader_for
from wordsaw.datasets.rows import to_list

CLEAN = [{"id": "1", "text": "a, b; c"}, {"id": "2", "text": "北京"}]


@pytest.fixture
def read(tmp_path):
    def rows(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(TextDataset(tmp_path / name, **options))

    return rows


@pytest.mark.parametrize("ending", ENDINGS)
def test_rows_come_back_in_order_across_blocks(tmp_path, small_blocks, ending):
    texts = [*sentences(100), "long " * 500, "last"]
    assert [row["text"] for row in TextDataset(write(tmp_path / f"a.{ending}", texts))] == texts


@pytest.mark.parametrize("ending", ["txt", "jsonl", "parquet"])
def test_ranges_of_any_size_share_out_every_row_once(tmp_path, ending):
    path = write(tmp_path / f"a.{ending}", texts := sentences(60))
    if ending != "parquet":
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\n"))
    for step in (1, 2, 3, 97) if ending == "txt" else (97, 1000):
        found = []
        for start in range(0, path.stat().st_size, step):
            reader = reader_for(str(path), Reading())
            for block in reader.blocks(start, start + step):
                found += to_list(reader.rows(block).get("text", []))
        assert found == texts


@pytest.mark.parametrize(
    "content", ["a\n \nb\n", "\ufeffa\n \nb", "a\r\n\r\n \r\nb\r\n\r\n", "\n\na\n \n\nb\r"]
)
def test_text_lines(read, content):
    assert read("a.txt", content) == [{"text": "a"}, {"text": " "}, {"text": "b"}]


def test_only_a_line_feed_ends_a_line(read):
    assert read("a.txt", "a\rb\0\x0b\x85\u2028c\n") == [{"text": "a\rb\0\x0b\x85\u2028c"}]


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
@pytest.mark.parametrize("content", ["", "\ufeff", "\n\r\n"])
def test_a_blank_file_has_no_rows(read, name, content):
    assert read(name, content) == read(name, content, columns=["text"]) == []


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"a, b; c"\n2,北京\n',
        '\ufeff"id","text"\r\n"1","a, b; c"\r\n"2","北京"',
        'id,text\r1,"a, b; c"\r2,北京\r',
        'id;text\n1;"a, b; c"\n2;北京\n',
        "id\ttext\n1\ta, b; c\n2\t北京\n",
        "id|text\n1|a, b; c\n2|北京\n",
        'sep=;\nid;text\n1;"a, b; c"\n2;北京\n',
        '\n\nid,text\n\n1,"a, b; c"\n,\n  \n2,北京\n,\n',
        'Reviews\n\nid,text\n1,"a, b; c"\n2,北京\n',
        'Reviews, as of May;\n;\nid;text\n1;"a, b; c"\n2;北京\n',
        'id, text\n1,"a, b; c"\n2, 北京\n',
        'id , TEXT\n1,"a, b; c"\n2,北京\n',
    ],
)
def test_csv_as_people_save_it(read, content):
    assert read("a.csv", content) == CLEAN


@given(
    st.lists(st.tuples(*[st.text('a",;\t\r\n é\ufeff', min_size=1, max_size=30)] * 2), max_size=20),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, delimiter, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    columns = {"id": [row[0] for row in rows], "text": [row[1] for row in rows]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wordsaw.datasets.readers.delimited.BLOCK_BYTES", 32)
        found = list(TextDataset(write(path, columns, delimiter=delimiter, quoting=quoting)))
    assert [(row["id"], row["text"]) for row in found] == rows


def test_csv_values_stay_as_written_unless_a_type_is_stated(read):
    content = 'n,text\n007,NA\n8,\n9,""\n'
    assert read("a.csv", content) == [
        {"n": "007", "text": "NA"},
        {"n": "8", "text": None},
        {"n": "9", "text": ""},
    ]
    assert [row["n"] for row in read("a.csv", content, types={"n": "int64"})] == [7, 8, 9]


def test_a_tsv_without_quoting_keeps_its_quotes(read):
    assert read("a.tsv", 'id\ttext\n1\t"Go," he said\n2\t"b\n') == [
        {"id": "1", "text": '"Go," he said'},
        {"id": "2", "text": '"b'},
    ]


def test_commas_in_a_single_column_are_text(read):
    assert read("a.csv", 'text\na, b\n"c; d"\n') == [{"text": "a, b"}, {"text": "c; d"}]


def test_a_row_that_says_text_is_not_taken_for_the_header(read):
    assert read("a.csv", "kind,body\ntext,hello\n") == [{"kind": "text", "body": "hello"}]
    assert read("a.tsv", "id;text\n1;a\ttext\n2;a\ttext\n")[0] == {"id": "1", "text": "a\ttext"}


def test_what_is_ambiguous_can_be_stated(read):
    assert read("a.csv", "Notes\ntext\na\n", header_line=2) == [{"text": "a"}]
    assert read("a.tsv", "1\ta\n", header_line=0) == [{"column_1": "1", "column_2": "a"}]
    assert read("a.csv", 'text\n"a\n', quoting=False) == [{"text": '"a'}]
    assert read("a.csv", "id:text\n1:a\n", delimiter=":") == [{"id": "1", "text": "a"}]
    assert read("a.txt", "北京\n".encode("gb18030"), encoding="gb18030") == [{"text": "北京"}]
    assert read("a.tsv", "id\ttext\r\n2\t北京".encode("utf-16"), encoding="utf-16") == CLEAN[1:]


def test_json_lines_as_people_save_them(read):
    content = '\ufeff{"id": "1", "Text": "a, b; c"}\r\n\r\n  \r\n {"Text": "\\u5317京", "id": "2"}'
    assert read("a.jsonl", content) == CLEAN


@pytest.mark.parametrize("ending", ENDINGS[1:])
def test_a_null_text_stays_a_row(tmp_path, ending):
    path = write(tmp_path / f"a.{ending}", {"id": ["1", "2"], "text": [None, "a"]})
    assert list(TextDataset(path)) == [{"id": "1", "text": None}, {"id": "2", "text": "a"}]


@pytest.mark.parametrize(
    "values",
    [
        [None, "2024-01-31"],
        [{"on": ["2024-01-31"]}],
        [1, 2**64 - 1],
        [{"hash": [0.5, 2**53 + 1]}],
        [1, "one", [1]],
        [math.inf],
        ["\ud83d"],
    ],
)
def test_json_values_are_not_changed_to_fit_arrow(tmp_path, values):
    path = write(tmp_path / "a.jsonl", {"text": ["2024-01-31"] * len(values), "value": values})
    assert list(TextDataset(path)) == [{"text": "2024-01-31", "value": value} for value in values]


@pytest.mark.parametrize("kind", [pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())])
def test_every_arrow_layout_of_text_is_read(tmp_path, tok, kind):
    path = write(tmp_path / "a.arrow", {"text": pa.array(["saw", None, "saw"], kind)})
    assert [row["input_ids"] for row in TextDataset(path).map(tok)] == [[2, 6, 3], None, [2, 6, 3]]


GOOD_JSON = b'{"text": "a"}\n' * 40


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"good line\n\n" * 40 + b"caf\xe9\n", r"a\.txt, line 81: byte 0xE9 is not valid UTF-8"),
        ("a.txt", "a\n".encode("utf-16"), "UTF-16"),
        ("a.csv", b"PK\3\4", "workbook"),
        ("a.jsonl", GOOD_JSON + b'\n{"text": "a\n' + GOOD_JSON, r"a\.jsonl, line 42: broken JSON"),
        ("a.jsonl", GOOD_JSON + b'{"text": "a"', "line 41: broken JSON"),
        ("a.jsonl", GOOD_JSON + b'{"text": "a", "b": "\xff"}', "line 41: byte 0xFF"),
        ("a.jsonl", GOOD_JSON + b"null\n", "line 41: this is JSON, but no object"),
        ("a.jsonl", b'{"text": ' + b"[" * 100_000, "line 1: the JSON is beyond"),
        ("a.csv", b"id,text\n" + b'1,"a\nb"\n' * 40 + b"2,a,b\n", "line 82: the header has 2 fields.* has 3"),
        ("a.csv", b'id,text\n1,a\n2,"b\n3,c\n', "line 3: a quote is not closed"),
        ("a.csv", b'id,text\n1,"a"b\n', "line 2: a quoted field goes on"),
        ("a.csv", b'id, text\n1, a\n2, "b"\n', "line 3: a space stands before a quoted field"),
        ("a.csv", b"id,text\n1,\xff\n", "line 2: byte 0xFF"),
        ("a.csv", b"Notes\ntext\na\n", "'Notes' is a title or the header"),
        ("a.csv", b"Notes,\nid,body\n1,a\n", "'Notes' is a title or the header"),
        ("a.csv", b"text,text\na,b\n", "two columns are called 'text'"),
        ("a.parquet", b"not parquet", r"a\.parquet: cannot be read"),
        ("a.arrow", b"ARROW1\0\0 and no more", r"a\.arrow: cannot be read"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_file_and_line(read, small_blocks, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(name, content)


def test_an_arrow_stream_that_claims_petabytes_is_called_damaged(tmp_path, read):
    sound = write(tmp_path / "a.arrows", ["x" * 1000]).read_bytes()
    body = (1008).to_bytes(8, "little")
    assert body in sound
    with pytest.raises(ValueError, match="damaged"):
        read("b.arrows", sound.replace(body, (1 << 56).to_bytes(8, "little")))


@pytest.mark.parametrize("ending", ["parquet", "arrow"])
def test_invalid_utf8_in_a_table_names_the_row(tmp_path, ending):
    texts = pa.array([b"a"] * 30 + [b"\xff"]).view(pa.string())
    with pytest.raises(ValueError, match="row 31: column 'text' is not valid UTF-8"):
        list(TextDataset(write(tmp_path / f"a.{ending}", {"text": texts})))


@pytest.mark.parametrize("ending", ["txt", "csv", "arrow"])
def test_a_row_may_reach_the_limit_but_not_pass_it(tmp_path, ending):
    path = tmp_path / f"a.{ending}"
    for length in (ROW_LIMIT, ROW_LIMIT + 100):
        if ending == "arrow":
            write(path, ["a", "b" * length, "c"])
        else:
            path.write_bytes((b"text\r\n" if ending == "csv" else b"") + b"a\r\n" + b"b" * length + b"\r\nc")
        if length == ROW_LIMIT:
            assert [len(row["text"]) for row in TextDataset(path)] == [1, ROW_LIMIT, 1]
    with pytest.raises(ValueError, match=r"(line|row) [23]: the row is longer than the limit of 32 MiB"):
        list(TextDataset(path))
    path.unlink()


@pytest.mark.parametrize(
    "options",
    [{"format": "xml"}, {"delimiter": ", "}, {"header_line": -1}, {"types": {"a": "x"}}, {"columns": []}],
)
def test_impossible_options_are_refused_at_once(tmp_path, options):
    with pytest.raises(ValueError, match=r"format|delimiter|header_line|type|columns"):
        TextDataset(write(tmp_path / "a.csv", ["a"]), **options)
