"""`wordsaw keywords`."""

import json

from tests.conftest import without_styles
from wordsaw import Segmenter

LINES = ["线程是程序执行时的最小单位，线程属于进程", "", "Python进程可以由很多个线程组成"]
TEXT = "\n".join(LINES)


def words(text, *arguments, **options):
    return " ".join(word for word, _ in Segmenter().keywords(text, *arguments, **options))


def test_a_pipe_gets_a_line_for_each_text(command):
    assert command("keywords", "-k", 2, stdin=TEXT).stdout.splitlines() == [words(line, 2) for line in LINES]


def test_a_whole_file_is_one_text(command, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT, "utf-8")
    options = ["--whole", "--json", "--method", "textrank", "--tags", "n,a"]
    shown = command("keywords", *options, "--file", "a.txt", "-", stdin=TEXT, cwd=tmp_path).stdout
    expected = Segmenter().keywords(TEXT, method="textrank", tags=["n", "a"])
    assert expected
    assert list(map(json.loads, shown.splitlines())) == [[{"word": w, "weight": x} for w, x in expected]] * 2


def test_files_of_words(command, tmp_path):
    files = {"stop": "Python\n线程\n", "idf": "组成 9\n可以 1\n进程 2\n", "user": "很多个 1O\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-8")
    done = command("keywords", "--stop-words", "stop", "--idf", "idf", "-u", "user", LINES[2], cwd=tmp_path)
    assert done.stdout == "组成 进程 很多个 可以\n"
    assert "user, line 1: added" in done.stderr
    assert "stop, line 1: expected" in command("keywords", "--idf", "stop", "好", cwd=tmp_path).stderr


def test_a_terminal_gets_a_table(command):
    shown = without_styles(command("keywords", "-k", 2, LINES[0], "", terminal=True).stdout).splitlines()
    assert [line.split()[0] for line in shown[:2]] == words(LINES[0], 2).split()
    assert "█" * 20 in shown[0]
    assert shown[2:] == ["", "no keywords", ""]
