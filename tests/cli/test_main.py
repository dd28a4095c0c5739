import pytest

import wordsaw
from wordsaw.advice import respelled
from wordsaw.cli.main import COMMANDS, main
from wordsaw.cli.parser import Parser


def shown_by(arguments, capsys):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    return stop.value.code, *capsys.readouterr()


def test_the_overview_lists_every_command_and_the_version(capsys):
    status, overview, _ = shown_by([], capsys)
    assert status == 0 and all(name in overview for name in COMMANDS)
    assert shown_by(["--version"], capsys) == (0, f"wordsaw {wordsaw.__version__}\n", "")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_that_fits_80_columns(name, capsys):
    status, text, _ = shown_by([name, "--help"], capsys)
    assert status == 0 and text.startswith(f"usage: wordsaw {name}")
    assert [line for line in text.splitlines() if len(line) > 80] == []


@pytest.mark.parametrize("arguments", [["nonsense"], ["tokenize", "--nonsense"], ["tokenize", "--threads=0"]])
def test_a_wrong_command_line_gets_one_line_and_status_2(arguments, capsys):
    status, output, error = shown_by(arguments, capsys)
    assert (status, output, error.count("\n")) == (2, "", 1) and "--help" in error


def test_an_error_is_one_line_that_cannot_command_the_terminal(capsys):
    assert main(["tokenize", "--file", "no\x1b[2Jfile"]) == 1
    assert capsys.readouterr().err.endswith("wordsaw tokenize: no\\u001b[2Jfile: No such file or directory\n")


def test_the_traceback_is_there_on_request(monkeypatch):
    monkeypatch.setenv("WORDSAW_TRACEBACK", "1")
    with pytest.raises(FileNotFoundError):
        main(["tokenize", "--file", "missing"])


def test_options_may_follow_texts_and_two_dashes_end_them(capsys):
    main(["tokenize", "a", "--pieces", "b", "--no-special-tokens"])
    main(["tokenize", "--pieces", "--no-special-tokens", "--", "--json"])
    assert capsys.readouterr().out == "a\nb\n- - j ##son\n"


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("tokenise", "Did you mean tokenize?"),
        ("fill_mask", "Did you mean fill-mask?"),
        ("--verison", "Did you mean --version?"),
        ("encode --modle=x", "Did you mean --model?"),
        ("case --mode asci", "Did you mean ascii?"),
        ("case --mode x", "Choose from full, simple, ascii."),
        ("case --encoding base64", "such as utf-16"),
    ],
)
def test_a_typo_gets_a_suggestion(line, advice, capsys):
    status, _, error = shown_by(line.split(), capsys)
    assert status == 2 and advice in error


@pytest.mark.parametrize(
    ("python", "command"),
    [
        ("Pass header_line=0, or state header_line=.", "Pass --header-line 0, or state --header-line."),
        ("Pass do_lower_case=False or do_lower_case=True.", "Pass --no-lower-case or --lower-case."),
        ("Raise header_line. Or pass delimiter=';'.", "Raise --header-line. Or pass --delimiter ';'."),
        ("a/header_line=3/b.txt, header_line.csv: 'header_line', the delimiter, other_option=1", None),
    ],
)
def test_advice_is_given_in_the_commands_spelling(python, command):
    parser = Parser("wordsaw", None)
    for option in ("--header-line", "--delimiter", "--lower-case", "--no-lower-case"):
        parser.add_argument(option)
    assert respelled(python, parser.spell) == (command or python)


@pytest.mark.parametrize("name", ["case", "segment", "tokenize"])
def test_what_is_drawn_into_a_pipe_cannot_command_a_terminal(name, capsys):
    assert main([name, "--draw", "☃\x1b[2J\x9b\u202e"]) == 0
    assert not set(capsys.readouterr().out) & set("\x1b\x9b\u202e")


@pytest.mark.parametrize("line", ["case", "segment", "segment --into basic --keep-whitespace", "tokenize"])
def test_a_text_with_line_ends_gives_one_line(line, capsys):
    assert main([*line.split(), "a\nb\r\nc\rd", "e"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 2
