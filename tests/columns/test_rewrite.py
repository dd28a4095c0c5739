"""A rewritten column is the same kind and shape of container as the original, nulls included."""

import tracemalloc

import nanoarrow
import numpy
import pandas
import polars
import pyarrow
import pytest

from wordsaw import lower, upper
from wordsaw.columns import _kernel

TEXTS = ["Straße", None, "", "a\0b", "a text of more than twelve bytes, ŉ", "twelve bytes"] * 4
UPPER = [text and text.upper() for text in TEXTS]
HAS_STRING_DTYPE = hasattr(numpy.dtypes, "StringDType")
LAYOUTS = [pyarrow.string(), pyarrow.large_string(), pyarrow.string_view()]


def test_lists_and_tuples_keep_their_nesting():
    assert upper(["a", ("b", [None, "c"]), []]) == ["A", ("B", [None, "C"]), []]


def test_other_iterables_give_a_list():
    assert upper(text for text in "ab") == ["A", "B"]


def test_a_subclass_of_str_gives_a_plain_str():
    assert [type(upper(numpy.str_(text))) for text in ("abc", "é")] == [str, str]
    assert upper(numpy.str_("abc")) == "ABC"


def test_an_array_inside_a_list_stays_an_array():
    assert upper([numpy.array(["a"])])[0].tolist() == ["A"]


@pytest.mark.parametrize("dtype", ["U", ">U9", object, *["T"] * HAS_STRING_DTYPE])
@pytest.mark.parametrize("shape", [(), (0,), (6,), (2, 3), (3, 1, 2), (2, 0)])
def test_numpy_arrays_keep_their_shape_and_kind(dtype, shape):
    texts = ["ab", "Straße", "", "a\0b", "ﬃ", "中"][: int(numpy.prod(shape))]
    array = numpy.array(texts, dtype).reshape(shape).T
    result = upper(array)
    assert (result.shape, result.dtype.kind) == (array.shape, array.dtype.kind)
    assert result.T.ravel().tolist() == [text.upper() for text in texts]


def test_a_fixed_width_array_widens_only_when_it_must():
    assert upper(numpy.array(["ßßß"])).tolist() == ["SSSSSS"]
    assert upper(numpy.array(["ab"], "U7")).dtype == "U7"


@pytest.mark.parametrize("missing", [None, numpy.nan, pandas.NA])
def test_numpy_nulls_survive(missing):
    for dtype in object, numpy.dtypes.StringDType(na_object=missing) if HAS_STRING_DTYPE else object:
        result = upper(numpy.array(["a", missing], dtype))
        assert result.dtype == dtype
        assert result[0] == "A"
        assert result[1] is missing


def test_a_masked_array_keeps_its_mask():
    assert upper(numpy.ma.array([["a", "b"]], mask=[[False, True]])).tolist() == [["A", None]]


@pytest.mark.parametrize("mode", ["full", "ascii"])
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_slice_of_a_pyarrow_array(layout, mode):
    array, wanted = pyarrow.array(TEXTS, layout), upper(TEXTS, mode)
    for start in range(len(TEXTS)):
        for stop in range(start, len(TEXTS) + 1):
            result = upper(array[start:stop], mode)
            result.validate(full=True)
            assert result.type == layout
            assert result.to_pylist() == wanted[start:stop]


@pytest.mark.parametrize("mode", ["full", "ascii"])
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize("chunks", [[], [[]], [[None]], [["a"], [], [None, "b"]]])
def test_a_chunked_array_stays_one(layout, chunks, mode):
    result = upper(pyarrow.chunked_array(chunks, layout), mode)
    assert isinstance(result, pyarrow.ChunkedArray)
    assert result.type == layout
    assert result.to_pylist() == [text and text.upper() for chunk in chunks for text in chunk]


def test_bytes_under_a_null_are_not_read_as_text():
    _, offsets, data = pyarrow.array([b"a", b"\xff", b"b"]).buffers()
    array = pyarrow.Array.from_buffers(pyarrow.string(), 3, [pyarrow.py_buffer(b"\5"), offsets, data])
    assert upper(array).to_pylist() == ["A", None, "B"]


def test_results_too_long_for_narrow_offsets_are_split_or_widened(monkeypatch):
    monkeypatch.setattr(_kernel, "MAX_NARROW", 40)
    chunked, single = upper(pyarrow.chunked_array([TEXTS])), upper(pyarrow.array(TEXTS))
    views = upper(pyarrow.array(TEXTS, pyarrow.string_view()))
    assert [chunked.type, single.type, views.type] == LAYOUTS
    assert chunked.num_chunks > 4
    assert chunked.to_pylist() == single.to_pylist() == views.to_pylist() == UPPER
    with pytest.raises(ValueError, match=r"row 1 passes 2 GiB\. Cast"):
        upper(pyarrow.chunked_array([["a", "b" * 41]]))


def test_threads_give_the_result_of_one():
    array = pyarrow.array(TEXTS * 5000)
    assert upper(array, threads=3).to_pylist() == UPPER * 5000


def test_a_polars_series_keeps_its_name():
    result = upper(polars.Series("title", TEXTS).filter([True, True, False, True, True, True] * 4))
    assert (result.name, result.dtype) == ("title", polars.String)
    assert result.to_list() == [text for text in UPPER if text != ""]


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_a_dictionary_column_stays_one(layout):
    coded = pyarrow.array(["a", "A", None, "b"]).dictionary_encode()
    column = pyarrow.DictionaryArray.from_arrays(coded.indices.cast("int8"), coded.dictionary.cast(layout))
    result = upper(column)
    assert (result.type, result.dictionary.to_pylist()) == (column.type, ["A", "B"])
    assert result.indices.to_pylist() == [0, 0, None, 1]
    assert nanoarrow.c_array(result).length == 4  # it can be exported


def test_dictionaries_of_chunks_may_outgrow_their_indices():
    kind = pyarrow.dictionary(pyarrow.int8(), pyarrow.string())
    chunks = [[f"{letter}{row}" for row in range(100)] for letter in "ab"]
    result = upper(pyarrow.chunked_array([pyarrow.array(chunk, kind) for chunk in chunks]))
    assert result.to_pylist() == upper(chunks[0] + chunks[1])


@pytest.mark.parametrize("dtype", [polars.Categorical, polars.Enum(["a", "b"])])
def test_polars_categories_are_found_anew(dtype):
    result = upper(polars.Series("title", ["b", None, "a"], dtype))
    assert (result.name, result.dtype, result.to_list()) == ("title", polars.Categorical, ["B", None, "A"])


def test_another_arrow_producer_gets_a_nanoarrow_array():
    assert upper(nanoarrow.Array(TEXTS, nanoarrow.string())).to_pylist() == UPPER


@pytest.mark.parametrize(
    "dtype",
    [object, "str", "string[python]", "string[pyarrow]", pandas.ArrowDtype(pyarrow.string()), "category"],
)
def test_pandas_keeps_its_index_name_and_dtype(dtype):
    def series(texts):
        return pandas.Series(texts, range(100, 100 + len(texts)), dtype, "title")

    pandas.testing.assert_series_equal(upper(series(TEXTS)), series(UPPER))
    pandas.testing.assert_index_equal(upper(pandas.Index(series(TEXTS))), pandas.Index(series(UPPER)))
    pandas.testing.assert_extension_array_equal(upper(series(TEXTS).array), series(UPPER).array)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["a", 1], "row 1 is int, not str"),
        ([["a"], ["b", b"c"]], r"row \[1, 1\] is bytes"),
        (b"abc", "not bytes"),
        ({"a": "b"}, "not dict"),
        (None, "not NoneType"),
        (numpy.array([b"a"]), "numpy.strings.decode"),
        (numpy.array([1]), "holds int64"),
        (pandas.Series([1, 2]), "row 0 is int"),
        (pyarrow.array([1]), "Arrow int64"),
        (pyarrow.table({"a": ["b"]}), "one column"),
    ],
)
def test_what_is_not_text_is_named(texts, message):
    with pytest.raises(TypeError, match=message):
        lower(texts)


def test_a_list_that_contains_itself_is_refused():
    endless = ["a"]
    endless.append(endless)
    with pytest.raises(ValueError, match="contain itself"):
        lower(endless)


def test_no_python_object_is_leaked():
    inputs = ["É", ["a", ["É", None]], numpy.array(["É"]), pyarrow.array(["É", None])]

    def work():
        for _ in range(500):
            list(map(lower, inputs))
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = work()
        assert work() - before < 5000
    finally:
        tracemalloc.stop()
