import shutil
from pathlib import Path

import pytest

RELEASES = sorted(path for path in Path(__file__).parent.iterdir() if path.name[0].isdigit())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    """A copy of what one release stored, as the current folder."""
    monkeypatch.chdir(folder := shutil.copytree(request.param, tmp_path / "stored"))
    return folder
