"""`wordsaw.jieba` has the names and the behaviour that programs for jieba rely on."""

import copy
import logging
import pickle
from types import GeneratorType, SimpleNamespace

import pytest

import wordsaw.jieba as jieba
import wordsaw.jieba.analyse as analyse
import wordsaw.jieba.posseg as pseg
from wordsaw.jieba.posseg import pair

TEXT = "线程是程序执行时的最小单位，它是进程的一个执行流，一个进程可以由很多个线程组成"


@pytest.fixture(autouse=True)
def shared_state(monkeypatch):
    monkeypatch.setattr(jieba.dt, "_words", jieba.dt._words)
    for extractor in (analyse.default_tfidf, analyse.default_textrank):
        monkeypatch.setattr(
            extractor, "__dict__", {**vars(extractor), "stop_words": set(extractor.stop_words)}
        )


@pytest.mark.parametrize("name", ["cut", "cut_for_search", "tokenize"])
def test_cutting_gives_a_generator_that_starts_when_it_is_read(name):
    words = getattr(jieba, name)("北京云原生")
    jieba.add_word("北京云原生")
    assert isinstance(words, GeneratorType)
    assert "北京云原生" in str(list(words))


def test_posseg_shares_the_words_of_the_module():
    jieba.add_word("云原生", tag="nz")
    assert isinstance(pseg.cut(""), GeneratorType)
    assert (
        list(pseg.cut("用云原生")) == jieba.posseg.lcut("用云原生") == [pair("用", "p"), pair("云原生", "nz")]
    )
    assert pseg.lcut("2024") == [pair("2024", "m")]
    assert pseg.lcut("2024", HMM=False) == [pair("2024", "eng")]
    assert pseg.dt.word_tag_tab["云原生"] == "nz"


def test_a_tagger_may_have_a_tokenizer_of_its_own():
    tagger = pseg.POSTokenizer()
    tagger.add_word("云原生", tag="nz")
    assert pickle.loads(pickle.dumps(tagger)).lcut("云原生") == [pair("云原生", "nz")] != pseg.lcut("云原生")
    assert pseg.POSTokenizer(tagger.tokenizer).lcut("云原生") == [pair("云原生", "nz")]
    with pytest.raises(NotImplementedError, match="gives no tags"):
        tagger.tokenize("北京")


def test_a_pair_is_jiebas():
    (tagged,) = pseg.lcut("北京")
    assert (str(tagged), repr(tagged), tuple(tagged)) == ("北京/ns", "pair('北京', 'ns')", ("北京", "ns"))
    assert tagged.encode("gbk") == "北京/ns".encode("gbk")
    assert tagged != ("北京", "ns") and tagged != pair("北京", "n")
    assert {tagged, copy.copy(tagged), pickle.loads(pickle.dumps(tagged))} == {pair("北京", "ns")}
    assert sorted([tagged, pair("a", "z")])[0] == pair("a", "z")
    tagged.flag = "place"
    assert [str(tagged), *map(str, pseg.cut("北京"))] == ["北京/place", "北京/ns"]


@pytest.mark.slow
@pytest.mark.parametrize("function", ["extract_tags", "textrank"])
@pytest.mark.parametrize("top", [None, 0, 3, -2])
@pytest.mark.parametrize("tags", [(), "nv", ["n", "v", "m"]])
@pytest.mark.filterwarnings("ignore")
def test_keywords_take_jiebas_options(function, top, tags):
    reference = pytest.importorskip("jieba.analyse")
    for weights, flags in [(False, False), (False, True), (True, False), (True, True)]:
        arguments = TEXT, top, weights, tags, flags
        assert repr(getattr(analyse, function)(*arguments)) == repr(getattr(reference, function)(*arguments))


def test_stop_words_are_added_and_an_idf_file_replaces(tmp_path):
    analyse.set_stop_words(["线程"])
    analyse.set_stop_words(["进程"])
    assert not {"线程", "进程", "the"} & {*analyse.extract_tags(f"the {TEXT}"), *analyse.textrank(TEXT)}
    assert analyse.TFIDF().extract_tags(TEXT, 1) == ["线程"]
    (tmp_path / "idf.txt").write_text("单位 99\n一个 1\n可以 2\n", "utf-8")
    analyse.set_idf_path(tmp_path / "idf.txt")
    assert (
        analyse.extract_tags(TEXT, 1) == analyse.TFIDF(tmp_path / "idf.txt").extract_tags(TEXT, 1) == ["单位"]
    )


@pytest.mark.slow
def test_the_attributes_of_an_extractor_take_effect():
    extractor = analyse.TFIDF()
    assert extractor.median_idf == 11.9547675029
    extractor.idf_freq["单位"] = 999
    assert extractor.extract_tags(TEXT, 1) == ["单位"]
    extractor.tokenizer = SimpleNamespace(cut=lambda text: iter(text.split("，")))
    assert extractor.extract_tags(TEXT) == TEXT.split("，")
    ranker = analyse.TextRank()
    ranker.span = 1
    assert ranker.textrank(TEXT) == []


@pytest.mark.slow
def test_the_dictionary_file_has_jiebas_lines():
    reference = pytest.importorskip("jieba")
    with jieba.get_dict_file() as ours, reference.get_dict_file() as theirs:
        assert set(ours.read().splitlines()) == set(theirs.read().splitlines())


def test_the_names_that_programs_set_up_jieba_with():
    assert jieba.default_logger is logging.getLogger("jieba")
    assert jieba.dt.initialized
    assert jieba.strdecode("北京".encode()) == "北京"
    assert jieba.Tokenizer(["北京 5 ns"]).get_dict_file().read() == "北京 5 ns\n".encode()


def test_what_is_left_out_says_so():
    with pytest.raises(NotImplementedError, match="Paddle"):
        jieba.enable_paddle()
    with pytest.raises(ImportError, match="Whoosh"):
        from wordsaw.jieba.analyse import ChineseAnalyzer
    with pytest.raises(ImportError, match="Whoosh"):
        from wordsaw.jieba.analyse.analyzer import ChineseAnalyzer  # noqa: F401
