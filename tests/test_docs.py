"""Runs the examples in the README, the manual and the docstrings. docs/development.md has the rules."""

import ast
import doctest
import os
import re
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.conftest import run_in_terminal, without_styles

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .*-->\n+)?( *)```(\w*).*\n((?:.*\n)*?)\2```$", re.MULTILINE)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
CALLS_WORDSAW = re.compile(r"(^|\| *)wordsaw ", re.MULTILINE)
NEEDS = {
    "hub": r"from_pretrained\(|--model |-m |wordsaw (answer|fill-mask|embed|rerank|classify|entities)",
    "torch": r"""(import|from|wordsaw\.) ?(torch|transformers|sentence_transformers|datasets)\b|["']pt["']""",
}
LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def examples(markdown):
    """The language, code and line number of each block that is to be run."""
    for block in BLOCK.finditer(markdown):
        excused, indent, language, code = block.groups()
        runs = language in ("python", "pycon", "console") or (
            language in ("sh", "bash", "shell") and CALLS_WORDSAW.search(code)
        )
        if runs and not excused:
            yield language, re.sub(f"(?m)^{indent}", "", code), markdown.count("\n", 0, block.start(4))


def run_python(code, names, page, line):
    if not code.startswith(">>>"):
        exec(compile("\n" * line + code, page, "exec"), names)
    else:
        run_session(code, names, page, line)


def run_session(code, names, page, line):
    session = doctest.DocTestParser().get_doctest(code, {}, page, page, line)
    session.globs = names
    report = []
    doctest.DocTestRunner(verbose=False, optionflags=LENIENT).run(
        session, out=report.append, clear_globs=False
    )
    assert not report, "".join(report)


def run_shell(script, expected=""):
    """Run `script` as a reader would, in a terminal. An error must be the output that the page shows."""
    done = run_in_terminal(["bash", "-ec", script])
    shown, errors = without_styles(done.stdout.decode()), done.stderr.decode()
    if done.returncode:
        assert re.match(r"wordsaw[\w -]*: ", expected), f"$ {script}\n{errors}"
        shown = errors
    assert not expected or doctest.OutputChecker().check_output(expected, shown, LENIENT), (
        f"$ {script}\nThe page shows:\n{expected}\nThe command gave:\n{shown}"
    )


def run_page(markdown, page):
    names = {"__name__": "__main__"}
    for language, code, line in examples(markdown):
        if language in ("python", "pycon"):
            run_python(code, names, page, line)
        elif language == "console":
            assert code.startswith("$ "), f"{page}:{line}: a console block starts with a command"
            for script, expected in STEP.findall(code):
                run_shell(script, expected)
        else:
            run_shell(code)


@pytest.fixture(autouse=True)
def empty_folder_with_the_command(tmp_path, tmp_path_factory, monkeypatch):
    programs = tmp_path_factory.mktemp("bin")
    for name, module in (("wordsaw", "-m wordsaw"), ("python", "")):
        (programs / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {module} "$@"\n')
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)


def marked(path, code, *marks):
    """A case for the file whose examples are `code`, with the marks for what they use."""
    marks += tuple(getattr(pytest.mark, mark) for mark, sign in NEEDS.items() if re.search(sign, code))
    return pytest.param(path, marks=marks, id=path.relative_to(ROOT).as_posix())


def pages():
    for page in PAGES:
        code = "".join(code for _, code, _ in examples(page.read_text(encoding="utf-8")))
        yield marked(page, code, pytest.mark.slow)


def modules():
    for path in sorted(ROOT.glob("src/wordsaw/**/*.py")):
        if code := re.findall(r">>> .*", path.read_text(encoding="utf-8")):
            yield marked(path, "\n".join(code))


@pytest.mark.parametrize("page", list(pages()))
def test_the_examples_run_and_give_what_the_page_shows(page):
    run_page(page.read_text(encoding="utf-8"), str(page))


@pytest.mark.parametrize("path", list(modules()))
def test_the_examples_in_docstrings_give_what_they_show(path):
    name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    # The source is read, since doctest passes over a class whose `__module__` names its public home.
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and ">>> " in node.value:
            run_session(node.value, dict(vars(import_module(name))), str(path), node.lineno - 1)


@pytest.mark.parametrize(
    "wrong",
    [
        "```python\n>>> 1 + 1\n3\n```",
        "```python\nassert False\n```",
        "- item\n\n  ```python\n  assert False\n  ```",
        "```console\n$ wordsaw --version\nwordsaw 99\n```",
        "```sh\nwordsaw no-such-command\n```",
    ],
)
def test_a_wrong_example_is_caught(wrong):
    with pytest.raises(AssertionError):
        run_page(wrong, "page.md")
