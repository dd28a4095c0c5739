from collections.abc import Generator
from typing import assert_type

import wordsaw.jieba as jieba
import wordsaw.jieba.analyse as analyse
import wordsaw.jieba.posseg as pseg
from wordsaw import Segmenter
from wordsaw.chinese import Idf, read_stop_words


def words(seg: Segmenter) -> None:
    assert_type(seg.lcut("北京"), list[str])
    assert_type(seg("北京"), list[str])
    assert_type(jieba.cut("北京"), Generator[str, None, None])
    assert_type(list(seg.tokenize("北京")), list[tuple[str, int, int]])
    assert_type(seg.cut_batch(["北京"])[0], list[str])
    assert_type(seg.cut_batch(["北京"], spans=True)[0], list[tuple[str, int, int]])
    assert_type(seg.cut_batch(["北京"], spans=True).spans[0], list[tuple[int, int]])
    assert_type(seg.suggest_freq("北京"), int)


def tags(seg: Segmenter) -> None:
    assert_type(seg.tag("北京"), list[tuple[str, str]])
    assert_type(seg.tag_batch(["北京"])[0], list[tuple[str, str]])
    assert_type(seg.tag_batch(["北京"]).tags[0], list[str])
    assert_type(pseg.lcut("北京")[0].flag, str)
    assert_type(jieba.posseg.lcut("北京")[0].word, str)
    for word, flag in pseg.cut("北京"):
        assert_type((word, flag), tuple[str, str])


def keywords(seg: Segmenter) -> None:
    found = seg.keywords("北京", idf=Idf.read("idf.txt"), stop_words=read_stop_words("stop.txt"))
    assert_type(found, list[tuple[str, float]])
    assert_type(seg.keywords_batch(["北京"])[0], list[tuple[str, float]])
    assert_type(analyse.extract_tags("北京"), list[str])
    assert_type(analyse.textrank("北京", withWeight=True), list[tuple[str, float]])
    assert_type(analyse.TFIDF().extract_tags("北京"), list[str])
    assert_type(analyse.TextRank().textrank("北京"), list[str])


def a_misspelling_is_an_error(seg: Segmenter) -> None:
    seg.keywords("北京", method="text_rank")  # type: ignore[arg-type]
    jieba.lcutt("北京")  # type: ignore[attr-defined]
