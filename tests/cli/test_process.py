"""The command beside a shell: closed and full streams, pipes and signals."""

import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a shell, signals and POSIX pipes")

WORDSAW = [sys.executable, "-m", "wordsaw"]
TOKENIZE = [*WORDSAW, "tokenize"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def in_shell(line, folder=None):
    script = ["sh", "-c", f'exec "$@" {line}', "sh", *WORDSAW]
    done = subprocess.run(script, capture_output=True, text=True, cwd=folder, timeout=120)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("errors", ["2>&-", "2</dev/null"])
def test_notes_that_cannot_be_written_stay_out_of_the_results(errors):
    assert in_shell(f"tokenize --ids Hello {errors}")[1] == "101 31178 102\n"
    assert in_shell(f"case --file missing {errors}")[1] == ""


@pytest.mark.parametrize(("line", "stream"), [("case A >&-", "output"), ("case <&-", "input")])
def test_a_closed_stream_gets_one_line(line, stream):
    status, _, errors = in_shell(line)
    assert (status, errors.count("\n")) == (1, 1) and f"standard {stream} is closed" in errors


@pytest.mark.parametrize("source", ["--file s.txt", "< s.txt"])
def test_the_file_that_gets_the_results_is_not_read(source, tmp_path):
    (tmp_path / "s.txt").write_text("A\n")
    status, _, errors = in_shell(f"case {source} >> s.txt", tmp_path)
    assert (status, (tmp_path / "s.txt").read_text()) == (1, "A\n") and "is also the output" in errors


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_request_to_end_removes_the_copy_of_standard_input(name, tmp_path):
    pytest.importorskip("pyarrow")
    number, env = getattr(signal, name), os.environ | {"TMPDIR": str(tmp_path)}
    line = [*WORDSAW, "stats", "--model", "unused"]
    with subprocess.Popen(
        line, env=env, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL), **PIPES
    ) as run:
        while not list(tmp_path.glob("*/*")):
            assert run.poll() is None
            time.sleep(0.01)
        run.send_signal(number)
        assert (run.wait(), run.stderr.read(), os.listdir(tmp_path)) == (128 + number, b"", [])


@pytest.mark.parametrize("form", [[], ["--draw"]])
def test_a_closed_pipe_ends_it_quietly(form, tmp_path):
    (tmp_path / "long.txt").write_text("many words here\n" * 100_000)
    with subprocess.Popen([*TOKENIZE, *form, "--file", tmp_path / "long.txt"], **PIPES) as process:
        process.stdout.readline()
        process.stdout.close()
        errors = [line for line in process.stderr if not line.startswith(b"Vocabulary")]
    assert (process.returncode, errors) == (141, [])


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
