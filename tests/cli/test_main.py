import os
import signal
import subprocess
import sys

import pytest

import wordsaw
from wordsaw.cli.main import COMMANDS, main

TOKENIZE = [sys.executable, "-m", "wordsaw", "tokenize"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and POSIX pipes")


def shown_by(arguments, capsys):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    return stop.value.code, *capsys.readouterr()


def test_the_overview_lists_every_command_and_the_version(capsys):
    status, overview, _ = shown_by([], capsys)
    assert status == 0 and all(name in overview for name in COMMANDS)
    assert shown_by(["--version"], capsys) == (0, f"wordsaw {wordsaw.__version__}\n", "")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    status, text, _ = shown_by([name, "--help"], capsys)
    assert status == 0 and text.startswith(f"usage: wordsaw {name}")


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


@posix_only
@pytest.mark.parametrize("form", [[], ["--draw"]])
def test_a_closed_pipe_ends_it_quietly(form, tmp_path):
    (tmp_path / "long.txt").write_text("many words here\n" * 100_000)
    with subprocess.Popen([*TOKENIZE, *form, "--file", tmp_path / "long.txt"], **PIPES) as process:
        process.stdout.readline()
        process.stdout.close()
        errors = [line for line in process.stderr if not line.startswith(b"Vocabulary")]
    assert (process.returncode, errors) == (141, [])


@posix_only
def test_a_line_is_answered_as_it_arrives_and_ctrl_c_is_quiet():
    def hear_ctrl_c():  # a background job inherits the signal as ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([*TOKENIZE, "--pieces"], preexec_fn=hear_ctrl_c, **PIPES) as process:
        process.stdin.write(b"Hello\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"[CLS] Hello [SEP]\n"
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_reported_once():
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*TOKENIZE, "text"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[1:] == ["wordsaw tokenize: No space left on device"]
