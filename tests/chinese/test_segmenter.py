"""The segmenter gives jieba's words."""

import io
import json
import os
import random
import runpy
import subprocess
import sys
from pathlib import Path

import numpy
import pyarrow
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import wordsaw.jieba
from tests.chinese.jieba_reference import Reference, assert_same_words
from wordsaw import Segmenter
from wordsaw.chinese.shipped import read_tables

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "jieba_cases.jsonl").read_bytes().splitlines()]
SENTENCE = "小明硕士毕业于中国科学院计算所，后在日本京都大学深造 v2.0%\r\n"
FRAGMENTS = [
    *"的了是在中国人不啪哈杭研盧鋂偲丂龟鿕鿖㐀𠀀😀，。é\0\ud800 \t\r\n\u3000aTC019.%+#&_-",
    *("中华人民共和国", "北京大学", "大学生", "T恤衫", "C++", "AT&T", "江南Style", "γ射线", "3.14", "\r\n"),
]


@pytest.fixture(scope="module")
def reference():
    return Reference()


def after_steps(steps):
    segmenter = Segmenter()
    for method, *arguments in steps:
        if method == "load_userdict":
            arguments = [io.BytesIO(arguments[0].encode())]
        getattr(segmenter, method)(*arguments)
    return segmenter


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_recorded_case(case):
    segmenter = after_steps(case.get("steps", []))
    after_steps(case.get("other_instance_steps", []))
    result = getattr(segmenter, case["method"])(case["input"], **case.get("options", {}))
    if case["method"] != "suggest_freq":
        result = [list(item) if case["method"] == "tokenize" else item for item in result]
    assert result == case["expected"]


@pytest.mark.slow
def test_shipped_data_is_what_its_generator_makes():
    files = runpy.run_path(str(HERE.parent.parent / "tools/make_jieba_data.py"))["files"]()
    assert len(files) == 4
    assert [name for name, tables in files.items() if read_tables(name) != tables] == []


def test_every_frequency_is_jiebas(reference):
    frequencies = Segmenter().FREQ
    assert Segmenter().total == reference.total == 60_101_967
    assert [word for word, frequency in reference.FREQ.items() if frequencies[word] != frequency] == []
    assert not any(word in frequencies for word in ("", "杭研", "中" * 2000, "😀", 5))


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS)).map("".join), max_size=4))
def test_mixed_scripts(reference, texts):
    assert_same_words(Segmenter(), reference, texts)


@given(st.text("aB12.%-+ 中"))
@example("1.2.3 1.2a.3 a%% 1.2%.3 a.%1")
def test_letters_digits_and_symbols(reference, text):
    assert_same_words(Segmenter(), reference, [text])


def test_runs_of_dictionary_words_and_rare_characters(reference):
    generator = random.Random(0)
    words = generator.sample(list(reference.FREQ), 3000) + list(map(chr, range(0x4E00, 0x9FD6, 7)))
    generator.shuffle(words)
    assert_same_words(
        Segmenter(), reference, ["".join(words[at : at + 20]) for at in range(0, len(words), 20)]
    )


@pytest.mark.parametrize("filler", ["中", "，", "\r\n", " ", "a", "好，", "1.", "T恤"])
def test_nothing_changes_where_a_long_text_is_divided(reference, filler):
    texts = [(filler * 1024)[:length] + "\r\n，，北京 \r\nab" for length in range(1021, 1025)]
    assert_same_words(Segmenter(), reference, texts)


def test_every_kind_of_character_and_white_space(reference):
    points = [*range(0x3100), *range(0x4DF0, 0x4E10), *range(0x9FC0, 0xA010), 0xD800, 0xFFFF, 0x10FFFF]
    assert_same_words(Segmenter(), reference, ["".join(map(chr, points))])


@pytest.mark.parametrize("convert", [tuple, numpy.array, pyarrow.array])
def test_columns_of_any_kind(reference, convert):
    texts = [SENTENCE, "", "abc", "café", "😀好", "a\r", "\nb", "北", "京", " ", "\0x", SENTENCE * 30]
    assert_same_words(Segmenter(), reference, texts, convert(texts))


def test_threads_keep_the_order_of_rows_and_nulls():
    texts = [None if row % 7 == 0 else f"{row}{SENTENCE}" for row in range(12_000)]
    words = Segmenter().cut_batch(texts, threads=3)
    assert pyarrow.array(words).to_pylist() == [text and Segmenter().lcut(text) for text in texts]


def test_invalid_utf8_in_arrow_names_its_row():
    column = pyarrow.array([b"ok", "北京".encode()[:-1]]).view(pyarrow.string())
    with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
        Segmenter().cut_batch(column)
    assert Segmenter().lcut("北京") == ["北京"]


@pytest.mark.parametrize("character", ["啊", "丂", "a", ".", " ", "\u0301"])
def test_a_million_of_one_character_ends(character):
    """Quadratic work would take hours."""
    text = character * 1_000_000
    assert "".join(Segmenter().lcut(text)) == text
    assert len(Segmenter().cut_batch([text], cut_all=True)) == 1


def test_spans_are_a_column_of_their_own():
    located = Segmenter().cut_batch(["😀永和服装", None, "北京"], spans=True)
    assert located.words.to_list() == [["😀", "永和", "服装"], None, ["北京"]]
    assert located.spans.to_list() == [[(0, 1), (1, 3), (3, 5)], None, [(0, 2)]]
    assert pyarrow.array(located).to_pylist()[1:] == [None, [{"word": "北京", "start": 0, "end": 2}]]


def test_bytes_are_utf8():
    assert Segmenter().lcut(SENTENCE.encode()) == Segmenter().lcut(SENTENCE)
    with pytest.raises(UnicodeDecodeError):
        Segmenter().lcut(SENTENCE.encode("gbk"))


def test_wrong_arguments_are_named():
    segmenter = Segmenter()
    with pytest.raises(TypeError, match=r"not list\. Use cut_batch"):
        segmenter.lcut(["北京"])
    with pytest.raises(TypeError, match="not NoneType"):
        segmenter.lcut(None)
    with pytest.raises(ValueError, match="not bytes"):
        list(segmenter.tokenize(b"abc"))
    with pytest.raises(ValueError, match="only one"):
        segmenter.cut_batch([], cut_all=True, search=True)
    with pytest.raises(ValueError, match="full mode has no spans"):
        segmenter.cut_batch([], cut_all=True, spans=True)


def test_module_functions_share_one_segmenter(reference, monkeypatch):
    jieba = wordsaw.jieba
    monkeypatch.setattr(jieba.dt, "_words", jieba.dt._words)
    assert list(jieba.cut(SENTENCE)) == jieba.Tokenizer()(SENTENCE) == reference.lcut(SENTENCE)
    assert list(jieba.cut_for_search(SENTENCE)) == reference.lcut_for_search(SENTENCE)
    jieba.add_word("硕士毕业", 999, "n")
    assert jieba.lcut("硕士毕业") == jieba.cut_batch(["硕士毕业"])[0] == ["硕士毕业"]
    assert (jieba.get_FREQ("硕士毕业"), jieba.get_FREQ("毕业于", -1)) == (999, -1)
    assert jieba.user_word_tag_tab == {"硕士毕业": "n"}


def test_a_new_process_loads_no_heavy_library_and_writes_no_file(tmp_path):
    code = "import sys, wordsaw.jieba as j; j.lcut('北京'); print({'numpy', 'logging'} & set(sys.modules))"
    env = {**os.environ, "TMPDIR": str(tmp_path), "HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env).strip() == b"set()"
    assert list(tmp_path.iterdir()) == []
