"""Imports point one way, and starting up loads nothing heavy."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "src" / "wordsaw"
# A part may import those before it.
LAYERS = [
    "advice",
    "extras",
    "checks",
    "columns",
    "unicode",
    "hub",
    "scanner",
    "batches",
    "tokenizer",
    "wordpiece",
    "chinese",
    "models",
    "datasets",
    "training",
    "transformers",
    "jieba",
    "cli",
    "__main__",
]
PARTS = sorted({path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")})


def imported_parts(source):
    """The parts of wordsaw that `source` imports, with a public name standing for its home."""
    from wordsaw import _HOMES

    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            package, *path = name.removeprefix("cython.cimports.").split(".")
            if package == "wordsaw" and path and path[0] != "__version__":
                yield _HOMES.get(path[0], path[0]).split(".")[0]


def test_every_way_to_import_is_seen():
    source = "import wordsaw.cli\nfrom wordsaw import Ragged\ndef f():\n from wordsaw.models.x import y"
    assert list(imported_parts(source)) == ["cli", "columns", "models"]


@pytest.mark.parametrize("part", [part for part in PARTS if part != "__init__"])
def test_a_part_imports_only_the_layers_below_it(part):
    allowed = LAYERS[: LAYERS.index(part) + 1]
    upward = [
        f"{path.relative_to(PACKAGE)} imports {imported}"
        for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
        for imported in imported_parts(path.read_text(encoding="utf-8"))
        if imported not in allowed
    ]
    assert not upward


def test_the_package_and_the_command_start_without_heavy_libraries():
    program = "import sys, wordsaw.cli.main; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "wordsaw" in loaded
    assert not loaded & {"numpy", "rich", "huggingface_hub", "nanoarrow", "pyarrow"}
