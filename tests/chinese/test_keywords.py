"""Keywords have jieba's order and weights, and their files are read as people save them."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.chinese.jieba_reference import Reference, TaggerReference, assert_same_keywords
from wordsaw import Segmenter
from wordsaw.chinese import Idf, read_stop_words
from wordsaw.chinese.keywords import shipped_idf_values

TEXT = "线程是程序执行时的最小单位，它是进程的一个执行流，一个进程可以由很多个线程组成"
PARTS = [
    "线程",
    "进程",
    "执行",
    "组成",
    "单位",
    "李明",
    "我们",
    "The",
    "Python",
    "2024",
    "，",
    " ",
    "\r\n",
    "...",
]
IDF = "线程 4.5\n进程 9\nNew York 1e1\n单位 2.25\n"


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "words.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def test_the_weights_that_jieba_gives():
    assert Segmenter().keywords(TEXT, 3) == [
        ("线程", 1.8391950004461537),
        ("程序执行", 1.0159638824153847),
        ("进程", 1.0039110575338461),
    ]
    assert Segmenter().keywords(TEXT, 3, "textrank") == [
        ("进程", 1.0),
        ("线程", 0.8515828307965239),
        ("程序执行", 0.7762823938107556),
    ]


@pytest.fixture(scope="module")
def reference():
    return TaggerReference(Reference())


@pytest.mark.slow
@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join))
def test_any_words_get_jiebas_weights_and_order(reference, text):
    assert_same_keywords(Segmenter(), reference, text)


@pytest.mark.slow
def test_every_idf_is_jiebas():
    from jieba.analyse import default_tfidf

    assert shipped_idf_values() == default_tfidf.idf_freq


def test_options_belong_to_the_call():
    segmenter, idf = Segmenter(), Idf({"单位": 100, "线程": 0, "进程": 1})
    options = [
        {},
        {"idf": idf},
        {"stop_words": ["线程"]},
        {"tags": ["v"]},
        {"method": "textrank", "tags": {"n"}},
    ]
    expected = [segmenter.keywords(TEXT, **each) for each in options]
    assert [found[0][0] for found in expected[:4]] == ["线程", "单位", "程序执行", "执行"]
    assert expected[1][-1] == ("线程", 0.0)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda each: segmenter.keywords(TEXT, **each), options * 100)) == expected * 100


def test_a_column_has_the_keywords_of_each_text():
    rows = Segmenter().keywords_batch(pyarrow.array([TEXT, None, ""]), 2, "textrank")
    expected = Segmenter().keywords(TEXT, 2, "textrank")
    assert rows.to_list() == pickle.loads(pickle.dumps(rows)).to_list() == [expected, None, []]
    assert list(zip(rows.words[0], rows.weights, strict=True)) == expected
    assert pyarrow.array(rows).to_pylist()[0] == [
        {"word": word, "weight": weight} for word, weight in expected
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top_k": 0}, "top_k must be at least 1"),
        ({"method": "rake"}, "method must be one of"),
        ({"tags": "nt"}, r"such as \['nt'\]"),
        ({"stop_words": "stop.txt"}, "stop_words must be a collection"),
        ({"idf": "idf.txt"}, r"Idf\.read"),
        ({"method": "textrank", "idf": Idf({"a": 1})}, "TextRank uses no IDF"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Segmenter().keywords(TEXT, **options)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \t\n\n"])
def test_variants_read_like_the_clean_files(file, end):
    assert read_stop_words(file("\ufeff我们\n,\nNew York".replace("\n", end))) == {"我们", ",", "New York"}
    for content in (IDF, IDF.replace(" 4", "\t4"), '"线程","4.5"\n进程;9\n' + IDF[IDF.index("New") :]):
        idf = Idf.read(file("\ufeff" + content.replace("\n", end)))
        assert (idf.values, idf.median) == ({"线程": 4.5, "进程": 9, "New York": 10, "单位": 2.25}, 9)


@pytest.mark.parametrize(
    "line", ["北京", "北京 high", "北京 nan", "北京 4,5", "北京,4,5", "北京\t3\t4", "北京 3 4", "a\0 1"]
)
def test_a_bad_line_of_an_idf_file_is_named(file, line):
    with pytest.raises(ValueError, match=r"words\.txt, line 3: "):
        Idf.read(file(f"线程 4.5\r\n\r\n{line}\r\n进程 9"))


@pytest.mark.parametrize("line", ["我们\t35", "我们,你们,他们,它们", "a\0b\0"])
def test_a_bad_line_of_stop_words_is_named(file, line):
    with pytest.raises(ValueError, match=r"words\.txt, line 2: "):
        read_stop_words(file(f"的\n{line}\n"))


@pytest.mark.parametrize("read", [Idf.read, read_stop_words])
def test_another_encoding_is_named_with_its_line(file, read):
    with pytest.raises(ValueError, match=r"words\.txt is not UTF-8 at line 2"):
        read(file("a 1\r\n北京 5\n".encode("gbk")))


def test_an_empty_idf_file_is_refused(file):
    with pytest.raises(ValueError, match=r"words\.txt has no words"):
        Idf.read(file("\n"))
