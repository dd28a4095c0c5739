import io
from argparse import ArgumentParser
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordsaw.cli import reading


def texts(*arguments):
    parser = ArgumentParser()
    reading.add_input_options(parser)
    return [text for block in reading.read_blocks(parser.parse_args(map(str, arguments))) for text in block]


def lines(data, block_bytes=5, encoding=None):
    with patch.object(reading, "BLOCK_BYTES", block_bytes):
        blocks = reading.utf8_blocks(io.BytesIO(data), "in.txt", encoding)
        return b"".join(blocks).decode().split("\n")[:-1]


@given(
    st.lists(st.text("a 北😀\u2028\x85\x0c")),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([("utf-8", None), ("utf-8-sig", None), ("utf-16", "utf-16"), ("gb18030", "gb18030")]),
    st.integers(1, 20),
)
def test_blocks_boms_encodings_and_line_ends_do_not_change_the_lines(rows, ending, encodings, block_bytes):
    saved, stated = encodings
    assert lines("".join(row + ending for row in rows).encode(saved), block_bytes, stated) == rows


def test_the_last_line_needs_no_newline_and_a_stray_cr_ends_none():
    assert lines(b"a\rb\n\nlast", 100) == ["a\rb", "", "last"]


@pytest.mark.parametrize("block_bytes", [1, 100])
def test_broken_utf8_names_the_file_and_line(block_bytes):
    with pytest.raises(ValueError, match=r"in\.txt, line 3: byte 0xE9 is not valid UTF-8"):
        lines(b"\xef\xbb\xbfa\nb\n\xe9\n", block_bytes)


@pytest.mark.parametrize("block_bytes", [1, 4, 100])
@pytest.mark.parametrize("fault", [b"\xff\xff\nd\n", b"\xb1"])
def test_text_that_is_not_in_the_stated_encoding_names_its_line(fault, block_bytes):
    with pytest.raises(ValueError, match=r"in\.txt, line 3: this is not gbk"):
        lines("北\n京\n".encode("gbk") + fault, block_bytes, "gbk")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32"])
def test_utf16_is_not_taken_for_utf8(encoding):
    with pytest.raises(ValueError, match="UTF-16"):
        lines("plain words\n".encode(encoding), 100)


@pytest.mark.parametrize("name", ["a.jsonl", "a.JSON", "a.csv", "a.jsonl.gz", "a.parquet"])
def test_the_syntax_of_a_table_is_not_taken_for_text(name, tmp_path):
    (tmp_path / name).write_text('{"text": "a"}')
    with pytest.raises(ValueError, match="wordsaw encode"):
        texts("--file", tmp_path / name)
    assert texts("--literal", "--file", tmp_path / name) == ['{"text": "a"}']


def test_files_are_read_in_order_each_with_its_own_bom(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name, "utf-8-sig")
    assert texts("--file", tmp_path / "b", tmp_path / "a") == ["b", "a"]


def test_an_argument_that_names_a_file_is_not_guessed_at():
    with pytest.raises(ValueError, match="--file to read it, or --literal"):
        texts(__file__)
    assert texts("--literal", __file__) == [__file__]


def test_arguments_of_any_length_are_texts():
    assert texts("", "a" * 10_000, "two\nlines") == ["", "a" * 10_000, "two\nlines"]


def test_texts_beside_files_and_undecodable_arguments_are_refused():
    with pytest.raises(ValueError, match="one or the other"):
        texts("text", "--file", __file__)
    with pytest.raises(ValueError, match="not valid UTF-8"):
        texts("caf\udce9")


def test_a_file_is_read_in_large_blocks(tmp_path):
    (tmp_path / "in.txt").write_bytes(b"a line\n" * 500_000)
    sizes = [block.count(b"\n") for block in reading.read_utf8([str(tmp_path / "in.txt")])]
    assert (len(sizes), sum(sizes)) == (4, 500_000)
