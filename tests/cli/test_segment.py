"""`wordsaw segment`."""

import json
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ([], "他来到了网易杭研大厦", "他 来到 了 网易 杭研 大厦"),
        (["--no-hmm", "-d", "|"], "网易杭研 A", "网易|杭|研| |A"),
        (["--mode", "full"], "清华大学", "清华 清华大学 华大 大学"),
        (["--mode", "search"], "中国科学院", "中国 科学 学院 科学院 中国科学院"),
        (["--tags"], "我爱北京 2024", "我/r 爱/v 北京/ns  /x 2024/m"),
        (["--tags", "--no-hmm", "-d", "|"], "北京2024", "北京/ns|2024/eng"),
        (["--into", "characters"], "北京 is 5€!", "北 京 is 5€!"),
        (["--into", "characters", "--sacrebleu"], "北京 is 5€!", "北 京 is 5 € !"),
        (["--into", "bleu", "-d", "|"], "北京, 3.5km!", "北|京|,|3.5km|!"),
        (["--into", "basic"], "Café北京, ok", "Café 北 京 , ok"),
        (["--into", "basic", "--lower-case", "--never-split", "A.B"], "Café A.B", "cafe A.B"),
    ],
)
def test_each_kind_of_part(command, options, text, expected):
    assert command("segment", *options, stdin=f"{text}\r\n\n{text}").stdout == f"{expected}\n\n{expected}\n"


@pytest.mark.parametrize(
    ("into", "expected"), [("words", ["北京", " ", '"']), ("characters", ["北", "京", '"'])]
)
def test_json_has_an_array_for_each_text(command, into, expected):
    lines = command("segment", "--into", into, "--json", '北京 "', "").stdout.splitlines()
    assert list(map(json.loads, lines)) == [expected, []]


def test_a_terminal_gets_slashes_and_no_control_characters(command):
    assert command("segment", "我来到\x1b", terminal=True).stdout == "我 / 来到 / \\u001b\n"


@pytest.mark.parametrize("options", [[], ["--tags"], ["--mode", "full"]])
def test_a_text_is_one_line_and_drawing_passes_no_control_character(command, options):
    shown = command("segment", "--draw", *options, "北京\n\x1b[2J\r大学", "\n好").stdout
    assert shown.count("\n") == 2
    assert not {"\x1b", "\r"} & set(shown)


def test_tags_as_json_and_not_in_another_mode(command):
    assert json.loads(command("segment", "--tags", "--json", "北京/").stdout) == [["北京", "ns"], ["/", "x"]]
    assert "have no tags" in command("segment", "--tags", "--mode", "search", "北京").stderr


def test_dictionaries(command, tmp_path):
    for name, content in {"main": "来到了 5\n", "one": "他来 1\n", "two": "网易 杭研 5\n"}.items():
        (tmp_path / name).write_text(content, "utf-8")
    options = ["--dictionary", "main", "-u", "one", "-u", "two", "--no-hmm", "-d", "|"]
    assert (
        command("segment", *options, "来到了网易 杭研他来", cwd=tmp_path).stdout == "来到了|网易 杭研|他来\n"
    )


def test_an_option_of_another_kind_is_refused(command):
    done = command("segment", "--lower-case", "北京")
    assert (done.returncode, done.stdout) == (1, "")
    assert "--lower-case applies only with --into basic" in done.stderr


def test_a_line_is_answered_before_the_input_ends():
    line = [sys.executable, "-m", "wordsaw", "segment"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write("我来到北京\n".encode())
        process.stdin.flush()
        assert process.stdout.readline().decode() == "我 来到 北京\n"
