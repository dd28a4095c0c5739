"""Dictionary files, as people save them."""

import io
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.chinese.jieba_reference import Reference, assert_same_words
from wordsaw import Segmenter

CLEAN = "云计算 5 n\n李小福 2\n创新办 i\n星河计划\nEdu Trust认证 2000 nz\n"
MAIN = "北京 10 ns\n大学 5\n北京 20 ns\nγ射线 3 n\n北 1\n"


def loaded(source):
    segmenter = Segmenter()
    segmenter.load_userdict(source)
    return segmenter


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "words.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n\n\t\t\n "),
        CLEAN.rstrip(),
        "云计算\t5\tn\n李小福\t2\t\n创新办\t\ti\n星河计划\t\t\nEdu Trust认证\t2000\tnz\n",
        "云计算   5  n\n李小福\u30002\n创新办\xa0i\n\ufeff星河计划\nEdu Trust认证 \t 2000 nz\n",
        "云计算 n 5\n李小福 2\n创新办 i\n星河计划\nEdu Trust认证 nz 2000\n",
        "云计算,5,n\n李小福,2,\n创新办,,i\n星河计划,,\nEdu Trust认证,2000,nz\n,,\n",
        "云计算; 5; n\n李小福;2\n创新办;i\n星河计划\nEdu Trust认证; 2000; nz\n",
        "云计算，5，n\n李小福|2\n创新办，i\n星河计划\nEdu Trust认证,nz,2000\n",
        '"云计算","5","n"\n"李小福"\t"2"\n"创新办" i\n"星河计划"\n"Edu Trust认证",2000,nz\n',
        "云计算\t5.0\tn\n李小福,2.0\n创新办\t\ti\n星河计划\nEdu Trust认证 ２０００ nz\n",
    ],
    ids=[
        "BOM",
        "CRLF",
        "CR",
        "blank",
        "unended",
        "tabs",
        "spaces",
        "tag first",
        "commas",
        "semicolons",
        "others",
        "quotes",
        "numbers",
    ],
)
@pytest.mark.filterwarnings("error")
def test_variants_read_like_the_clean_file(file, content):
    assert pickle.dumps(loaded(file(content))) == pickle.dumps(loaded(file(CLEAN)))


def test_any_source_reads_like_a_path(file):
    path = file("\ufeff" + CLEAN)
    expected = pickle.dumps(loaded(path))
    with path.open("rb") as binary, path.open(encoding="utf-8") as text:
        sources = [str(path), binary, text, CLEAN.splitlines(), iter(CLEAN.encode().splitlines(True))]
        assert [pickle.dumps(loaded(source)) for source in sources] == [expected] * 5


@given(
    st.lists(
        st.tuples(
            st.text("北京大学a1.+", min_size=1, max_size=4),
            st.sampled_from(["", " 0", " 7", " 0300"]),
            st.sampled_from(["", " n", " custom"]),
        )
    )
)
def test_clean_lines_give_jiebas_dictionary(lines):
    content = "\n".join(map("".join, lines))
    segmenter, reference = Segmenter(io.StringIO(MAIN)), Reference(MAIN)
    segmenter.load_userdict(io.StringIO(content))
    reference.load_userdict(io.StringIO(content))
    assert (dict(segmenter.FREQ), segmenter.total) == (reference.FREQ, reference.total)
    assert segmenter.user_word_tag_tab == reference.user_word_tag_tab


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("new york 5", "new york"),
        ("Web 2.0 10", "Web 2.0"),
        ("log in 5", "log in"),
        ("Apple TV", "Apple TV"),
        ("hello,world", "hello,world"),
        ("2,4-二硝基苯酚 10 n", "2,4-二硝基苯酚"),
        ("benzene-1,2-diol", "benzene-1,2-diol"),
        ("云计算,5 10", "云计算,5"),
        ("工业 4.0 10", "工业 4.0"),
        ("1,000", "1,000"),
        ("好好学习，天天向上 i", "好好学习，天天向上"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_words_with_spaces_and_symbols(line, word):
    assert loaded([line]).lcut(f"和{word}和") == ["和", word, "和"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("line", "frequency", "tag"),
    [
        ("iPhone15 10 PRODUCT", 10, "PRODUCT"),
        ("iPhone15 10 brand_2", 10, "brand_2"),
        ("iPhone15,10,Product", 10, "Product"),
        ("iPhone15\t10\t产品", 10, "产品"),
        ("iPhone15\tPRODUCT", 1, "PRODUCT"),
        ("iPhone15,nz", 1, "nz"),
    ],
)
def test_a_tag_need_not_be_one_of_jiebas(line, frequency, tag):
    segmenter = loaded([line])
    assert (segmenter.FREQ["iPhone15"], segmenter.tag("买iPhone15")[1]) == (frequency, ("iPhone15", tag))


@pytest.mark.parametrize(
    "fields",
    [
        " 5.0",
        " -5",
        " 44l0",
        "\t4410x",
        "\t1,000",
        " 1,000",
        ",5O",
        ",1.5",
        " 1e3",
        " " + "9" * 23,
        "\t" + "9" * 23,
    ],
)
@pytest.mark.parametrize("tag", ["", "nz"])
def test_a_word_with_a_mistyped_frequency_is_added_without_it(file, fields, tag):
    with pytest.warns(UserWarning, match=r"words\.txt, line 3: added .*'云计算'") as caught:
        segmenter = loaded(
            file(f"李小福 2 nr\r\n\r\n云计算{fields}{fields[0] + tag if tag else ''}\r\n星河计划")
        )
    clean = loaded(["李小福 2 nr", f"云计算 {tag}", "星河计划"])
    assert segmenter.tag("李小福的云计算星河计划") == clean.tag("李小福的云计算星河计划")
    assert segmenter.FREQ["云计算"] == clean.FREQ["云计算"]
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("line", ["杭研,NaN,n", "杭研;#N/A;n", "杭研\tabout 5\tn"])
def test_a_row_whose_frequency_is_no_number_keeps_its_word_and_tag(line):
    with pytest.warns(UserWarning, match="line 1: added '杭研' without"):
        assert loaded([line]).tag("杭研", HMM=False) == [("杭研", "n")]


def test_a_line_with_two_readings_gives_both():
    with pytest.warns(UserWarning, match="line 1: added both '杭研 14 Pro' and '杭研'.*; and 2 more"):
        segmenter = loaded(["杭研 14 Pro"] * 7)
    assert segmenter.lcut("杭研 14 Pro和杭研", HMM=False) == ["杭研 14 Pro", "和", "杭研"]


@pytest.mark.parametrize("line", ["云" * 1001, "云 " * 1001, "a\0b\0"], ids=["long", "longer", "UTF-16"])
def test_a_bad_line_is_named_and_changes_nothing(file, line):
    segmenter = loaded(["创新办 3"])
    before = pickle.dumps(segmenter)
    with pytest.raises(ValueError, match=r"words\.txt, line 3: "):
        segmenter.load_userdict(file(f"李小福 2 nr\r\n\r\n{line}\r\n星河计划"))
    assert pickle.dumps(segmenter) == before


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "big5"])
@pytest.mark.parametrize("method", ["load_userdict", "set_dictionary"])
def test_another_encoding_is_named(file, method, encoding):
    with pytest.raises(ValueError, match=r"words\.txt is not UTF-8 at line 1"):
        getattr(Segmenter(), method)(file("北京 5\n".encode(encoding)))


@pytest.mark.parametrize("content", [MAIN, "\ufeff" + MAIN.replace(" ", "\t").replace("\n", "\r\n\r\n")])
def test_a_main_dictionary_replaces_all_words(file, content):
    segmenter, reference = loaded(["大学生 900"]), Reference(MAIN)
    segmenter.set_dictionary(file(content))
    for each in (segmenter, Segmenter(file(content)), pickle.loads(pickle.dumps(segmenter))):
        assert (dict(each.FREQ), each.total) == (reference.FREQ, reference.total)
        assert_same_words(each, reference, ["北京大学生和γ射线"])


@pytest.mark.parametrize(
    ("content", "message"),
    [("北京 5\n大学\n", "line 2: expected"), ("北京 five", "line 1: expected"), ("\n", "has no word")],
)
def test_a_bad_main_dictionary_is_named_and_changes_nothing(file, content, message):
    segmenter = Segmenter()
    with pytest.raises(ValueError, match=rf"words\.txt,? {message}"):
        segmenter.set_dictionary(file(content))
    assert pickle.dumps(segmenter) == pickle.dumps(Segmenter())
