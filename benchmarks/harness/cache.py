"""What the benchmark fetches once and keeps: peers' environments, packages with text, and model files."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("WORDSAW_BENCHMARK_CACHE") or Path.home() / ".cache" / "wordsaw-benchmarks")
TOKENIZER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "vocab.txt")


@dataclass(frozen=True)
class Environment:
    """A virtual environment for a peer that cannot be installed beside wordsaw's reference."""

    name: str
    requirements: tuple[str, ...]

    def python(self) -> str:
        folder = CACHE / "environments" / self.name
        python = str(folder / "bin" / "python")
        if not folder.exists():
            print(f"Installing {' '.join(self.requirements)} in {folder}", file=sys.stderr)
            try:
                subprocess.run([sys.executable, "-m", "venv", folder], check=True)
                subprocess.run([python, "-I", "-m", "pip", "install", "-q", *self.requirements], check=True)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
        return python


def package_archive(requirement: str) -> Path:
    """The wheel, or else the source archive, of `name==version`. It is not installed."""
    folder = CACHE / "packages" / requirement
    if not any(folder.glob("*")):
        print(f"Downloading {requirement}", file=sys.stderr)
        # One platform's wheel for all, so that every machine times the same text.
        platform = ["--python-version=3.12", "--platform=manylinux_2_28_x86_64"]
        download = ["download", "-q", "--no-deps", *platform, "-d", folder, requirement]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    return next(folder.iterdir())


def tokenizer_folder(model: str) -> Path:
    """A local folder with the tokenizer files of a Hugging Face model, so that no request is timed."""
    if os.path.isdir(model):
        return Path(model)
    folder = CACHE / "tokenizers" / model
    if not (folder / "tokenizer.json").exists():
        from huggingface_hub import snapshot_download

        snapshot_download(model, allow_patterns=list(TOKENIZER_FILES), local_dir=folder)
    return folder
