"""JSON and CSV as people have them, and corpora whose files disagree."""

import csv
import json

import pyarrow as pa
import pytest

from tests.datasets.samples import put, sentences, write
from wordsaw import InputError, TextDataset

ROWS = [{"text": "茶壶漏水了", "label": 0}, {"text": 'The "lid" fits]},\\', "label": 1}] * 20
SPELLINGS = {
    "array": json.dumps(ROWS),
    "indented": json.dumps(ROWS, indent=4, ensure_ascii=False),
    "from Windows": "\ufeff\r\n" + json.dumps(ROWS, indent="\t").replace("\n", "\r\n"),
    "a row on each line": "[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]\n",
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "broken after a comma": "\n".join(json.dumps(row, separators=(",\n ", ":")) for row in ROWS),
    "objects end to end": "".join(map(json.dumps, ROWS)),
    "CR line ends": "\r".join(map(json.dumps, ROWS)),
}


@pytest.fixture
def read(tmp_path):
    return lambda name, data, **options: list(TextDataset(put(tmp_path, {name: data}) / name, **options))


@pytest.mark.parametrize("name", SPELLINGS)
def test_json_as_people_have_it(read, small_blocks, name):
    assert read("a.json", SPELLINGS[name]) == read("a.jsonl", SPELLINGS[name]) == ROWS


def test_an_array_keeps_the_values_that_python_writes(read):
    rows = [{"text": "\ud83d", "n": 2**70}, {"text": "2024-01-31", "n": float("inf")}]
    assert read("a.json", json.dumps(rows)) == rows
    assert read("a.json", '["a", "b"]') == [{"text": "a"}, {"text": "b"}]
    assert read("a.json", "[ ]\n") == []


def test_text_with_cr_line_ends(read, small_blocks):
    assert [row["text"] for row in read("a.txt", "\r".join(sentences(50)) + "\r")] == sentences(50)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('[\n{"text": "a"},\n{"text":\n"b" 1}]', "line 4: broken JSON"),
        ('[\n{"text": "a"}\n{"text": "b"}]', "line 3: broken JSON: a comma is missing"),
        ('[\r\n{\r\n"text": "a"},\r\n{"text": "b,\r\n"n": 1}, {"text": "c}]', "line 4: broken JSON"),
        ('[{"text": "a"},,{"text": "b"}]', "line 1: broken JSON"),
        ('[{"text": "a\rb"}, {"text": "b"}]', "line 1: broken JSON: Invalid control"),
        ('[\n{"text": "a"},\n', "line 3: broken JSON"),
        ('[\n{\n"text": "a"},\n\n7]', "line 5: this is JSON, but no object"),
        ('["q", "a"]\n["q", "a"]\n', "line 2: more follows the end of the array"),
        ('null\n{"text": "a"}\n', "line 1: this is JSON, but no object"),
        ('{"text": "a"}\nnull\n', "line 2: this is JSON, but no object"),
    ],
)
@pytest.mark.parametrize("columns", [None, ["text"]])
def test_a_fault_in_json_has_its_line(read, data, message, columns):
    with pytest.raises(InputError, match=message):
        read("a.json", data, columns=columns)


def test_lists_that_start_with_null(read):
    rows = [{"a": [None, 1]}, {"a": [None]}]
    assert read("a.jsonl", "\n".join(map(json.dumps, rows))) == rows


@pytest.mark.parametrize("ending", ["jsonl", "json", "parquet"])
def test_a_nested_field_is_named_with_dots(tmp_path, tok, ending):
    meta = [None, {"body": "saw", "in": {"source": "web"}}, {"body": None, "in": None}]
    path = write(tmp_path / f"a.{ending}", {"id": [1, 2, 3], "meta": meta, "a.b": ["x", "y", "z"]})
    for rows in (
        TextDataset(path, column="meta.body").map(tok),
        TextDataset(path).map(tok, column="meta.body"),
    ):
        assert [row["input_ids"] for row in rows] == [None, [2, 6, 3], None]
    assert list(TextDataset(path, columns=["meta.in.source", "a.b"]))[1] == {
        "meta.in.source": "web",
        "a.b": "y",
    }
    with pytest.raises(InputError, match="within 'meta', there is no column 'head'"):
        list(TextDataset(path, column="meta.head"))


def test_keys_that_differ_in_each_row_come_back_as_they_were(read):
    rows = [{"text": "a", "meta": {f"k{number}": 1}} for number in range(5000)]
    assert read("a.jsonl", "\n".join(map(json.dumps, rows))) == rows
    with pytest.raises(InputError, match=r"different keys. Name those to read"):
        read("a.jsonl", "\n".join(json.dumps(row["meta"]) for row in rows))


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": '{"text": "a"}', "labels.jsonl": '{"label": "x"}'},
        {"labels.jsonl": '{"label": "x"}', "train.jsonl": '{"label": "x", "text": "a"}'},
        {"a.csv": "body\na", "b.csv": "label\nx"},
        {"a.txt": "a", "b.csv": "label\nx"},
    ],
)
def test_the_text_column_is_chosen_once_for_a_corpus(tmp_path, tok, files):
    with pytest.raises(InputError, match=f"{max(files)}: the text of the corpus is the column"):
        list(TextDataset(put(tmp_path, files)).shuffle().map(tok))


def test_rows_without_the_text_are_null_even_if_they_fill_a_block(tmp_path, small_blocks):
    put(tmp_path, {"a.jsonl": '{"text": "a"}\n' + '{"label": "x"}\n' * 50})
    assert [row["text"] for row in TextDataset(tmp_path).map(str.upper)] == ["A", *[None] * 50]


def test_csv_rows_may_leave_out_their_empty_last_fields(read):
    rows = read("a.csv", 'id,text,remark\r\n1,a,urgent\r\n2,"b\nc"\r\n \r\n3\r\n4,d')
    assert [tuple(row.values()) for row in rows] == [
        ("1", "a", "urgent"),
        ("2", "b\nc", None),
        ("3", None, None),
        ("4", "d", None),
    ]
    with pytest.raises(InputError, match=r"line 3: .*may be cut short"):
        read("a.csv", "id,text,remark\n1,a,urgent\n2,b")
    with pytest.raises(InputError, match=r"line 3: .*quote the fields that hold a line end"):
        read("a.csv", "id,text\n1,A line\nand the next\n2,b\n")


def test_repeated_column_names_are_numbered(tmp_path, read):
    expected = [{"text": "a", "x": "1", "x.2": "2", "x.1": "3"}]
    assert read("a.csv", "text,x,x,x.1\na,1,2,3\n") == expected
    table = pa.table([["a"], ["1"], ["2"], ["3"]], ["text", "x", "x", "x.1"])
    with pa.ipc.new_file(str(tmp_path / "a.arrow"), table.schema) as file:
        file.write_table(table)
    assert list(TextDataset(tmp_path / "a.arrow")) == expected
    with pytest.raises(InputError, match="two columns are called 'x'"):
        list(TextDataset(tmp_path / "a.csv", column="x").map(len))


@pytest.mark.parametrize(
    "data",
    [
        "The bus was late\nThe tram was full\n",
        "Late, as ever\nThe tram was full\n",
        "Great!\nThe tram was full\n",
        "公共汽车晚点了\n电车满了\n",
        "1,The bus was late\n2,The tram was full\n",
        "bad,The bus was late\nbad,The tram was full\n",
    ],
)
def test_a_first_line_that_may_be_a_row_needs_header_line(read, data):
    with pytest.raises(InputError, match=r"the header or the first row.*header_line"):
        read("a.csv", data)
    assert len(read("a.csv", data, header_line=0)) == 2


def test_a_header_of_one_word_or_with_a_stated_name_needs_nothing(read):
    assert read("a.csv", "sentence\nIt rains\n") == [{"sentence": "It rains"}]
    assert read("a.csv", "评论内容\nIt rains\n") == [{"评论内容": "It rains"}]
    assert read("a.csv", "Your remark\nIt rains\n", column="Your remark") == [{"Your remark": "It rains"}]
    assert read("a.csv", "Your age,Your remark\n7,It rains\n") == [
        {"Your age": "7", "Your remark": "It rains"}
    ]


def tsv(texts):
    return "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))


@pytest.mark.parametrize("texts", [['"Go', "on", "and", 'on"', "end"], ['"Hello"']])
@pytest.mark.parametrize("before", [0, 100])
def test_a_tsv_that_fits_both_readings_needs_quoting(read, small_blocks, texts, before):
    texts = ["plain"] * before + texts
    with pytest.raises(InputError, match=f"line {before + 2}: cannot tell whether the quotes.*quoting=False"):
        read("a.tsv", tsv(texts))
    assert [row["text"] for row in read("a.tsv", tsv(texts), quoting=False)] == texts


@pytest.mark.parametrize("proof", ['"Go," he said', '"never closed', 'a 5" disk'])
def test_a_tsv_may_show_late_that_its_quotes_are_text(read, small_blocks, proof):
    texts = ["plain"] * 100 + ['"Go', 'on"'] + ["plain"] * 100 + [proof]
    assert [row["text"] for row in read("a.tsv", tsv(texts))] == texts


@pytest.mark.parametrize("proof", ['say "hi"', "a\tb", "a\nb"])
def test_a_tsv_may_show_late_that_its_quotes_enclose_fields(tmp_path, small_blocks, proof):
    texts = ["a\n2\tb"] + ["plain"] * 100 + [proof]
    path = write(tmp_path / "a.tsv", {"id": ["1"] * 102, "text": texts}, quoting=csv.QUOTE_MINIMAL)
    assert [row["text"] for row in TextDataset(path)] == texts


@pytest.mark.parametrize(
    "lines",
    [
        "pos,the saw cuts\nneg,it is blunt\n",
        "Why?\tIt cuts.\nHow?\tIt spins.\n",
        "好,这把锯子很锋利\n差,这把锯子已经钝了\n",
    ],
)
def test_sentences_in_several_columns_are_not_taken_for_a_header(tmp_path, lines):
    (path := tmp_path / "a.csv").write_text(lines, encoding="utf-8")
    with pytest.raises(ValueError, match="header or the first row"):
        list(TextDataset(path))
    assert len(list(TextDataset(path, header_line=0))) == 2


@pytest.mark.parametrize("header", ["id,text", '"id","text"', "\ufeffid,text", ",text"])
def test_the_header_of_a_joined_file_is_no_row(tmp_path, header):
    (path := tmp_path / "a.csv").write_text(f"{header}\r\n1,a\r\n" * 2, encoding="utf-8")
    with pytest.raises(ValueError, match="line 3: this is the header again"):
        list(TextDataset(path))
