"""`wordsaw encode` and `embed` in this process, which is quick and lets a test break things under it."""

import json

import pytest

from tests.datasets.samples import write_vocabulary
from wordsaw.cli.main import run_command
from wordsaw.cli.parser import Parser


@pytest.fixture(scope="session")
def vocabulary(tmp_path_factory):
    return write_vocabulary(tmp_path_factory.mktemp("model"))


@pytest.fixture
def job(tmp_path, capsys):
    """Writes to `tmp_path / to`, and returns the summary."""

    def run(name, model, arguments, to):
        capsys.readouterr()
        fixed = ["--json", "--model", model, "--output", tmp_path / to, "--shard-size", "2kB"]
        run_command(name, Parser(f"wordsaw {name}", None), list(map(str, [*fixed, *arguments])))
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def encode(job, vocabulary):
    return lambda *arguments, to="out": job("encode", vocabulary, arguments, to)
