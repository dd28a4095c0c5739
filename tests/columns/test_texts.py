"""Each container of texts is read in place, and a damaged one is refused. The tokenizer does the reading."""

import struct

import nanoarrow
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordsaw import Tokenizer
from wordsaw.columns.texts import Texts

tok = Tokenizer(["[UNK]", "a"], do_basic_tokenize=False)
TEXTS = ["plain", "", "exactly-12-b", "thirteen-byte", "café", "中文 😀", "long " * 40, "z", "𠀀", "end"]
ARROW_TYPES = [pa.string(), pa.large_string(), pa.string_view()]
WITH_NULLS = {
    "list": list,
    "tuple": tuple,
    "generator": iter,
    "object array": lambda texts: np.array(texts, object),
    **{str(kind): lambda texts, kind=kind: pa.array(texts, kind) for kind in ARROW_TYPES},
    "cast to views": lambda texts: pa.chunked_array([[text] for text in texts], pa.string()).cast(
        pa.string_view()
    ),
    "chunked": lambda texts: pa.chunked_array([texts[:3], [], texts[3:]], pa.string()),
    "nanoarrow": lambda texts: nanoarrow.Array(texts, nanoarrow.string()),
    "Polars": lambda texts: pl.Series(texts, dtype=pl.String),
    "Polars Categorical": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "Polars Enum": lambda texts: pl.Series(texts, dtype=pl.Enum(sorted(set(texts) - {None}))),
    "null in a dictionary": lambda texts: pa.array(texts, pa.string()).dictionary_encode("encode"),
    **{
        f"dictionary {index}": lambda texts, index=index: pa.array(texts, pa.dictionary(index, pa.string()))
        for index in (pa.int8(), pa.int16(), pa.int32(), pa.int64())
    },
    **{
        f"pandas {kind}": lambda texts, kind=kind: pd.Series(texts, dtype=kind)
        for kind in (object, "string[python]", "string[pyarrow]", pd.ArrowDtype(pa.string()))
    },
}
if hasattr(np.dtypes, "StringDType"):
    WITH_NULLS["StringDType"] = lambda texts: np.array(texts, np.dtypes.StringDType(na_object=None))
WITHOUT_NULLS = {
    "U array": lambda texts: np.array(texts, str),
    "strided U array": lambda texts: np.repeat(np.array(texts, str), 2)[::2],
    "big-endian U array": lambda texts: np.array(texts, ">U300"),
    "pandas Index": lambda texts: pd.Index(texts, dtype="str"),
}


def read(column):
    return tok.words(column).to_list()


def words_of(texts):
    return [None if text is None else text.split() for text in texts]


@pytest.mark.parametrize("name", WITH_NULLS | WITHOUT_NULLS)
@pytest.mark.parametrize("texts", [TEXTS, [], ["", ""]], ids=["texts", "no rows", "empty rows"])
def test_each_container_gives_its_texts(name, texts):
    contain = (WITH_NULLS | WITHOUT_NULLS)[name]
    assert read(contain(texts)) == words_of(texts)
    assert list(Texts(contain(texts))) == texts


@pytest.mark.parametrize("contain", WITH_NULLS.values(), ids=WITH_NULLS)
def test_a_null_stays_a_null_or_is_named(contain):
    texts = ["a", "a a", "", "a", None, "a", None]
    assert read(contain(texts)) == words_of(texts)
    assert tok.encode_batch(contain(texts)).to_list() == [t if t is None else tok.encode(t) for t in texts]
    with pytest.raises(TypeError, match="row 4 is null"):
        tok.count(contain(texts))


@pytest.mark.parametrize("kind", [*ARROW_TYPES, pa.dictionary(pa.int16(), pa.string())], ids=str)
def test_each_slice_of_an_arrow_column_gives_its_own_rows(kind):
    texts = [None if row % 3 == 1 else text for row, text in enumerate(TEXTS * 2)]
    column = pa.array(texts, kind)
    for start in range(len(texts)):
        for stop in range(start, len(texts) + 1):
            assert read(column[start:stop]) == words_of(texts[start:stop])


def test_a_column_of_the_null_type_is_all_nulls():
    assert read(pa.nulls(3)) == [None] * 3


@pytest.mark.parametrize(
    ("column", "error", "cause"),
    [
        (["a", "b", 5], TypeError, "row 2 is int"),
        (np.array([b"a"]), TypeError, "row 0 is bytes"),
        (np.array([["a"]]), ValueError, "one dimension"),
        (np.array([97, 0x110000], "u4").view("U1"), ValueError, "row 1 holds a value above"),
        (pa.array([1]), TypeError, "Arrow int64"),
        (pa.array([1]).dictionary_encode(), TypeError, "Arrow int64"),
        (pa.table({"text": ["a"]}), TypeError, "one column"),
        ("text", TypeError, "Put it in a list"),
        ({"a"}, TypeError, "not set"),
        (None, TypeError, "not NoneType"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_column_of_texts_is_refused(column, error, cause):
    with pytest.raises(error, match=cause):
        tok.encode_batch(column)


def with_offsets(offsets, data, code="i"):
    """Arrow checks buffers as it wraps them, so the offsets are written afterwards."""
    buffer = bytearray(struct.calcsize(code) * len(offsets))
    kind = pa.string() if code == "i" else pa.large_string()
    column = pa.Array.from_buffers(kind, len(offsets) - 1, [None, pa.py_buffer(buffer), pa.py_buffer(data)])
    buffer[:] = struct.pack(f"{len(offsets)}{code}", *offsets)
    return column


@pytest.mark.parametrize("code", "iq")
@pytest.mark.parametrize("offsets", [[0, 3, 2, 4], [0, 1, 2**30, 4], [0, 1, -5, 4], [-1, 1, 2, 4]])
def test_offsets_out_of_order_are_refused(offsets, code):
    with pytest.raises(ValueError, match=r"damaged.*row \d"):
        tok.encode_batch(with_offsets(offsets, b"abcd", code))


@pytest.mark.parametrize("view", [(21, 0, 0), (13, 0, 8), (13, 1, 0), (13, -1, 0), (13, 0, -1), (-1, 0, 0)])
def test_a_view_outside_its_buffers_is_refused(view):
    length, buffer, offset = view
    views = struct.pack("i12s", 1, b"a") + struct.pack("i4sii", length, b"aaaa", buffer, offset)
    column = pa.Array.from_buffers(pa.string_view(), 2, [None, pa.py_buffer(views), pa.py_buffer(b"a" * 20)])
    with pytest.raises(ValueError, match="row 1 lies outside"):
        tok.encode_batch(column)


@pytest.mark.parametrize("index", [-1, 2, 2**40])
def test_an_index_outside_its_dictionary_is_refused(index):
    column = pa.DictionaryArray.from_arrays(pa.array([0, index]), pa.array(["a", "b"]), safe=False)
    with pytest.raises(ValueError, match="row 1 lies outside its dictionary"):
        tok.encode_batch(column)


@pytest.mark.parametrize("layout", ARROW_TYPES, ids=str)
def test_chunks_may_share_a_dictionary_or_have_their_own(layout):
    shared, other = pa.array(["a", "b", "c"], layout), pa.array(["x", None], layout)
    dictionaries = [shared[:2], shared[:2], shared[1:], other, other, shared]
    column = pa.chunked_array([pa.DictionaryArray.from_arrays([1, 0], texts) for texts in dictionaries])
    assert list(Texts(column)) == ["b", "a", "b", "a", "c", "b", None, "x", None, "x", "b", "a"]


def test_a_stream_that_fails_gives_its_cause():
    def batches():
        raise OSError("the disk is gone")
        yield

    with pytest.raises(ValueError, match="the disk is gone"):
        tok.encode_batch(pa.RecordBatchReader.from_batches(pa.schema([("a", pa.string())]), batches()))


FRAGMENTS = [
    *(c.encode() for c in "a é中😀\x7f\x80\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff"),
    *map(
        bytes.fromhex,
        ["80", "c3", "c080", "c1bf", "e4b8", "e09fbf", "eda080", "f08fbfbf", "f4908080", "f09f98", "ff"],
    ),
    b"sixteen or more plain bytes ",
]


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=3).map(b"".join), min_size=1, max_size=3))
def test_utf8_is_accepted_exactly_where_python_accepts_it(rows):
    column = pa.array(rows, pa.binary()).view(pa.string())
    bad = [row for row, data in enumerate(rows) if data.decode(errors="ignore").encode() != data]
    if not bad:
        assert read(column) == read([data.decode() for data in rows])
        return
    for call in (read, tok.encode_batch, tok.count):
        with pytest.raises(ValueError, match=f"row {bad[0]} is not valid UTF-8"):
            call(column)


def test_a_character_cut_between_rows_is_invalid():
    with pytest.raises(ValueError, match="row 0 is not valid UTF-8 at byte 1"):
        tok.encode_batch(with_offsets([0, 2, 4], "a中".encode()))
