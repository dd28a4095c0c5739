"""The tagger gives jieba's words and tags."""

import io
import json
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pyarrow
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.chinese.jieba_reference import Reference, TaggerReference, assert_same_tags
from wordsaw import Segmenter, TextDataset

# jieba's own results for texts on which it is slow.
CASES = [json.loads(line) for line in (Path(__file__).parent / "tag_cases.jsonl").read_bytes().splitlines()]
SENTENCE = "小明2024年在杭研用iPhone花了3.5%的钱\r\n"
SMALL = "中 50 f\n国 20 n\n中国 30 ns\n中国人民 2 nt\n人a 7 own\na1 3 eng\n1% 9 q\n· 9 w\n杭研 0 j\n"


@pytest.fixture(scope="module")
def reference():
    return TaggerReference(Reference())


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_recorded_case(case):
    expected = [tuple(each) for each in case["tags"]]
    assert Segmenter().tag(case["text"]) == Segmenter().tag_batch([case["text"]])[0] == expected


@pytest.mark.slow
def test_the_recorded_cases_are_jiebas(reference):
    assert [list(map(list, reference.cut(case["text"]))) for case in CASES] == [
        case["tags"] for case in CASES
    ]


@pytest.mark.slow
def test_every_tag_is_jiebas(reference):
    assert dict(Segmenter().word_tag_tab) == reference.tagger.word_tag_tab


@pytest.mark.slow
@given(st.lists(st.text("aB12.%-+#_ 中了\r\n😀"), max_size=3))
@example(["2024", "5", "a", "1.2.3a.4", "a1.5", "+.+", "C++", "5%", "a-b"])
def test_letters_digits_and_symbols(reference, texts):
    assert_same_tags(Segmenter(), reference, texts)


@pytest.mark.slow
def test_runs_of_words_and_rare_characters(reference):
    generator = random.Random(0)
    parts = generator.sample(list(reference.reference.FREQ), 600) + list(map(chr, range(0x4E00, 0x9FD6, 53)))
    generator.shuffle(parts)
    assert_same_tags(
        Segmenter(), reference, ["".join(parts[at : at + 20]) for at in range(0, len(parts), 20)]
    )


@pytest.mark.slow
@pytest.mark.parametrize("filler", ["，", "\r\n", "a", "%", "好-", "1."])
def test_nothing_changes_where_a_long_text_is_divided(reference, filler):
    texts = [(filler * 1024)[:length] + "\r\n，北京 5%ab" for length in range(1021, 1025)]
    assert_same_tags(Segmenter(), reference, texts)


@pytest.mark.slow
@settings(max_examples=200)
@given(
    st.lists(
        st.tuples(
            st.text("中国人杭研a1%·", min_size=1, max_size=3),
            st.sampled_from([None, 0, 1, 90]),
            st.sampled_from([None, "n", "a_very_long_tag"]),
        ),
        max_size=6,
    ),
    st.data(),
)
def test_any_edits_give_jiebas_tags(edits, data):
    segmenter, reference = Segmenter(io.StringIO(SMALL)), Reference(SMALL)
    for edit in edits:
        segmenter.add_word(*edit)
        reference.add_word(*edit)
    assert segmenter.user_word_tag_tab == reference.user_word_tag_tab
    text = "".join(data.draw(st.lists(st.sampled_from([*"中国人民a1%· ", *(edit[0] for edit in edits)]))))
    tagger = TaggerReference(reference)
    for each in (segmenter, pickle.loads(pickle.dumps(segmenter))):
        assert_same_tags(each, tagger, [text])


def test_a_word_keeps_its_tag_until_it_gets_another():
    segmenter = Segmenter()
    segmenter.del_word("北京")
    segmenter.load_userdict(["北京 90000", "云原生", "大学 9000 school", "I/O口 nz"])
    assert segmenter.tag("北京，云原生，大学I/O口")[::2] == [
        ("北京", "ns"),
        ("云原生", "x"),
        ("大学", "school"),
    ]
    assert segmenter.tag("I/O口") == [("I/O口", "nz")]
    assert segmenter.user_word_tag_tab == {"大学": "school", "I/O口": "nz"}
    assert Segmenter().tag("大学") == [("大学", "n")]


def test_a_tag_may_be_set_through_the_tables():
    segmenter = Segmenter()
    segmenter.word_tag_tab["北京"] = segmenter.user_word_tag_tab["爱"] = "mine"
    assert segmenter.tag("爱北京") == [("爱", "mine"), ("北京", "mine")]
    assert (segmenter.total, segmenter.word_tag_tab["我"]) == (Segmenter().total, "r")
    segmenter.user_word_tag_tab.clear()
    assert not segmenter.user_word_tag_tab


def test_a_main_dictionary_without_any_tags_has_jiebas():
    assert Segmenter(["北京 5", "杭研 5"]).tag("北京杭研") == [("北京", "ns"), ("杭研", "x")]
    assert Segmenter(["北京 5", "杭研 5 j"]).tag("北京杭研") == [("北京", "x"), ("杭研", "j")]


def test_there_may_be_more_tags_than_words_in_a_text():
    segmenter = Segmenter()
    segmenter.load_userdict([f"w{number} 9 T{number}" for number in range(70_000)])
    assert segmenter.tag_batch(["w69999"])[0] == segmenter.tag("w69999") == [("w69999", "T69999")]


@pytest.mark.parametrize("convert", [list, pyarrow.array, lambda texts: numpy.array(texts, object)])
def test_columns_keep_the_order_of_rows_and_nulls(convert):
    segmenter = Segmenter()
    texts = [None if row % 7 == 0 else f"{row}{SENTENCE}" * (row % 3) for row in range(3000)]
    expected = [None if text is None else segmenter.tag(text) for text in texts]
    tagged = segmenter.tag_batch(convert(texts), threads=3)
    assert tagged.to_list() == list(tagged) == pickle.loads(pickle.dumps(tagged)).to_list() == expected
    assert tagged.tags[1] == [tag for _, tag in expected[1]]
    assert pyarrow.array(tagged).to_pylist() == [
        row and [{"word": word, "tag": tag} for word, tag in row] for row in expected
    ]


def test_no_rows_give_no_rows():
    for rows in (
        Segmenter().tag_batch([]),
        Segmenter().keywords_batch([]),
        Segmenter().cut_batch([], spans=True),
    ):
        assert rows.to_list() == pyarrow.array(rows).to_pylist() == []


@pytest.mark.parametrize("method", ["tag", "keywords"])
def test_a_dataset_gives_the_same_tuples(tmp_path, method):
    texts = [f"{number}{SENTENCE.strip()}" for number in range(9)]
    (tmp_path / "a.txt").write_text("\n".join(texts), "utf-8")
    function = getattr(Segmenter(), method)
    mapped = TextDataset(tmp_path / "a.txt").map(function)
    assert [row["text"] for row in mapped] == list(map(function, texts))
    assert sorted(row["text"] for row in mapped.shuffle(seed=0)) == sorted(map(function, texts))


def test_threads_tag_while_another_adds_tags():
    segmenter = Segmenter(io.StringIO(SMALL))

    def work(thread):
        for number in range(100):
            segmenter.add_word(f"x{thread}y{number}", 5, f"t{thread}-{number}")
            tagged = segmenter.tag_batch([f"中国x{thread}y{number}"] * 20)
            assert tagged.tags.to_list() == [["ns", f"t{thread}-{number}"]] * 20

    with ThreadPoolExecutor(8) as pool:
        assert len(list(pool.map(work, range(8)))) == 8


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory as Linux reports it")
@pytest.mark.parametrize("character", ["丂", "這", "a", "%"])
def test_a_megabyte_of_one_character_ends_in_bounded_memory(character):
    """Quadratic work would take hours."""
    code = (
        f"import re, wordsaw; text = {character!r} * (10**6 // {len(character.encode())})\n"
        "assert ''.join(word for word, _ in wordsaw.Segmenter().tag(text)) == text\n"
        "print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code])) < 200_000
