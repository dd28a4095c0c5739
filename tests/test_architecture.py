"""Imports point one way, a type's name means one thing, and starting up loads nothing heavy."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import wordsaw

PACKAGE = Path(__file__).resolve().parent.parent / "src" / "wordsaw"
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
    "training",
    "tokenizer",
    "wordpiece",
    "chinese",
    "models",
    "datasets",
    "transformers",
    "jieba",
    "cli",
    "__main__",
]


def module_name(path):
    return ".".join(path.resolve().relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


# Each module by its name within the package. The package's own `__init__` only lists the public names.
TREES = {
    module_name(path): ast.parse(path.read_bytes())
    for path in sorted(PACKAGE.rglob("*.py"))
    if path != PACKAGE / "__init__.py"
}


def imported(tree):
    """What `tree` imports from wordsaw, anywhere in it, with a public name standing for its home."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            package, _, inner = name.removeprefix("cython.cimports.").partition(".")
            if package == "wordsaw" and inner not in ("", "__version__"):
                inner = wordsaw._HOMES.get(inner, inner)
                yield inner if inner in TREES else inner.rpartition(".")[0] or inner


IMPORTS = {module: set(imported(tree)) for module, tree in TREES.items()}


def type_names(tree):
    """The classes, structs and aliases that a module defines. A type variable is no type."""
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign) and "TypeVar" not in ast.unparse(node):
            name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            if re.fullmatch("[A-Z][a-z][A-Za-z0-9]*", name):
                yield name


def test_every_way_to_import_and_to_define_a_type_is_seen():
    source = "import wordsaw.cli\nfrom wordsaw import Ragged\ndef f():\n from wordsaw.models.x import y"
    assert list(imported(ast.parse(source))) == ["cli", "columns.ragged", "models.x"]
    source = "class Aa: ...\nBb = struct()\nCc: TypeAlias = int\nDd = TypeVar('Dd')\nEE = 1"
    assert list(type_names(ast.parse(source))) == ["Aa", "Bb", "Cc"]


def test_a_part_imports_only_the_layers_below_it():
    def layer(module):
        return LAYERS.index(module.partition(".")[0])

    assert [(a, b) for a in IMPORTS for b in IMPORTS[a] if layer(b) > layer(a)] == []


def test_no_two_files_import_each_other():
    assert [(a, b) for a in IMPORTS for b in IMPORTS[a] if a < b and a in IMPORTS.get(b, ())] == []


def test_no_type_name_is_defined_twice():
    homes = defaultdict(list)
    for module, tree in TREES.items():
        if not module.startswith("jieba"):  # whose names are jieba's
            for name in type_names(tree):
                homes[name].append(module)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


def is_package(module):
    return PACKAGE.joinpath(*module.split(".")).is_dir()


def parts_of(extension):
    names = re.findall(r'(?m)^include "(.*)"', extension.read_text(encoding="utf-8"))
    return {module_name(extension.parent / name) for name in names}


@pytest.mark.parametrize("extension", sorted(PACKAGE.rglob("*.pyx")), ids=module_name)
def test_an_extension_includes_the_kernel_files_that_its_parts_import(extension):
    parts = parts_of(extension)
    assert [(a, b) for a in parts for b in IMPORTS[a] if ".kernel." in b and b not in parts] == []


def test_every_kernel_file_is_in_an_extension():
    included = set().union(*map(parts_of, PACKAGE.rglob("*.pyx")))
    assert {module for module in TREES if ".kernel." in module and not is_package(module)} - included == set()


def test_every_public_name_is_at_its_home():
    assert [name for name in wordsaw.__all__ if not hasattr(wordsaw, name)] == []


def test_the_package_and_the_command_start_without_heavy_libraries():
    program = "import sys, wordsaw.cli.main; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "wordsaw" in loaded
    assert not loaded & {"numpy", "rich", "huggingface_hub", "nanoarrow", "pyarrow"}
