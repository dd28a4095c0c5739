"""Settings and fixtures for all tests."""

import os
import re
import subprocess
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile(
    "thorough", settings.get_profile("repeatable"), derandomize=False, max_examples=5000
)
settings.load_profile("repeatable")

os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")

NOT_QUICK = ("gpu", "hub", "slow", "torch")
HEAVY_LIBRARIES = ("datasets", "ray", "sentence_transformers", "torch", "transformers")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help=f"leave out tests marked {', '.join(NOT_QUICK)}")


def pytest_configure(config):
    """The quick tier sees no Hub, no cache and no heavy library, so that a test without its mark fails."""
    if config.getoption("quick"):
        wanted = [config.option.markexpr, *(f"not {mark}" for mark in NOT_QUICK)]
        config.option.markexpr = " and ".join(f"({part})" for part in wanted if part)
        cache = tempfile.TemporaryDirectory()
        config.add_cleanup(cache.cleanup)
        os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=cache.name)
        sys.modules.update(dict.fromkeys(HEAVY_LIBRARIES))  # None makes their import fail


def run_in_terminal(command, stdin=b"", env=None, **options):
    """Run `command` with a terminal of 100 columns as its standard output."""
    pty = pytest.importorskip("pty")
    import termios

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 100))
    env = {**(env or os.environ), "TERM": "xterm-256color", "COLUMNS": "100"}
    env.pop("NO_COLOR", None)
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
        source.write(stdin)
        source.seek(0)
        process = subprocess.Popen(command, stdin=source, stdout=terminal, stderr=errors, env=env, **options)
        os.close(terminal)
        shown = read_until_closed(screen)
        process.wait()
        errors.seek(0)
        return subprocess.CompletedProcess(
            command, process.returncode, shown.replace(b"\r\n", b"\n"), errors.read()
        )


def read_until_closed(screen):
    shown = bytearray()
    try:
        while part := os.read(screen, 1 << 16):
            shown += part
    except OSError:  # how Linux reports that the other end has closed
        pass
    os.close(screen)
    return bytes(shown)


def without_styles(shown):
    return re.sub(r"\x1b\[[0-9;]*m", "", shown)


@pytest.fixture
def command():
    """Run `wordsaw` in a new process. The result has `returncode`, and `stdout` and `stderr` as text."""

    def run(*arguments, stdin="", terminal=False, **options):
        line = [sys.executable, "-m", "wordsaw", *map(str, arguments)]
        data = stdin.encode() if isinstance(stdin, str) else stdin
        if terminal:
            done = run_in_terminal(line, data, **options)
        else:
            done = subprocess.run(line, input=data, capture_output=True, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    return run
